//! What to draw, and how.

use glam::Vec3;
use primrow_scene::Path;

use crate::Camera;

/// Which camera a picture is taken with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a view is `Copy`, and there is one for a picture")]
pub enum View {
    /// The camera of the scene's render settings, or else its first. With none, one that frames the
    /// scene as it first appears.
    #[default]
    Auto,
    /// A camera of the scene. While there is none at the path, [`Auto`](Self::Auto) stands in.
    Prim(Path),
    /// A camera of your own.
    Free(Camera),
}

/// How light of any brightness is fitted into what a display can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Each channel is clipped at 1.
    #[default]
    None,
    /// A filmic curve over 16.5 stops, in which bright colours fade to white.
    Agx,
    /// Khronos' PBR Neutral, which keeps the colours of materials and compresses only highlights.
    PbrNeutral,
}

/// What a [`Renderer`](crate::Renderer) draws. Any of it may change between frames.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Width and height, in pixels.
    pub size: [u32; 2],
    /// The camera.
    pub view: View,
    /// A linear colour, or none for transparency. A dome light's image shows in place of a colour.
    pub background: Option<Vec3>,
    /// Samples of meshes in each pixel: 4, or as many more, up to this, as the device has.
    pub samples: u32,
    /// Whether there are shadows: those of meshes and strands under the lights, and those of
    /// strands under the sky.
    pub shadows: bool,
    /// Whether every strand is drawn, however small its groom is in the picture.
    pub all_strands: bool,
    /// Whether a large scene is spared drawing the meshes that others hide, and those that fall
    /// between the samples of a pixel. Only surfaces that coincide may then show differently.
    pub occlusion_culling: bool,
    /// Whether the scene's lights are used. Without any, a rig follows the camera.
    pub scene_lights: bool,
    /// Whether prims that have a weight map show it, from blue at 0 to red at 1.
    pub show_weights: bool,
    /// The subtrees to highlight.
    pub selection: Vec<Path>,
    /// Whether a [`Picture`](crate::Picture) comes with depths and prim ids.
    pub ids: bool,
    /// Whether frames only follow the scene, and leave the image as it is. New textures are checked
    /// for faults, and wait for the first picture to be put on the device.
    pub paused: bool,
    /// The most device memory that the textures of materials take, in bytes; by default, half of
    /// the device's. Past it they are compressed, if the device can read that. If that is not
    /// enough, the largest lose their top mip levels, with a warning.
    pub texture_budget: Option<u64>,
    /// Stops that are added to the camera's exposure. A plain background is not exposed.
    pub exposure: f64,
    /// It applies to the whole picture, after the exposure and any passes of your own.
    pub tone_map: ToneMap,
    /// Whether a [`Picture`](crate::Picture) also comes in linear light.
    pub linear: bool,
    /// Whether a frame waits for the shaders of new materials. If not, other threads compile them,
    /// and display colours show while the renderer [is compiling](crate::Renderer::is_compiling).
    /// A [capture](crate::Rendering::capture) always waits.
    pub waits_for_shaders: bool,
}

impl Settings {
    /// The defaults, at this size.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            view: View::Auto,
            background: Some(Vec3::new(0.045, 0.048, 0.055)),
            samples: 4,
            shadows: true,
            all_strands: false,
            occlusion_culling: true,
            scene_lights: true,
            show_weights: false,
            selection: Vec::new(),
            ids: false,
            paused: false,
            texture_budget: None,
            exposure: 0.0,
            tone_map: ToneMap::None,
            linear: false,
            waits_for_shaders: true,
        }
    }

    /// The width divided by the height.
    pub fn aspect(&self) -> f64 {
        f64::from(self.size[0]) / f64::from(self.size[1])
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new([1280, 720])
    }
}
