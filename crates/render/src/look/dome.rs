//! A dome light's image, filtered for every roughness.

use glam::Vec3;
use image::DynamicImage;
use primrow_gpu::{Error, Gpu, Image, ImageDesc, vk};
use primrow_scene::Asset;
use primrow_shaders::constant;

use super::panorama::Panorama;
use super::texture::{self, TextureError};

/// A level's width times the GGX alpha that it is filtered for.
const LOBE_TEXELS: u32 = constant!(LOBE_TEXELS, "render/dome.wgsl");

/// Irradiance varies so slowly that filtering hides the texels of an image this small.
const MATTE_SIZE: [u32; 2] = [32, 16];

/// A smaller image is enlarged, so that it has a level for each roughness.
const LEAST_SIZE: [u32; 2] = [128, 64];

/// Narrower levels would show their texels. Past the last, the shader fades to the matt image.
const LEAST_WIDTH: u32 = 12;

/// Levels up to this width are convolved texel by texel, which takes milliseconds.
const WIDEST_EXACT: u32 = 64;

/// Wider levels serve a roughness under 1/8, and are plain averages.
const WIDEST_FILTERED: u32 = 512;

/// Two latitude-longitude images.
pub(crate) struct DomeImages {
    /// Each mip level is what a rougher surface reflects.
    pub radiance: Image,
    /// What a white matt surface that faces each way reflects.
    pub matte: Image,
}

impl DomeImages {
    pub fn load(gpu: &Gpu, file: &dyn Asset) -> Result<Result<Self, TextureError>, Error> {
        texture::load_with(file, |picture, header| {
            let mut levels = mip_levels(linear(picture, header.is_srgb));
            let source = levels.iter().rfind(|level| level.size[0] >= MATTE_SIZE[0]);
            let matte = source.unwrap_or(&levels[0]).averaged(MATTE_SIZE).convolved(1.0);
            prefilter(&mut levels[1..]);
            Ok(Self { radiance: upload(gpu, &levels)?, matte: upload(gpu, &[matte])? })
        })
    }
}

fn upload(gpu: &Gpu, levels: &[Panorama]) -> Result<Image, Error> {
    let mut desc = ImageDesc::texture(levels[0].size, vk::Format::R16G16B16A16_SFLOAT);
    desc.levels = levels.len() as u32;
    let image = gpu.create_image(desc)?;
    for (index, level) in (0..).zip(levels) {
        let texel = |color: &Vec3| color.extend(1.0).to_array().map(texture::to_half);
        let texels: Vec<_> = level.texels.iter().map(texel).collect();
        gpu.write_image(&image, index, 0, bytemuck::cast_slice(&texels))?;
    }
    Ok(image)
}

fn linear(picture: DynamicImage, is_srgb: bool) -> Panorama {
    // Far above any sun, and low enough that weighted sums stay finite.
    const BRIGHTEST: f32 = 1e12;

    let picture = picture.into_rgb32f();
    let light = |value: f32| match value {
        0.0.. if is_srgb => texture::srgb_to_linear(value),
        0.0.. => value.min(BRIGHTEST),
        _ => 0.0,
    };
    let size = picture.dimensions().into();
    Panorama::from_fn(size, |x, y| picture.get_pixel(x, y).0.map(light).into())
}

fn mip_levels(first: Panorama) -> Vec<Panorama> {
    let size = [0, 1].map(|axis| first.size[axis].max(LEAST_SIZE[axis]));
    let next = |level: &Panorama| {
        let size = level.size.map(|side| (side / 2).max(1));
        (size[0] >= LEAST_WIDTH).then(|| level.averaged(size))
    };
    std::iter::successors(Some(first.interpolated(size)), next).collect()
}

/// Convolves each level with the GGX lobe that its width stands for.
///
/// A lobe has a long tail, which is a quarter of the lobe that is twice as wide, and so comes from
/// the next level. The rest is close to a Gaussian.
fn prefilter(levels: &mut [Panorama]) {
    // That Gaussian holds half of its weight where the rest of the lobe does.
    const CORE_SIGMA: f32 = 0.22 * LOBE_TEXELS as f32;

    let mut wider_lobe: Option<Panorama> = None;
    for level in levels.iter_mut().rev().take_while(|level| level.size[0] <= WIDEST_FILTERED) {
        let width = level.size[0];
        // Whatever the file's shape, the filters need texels that are square at the equator.
        let square = level.averaged([width, width / 2]);
        let filtered = match wider_lobe.filter(|_| width > WIDEST_EXACT) {
            None => square.convolved(LOBE_TEXELS as f32 / width as f32),
            Some(tail) => {
                let mut core = square.blurred(CORE_SIGMA);
                let tail = tail.interpolated(core.size).texels;
                core.texels.iter_mut().zip(tail).for_each(|(it, tail)| *it = it.lerp(tail, 0.25));
                core
            }
        };
        *level = filtered.clone().interpolated(level.size);
        wider_lobe = Some(filtered);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sky_over_black_ground_lights_by_how_far_a_surface_faces_up() {
        let sky = Panorama::from_fn([6, 2], |_, y| Vec3::splat(2.0 * (1 - y) as f32));
        let matte = sky.averaged(MATTE_SIZE).convolved(1.0);
        for (index, texel) in (0..).zip(&matte.texels) {
            let up = matte.direction(index % MATTE_SIZE[0], index / MATTE_SIZE[0]).y;
            assert!((texel.x - (1.0 + up)).abs() < 0.02, "{index}: {texel}");
        }
    }

    #[test]
    fn the_quick_filter_spreads_a_sun_as_the_exact_one_does() {
        let sun = |x, y| if (x, y) == (3, 50) { Vec3::splat(1e4) } else { Vec3::ZERO };
        let mut levels = mip_levels(Panorama::from_fn([136, 68], sun));
        let exact = levels[0].convolved(LOBE_TEXELS as f32 / 136.0);
        prefilter(&mut levels);

        let pairs = levels[0].texels.iter().zip(&exact.texels);
        let misplaced: f32 = pairs.map(|(quick, exact)| (quick.x - exact.x).abs()).sum();
        assert!(misplaced < 0.25 * 1e4, "{misplaced}");
    }
}
