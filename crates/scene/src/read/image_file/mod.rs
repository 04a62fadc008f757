//! Decodes image files, within limits that keep a small file from claiming all memory.

mod openexr;

use std::io::{self, Cursor};

use glam::DMat4;
use image::{
    DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};

use crate::pixels::Texels;
use crate::{Asset, Pixels};

/// The most pixels along a side. A larger image is refused from its header alone.
pub const MAX_SIDE: u32 = 16_384;

/// The bytes of the largest pixel: four channels of `f32`.
const MAX_PIXEL_BYTES: u64 = 16;

const WORLD_TO_SCREEN: &str = "worldtoscreen";

/// Why a file gives no image.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// The file's bytes could not be had.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    /// The format is unknown, or the file is corrupt.
    #[error(transparent)]
    Invalid(#[from] ImageError),
    /// Its width or its height, in that order, is past [`MAX_SIDE`].
    #[error("it is {0}×{1}, past the limit of {MAX_SIDE} a side")]
    PastLimit(u32, u32),
    /// It has no pixel.
    #[error("it is empty")]
    Empty,
}

/// The least type that holds a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Whole numbers of 8 bits.
    Byte,
    /// Whole numbers of 16 bits.
    Short,
    /// Floats of 16 bits.
    Half,
    /// Floats of 32 bits.
    Float,
}

/// What a file says before its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The width and the height.
    pub size: [u32; 2],
    /// That of its channels.
    pub precision: Precision,
    /// What a PNG's gamma or sRGB tag says. Without one, whether it has colour in whole numbers.
    pub is_srgb: bool,
}

/// Reads no more than the header.
pub fn measure(bytes: &[u8]) -> Result<Header, DecodeError> {
    let format = format_of(bytes)?;
    if format == ImageFormat::OpenExr {
        return openexr::measure(bytes);
    }
    let decoder = open(bytes, format)?;
    let color = decoder.color_type();
    let precision = match color.bytes_per_pixel() / color.channel_count() {
        1 => Precision::Byte,
        2 => Precision::Short,
        _ => Precision::Float,
    };
    let is_color = color.has_color() && precision != Precision::Float;
    let is_srgb = tagged_srgb(bytes, format).unwrap_or(is_color);
    Ok(Header { size: decoder.dimensions().into(), precision, is_srgb })
}

/// The image, in whichever format the bytes turn out to have.
pub fn decode(bytes: Vec<u8>) -> Result<DynamicImage, DecodeError> {
    match format_of(&bytes)? {
        ImageFormat::OpenExr => openexr::decode(&bytes),
        format => Ok(DynamicImage::from_decoder(open(&bytes, format)?)?),
    }
}

/// The header of an asset that is [`Pixels`], and so has no bytes to read.
pub fn measure_pixels(asset: &dyn Asset) -> Option<Result<Header, DecodeError>> {
    let pixels: &Pixels = asset.as_any()?.downcast_ref()?;
    let (precision, is_srgb) = match pixels.texels {
        Texels::Bytes(_) => (Precision::Byte, true),
        Texels::Floats(_) => (Precision::Float, false),
    };
    Some(check_size(pixels.size).map(|size| Header { size, precision, is_srgb }))
}

/// The image of a file, or of [`Pixels`].
pub fn decode_asset(asset: &dyn Asset) -> Result<DynamicImage, DecodeError> {
    let Some(pixels) = asset.as_any().and_then(|any| any.downcast_ref::<Pixels>()) else {
        return decode(asset.read()?);
    };
    let [width, height] = check_size(pixels.size)?;
    let image = match &pixels.texels {
        Texels::Bytes(all) => {
            ImageBuffer::from_raw(width, height, all.concat()).map(DynamicImage::ImageRgba8)
        }
        Texels::Floats(all) => {
            ImageBuffer::from_raw(width, height, all.concat()).map(DynamicImage::ImageRgba32F)
        }
    };
    Ok(image.expect("pixels are counted when they are made"))
}

/// The matrix of the camera that took a picture, from an OpenEXR attribute or a PNG's text.
pub fn world_to_screen(bytes: &[u8]) -> Option<DMat4> {
    let numbers = match format_of(bytes).ok()? {
        ImageFormat::OpenExr => openexr::world_to_screen(bytes)?.map(f64::from),
        ImageFormat::Png => {
            let reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
            let chunks = &reader.info().uncompressed_latin1_text;
            let chunk =
                chunks.iter().find(|it| it.keyword.eq_ignore_ascii_case(WORLD_TO_SCREEN))?;
            let words = chunk.text.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
            words.map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>()?.try_into().ok()?
        }
        _ => return None,
    };
    Some(DMat4::from_cols_array(&numbers))
}

fn format_of(bytes: &[u8]) -> Result<ImageFormat, ImageError> {
    // TGA has no signature. Its second byte says whether there is a palette, and its third how the
    // pixels are stored.
    let is_tga = matches!(bytes, [_, 1, 1 | 9, ..] | [_, 0 | 1, 2 | 3 | 10 | 11, ..]);
    if is_tga { Ok(ImageFormat::Tga) } else { image::guess_format(bytes) }
}

/// As in Storm, a gamma that is neither sRGB's nor linear counts as no tag.
fn tagged_srgb(bytes: &[u8], format: ImageFormat) -> Option<bool> {
    if format != ImageFormat::Png {
        return None;
    }
    let reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
    match reader.info().gamma()?.into_value() {
        0.35..0.55 => Some(true),
        0.9..1.1 => Some(false),
        _ => None,
    }
}

fn open(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, DecodeError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(u64::from(MAX_SIDE).pow(2) * MAX_PIXEL_BYTES);
    reader.limits(limits);

    let decoder = reader.into_decoder()?;
    check_size(decoder.dimensions().into())?;
    Ok(decoder)
}

fn check_size([width, height]: [u32; 2]) -> Result<[u32; 2], DecodeError> {
    if width.max(height) > MAX_SIDE {
        return Err(DecodeError::PastLimit(width, height));
    }
    if width.min(height) == 0 {
        return Err(DecodeError::Empty);
    }
    Ok([width, height])
}
