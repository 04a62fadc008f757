//! The exact notices of each edit, and what each filter shows.

use std::sync::Arc;

use glam::{DMat4, DVec3};
use primrow_scene::filter::{DependencyForwarding, Flattening, Merging, Prefixing, Pruning};
use primrow_scene::schema::dependency::{DEPENDENCIES, dependency};
use primrow_scene::schema::prim::{
    DOUBLE_SIDED, MATERIAL_BINDING, PROXY, PURPOSE, VISIBILITY, XFORM,
};
use primrow_scene::schema::types::{CUBE, MESH};
use primrow_scene::schema::{globals, hair, mesh};
use primrow_scene::{
    Container, EditError, LocatorSet, Notice, Path, Prim, RecordingObserver, RetainedScene,
    SceneIndex, Token,
};

fn paths(texts: &[&str]) -> primrow_scene::Array<Path> {
    texts.iter().map(|text| Path::new(text)).collect()
}

fn dirtied(texts: &[&str], locators: impl Into<LocatorSet>) -> Notice {
    Notice::Dirtied { paths: paths(texts), locators: locators.into() }
}

fn added(prims: &[(&str, Token)]) -> Notice {
    Notice::Added(prims.iter().map(|&(path, kind)| (Path::new(path), kind)).collect())
}

fn scene_of(prims: &[(&str, Prim)]) -> Arc<RetainedScene> {
    let scene = RetainedScene::new();
    scene.edit(|edit| prims.iter().for_each(|(path, prim)| edit.add(*path, prim.clone())));
    scene
}

fn prim(scene: &dyn SceneIndex, path: &str) -> Option<Prim> {
    scene.view().prim(path.into()).map(|prim| prim.into_owned())
}

#[test]
fn an_edit_sends_one_notice_for_each_run_of_changes() {
    let scene = RetainedScene::new();
    let observer = RecordingObserver::new(&*scene);
    scene.edit(|edit| {
        edit.add("/a/b", Prim::new(CUBE));
        edit.add("/c", Prim::new(MESH));
        edit.set("/a/b", VISIBILITY, false).unwrap();
        edit.set("/c", VISIBILITY, false).unwrap();
        edit.rename("/a", "/d").unwrap();
        edit.remove("/c");
        edit.remove("/never");
    });
    let expected = [
        added(&[("/a", Token::EMPTY), ("/a/b", CUBE), ("/c", MESH)]),
        dirtied(&["/a/b", "/c"], [VISIBILITY]),
        Notice::Renamed([("/a".into(), "/d".into())].into()),
        Notice::Removed(paths(&["/c"])),
    ];
    assert_eq!(observer.take(), expected);
}

#[test]
fn a_refused_change_does_nothing() {
    let scene = scene_of(&[("/a", Prim::new(CUBE)), ("/b", Prim::new(CUBE))]);
    let observer = RecordingObserver::new(&*scene);
    scene.edit(|edit| {
        assert_eq!(edit.rename("/a", "/b"), Err(EditError::Taken("/b".into())));
        assert_eq!(edit.rename("/a", "/a/x"), Err(EditError::BeneathItself("/a".into())));
        assert_eq!(edit.set("/x", VISIBILITY, true), Err(EditError::Missing("/x".into())));
        edit.update("/a", Prim::new(CUBE));
    });
    assert_eq!(observer.take(), []);
}

#[test]
fn merging_prefers_the_first_scene_and_reveals_the_second() {
    let strong = scene_of(&[("/a", Prim::default().with(VISIBILITY, false))]);
    let weak = Prim::new(CUBE).with(VISIBILITY, true).with(DOUBLE_SIDED, true);
    let merged = Merging::new(vec![strong.clone(), scene_of(&[("/a", weak.clone())])]);
    assert_eq!(prim(&*merged, "/a"), Some(weak.clone().with(VISIBILITY, false)));

    let observer = RecordingObserver::new(&*merged);
    strong.edit(|edit| edit.remove("/a"));
    assert_eq!(observer.take(), [Notice::Removed(paths(&["/a"])), added(&[("/a", CUBE)])]);
    assert_eq!(prim(&*merged, "/a"), Some(weak));
}

#[test]
fn flattening_hands_data_and_dirt_down() {
    let moved = |x| DMat4::from_translation(DVec3::X * x);
    let scene = scene_of(&[
        ("/a", Prim::default().with(XFORM, moved(1.0)).with(PURPOSE, PROXY)),
        ("/a/b", Prim::new(CUBE).with(XFORM, moved(2.0))),
    ]);
    let flat = Flattening::with_transforms(scene.clone());
    let leaf = prim(&*flat, "/a/b").unwrap().data;
    assert_eq!((leaf.get(XFORM), leaf.get(PURPOSE)), (Some(moved(3.0)), Some(PROXY)));

    let observer = RecordingObserver::new(&*flat);
    scene.edit(|edit| edit.set("/a", VISIBILITY, false)).unwrap();
    assert_eq!(observer.take(), [dirtied(&["/a"], [VISIBILITY]), dirtied(&["/a/b"], [VISIBILITY])]);
}

#[test]
fn pruning_removes_subtrees_and_brings_them_back() {
    let scene = scene_of(&[("/a/b", Prim::new(CUBE))]);
    let pruned = Pruning::new(scene.clone());
    let observer = RecordingObserver::new(&*pruned);

    pruned.prune(["/a".into()]);
    scene.edit(|edit| edit.set("/a/b", VISIBILITY, false)).unwrap();
    assert_eq!(observer.take(), [Notice::Removed(paths(&["/a"]))]);
    assert_eq!(prim(&*pruned, "/a/b"), None);

    pruned.prune([]);
    assert_eq!(observer.take(), [added(&[("/a", Token::EMPTY), ("/a/b", CUBE)])]);
}

#[test]
fn dirt_follows_dependencies_through_a_cycle_once() {
    let follows = |path: &str| {
        Prim::default().with(DEPENDENCIES, vec![dependency(path.into(), XFORM, XFORM)])
    };
    let scene = scene_of(&[("/a", follows("/c")), ("/b", follows("/a")), ("/c", follows("/b"))]);
    let forwarding = DependencyForwarding::new(scene.clone());
    let observer = RecordingObserver::new(&*forwarding);

    scene.edit(|edit| edit.set("/a", VISIBILITY, false)).unwrap();
    assert_eq!(observer.take(), [dirtied(&["/a"], [VISIBILITY])]);
    scene.edit(|edit| edit.set("/a", XFORM, DMat4::IDENTITY)).unwrap();
    assert_eq!(observer.take(), [dirtied(&["/a"], [XFORM]), dirtied(&["/b", "/c", "/a"], [XFORM])]);
}

fn renamed(from: &str, to: &str) -> Notice {
    Notice::Renamed([(from.into(), to.into())].into())
}

/// A mesh with relationships of each form: one path, a list, and a path in a list of containers.
fn related(inside: &str, outside: &str) -> Prim {
    let subset = Container::default().with(mesh::SUBSET_MATERIAL, inside);
    Prim::new(MESH)
        .with(MATERIAL_BINDING, inside)
        .with(hair::TARGET, paths(&[outside, inside]))
        .with(mesh::SUBSETS, vec![subset])
}

#[test]
fn a_rename_keeps_the_relationships_inside_the_subtree() {
    let scene = scene_of(&[("/a/b", related("/a/c", "/ab")), ("/d", related("/a/c", "/ab"))]);
    scene.edit(|edit| edit.rename("/a", "/x/y")).unwrap();
    assert_eq!(prim(&*scene, "/x/y/b"), Some(related("/x/y/c", "/ab")));
    assert_eq!(prim(&*scene, "/d"), Some(related("/a/c", "/ab")));
}

#[test]
fn a_rename_passes_through_merging_and_pruning() {
    let scene = scene_of(&[("/a/b", Prim::new(CUBE))]);
    let pruned =
        Pruning::new(Merging::new(vec![scene_of(&[("/c", Prim::new(CUBE))]), scene.clone()]));
    pruned.prune(["/c".into()]);
    let observer = RecordingObserver::new(&*pruned);
    scene.edit(|edit| edit.rename("/a", "/d")).unwrap();
    assert_eq!(observer.take(), [renamed("/a", "/d")]);
}

#[test]
fn prefixing_gives_each_copy_its_own_relationships_and_no_globals() {
    let root = Prim::default().with(globals::TIME, 3.0);
    let scene = scene_of(&[("/", root), ("/a", related("/c", "/"))]);
    let copies = Prefixing::new(scene.clone());
    let observer = RecordingObserver::new(&*copies);
    copies.add("/p").unwrap();
    assert_eq!(observer.take(), [added(&[("/p", Token::EMPTY), ("/p/a", MESH)])]);
    copies.add("/q/r").unwrap();
    assert_eq!(prim(&*copies, "/q/r/a"), Some(related("/q/r/c", "/q/r")));
    assert_eq!(prim(&*copies, "/p"), Some(Prim::default()));

    observer.take();
    assert_eq!(copies.add("/q"), Err(EditError::Taken("/q".into())));
    assert_eq!(copies.add("/p/new"), Err(EditError::Taken("/p".into())));
    assert_eq!(copies.rename("/p/a", "/s"), Err(EditError::Missing("/p/a".into())));
    scene.edit(|edit| edit.set("/a", VISIBILITY, false)).unwrap();
    copies.rename("/p", "/s").unwrap();
    copies.remove("/q/r");
    let gone = Notice::Removed(paths(&["/q/r"]));
    let dirt = dirtied(&["/p/a", "/q/r/a"], [VISIBILITY]);
    assert_eq!(observer.take(), [dirt, renamed("/p", "/s"), gone]);
}
