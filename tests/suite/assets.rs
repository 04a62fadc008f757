//! The generated files in `assets/`.

use std::error::Error;
use std::fs::read_to_string;
use std::path::Path;

fn assert_is_current(name: &str, write: fn(&Path) -> Result<(), Box<dyn Error>>) {
    let folder = tempfile::tempdir().unwrap();
    let fresh = folder.path().join(name);
    write(&fresh).unwrap();

    let committed = format!("{}/../assets/{name}", env!("CARGO_MANIFEST_DIR"));
    let [fresh, committed] = [read_to_string(fresh), read_to_string(committed)].map(Result::unwrap);
    assert!(fresh.lines().eq(committed.lines()), "{name} is old: run `cargo xtask assets`");
}

#[test]
fn the_committed_scenes_are_what_the_generators_make() {
    assert_is_current("pelt.usda", primrow_tests::write_pelt);
    assert_is_current("tubes.usda", primrow_tests::write_tubes);
}
