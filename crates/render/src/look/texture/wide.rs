//! Mip levels of images that have more than 8 bits a channel.

use glam::Vec4;
use half::f16;
use image::DynamicImage;
use rayon::prelude::*;

use super::budget::Storage;
use super::mips::{Tap, srgb_to_linear};

/// One mip level, in linear light.
pub(super) struct WideLevel {
    pub size: [u32; 2],
    texels: Vec<[f32; 4]>,
}

impl WideLevel {
    pub fn new(picture: DynamicImage, is_srgb: bool) -> Self {
        // Filtering would spread what is not finite, and sums of four must stay finite.
        const GREATEST: f32 = f32::MAX / 4.0;
        let finite = |it: f32| if it.is_nan() { 0.0 } else { it.clamp(-GREATEST, GREATEST) };

        let size = [picture.width(), picture.height()];
        let mut texels: Vec<[f32; 4]> = picture.into_rgba32f().as_chunks().0.to_vec();
        texels.par_iter_mut().for_each(|texel| {
            if is_srgb {
                texel[..3].iter_mut().for_each(|value| *value = srgb_to_linear(*value));
            }
            *texel = texel.map(finite);
        });
        Self { size, texels }
    }

    /// The next level, filtered bilinearly.
    pub fn halved(&self) -> Self {
        let size = self.size.map(|side| (side / 2).max(1));
        let columns = Tap::all(self.size[0], size[0]);
        let rows = Tap::all(self.size[1], size[1]);
        let texel = |across: &Tap, down: &Tap| {
            let [upper, lower] = down.sources.map(|y| {
                let row = &self.texels[y * self.size[0] as usize..];
                let [left, right] = across.sources.map(|x| Vec4::from(row[x]));
                left.lerp(right, across.share())
            });
            upper.lerp(lower, down.share()).to_array()
        };
        let lines = rows.par_iter().flat_map_iter(|down| columns.iter().map(|it| texel(it, down)));
        Self { size, texels: lines.collect() }
    }

    pub fn encoded(&self, storage: Storage) -> Vec<u8> {
        let values = self.texels.as_flattened();
        let narrowed = |bits: fn(f32) -> u16| {
            values.iter().flat_map(|&value| bits(value).to_ne_bytes()).collect()
        };
        match storage {
            Storage::Short => narrowed(|value| (value * 65_535.0).round() as u16),
            Storage::Half => narrowed(|value| to_half(value).to_bits()),
            _ => bytemuck::cast_slice(values).to_vec(),
        }
    }
}

/// The nearest half float that is finite.
pub(crate) fn to_half(value: f32) -> f16 {
    f16::from_f32(value).clamp(f16::MIN, f16::MAX)
}
