//! Deformed prims inside native instances, which a layer can't address.
//!
//! Their points go to a root prim for each prototype. Its instances inherit from that, and so
//! still share one prototype.

use std::collections::{HashMap, HashSet, VecDeque};

use primrow_scene::schema::instancer;
use primrow_scene::{Path, SceneView, traverse};

pub struct Instances(HashMap<Path, Prototype>);

struct Prototype {
    instances: Vec<Path>,
    /// How many others are reached before it.
    number: usize,
}

impl Instances {
    pub fn new(scene: &dyn SceneView) -> Self {
        let mut all = HashMap::<_, Prototype>::new();
        let instances_beneath = |root| {
            traverse(scene, root)
                .filter_map(|(path, prim)| Some((path, prim.data.get(instancer::INSTANCE_OF)?)))
        };
        let prototypes: HashSet<_> = instances_beneath(Path::ROOT).map(|it| it.1).collect();
        let mut roots = VecDeque::from(scene.children(Path::ROOT));
        roots.retain(|root| !prototypes.contains(root));
        while let Some(root) = roots.pop_front() {
            for (instance, prototype) in instances_beneath(root) {
                let number = all.len();
                let first_reached = || {
                    roots.push_back(prototype);
                    Prototype { number, instances: Vec::new() }
                };
                all.entry(prototype).or_insert_with(first_reached).instances.push(instance);
            }
        }
        Self(all)
    }

    fn prototype(&self, path: Path) -> Option<Path> {
        path.ancestors().find(|ancestor| self.0.contains_key(ancestor))
    }

    /// Where a prim of the scene lies in value clips. A prototype's own name depends on where the
    /// scene's files are, which may differ between the machines that write the clips.
    pub fn in_clips(&self, path: Path) -> Path {
        let moved = |prototype: Path| {
            let name = format!("Baked__Prototype_{}", self.0[&prototype].number);
            path.rebased(prototype, Path::ROOT.child(&*name))
        };
        self.prototype(path).and_then(moved).unwrap_or(path)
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
                let instances = &self.0[&prototype].instances;
                inherits.extend(
                    instances.iter().map(|&it| (self.written(it), self.written(prototype))),
                );
                pending.extend(instances);
            }
        }
        inherits
    }
}
