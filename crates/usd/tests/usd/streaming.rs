//! Time samples and clips stay in their files, which may change while they are open.

use std::fs;
use std::path::PathBuf;

use primrow_scene::Value;
use primrow_scene::schema::primvars;
use primrow_usd::{Options, UsdScene};

use crate::{Folder, assert_says, cases, data, warnings};

/// `/Cache` has 100 points, whose x is the time, in frames 0 to 9. Bytes after the tables make it
/// large enough to be streamed.
fn cache(folder: &Folder) -> PathBuf {
    let mut bytes = fs::read(cases().join("parts/cache.usdc")).unwrap();
    bytes.resize(1 << 20, 0);
    folder.write("cache.usdc", bytes)
}

fn x_at(scene: &UsdScene, time: f64) -> f32 {
    scene.set_time(time);
    data(scene, "/Cache").get(primvars::POINTS).unwrap()[0].x
}

#[test]
fn samples_are_the_same_with_any_budget_and_under_a_mask() {
    let folder = Folder::new();
    let plain = Options::default;
    for options in [plain(), plain().cache_budget(0), plain().cache_budget(4000).mask("/Cache")] {
        let scene = UsdScene::open_with(cache(&folder), options).unwrap();
        for time in [0.0, 1.0, 2.5, 9.0, 3.0, 2.0, 7.25] {
            assert_eq!(x_at(&scene, time), time as f32);
        }
        let widths = data(&scene, "/Cache").get(primvars::WIDTHS).unwrap().get(primvars::VALUE);
        assert!(matches!(widths, Some(Value::Floats(widths)) if widths[7] == 2.0));
        assert_eq!(warnings(&scene), [""; 0]);
    }
}

#[test]
fn a_cache_that_is_truncated_or_written_over_leaves_the_last_good_values() {
    for length in [100, 2 << 20] {
        let folder = Folder::new();
        let file = cache(&folder);
        let scene = UsdScene::open_with(&file, Options::default().cache_budget(0)).unwrap();
        assert_eq!(x_at(&scene, 2.0), 2.0);
        fs::write(&file, vec![7; length]).unwrap();
        assert_eq!(x_at(&scene, 8.0), 2.0);
        scene.set_time(9.0);
        assert_says(warnings(&scene).concat(), &["cache.usdc", "changed while it was open"]);
        assert!(scene.reload().is_err());

        cache(&folder);
        assert!(scene.reload().unwrap());
        assert_eq!((x_at(&scene, 8.0), warnings(&scene)), (8.0, vec![]));
    }
}

#[cfg(unix)]
#[test]
fn a_cache_that_is_replaced_or_deleted_plays_on_until_a_reload() {
    let folder = Folder::new();
    let file = cache(&folder);
    let scene = UsdScene::open(&file).unwrap();
    fs::rename(folder.layer("other.usda", ""), &file).unwrap();
    assert_eq!(x_at(&scene, 5.0), 5.0);
    fs::remove_file(&file).unwrap();
    assert_eq!((x_at(&scene, 8.0), warnings(&scene)), (8.0, vec![]));
}

#[test]
fn a_clip_is_read_when_its_time_comes_and_never_in_another_version() {
    let folder = Folder::new();
    let clip = |frame: u32, x: f32| {
        let points = format!("point3f[] points.timeSamples = {{{frame}: [({x}, 0, 0)]}}");
        folder.layer(&format!("{frame}.usda"), &format!("over \"P\" {{ {points} }}"))
    };
    let files = [0, 100, 200, 300].map(|frame| clip(frame, frame as f32));
    folder.layer("manifest.usda", "over \"P\" { point3f[] points }");
    let scene = folder.open(
        r#"def Points "Cache" (clips = { dictionary default = {
            string primPath = "/P"
            asset manifestAssetPath = @manifest.usda@
            string templateAssetPath = "./#.usda"
            double templateStartTime = 0
            double templateEndTime = 300
            double templateStride = 100
        } }) {}"#,
    );
    let scene = &scene.unwrap();
    assert_eq!([50.0, 100.0].map(|time| x_at(scene, time)), [50.0, 100.0]);

    clip(200, -1.5);
    fs::remove_file(&files[3]).unwrap();
    assert_eq!([200.0, 300.0].map(|time| x_at(scene, time)), [100.0; 2]);
    assert_says(warnings(scene).concat(), &["200.usda", "changed", "300.usda", "last good values"]);
    assert!(scene.reload().unwrap());
    assert_eq!((x_at(scene, 200.0), warnings(scene)), (-1.5, vec![]));
}
