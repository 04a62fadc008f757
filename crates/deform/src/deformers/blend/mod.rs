//! `PrimrowBlendAPI`: `p + (target − p) · weight · envelope`.

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::rig;
use primrow_scene::{LocatorSet, Path};

use crate::contract::{Build, Deformer, InputError, Job, Request, Run, listed};
use crate::shared::strength::{NotFinite, Strength};

const POINTS_PER_THREAD: u32 = primrow_shaders::constant!(POINTS_PER_THREAD, "rig/blend.wgsl");

pub(crate) struct Blend(Kernel);

impl Default for Blend {
    fn default() -> Self {
        Self(Kernel::new(&primrow_shaders::rig::BLEND))
    }
}

/// Why a blend is left out.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("it has no target")]
    NoTarget,
    #[error("its target {0}")]
    Target(#[from] InputError),
    #[error(
        "its target {target} has {found} points, but {prim} has {own}; give both the same points"
    )]
    PointCount { target: Path, found: u32, prim: Path, own: u32 },
    #[error(transparent)]
    Envelope(#[from] NotFinite),
}

primrow_shaders::record!(struct BlendRow, "rig/blend.wgsl");

impl Deformer for Blend {
    type Link = Strength;

    fn locators(&self) -> LocatorSet {
        [rig::RIG].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        for (request, blend) in Request::listed(prim.data, rig::BLEND.name()) {
            requests.push(request.reading(blend.get(rig::TARGET).as_slice()));
        }
    }

    fn build(&self, previous: Option<Strength>, cx: &mut Build<'_>) -> Result<Strength, String> {
        let strength = read(cx)
            .map_err(|cause| format!("the blend {:?} is left out: {cause}", cx.request.name))?;
        if previous.is_some_and(|old| old.is_same(&strength)) {
            cx.unchanged();
        }
        cx.grow_bounds();
        Ok(strength)
    }

    fn run(&self, jobs: &mut [Job<'_, Strength>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let row = |job: &Job<'_, Strength>| {
            let (envelope, weights) =
                job.link.at(cx.offset(), &job.input, job.count).unwrap_or_default();
            // A target that is drawn refined is blended toward by its cage.
            let target = &job.inputs[0];
            let goal = if target.count == job.count { target.address } else { target.cage };
            let input = job.input.address;
            let &Job { output, bounds, count, .. } = job;
            let row = BlendRow { input, goal, weights, output, bounds, count, envelope, unused: 0 };
            (row, count.div_ceil(POINTS_PER_THREAD))
        };
        let work: Vec<_> = jobs.iter().map(row).collect();
        let _scope = cx.gpu.scope("blend")?;
        cx.dispatch(&self.0, &work)?;
        Ok(cx.gpu.future())
    }
}

fn read(cx: &Build<'_>) -> Result<Strength, Error> {
    let blend = listed::properties(cx.prim.data, rig::BLEND.name(), cx.request.name);
    let blend = blend.filter(|_| !cx.request.inputs.is_empty()).ok_or(Error::NoTarget)?;
    let target = cx.try_input(0)?;
    let own = cx.prim.shape.point_count();
    let found = target.authored.point_count();
    if own != found && own != target.shape.point_count() {
        return Err(Error::PointCount { target: target.path, found, prim: cx.prim.path, own });
    }
    Ok(Strength::read(blend, rig::ENVELOPE)?)
}
