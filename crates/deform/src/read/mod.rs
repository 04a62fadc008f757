//! Deformed points for others: on the device at any time, and on the host.

mod primvar;

use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_bridge::geometry::Shape;
use primrow_gpu::{Error, Submitter};
use primrow_runtime::{Result, Runtime};
use primrow_scene::schema::{curves, hair, mesh, primvars, rig, skel};
use primrow_scene::{Array, Container, Locator, Path};

use self::primvar::DevicePrimvar;
use crate::{Deform, Points, Run, Upstream, spaces};

/// Where the data of primrow's own deformers lies.
pub(crate) const DEFORMERS: [Locator; 3] =
    [hair::HAIR.locator(), skel::SKINNING.locator(), rig::RIG.locator()];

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
    data: Container,
    /// The primvars that differ from those in `data`.
    primvars: Vec<DevicePrimvar>,
}

/// A prim after all its links, on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeformedPrim {
    /// The prim.
    pub path: Path,
    /// Its points, in its own space: with its own transform, they stand where they are drawn.
    pub points: Array<Vec3>,
    /// Its topology and primvars, if a link replaced the authored ones.
    pub shape: Option<Arc<Shape>>,
    /// The data of a prim with no deformers that looks the same: these points, and the topology
    /// and primvars that go with them. A mesh's normals are turned at the offset 0, and left
    /// out at any other. Those of curves are always left out.
    pub data: Container,
}

/// Runs a frame, and reads back every prim that a link deforms, drawn or not, in order of path.
///
/// `offset` counts time codes from the scene's current time. It waits for the device.
pub fn read_deformed(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    offset: f64,
) -> Result<Vec<DeformedPrim>> {
    fn stage(runtime: &mut Runtime) -> primrow_gpu::Result<&mut Deform> {
        runtime.stage_mut().ok_or_else(|| Error::Misuse("the runtime has no Deform stage".into()))
    }
    stage(runtime)?.wanted = Some(offset);
    runtime.run(submitter)?;
    let mut prims = std::mem::take(&mut stage(runtime)?.delivered);
    prims.sort_by_cached_key(|prim| prim.path.to_string());

    let gpu = runtime.gpu();
    let read = |SampledPrim { points, primvars, .. }: &SampledPrim| {
        let primvars = primvars.iter().map(|primvar| primvar.read(gpu));
        let primvars = primvars.collect::<primrow_gpu::Result<Vec<_>>>()?;
        Ok((gpu.read::<Vec3>(points.address, points.count as usize)?, primvars))
    };
    let readbacks = prims.iter().map(read).collect::<primrow_gpu::Result<Vec<_>>>()?;
    submitter.run(runtime.gpu())?;

    let mut deformed = Vec::new();
    for (prim, (points, numbers)) in prims.into_iter().zip(readbacks) {
        let SampledPrim { path, to_own_space, shape, mut data, .. } = prim;
        let own = |point: &Vec3| to_own_space.transform_point3(point.as_dvec3()).as_vec3();
        let points: Array<Vec3> = points.get()?.iter().map(own).collect();
        // A mesh's normals come back turned. Those of curves would point the way they did at rest.
        if data.source(mesh::MESH).or(data.source(curves::CURVES)).is_some() {
            data = data.without(primvars::NORMALS);
        }
        for (primvar, numbers) in prim.primvars.iter().zip(numbers) {
            data = primvar.set_in(&data, numbers.get()?, to_own_space);
        }
        let data = DEFORMERS.into_iter().fold(data, |data, deformer| data.without(deformer));
        let data = spaces::with_scaled_widths(&data, to_own_space).unwrap_or(data);
        let data = data.with(primvars::POINTS, points.clone());
        deformed.push(DeformedPrim { path, points, shape, data });
    }
    Ok(deformed)
}

impl Run<'_> {
    /// Every deformed prim at `offset`. At 0 that is what is drawn, and nothing runs.
    pub(crate) fn sample_all(&mut self, offset: f64) -> primrow_gpu::Result<Vec<SampledPrim>> {
        let mut paths: Vec<_> = self.chains.deformed().map(|chain| chain.path).collect();
        paths.sort_unstable_by_key(|path| path.index());
        let taps: Vec<_> = paths.into_iter().map(|path| self.chains.end_of(path)).collect();
        let points =
            if offset == 0.0 { self.evaluate_taps(&taps) } else { self.sample(&taps, offset) };
        Ok(points?.into_iter().filter_map(|points| self.describe(points, offset)).collect())
    }

    fn describe(&self, points: Points, offset: f64) -> Option<SampledPrim> {
        let chain = self.chains.get(points.tap.path)?;
        let end @ Upstream { path, space, .. } = chain.end()?;
        // A prim that is scaled to nothing has no space of its own to speak of.
        let matrix = Some(self.transform(space, path, offset));
        let drawn = chain.id.filter(|_| offset == 0.0).map(|id| self.geometry.row(id));
        Some(SampledPrim {
            path,
            space,
            to_own_space: matrix.filter(spaces::fits_single_precision).unwrap_or_default(),
            shape: (!Arc::ptr_eq(end.shape, end.authored)).then(|| end.shape.clone()),
            data: end.shape_data().clone(),
            primvars: DevicePrimvar::all(&end, &points, drawn),
            points,
        })
    }
}
