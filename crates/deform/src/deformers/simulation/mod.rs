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
mod settings;
mod states;

use std::ops::Range;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{globals, hair, sim, types};
use primrow_scene::{LocatorSet, Path};
use primrow_shaders::sim::{BEGIN, FOLLOW, ROTATIONS, SPLAT, STEPS};

use crate::contract::{Build, Deformer, Exports, Job, Order, Request, Run};
use clock::Clock;
use colliders::Collider;
use dependencies::Dependencies;
use distance_field::DistanceFields;
use guides::{Guides, GuidesError};
use settings::{Reader, Settings, Units};
use states::{LONGEST_REPLAY, States};

/// The deformer of curves that have `hairProc:sim:enabled`.
///
/// It reads the scene's time from the root prim. To reach a frame it samples the scene at those
/// before, so animation has to be in [sampled](primrow_scene::Sampled) leaves. A program that sets
/// each frame's pose as an edit sets `hairProc:sim:live` too.
pub(crate) struct Simulation {
    fields: DistanceFields,
    splat: Kernel,
    begin: Kernel,
    steps: Kernel,
    rotations: Kernel,
    follow: Kernel,
}

impl Default for Simulation {
    fn default() -> Self {
        let [splat, begin, steps, rotations, follow] =
            [&SPLAT, &BEGIN, &STEPS, &ROTATIONS, &FOLLOW].map(Kernel::new);
        Self { fields: DistanceFields::default(), splat, begin, steps, rotations, follow }
    }
}

/// One simulated groom.
pub(crate) struct SimLink {
    dependencies: Dependencies,
    guides: Guides,
    colliders: Vec<Collider>,
    states: States,
    clock: Clock,
    units: Units,
    /// The prim in whose space the hair lies.
    space: Path,
    /// The scene's current time.
    now: f64,
    /// Whether some of the states come from a late start.
    has_skipped: bool,
}

impl Exports for SimLink {
    fn guides(&self) -> Option<Vec<Range<u32>>> {
        Some(self.guides.ranges().collect())
    }
}

/// What a link simulated before it was built again, and under which conditions.
struct Past {
    states: States,
    dependencies: Dependencies,
    clock: Clock,
    has_skipped: bool,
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
}

impl Simulation {
    fn link(&self, previous: Option<SimLink>, cx: &mut Build<'_>) -> Result<SimLink, GuidesError> {
        let data = cx.prim.data;
        let space = cx.prim.space;
        let is_live = data.get(sim::LIVE) == Some(true);
        let previous = previous.filter(|old| old.guides.hold(is_live, cx));
        // The old colliders keep their fields alive until the new ones share them.
        let (guides, past, _old_colliders) = match previous {
            Some(SimLink {
                guides, states, dependencies, clock, has_skipped, colliders, ..
            }) => (guides, Some(Past { states, dependencies, clock, has_skipped }), colliders),
            None => (Guides::new(cx)?, None, Vec::new()),
        };

        let root = cx.watch(Path::ROOT).unwrap_or_default();
        // This only has the link built again when the hair moves in the world.
        cx.transform(space, Path::ROOT, 0.0);
        let now = root.data.get(globals::TIME).filter(|time| time.is_finite()).unwrap_or(0.0);
        let mut at_start = Reader::new(data, cx.start_offset());
        let mut at_present = Reader::new(data, 0.0);
        let clock = Clock::read(&root.data, &mut at_start);
        let units = Units::read(&root.data);
        // Each frame reads the settings at its own time. Here they are read for their warnings.
        Settings::read(&mut at_present, units);
        let warnings =
            [at_start.warnings, at_present.warnings, guides.warning.clone().into_iter().collect()];
        warnings.iter().flatten().for_each(|warning| cx.warn(warning));

        let dependencies = Dependencies::gather(cx);
        let colliders = colliders::gather(&self.fields, is_live, cx);
        let past = past.filter(|past| past.clock == clock);
        let is_edited = past.as_ref().is_none_or(|past| !past.dependencies.is(&dependencies));
        if is_edited {
            colliders.iter().filter_map(Collider::field).for_each(|field| field.outdate());
        }
        // After an edit, a live simulation goes on from where it is, and any other starts again.
        let past = past.filter(|_| is_live || !is_edited);
        let had_skipped = past.as_ref().is_some_and(|past| past.has_skipped);
        let mut states = past.map(|past| past.states).unwrap_or_default();
        if is_edited {
            states.forget_the_past();
        }

        let frame = *clock.moment(now).frames.start();
        let has_skipped = had_skipped || states.is_out_of_reach(frame, clock.preroll);
        if has_skipped {
            cx.warn(format!(
                "the simulation skipped a gap of over {LONGEST_REPLAY} frames, so its frames \
                 depend on how they are reached; set hairProc:sim:startTime nearer"
            ));
        }
        Ok(SimLink {
            dependencies,
            guides,
            colliders,
            states,
            clock,
            units,
            space,
            now,
            has_skipped,
        })
    }
}
