//! What is on the device for each file in `cases/`, against what Pixar's USD found there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use primrow::bridge::ShapeId;
use primrow::glam::DVec3;
use primrow::gpu::Submitter;
use primrow::gpu::testing::TestDevice;
use primrow::scene::filter::{Merging, Prefixing};
use primrow::scene::schema::globals;
use primrow::{OpenOptions, Prim, RetainedScene, Runtime, SceneFile, Setup};

/// Written by `cases/record.py`: a line for each file and time, and beneath it one for each gprim.
const EXPECTED: &str = include_str!("../cases/expected.txt");

/// For each gprim: its copies, the name of its material, and a weighted mean of its points.
type Summary = BTreeMap<String, (usize, String, DVec3)>;

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name)
}

fn expected() -> BTreeMap<&'static str, Vec<(f64, Summary)>> {
    let mut files = BTreeMap::<_, Vec<(f64, Summary)>>::new();
    let mut file = "";
    for line in EXPECTED.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            [name, time] => {
                file = name;
                files.entry(name).or_default().push((time.parse().unwrap(), Summary::new()));
            }
            [path, copies, material, x, y, z] => {
                let mean = DVec3::from([x, y, z].map(|number| number.parse::<f64>().unwrap()));
                let summary = &mut files.get_mut(file).unwrap().last_mut().unwrap().1;
                summary.insert(path.into(), (copies.parse().unwrap(), material.into(), mean));
            }
            _ => panic!("expected.txt has the line {line}"),
        }
    }
    files
}

fn summary(runtime: &Runtime, submitter: &mut Submitter) -> Summary {
    let mut all = Summary::new();
    for draw in runtime.read_draws(submitter).unwrap() {
        let shape = runtime.geometry().shape(ShapeId::new(draw.row.shape).unwrap()).unwrap();
        let material = shape.material().map_or("-", |path| path.name().as_str());
        let weights = || (1..=draw.shape.points.len()).map(|place| place as f64);
        let sum: DVec3 = draw.world_points().zip(weights()).map(|(point, n)| point * n).sum();

        let entry = all.entry(draw.path.to_string()).or_default();
        *entry = (entry.0 + 1, material.into(), entry.2 + sum / weights().sum::<f64>());
    }
    all.values_mut().for_each(|(copies, _, mean)| *mean /= *copies as f64);
    all
}

/// Plays a file forward and then back, and returns the mismatches.
fn play(device: &TestDevice, name: &str, frames: &[(f64, Summary)]) -> Vec<String> {
    let file = SceneFile::open(case(name), &OpenOptions::default()).unwrap();
    let mut runtime = Setup::default().runtime(file.index(), device).unwrap();
    let submitter = &mut Submitter::new(device).unwrap();

    let mut mismatches = Vec::new();
    for (time, wanted) in frames.iter().chain(frames.iter().rev()) {
        file.set_time(*time);
        runtime.run(submitter).unwrap();
        let found = summary(&runtime, submitter);
        for path in wanted.keys().chain(found.keys().filter(|path| !wanted.contains_key(*path))) {
            match (found.get(path), wanted.get(path)) {
                (Some(a), Some(b)) if (a.0, &a.1) == (b.0, &b.1) && a.2.distance(b.2) < 2e-3 => {}
                (a, b) => mismatches.push(format!("{name} at {time}: {path} is {a:?}, not {b:?}")),
            }
        }
        let warnings = runtime.bridge().warnings().list();
        mismatches.extend(warnings.iter().map(|warning| format!("{name} at {time}: {warning}")));
    }
    mismatches
}

#[test]
fn text_layers_show_what_usd_shows() {
    let device = TestDevice::new();
    let expected = expected();
    assert!(expected.len() > 10);
    let mismatches: Vec<_> =
        expected.iter().flat_map(|(name, frames)| play(&device, name, frames)).collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn binary_layers_and_packages_show_the_same() {
    let device = TestDevice::new();
    let expected = expected();
    let mut mismatches = Vec::new();
    for entry in case("binary").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = format!("{}.usda", name.split('.').next().unwrap());
        mismatches.extend(play(&device, &format!("binary/{name}"), &expected[&*text]));
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn each_copy_under_a_prefix_shows_what_its_file_shows_before_and_after_a_rename() {
    let device = TestDevice::new();
    let submitter = &mut Submitter::new(&device).unwrap();
    let expected = expected();
    for name in ["bindings.usda", "inside_instances.usda", "instancers.usda", "skinning.usda"] {
        let file = SceneFile::open(case(name), &OpenOptions::default()).unwrap();
        let game = RetainedScene::new();
        let copies = Prefixing::new(file.index());
        let scene = Merging::new(vec![game.clone(), copies.clone()]);
        let mut runtime = Setup::default().runtime(scene, &device).unwrap();
        copies.add("/A").unwrap();
        copies.add("/Old").unwrap();
        runtime.run(submitter).unwrap();

        let (time, wanted) = expected[name].last().unwrap();
        file.set_time(*time);
        game.edit(|edit| edit.update("/", Prim::default().with(globals::TIME, *time)));
        copies.rename("/Old", "/B/C").unwrap();
        runtime.run(submitter).unwrap();
        let found = summary(&runtime, submitter);
        assert_eq!(found.len(), 2 * wanted.len(), "{name}");
        for (path, wanted) in wanted {
            for found in ["/A", "/B/C"].map(|prefix| &found[&format!("{prefix}{path}")]) {
                assert_eq!((found.0, &found.1), (wanted.0, &wanted.1), "{name}: {path}");
                assert!(found.2.distance(wanted.2) < 2e-3, "{name}: {path}");
            }
        }
        assert_eq!(runtime.bridge().warnings().list(), []);
    }
}
