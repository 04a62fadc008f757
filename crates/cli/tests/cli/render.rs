//! `primrow render`: its files, their names, and its refusals.

use std::fs::{self, File};
use std::io::BufReader;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::{AnimationDecoder, Frame, RgbaImage};
use tempfile::TempDir;

use crate::primrow;

/// A box that moves from left to right, 9 units before a camera whose pixels are half a unit.
const SCENE: &str = r#"#usda 1.0
(timeCodesPerSecond = 10)
def Cube "Box" {
    double3 xformOp:translate.timeSamples = {0: (-4, 2, -10), 8: (4, 2, -10)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"#;
const CAMERA: &str = r#"def Camera "Eye" {
    token projection = "orthographic"
    float horizontalAperture = 160
    float verticalAperture = 80
}
"#;

fn folder_with(scene: &str) -> TempDir {
    crate::groom::folder_with(&[("a.usda", scene)])
}

/// Renders the scene small and transparent, and returns the names that were printed.
#[track_caller]
fn render(folder: &TempDir, arguments: &[&str]) -> Vec<String> {
    let common = ["render", "a.usda", "--size", "32x16", "--transparent"];
    let outcome = primrow(folder, &[&common, arguments].concat());
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    outcome.stdout.lines().map(String::from).collect()
}

fn open(folder: &TempDir, name: &str) -> BufReader<File> {
    BufReader::new(File::open(folder.path().join(name)).unwrap())
}

fn picture(folder: &TempDir, name: &str) -> RgbaImage {
    image::open(folder.path().join(name)).unwrap().into_rgba8()
}

/// The first and the last column that show anything.
fn columns(picture: &RgbaImage) -> [u32; 2] {
    let shown = || picture.enumerate_pixels().filter(|pixel| pixel.2[3] > 0).map(|pixel| pixel.0);
    [shown().min().unwrap(), shown().max().unwrap()]
}

#[test]
fn frames_become_numbered_files_or_one_animation() {
    let folder = folder_with(&[SCENE, CAMERA].concat());
    let expected = [[6, 9], [14, 17], [22, 25]];
    let names = render(&folder, &["--frames", "0:8:4", "-o", "new/f.##.png"]);
    assert_eq!(names, ["new/f.00.png", "new/f.04.png", "new/f.08.png"]);
    assert_eq!(Vec::from_iter(names.iter().map(|it| columns(&picture(&folder, it)))), expected);

    assert_eq!(render(&folder, &["--time", "4"]), ["a.png"]);
    assert_eq!(picture(&folder, "a.png"), picture(&folder, "new/f.04.png"));

    render(&folder, &["--frames", "0:8:4", "-o", "all.png"]);
    render(&folder, &["--frames", "0:8:4", "-o", "all.gif"]);
    let png = PngDecoder::new(open(&folder, "all.png")).unwrap().apng().unwrap().into_frames();
    let gif = GifDecoder::new(open(&folder, "all.gif")).unwrap().into_frames();
    for frames in [png, gif] {
        let describe = |frame: Frame| (columns(frame.buffer()), frame.delay().numer_denom_ms());
        let found: Vec<_> = frames.map(|frame| describe(frame.unwrap())).collect();
        assert_eq!(found, expected.map(|columns| (columns, (400, 1))));
    }
}

#[test]
fn with_no_camera_the_whole_motion_is_in_the_picture() {
    let folder = folder_with(SCENE);
    let names = render(&folder, &["--frames", "0:8:8"]);
    assert_eq!(names, ["a.0000.png", "a.0008.png"]);
    let [first, last] = [0, 1].map(|index| columns(&picture(&folder, &names[index])));
    assert!(0 < first[0] && first[1] < 16 && 16 < last[0] && last[1] < 31, "{first:?} {last:?}");
}

#[test]
fn depth_and_ids_say_what_each_pixel_shows() {
    let folder = folder_with(&[SCENE, CAMERA].concat());
    render(&folder, &["--time", "4", "--depth", "z.pfm", "--ids", "ids.png"]);
    render(&folder, &["--time", "4", "--depth", "z.png"]);

    let exact = fs::read(folder.path().join("z.pfm")).unwrap();
    let depths = exact.strip_prefix(b"Pf\n32 16\n-1.0\n").unwrap().as_chunks().0;
    let [inside, outside] = [12, 4].map(|row| f32::from_le_bytes(depths[32 * row + 16]));
    assert_eq!((depths.len(), inside, outside), (32 * 16, 9.0, f32::INFINITY));
    let grey = picture(&folder, "z.png");
    assert_eq!([4, 12].map(|row| grey.get_pixel(16, row)[0]), [255, 0]);

    let [red, green, blue, _] = picture(&folder, "ids.png").get_pixel(16, 4).0;
    let reader = png::Decoder::new(open(&folder, "ids.png")).read_info().unwrap();
    let legend = reader.info().utf8_text[0].get_text().unwrap();
    assert_eq!(legend, format!(r##"{{"#{red:02x}{green:02x}{blue:02x}":"/Box"}}"##));
}

#[test]
fn a_refusal_names_its_cause_and_writes_nothing() {
    let dome = "def DomeLight \"Sky\" {\nasset inputs:texture:file = @sky.png@\n}\n";
    let folder = folder_with(&[SCENE, CAMERA, dome].concat());
    RgbaImage::new(2, 1).save(folder.path().join("sky.png")).unwrap();
    let refusals: [(&[&str], &[&str]); 5] = [
        (&["--camera", "/Box"], &["no camera /Box", "/Eye"]),
        (&["-o", "./sky.png"], &["sky.png", "input"]),
        (&["-o", "b.png", "--ids", "b.png"], &["two outputs", "b.png"]),
        (&["--frames", "1:2", "--depth", "z.pfm"], &["z.pfm", "#"]),
        (&["-o", "a.usda/b.png", "--size", "8x8"], &["cannot write", "b.png"]),
    ];
    for (arguments, words) in refusals {
        primrow(&folder, &[&["render", "a.usda"], arguments].concat()).assert_fails_with(words);
    }
    let wrong = [["--size", "0x9"], ["--size", "99999x9"], ["--frames", "9:1"], ["-o", "a.jpg"]];
    for [flag, value] in wrong {
        assert_eq!(primrow(&folder, &["render", "a.usda", flag, value]).status, 2, "{value}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn the_draw_benchmark_compares_two_pictures_of_the_same_cubes() {
    let report =
        primrow(".", &["bench", "draw", "--prims", "27", "--size", "64x48", "--json"]).json();
    for view in [0, 1].map(|index| &report["views"][index]) {
        let [own, bare] = ["coverage", "bare_coverage"].map(|key| view[key].as_f64().unwrap());
        assert!(own > 0.1 && (own - bare).abs() < 1e-3, "{report}");
        assert!(["frame_ms", "shadowed_frame_ms"].iter().all(|key| view[key].as_f64() > Some(0.0)));
    }
    assert!(["cull_ms", "draw_ms", "bare_ms"].iter().all(|key| report[key].as_f64() > Some(0.0)));
}

#[test]
fn textures_over_their_budget_are_reduced_with_a_warning() {
    let look = r#"def Cube "Box" (apiSchemas = ["MaterialBindingAPI"]) {
        rel material:binding = </Look>
    }
    def Material "Look" {
        token outputs:surface.connect = </Look/Surface.outputs:surface>
        def Shader "Surface" {
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Look/Map.outputs:rgb>
        }
        def Shader "Map" {
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @map.png@
        }
    }"#;
    let folder = folder_with(&format!("#usda 1.0\n{look}"));
    RgbaImage::new(1024, 1024).save(folder.path().join("map.png")).unwrap();
    render(&folder, &["--texture-budget", "6"]);

    let within = |budget| {
        primrow(&folder, &["render", "a.usda", "--size", "8x8", "--texture-budget", budget])
    };
    let reduced = within("1");
    assert_eq!((reduced.status, reduced.stderr.lines().count()), (0, 1), "{}", reduced.stderr);
    assert!(reduced.stderr.contains("budget is 1 MB"), "{}", reduced.stderr);
    assert_eq!(within("0").status, 2);
}

#[test]
fn inspect_has_the_warnings_of_a_render() {
    let dome = "def DomeLight \"Sky\" {\nasset inputs:texture:file = @a.usda@\n}\n";
    let folder = folder_with(&[SCENE, dome, "def Volume \"Smoke\" {}"].concat());
    let inspected = primrow(&folder, &["inspect", "a.usda", "--json"]);
    assert_eq!(inspected.stderr, primrow(&folder, &["render", "a.usda", "--size", "8x8"]).stderr);

    let warnings = &inspected.json()["warnings"];
    let smoke = serde_json::json!({"path": "/Smoke", "message": "Volume prims are not drawn"});
    let warnings = warnings.as_array().unwrap();
    assert!(warnings.len() == 2 && warnings.contains(&smoke), "{warnings:?}");
}

#[test]
fn a_picture_of_nothing_comes_with_a_hint() {
    let arguments = ["render", "a.usda", "--size", "8x8", "--frames", "0:2", "--purpose", "guide"];
    let outcome = primrow(folder_with(SCENE), &arguments);
    assert_eq!((outcome.status, outcome.stderr.matches("nothing to draw").count()), (0, 1));
}

#[test]
fn a_scene_that_its_lights_leave_black_comes_with_a_hint() {
    let hints = |scene: &str, intensity: u32, more: &[&str]| {
        let sun =
            format!("def DistantLight \"Sun\" {{\nfloat inputs:intensity = {intensity}\n}}\n");
        let arguments =
            [&["render", "a.usda", "--size", "32x16", "--frames", "0:1"], more].concat();
        let outcome = primrow(folder_with(&[scene, CAMERA, &sun].concat()), &arguments);
        assert_eq!(outcome.status, 0);
        outcome.stderr.matches("--default-lights").count()
    };
    assert_eq!(hints(SCENE, 1, &[]), 1);
    assert_eq!(hints(SCENE, 1, &["--transparent"]), 1);
    assert_eq!(hints(SCENE, 1, &["--exposure", "15"]), 0);
    let coal =
        SCENE.replace("    uniform", "color3f[] primvars:displayColor = [(0, 0, 0)]\nuniform");
    assert_eq!(hints(&coal, 1, &[]), 0);
}

#[test]
fn an_exr_holds_the_exposed_light_and_a_png_its_tone_map() {
    let sky = "def DomeLight \"Sky\" {\nfloat inputs:intensity = 40\n}\n";
    let folder = folder_with(&[SCENE, CAMERA, sky].concat());
    let light = |name: &str, more: &[&str]| {
        render(&folder, &[&["-o", name], more].concat());
        image::open(folder.path().join(name)).unwrap().into_rgba32f()
    };
    let exr = light("a.exr", &[]);
    let [red, .., alpha] = exr.get_pixel(8, 4).0;
    assert!(red > 4.0 && alpha == 1.0, "{red}");
    assert_eq!(exr.get_pixel(8, 12).0, [0.0; 4]);
    assert_eq!(light("a.exr", &["--exposure", "-2"]).get_pixel(8, 4)[0], red / 4.0);

    let shown = ["none", "pbr-neutral", "agx"]
        .map(|name| light("a.png", &["--exposure", "-2", "--tone-map", name]).get_pixel(8, 4)[0]);
    assert!(shown[0] == 1.0 && shown.is_sorted_by(|a, b| a > b), "{shown:?}");

    let refused = |more: [&str; 2]| {
        primrow(&folder, &[&["render", "a.usda", "-o", "b.exr"], &more[..]].concat())
    };
    refused(["--frames", "0:1"]).assert_fails_with(&["b.exr", "put #"]);
    refused(["--tone-map", "agx"]).assert_fails_with(&["linear light"]);
}

#[test]
fn the_render_settings_give_the_size_and_the_camera_its_blur() {
    let scene = |resolution: &str| {
        let header = SCENE.replace("= 10)", "= 10\nrenderSettingsPrimPath = \"/Settings\")");
        let camera = CAMERA.replace('}', "double shutter:close = 4\n}");
        let settings = format!("uniform int2 resolution = ({resolution})");
        folder_with(&format!("{header}{camera}def RenderSettings \"Settings\" {{\n{settings}\n}}"))
    };
    let folder = scene("64, 32");
    let covered = |more: &[&str]| {
        let outcome = primrow(&folder, &[&["render", "a.usda", "--transparent"], more].concat());
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        let picture = image::open(folder.path().join("a.png")).unwrap().into_rgba8();
        assert_eq!(picture.dimensions(), (64, 32));
        (0..64).filter(|&x| picture.get_pixel(x, 8)[3] > 0).count()
    };
    assert_eq!(covered(&["--blur-samples", "1"]), 8);
    assert!((22..=24).contains(&covered(&[])));

    let outcome = primrow(scene("0, 32"), &["render", "a.usda", "--blur-samples", "1"]);
    assert!(
        outcome.status == 0 && outcome.stderr.contains("0x32 is ignored"),
        "{}",
        outcome.stderr
    );
}
