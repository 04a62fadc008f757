//! Files of many frames, which loop. Any thread packs a frame, and one then writes them in order.

use std::io::Write;

use anyhow::Result;
use png::chunk;
use primrow::render::Picture;

use super::still;

/// From 1 to 30. The palette is learnt from one pixel in this many; 10 is its authors' choice.
const GIF_SAMPLING: i32 = 10;

pub struct Plan {
    pub size: [u32; 2],
    pub count: u32,
    /// How long each frame shows.
    pub seconds: f64,
}

/// The compressed rows of a picture: what the `IDAT` chunks of its own PNG file hold.
pub fn pack_png(picture: Picture) -> Result<Vec<Vec<u8>>> {
    const SIGNATURE: usize = 8;
    const CHECKSUM: usize = 4;

    let mut file = Vec::new();
    still::write_color(&mut file, &picture, false)?;
    let mut parts = Vec::new();
    let mut rest = &file[SIGNATURE..];
    while let Some((&[a, b, c, d, ref kind @ ..], after)) = rest.split_first_chunk::<8>() {
        let (data, after) = after.split_at(u32::from_be_bytes([a, b, c, d]) as usize);
        if *kind == chunk::IDAT.0 {
            parts.push(data.to_vec());
        }
        rest = &after[CHECKSUM..];
    }
    Ok(parts)
}

/// A picture with a palette of its own, compressed.
pub fn pack_gif(picture: Picture) -> Result<gif::Frame<'static>> {
    let Picture { size: [width, height], mut color, .. } = picture;
    // A GIF's pixel is either there or not.
    let pixels = color.as_chunks_mut::<4>().0.iter_mut();
    pixels.filter(|pixel| pixel[3] < 128).for_each(|pixel| *pixel = [0; 4]);

    let mut frame = gif::Frame::from_rgba_speed(
        width.try_into()?,
        height.try_into()?,
        &mut color,
        GIF_SAMPLING,
    );
    frame.dispose = gif::DisposalMethod::Background;
    frame.make_lzw_pre_encoded();
    Ok(frame)
}

impl Plan {
    /// Takes frames from [`pack_png`]. The encoder would compress them itself, one after another,
    /// so the chunks of an animation are written here.
    pub fn write_png(
        &self,
        out: impl Write,
        frames: impl IntoIterator<Item = Result<Vec<Vec<u8>>>>,
    ) -> Result<()> {
        const PLAY_FOREVER: u32 = 0;
        /// No disposal, and no blending with the frame before.
        const REPLACE: [u8; 2] = [0, 0];

        let mut writer = still::color_encoder(out, self.size).write_header()?;
        let control = [self.count, PLAY_FOREVER].map(u32::to_be_bytes);
        writer.write_chunk(chunk::acTL, control.as_flattened())?;

        // Both kinds of chunk are numbered in one sequence.
        let mut sequence = 0_u32;
        let mut numbered = |parts: &[&[u8]]| {
            let number = sequence.to_be_bytes();
            sequence += 1;
            [&[&number[..]], parts].concat().concat()
        };
        let region = [self.size[0], self.size[1], 0, 0].map(u32::to_be_bytes);
        for (index, parts) in (0..).zip(frames) {
            let delay = [self.ticks(index, 1000.0).max(1), 1000].map(u16::to_be_bytes);
            let control = numbered(&[region.as_flattened(), delay.as_flattened(), &REPLACE]);
            writer.write_chunk(chunk::fcTL, &control)?;
            for part in parts? {
                match index {
                    0 => writer.write_chunk(chunk::IDAT, &part)?,
                    _ => writer.write_chunk(chunk::fdAT, &numbered(&[&part]))?,
                }
            }
        }
        Ok(writer.finish()?)
    }

    /// Takes frames from [`pack_gif`].
    pub fn write_gif(
        &self,
        out: impl Write,
        frames: impl IntoIterator<Item = Result<gif::Frame<'static>>>,
    ) -> Result<()> {
        let [width, height] = self.size;
        let mut encoder = gif::Encoder::new(out, width.try_into()?, height.try_into()?, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (index, frame) in (0..).zip(frames) {
            // Browsers play a shorter delay as a tenth of a second.
            let delay = self.ticks(index, 100.0).max(2);
            encoder.write_lzw_pre_encoded_frame(&gif::Frame { delay, ..frame? })?;
        }
        Ok(encoder.into_inner().map(drop)?)
    }

    /// How long a frame shows, rounded so that the errors of frames don't add up.
    fn ticks(&self, index: u32, per_second: f64) -> u16 {
        let start = |index: u32| (f64::from(index) * self.seconds * per_second).round();
        (start(index + 1) - start(index)) as u16
    }
}
