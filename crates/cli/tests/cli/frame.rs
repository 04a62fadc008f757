//! `primrow bench frame`.

use crate::primrow;

#[test]
fn whole_frames_are_timed_pass_by_pass() {
    let run = |more: &[&str]| {
        let common =
            ["bench", "frame", "--strands", "3000", "--size", "320x8", "--no-shadows", "--json"];
        primrow(".", &[&common, more].concat()).json()
    };
    let report = run(&[]);
    let time = |value: &serde_json::Value| value.as_f64().unwrap();
    assert!(report["device"].is_string() && report["cpu"].is_string());
    assert!(time(&report["first_frame_ms"]) > 0.0 && time(&report["frame_ms"]) > 0.0);
    assert!(time(&report["worst_frame_ms"]) >= time(&report["frame_ms"]));
    for pass in ["deform", "opaque", "strands", "strand shading", "resolve"] {
        assert!(time(&report["passes"][pass]) > 0.0, "{pass}");
    }
    assert!(report["passes"]["strand shadows"].is_null());

    assert_eq!(report["strands"], 3000);
    assert!((1..1500).contains(&report["strands_drawn"].as_u64().unwrap()), "{report}");
    assert_eq!(run(&["--all-strands"])["strands_drawn"], 3000);
}

#[test]
fn a_file_in_which_nothing_moves_is_drawn_in_every_frame() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.usda"), "#usda 1.0\ndef Sphere \"Ball\" {}\n").unwrap();
    let report =
        primrow(&folder, &["bench", "frame", "a.usda", "--size", "16x16", "--json"]).json();
    assert!(report["passes"]["opaque"].as_f64().unwrap() > 0.0);
    assert_eq!([&report["strands"], &report["strands_drawn"]], [0, 0]);
}
