//! The deformers' results, brought to the host.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::deform::{DeformedPrim, read_deformed};
use primrow::scene::schema::{curves, mesh, primvars};
use primrow::scene::{Container, Token, Value};

use crate::arguments::{given, lend};
use crate::error::misuse;
use crate::lists::Kept;
use crate::{PrimrowRuntime, PrimrowStatus};

/// A primvar that deformers made or changed.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowPrimvar {
    /// Its name, such as "widths".
    pub name: *const c_char,
    /// USD's name for how it varies.
    pub interpolation: *const c_char,
    /// The `float`s in each value, from 1 to 3.
    pub components: usize,
    /// The values.
    pub values: *const f32,
    /// Their number.
    pub value_count: usize,
    /// For each element, its index among the values.
    pub indices: *const i32,
    /// Their number, or 0 if the values are the elements.
    pub index_count: usize,
}

/// A prim after all its deformers.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowDeformed {
    /// The prim.
    pub path: *const c_char,
    /// Its points, in its own space: three `float`s each.
    pub points: *const f32,
    /// Their number.
    pub point_count: usize,
    /// The vertices of each curve or face, if guides were filled in or a mesh was refined.
    pub vertex_counts: *const i32,
    /// The number of those curves or faces, or 0 if the authored topology holds.
    pub element_count: usize,
    /// The point at each corner of those faces.
    pub corners: *const i32,
    /// Their number.
    pub corner_count: usize,
    /// The primvars that are not as authored. With another topology, only constant ones still are.
    /// Deformers change widths, colours and normals only at the offset 0.
    pub primvars: *const PrimrowPrimvar,
    /// Their number.
    pub primvar_count: usize,
}

/// Runs a frame, and reads back each deformed prim as it is `offset` time codes from now.
///
/// It needs a device from `primrow_device_open`. The list lasts until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_read_deformed(
    runtime: Option<&mut PrimrowRuntime>,
    offset: f64,
    out: Option<&mut MaybeUninit<*const PrimrowDeformed>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        if !offset.is_finite() {
            return Err(misuse(format_args!("the offset {offset} is not finite")));
        }
        let this = given(runtime, "runtime")?;
        let (runtime, submitter) = this.with_submitter()?;
        let prims = read_deformed(runtime, submitter, offset)?;
        let scene = this.runtime.bridge().scene().view();
        Ok(this.lists.deformed.replace(prims, |prim, kept| {
            describe(prim, &scene.prim(prim.path).unwrap_or_default().data, kept)
        }))
    })
}

fn describe(prim: &DeformedPrim, authored: &Container, kept: &mut Kept) -> PrimrowDeformed {
    let topology = |field| prim.shape.as_ref().and_then(|_| prim.data.get(field));
    let counts =
        topology(curves::CURVE_VERTEX_COUNTS).or_else(|| topology(mesh::FACE_VERTEX_COUNTS));
    let (vertex_counts, element_count) = kept.array(counts.unwrap_or_default());
    let (corners, corner_count) =
        kept.array(topology(mesh::FACE_VERTEX_INDICES).unwrap_or_default());

    let [all, authored] =
        [&prim.data, authored].map(|data| data.get(primvars::PRIMVARS).unwrap_or_default());
    let changed = all.iter().filter(|&(name, source)| {
        name.as_str() != "points" && authored.child(name) != Some(source)
    });
    let changed = changed.filter_map(|(name, source)| primvar(name, source.as_container()?, kept));
    let changed = Vec::from_iter(changed);
    let (primvars, primvar_count) = kept.array(changed);

    PrimrowDeformed {
        path: kept.text(prim.path),
        points: prim.points.as_ptr().cast(),
        point_count: prim.points.len(),
        vertex_counts,
        element_count,
        corners,
        corner_count,
        primvars,
        primvar_count,
    }
}

fn primvar(name: Token, data: &Container, kept: &mut Kept) -> Option<PrimrowPrimvar> {
    fn floats<T>((first, count): (*const T, usize)) -> (usize, *const f32, usize) {
        (size_of::<T>() / size_of::<f32>(), first.cast(), count)
    }
    let (components, values, value_count) = match data.get(primvars::VALUE)? {
        Value::Floats(values) => floats(kept.array(values)),
        Value::Vec2s(values) => floats(kept.array(values)),
        Value::Vec3s(values) => floats(kept.array(values)),
        _ => return None,
    };
    let (indices, index_count) = kept.array(data.get(primvars::INDICES).unwrap_or_default());
    let interpolation = kept.text(data.get(primvars::INTERPOLATION).unwrap_or(primvars::CONSTANT));
    Some(PrimrowPrimvar {
        name: kept.text(name),
        interpolation,
        components,
        values,
        value_count,
        indices,
        index_count,
    })
}
