//! How the scene is shown. None of it changes the scene, or is saved.

use primrow::bridge::Purposes;
use primrow::render::{Settings, ToneMap};

use crate::Options;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shading {
    Shaded,
    WireframeOnShaded,
    Wireframe,
}

/// What covers the part of the picture that lies outside a camera's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mask {
    Off,
    Dimmed,
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Display {
    pub shading: Shading,
    pub bounds: bool,
    pub skeletons: bool,
    pub guides: bool,
    pub colliders: bool,
    pub selection_outline: bool,
    pub refine: u32,
    pub mask: Mask,
    pub exposure: f64,
    pub tone_map: ToneMap,
    pub shadows: bool,
    pub all_strands: bool,
    pub scene_lights: bool,
    pub show_weights: bool,
    pub purposes: Purposes,
}

impl Display {
    pub fn new(options: &Options) -> Self {
        Self {
            shading: Shading::Shaded,
            bounds: false,
            skeletons: false,
            guides: false,
            colliders: false,
            selection_outline: true,
            refine: options.setup.refine,
            mask: Mask::Off,
            exposure: 0.0,
            tone_map: ToneMap::None,
            shadows: true,
            all_strands: options.all_strands,
            scene_lights: true,
            show_weights: false,
            purposes: options.setup.purposes,
        }
    }

    pub fn has_lines(&self) -> bool {
        let has_overlay = self.bounds || self.skeletons || self.guides || self.colliders;
        has_overlay || self.shading != Shading::Shaded
    }

    /// Sets the part that the renderer sees to.
    pub fn apply(&self, settings: &mut Settings) {
        // A wireframe needs only the depths of the picture beneath it.
        settings.shadows = self.shadows && self.shading != Shading::Wireframe;
        settings.all_strands = self.all_strands;
        settings.scene_lights = self.scene_lights;
        settings.show_weights = self.show_weights;
        settings.exposure = self.exposure;
        settings.tone_map = self.tone_map;
    }
}
