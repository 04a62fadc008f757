//! The prims inside native instances, which a scene holds only once, in their prototype.

use primrow::scene::schema::instancer::INSTANCE_OF;
use primrow::scene::{Path, Prim, SceneView};

/// The prim at `path`, or the prim of a prototype that stands for it.
pub fn prim(scene: &dyn SceneView, path: Path) -> Option<Prim> {
    Some(scene.prim(resolve(scene, path)?)?.into_owned())
}

/// The children of `path`, with those that it has as an instance.
pub fn children(scene: &dyn SceneView, path: Path) -> Vec<Path> {
    let Some(own) = resolve(scene, path) else { return Vec::new() };
    let parent = scene.prim(own).and_then(|prim| prim.data.get(INSTANCE_OF)).unwrap_or(own);
    let mut children = scene.children(parent);
    if parent != path {
        children.iter_mut().for_each(|child| *child = path.child(child.name()));
    }
    children
}

/// `target`, which the prim at `path` names, as it lies in that prim's own instance.
pub fn seen_from(scene: &dyn SceneView, path: Path, target: Path) -> Path {
    let inside = |instance: Path| {
        let prototype = prim(scene, instance)?.data.get(INSTANCE_OF)?;
        target.rebased(prototype, instance)
    };
    path.ancestors().find_map(inside).unwrap_or(target)
}

fn resolve(scene: &dyn SceneView, mut path: Path) -> Option<Path> {
    // Each round leaves fewer names beneath the last prim that exists, so it ends.
    loop {
        let (above, prim) = path.ancestors().find_map(|it| Some((it, scene.prim(it)?)))?;
        if above == path {
            return Some(path);
        }
        path = path.rebased(above, prim.data.get(INSTANCE_OF)?)?;
    }
}
