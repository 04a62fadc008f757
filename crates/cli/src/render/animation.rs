//! Files of many frames, which loop. Each frame is encoded as it arrives.

use std::io::Write;

use anyhow::Result;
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

impl Plan {
    pub fn write_png(
        &self,
        out: impl Write,
        pictures: impl IntoIterator<Item = Result<Picture>>,
    ) -> Result<()> {
        let mut encoder = still::color_encoder(out, self.size);
        encoder.set_animated(self.count, 0)?;
        let mut writer = encoder.write_header()?;
        for (index, picture) in (0..).zip(pictures) {
            writer.set_frame_delay(self.ticks(index, 1000.0).max(1), 1000)?;
            writer.write_image_data(&picture?.color)?;
        }
        Ok(writer.finish()?)
    }

    pub fn write_gif(
        &self,
        out: impl Write,
        pictures: impl IntoIterator<Item = Result<Picture>>,
    ) -> Result<()> {
        let width = self.size[0].try_into()?;
        let height = self.size[1].try_into()?;
        let mut encoder = gif::Encoder::new(out, width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (index, picture) in (0..).zip(pictures) {
            let mut color = picture?.color;
            // A GIF's pixel is either there or not.
            let pixels = color.as_chunks_mut::<4>().0.iter_mut();
            pixels.filter(|pixel| pixel[3] < 128).for_each(|pixel| *pixel = [0; 4]);

            let mut frame = gif::Frame::from_rgba_speed(width, height, &mut color, GIF_SAMPLING);
            // Browsers play a shorter delay as a tenth of a second.
            frame.delay = self.ticks(index, 100.0).max(2);
            frame.dispose = gif::DisposalMethod::Background;
            encoder.write_frame(&frame)?;
        }
        Ok(encoder.into_inner().map(drop)?)
    }

    /// How long a frame shows, rounded so that the errors of frames don't add up.
    fn ticks(&self, index: u32, per_second: f64) -> u16 {
        let start = |index: u32| (f64::from(index) * self.seconds * per_second).round();
        (start(index + 1) - start(index)) as u16
    }
}
