//! Transforms between prims, at any time.

use glam::DMat4;

use crate::schema::prim::{RESET_XFORM_STACK, XFORM};
use crate::{Container, Path, SceneView};

/// From one prim's space to another's, `offset` time codes from now. The root's space is the world.
///
/// What lies above both prims is left out, and so adds no rounding. A local transform that single
/// precision can't hold is ignored. The result is not finite if `to` has no volume.
pub fn between(scene: &dyn SceneView, from: Path, to: Path, offset: f64) -> DMat4 {
    let mut from = Ascent { path: from, matrix: DMat4::IDENTITY };
    let mut to = Ascent { path: to, matrix: DMat4::IDENTITY };
    while from.path != to.path {
        let deeper = if to.path.depth() > from.path.depth() { &mut to } else { &mut from };
        deeper.climb(scene, offset);
    }
    inverse(to.matrix) * from.matrix
}

/// The way from a prim toward the root.
struct Ascent {
    /// The ancestor that has been reached.
    path: Path,
    /// From the prim's space to that ancestor's.
    matrix: DMat4,
}

impl Ascent {
    fn climb(&mut self, scene: &dyn SceneView, offset: f64) {
        let prim = scene.prim(self.path).unwrap_or_default();
        let local = prim.data.get_at(XFORM, offset).filter(fits_single_precision);
        self.matrix = local.unwrap_or_default() * self.matrix;
        self.path = self.path.parent().filter(|_| !resets_stack(&prim.data)).unwrap_or(Path::ROOT);
    }
}

/// Whether the transform of the prim with this data leads straight to the world.
#[inline]
pub fn resets_stack(data: &Container) -> bool {
    data.get(RESET_XFORM_STACK) == Some(true)
}

/// The inverse, which is not finite where there is none.
#[inline]
pub fn inverse(matrix: DMat4) -> DMat4 {
    if matrix.determinant().is_normal() { matrix.inverse() } else { DMat4::NAN }
}

/// Whether each element is finite as an `f32`, which is how the device gets it.
#[inline]
pub fn fits_single_precision(matrix: &DMat4) -> bool {
    // With `&` there is no branch, so the comparisons are vectorised.
    let fits = |all: bool, value: &f64| all & (value.abs() <= f64::from(f32::MAX));
    matrix.to_cols_array().iter().fold(true, fits)
}
