//! Images and image sequences. Their numbers are data: no colour curve applies.

use std::sync::Arc;

use glam::UVec2;
use primrow_scene::Asset;
use primrow_scene::read::image_file;

use super::error::Error;
use crate::shared::upload::Upload;

pub(super) struct Texture {
    pub file: Arc<dyn Asset>,
    pub size: UVec2,
    /// The words of a texel: one for 8-bit RGBA, and two for 16-bit.
    pub depth: u32,
    /// The top row comes first.
    pub texels: Upload<u32>,
}

impl Texture {
    pub fn load(file: Arc<dyn Asset>) -> Result<Self, Error> {
        let image = image_file::decode_asset(&*file);
        let image = image.map_err(|cause| Error::Image { file: file.name().to_owned(), cause })?;

        let size = UVec2::new(image.width(), image.height());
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
pub(super) fn frame_of(file: Arc<dyn Asset>, frame: f64) -> Result<Arc<dyn Asset>, Error> {
    let Some((before, digits, after)) = pattern(&*file) else { return Ok(file) };
    let name = format!("{before}{:0digits$}{after}", frame.round() as i64);
    file.sibling(&name)
        .ok_or_else(|| Error::NoFrame { image: name, sequence: file.name().to_owned() })
}
