//! Exit statuses, and the lines that go with them.

use crate::{Outcome, command, primrow};

#[test]
fn wrong_usage_is_status_2() {
    let wrong: [&[&str]; 7] = [
        &[],
        &["inspect"],
        &["inspect", "a.obj", "--geometry"],
        &["inspect", "a.obj", "--time", "nan"],
        &["inspect", "a.obj", "--purpose", "fancy"],
        &["inspect", "a.obj", "--variant", "Prim=choice"],
        &["bench", "load"],
    ];
    for arguments in wrong {
        let outcome = primrow(".", arguments);
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""), "{arguments:?}");
    }
}

#[test]
fn a_missing_file_is_one_line_even_if_its_name_is_not() {
    primrow(".", &["inspect", "no\nsuch\x1b[2J.obj"])
        .assert_fails_with(&[r"no\nsuch\u{1b}[2J.obj"]);
}

#[test]
fn no_device_is_one_line_with_the_remedy() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    for arguments in [&["devices"][..], &["inspect", "a.obj"]] {
        let mut command = command(folder.path(), arguments);
        command.env("VK_ICD_FILENAMES", "none.json").env("VK_DRIVER_FILES", "none.json");
        Outcome::of(&mut command).assert_fails_with(&["Vulkan", "install"]);
    }
    primrow(&folder, &["inspect", "a.obj", "--device", "abacus"]).assert_fails_with(&["abacus"]);
    // It is no device's index, though it is in the name of one with "256 bits".
    primrow(&folder, &["inspect", "a.obj", "--device", "56"]).assert_fails_with(&["choose from"]);
}

#[test]
fn devices_marks_the_default() {
    let outcome = primrow(".", &["devices"]);
    assert_eq!((outcome.status, outcome.stdout.matches("the default").count()), (0, 1));
}

#[test]
fn completions_and_the_version_are_printed() {
    assert!(primrow(".", &["completions", "bash"]).stdout.contains("--variant"));
    let version = primrow(".", &["--version"]).stdout;
    assert_eq!(version.trim(), concat!("primrow ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn benchmarks_give_their_keys_and_plot_sweeps() {
    let folder = tempfile::tempdir().unwrap();
    let load = primrow(&folder, &["bench", "load", "--prims", "50", "--json"]).json();
    for key in ["prims", "bridge_ms", "floor_ms", "per_prim_ms", "peak_rss_mb"] {
        assert!(load[key].as_f64().is_some_and(|value| value > 0.0), "{key} of {load}");
    }
    assert!(load["phases"].is_object() && load["device"].is_string() && load["cpu"].is_string());

    let sweep =
        ["bench", "update", "--prims", "100,200", "--dirty", "0.01", "--plot", "a.svg", "--json"];
    let runs = &primrow(&folder, &sweep).json()["runs"];
    assert_eq!((&runs[0]["upload_bytes"], &runs[1]["idle_upload_bytes"]), (&80.into(), &0.into()));
    assert!(std::fs::read_to_string(folder.path().join("a.svg")).unwrap().contains("milliseconds"));
}
