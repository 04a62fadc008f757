//! What the kernels of one call read: the record of `host/frame.wgsl`, and then the globals.

use std::mem::offset_of;

use glam::{DMat4, Vec3};
use primrow_gpu::{Block, Gpu, Result};
use primrow_shaders::record;

use super::maps::Map;
use crate::draw::globals::{Globals, LIGHT_MAPS, LightMemory, Scene, View};
use crate::draw::{Shot, fit};
use crate::host::Lens;
use crate::{HairMotion, HostView};

record!(pub(super) struct HostFrame, "host/frame.wgsl");

const GLOBALS: usize = size_of::<HostFrame>() / 4;

impl HostFrame {
    pub fn new(lens: &Lens, size: [u32; 2]) -> Self {
        let is_flipped = lens.is_flipped.into();
        Self { depth: lens.depth.as_vec2(), size, is_flipped, ..Self::default() }
    }

    pub fn add_motion(&mut self, shot: &Shot, view: &HostView, motion: &HairMotion) {
        let from_eye = DMat4::from_translation(shot.camera.transform.translation);
        let matrix = |view: &HostView| view.unjittered(shot.settings.size) * from_eye;
        self.current = matrix(view).as_mat4().to_cols_array_2d();
        self.previous = matrix(&motion.previous).as_mat4().to_cols_array_2d();
        self.motion_scale = motion.scale;
    }
}

pub(super) struct Constants {
    words: Vec<u32>,
    /// The texels and the side of each map.
    copies: Vec<[u32; 2]>,
}

impl Constants {
    /// `maps` are those of each of the shot's lights.
    pub fn new(record: HostFrame, shot: &Shot, maps: &[Vec<Map>]) -> Self {
        let mut end = 0;
        let range = |own: &Vec<Map>| {
            let start = end;
            end += own.len() as u32;
            start..end
        };
        let map_ranges: Vec<_> = maps.iter().map(range).collect();
        let lights = shot.lighting.map_or(&[][..], |lighting| &lighting.lights);
        let memory = LightMemory { map_ranges: &map_ranges, ..LightMemory::default() };
        let mut words = bytemuck::cast_slice(&[record]).to_vec();
        words.extend(Globals::words(shot, lights, &memory));

        // The globals end with the maps' views, which here the device doesn't have to fit.
        let eye = shot.camera.transform.translation;
        let views: Vec<View> = maps.iter().flatten().map(|map| map.view(eye)).collect();
        let views: &[u32] = bytemuck::cast_slice(&views);
        let first = words.len() - views.len();
        words[first..].copy_from_slice(views);
        Self { words, copies: Vec::new() }
    }

    pub fn set_ambient(&mut self, sky: Vec3, ground: Vec3) {
        let fields = [
            (offset_of!(Globals, sky), sky),
            (offset_of!(Globals, sky_gloss), sky),
            (offset_of!(Globals, ground), ground),
            (offset_of!(Globals, ground_gloss), ground),
        ];
        for (offset, color) in fields {
            self.set_global(offset, &color.to_array().map(f32::to_bits));
        }
    }

    pub fn set_copies(&mut self, copies: Vec<[u32; 2]>) {
        self.copies = copies;
    }

    /// The upload follows all that the frame holds so far, so each call can use the same block.
    pub fn upload(mut self, gpu: &Gpu, block: &mut Block, scene: &mut Scene) -> Result<()> {
        let table = self.words.len() as u32;
        self.words.extend(self.copies.as_flattened());
        fit(gpu, block, self.words.len() as u32)?;
        self.set_global(offset_of!(Globals, light_maps), &[block.address() + table]);
        gpu.write(block.address(), &self.words)?;

        scene.globals = block.address() + GLOBALS as u32;
        scene.view = scene.globals;
        if !self.copies.is_empty() {
            scene.flags |= LIGHT_MAPS;
        }
        Ok(())
    }

    fn set_global(&mut self, offset: usize, words: &[u32]) {
        self.words[GLOBALS + offset / 4..][..words.len()].copy_from_slice(words);
    }
}
