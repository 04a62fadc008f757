//! A dome light's image, and the light that it gives a matt surface.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use half::f16;
use image::{DynamicImage, GenericImageView, Rgb32FImage};
use primrow_gpu::{Error, Gpu, Image, vk};
use primrow_scene::Asset;

use super::texture::{self, ColorSpace, TextureError};

/// Irradiance varies so slowly that filtering hides the texels of an image this small.
const MATTE_SIZE: [u32; 2] = [32, 16];

/// Two latitude-longitude images.
pub(crate) struct DomeImages {
    pub radiance: Image,
    /// What a white matt surface that faces each way reflects.
    pub matte: Image,
}

impl DomeImages {
    pub fn load(gpu: &Gpu, file: &dyn Asset) -> Result<Result<Self, TextureError>, Error> {
        let upload = |picture: &Rgb32FImage| {
            let texel = |[r, g, b]: [f32; 3]| [r, g, b, 1.0].map(f16::from_f32);
            let texels: Vec<_> = picture.pixels().map(|pixel| texel(pixel.0)).collect();
            let size = picture.dimensions().into();
            let format = vk::Format::R16G16B16A16_SFLOAT;
            texture::with_mips(gpu, size, format, bytemuck::cast_slice(&texels))
        };
        texture::load_with(file, |picture| {
            let picture = linear(picture);
            Ok(Self { radiance: upload(&picture)?, matte: upload(&matte(&picture))? })
        })
    }
}

fn linear(picture: DynamicImage) -> Rgb32FImage {
    let is_srgb = ColorSpace::Auto.is_srgb(&picture);
    let table: [f32; 256] =
        std::array::from_fn(|code| texture::srgb_to_linear(code as f32 / 255.0));
    if is_srgb {
        let decode =
            |x, y| [0, 1, 2].map(|c| table[usize::from(picture.get_pixel(x, y)[c])]).into();
        return Rgb32FImage::from_fn(picture.width(), picture.height(), decode);
    }
    let mut picture = picture.into_rgb32f();
    picture.iter_mut().for_each(|value| *value = value.min(f16::MAX.to_f32()));
    picture
}

fn matte(picture: &Rgb32FImage) -> Rgb32FImage {
    let [columns, rows] = MATTE_SIZE;
    let (width, height) = picture.dimensions();

    // Each cell becomes one distant light. Every texel counts, so that a small sun isn't missed.
    let mut cells = vec![Vec3::ZERO; (columns * rows) as usize];
    let across = width.max(columns);
    let down = height.max(rows);
    for y in 0..down {
        let solid_angle = (PI * (y as f32 + 0.5) / down as f32).sin() * PI * TAU;
        let weight = solid_angle / (across * down) as f32;
        for x in 0..across {
            let radiance = Vec3::from(picture.get_pixel(x * width / across, y * height / down).0);
            cells[(y * rows / down * columns + x * columns / across) as usize] += radiance * weight;
        }
    }

    let directions: Vec<_> =
        (0..columns * rows).map(|i| direction(i % columns, i / columns)).collect();
    Rgb32FImage::from_fn(columns, rows, |x, y| {
        let normal = direction(x, y);
        let lights = cells.iter().zip(&directions);
        let sum: Vec3 = lights.map(|(light, from)| light * normal.dot(*from).max(0.0)).sum();
        (sum / PI).to_array().into()
    })
}

fn direction(x: u32, y: u32) -> Vec3 {
    let (sin, cos) = (TAU * (x as f32 + 0.5) / MATTE_SIZE[0] as f32).sin_cos();
    let (radius, height) = (PI * (y as f32 + 0.5) / MATTE_SIZE[1] as f32).sin_cos();
    Vec3::new(radius * cos, height, radius * sin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sky_over_black_ground_lights_by_how_far_a_surface_faces_up() {
        let sky = Rgb32FImage::from_fn(6, 2, |_, y| [2.0 * (1 - y) as f32; 3].into());
        for (x, y, pixel) in matte(&sky).enumerate_pixels() {
            assert!((pixel[0] - (1.0 + direction(x, y).y)).abs() < 0.02, "{x} {y}: {pixel:?}");
        }
    }
}
