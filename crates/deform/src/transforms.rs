//! Transforms between prims, and what deformers do with them.

use glam::{DMat4, Vec4};
pub(crate) use primrow_scene::read::transform::{between, fits_single_precision, inverse};
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container};

/// Whether two differ by no more than sampling one time through two offsets makes them.
pub(crate) fn is_close(a: DMat4, b: DMat4) -> bool {
    let size = a.to_cols_array().iter().fold(0.0, |size, value| value.abs().max(size));
    a.abs_diff_eq(b, 1e-11 * size)
}

/// The rows of an affine matrix, as `transform` in `deform/rigid.wgsl` reads them.
#[inline]
pub(crate) fn rows(matrix: DMat4) -> [Vec4; 3] {
    let rows = matrix.as_mat4().transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis]
}

/// `data` with its widths in the space that `matrix` leads to, if that changes them.
pub(crate) fn with_scaled_widths(data: &Container, matrix: DMat4) -> Option<Container> {
    let scale =
        Some(matrix.determinant().abs().cbrt() as f32).filter(|it| (it - 1.0).abs() > 1e-5)?;
    let at = primvars::WIDTHS.locator().child(primvars::VALUE.name());
    let widths = data.source(at)?.get_at::<Array<f32>>(0.0)?;
    Some(data.with_source(at, widths.iter().map(|width| width * scale).collect::<Array<_>>()))
}
