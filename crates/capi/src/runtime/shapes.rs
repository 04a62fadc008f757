//! All arrays of a shape, and what a frame changed.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ops::Range;

use primrow::bridge::ShapeId;
use primrow::render::Inventory;
use primrow::runtime::{Output, ShapeOutputs};
use primrow::scene::Path;

use super::outputs::parts;
use crate::arguments::{given, lend, prim_path};
use crate::error::{guard, misuse};
use crate::{PrimrowOutput, PrimrowRuntime, PrimrowStatus};

/// One array of a shape, as it is drawn.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowShapeArray {
    /// The size of this struct.
    pub size: usize,
    /// "points", "previous_points", "indices", "corner_points", "corner_faces", "curve_starts",
    /// "normals", "tangents", "uvs", "colors", "opacities", "widths", or "primvars/" and a name.
    pub name: *const c_char,
    /// The material of the triangles, for "indices", which come once for each; else the shape's.
    /// It is "" if there is none.
    pub material: *const c_char,
    /// For a primvar, from 0: constant, uniform, varying, vertex or face-varying. Else -1.
    pub interpolation: i32,
    /// Its parts: one, unless it outgrows a buffer.
    pub parts: *const PrimrowOutput,
    /// Their number.
    pub part_count: usize,
}

/// What a frame changed.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowChanges {
    /// The size of this struct.
    pub size: usize,
    /// The rows of the shapes that came or went, or whose arrays were replaced.
    pub shapes: *const u32,
    /// Their number.
    pub shape_count: usize,
    /// Those of the other shapes that a deformer wrote.
    pub deformed: *const u32,
    /// Their number.
    pub deformed_count: usize,
    /// The runs of `PRIMROW_ARRAY_INSTANCES` that were written: a first row and an end for each.
    pub instances: *const u32,
    /// The number of runs.
    pub instance_run_count: usize,
    /// The same for `PRIMROW_ARRAY_COPIES`.
    pub copies: *const u32,
    /// The number of runs.
    pub copy_run_count: usize,
    /// With `inventory`, the paths of the materials, lights and cameras that came, changed or went.
    pub paths: *const *const c_char,
    /// Their number.
    pub path_count: usize,
}

/// Lists the arrays of a gprim or, if `path` is null, those of the shape in row `shape`. There are
/// none while it is absent or loading. The list lasts until this is called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_shape(
    runtime: Option<&mut PrimrowRuntime>,
    path: *const c_char,
    shape: u32,
    out: Option<&mut MaybeUninit<*const *const PrimrowShapeArray>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        let outputs = this.outputs()?;
        let found = match path.is_null() {
            true => ShapeId::new(shape).and_then(|id| outputs.shape(id)),
            // SAFETY: the caller's promise.
            false => outputs.shape_of(unsafe { prim_path(path) }?),
        };
        let arrays = found.map(|shape| this.arrays_of(&shape)).unwrap_or_default();
        Ok(this.lists.shape.replace(arrays, |(name, output, material), kept| {
            let (parts, part_count) = kept.array(Vec::from_iter(parts(output)));
            PrimrowShapeArray {
                size: size_of::<PrimrowShapeArray>(),
                name: kept.text(name),
                material: kept.text(material.map(|path| path.to_string()).unwrap_or_default()),
                interpolation: output.interpolation.map_or(-1, |it| it as i32),
                parts,
                part_count,
            }
        }))
    })
}

/// Says what the last frame changed, on a runtime with `changes`. That lasts until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_changes(
    runtime: Option<&mut PrimrowRuntime>,
    out: Option<&mut MaybeUninit<*const PrimrowChanges>>,
) -> PrimrowStatus {
    guard(|| {
        let out = given(out, "out")?.write(std::ptr::null());
        let this = given(runtime, "runtime")?;
        let changes = this.outputs()?.changes();
        let changes = changes.ok_or_else(|| misuse("the runtime was set up without `changes`"))?;
        let paths = this.runtime.stage().map_or(&[][..], Inventory::changed);

        let rows = |ids: &[ShapeId]| Vec::from_iter(ids.iter().map(|id| id.index()));
        let ends =
            |runs: &[Range<u32>]| Vec::from_iter(runs.iter().map(|run| [run.start, run.end]));
        let list = this.lists.changes.replace(vec![changes], |changes, kept| {
            let (shapes, shape_count) = kept.array(rows(&changes.shapes));
            let (deformed, deformed_count) = kept.array(rows(&changes.deformed));
            let (instances, instance_run_count) = kept.array(ends(&changes.instances));
            let (copies, copy_run_count) = kept.array(ends(&changes.instanced));
            let (paths, path_count) = kept.texts(paths);
            PrimrowChanges {
                size: size_of::<PrimrowChanges>(),
                shapes,
                shape_count,
                deformed,
                deformed_count,
                instances: instances.cast(),
                instance_run_count,
                copies: copies.cast(),
                copy_run_count,
                paths,
                path_count,
            }
        });
        *out = list.as_ptr();
        Ok(())
    })
}

impl PrimrowRuntime {
    /// Each with its name and its material.
    fn arrays_of(&self, shape: &ShapeOutputs<'_>) -> Vec<(String, Output, Option<Path>)> {
        let fixed = [
            ("points", shape.points()),
            ("previous_points", shape.previous_points()),
            ("corner_points", shape.corner_points()),
            ("corner_faces", shape.corner_faces()),
            ("curve_starts", shape.curve_starts()),
            ("normals", shape.normals()),
            ("tangents", shape.tangents()),
            ("uvs", shape.uvs()),
            ("colors", shape.colors()),
            ("opacities", shape.opacities()),
            ("widths", shape.widths()),
        ];
        let named =
            self.runtime.geometry().shape(shape.id()).into_iter().flat_map(|it| it.primvars());
        let named = named.map(|it| (format!("primvars/{}", it.name), shape.primvar(it.name)));
        let all = fixed.into_iter().map(|(name, output)| (name.to_owned(), output)).chain(named);
        let all = all.filter_map(|(name, output)| Some((name, output?, shape.material())));
        let subsets =
            shape.subsets().map(|(output, material)| ("indices".to_owned(), output, material));
        all.chain(subsets).collect()
    }
}
