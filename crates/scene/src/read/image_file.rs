//! Decodes image files, within limits that keep a small file from claiming all memory.

use std::io::{self, Cursor};

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits};

/// The most pixels along a side. A larger image is refused from its header alone.
pub const MAX_SIDE: u32 = 16_384;

/// The bytes of the largest pixel: four channels of `f32`.
const MAX_PIXEL_BYTES: u64 = 16;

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

/// The width and the height, from the header.
pub fn measure(bytes: Vec<u8>) -> Result<[u32; 2], DecodeError> {
    Ok(open(bytes)?.dimensions().into())
}

/// The image, in whichever format the bytes turn out to have.
pub fn decode(bytes: Vec<u8>) -> Result<DynamicImage, DecodeError> {
    Ok(DynamicImage::from_decoder(open(bytes)?)?)
}

fn open(bytes: Vec<u8>) -> Result<impl ImageDecoder, DecodeError> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(u64::from(MAX_SIDE).pow(2) * MAX_PIXEL_BYTES);
    reader.limits(limits);

    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > MAX_SIDE {
        return Err(DecodeError::PastLimit(width, height));
    }
    if width.min(height) == 0 {
        return Err(DecodeError::Empty);
    }
    Ok(decoder)
}
