//! The prototypes of native instances, each composed once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::Path;
use rayon::prelude::*;

use super::index::{Index, ROOT};
use super::walk::Refusal;
use super::{Arcs, Composed, Composer, Composition, Prototype};
use crate::hash::fingerprint;
use crate::kinds::can_be_instance;
use crate::limits;

type Prototypes = HashMap<Path, Prototype>;

fn instances(root: &Arc<Composed>) -> impl Iterator<Item = (Path, &Arc<Composed>)> {
    root.with_arcs(|prim| prim.contents.has_instances)
        .filter_map(|prim| Some((prim.prototype()?, prim)))
}

impl Composer<'_> {
    /// A prototype is named after what it holds, so that no edit elsewhere renames it.
    pub(super) fn prototype_path(&self, instance: &Index) -> Path {
        let parts = [&self.choices.loaded, &self.choices.mask];
        let parts = parts.map(|subtrees| subtrees.fingerprint_beneath(instance[ROOT].path));
        let key = fingerprint((instance.instance_key(), parts));
        Path::ROOT.child(format!("__Prototype_{key:016x}").as_str())
    }

    /// Those of the stage's instances, and then those of the instances in them, level by level.
    pub(super) fn prototypes(
        &self,
        stage: &Index,
        root: &Arc<Composed>,
        earlier: Option<&Composition>,
    ) -> Result<Prototypes, Refusal> {
        let mut prototypes = Prototypes::default();
        let mut seen = HashSet::default();
        let mut level = vec![root.clone()];
        while !level.is_empty() {
            let due: Vec<_> =
                level.iter().flat_map(instances).filter(|it| seen.insert(it.0)).collect();
            let compose = |(path, source): (Path, &Arc<Composed>)| {
                let old = earlier.and_then(|earlier| earlier.prototypes.get(&path));
                Ok((path, self.prototype(stage, source, old)?))
            };
            let made: Vec<Result<_, Refusal>> = due.into_par_iter().map(compose).collect();
            let made = made.into_iter().collect::<Result<Vec<_>, _>>()?;
            level = made.iter().map(|(_, prototype)| prototype.root.clone()).collect();
            prototypes.extend(made);
        }
        let mut sizes = HashMap::default();
        let (own, _) = survey(&mut root.clone(), &mut prototypes, &mut sizes);
        match own > limits::PRIMS {
            true => Err(Refusal::Prims),
            false => Ok(prototypes),
        }
    }

    fn prototype(
        &self,
        stage: &Index,
        source: &Arc<Composed>,
        old: Option<&Prototype>,
    ) -> Result<Prototype, Refusal> {
        let old = old.filter(|old| old.root.path == source.path);
        if let Some(old) =
            old.filter(|old| Arc::ptr_eq(&old.source, source) && !self.changes.reach(&old.root))
        {
            return Ok(old.clone());
        }
        let mut index = self.index_at(stage, source.path)?;
        index.enter_instance();
        let root = self.tree(&index, Arcs::default(), old.map(|old| &old.root))?;
        Ok(Prototype { root, has_rig: false, source: source.clone() })
    }
}

/// The prims that a tree comes to once the instances that can't stay such are expanded, and whether
/// it holds a rig. Empties any instance through which a prototype holds itself. `sizes` has none for
/// the prototypes that are under way.
fn survey(
    root: &mut Arc<Composed>,
    prototypes: &mut Prototypes,
    sizes: &mut HashMap<Path, Option<usize>>,
) -> (usize, bool) {
    let whole = root.clone();
    let mut size = whole.contents.prims;
    let mut has_rig = whole.contents.has_rig;
    for (path, instance) in instances(&whole) {
        if !sizes.contains_key(&path) {
            let Some(mut prototype) = prototypes.get(&path).cloned() else { continue };
            sizes.insert(path, None);
            let (inner, has_rig) = survey(&mut prototype.root, prototypes, sizes);
            sizes.insert(path, Some(inner));
            if !Arc::ptr_eq(&prototype.root, &prototypes[&path].root) {
                // No instance is this source, so the next composition makes the prototype anew.
                prototype.source = prototype.root.clone();
            }
            prototypes.insert(path, Prototype { has_rig, ..prototype });
        }
        let Some(inner) = sizes[&path] else {
            *root = with_emptied(root, instance.path);
            continue;
        };
        let is_rig = prototypes[&path].has_rig;
        if instance.is_defined && (is_rig || !can_be_instance(instance.kind)) {
            size = size.saturating_add(inner);
        }
        has_rig |= is_rig;
    }
    (size, has_rig)
}

/// A copy of a tree in which the instance at `path` has no prototype. The prims on the way to it
/// have no shape, so a later composition takes over none of them.
fn with_emptied(prim: &Arc<Composed>, path: Path) -> Arc<Composed> {
    if !path.starts_with(prim.path) {
        return prim.clone();
    }
    let uses = prim.arcs.iter().flat_map(|arcs| &arcs.uses).copied().collect();
    let mut problems = prim.problems().to_vec();
    if prim.path == path {
        problems
            .push("the instance holds itself through a cycle of arcs, and is left empty".into());
    }
    let copy = Composed {
        children: prim.children.iter().map(|child| with_emptied(child, path)).collect(),
        opinions: prim.opinions.clone(),
        arcs: None,
        shape: 0,
        by_name: Default::default(),
        ..**prim
    };
    copy.finish(Arcs { uses, problems, prototype: None })
}
