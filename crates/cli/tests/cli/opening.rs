//! The flags that choose what of a scene is opened, and how.

use std::fs;
use std::path::Path;

use crate::groom::{folder_with, run};

const STREET: &str = r#"#usda 1.0
def "House" {
    def Cube "Walls" {}
    def Cube "Roof" {}
}
def Cube "Shed" {}
def "Tree" (variantSets = "lod") {
    variantSet "lod" = {
        "high" { def Sphere "Leaves" {} }
        "low" { def Cube "Block" {} }
    }
}
def "Bush" (
    variantSets = "lod"
    variants = { string lod = "high" }
) {
    variantSet "lod" = {
        "high" { def Sphere "Leaves" {} }
        "low" { def Cube "Block" {} }
    }
}"#;

/// The paths that `STREET` draws with these flags, in order and with blanks between them.
fn drawn(flags: &str) -> String {
    let folder = folder_with(&[("a.usda", STREET)]);
    let report = run(&folder, &format!("inspect a.usda --json {flags}")).json();
    let draws = report["draws"].as_array().unwrap().iter();
    let mut paths: Vec<_> = draws.map(|draw| draw["path"].as_str().unwrap()).collect();
    paths.sort_unstable();
    paths.join(" ")
}

#[test]
fn a_mask_opens_its_prims_and_those_beneath() {
    assert_eq!(drawn("--mask /House"), "/House/Roof /House/Walls");
    assert_eq!(drawn("--mask /House/Roof,/Shed"), "/House/Roof /Shed");
    assert_eq!(drawn("--mask /House/Roof --mask /Shed"), "/House/Roof /Shed");
}

#[test]
fn only_usd_takes_a_mask() {
    let folder = folder_with(&[("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")]);
    run(&folder, "inspect a.obj --mask /Mesh").assert_fails_with(&["a.obj", "only USD"]);
}

#[test]
fn the_first_fallback_that_a_set_offers_counts_where_nothing_else_selects() {
    let plants = |flags: &str| drawn(&format!("--mask /Tree,/Bush {flags}"));
    assert_eq!(plants("--variant-fallback colour=red"), "/Bush/Leaves");
    assert_eq!(plants("--variant-fallback lod=low"), "/Bush/Leaves /Tree/Block");

    let several =
        "--variant-fallback lod=none --variant-fallback lod=high --variant-fallback lod=low";
    assert_eq!(plants(several), "/Bush/Leaves /Tree/Leaves");
    let selected = "--variant-fallback lod=low --variant /Tree:lod=high";
    assert_eq!(plants(selected), "/Bush/Leaves /Tree/Leaves");
}

#[test]
fn a_streamed_cache_plays_the_same_with_any_budget() {
    // The x of each point is the time. Bytes after the tables make it large enough to be streamed.
    let cache = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases/parts/cache.usdc");
    let mut bytes = fs::read(cache).unwrap();
    bytes.resize(1 << 20, 0);
    let folder = folder_with(&[]);
    fs::write(folder.path().join("cache.usdc"), bytes).unwrap();

    for budget in [0, 1, usize::MAX] {
        let line = "inspect cache.usdc --from 0 --time 7.25 --json --geometry --cache-budget";
        let report = run(&folder, &format!("{line} {budget}")).json();
        assert_eq!(report["draws"][0]["points"][0][0], 7.25, "{budget}");
        assert_eq!(report["warnings"], serde_json::json!([]));
    }
}

#[test]
fn malformed_values_are_wrong_usage() {
    for (flags, advice) in [
        ("--mask House", "/Prim/Child"),
        ("--variant-fallback low", "set=choice"),
        ("--cache-budget 1GB", "--cache-budget <MB>"),
    ] {
        let outcome = run(".", &format!("inspect a.usda {flags}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(advice), "{}", outcome.stderr);
    }
}
