//! `primrow bench upload`.

use crate::primrow;

#[test]
fn every_method_is_timed_for_every_pattern_and_plotted() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["bench", "upload", "--rows", "300", "--json", "--plot", "a.svg"];
    let report = primrow(&folder, &arguments).json();
    assert!(report["device"].is_string() && report["cpu"].is_string());

    let cases = report["cases"].as_array().unwrap();
    let ends = [&cases[0], &cases[cases.len() - 1]];
    assert_eq!(ends.map(|case| &case["pattern"]), ["scattered", "clustered"]);
    assert_eq!(ends.map(|case| case["dirty"].as_f64()), [Some(0.0001), Some(1.0)]);
    for key in ["regions_ms", "scatter_ms", "whole_ms", "auto_ms"] {
        assert!(cases.iter().all(|case| case[key].as_f64().unwrap() > 0.0), "{key}");
    }
    let plot = std::fs::read_to_string(folder.path().join("a.svg")).unwrap();
    assert!(plot.contains("auto, clustered"));
}
