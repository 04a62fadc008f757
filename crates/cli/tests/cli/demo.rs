//! `primrow demo`.

use tempfile::TempDir;

use crate::groom::run;

#[test]
fn the_demo_runs_in_an_empty_folder_and_says_where_its_files_are() {
    let folder = TempDir::new().unwrap();
    let outcome = run(&folder, "demo --strands 1000 --size 160x90 --frames 2:10:8");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    let files = ["out/demo/demo.usda", "out/demo/demo.02.png", "out/demo/demo.10.png"];
    assert!(outcome.stdout.lines().eq(files), "{}", outcome.stdout);

    // The orange creature is higher up in the later frame.
    let [early, late] = [files[1], files[2]].map(|file| {
        let picture = image::open(folder.path().join(file)).unwrap().into_rgb8();
        let is_orange = |[red, _, blue]: [u8; 3]| red > 150 && blue < red / 2;
        let rows = picture.enumerate_pixels().filter(|it| is_orange(it.2.0)).map(|it| it.1);
        let rows: Vec<_> = rows.collect();
        assert!(rows.len() > 300, "{} pixels", rows.len());
        rows.iter().sum::<u32>() / rows.len() as u32
    });
    assert!(late + 2 < early, "from row {early} to {late}");
}

#[test]
fn wrong_flags_are_refused_before_anything_is_written() {
    let folder = TempDir::new().unwrap();
    for (flags, advice) in [("--frames 9", "1:48"), ("--size 0x0", "1920x1080")] {
        let outcome = run(&folder, &format!("demo {flags}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(advice), "{}", outcome.stderr);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
