//! Compares two pictures.

use image::{Rgba, RgbaImage};

/// How far a picture may be from the expected one. A pixel's error is its worst channel's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// The error, out of 255, that any pixel may have.
    pub per_pixel: u8,
    /// The share of pixels, from 0 to 1, that may have more.
    pub share: f64,
    /// The error that no pixel may exceed.
    pub ceiling: u8,
    /// The greatest distance in Oklab between the mean colours of any 4×4 tile, where 0.02 is just
    /// noticeable. Detail that moves by a pixel passes this, and a change of shade does not.
    pub perceptual: Option<f32>,
}

impl Tolerance {
    /// No difference at all.
    pub const EXACT: Self = Self { per_pixel: 0, share: 0.0, ceiling: 0, perceptual: None };
}

/// Says how `actual` breaks the tolerance, if it does.
pub fn compare(
    actual: &RgbaImage,
    expected: &RgbaImage,
    tolerance: Tolerance,
) -> Result<(), String> {
    let size = actual.dimensions();
    let expected_size = expected.dimensions();
    if size != expected_size {
        return Err(format!("the size is {size:?}, not {expected_size:?}"));
    }

    let Tolerance { per_pixel, share, ceiling, perceptual } = tolerance;
    let errors: Vec<_> = actual.pixels().zip(expected.pixels()).map(|(a, b)| error(a, b)).collect();
    let worst = errors.iter().copied().max().unwrap_or(0);
    if worst > ceiling {
        return Err(format!("a pixel is off by {worst}, above the ceiling of {ceiling}"));
    }

    let beyond = errors.iter().filter(|&&error| error > per_pixel).count();
    let found = beyond as f64 / errors.len() as f64;
    if found > share {
        return Err(format!(
            "{found:.5} of pixels are off by more than {per_pixel}; {share} may be"
        ));
    }

    match perceptual.map(|limit| (worst_tile(actual, expected), limit)) {
        Some((found, limit)) if found > limit => {
            Err(format!("a tile is off by {found:.4} in Oklab; {limit} is allowed"))
        }
        _ => Ok(()),
    }
}

/// Shows errors within the tolerance in grey, and the others in red.
pub(crate) fn difference(
    actual: &RgbaImage,
    expected: &RgbaImage,
    tolerance: Tolerance,
) -> RgbaImage {
    RgbaImage::from_fn(actual.width(), actual.height(), |x, y| {
        let other = expected.get_pixel_checked(x, y);
        let error = other.map_or(u8::MAX, |other| error(actual.get_pixel(x, y), other));
        let grey = error.saturating_mul(16);
        if error > tolerance.per_pixel {
            Rgba([error.saturating_add(128), 0, 0, 255])
        } else {
            Rgba([grey, grey, grey, 255])
        }
    })
}

fn error(left: &Rgba<u8>, right: &Rgba<u8>) -> u8 {
    left.0.iter().zip(right.0).map(|(left, right)| left.abs_diff(right)).fold(0, u8::max)
}

const TILE: u32 = 4;

fn worst_tile(actual: &RgbaImage, expected: &RgbaImage) -> f32 {
    let starts = |length: u32| (0..length).step_by(TILE as usize);
    let tiles = starts(actual.height()).flat_map(|y| starts(actual.width()).map(move |x| (x, y)));
    let distance = |(x, y)| {
        let [left, right] = [actual, expected].map(|picture| oklab(mean_of_tile(picture, x, y)));
        left.iter().zip(right).map(|(left, right)| (left - right).powi(2)).sum::<f32>().sqrt()
    };
    tiles.map(distance).fold(0.0, f32::max)
}

/// The mean linear colour of a tile, over black.
fn mean_of_tile(picture: &RgbaImage, left: u32, top: u32) -> [f32; 3] {
    let places = (top..top + TILE).flat_map(|y| (left..left + TILE).map(move |x| (x, y)));
    let pixels: Vec<_> = places.filter_map(|(x, y)| picture.get_pixel_checked(x, y)).collect();
    std::array::from_fn(|channel| {
        let light = |pixel: &&Rgba<u8>| linear(pixel[channel]) * f32::from(pixel[3]) / 255.0;
        pixels.iter().map(light).sum::<f32>() / pixels.len() as f32
    })
}

fn linear(srgb: u8) -> f32 {
    let value = f32::from(srgb) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Björn Ottosson's perceptual colour space, from linear sRGB.
fn oklab(color: [f32; 3]) -> [f32; 3] {
    const TO_CONES: [[f32; 3]; 3] =
        [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]];
    const TO_LAB: [[f32; 3]; 3] =
        [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]];
    let apply =
        |matrix: [[f32; 3]; 3], [x, y, z]: [f32; 3]| matrix.map(|[a, b, c]| a * x + b * y + c * z);
    apply(TO_LAB, apply(TO_CONES, color).map(f32::cbrt))
}
