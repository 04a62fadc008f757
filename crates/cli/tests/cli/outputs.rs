//! No output replaces an input or another output, by whatever name, and none is left half written.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use image::RgbaImage;
use tempfile::TempDir;

use crate::groom::{folder_with, run};
use crate::{Outcome, command_after};

/// It names a file of each kind that a scene can have.
const SCENE: &str = r#"#usda 1.0
(
    subLayers = [@mesh.usda@]
)
over "Scalp" (
    prepend apiSchemas = ["PrimrowDeformersAPI", "PrimrowKernelAPI:lift", "PrimrowWeightMapAPI:mask"]
    clips = {
        dictionary default = {
            asset[] assetPaths = [@clip.usda@]
            string primPath = "/Scalp"
            double2[] active = [(0, 0)]
        }
    }
) {
    uniform asset primrow:kernel:lift:file = @lift.wgsl@
    uniform token primrow:weights:mask:source = "texture"
    asset primrow:weights:mask:file = @mask.##.png@
}
def DomeLight "Sky" {
    asset inputs:texture:file = @sky.<UDIM>.png@
}"#;

const MESH: &str = r#"#usda 1.0
def Mesh "Scalp" {
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
    texCoord2f[] primvars:st = [(0, 0), (0, 1), (1, 0)] (interpolation = "vertex")
}"#;

/// A scene, and links: `here` leads to its folder, `below` two levels down, and `later` to `new`,
/// which doesn't exist.
fn project() -> TempDir {
    let folder = folder_with(&[
        ("a.usda", SCENE),
        ("mesh.usda", MESH),
        ("clip.usda", "#usda 1.0\nover \"Scalp\" {}"),
        ("lift.wgsl", "fn deform(index: u32, point: vec3f) -> vec3f { return point; }"),
        ("hair.obj", "v .2 0 .2\nv .2 1 .2\nl 1 2\n"),
    ]);
    let at = |name: &str| folder.path().join(name);
    for name in ["sky.1001.png", "sky.1002.png", "mask.00.png", "mask.07.png", "density.png"] {
        RgbaImage::from_pixel(2, 1, [255; 4].into()).save(at(name)).unwrap();
    }
    fs::create_dir_all(at("sub/deep")).unwrap();
    for (link, target) in [("here", "."), ("below", "sub/deep"), ("later", "new")] {
        symlink(target, at(link)).unwrap();
    }
    folder
}

/// Everything beneath a folder, with the bytes of files. Links aren't followed.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            all.extend(contents(&entry.path()));
        }
        all.insert(entry.path(), kind.is_file().then(|| fs::read(entry.path()).unwrap()));
    }
    all
}

#[track_caller]
fn assert_refused(folder: &TempDir, line: &str, words: &str) {
    let before = contents(folder.path());
    let outcome = run(folder, line);
    assert!(contents(folder.path()) == before, "`{line}` changed its folder");
    outcome.assert_fails_with(&[words]);
}

#[test]
fn no_command_replaces_an_input_by_any_name() {
    for (command, input, extension) in [
        ("bake a.usda -o", "a.usda", "usda"),
        ("groom grow a.usda --strands 3 -o", "a.usda", "usda"),
        ("groom bind hair.obj --target a.usda -o", "a.usda", "usda"),
        ("render a.usda --size 8x8 -o", "sky.1001.png", "png"),
        ("render a.usda --size 8x8 --depth", "sky.1001.png", "png"),
        ("render a.usda --size 8x8 --ids", "sky.1001.png", "png"),
    ] {
        let folder = project();
        let [soft, hard] = ["soft", "hard"].map(|stem| format!("{stem}.{extension}"));
        symlink(input, folder.path().join(&soft)).unwrap();
        fs::hard_link(folder.path().join(input), folder.path().join(&hard)).unwrap();

        let ways = ["new/..", "here/new/..", "below/new/../../..", "new/../later/.."];
        let names = ways.map(|way| format!("{way}/{input}"));
        for name in names.into_iter().chain([soft, hard]) {
            assert_refused(&folder, &format!("{command} {name}"), "is an input");
        }
    }
}

#[test]
fn every_file_of_a_scene_is_an_input() {
    let folder = project();
    for (link, target) in [("kernel.usda", "lift.wgsl"), ("map.usda", "density.png")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    for line in [
        "bake a.usda -o mesh.usda",
        "bake a.usda -o clip.usda",
        "bake a.usda -o kernel.usda",
        "groom grow a.usda --strands 3 --density density.png -o map.usda",
        "render a.usda --size 8x8 -o sky.1002.png",
        // The first two frames are free, and are not written either.
        "render a.usda --size 8x8 --frames 5:7 -o mask.##.png",
    ] {
        assert_refused(&folder, line, "is an input");
    }
}

#[test]
fn two_outputs_that_are_one_file_are_refused() {
    let folder = project();
    symlink("y.png", folder.path().join("soft.png")).unwrap();
    fs::hard_link(folder.path().join("density.png"), folder.path().join("hard.png")).unwrap();
    for flags in [
        "-o y.png --depth ./y.png",
        "-o y.png --ids new/../y.png",
        "-o y.png --depth here/y.png",
        "-o y.png --depth soft.png",
        "-o density.png --depth hard.png",
        "-o new/y.png --ids later/y.png",
        "--depth a.png",
        "--frames 1:11:10 -o f#.png --depth f1#.png",
        "--frames 1:2 -o #/../y.png",
        "--frames 1:2 -o f2.png --ids f#.png",
    ] {
        assert_refused(&folder, &format!("render a.usda --size 8x8 {flags}"), "two outputs");
    }
    assert_refused(&folder, "render a.usda -o y.png --depth y.png/z.pfm", "inside y.png");
}

#[test]
fn a_folder_and_a_loop_of_links_are_refused() {
    let folder = project();
    symlink("loop", folder.path().join("loop")).unwrap();
    assert_refused(&folder, "bake a.usda -o loop/b.usda", "form a loop");
    assert_refused(&folder, "bench update --prims 1,2 --plot below", "is a folder");
}

#[test]
fn a_plot_does_not_replace_the_scene_that_was_measured() {
    let folder = project();
    for bench in ["load", "update"] {
        let line = format!("bench {bench} mesh.usda --plot new/../mesh.usda");
        assert_refused(&folder, &line, "nothing to plot");
    }
}

#[test]
fn an_earlier_result_is_replaced_and_names_its_input_from_where_it_really_lies() {
    let folder = project();
    for strands in [3, 5] {
        let line = format!("groom grow mesh.usda --strands {strands} -o below/new/../fur.usda");
        assert_eq!(run(&folder, &line).status, 0);
        let scene = run(&folder, "inspect sub/deep/fur.usda --json --geometry").json();
        assert_eq!(scene["warnings"], serde_json::json!([]));
        let draws = scene["draws"].as_array().unwrap();
        let counts = draws.iter().find_map(|draw| draw["counts"].as_array());
        assert_eq!(counts.unwrap().len(), strands);
    }
    // The folder `new`, through which the name leads, and the layer.
    assert_eq!(fs::read_dir(folder.path().join("sub/deep")).unwrap().count(), 2);
}

#[test]
fn extensions_may_be_in_any_case() {
    let folder = project();
    for (name, upper) in [("mesh.usda", "M.USDA"), ("hair.obj", "H.OBJ"), ("density.png", "D.PNG")]
    {
        fs::rename(folder.path().join(name), folder.path().join(upper)).unwrap();
    }
    for line in [
        "groom grow M.USDA --strands 3 --density D.PNG -o FUR.USDA",
        "groom bind H.OBJ --target M.USDA -o BOUND.Usd",
        "bake BOUND.Usd -o BAKED.USDA",
        "render BAKED.USDA --size 8x8 -o C.GIF --depth Z.PFM --ids I.PNG",
    ] {
        let outcome = run(&folder, line);
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""), "{line}");
    }
    for (name, magic) in [("C.GIF", "GIF"), ("Z.PFM", "Pf")] {
        assert!(fs::read(folder.path().join(name)).unwrap().starts_with(magic.as_bytes()));
    }
}

#[test]
fn an_input_that_a_layer_cannot_name_is_refused() {
    let folder = project();
    fs::create_dir(folder.path().join("a\\b")).unwrap();
    for name in ["a\\b.usda", "a\\b/c.usda", "a[1]", "a:SDF_FORMAT_ARGS:b.usda", "a\tb.usda"] {
        fs::write(folder.path().join(name), MESH).unwrap();
        for command in ["bake", "groom grow --strands 3", "groom bind hair.obj --target"] {
            assert_refused(&folder, &format!("{command} {name} -o out.usda"), "USD can't name");
        }
    }
}

#[test]
fn an_input_with_other_odd_characters_is_found_again() {
    let folder = project();
    for name in ["a[1].usda", "a@b.usda", "a@@@b.usda", "a#b.usda", "`a`.usda", "a\\b/c.usda"] {
        let input = folder.path().join(name);
        fs::create_dir_all(input.parent().unwrap()).unwrap();
        fs::write(input, MESH).unwrap();
        // A folder that both share is no part of the path from one to the other.
        let output = Path::new(name).with_file_name("out.usda").display().to_string();
        assert_eq!(run(&folder, &format!("bake {name} -o {output}")).status, 0, "{name}");
        let report = run(&folder, &format!("inspect {output} --json")).json();
        assert_eq!(report["draws"][0]["path"], "/Scalp", "{name}");
    }
}

#[test]
fn a_write_that_finds_no_room_names_its_file() {
    let folder = project();
    assert_eq!(run(&folder, "groom grow mesh.usda --strands 300 -o fur.usda").status, 0);
    fs::write(folder.path().join("log"), "").unwrap();
    let before = contents(folder.path());
    for (line, name) in [
        ("groom grow mesh.usda --strands 300 -o new/out.usda", "new/out.usda"),
        ("bake fur.usda -o new/out.usda", "new/out.usda"),
        ("render fur.usda --size 64x64 -o new/out.png", "new/out.png"),
        ("render fur.usda --size 64x64 --frames 1:2 -o new/out.gif", "new/out.gif"),
        ("render fur.usda --size 64x64 --turntable 2 -o new/out.mp4", "new/out.mp4"),
        ("inspect fur.usda > log", "standard output"),
    ] {
        // With the signal ignored, a write past the limit fails as one to a full disk does.
        let mut command = command_after("trap '' XFSZ && ulimit -f 0", folder.path(), line);
        Outcome::of(&mut command).assert_fails_with(&["cannot write", name]);
        assert!(contents(folder.path()) == before, "`{line}` changed its folder");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_is_ended_while_it_writes_leaves_nothing() {
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    let folder = project();
    let before = contents(folder.path());
    // The draft is the one file in the folder that a process has open and that was not there.
    let real_folder = folder.path().canonicalize().unwrap();
    let is_draft = |file: PathBuf| {
        file.strip_prefix(&real_folder)
            .is_ok_and(|name| !before.contains_key(&folder.path().join(name)) && name != "")
    };
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let has_draft = |process: &fs::DirEntry| {
        entries(process.path().join("fd")).flat_map(|it| it.path().read_link()).any(is_draft)
    };
    let is_soon_held_by = |processes: usize| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(120) {
            if entries("/proc".into()).filter(has_draft).count() == processes {
                return true;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        false
    };

    // A movie's draft is open in ffmpeg too.
    for (name, processes) in [("long.gif", 1), ("long.mp4", 2)] {
        let line = format!("render mesh.usda --size 8x8 --turntable 900000 -o new/{name}");
        let mut command = command_after("true", folder.path(), &line);
        let mut child = command.stdin(Stdio::null()).spawn().unwrap();
        let was_writing = is_soon_held_by(processes);
        // Like Ctrl-C, this lets no destructor run. Unlike it, it doesn't reach ffmpeg.
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(was_writing && is_soon_held_by(0), "{name}");
        assert!(contents(folder.path()) == before, "{name}");
    }
}
