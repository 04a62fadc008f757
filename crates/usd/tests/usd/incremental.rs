//! However a scene is changed, it ends as a fresh one begins, and its notices tell of all changes.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use primrow_scene::schema::prim;
use primrow_scene::{
    Container, DataSource, Notice, Path, Prim, RecordingObserver, SceneIndex, traverse,
};
use primrow_usd::{Options, UsdScene};

use crate::Folder;

/// The root, its sublayer, and two that any may refer to.
const LAYERS: [&str; 4] = ["root.usda", "sub.usda", "asset.usda", "part.usda"];

fn any_path(rng: &mut Rng) -> String {
    (0..[1, 1, 2, 3][rng.usize(..4)]).map(|_| ["/a", "/b", "/c"][rng.usize(..3)]).collect()
}

/// `seeds` has one for the header and one for each root prim, so that an edit can keep the others.
fn any_layer(seeds: [u64; 4], layer: usize) -> String {
    let rng = &mut Rng::with_seed(seeds[0]);
    let mut text = format!("(defaultPrim = \"{}\"\n", ["a", "b"][rng.usize(..2)]);
    if layer == 0 && rng.u8(..4) > 0 {
        writeln!(text, "subLayers = [@sub.usda@ (offset = {})]", rng.u8(..3)).unwrap();
    }
    if rng.u8(..4) == 0 {
        writeln!(text, "relocates = {{<{}/a>: <{}/b>}}", any_path(rng), any_path(rng)).unwrap();
    }
    text.push_str(")\n");
    for (name, seed) in ["a", "b", "c"].into_iter().zip(&seeds[1..]) {
        any_prim(&mut Rng::with_seed(*seed), &mut text, name, 0, layer);
    }
    text
}

fn any_prim(rng: &mut Rng, text: &mut String, name: &str, depth: u8, layer: usize) {
    if depth == 3 || rng.u8(..5) <= depth {
        return;
    }
    let heads = ["def Xform", "def Cube", "def Sphere", "def", "def", "over", "def Material"];
    let path = any_path(rng);
    let asset = LAYERS[rng.usize(layer.clamp(1, 2) + 1..4)];
    let choice = ["x", "y"][rng.usize(..2)];
    let arc = rng.u8(..20);
    let metadata = match arc {
        0 => "active = false".into(),
        1 | 2 => format!("references = @{asset}@<{path}> (scale = {})", rng.u8(1..3)),
        3 => format!("payload = @{asset}@"),
        4 | 5 => format!("instanceable = true\nprepend references = @{asset}@"),
        6 => format!("prepend references = <{path}>"),
        7 => format!("inherits = <{path}>"),
        8 => format!("specializes = <{path}>"),
        9 => format!("variants = {{ string v = \"{choice}\" }}"),
        10 | 11 => format!("variantSets = \"v\"\nvariants = {{ string v = \"{choice}\" }}"),
        _ => String::new(),
    };
    writeln!(text, "{} \"{name}\" ({metadata}) {{", heads[rng.usize(..heads.len())]).unwrap();
    any_content(rng, text, depth, layer);
    if let 10 | 11 = arc {
        for opening in ["variantSet \"v\" = {\n\"x\" {\n", "}\n\"y\" {\n"] {
            text.push_str(opening);
            any_content(rng, text, depth + 1, layer);
        }
        text.push_str("}\n}\n");
    }
    text.push_str("}\n");
}

fn any_content(rng: &mut Rng, text: &mut String, depth: u8, layer: usize) {
    let [x, y] = [rng.u8(..3), rng.u8(..3)];
    let line = match rng.u8(..9) {
        0 => format!("double size = {x}"),
        1 => format!("double radius.timeSamples = {{2: {x}, 5: {y}, 7: {x}}}"),
        2 => format!("token visibility.timeSamples = {{0: \"invisible\", {y}: \"inherited\"}}"),
        3 => format!("color3f[] primvars:displayColor = [({x}, {y}, 0)]"),
        4 => format!(
            "double xformOp:rotateX.spline = {{0: {x}; post linear, 9: {y}}}\n\
             uniform token[] xformOpOrder = [\"xformOp:rotateX\"]"
        ),
        5 => format!("rel material:binding = <{}>", any_path(rng)),
        6 => format!(
            "rel material:binding:collection:c = [<{}.collection:c>, <{}>]\n\
             rel collection:c:includes = <{}>",
            any_path(rng),
            any_path(rng),
            any_path(rng)
        ),
        _ => String::new(),
    };
    writeln!(text, "{line}").unwrap();
    let mut names = ["a", "b", "c"];
    rng.shuffle(&mut names);
    names.into_iter().for_each(|name| any_prim(rng, text, name, (depth + 1).min(3), layer));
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

/// The stage's own prims, in order.
fn order(scene: &UsdScene) -> Vec<Path> {
    let all = scene.view().subtree(Path::ROOT).into_iter();
    all.filter(|path| !path.to_string().starts_with("/__Prototype")).collect()
}

#[test]
fn any_sequence_of_changes_ends_equal_to_a_fresh_load() {
    let count = std::env::var("PRIMROW_SEEDS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let folder = Folder::new();
        let mut seeds = [[0; 4]; 4].map(|layer| layer.map(|_| rng.u64(..)));
        let write = |layer: usize, seeds| folder.layer(LAYERS[layer], &any_layer(seeds, layer));
        let [root, ..] = [0, 1, 2, 3].map(|layer| write(layer, seeds[layer]));
        let scene = UsdScene::open(&root).unwrap();
        let observer = RecordingObserver::new(&*scene);
        let mut replica = snapshot(&scene);
        let mut variants = HashMap::new();
        let mut loads = Vec::new();

        for step in 0..12 {
            match (rng.usize(..8), rng.choice(scene.variant_sets()), rng.choice(scene.payloads())) {
                (layer @ 0..4, ..) => {
                    seeds[layer][rng.usize(..4)] = rng.u64(..);
                    let saved = [write(layer, seeds[layer])];
                    if step % 2 == 0 { scene.reload() } else { scene.reload_files(&saved) }
                        .unwrap();
                }
                (4 | 5, Some(set), _) => {
                    let choice = ["x", "y"][rng.usize(..2)];
                    let is_offered = scene.select_variant(set.prim, "v", choice).is_ok();
                    variants.extend(is_offered.then_some((set.prim, choice)));
                }
                (6, _, Some((prim, is_loaded))) => {
                    scene.set_loaded(prim, !is_loaded).unwrap();
                    loads.push((prim, !is_loaded));
                }
                _ => scene.set_time(f64::from(rng.u8(..20)) / 2.0),
            }
            let now = snapshot(&scene);
            observer.take().iter().for_each(|notice| replay(&mut replica, notice, &now));
            assert!(replica == now, "seed {seed}, step {step}: the notices fall short");

            // A choice outlasts its prim, but can't be made without it.
            let start = Options::default().time(scene.time()).composing_every_prim();
            let options = variants.iter().fold(start, |all, (&at, it)| all.variant(at, "v", it));
            let Ok(fresh) = UsdScene::open_with(&root, options) else { break };
            if loads.iter().any(|&(prim, is_loaded)| fresh.set_loaded(prim, is_loaded).is_err()) {
                break;
            }
            let wanted = snapshot(&fresh);
            for path in now.keys().chain(wanted.keys()) {
                assert_eq!(now.get(path), wanted.get(path), "{path}, seed {seed}, step {step}");
            }
            assert_eq!(order(&scene), order(&fresh), "seed {seed}, step {step}");
            assert_eq!(scene.files(), fresh.files(), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn saving_one_asset_or_one_override_tells_of_that_prim_alone() {
    let folder = Folder::new();
    let asset = |size| {
        format!("def \"A\" (inherits = </_c>) {{ def Cube \"Part\" {{ double size = {size}; }}\n}}")
    };
    let props = (0..20).map(|n| {
        folder.layer(&format!("{n}.usda"), &asset(1));
        format!("def \"P{n}\" (references = @{n}.usda@</A>) {{}}\n")
    });
    let props: String = props.collect();
    folder.layer("edits.usda", "");
    let scene =
        folder.open(&format!("(subLayers = [@edits.usda@]) def \"Set\" {{ {props} }}")).unwrap();
    let observer = RecordingObserver::new(&*scene);
    let hidden =
        "over \"Set\" { over \"P3\" { over \"Part\" { token visibility = \"invisible\"; }\n}\n}";
    let size = primrow_scene::schema::shape::SIZE.locator();
    for (file, text, path, locator) in [
        ("7.usda", &*asset(2), "/Set/P7/Part", size),
        ("edits.usda", hidden, "/Set/P3/Part", prim::VISIBILITY.locator()),
    ] {
        folder.layer(file, text);
        assert!(scene.reload().unwrap());
        let wanted = Notice::Dirtied { paths: [path.into()].into(), locators: [locator].into() };
        assert_eq!(observer.take(), [wanted]);
    }
}
