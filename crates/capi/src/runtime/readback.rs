//! Draws and warnings, brought to the host.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::glam::DMat4;

use crate::arguments::{given, lend};
use crate::{PrimrowRuntime, PrimrowStatus};

/// One visible instance of one gprim.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowDraw {
    /// The gprim.
    pub path: *const c_char,
    /// From its points to the world, laid out as `PRIMROW_TYPE_MATRIX`.
    pub matrix: [f64; 16],
    /// Its display colour, unless that varies over it.
    pub color: [f32; 3],
    /// Its points, deformed if they are: three `float`s each.
    pub points: *const f32,
    /// Their number.
    pub point_count: usize,
    /// A mesh's triangles: three indices each, counter-clockwise before `matrix` is applied.
    pub triangles: *const u32,
    /// Their number.
    pub triangle_count: usize,
    /// The number of points in each curve.
    pub curves: *const u32,
    /// The number of curves.
    pub curve_count: usize,
}

/// What is wrong with one prim.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowWarning {
    /// The prim.
    pub path: *const c_char,
    /// The cause, and what was done about it.
    pub message: *const c_char,
}

/// Reads back all that the last frame would draw, and waits for it: for tools and tests.
///
/// It needs a device from `primrow_device_open`. The list lasts until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_read_draws(
    runtime: Option<&mut PrimrowRuntime>,
    out: Option<&mut MaybeUninit<*const PrimrowDraw>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        this.outputs()?;
        let (runtime, submitter) = this.with_submitter()?;
        let draws = runtime.read_draws(submitter)?;
        Ok(this.lists.draws.replace(draws, |draw, kept| PrimrowDraw {
            path: kept.text(draw.path),
            matrix: DMat4::from(draw.row.transform()).to_cols_array(),
            color: draw.row.color.to_array(),
            points: draw.shape.points.as_ptr().cast(),
            point_count: draw.shape.points.len(),
            triangles: draw.shape.triangles.as_ptr().cast(),
            triangle_count: draw.shape.triangles.len(),
            curves: draw.shape.counts.as_ptr(),
            curve_count: draw.shape.counts.len(),
        }))
    })
}

/// Lists what is wrong with prims as of the last frame. The list lasts until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_warnings(
    runtime: Option<&mut PrimrowRuntime>,
    out: Option<&mut MaybeUninit<*const PrimrowWarning>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        let warnings = this.runtime.bridge().warnings().list();
        Ok(this.lists.warnings.replace(warnings, |warning, kept| PrimrowWarning {
            path: kept.text(warning.path),
            message: kept.text(&warning.message),
        }))
    })
}
