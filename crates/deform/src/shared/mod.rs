//! Helpers that several deformers use. None of them knows a deformer.

pub(crate) mod fans;
pub(crate) mod hair_schema;
pub(crate) mod map_uses;
pub(crate) mod point_input;
pub(crate) mod strength;
pub(crate) mod surface_points;
pub(crate) mod upload;
pub(crate) mod values;

use primrow_scene::schema::globals;
use primrow_scene::{Path, SceneView};

/// The scene's current time code.
pub(crate) fn current_time(scene: &dyn SceneView) -> f64 {
    scene.prim(Path::ROOT).and_then(|root| root.data.get(globals::TIME)).unwrap_or(0.0)
}
