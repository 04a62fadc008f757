//! The invariant of every scene index: replaying its notices gives what a traversal gives.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::{DMat4, DVec3};
use primrow_scene::filter::{DependencyForwarding, Flattening, Merging, Prefixing, Pruning};
use primrow_scene::schema::dependency::{DEPENDENCIES, dependency};
use primrow_scene::schema::{prim, primvars, types};
use primrow_scene::{
    DataSource, Edit, Locator, Notice, Path, Prim, RecordingObserver, RetainedScene, SceneIndex,
    SceneView, Token, traverse,
};

/// A copy of a scene that pulls only what notices name.
struct Replica(HashMap<Path, Prim>);

impl Replica {
    fn of(view: &dyn SceneView) -> Self {
        Self(traverse(view, Path::ROOT).map(|(path, prim)| (path, prim.into_owned())).collect())
    }

    fn replay(&mut self, notice: &Notice, view: &dyn SceneView) {
        match notice {
            Notice::Added(prims) => {
                for &(path, kind) in prims.iter() {
                    let data = view.prim(path).unwrap_or_default().data.clone();
                    self.0.insert(path, Prim { kind, data });
                }
            }
            Notice::Removed(roots) => {
                self.0.retain(|path, _| !roots.iter().any(|&root| path.starts_with(root)));
            }
            Notice::Renamed(moves) => moves.iter().for_each(|&ends| self.rename(ends, view)),
            Notice::Dirtied { paths, locators } => {
                for &path in paths.iter() {
                    locators.iter().for_each(|locator| self.pull(path, locator, view));
                }
            }
        }
    }

    fn rename(&mut self, (from, to): (Path, Path), view: &dyn SceneView) {
        let moved: Vec<_> = self.0.extract_if(|path, _| path.starts_with(from)).collect();
        for (path, prim) in moved {
            let path = path.rebased(from, to).unwrap();
            self.0.insert(path, prim);
            self.pull(path, Locator::ALL, view);
        }
    }

    fn pull(&mut self, path: Path, locator: Locator, view: &dyn SceneView) {
        let (Some(own), Some(current)) = (self.0.get_mut(&path), view.prim(path)) else { return };
        own.data = match current.data.source(locator) {
            _ if locator == Locator::ALL => current.data.clone(),
            Some(source) => own.data.with_source(locator, source.clone()),
            None => own.data.without(locator),
        };
    }
}

/// One of some forty paths, so that edits often meet.
fn any_path(rng: &mut Rng) -> Path {
    (0..rng.u8(1..4)).fold(Path::ROOT, |path, _| path.child(["a", "b", "c"][rng.usize(..3)]))
}

fn any_field(rng: &mut Rng) -> (Locator, DataSource) {
    let number = f64::from(rng.u8(..9));
    match rng.u8(..7) {
        0 => (prim::VISIBILITY.into(), rng.bool().into()),
        1 => (prim::RESET_XFORM_STACK.into(), rng.bool().into()),
        2 => (prim::PURPOSE.into(), [prim::PROXY, prim::GUIDE][rng.usize(..2)].into()),
        3 => (prim::MATERIAL_BINDING.into(), any_path(rng).into()),
        4 => (DEPENDENCIES.into(), vec![dependency(any_path(rng), "xform", "purpose")].into()),
        5 => {
            let interpolation = [primvars::CONSTANT, primvars::VERTEX][rng.usize(..2)];
            let primvar = primvars::primvar(number, interpolation);
            (
                primvars::PRIMVARS.into(),
                primrow_scene::Container::default().with_source("heat", primvar).into(),
            )
        }
        _ => (prim::XFORM.into(), DMat4::from_translation(DVec3::X * number).into()),
    }
}

fn any_change(rng: &mut Rng, edit: &mut Edit<'_>) {
    let path = any_path(rng);
    let (locator, source) = any_field(rng);
    let kind = [Token::EMPTY, types::MESH, types::CUBE][rng.usize(..3)];
    let prim = Prim { kind, data: Prim::default().data.with_source(locator, source.clone()) };
    // Changes that are refused belong to the test too.
    match rng.u8(..12) {
        0..3 => edit.add(path, prim),
        3 => edit.update(path, prim),
        4 => edit.remove(path),
        5 | 10 | 11 => _ = edit.rename(path, any_path(rng)),
        6 => _ = edit.clear(path, locator),
        _ => _ = edit.set_source(path, locator, source),
    }
}

struct Inputs {
    scenes: [Arc<RetainedScene>; 2],
    prunings: Vec<Arc<Pruning>>,
    prefixings: Vec<Arc<Prefixing>>,
}

impl Inputs {
    fn pruned(&mut self, input: Arc<dyn SceneIndex>) -> Arc<dyn SceneIndex> {
        let pruning = Pruning::new(input);
        self.prunings.push(pruning.clone());
        pruning
    }

    fn prefixed(&mut self, input: Arc<dyn SceneIndex>) -> Arc<dyn SceneIndex> {
        self.prefixings.push_mut(Prefixing::new(input)).clone()
    }

    fn merged(&self) -> Arc<dyn SceneIndex> {
        Merging::new(vec![self.scenes[0].clone(), self.scenes[1].clone()])
    }

    fn change(&self, rng: &mut Rng) {
        if let Some(prefixing) = rng.choice(&self.prefixings).filter(|_| rng.bool()) {
            match rng.u8(..5) {
                0 => prefixing.remove(any_path(rng).parent().unwrap()),
                1 | 2 => _ = prefixing.rename(any_path(rng), any_path(rng)),
                _ => _ = prefixing.add(any_path(rng)),
            }
        }
        match rng.choice(&self.prunings).filter(|_| rng.u8(..5) == 0) {
            Some(pruning) => pruning.prune((0..rng.u8(..3)).map(|_| any_path(rng))),
            None => self.scenes[rng.usize(..2)]
                .edit(|edit| (0..rng.u8(1..5)).for_each(|_| any_change(rng, edit))),
        }
    }
}

fn assert_notices_agree(build: impl Fn(&mut Inputs) -> Arc<dyn SceneIndex>) {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let scenes = [RetainedScene::new(), RetainedScene::new()];
        let mut inputs = Inputs { scenes, prunings: Vec::new(), prefixings: Vec::new() };
        let scene = build(&mut inputs);
        let observer = RecordingObserver::new(&*scene);
        let mut replica = Replica::of(&*scene.view());

        for step in 0..40 {
            (0..rng.u8(1..3)).for_each(|_| inputs.change(rng));
            let view = scene.view();
            let notices = observer.take();
            notices.iter().for_each(|notice| replica.replay(notice, &*view));

            let fresh = Replica::of(&*view).0;
            for path in fresh.keys().chain(replica.0.keys()) {
                let replayed = replica.0.get(path);
                let found = fresh.get(path);
                assert_eq!(replayed, found, "{path}, seed {seed}, step {step}: {notices:?}");
            }
        }
    }
}

#[test]
fn retained() {
    assert_notices_agree(|inputs| inputs.scenes[0].clone());
}

#[test]
fn merging() {
    assert_notices_agree(|inputs| inputs.merged());
}

#[test]
fn flattening() {
    assert_notices_agree(|inputs| Flattening::new(inputs.scenes[0].clone()));
    assert_notices_agree(|inputs| Flattening::with_transforms(inputs.scenes[0].clone()));
}

#[test]
fn pruning() {
    assert_notices_agree(|inputs| inputs.pruned(inputs.scenes[0].clone()));
}

#[test]
fn prefixing() {
    assert_notices_agree(|inputs| inputs.prefixed(inputs.scenes[0].clone()));
    assert_notices_agree(|inputs| {
        Merging::new(vec![inputs.scenes[1].clone(), inputs.prefixed(inputs.scenes[0].clone())])
    });
}

#[test]
fn dependency_forwarding() {
    assert_notices_agree(|inputs| DependencyForwarding::new(inputs.scenes[0].clone()));
}

#[test]
fn all_filters_chained() {
    assert_notices_agree(|inputs| {
        DependencyForwarding::new(Flattening::with_transforms(inputs.pruned(inputs.merged())))
    });
    assert_notices_agree(|inputs| {
        let flat = Flattening::with_transforms(inputs.scenes[0].clone());
        Merging::new(vec![inputs.pruned(flat), inputs.scenes[1].clone()])
    });
}
