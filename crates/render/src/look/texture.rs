//! Image files, decoded and put on the device.

use std::io::Cursor;
use std::sync::Arc;

use foldhash::HashMap;
use image::ColorType::{Rgb8, Rgb16, Rgba8, Rgba16};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits};
use primrow_gpu::{Error, Gpu, Image, ImageDesc, vk};
use primrow_scene::Asset;
use rayon::prelude::*;

use crate::cache::Cache;

/// The most texels along a side of a texture. A larger one is refused from its header alone.
pub const MAX_TEXTURE_SIZE: u32 = 16_384;

/// How a file's numbers turn into light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ColorSpace {
    /// sRGB if the file has colour in whole numbers; raw if it is grey, or has floats.
    Auto,
    Raw,
    Srgb,
}

/// One version of one file, read in one colour space.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureKey(String, u64, ColorSpace);

impl TextureKey {
    pub fn new(file: &dyn Asset, space: ColorSpace) -> Self {
        Self(file.name().to_owned(), file.version(), space)
    }
}

/// An image on the device, or why there is none.
pub(crate) type Texture = Result<Image, String>;

/// The textures that some material uses.
#[derive(Default)]
pub(crate) struct Textures(Cache<TextureKey, Texture>);

impl Textures {
    /// Finds or loads each file once, in parallel.
    pub fn load<'a>(
        &mut self,
        gpu: &Gpu,
        files: impl Iterator<Item = (&'a dyn Asset, ColorSpace)>,
    ) -> Result<HashMap<TextureKey, Arc<Texture>>, Error> {
        let (mut found, mut missing) = (HashMap::default(), HashMap::default());
        for (file, space) in files {
            let key = TextureKey::new(file, space);
            match self.0.get(&key) {
                Some(texture) => _ = found.insert(key, texture),
                None => _ = missing.insert(key, file),
            }
        }

        let load = |(key, file): (TextureKey, &dyn Asset)| {
            Ok((key.clone(), load_with(file, |picture| upload(gpu, picture, key.2))?))
        };
        let loaded: Result<Vec<_>, Error> =
            Vec::from_iter(missing).into_par_iter().map(load).collect();
        for (key, texture) in loaded? {
            found.insert(key.clone(), self.0.insert(key, texture));
        }
        Ok(found)
    }
}

/// Decodes a file for `upload`. The inner error says what is wrong with the file, in words that
/// follow its name. The outer one is a fault of the device, which the next frame may not have.
pub(crate) fn load_with<T>(
    file: &dyn Asset,
    upload: impl FnOnce(DynamicImage) -> Result<T, Error>,
) -> Result<Result<T, String>, Error> {
    match decode(file).map(upload) {
        Err(cause) => Ok(Err(cause)),
        Ok(Err(error @ Error::Unsupported(_))) => Ok(Err(format!("is too large ({error})"))),
        Ok(uploaded) => uploaded.map(Ok),
    }
}

fn decode(file: &dyn Asset) -> Result<DynamicImage, String> {
    let explain = |error| match error {
        ImageError::Unsupported(_) => "is not PNG, JPEG or Radiance HDR".to_owned(),
        other => format!("is corrupt ({})", other.to_string().trim_end()),
    };
    let unreadable = |error| format!("can't be read ({error})");

    let bytes = file.read().map_err(unreadable)?;
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(unreadable)?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(u64::from(MAX_TEXTURE_SIZE).pow(2) * 16);
    reader.limits(limits);

    let decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > MAX_TEXTURE_SIZE {
        return Err(format!("is {width}×{height}, past the limit of {MAX_TEXTURE_SIZE} a side"));
    }
    if width.min(height) == 0 {
        return Err("is empty".to_owned());
    }
    DynamicImage::from_decoder(decoder).map_err(explain)
}

pub(crate) fn is_srgb(picture: &DynamicImage, space: ColorSpace) -> bool {
    match space {
        ColorSpace::Auto => matches!(picture.color(), Rgb8 | Rgba8 | Rgb16 | Rgba16),
        space => space == ColorSpace::Srgb,
    }
}

fn upload(gpu: &Gpu, picture: DynamicImage, space: ColorSpace) -> Result<Image, Error> {
    let format = match is_srgb(&picture, space) {
        true => vk::Format::R8G8B8A8_SRGB,
        false => vk::Format::R8G8B8A8_UNORM,
    };
    let size = [picture.width(), picture.height()];
    with_mips(gpu, size, format, &picture.into_rgba8())
}

pub(crate) fn with_mips(
    gpu: &Gpu,
    size: [u32; 2],
    format: vk::Format,
    texels: &[u8],
) -> Result<Image, Error> {
    let image = gpu.create_image(ImageDesc::texture(size, format))?;
    gpu.write_image(&image, 0, 0, texels)?;
    gpu.generate_mips(&image)?;
    Ok(image)
}
