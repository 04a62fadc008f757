//! Tells an edit, which makes a simulation's past wrong, from a change of time, which does not.

use foldhash::HashMap;
use primrow_scene::schema::{globals, prim, primvars, rig, sim};
use primrow_scene::{Container, Locator, Path};

use crate::compare::{same, same_container};
use crate::contract::Build;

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
#[derive(Default)]
pub(super) struct Dependencies {
    prims: HashMap<Path, Container>,
    /// Those of which only the transform does.
    parents: HashMap<Path, Container>,
}

impl Dependencies {
    pub fn gather(cx: &Build<'_>) -> Self {
        let data = |path| cx.scene.prim(path).map(|prim| prim.data.clone()).unwrap_or_default();
        let mut found = Self::default();
        let mut moved = Vec::new();
        let mut chains = vec![cx.prim.path];
        let mut watched = vec![Path::ROOT];
        while let Some(path) = chains.pop() {
            if found.prims.insert(path, data(path)).is_some() {
                continue;
            }
            moved.push(path);
            for link in cx.links_of(path) {
                if path != cx.prim.path || link.request.order < cx.request.order {
                    chains.extend(&link.request.inputs);
                    watched.extend(&link.outcome.watched_data);
                    moved.extend(&link.outcome.watched_transforms);
                }
            }
            if path == cx.prim.path {
                chains.extend(&cx.request.inputs);
            }
        }

        found.prims.extend(watched.into_iter().map(|path| (path, data(path))));
        for path in moved.into_iter().flat_map(Path::ancestors) {
            found.parents.entry(path).or_insert_with(|| data(path));
        }
        found
    }

    pub fn is(&self, other: &Self) -> bool {
        let moving = |data: &Container| SHOWING.iter().fold(data.clone(), |it, &at| it.without(at));
        let same_transform = |a: &Container, b: &Container| {
            let locators = [prim::XFORM.locator(), prim::RESET_XFORM_STACK.locator()];
            locators.into_iter().all(|at| same(a.source(at), b.source(at)))
        };
        agree(&self.prims, &other.prims, |a, b| same_container(&moving(a), &moving(b)))
            && agree(&self.parents, &other.parents, same_transform)
    }
}

fn agree(
    a: &HashMap<Path, Container>,
    b: &HashMap<Path, Container>,
    is_same: impl Fn(&Container, &Container) -> bool,
) -> bool {
    let is_shared =
        |(path, a): (_, &Container)| b.get(path).is_some_and(|b| a.is(b) || is_same(a, b));
    a.len() == b.len() && a.iter().all(is_shared)
}
