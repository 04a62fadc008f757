//! Files of one frame: colour, depth and prim ids.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Cursor, Write};

use anyhow::Result;
use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage, f16};
use png::{BitDepth, ColorType, Compression, Encoder, SrgbRenderingIntent};
use primrow::render::Picture;
use primrow::scene::Path;

/// An encoder of pictures in sRGB, with alpha.
pub fn color_encoder<W: Write>(out: W, [width, height]: [u32; 2]) -> Encoder<'static, W> {
    let mut encoder = Encoder::new(out, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder
}

/// Packing a picture well takes many times as long as a GPU takes to draw it, so `is_quick` packs it less.
pub fn write_color(out: impl Write, picture: &Picture, is_quick: bool) -> Result<()> {
    let mut encoder = color_encoder(out, picture.size);
    encoder.set_compression(if is_quick { Compression::Fast } else { Compression::Balanced });
    finish(encoder, &picture.color)
}

/// OpenEXR, in half floats with premultiplied alpha.
pub fn write_linear(mut out: impl Write, picture: &Picture) -> Result<()> {
    let [width, height] = picture.size.map(|side| side as usize);
    let pixels = picture.linear.as_deref().expect("linear light was asked for").as_chunks::<4>().0;
    let channels = SpecificChannels::rgba(|Vec2(x, y): Vec2<usize>| {
        <(f16, f16, f16, f16)>::from(pixels[y * width + x].map(f16::from_f32))
    });
    let image = Image::from_encoded_channels((width, height), Encoding::SMALL_LOSSLESS, channels);

    // The table of blocks is filled in last, and `out` can't seek.
    let mut bytes = Cursor::new(Vec::new());
    image.write().non_parallel().to_unbuffered(&mut bytes)?;
    Ok(out.write_all(bytes.get_ref())?)
}

/// A portable float map, whose rows run from the bottom up.
pub fn write_exact_depth(mut out: impl Write, size: [u32; 2], depths: &[f32]) -> Result<()> {
    write!(out, "Pf\n{} {}\n-1.0\n", size[0], size[1])?;
    let mut depths = depths.chunks(size[0] as usize).rev().flatten();
    Ok(depths.try_for_each(|depth| out.write_all(&depth.to_le_bytes()))?)
}

/// From 65,535 at the depth in the text chunk `near` down to 1 at `far`. The background is 0.
pub fn write_grey_depth(out: impl Write, [width, height]: [u32; 2], depths: &[f32]) -> Result<()> {
    let found = || depths.iter().copied().filter(|depth| depth.is_finite());
    let [near, far] = [f32::min, f32::max].map(|pick| found().reduce(pick).unwrap_or(0.0));
    let grey = |depth: f32| match depth.is_finite() {
        true => u16::MAX - ((depth - near) / (far - near) * 65_534.0).round() as u16,
        false => 0,
    };

    let mut encoder = Encoder::new(out, width, height);
    encoder.set_depth(BitDepth::Sixteen);
    encoder.add_text_chunk("near".into(), near.to_string())?;
    encoder.add_text_chunk("far".into(), far.to_string())?;
    finish(encoder, &Vec::from_iter(depths.iter().flat_map(|&depth| grey(depth).to_be_bytes())))
}

/// A colour of its own for each prim: a hash of its path, unless another prim has taken that.
#[derive(Default)]
pub struct Palette {
    colors: HashMap<Path, [u8; 3]>,
    taken: HashSet<[u8; 3]>,
}

impl Palette {
    const BACKGROUND: [u8; 3] = [0; 3];
    /// Ends the search even if a picture has more prims than there are colours.
    const TRIES: u32 = 64;

    /// Colours each pixel by its prim.
    pub fn paint(&mut self, paths: &[Option<Path>]) -> IdImage {
        let mut pixels = Vec::new();
        let mut shown = HashSet::new();
        for run in paths.chunk_by(PartialEq::eq) {
            let color = run[0].map_or(Self::BACKGROUND, |path| self.color(path));
            pixels.extend(std::iter::repeat_n(color, run.len()));
            shown.extend(run[0].zip(Some(color)));
        }
        let entry = |(path, [r, g, b]): (Path, [u8; 3])| {
            (format!("#{r:02x}{g:02x}{b:02x}"), path.to_string())
        };
        IdImage { pixels, legend: shown.into_iter().map(entry).collect() }
    }

    fn color(&mut self, path: Path) -> [u8; 3] {
        *self.colors.entry(path).or_insert_with(|| {
            let hashed = |attempt: u32| {
                let mut hasher = DefaultHasher::new();
                (path.to_string(), attempt).hash(&mut hasher);
                let [r, g, b, ..] = hasher.finish().to_le_bytes();
                [r, g, b]
            };
            let is_free = |color: &[u8; 3]| *color != Self::BACKGROUND && self.taken.insert(*color);
            (0..Self::TRIES).map(hashed).find(is_free).unwrap_or([u8::MAX; 3])
        })
    }
}

/// The colour of each pixel's prim.
pub struct IdImage {
    pixels: Vec<[u8; 3]>,
    /// From `#rrggbb` to path.
    legend: BTreeMap<String, String>,
}

impl IdImage {
    /// The text chunk `prims` holds the legend as a JSON object.
    pub fn write(&self, out: impl Write, [width, height]: [u32; 2]) -> Result<()> {
        let mut encoder = Encoder::new(out, width, height);
        encoder.set_color(ColorType::Rgb);
        encoder.add_itxt_chunk("prims".into(), serde_json::to_string(&self.legend)?)?;
        finish(encoder, self.pixels.as_flattened())
    }
}

fn finish(encoder: Encoder<'_, impl Write>, bytes: &[u8]) -> Result<()> {
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}
