//! What the released program accepted, printed and wrote, as `../release/record_release.py` recorded it.

use std::collections::BTreeMap;

use primrow::glam::DVec3;
use serde_json::{Value, json};

use crate::groom::run;

const LAYERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/release/layers");

/// In metres, on a scene of 0.4. Devices round differently, and a simulation adds that up.
const TOLERANCE: f64 = 2e-5;

#[test]
fn its_commands_and_flags_are_accepted() {
    let lines = include_str!("../release/usage.txt").lines();
    let lines = lines.filter(|line| cfg!(feature = "viewer") || !line.starts_with("primrow view"));
    // Arguments are read in order, so `--help` is reached only if all before it are right.
    let is_refused = |line: &&str| {
        let arguments: Vec<_> = line.split(' ').skip(1).chain(["--help"]).collect();
        crate::primrow(LAYERS, &arguments).status != 0
    };
    assert_eq!(Vec::from_iter(lines.filter(is_refused)), [""; 0]);
}

/// The locations at which `value` lacks what `outline` has: a key, or a scalar's type.
fn missing(outline: &Value, value: &Value, location: &str) -> Vec<String> {
    let is_there = match outline {
        Value::Object(keys) => {
            let under = |(key, inner): (&String, _)| {
                missing(inner, &value[key], &format!("{location}.{key}"))
            };
            return keys.iter().flat_map(under).collect();
        }
        // Each kind of element must still occur.
        Value::Array(kinds) => value.as_array().is_some_and(|elements| {
            kinds.iter().all(|kind| elements.iter().any(|it| missing(kind, it, "").is_empty()))
        }),
        _ if outline == "boolean" => value.is_boolean(),
        _ if outline == "integer" => value.is_u64() || value.is_i64(),
        _ if outline == "number" => value.is_number(),
        _ => value.is_string(),
    };
    if is_there { Vec::new() } else { vec![format!("{location}: {outline}")] }
}

#[test]
fn its_json_keys_remain_with_their_types() {
    let reports: BTreeMap<String, Value> =
        serde_json::from_str(include_str!("../release/keys.json")).unwrap();
    let check = |(line, outline): (&String, _)| missing(outline, &run(LAYERS, line).json(), line);
    assert_eq!(Vec::from_iter(reports.iter().flat_map(check)), [""; 0]);
}

#[test]
fn its_layers_open_whole_and_give_its_points() {
    let moments: BTreeMap<String, BTreeMap<String, Vec<[f64; 3]>>> =
        serde_json::from_str(include_str!("../release/points.json")).unwrap();
    for (moment, prims) in moments {
        let outcome = run(LAYERS, &format!("inspect {moment} --json --geometry"));
        let report = outcome.json();
        assert_eq!((&report["warnings"], &*outcome.stderr), (&json!([]), ""), "{moment}");

        let draws = report["draws"].as_array().unwrap();
        assert_eq!(draws.len(), prims.len(), "{moment}");
        for (path, expected) in prims {
            let draw = draws.iter().find(|draw| draw["path"] == path).expect(&path);
            let points: Vec<[f64; 3]> = serde_json::from_value(draw["points"].clone()).unwrap();
            assert_eq!(points.len(), expected.len(), "{moment}: {path}");
            for (point, expected) in points.into_iter().zip(expected) {
                let distance = DVec3::from(point).distance(expected.into());
                assert!(distance < TOLERANCE, "{moment}: {path} has {point:?}, not {expected:?}");
            }
        }
    }
}
