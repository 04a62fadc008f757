//! Passes a component down the tree of prims, a level at a time.

use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use primrow_scene::Path;

use crate::columns::Columns;
use crate::tasks::{TASK, share_out};
use crate::{Apply, Payload, Prims, Signature};

/// Parents whose children one task lists. A thousand groups still make a task for each thread.
const PARENTS: usize = 64;

/// What a parent counts for, in rows, while its children are unknown. It and its first child both
/// miss the cache, and most have several more.
const ROWS_PER_PARENT: usize = 4;

struct Child {
    /// Its parent's place in the level.
    parent: u32,
    /// Its own path, if it has children too.
    path: Option<Path>,
}

/// The children that changed, and the paths of the parents among them.
#[derive(Default)]
struct Changed {
    entities: Vec<Entity>,
    parents: Vec<Path>,
}

/// Lets the children of `tops` inherit from them, and theirs from those for which `inherit`
/// returns true, and so on. Those are reported with `bits`, each once.
pub(crate) fn pass_down<C: Component<Mutability = Mutable> + Clone + Default>(
    columns: &mut Columns<C>,
    tops: Vec<Entity>,
    bits: Signature,
    cx: &mut Apply<'_>,
    inherit: impl Fn(&mut C, &C) -> bool + Sync,
) {
    // The shallowest come last. Each joins the walk at its own depth, after all above it.
    let mut waiting = cx.prims.paths_of(tops.into_iter());
    radsort::sort_by_cached_key(&mut waiting, |path| !(path.depth() as u32));

    let mut level: Vec<Path> = Vec::new();
    while let Some(depth) = level.first().or(waiting.last()).map(|path| path.depth()) {
        level.extend(std::iter::from_fn(|| waiting.pop_if(|path| path.depth() == depth)));
        level.sort_by_key(|path| path.index());
        level.dedup();

        let (parents, children) = families::<C>(&level, cx.world, cx.prims);
        let write = |entity, child: Child, own: &mut C, changed: &mut Changed| {
            let parent = child.parent as usize;
            let is_changed = inherit(own, &parents[parent / PARENTS][parent % PARENTS]);
            if is_changed {
                changed.entities.push(entity);
                changed.parents.extend(child.path);
            }
            is_changed
        };
        let changed = columns.write(cx.world, children, write);
        level = changed.iter().flat_map(|changed| &changed.parents).copied().collect();
        cx.record(changed.into_iter().map(|changed| changed.entities), bits, true);
    }
}

/// The components of the prims of `level`, in runs of [`PARENTS`], and all their children.
fn families<C: Component + Clone + Default>(
    level: &[Path],
    world: &World,
    prims: &Prims,
) -> (Vec<Vec<C>>, Vec<Payload<Child>>) {
    let component = |&path: &Path| world.get::<C>(prims.entity(path)?).cloned();
    let list = |(paths, first): (&[Path], u32)| {
        let mut payloads = vec![Payload::with_capacity(paths.len())];
        for (&path, parent) in paths.iter().zip(first..) {
            for path in prims.children(path) {
                let Some(entity) = prims.entity(path) else { continue };
                let child = Child { parent, path: prims.has_children(path).then_some(path) };
                match payloads.last_mut().filter(|payload| payload.len() < TASK) {
                    Some(payload) => payload.push(entity, child),
                    None => payloads.push_mut(Payload::with_capacity(TASK)).push(entity, child),
                }
            }
        }
        (paths.iter().map(|path| component(path).unwrap_or_default()).collect(), payloads)
    };
    let tasks = level.chunks(PARENTS).zip((0..).step_by(PARENTS)).collect();
    let listed = share_out(tasks, level.len() * ROWS_PER_PARENT, list);
    let (parents, children): (_, Vec<_>) = listed.into_iter().unzip();
    (parents, children.into_iter().flatten().collect())
}
