//! Small files that ask for too much are refused, within a cap on memory and on processor time.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::Outcome;

/// Inspects a text layer with 2 GB of memory and 30 s.
fn inspect_capped(body: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.usda"), format!("#usda 1.0\n{body}")).unwrap();
    let script = "ulimit -d 2000000 && ulimit -t 30 && exec \"$0\" inspect a.usda --json";
    Outcome::of(
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_primrow")]).current_dir(&folder),
    )
}

/// Twelve levels, each with ten references to the one below.
fn multiplying(metadata: &str) -> String {
    let level = |level: u32| {
        let below = level - 1;
        let child = |n| format!("def \"c{n}\" ({metadata}\nreferences = </L{below}>) {{}}\n");
        format!("class \"L{level}\" {{\n{}}}\n", String::from_iter((0..10).map(child)))
    };
    let levels = String::from_iter((1..=12).map(level));
    let ends = "class \"L0\" {\ndef Cube \"Cube\" {}\n}\ndef \"Top\" (references = </L12>) {}\n";
    levels + ends
}

#[test]
fn too_deep() {
    inspect_capped(&"def \"a\" {\n".repeat(1_000_000)).assert_fails_with(&["a.usda", "4096 deep"]);
}

#[test]
fn too_many_prims() {
    inspect_capped(&multiplying("")).assert_fails_with(&["a.usda", "20000000 prims"]);
}

#[test]
fn too_many_instances_leave_the_rest_of_the_scene() {
    let report =
        inspect_capped(&(multiplying("instanceable = true") + "def Cube \"Good\" {}")).json();
    assert_eq!(report["draws"].as_array().unwrap().len(), 1);
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("limit of 50000000"));
}
