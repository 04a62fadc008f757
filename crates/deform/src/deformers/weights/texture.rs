//! Images and image sequences. Their numbers are data: no colour curve applies.

use std::io::Cursor;
use std::sync::Arc;

use glam::UVec2;
use image::{ImageReader, Limits};
use primrow_scene::Asset;

use crate::shared::upload::Upload;

/// The longest side of an image.
const MAX_SIDE: u32 = 16_384;

pub(super) struct Texture {
    pub file: Arc<dyn Asset>,
    pub size: UVec2,
    /// The words of a texel: one for 8-bit RGBA, and two for 16-bit.
    pub depth: u32,
    /// The top row comes first.
    pub texels: Upload<u32>,
}

impl Texture {
    pub fn load(file: Arc<dyn Asset>) -> Result<Self, String> {
        let fault = |cause: &dyn std::fmt::Display| {
            format!("its image {} can't be read: {cause}", file.name())
        };
        let bytes = file.read().map_err(|error| fault(&error))?;
        let mut reader = ImageReader::new(Cursor::new(bytes))
            .with_guessed_format()
            .map_err(|error| fault(&error))?;
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        limits.max_alloc = Some(u64::from(MAX_SIDE).pow(2) * 8);
        reader.limits(limits);
        let image = reader.decode().map_err(|error| fault(&error))?;

        let size = UVec2::new(image.width(), image.height());
        if size.min_element() == 0 {
            return Err(fault(&"it is empty"));
        }
        let depth =
            u32::from(image.color().bytes_per_pixel() / image.color().channel_count()).min(2);
        let texels: Vec<u32> = match depth {
            1 => bytemuck::pod_collect_to_vec(image.into_rgba8().as_raw()),
            _ => bytemuck::pod_collect_to_vec(image.into_rgba16().as_raw()),
        };
        Ok(Self { file, size, depth, texels: Upload::new(texels) })
    }
}

/// The file name of `file`, cut around its last run of `#`, and the length of that run.
pub(super) fn pattern(file: &dyn Asset) -> Option<(&str, usize, &str)> {
    let name = file.name().trim_end_matches(']').rsplit(['/', '\\', '[']).next()?;
    let (through, after) = name.split_at(name.rfind('#')? + 1);
    let before = through.trim_end_matches('#');
    Some((before, through.len() - before.len(), after))
}

/// The image of a sequence for `frame`, or `file` itself if that is no sequence.
pub(super) fn frame_of(file: Arc<dyn Asset>, frame: f64) -> Result<Arc<dyn Asset>, String> {
    let Some((before, digits, after)) = pattern(&*file) else { return Ok(file) };
    let name = format!("{before}{:0digits$}{after}", frame.round() as i64);
    file.sibling(&name)
        .ok_or_else(|| format!("there is no image {name} in its sequence {}", file.name()))
}
