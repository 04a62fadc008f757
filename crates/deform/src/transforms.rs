//! Transforms between prims, at any time.

use glam::{DMat4, Vec4};
use primrow_scene::schema::prim::{RESET_XFORM_STACK, XFORM};
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, Path, SceneView};

/// From one prim's space to another's. What lies above both is left out, and so adds no rounding.
pub(crate) fn between(scene: &dyn SceneView, from: Path, to: Path, offset: f64) -> DMat4 {
    let mut ends = [(from, DMat4::IDENTITY), (to, DMat4::IDENTITY)];
    while ends[0].0 != ends[1].0 {
        let (path, matrix) = &mut ends[usize::from(ends[1].0.depth() > ends[0].0.depth())];
        let prim = scene.prim(*path).unwrap_or_default();
        let local = prim.data.get_at(XFORM, offset).filter(fits_single_precision);
        *matrix = local.unwrap_or_default() * *matrix;

        let resets = prim.data.get(RESET_XFORM_STACK) == Some(true);
        *path = path.parent().filter(|_| !resets).unwrap_or(Path::ROOT);
    }
    inverse(ends[1].1) * ends[0].1
}

/// The inverse, which is not finite where there is none.
pub(crate) fn inverse(matrix: DMat4) -> DMat4 {
    if matrix.determinant().is_normal() { matrix.inverse() } else { DMat4::NAN }
}

pub(crate) fn fits_single_precision(matrix: &DMat4) -> bool {
    matrix.as_mat4().is_finite()
}

/// Whether two differ by no more than sampling one time through two offsets makes them.
pub(crate) fn is_close(a: DMat4, b: DMat4) -> bool {
    let size = a.to_cols_array().iter().fold(0.0, |size, value| value.abs().max(size));
    a.abs_diff_eq(b, 1e-11 * size)
}

/// The rows of an affine matrix, as `transform` in `deform/rigid.wgsl` reads them.
pub(crate) fn rows(matrix: DMat4) -> [Vec4; 3] {
    [0, 1, 2].map(|row| matrix.row(row).as_vec4())
}

/// `data` with its widths in the space that `matrix` leads to, if that changes them.
pub(crate) fn with_scaled_widths(data: &Container, matrix: DMat4) -> Option<Container> {
    let scale =
        Some(matrix.determinant().abs().cbrt() as f32).filter(|it| (it - 1.0).abs() > 1e-5)?;
    let at = primvars::WIDTHS.locator().child(primvars::VALUE.name());
    let widths = data.source(at)?.get_at::<Array<f32>>(0.0)?;
    Some(data.with_source(at, widths.iter().map(|width| width * scale).collect::<Array<_>>()))
}
