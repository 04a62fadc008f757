//! Reads image files.

use std::io;

use image::error::UnsupportedErrorKind;
use image::{DynamicImage, ImageError};
use primrow_gpu::Error;
use primrow_scene::Asset;
use primrow_scene::read::image_file::{self, DecodeError, Header};

/// The most texels along a side of a texture. A larger one is refused from its header alone.
pub const MAX_TEXTURE_SIZE: u32 = image_file::MAX_SIDE;

/// How a file's numbers turn into light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ColorSpace {
    /// As [`Header::is_srgb`] says.
    Auto,
    Raw,
    Srgb,
}

impl ColorSpace {
    pub fn is_srgb(self, header: &Header) -> bool {
        match self {
            Self::Auto => header.is_srgb,
            space => space == Self::Srgb,
        }
    }
}

/// Why a file gives no texture, in words that follow its name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TextureError {
    #[error("can't be read ({0})")]
    Unreadable(#[from] io::Error),
    #[error("is not PNG, JPEG, OpenEXR, Radiance HDR, TGA, TIFF or BMP")]
    UnknownFormat,
    #[error("is of a kind that is not read ({0})")]
    Unsupported(ImageError),
    #[error("is corrupt ({})", .0.to_string().trim_end())]
    Corrupt(ImageError),
    #[error("is corrupt (it ends before its image does)")]
    Truncated,
    #[error("is {0}×{1}, past the limit of {MAX_TEXTURE_SIZE} a side")]
    PastLimit(u32, u32),
    #[error("is empty")]
    Empty,
    #[error("is too large ({0})")]
    TooLarge(Error),
    #[error("can't be sampled ({0})")]
    Unusable(Error),
}

impl From<DecodeError> for TextureError {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Unreadable(cause) => Self::Unreadable(cause),
            DecodeError::Invalid(ImageError::Unsupported(cause)) => match cause.kind() {
                UnsupportedErrorKind::Format(_) => Self::UnknownFormat,
                _ => Self::Unsupported(ImageError::Unsupported(cause)),
            },
            DecodeError::Invalid(cause) => Self::Corrupt(cause),
            DecodeError::PastLimit(width, height) => Self::PastLimit(width, height),
            DecodeError::Empty => Self::Empty,
        }
    }
}

pub(super) fn measure(file: &dyn Asset) -> Result<Header, TextureError> {
    Ok(image_file::measure_pixels(file).unwrap_or_else(|| image_file::measure(&file.read()?))?)
}

pub(super) fn decode(file: &dyn Asset) -> Result<(DynamicImage, Header), TextureError> {
    if let Some(header) = image_file::measure_pixels(file) {
        return Ok((image_file::decode_asset(file)?, header?));
    }
    let bytes = file.read()?;
    if is_truncated_jpeg(&bytes) {
        return Err(TextureError::Truncated);
    }
    let header = image_file::measure(&bytes)?;
    Ok((image_file::decode(bytes)?, header))
}

/// The decoder makes up the rest of a JPEG file that is cut short, and reports nothing.
fn is_truncated_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    let Some(mut rest) = bytes.strip_prefix(&[0xff, 0xd8]) else { return false };
    // The segments before the first scan are skipped, since a thumbnail has an end of its own.
    while let &[0xff, marker, high, low, ..] = rest
        && !matches!(marker, START_OF_SCAN | 0xff)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

/// Decodes a file for `upload`. The inner error says what is wrong with the file. The outer one is
/// a fault of the device, which the next frame may not have.
pub(crate) fn load_with<T>(
    file: &dyn Asset,
    upload: impl FnOnce(DynamicImage, Header) -> Result<T, Error>,
) -> Result<Result<T, TextureError>, Error> {
    match decode(file).map(|(picture, header)| upload(picture, header)) {
        Err(cause) => Ok(Err(cause)),
        Ok(Err(error @ Error::Unsupported(_))) => Ok(Err(TextureError::TooLarge(error))),
        Ok(uploaded) => uploaded.map(Ok),
    }
}
