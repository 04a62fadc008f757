//! Tells an edit, which makes a simulation's past wrong, from a change of time, which does not.

use foldhash::HashSet;
use primrow_scene::schema::{globals, prim, primvars, rig, sim};
use primrow_scene::{Container, DataSource, Locator, Path};

use crate::compare::{is_animated, same, same_container};
use crate::contract::{Build, Order};

/// What changes how simulated hair shows, but not how it moves.
const SHOWING: [Locator; 15] = [
    globals::TIME.locator(),
    globals::END_TIME.locator(),
    prim::VISIBILITY.locator(),
    prim::PURPOSE.locator(),
    prim::MATERIAL_BINDING.locator(),
    primvars::DISPLAY_COLOR.locator(),
    primvars::DISPLAY_OPACITY.locator(),
    primvars::WIDTHS.locator(),
    sim::STRENGTH.locator(),
    sim::FILL.locator(),
    rig::HAIR_SIM_WEIGHTS.locator(),
    rig::HAIR_LENGTH_SCALE.locator(),
    rig::HAIR_LENGTH_WEIGHTS.locator(),
    rig::HAIR_WIDTH_SCALE.locator(),
    rig::HAIR_WIDTH_WEIGHTS.locator(),
];

/// The data of every prim that bears on a link. An animated leaf stays the same as time passes.
///
/// Prims are known by the order in which they are reached and not by path, so a rename is no edit.
#[derive(Default)]
pub(super) struct Dependencies {
    prims: Vec<Container>,
    /// For each prim whose transform matters: those on its way up that have one.
    transforms: Vec<Vec<Container>>,
    /// Whether a host gives the points of any, which is an edit that their data doesn't show.
    pub has_host_points: bool,
}

const TRANSFORM: [Locator; 2] = [prim::XFORM.locator(), prim::RESET_XFORM_STACK.locator()];

impl Dependencies {
    pub fn gather(cx: &Build<'_>) -> Self {
        let data = |path| cx.scene.prim(path).map(|prim| prim.data.clone()).unwrap_or_default();
        let mut found = Self::default();
        let mut seen = HashSet::default();
        let mut moved = Vec::new();
        let mut chains = vec![cx.prim.path];
        let mut watched = vec![Path::ROOT];
        while let Some(path) = chains.pop() {
            if !seen.insert(path) {
                continue;
            }
            found.prims.push(data(path));
            moved.push(path);
            for link in cx.links_of(path) {
                if path != cx.prim.path || link.request.order < cx.request.order {
                    found.has_host_points |= link.request.order == Order::HOST_POINTS;
                    chains.extend(&link.request.inputs);
                    watched.extend(&link.outcome.watched_data);
                    moved.extend(&link.outcome.watched_transforms);
                }
            }
            if path == cx.prim.path {
                chains.extend(&cx.request.inputs);
            }
        }
        found.prims.extend(watched.into_iter().filter(|&path| seen.insert(path)).map(data));

        // A link reads the world only while it binds, which is no change in what moves the hair.
        let mut seen = HashSet::from_iter([Path::ROOT]);
        let has_transform =
            |data: &Container| TRANSFORM.iter().any(|&at| data.source(at).is_some());
        for path in moved.into_iter().filter(|&path| seen.insert(path)) {
            found.transforms.push(path.ancestors().map(data).filter(has_transform).collect());
        }
        found
    }

    pub fn is(&self, other: &Self) -> bool {
        let same_motion = |a: &Container, b: &Container| same_container(&moving(a), &moving(b));
        let same_transform = |a: &Container, b: &Container| {
            TRANSFORM.into_iter().all(|at| same(a.source(at), b.source(at)))
        };
        let mut ways_up = self.transforms.iter().zip(&other.transforms);
        agree(&self.prims, &other.prims, same_motion)
            && self.transforms.len() == other.transforms.len()
            && ways_up.all(|(a, b)| agree(a, b, same_transform))
    }

    /// Whether anything that moves the hair has time samples.
    pub fn is_animated(&self) -> bool {
        let mut transforms =
            self.transforms.iter().flatten().filter_map(|it| it.source(prim::XFORM));
        transforms.any(is_animated)
            || self.prims.iter().any(|data| is_animated(&DataSource::Container(moving(data))))
    }
}

/// The part of a prim's data that moves hair.
fn moving(data: &Container) -> Container {
    SHOWING.iter().fold(data.map_paths(|_| Path::ROOT), |it, &at| it.without(at))
}

fn agree(
    a: &[Container],
    b: &[Container],
    is_same: impl Fn(&Container, &Container) -> bool,
) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is(b) || is_same(a, b))
}
