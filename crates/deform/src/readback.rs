//! Brings deformed prims back to the host.

use std::sync::Arc;

use glam::Vec3;
use primrow_bridge::geometry::Shape;
use primrow_gpu::Submitter;
use primrow_runtime::{Result, Runtime};
use primrow_scene::schema::{curves, hair, mesh, primvars, rig, skel};
use primrow_scene::{Array, Container, Locator, Path};

use crate::sampled::SampledPrim;
use crate::stage::Deform;
use crate::transforms;

/// Where the data of primrow's own deformers lies.
pub(crate) const DEFORMERS: [Locator; 3] =
    [hair::HAIR.locator(), skel::SKINNING.locator(), rig::RIG.locator()];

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
    /// and primvars that go with them. A mesh's normals are deformed at the offset 0, and
    /// left out at any other. Those of curves are always left out.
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
    Deform::of(runtime)?.wanted = Some(offset);
    runtime.run(submitter)?;
    let mut prims = std::mem::take(&mut Deform::of(runtime)?.delivered);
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
        // A mesh's normals come back deformed. Those of curves would point as they did at rest.
        if data.source(mesh::MESH).or(data.source(curves::CURVES)).is_some() {
            data = data.without(primvars::NORMALS);
        }
        for (primvar, numbers) in prim.primvars.iter().zip(numbers) {
            data = primvar.set_in(&data, numbers.get()?, to_own_space);
        }
        let data = DEFORMERS.into_iter().fold(data, |data, deformer| data.without(deformer));
        let data = transforms::with_scaled_widths(&data, to_own_space).unwrap_or(data);
        let data = data.with(primvars::POINTS, points.clone());
        deformed.push(DeformedPrim { path, points, shape, data });
    }
    Ok(deformed)
}
