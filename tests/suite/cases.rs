//! What is on the device for each file in `cases/`, against what Pixar's USD found there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use primrow::bridge::ShapeId;
use primrow::glam::DVec3;
use primrow::gpu::Submitter;
use primrow::gpu::testing::TestDevice;
use primrow::{OpenOptions, Runtime, SceneFile, Setup};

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
