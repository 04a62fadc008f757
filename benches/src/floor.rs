//! The least time that a load of cubes can take.

use std::hint::black_box;
use std::time::{Duration, Instant};

use primrow::bridge::{Gprim, PrimInfo, Transform, Visibility};
use primrow::glam::Vec3;
use primrow::scene::schema::{prim, primvars};
use primrow::scene::{DataSource, Path, Prim, Value};
use rayon::prelude::*;

/// The bytes of one cube's components.
const COMPONENTS: usize =
    size_of::<PrimInfo>() + size_of::<Transform>() + size_of::<Visibility>() + size_of::<Gprim>();

/// The cubes in one task.
const TASK: usize = 1024;

/// Reads each cube's own inputs, and writes as many bytes as its components have and its share of
/// `upload_bytes`, in one pass on all threads.
///
/// It writes to memory that is mapped already, keeps no index, and sends nothing to the device. A
/// load does all of this and those things too, so none can be quicker.
pub(crate) fn floor(prims: &[(Path, Prim)], has_own_points: bool, upload_bytes: usize) -> Duration {
    let share = (upload_bytes / prims.len().max(1)).max(1);
    let mut components = vec![1_u8; prims.len() * COMPONENTS];
    let mut staging = vec![1_u8; prims.len() * share];

    let start = Instant::now();
    let outputs = components.par_chunks_mut(COMPONENTS).zip(staging.par_chunks_mut(share));
    outputs.zip(prims).with_min_len(TASK).for_each(|((components, staging), (_, prim))| {
        let byte = read(prim, has_own_points).to_bits() as u8;
        components.fill(byte);
        staging.fill(byte);
    });
    black_box((&components, &staging));
    start.elapsed()
}

/// A number that depends on all that a cube doesn't share with the others.
fn read(prim: &Prim, has_own_points: bool) -> f32 {
    let sum = |source: Option<&DataSource>| match source {
        Some(DataSource::Value(Value::Vec3s(values))) => values.iter().sum::<Vec3>().element_sum(),
        _ => 0.0,
    };
    let transform = prim.data.get(prim::XFORM).unwrap_or_default().to_cols_array();
    let color = prim.data.container(primvars::DISPLAY_COLOR);
    let color = color.and_then(|primvar| primvar.source(primvars::VALUE));
    let points = has_own_points.then(|| prim.data.source(primvars::POINTS)).flatten();
    transform.iter().sum::<f64>() as f32 + sum(color) + sum(points)
}
