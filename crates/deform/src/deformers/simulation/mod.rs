//! `HairSimulationAPI`: guides swing as chains of masses and springs, and the other strands follow.
//!
//! The state of the guides at a frame is a function of that at the frame before, and of the styled
//! hair at both. So any frame can be reached from any checkpoint before it, with the same result.

mod advance;
mod clock;
mod field;
mod follow;
mod guides;
mod obstacles;
mod settings;
mod sources;
mod states;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{globals, hair, sim, types};
use primrow_scene::{LocatorSet, Path};
use primrow_shaders::guides::FOLLOW;
use primrow_shaders::sim::{BEGIN, STEPS, TURNS};

use crate::contract::{Build, Deformer, Job, Order, Request, Run};
use clock::Clock;
use field::Fields;
use guides::{Guides, GuidesError};
use obstacles::Collider;
use settings::{Reader, Settings, Units};
use sources::Sources;
use states::{LONGEST_REPLAY, States};

/// The deformer of curves that have `hairProc:sim:enabled`.
///
/// It reads the scene's time from the root prim. To reach a frame it samples the scene at those
/// before, so animation has to be in [sampled](primrow_scene::Sampled) leaves. A program that sets
/// each frame's pose as an edit sets `hairProc:sim:live` too.
pub(crate) struct Simulation {
    fields: Fields,
    begin: Kernel,
    steps: Kernel,
    turns: Kernel,
    follow: Kernel,
}

impl Default for Simulation {
    fn default() -> Self {
        let [begin, steps, turns, follow] = [&BEGIN, &STEPS, &TURNS, &FOLLOW].map(Kernel::new);
        Self { fields: Fields::default(), begin, steps, turns, follow }
    }
}

/// One simulated groom.
pub(crate) struct SimLink {
    sources: Sources,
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

impl Deformer for Simulation {
    type Link = SimLink;

    fn locators(&self) -> LocatorSet {
        [hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        if prim.kind == types::BASIS_CURVES && prim.data.get(sim::ENABLED) == Some(true) {
            requests.push(Request::new(Order::SIMULATION).reading(&obstacles::paths(prim.data)));
        }
    }

    fn build(&self, previous: Option<SimLink>, cx: &mut Build<'_>) -> Result<SimLink, String> {
        self.link(previous, cx).map_err(|cause| format!("the hair is not simulated: {cause}"))
    }

    fn run(&self, jobs: &mut [Job<'_, SimLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        self.catch_up(jobs, cx)?;
        self.follow(jobs, cx)?;
        Ok(cx.gpu.future())
    }
}

impl Simulation {
    fn link(&self, previous: Option<SimLink>, cx: &mut Build<'_>) -> Result<SimLink, GuidesError> {
        let data = cx.prim.data;
        let space = cx.prim.space;
        let is_live = data.get(sim::LIVE) == Some(true);
        let (guides, mut states, past) = match previous.filter(|old| old.guides.hold(is_live, cx)) {
            // The old colliders keep their fields until the new ones share them.
            Some(SimLink { guides, states, sources, clock, has_skipped, colliders, .. }) => {
                (guides, states, Some((sources, clock, has_skipped, colliders)))
            }
            None => (Guides::new(cx)?, States::default(), None),
        };

        let root = cx.watch(Path::ROOT).unwrap_or_default();
        cx.transform(space, Path::ROOT, 0.0);
        let now = root.data.get(globals::TIME).filter(|time| time.is_finite()).unwrap_or(0.0);
        let mut at_start = Reader::new(data, cx.start_offset());
        let mut at_present = Reader::new(data, 0.0);
        let clock = Clock::read(&root.data, &mut at_start);
        let units = Units::read(&root.data);
        Settings::read(&mut at_present, units);
        let warnings =
            [at_start.warnings, at_present.warnings, guides.warning.clone().into_iter().collect()];
        warnings.iter().flatten().for_each(|warning| cx.warn(warning));

        let sources = Sources::gather(cx);
        let colliders = obstacles::gather(&self.fields, is_live, cx);
        let past = past.filter(|(_, old_clock, ..)| *old_clock == clock);
        let is_edited = past.as_ref().is_none_or(|(old, ..)| !old.is(&sources));
        let carries_on = past.is_some() && (is_live || !is_edited);
        if is_edited {
            colliders.iter().filter_map(Collider::field).for_each(|field| field.outdate());
            states.forget_the_past();
        }
        if !carries_on {
            states = States::default();
        }

        let has_skipped = past.is_some_and(|(.., has_skipped, _)| carries_on && has_skipped)
            || states.is_out_of_reach(*clock.moment(now).frames.start(), clock.preroll);
        if has_skipped {
            cx.warn(format!(
                "the simulation skipped a gap of over {LONGEST_REPLAY} frames, so its frames depend \
                 on how they are reached; set hairProc:sim:startTime nearer"
            ));
        }
        Ok(SimLink { sources, guides, colliders, states, clock, units, space, now, has_skipped })
    }
}
