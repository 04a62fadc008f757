//! Pictures for review: turntables, movies, the burn-in, and ranges that a farm splits.

use std::fs;
use std::process::Command;

use image::RgbaImage;
use tempfile::TempDir;

use crate::groom::{folder_with, run};
use crate::{Outcome, command};

/// A plank along X, with a red ball at its right end. It speeds away along X.
const SCENE: &str = r#"#usda 1.0
(framesPerSecond = 25)
def Xform "Toy" {
    double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 2: (1, 0, 0), 4: (6, 0, 0)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Cube "Plank" {
        float3 xformOp:scale = (4, 0.2, 0.2)
        uniform token[] xformOpOrder = ["xformOp:scale"]
    }
    def Sphere "Ball" {
        color3f[] primvars:displayColor = [(1, 0, 0)]
        double3 xformOp:translate = (4, 1, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
}
"#;

#[track_caller]
fn render(folder: &TempDir, flags: &str) -> Vec<String> {
    let outcome = run(folder, &format!("render a.usda {flags}"));
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    outcome.stdout.lines().map(String::from).collect()
}

fn picture(folder: &TempDir, name: &str) -> RgbaImage {
    image::open(folder.path().join(name)).unwrap().into_rgba8()
}

/// The mean column of the pixels that are red.
fn ball(picture: &RgbaImage) -> usize {
    let red = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] / 2 > pixel[1].max(30));
    let columns = Vec::from_iter(red.map(|(x, ..)| x as usize));
    columns.iter().sum::<usize>() / columns.len()
}

#[test]
fn a_turntable_goes_once_round_and_cuts_nothing_off() {
    let folder = folder_with(&[("a.usda", &format!("{SCENE}def Camera \"Eye\" {{}}"))]);
    let names = render(&folder, "--turntable 8 --size 48x32 --transparent");
    assert_eq!((names.len(), &*names[0], &*names[7]), (8, "a.0001.png", "a.0008.png"));
    let pictures = Vec::from_iter(names.iter().map(|name| picture(&folder, name)));
    for picture in &pictures {
        let mut shown = picture.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0);
        assert!(shown.all(|(x, y, _)| (1..47).contains(&x) && (1..31).contains(&y)));
    }
    // The camera moves to its right, so the ball passes in front of the plank first.
    let columns = Vec::from_iter(pictures.iter().map(ball));
    assert!(columns[..4].is_sorted_by(|a, b| a > b) && columns[4..].is_sorted(), "{columns:?}");
    assert!(columns[0] > 36 && columns[4] < 12, "{columns:?}");
    assert_eq!(run(&folder, "render a.usda --turntable 8 --frames 1:2").status, 2);
}

#[test]
fn with_no_camera_a_frame_is_the_same_however_the_range_is_split() {
    let ranged = SCENE.replace("framesPerSecond = 25", "startTimeCode = 0\nendTimeCode = 4");
    let folder = folder_with(&[("a.usda", SCENE), ("toy.usda", &ranged)]);
    let assert_same = |pieces: &[&str]| {
        let third = |flags: &&str| {
            render(&folder, &format!("{flags} --size 48x32 -o f#.png"));
            picture(&folder, "f3.png")
        };
        let pictures = Vec::from_iter(pieces.iter().map(third));
        assert!(pictures.iter().all(|it| *it == pictures[0]));
    };
    assert_same(&["--frames 0:4", "--frames 3:4", "--time 3"]);

    let mesh = "def Mesh \"Skin\" {\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]\n\
                point3f[] points = [(0, 0, 0), (0, 9, 0), (9, 0, 0)]\n}\ndef Cube";
    fs::write(folder.path().join("toy.usda"), ranged.replace("def Cube", mesh)).unwrap();
    let grow = "groom grow toy.usda --strands 30 --length 9 --width 0.2 --simulate -o a.usda";
    assert_eq!(run(&folder, grow).status, 0);
    assert_same(&["--frames 0:4", "--frames 3:3"]);
}

#[test]
fn a_movie_decodes_to_its_frames_at_the_stages_rate() {
    let folder = folder_with(&[("a.usda", SCENE)]);
    // To ffmpeg this name would be an option, a protocol and a pattern.
    let name = "-pipe:%d.MP4";
    assert_eq!(render(&folder, &format!("--turntable 3 --size 95x63 -o={name}")), [name]);
    let stills = render(&folder, "--turntable 3 --size 95x63");

    let movie = fs::read(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("movie"), movie).unwrap();
    let decode = ["-i", "movie", "-pix_fmt", "rgba", "decoded%d.png"];
    let decoded = Outcome::of(Command::new("ffmpeg").current_dir(&folder).args(decode));
    assert!(["h264", "yuv420p", "25 fps"].iter().all(|it| decoded.stderr.contains(it)));
    assert!(!folder.path().join("decoded4.png").exists());
    for (number, still) in (1..).zip(&stills) {
        let frame = picture(&folder, &format!("decoded{number}.png"));
        let still = picture(&folder, still);
        assert_eq!(frame.dimensions(), (96, 64));
        let errors = still.enumerate_pixels().flat_map(|(x, y, pixel)| {
            [0, 1, 2].map(|channel| u32::from(pixel[channel].abs_diff(frame[(x, y)][channel])))
        });
        assert!(errors.sum::<u32>() < 3 * still.len() as u32 * 3 / 4, "frame {number}");
        assert!(ball(&frame).abs_diff(ball(&still)) <= 1, "frame {number}");
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused_and_so_is_a_movie_without_ffmpeg() {
    let folder = folder_with(&[("a.usda", SCENE)]);
    run(&folder, "render a.usda -o a.#.mp4").assert_fails_with(&["#"]);
    run(&folder, "render a.usda -o a.mp4 --transparent").assert_fails_with(&["no alpha"]);
    run(&folder, "render a.usda -o a.exr --burn-in").assert_fails_with(&["--burn-in"]);
    let mut without_ffmpeg = command(folder.path(), &["render", "a.usda", "-o", "a.mp4"]);
    Outcome::of(without_ffmpeg.env("PATH", folder.path()))
        .assert_fails_with(&["ffmpeg", "install"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_burn_in_has_the_name_at_the_left_and_the_number_at_the_right() {
    let folder = folder_with(&[("a.usda", "#usda 1.0\ndef Sphere \"Ball\" {}")]);
    render(&folder, "--size 160x48 -o plain.png");
    render(&folder, "--size 160x48 --frames 1:2 --burn-in -o own#.png");
    render(&folder, "--size 160x48 --time 1 --burn-in=%{n}:'\\ -o other.png");
    render(&folder, "--size 1x1 --burn-in -o dot.png");

    // The rows above the band, and the halves of the band.
    let parts = |name: &str| {
        let picture = picture(&folder, name);
        [[0, 0, 160, 32], [0, 32, 80, 16], [80, 32, 80, 16]].map(|[x, y, width, height]| {
            image::imageops::crop_imm(&picture, x, y, width, height).to_image()
        })
    };
    let same_as_first = |name| {
        let [first, other] = ["own1.png", name].map(parts);
        [0, 1, 2].map(|part| first[part] == other[part])
    };
    assert_eq!(same_as_first("plain.png"), [true, false, false]);
    assert_eq!(same_as_first("own2.png"), [true, true, false]);
    assert_eq!(same_as_first("other.png"), [true, false, true]);
}
