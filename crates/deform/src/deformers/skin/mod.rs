//! UsdSkel: blend shapes, then linear skinning.

mod binding;
mod error;
mod joint_table;
mod pose;

use std::sync::Arc;

use glam::{DMat4, Vec3, Vec4};
use primrow_bridge::PulledPrim;
use primrow_gpu::{Address, GpuFuture, Kernel, Result};
use primrow_scene::schema::skel;
use primrow_scene::{Array, Container, LocatorSet, Path};
use rayon::prelude::*;

use crate::contract::{
    Build, Deformer, Exports, Job, Order, Request, Run, Skin, SkinBinding, SkinData,
};
use crate::shared::hair_schema;
use crate::transforms;
use binding::{Binding, Bindings};
use error::Error;
use joint_table::JointTable;
use pose::Pose;

/// The deformer of prims that are bound to a UsdSkel skeleton.
///
/// Skinned points are brought back into the prim's own space, where later links expect them.
pub(crate) struct Skinning {
    kernel: Kernel,
    bindings: Bindings,
}

impl Default for Skinning {
    fn default() -> Self {
        Self { kernel: Kernel::new(&primrow_shaders::deform::SKIN), bindings: Bindings::default() }
    }
}

/// One prim's skin.
pub(crate) struct SkinLink {
    binding: Arc<Binding>,
    skeleton: Path,
    sources: SkinData,
    /// The prim in whose space the output lies.
    space: Path,
    pose: Pose,
}

primrow_shaders::record!(struct SkinJob, "deform/skin.wgsl");

impl Deformer for Skinning {
    type Link = SkinLink;

    fn locators(&self) -> LocatorSet {
        [skel::SKINNING.locator(), skel::POSE.locator()].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        // Hair under a skeleton's root inherits its joints, but follows its targets alone.
        if prim.data.source(skel::SKELETON).is_some() && hair_schema::targets(prim).is_none() {
            requests.push(Request::new(Order::SKINNING));
        }
    }

    fn build(&self, previous: Option<SkinLink>, cx: &mut Build<'_>) -> Result<SkinLink, String> {
        self.link(previous, cx).map_err(|cause| format!("{cause}, so the prim is not skinned"))
    }

    fn run(&self, jobs: &mut [Job<'_, SkinLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let offset = cx.offset();
        let sample = |job: &Job<'_, SkinLink>| {
            let SkinLink { binding, skeleton, sources, space, .. } = &*job.link;
            let to_space = transforms::between(cx.scene, *skeleton, *space, offset);
            Pose::read(binding, sources, to_space, offset, None).ok()
        };
        let sampled: Vec<_> =
            if offset == 0.0 { Vec::new() } else { jobs.par_iter().map(sample).collect() };
        // The current pose stands in for one that is faulty at the sample's time.
        let mut poses: Vec<&Pose> = jobs.iter().map(|job| &job.link.pose).collect();
        for (pose, sampled) in poses.iter_mut().zip(&sampled) {
            *pose = sampled.as_ref().unwrap_or(pose);
        }
        let table = JointTable::of(&poses);
        let block = cx.gpu.allocate_for::<[Vec4; 3]>(table.len)?;
        table.upload_beside(block.address(), cx.gpu, || {
            let mut work = Vec::with_capacity(jobs.len());
            for ((job, pose), start) in jobs.iter().zip(&poses).zip(&table.starts) {
                work.push((row(job, pose, block.address() + start, cx)?, job.count));
            }
            cx.dispatch(&self.kernel, &work)
        })?;
        Ok(cx.gpu.future())
    }

    fn reset(&self) {
        self.bindings.clear();
    }

    fn exports(link: &SkinLink) -> Option<&dyn Exports> {
        Some(link)
    }
}

impl Skinning {
    fn link(&self, previous: Option<SkinLink>, cx: &mut Build<'_>) -> Result<SkinLink, Error> {
        let path = cx.prim.path;
        let data = cx.prim.data;
        let skeleton = data.get(skel::SKELETON).ok_or(Error::NoSkeleton)?;
        let prim = cx.watch(skeleton).ok_or(Error::MissingSkeleton(skeleton))?;

        // A shared binding may have come from other arrays, which are compared only once.
        let count = cx.prim.shape.point_count();
        let holds = |old: &SkinLink| match old.sources.prim.is(data) && !binding::is_sampled(data) {
            true => old.binding.point_count == count,
            false => old.binding.holds(data, count),
        };
        let (binding, old_pose, old_sources) = match previous.filter(holds) {
            Some(old) => (old.binding, Some(old.pose), Some(old.sources)),
            None => (self.bindings.share(data, count)?, None, None),
        };
        // Counting a reference takes its cache line from the thread that runs the links.
        let sources = old_sources.filter(|old| old.skeleton.is(&prim.data) && old.prim.is(data));
        let sources =
            sources.unwrap_or_else(|| SkinData { skeleton: prim.data.clone(), prim: data.clone() });

        // Where the prim's space is flat, or a mirror of the skeleton's, points stay in the latter.
        let mut space = path;
        let mut to_space = DMat4::IDENTITY;
        if binding.has_joints() {
            let to_own = cx.transform(skeleton, path, 0.0);
            if transforms::fits_single_precision(&to_own) && to_own.determinant() > 0.0 {
                to_space = to_own;
            } else {
                space = skeleton;
                cx.set_space(space);
            }
        }
        let (pose, differs) = match old_pose {
            Some(old) => old.follow(&binding, &sources, to_space)?,
            None => (Pose::read(&binding, &sources, to_space, 0.0, None)?, true),
        };
        if !differs {
            cx.unchanged();
        }
        Ok(SkinLink { binding, skeleton, sources, space, pose })
    }
}

/// The `points` of a prim after its blend shapes and skinning, on the CPU. `to_prim` leads from the
/// skeleton's space to the prim's. None if its binding is faulty, as it is then not skinned.
pub fn skinned_points(
    points: &[Vec3],
    prim: &Container,
    skeleton: &Container,
    to_prim: DMat4,
) -> Option<Array<Vec3>> {
    let binding = Bindings::default().share(prim, points.len().try_into().ok()?).ok()?;
    let data = SkinData { skeleton: skeleton.clone(), prim: prim.clone() };
    binding.skin(points, &data, to_prim, 0.0)
}

fn row(job: &Job<'_, SkinLink>, pose: &Pose, joints: Address, cx: &mut Run<'_>) -> Result<SkinJob> {
    let binding = &job.link.binding;
    Ok(SkinJob {
        input: job.input.address,
        output: job.output,
        offset_starts: binding.offset_starts.address(cx.gpu)?,
        offsets: binding.offsets.address(cx.gpu)?,
        shape_weights: cx.table(&pose.shape_weights)?,
        influences: binding.influences.address(cx.gpu)?,
        influence_count: binding.influence_count,
        influence_stride: binding.influence_stride,
        joints,
        shift: pose.shift.as_vec3(),
    })
}

impl Exports for SkinLink {
    fn skin(&self) -> Option<Skin> {
        let only = |data: &Container, field| match data.container(field) {
            Some(part) => Container::default().with(field, part.clone()),
            None => Container::default(),
        };
        let data = SkinData {
            skeleton: only(&self.sources.skeleton, skel::POSE),
            prim: only(&self.sources.prim, skel::SKINNING),
        };
        Some(Skin { skeleton: self.skeleton, data, binding: self.binding.clone() })
    }
}
