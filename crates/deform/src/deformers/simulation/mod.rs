//! `HairSimulationAPI`: guides swing as chains of masses and springs, and the other strands follow.
//!
//! The state of the guides at a frame is a function of that at the frame before, and of the styled
//! hair at both. So any frame can be reached from any checkpoint before it, with the same result.

mod advance;
mod clock;
mod colliders;
mod cuts;
mod dependencies;
mod distance_field;
mod dynamics;
mod follow;
mod frames;
mod guides;
mod history;
mod settings;
mod states;

use std::ops::Range;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{globals, hair, sim, types};
use primrow_scene::{LocatorSet, Path};
use primrow_shaders::sim::{BEGIN, FOLLOW, RETIME, ROTATIONS, SPLAT, STEPS};

use crate::contract::{Build, Deformer, Exports, Job, Order, Request, Run};
use clock::Clock;
use colliders::Collider;
use dependencies::Dependencies;
use distance_field::DistanceFields;
use guides::{Guides, GuidesError};
use history::{History, Present};
use settings::{Reader, Settings, Units};
use states::LONGEST_REPLAY;

/// A groom that is edited in this many frames in a row is being moved by a program.
const FED_FRAMES: u32 = 2;

/// The deformer of curves that have `hairProc:sim:enabled`.
///
/// It reads the scene's time from the root prim. To reach a frame it samples the scene at those
/// before, so animation has to be in [sampled](primrow_scene::Sampled) leaves. A program that sets
/// each frame's pose as an edit sets `hairProc:sim:live` too.
pub(crate) struct Simulation {
    fields: DistanceFields,
    retime: Kernel,
    splat: Kernel,
    begin: Kernel,
    steps: Kernel,
    rotations: Kernel,
    follow: Kernel,
}

impl Default for Simulation {
    fn default() -> Self {
        let [retime, splat, begin, steps, rotations, follow] =
            [&RETIME, &SPLAT, &BEGIN, &STEPS, &ROTATIONS, &FOLLOW].map(Kernel::new);
        Self { fields: DistanceFields::default(), retime, splat, begin, steps, rotations, follow }
    }
}

/// One simulated groom.
pub(crate) struct SimLink {
    dependencies: Dependencies,
    guides: Guides,
    colliders: Vec<Collider>,
    history: History,
    units: Units,
    /// The prim in whose space the hair lies.
    space: Path,
    /// The latest changes of time that each came with an edit.
    edited_frames: u32,
}

impl Exports for SimLink {
    fn guides(&self) -> Option<Vec<Range<u32>>> {
        Some(self.guides.ranges().collect())
    }
}

impl Deformer for Simulation {
    type Link = SimLink;

    fn locators(&self) -> LocatorSet {
        [hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        if prim.kind == types::BASIS_CURVES && prim.data.get(sim::ENABLED) == Some(true) {
            requests.push(Request::new(Order::SIMULATION).reading(&colliders::paths(prim.data)));
        }
    }

    fn build(&self, previous: Option<SimLink>, cx: &mut Build<'_>) -> Result<SimLink, String> {
        self.link(previous, cx).map_err(|cause| format!("the hair is not simulated: {cause}"))
    }

    fn run(&self, jobs: &mut [Job<'_, SimLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        if self.catch_up(jobs, cx)? {
            self.follow(jobs, cx)?;
        } else {
            for job in jobs {
                cx.gpu.copy(job.input.address, job.output, 3 * job.count)?;
            }
        }
        Ok(cx.gpu.future())
    }

    fn exports(link: &SimLink) -> Option<&dyn Exports> {
        Some(link)
    }

    fn survives_renames(&self) -> bool {
        true
    }
}

impl Simulation {
    fn link(&self, previous: Option<SimLink>, cx: &mut Build<'_>) -> Result<SimLink, GuidesError> {
        let data = cx.prim.data;
        let space = cx.prim.space;
        let is_live = data.get(sim::LIVE) == Some(true);
        let dependencies = Dependencies::gather(cx);
        let is_edited = previous.as_ref().is_none_or(|old| !old.dependencies.is(&dependencies));
        let last_time = previous.as_ref().map(|old| (old.history.now, old.edited_frames));
        let previous = previous.filter(|old| old.guides.hold(is_live, cx));
        // The old colliders keep their fields alive until the new ones share them.
        let (guides, history, _old_colliders) = match previous {
            Some(SimLink { guides, history, colliders, .. }) => (guides, Some(history), colliders),
            None => (Guides::new(cx)?, None, Vec::new()),
        };

        let root = cx.watch(Path::ROOT).unwrap_or_default();
        // This only has the link built again when the hair moves in the world.
        cx.transform(space, Path::ROOT, 0.0);
        let now = root.data.get(globals::TIME).filter(|time| time.is_finite()).unwrap_or(0.0);
        let mut at_start = Reader::new(data, cx.start_offset());
        let mut at_present = Reader::new(data, 0.0);
        let regular = Clock::read(&root.data, &mut at_start);
        let units = Units::read(&root.data);
        // Each frame reads the settings at its own time. Here they are read for their warnings.
        Settings::read(&mut at_present, units);
        let warnings =
            [at_start.warnings, at_present.warnings, guides.warning.clone().into_iter().collect()];
        warnings.iter().flatten().for_each(|warning| cx.warn(warning));

        let colliders = colliders::gather(&self.fields, is_live, cx);
        if is_edited {
            colliders.iter().for_each(|collider| collider.outdate(cx));
        }
        let is_posed = is_edited || (is_live && dependencies.has_host_points);
        let present = Present { regular, now, is_live, is_edited: is_posed };
        let history = match history {
            Some(history) => history.follow(present),
            None => {
                let has_range = root.data.get(globals::END_TIME).is_some_and(|end| now <= end);
                let has_past = has_range || dependencies.is_animated();
                History::new(present, has_past && !cx.is_late() && !dependencies.has_host_points)
            }
        };
        if history.has_skipped {
            cx.warn(format!(
                "the simulation skipped a gap of over {LONGEST_REPLAY} frames, so its frames \
                 depend on how they are reached; set hairProc:sim:startTime nearer"
            ));
        }

        let edited_frames = match last_time {
            Some((time, count)) if time == now => count,
            Some((_, count)) if is_edited => count.saturating_add(1),
            _ => 0,
        };
        if edited_frames >= FED_FRAMES && !is_live {
            cx.warn(
                "the hair is moved by edits in every frame, and each replays its simulation from \
                 the start; set hairProc:sim:live",
            );
        }
        Ok(SimLink { dependencies, guides, colliders, history, units, space, edited_frames })
    }
}
