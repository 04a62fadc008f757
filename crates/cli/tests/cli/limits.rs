//! Small files that ask for too much are refused, within a cap on memory and on processor time.
#![cfg(target_os = "linux")]

use crate::{Outcome, command_after};

/// Inspects a text layer with 2 GB of memory and 30 s.
fn inspect_capped(body: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.usda"), format!("#usda 1.0\n{body}")).unwrap();
    let caps = "ulimit -d 2000000 && ulimit -t 30";
    Outcome::of(&mut command_after(caps, folder.path(), "inspect a.usda --json"))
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

#[test]
fn a_file_that_needs_more_memory_than_there_is_gives_a_message() {
    // Text is read whole. The file is sparse, so it takes no room on the disk.
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("a.usda", "#usda 1.0\n"), ("a.obj", "v 0 0 0\n")] {
        let path = folder.path().join(name);
        std::fs::write(&path, start).unwrap();
        std::fs::File::options().write(true).open(path).unwrap().set_len(16 << 30).unwrap();

        let line = format!("groom grow {name} --strands 1 -o fur.usda");
        let outcome = Outcome::of(&mut command_after("ulimit -v 4000000", folder.path(), &line));
        outcome.assert_fails_with(&["error: out of memory", "MB more needed"]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
