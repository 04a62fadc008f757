//! Pictures: measured against what the scene implies, and then compared with baselines.

mod cameras;
mod curves;
mod deformers;
mod draw_modes;
mod film;
mod formats;
mod geometry;
mod light_links;
mod lights;
mod live;
mod many_lights;
mod materials;
mod materialx;
mod meshes;
mod networks;
mod occlusion;
mod passes;
mod strand_materials;
mod strands;
mod textures;

use std::fs;

use primrow::glam::{DVec2, DVec3};
use primrow::gpu::Submitter;
use primrow::gpu::testing::TestDevice;
use primrow::render::{Camera, Picture, Renderer, Rendering, Settings, View};
use primrow::scene::Path;
use primrow::{OpenOptions, Runtime, SceneFile, Setup};
use primrow_tests::{RgbaImage, Tolerance};
use tempfile::TempDir;

/// The side of a [`flat`] picture, in pixels and in scene units.
const SIDE: u32 = 64;

/// For one device drawing one thing in two ways: rounding moves a few samples across edges.
const SAME: Tolerance =
    Tolerance { per_pixel: 2, share: 0.01, ceiling: 130, perceptual: Some(0.02) };

/// A device, and a folder for scenes and their textures.
struct Studio {
    submitter: Submitter,
    folder: TempDir,
    device: TestDevice,
}

impl Studio {
    fn new() -> Self {
        Self::on(TestDevice::new())
    }

    fn on(device: TestDevice) -> Self {
        let submitter = Submitter::new(&device).unwrap();
        Self { submitter, folder: tempfile::tempdir().unwrap(), device }
    }

    /// Opens a text layer, given without its first line.
    fn open(&self, layer: &str) -> SceneFile {
        let file = self.folder.path().join("scene.usda");
        fs::write(&file, format!("#usda 1.0\n{}", layer.trim_start_matches("#usda 1.0"))).unwrap();
        SceneFile::open(file, &OpenOptions::default()).unwrap()
    }

    fn runtime(&self, setup: &Setup, file: &SceneFile, settings: Settings) -> Runtime {
        let mut runtime = setup.runtime(file.index(), &self.device).unwrap();
        runtime.add_stage(Renderer::new(settings)).unwrap();
        runtime
    }

    fn capture(&mut self, runtime: &mut Runtime) -> Shot {
        let capture = runtime.capture(&mut self.submitter).unwrap();
        let warnings = runtime.bridge().warnings().list();
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Shot { picture: capture.wait(&self.submitter).unwrap(), warnings }
    }

    fn shoot_with_warnings(&mut self, layer: &str, settings: Settings) -> Shot {
        let mut runtime = self.runtime(&Setup::default(), &self.open(layer), settings);
        self.capture(&mut runtime)
    }

    #[track_caller]
    fn shoot(&mut self, layer: &str, settings: Settings) -> Shot {
        let shot = self.shoot_with_warnings(layer, settings);
        assert_eq!(shot.warnings, [""; 0]);
        shot
    }
}

/// Looks down -Z from z = 100 at the square from (0, 0) to (64, 64), a pixel to the unit.
fn flat() -> Settings {
    let middle = DVec2::splat(f64::from(SIDE) / 2.0);
    let mut camera = Camera::look_at(middle.extend(100.0), middle.extend(0.0), DVec3::Y, 1.0);
    (camera.orthographic, camera.window) = (true, 2.0 * middle);
    let mut settings = Settings::new([SIDE; 2]);
    (settings.view, settings.background, settings.ids) = (View::Free(camera), None, true);
    settings
}

/// A rectangle that faces +Z, with texture coordinates from 0 to 1 and any `more` properties.
fn card(name: &str, [left, bottom, right, top]: [f64; 4], z: f64, more: &str) -> String {
    format!(
        r#"def Mesh "{name}" (apiSchemas = ["MaterialBindingAPI"]) {{
            int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            point3f[] points = [({left}, {bottom}, {z}), ({right}, {bottom}, {z}), ({right}, {top}, {z}), ({left}, {top}, {z})]
            texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
            {more}
        }}
        "#
    )
}

struct Shot {
    picture: Picture,
    warnings: Vec<String>,
}

impl Shot {
    fn image(&self) -> RgbaImage {
        let [width, height] = self.picture.size;
        RgbaImage::from_raw(width, height, self.picture.color.clone()).unwrap()
    }

    /// Pixels are counted from the bottom left, as the scene's units are.
    fn index(&self, x: u32, y: u32) -> usize {
        let [width, height] = self.picture.size;
        ((height - 1 - y) * width + x) as usize
    }

    fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.picture.color.as_chunks().0[self.index(x, y)]
    }

    /// The linear red, green and blue of a pixel.
    fn light(&self, x: u32, y: u32) -> DVec3 {
        let [red, green, blue, _] = self.pixel(x, y).map(|code| match f64::from(code) / 255.0 {
            value @ ..=0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        DVec3::new(red, green, blue)
    }

    fn path(&self, x: u32, y: u32) -> Option<Path> {
        self.picture.ids.as_ref().unwrap().paths[self.index(x, y)]
    }

    /// The area that is covered, in pixels.
    fn coverage(&self) -> f64 {
        self.picture.color.iter().skip(3).step_by(4).map(|&alpha| f64::from(alpha) / 255.0).sum()
    }

    #[track_caller]
    fn assert_pixel(&self, [x, y]: [u32; 2], expected: [u8; 4]) {
        let found = self.pixel(x, y);
        let is_near =
            found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 2);
        assert!(is_near, "({x}, {y}) is {found:?}, not {expected:?}");
    }

    #[track_caller]
    fn assert_warns(&self, words: &[&str]) {
        let has_all = |warning: &&String| words.iter().all(|word| warning.contains(word));
        let count = self.warnings.iter().filter(has_all).count();
        assert_eq!(count, 1, "{words:?} in {:#?}", self.warnings);
    }
}
