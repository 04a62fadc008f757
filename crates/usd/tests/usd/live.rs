//! Changes of time, reloads, variants, payloads and overrides.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use primrow_scene::schema::{globals, prim, shape};
use primrow_scene::{
    Container, DataSource, Locator, Notice, Path, Prim, RecordingObserver, SceneIndex, traverse,
};
use primrow_usd::{Options, UsdScene};

use crate::{Folder, assert_says, cases, data, prims, warnings};

/// The root, its sublayer, and one that both may refer to.
pub const LAYERS: [&str; 3] = ["root.usda", "sub.usda", "asset.usda"];

pub fn any_layer(rng: &mut Rng, layer: usize) -> String {
    let mut text = String::new();
    if layer == 0 && rng.bool() {
        writeln!(text, "(subLayers = [@sub.usda@ (offset = {})])", rng.u8(..3)).unwrap();
    }
    any_children(rng, &mut text, 0, layer < 2);
    text
}

fn any_children(rng: &mut Rng, text: &mut String, depth: u8, has_arcs: bool) {
    for name in ["a", "b", "c"] {
        if depth == 3 || rng.u8(..4) <= depth {
            continue;
        }
        let head = ["def Xform", "def Cube", "def Sphere", "def", "over"][rng.usize(..5)];
        let target = format!("@asset.usda@</{}>", ["a", "b"][rng.usize(..2)]);
        let metadata = match rng.u8(..12) {
            0 => "active = false".into(),
            1 | 2 if has_arcs => format!("references = {target} (scale = {})", rng.u8(1..3)),
            3 if has_arcs => format!("payload = {target}"),
            4 | 5 if has_arcs => format!("instanceable = true\nreferences = {target}"),
            _ => String::new(),
        };
        writeln!(text, "{head} \"{name}\" ({metadata}) {{").unwrap();

        let [x, y] = [rng.u8(..3), rng.u8(..3)];
        let line = match rng.u8(..6) {
            0 => format!("double size = {x}"),
            1 => format!("double radius.timeSamples = {{2: {x}, 5: {y}, 7: {x}}}"),
            2 => format!("token visibility.timeSamples = {{0: \"invisible\", {y}: \"inherited\"}}"),
            3 => format!("color3f[] primvars:displayColor = [({x}, {y}, 0)]"),
            4 => format!(
                "double xformOp:rotateX.timeSamples = {{0: {x}, 9: {y}}}\n\
                 uniform token[] xformOpOrder = [\"xformOp:rotateX\"]"
            ),
            _ => String::new(),
        };
        writeln!(text, "{line}").unwrap();
        any_children(rng, text, depth + 1, has_arcs);
        text.push_str("}\n");
    }
}

/// `data` with the current values in place of its time-varying leaves.
fn frozen(data: &Container) -> Container {
    let freeze = |source: &DataSource| match source {
        DataSource::Container(inner) => Some(frozen(inner).into()),
        DataSource::Sampled(leaf) => leaf.value(0.0).map(DataSource::Value),
        other => Some(other.clone()),
    };
    data.iter().filter_map(|(name, source)| Some((name, freeze(source)?))).collect()
}

fn snapshot(scene: &UsdScene) -> HashMap<Path, Prim> {
    let view = scene.view();
    let freeze = |prim: &Prim| Prim { kind: prim.kind, data: frozen(&prim.data) };
    traverse(&*view, Path::ROOT).map(|(path, prim)| (path, freeze(&prim))).collect()
}

/// Pulls into `replica` only what `notice` names.
fn replay(replica: &mut HashMap<Path, Prim>, notice: &Notice, now: &HashMap<Path, Prim>) {
    match notice {
        Notice::Added(added) => replica.extend(added.iter().map(|e| (e.0, now[&e.0].clone()))),
        Notice::Removed(roots) => replica.retain(|p, _| !roots.iter().any(|&r| p.starts_with(r))),
        Notice::Dirtied { paths, locators } => {
            for (path, at) in paths.iter().flat_map(|p| locators.iter().map(move |at| (p, at))) {
                let own = &mut replica.get_mut(path).unwrap().data;
                *own = match now[path].data.source(at) {
                    Some(source) => own.with_source(at, source.clone()),
                    None => own.without(at),
                };
            }
        }
        Notice::Renamed(_) => panic!("files rename nothing"),
    }
}

#[test]
fn any_sequence_of_changes_ends_equal_to_a_fresh_load() {
    for seed in 0..20 {
        let (rng, folder) = (&mut Rng::with_seed(seed), Folder::new());
        let files = [0, 1, 2].map(|layer| folder.layer(LAYERS[layer], &any_layer(rng, layer)));
        let scene = UsdScene::open(&files[0]).unwrap();
        let (observer, mut replica) = (RecordingObserver::new(&*scene), snapshot(&scene));

        for step in 0..12 {
            match rng.usize(..5) {
                layer @ 0..3 => {
                    folder.layer(LAYERS[layer], &any_layer(rng, layer));
                    scene.reload().unwrap();
                }
                _ => scene.set_time(f64::from(rng.u8(..20)) / 2.0),
            }
            let now = snapshot(&scene);
            observer.take().iter().for_each(|notice| replay(&mut replica, notice, &now));
            let fresh = UsdScene::open_with(&files[0], Options::default().time(scene.time()));
            assert_eq!(replica, snapshot(&fresh.unwrap()), "seed {seed}, step {step}");
        }
    }
}

fn dirtied(path: &str, locator: impl Into<Locator>) -> Notice {
    Notice::Dirtied { paths: [path.into()].into(), locators: [locator.into()].into() }
}

const PAIR: &str = "
def Sphere \"Still\" {
    double radius = 1
}
def Sphere \"Growing\" {
    double radius.timeSamples = {0: 1, 10: 2, 20: 2}
    token visibility = \"inherited\"
}";

#[test]
fn time_dirties_only_what_varies_between_the_two_times() {
    let scene = Folder::new().open(PAIR).unwrap();
    let (observer, clock) = (RecordingObserver::new(&*scene), dirtied("/", globals::TIME));
    scene.set_time(12.0);
    assert_eq!(observer.take(), [dirtied("/Growing", shape::RADIUS), clock.clone()]);
    scene.set_time(30.0);
    assert_eq!(observer.take(), [clock]);
    scene.set_time(30.0);
    scene.set_time(f64::NAN);
    assert_eq!(observer.take(), []);
}

#[test]
fn a_reload_tells_of_just_what_differs_and_a_failed_one_changes_nothing() {
    let folder = Folder::new();
    folder.layer("pair.usda", PAIR);
    let scene = folder.open("(subLayers = [@pair.usda@])").unwrap();
    let observer = RecordingObserver::new(&*scene);
    assert!(!scene.reload().unwrap());

    let changed = PAIR.replace("radius = 1", "radius = 4");
    folder.layer("pair.usda", &changed);
    assert!(scene.reload().unwrap());
    assert_eq!(observer.take(), [dirtied("/Still", shape::RADIUS)]);

    let good = prims(&scene);
    folder.layer("pair.usda", &changed[..40]);
    assert_says(scene.reload().unwrap_err(), &["pair.usda:5:"]);
    assert_eq!((prims(&scene), observer.take()), (good, vec![]));

    folder.layer("pair.usda", PAIR);
    assert!(scene.reload().unwrap());
    assert_eq!(data(&scene, "/Still").get(shape::RADIUS), Some(1.0));
}

#[test]
fn a_missing_file_is_watched_and_read_once_it_is_there() {
    let folder = Folder::new();
    let scene = folder.open("def \"A\" (references = @./late.usda@</Still>) {}").unwrap();
    assert_eq!(warnings(&scene).len(), 1);
    assert!(scene.files().contains(&folder.layer("late.usda", PAIR)));
    assert!(scene.reload().unwrap());
    assert_eq!((data(&scene, "/A").get(shape::RADIUS), warnings(&scene)), (Some(1.0), vec![]));
}

#[test]
fn variants_and_payloads_switch_with_few_notices() {
    let scene = UsdScene::open(cases().join("composition.usda")).unwrap();
    let (observer, before) = (RecordingObserver::new(&*scene), prims(&scene));

    scene.select_variant("/Large", "trim", "plain").unwrap();
    assert_eq!(observer.take(), [Notice::Removed([Path::new("/Large/Flag")].into())]);
    assert!(scene.select_variant("/Large", "trim", "gold").is_err());
    scene.select_variant("/Large", "trim", "flag").unwrap();
    assert_eq!(prims(&scene), before);

    assert!(scene.payloads().contains(&("/Large".into(), true)));
    scene.set_loaded("/Large", false).unwrap();
    assert!(scene.payloads().contains(&("/Large".into(), false)));
    assert!(!prims(&scene).contains_key("/Large/Body") && prims(&scene).contains_key("/Late/Body"));
    let bare = UsdScene::open_with(
        cases().join("composition.usda"),
        Options::default().without_payloads(),
    );
    assert!(!prims(&bare.unwrap()).contains_key("/Large/Body"));
    scene.set_loaded("/Large", true).unwrap();
    assert_eq!(prims(&scene), before);
}

#[test]
fn an_override_outlasts_reloads_and_reaches_into_an_instance() {
    let folder = Folder::new();
    let body = "
        class \"Asset\" {
            def Sphere \"Ball\" {}
        }
        def \"A\" (instanceable = true\nreferences = </Asset>) {}
        def \"B\" (instanceable = true\nreferences = </Asset>) {}";
    let scene = folder.open(body).unwrap();
    scene.set_override("/A/Ball", prim::VISIBILITY, false).unwrap();
    folder.layer("scene.usda", &body.replace("Sphere", "Cube"));
    assert!(scene.reload().unwrap());

    assert_eq!(data(&scene, "/A/Ball").get(prim::VISIBILITY), Some(false));
    assert!(!prims(&scene).contains_key("/B/Ball"), "the other is an instance still");
    scene.clear_override("/A/Ball", Locator::ALL);
    assert_eq!(data(&scene, "/A/Ball").get(prim::VISIBILITY), None);
    assert!(scene.set_override("/A/Nothing", prim::VISIBILITY, false).is_err());
}

#[test]
fn an_override_that_fails_keeps_the_one_before_it() {
    let folder = Folder::new();
    let ball = "def Sphere \"Ball\" {}";
    let scene = folder.open(ball).unwrap();
    scene.set_override("/Ball", shape::RADIUS, 2.0).unwrap();

    folder.layer("scene.usda", "");
    scene.reload().unwrap();
    assert!(scene.set_override("/Ball", shape::RADIUS, 3.0).is_err());
    folder.layer("scene.usda", ball);
    scene.reload().unwrap();
    assert_eq!(data(&scene, "/Ball").get(shape::RADIUS), Some(2.0));
}
