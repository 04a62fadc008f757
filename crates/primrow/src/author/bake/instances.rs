//! Deformed prims inside native instances, which a layer can't address.
//!
//! Their points go to a root prim for each prototype. Its instances inherit from that, and so
//! still share one prototype.

use std::collections::{HashMap, HashSet};

use primrow_scene::schema::instancer;
use primrow_scene::{Path, SceneView, traverse};

/// The instances of each prototype.
pub struct Instances(HashMap<Path, Vec<Path>>);

impl Instances {
    pub fn new(scene: &dyn SceneView) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for (path, prim) in traverse(scene, Path::ROOT) {
            if let Some(prototype) = prim.data.get(instancer::INSTANCE_OF) {
                all.entry(prototype).or_default().push(path);
            }
        }
        Self(all)
    }

    fn prototype(&self, path: Path) -> Option<Path> {
        path.ancestors().find(|ancestor| self.0.contains_key(ancestor))
    }

    /// Where the opinions about a prim of the scene are written.
    pub fn written(&self, path: Path) -> Path {
        let moved = |prototype: Path| {
            path.rebased(prototype, Path::ROOT.child(&*format!("Baked{}", prototype.name())))
        };
        self.prototype(path).and_then(moved).unwrap_or(path)
    }

    /// The instances that hold any of `prims`, however deep, each with what it has to inherit.
    pub fn inherits(&self, prims: impl Iterator<Item = Path>) -> Vec<(Path, Path)> {
        let mut pending = Vec::from_iter(prims);
        let mut seen = HashSet::new();
        let mut inherits = Vec::new();
        while let Some(path) = pending.pop() {
            if let Some(prototype) = self.prototype(path).filter(|&it| seen.insert(it)) {
                let instances = &self.0[&prototype];
                inherits.extend(
                    instances.iter().map(|&it| (self.written(it), self.written(prototype))),
                );
                pending.extend(instances);
            }
        }
        inherits
    }
}
