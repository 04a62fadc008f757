//! UsdSkel: blend shapes, then linear skinning.

mod binding;
mod pose;

use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_bridge::PulledPrim;
use primrow_gpu::{Block, GpuFuture, Kernel, Result};
use primrow_scene::schema::skel;
use primrow_scene::{Array, Container, LocatorSet, Path};

use crate::compare::same_container;
use crate::{Build, Deformer, Job, Order, Request, Run, hair, spaces};
use binding::Binding;
use pose::Pose;

/// The deformer of prims that are bound to a UsdSkel skeleton.
///
/// Skinned points are brought back into the prim's own space, where later links expect them.
pub(crate) struct Skinning {
    kernel: Kernel,
}

impl Default for Skinning {
    fn default() -> Self {
        Self { kernel: Kernel::new(&primrow_shaders::deform::SKIN) }
    }
}

/// One prim's skin.
pub(crate) struct SkinLink {
    binding: Arc<Binding>,
    skeleton: Path,
    /// The skeleton's data, and the prim's.
    sources: [Container; 2],
    /// The prim in whose space the output lies.
    space: Path,
    pose: Pose,
    /// The influences, where each point's offsets start, and the offsets.
    resident: Option<[Block; 3]>,
}

primrow_shaders::record!(struct SkinJob, "deform/skin.wgsl");

impl Deformer for Skinning {
    type Link = SkinLink;

    fn locators(&self) -> LocatorSet {
        [skel::SKINNING.locator(), skel::POSE.locator()].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        // Hair under a skeleton's root inherits its joints, but follows its targets alone.
        if prim.data.source(skel::SKELETON).is_some() && hair::targets(prim).is_none() {
            requests.push(Request::new(Order::SKINNING));
        }
    }

    fn build(
        &self,
        previous: Option<SkinLink>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<SkinLink, String> {
        build(previous, cx).map_err(|cause| format!("{cause}, so the prim is not skinned"))
    }

    fn run(&self, jobs: &mut [Job<'_, SkinLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let work = jobs.iter_mut().map(|job| Ok((row(job, cx)?, job.count)));
        let work: Vec<_> = work.collect::<Result<_>>()?;
        cx.dispatch(&self.kernel, &work)?;
        Ok(cx.gpu.future())
    }
}

fn build(previous: Option<SkinLink>, cx: &mut Build<'_>) -> std::result::Result<SkinLink, String> {
    let (path, data) = (cx.prim.path, cx.prim.data);
    let skeleton = data.get(skel::SKELETON).ok_or("skel:skeleton names no prim")?;
    let prim =
        cx.watch(skeleton).ok_or_else(|| format!("the skeleton {skeleton} does not exist"))?;
    let sources = [prim.data.clone(), data.clone()];

    let count = cx.prim.shape.point_count();
    let (binding, old_pose, resident) = match previous.filter(|old| old.binding.holds(data, count))
    {
        Some(old) => (old.binding, Some(old.pose), old.resident),
        None => (Arc::new(Binding::read(data, count)?), None, None),
    };

    // Where the prim's space is flat, or a mirror of the skeleton's, the points stay in the latter.
    let (mut space, mut to_space) = (path, DMat4::IDENTITY);
    if binding.has_joints() {
        let to_own = cx.transform(skeleton, path, 0.0);
        if spaces::fits_single_precision(&to_own) && to_own.determinant() > 0.0 {
            to_space = to_own;
        } else {
            space = skeleton;
            cx.set_space(space);
        }
    }
    let pose = Pose::read(&binding, &sources, to_space, 0.0)?;
    if old_pose.as_ref() == Some(&pose) {
        cx.unchanged();
    }
    Ok(SkinLink { binding, skeleton, sources, space, pose, resident })
}

fn row(job: &mut Job<'_, SkinLink>, cx: &mut Run<'_>) -> Result<SkinJob> {
    let SkinLink { binding, skeleton, sources, space, pose, resident } = &mut *job.link;
    let [influences, offset_starts, offsets] = match resident {
        Some(blocks) => blocks,
        none => none.insert([
            cx.gpu.upload(&binding.influences)?,
            cx.gpu.upload(&binding.offset_starts)?,
            cx.gpu.upload(&binding.offsets)?,
        ]),
    };

    let offset = cx.offset();
    let sample = || Pose::read(binding, sources, cx.transform(*skeleton, *space, offset), offset);
    let sampled = (offset != 0.0).then(sample).and_then(std::result::Result::ok);
    let pose = sampled.as_ref().unwrap_or(pose);
    let joints: Vec<_> = pose.joints.iter().map(|&joint| spaces::rows(joint)).collect();
    Ok(SkinJob {
        input: job.input.address,
        output: job.output,
        offset_starts: offset_starts.address(),
        offsets: offsets.address(),
        shape_weights: cx.table(&pose.shape_weights)?,
        influences: influences.address(),
        influence_count: binding.influence_count,
        influence_stride: binding.influence_stride,
        joints: cx.table(&joints)?,
        shift: pose.shift.as_vec3(),
    })
}

/// All that decides a prim's skinned points at the start time, to which hair is bound on load.
#[derive(Clone)]
pub(crate) struct StartPose {
    binding: Arc<Binding>,
    sources: [Container; 2],
    to_own: DMat4,
}

impl SkinLink {
    /// The start pose of the prim at `path`, which has this link.
    pub(crate) fn start_pose(&self, path: Path, cx: &mut Build<'_>) -> StartPose {
        let to_own = cx.transform(self.skeleton, path, cx.start_offset());
        let only = |data: &Container, field| {
            data.container(field).map(|c| Container::default().with(field, c.clone()))
        };
        let sources = [only(&self.sources[0], skel::POSE), only(&self.sources[1], skel::SKINNING)];
        StartPose {
            binding: self.binding.clone(),
            sources: sources.map(Option::unwrap_or_default),
            to_own,
        }
    }
}

impl StartPose {
    pub fn is(&self, other: &Self) -> bool {
        self.sources.iter().zip(&other.sources).all(|(a, b)| same_container(a, b))
            && spaces::is_close(self.to_own, other.to_own)
    }

    /// Skins `points`, unless they or the skeleton don't fit the binding at that time.
    pub fn apply(&self, points: &[Vec3], start_offset: f64) -> Option<Array<Vec3>> {
        let pose = Pose::read(&self.binding, &self.sources, self.to_own, start_offset).ok()?;
        (points.len() == self.binding.point_count as usize)
            .then(|| pose.apply(&self.binding, points))
    }
}
