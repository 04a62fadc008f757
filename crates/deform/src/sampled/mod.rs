//! Deformed prims on the device, at any offset from the current time.

mod device_primvar;

use std::sync::Arc;

use glam::DMat4;
use primrow_bridge::geometry::Shape;
use primrow_gpu::Result;
use primrow_scene::{Container, Path};

use self::device_primvar::DevicePrimvar;
use crate::chain::Evaluation;
use crate::contract::{ChainView, Points, Upstream};
use crate::transforms;

/// A prim after all its links, on the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledPrim {
    /// The prim.
    pub path: Path,
    /// Its points, in the space of the prim at [`space`](Self::space).
    pub points: Points,
    /// The prim itself or, for hair, its first target.
    pub space: Path,
    /// From that space to the prim's own, at the sample's time.
    pub to_own_space: DMat4,
    /// Its topology and primvars, if a link replaced the authored ones.
    pub shape: Option<Arc<Shape>>,
    pub(crate) data: Container,
    /// The primvars that differ from those in `data`.
    pub(crate) primvars: Vec<DevicePrimvar>,
}

/// Every deformed prim at `offset`. At 0 that is what is drawn, and nothing runs.
pub(crate) fn sample_all(evaluation: &mut Evaluation<'_>, offset: f64) -> Result<Vec<SampledPrim>> {
    let taps = evaluation.chains.deformed_ends();
    let all = match offset {
        0.0 => evaluation.run_to(&taps)?,
        _ => evaluation.at(offset).run_to(&taps)?,
    };
    Ok(all.into_iter().filter_map(|points| describe(evaluation, points, offset)).collect())
}

fn describe(evaluation: &Evaluation<'_>, points: Points, offset: f64) -> Option<SampledPrim> {
    let chain = evaluation.chains.get(points.tap.path)?;
    let end @ Upstream { path, space, .. } = chain.end()?;
    // A prim that is scaled to nothing has no space of its own to speak of.
    let to_own_space = Some(transforms::between(evaluation.scene, space, path, offset));
    let drawn = chain.id.filter(|_| offset == 0.0).map(|id| evaluation.geometry.row(id));
    Some(SampledPrim {
        path,
        space,
        to_own_space: to_own_space.filter(transforms::fits_single_precision).unwrap_or_default(),
        shape: (!Arc::ptr_eq(end.shape, end.authored)).then(|| end.shape.clone()),
        data: end.shape_data().clone(),
        primvars: DevicePrimvar::all(&end, &points, drawn),
        points,
    })
}
