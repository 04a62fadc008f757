//! When textures are read, what they cost, and what shows once their files go bad.

use std::io::{self, Cursor};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};
use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::gpu::testing::TestDevice;
use primrow::render::{Renderer, Rendering};
use primrow::scene::schema::{light, material, prim, shape, types};
use primrow::scene::{Asset, Container, DataSource, Path, Prim, RetainedScene};
use primrow::{Runtime, Setup};

use super::materials::{BLUE, DARK, GREEN, RED, emitting, surface};
use super::{Shot, Studio, flat};

/// A file in memory, which is gone if it has no bytes.
#[derive(Default)]
struct Disk {
    bytes: Mutex<Option<Vec<u8>>>,
    saves: AtomicU32,
    reads: AtomicU32,
}

/// The file as a scene saw it at one moment.
struct Seen {
    disk: Arc<Disk>,
    name: String,
    version: u64,
}

impl Asset for Seen {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        self.disk.reads.fetch_add(1, Relaxed);
        self.disk.bytes.lock().unwrap().clone().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Disk {
    fn holding(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { bytes: Mutex::new(Some(bytes)), ..Self::default() })
    }

    fn save(&self, bytes: Option<Vec<u8>>) {
        *self.bytes.lock().unwrap() = bytes;
        self.saves.fetch_add(1, Relaxed);
    }

    fn asset(self: &Arc<Self>, name: &str) -> Arc<dyn Asset> {
        let version = self.saves.load(Relaxed).into();
        Arc::new(Seen { disk: self.clone(), name: format!("{name}.png"), version })
    }
}

fn png(side: u32, color: [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_pixel(side, side, Rgba(color)).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// Adds a cube in the middle of the picture that emits a file, or tells of a new version of that.
fn show(scene: &RetainedScene, name: &str, disk: &Arc<Disk>) {
    let node = Container::default()
        .with(material::FILE, disk.asset(name))
        .with(material::WRAP_S, material::REPEAT)
        .with(material::WRAP_T, material::REPEAT);
    let mut look = Prim::new(types::MATERIAL);
    look.data = look.data.with_source(material::EMISSIVE_COLOR, DataSource::Container(node));
    let cube = Prim::new(types::CUBE)
        .with(shape::SIZE, 40.0)
        .with(prim::XFORM, DMat4::from_translation(DVec3::new(32.0, 32.0, 0.0)))
        .with(prim::MATERIAL_BINDING, Path::new(&format!("/{name}Look")));
    scene.edit(|edit| {
        edit.update("/Off", Prim::new(types::DISTANT_LIGHT).with(light::COLOR, Vec3::ZERO));
        edit.update(Path::new(&format!("/{name}Look")), look);
        edit.update(Path::new(&format!("/{name}")), cube);
    });
}

fn watching(studio: &Studio, scene: &Arc<RetainedScene>) -> Runtime {
    let mut runtime = Setup::default().runtime(scene.clone(), &studio.device).unwrap();
    runtime.add_stage(Renderer::new(flat())).unwrap();
    runtime
}

fn image_bytes(studio: &Studio) -> u64 {
    studio.submitter.finish().unwrap();
    studio.device.live().image_bytes
}

#[test]
fn a_file_is_read_only_for_a_picture_and_again_for_another_device() {
    let other = TestDevice::new();
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let [shown, unbound] = [RED, BLUE].map(|color| Disk::holding(png(8, color)));
    show(&scene, "Shown", &shown);
    show(&scene, "Unbound", &unbound);
    scene.edit(|edit| edit.remove("/Unbound"));
    let reads = || [&shown, &unbound].map(|disk| disk.reads.swap(0, Relaxed) > 0);

    let mut runtime = watching(&studio, &scene);
    runtime.extent(&mut studio.submitter, &[Path::ROOT]).unwrap();
    assert_eq!(reads(), [false; 2]);
    studio.capture(&mut runtime).assert_pixel([32, 32], RED);
    assert_eq!(reads(), [true, false]);

    scene.edit(|edit| edit.dirty([Path::new("/ShownLook")].into(), [material::SURFACE].into()));
    studio.capture(&mut runtime).assert_pixel([32, 32], RED);
    assert_eq!(reads(), [false; 2]);

    runtime.move_to(&other).unwrap();
    let mut studio = Studio::on(other);
    studio.capture(&mut runtime).assert_pixel([32, 32], RED);
    assert_eq!(reads(), [true, false]);
    drop(runtime);
}

#[test]
fn a_paused_renderer_finds_a_truncated_file_and_uploads_no_texture() {
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let bytes = png(256, RED);
    show(&scene, "Cut", &Disk::holding(bytes[..bytes.len() / 2].to_vec()));
    show(&scene, "Whole", &Disk::holding(bytes));
    let mut runtime = watching(&studio, &scene);
    runtime.render_settings().unwrap().paused = true;
    runtime.run(&mut studio.submitter).unwrap();

    let warnings = runtime.bridge().warnings().list();
    assert!(
        matches!(&warnings[..], [it] if it.message.contains("Cut.png is corrupt")),
        "{warnings:?}"
    );
    assert_eq!(image_bytes(&studio), 0);
}

#[test]
fn the_last_good_image_stays_while_its_file_is_cut_or_gone() {
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let disk = Disk::holding(png(64, RED));
    show(&scene, "Cube", &disk);
    let mut runtime = watching(&studio, &scene);
    studio.capture(&mut runtime).assert_pixel([32, 32], RED);

    let cut = |len: usize| Some(png(64, GREEN)[..len].to_vec());
    for (bytes, cause) in [(cut(60), "corrupt"), (cut(0), "not PNG"), (None, "can't be read")] {
        disk.save(bytes);
        show(&scene, "Cube", &disk);
        let shot = studio.capture(&mut runtime);
        shot.assert_pixel([32, 32], RED);
        shot.assert_warns(&["/CubeLook", "Cube.png", cause, "last good image"]);
    }

    disk.save(Some(png(16, BLUE)));
    show(&scene, "Cube", &disk);
    let shot = studio.capture(&mut runtime);
    shot.assert_pixel([32, 32], BLUE);
    assert_eq!(shot.warnings, [""; 0]);
}

#[test]
fn a_jpeg_is_whole_only_with_its_own_end_whatever_follows_that() {
    let jpeg = |color: [u8; 4]| {
        let mut bytes = Cursor::new(Vec::new());
        let picture = DynamicImage::from(RgbaImage::from_pixel(256, 256, Rgba(color))).into_rgb8();
        picture.write_to(&mut bytes, ImageFormat::Jpeg).unwrap();
        let thumbnail = [0xff, 0xef, 0, 6, 0xff, 0xd8, 0xff, 0xd9];
        [&bytes.get_ref()[..2], &thumbnail, &bytes.get_ref()[2..]].concat()
    };
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let disk = Disk::holding([&jpeg(RED)[..], b"trailer"].concat());
    show(&scene, "Cube", &disk);
    let mut runtime = watching(&studio, &scene);
    assert_eq!(studio.capture(&mut runtime).warnings, [""; 0]);

    let green = jpeg(GREEN);
    disk.save(Some(green[..green.len() * 3 / 4].to_vec()));
    show(&scene, "Cube", &disk);
    let shot = studio.capture(&mut runtime);
    shot.assert_pixel([32, 32], RED);
    shot.assert_warns(&["corrupt", "last good image"]);
}

#[test]
fn a_dome_keeps_its_last_good_image() {
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let disk = Disk::holding(png(8, RED));
    let mut runtime = watching(&studio, &scene);
    runtime.render_settings().unwrap().background = Some(Vec3::ZERO);
    let mut shoot = || {
        let dome = Prim::new(types::DOME_LIGHT).with(light::TEXTURE_FILE, disk.asset("Sky"));
        scene.edit(|edit| edit.update("/Sky", dome));
        studio.capture(&mut runtime)
    };
    shoot().assert_pixel([32, 32], RED);
    disk.save(None);
    let shot = shoot();
    shot.assert_pixel([32, 32], RED);
    shot.assert_warns(&["/Sky", "last good image"]);
}

#[test]
fn a_file_that_changes_unannounced_is_survived_when_a_new_budget_reads_it_again() {
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let disk = Disk::holding(png(64, RED));
    show(&scene, "Cube", &disk);
    let mut runtime = watching(&studio, &scene);
    studio.capture(&mut runtime);

    let mut shoot = |bytes, budget| {
        disk.save(bytes);
        runtime.render_settings().unwrap().texture_budget = Some(budget);
        studio.capture(&mut runtime)
    };
    shoot(Some(png(37, GREEN)), 2000).assert_pixel([32, 32], GREEN);
    let shot = shoot(None, 1 << 20);
    shot.assert_pixel([32, 32], GREEN);
    shot.assert_warns(&["Cube.png", "last good image"]);
}

#[test]
fn a_texture_cut_short_beneath_an_open_usd_scene_keeps_its_image() {
    let mut studio = Studio::new();
    let texture = studio.folder.path().join("map.png");
    std::fs::write(&texture, png(64, RED)).unwrap();
    let file = studio.open(&emitting("asset inputs:file = @map.png@", ""));
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    studio.capture(&mut runtime);

    std::fs::write(&texture, &png(64, GREEN)[..60]).unwrap();
    assert!(file.usd().unwrap().reload().unwrap());
    let shot = studio.capture(&mut runtime);
    shot.assert_pixel([32, 32], RED);
    shot.assert_warns(&["map.png", "last good image"]);
}

/// Four cards, each with a slanted ramp of its own whose sides are no multiples of four.
fn gallery(studio: &Studio) -> Runtime {
    let mut layer = DARK.to_owned();
    for index in 0..4_u8 {
        let texel = |x: u32, y: u32| {
            let ramp = ((3 * x + y) / 4) as u8;
            Rgba([ramp, 255 - ramp, 60 * index, 255])
        };
        let file = studio.folder.path().join(format!("{index}.png"));
        RgbaImage::from_fn(255, 250, texel).save(file).unwrap();
        let left = 16.0 * f64::from(index);
        let inputs = "color3f inputs:emissiveColor.connect = <../Texture.outputs:rgb>";
        let texture = format!(
            "asset inputs:file = @{index}.png@\ntoken inputs:wrapS = \"clamp\"\ntoken inputs:wrapT = \"clamp\""
        );
        let place = [left, 0.0, left + 16.0, 16.0];
        layer += &surface(&format!("Card{index}"), place, 0.0, inputs, &texture, "");
    }
    studio.runtime(&Setup::default(), &studio.open(&layer), flat())
}

/// With the bytes of all images.
fn within(studio: &mut Studio, runtime: &mut Runtime, budget: u64) -> (Shot, u64) {
    runtime.render_settings().unwrap().texture_budget = Some(budget);
    (studio.capture(runtime), image_bytes(studio))
}

fn worst_difference(one: &Shot, other: &Shot) -> u8 {
    let pairs = one.picture.color.iter().zip(&other.picture.color);
    pairs.map(|(one, other)| one.abs_diff(*other)).max().unwrap()
}

#[test]
fn over_budget_textures_are_compressed_and_then_reduced_with_a_warning() {
    let mut studio = Studio::new();
    let mut runtime = gallery(&studio);
    let (whole, most) = within(&mut studio, &mut runtime, 2 << 20);
    let (compressed, less) = within(&mut studio, &mut runtime, 1 << 20);
    assert_eq!((whole.warnings.len(), compressed.warnings.len()), (0, 0));
    assert!(most - less > 900_000, "{most} and {less}");
    let loss = worst_difference(&whole, &compressed);
    assert!((1..=4).contains(&loss), "{loss}");

    let (reduced, least) = within(&mut studio, &mut runtime, 30_000);
    reduced.assert_warns(&["4 of 4", "64 texels", "texture budget"]);
    assert!(less - least > 250_000, "{less} and {least}");
    // The picture is too small to read the levels that are gone.
    assert!(worst_difference(&compressed, &reduced) <= 3);

    let mut fresh = gallery(&studio);
    assert_eq!(within(&mut studio, &mut fresh, 30_000).0.picture, reduced.picture);
    let (again, _) = within(&mut studio, &mut runtime, 2 << 20);
    assert_eq!((again.picture, again.warnings), (whole.picture, Vec::new()));
}

#[test]
fn a_device_that_reads_no_compressed_textures_gets_smaller_ones() {
    let mut studio = Studio::on(TestDevice::with_required_features_only());
    let mut runtime = gallery(&studio);
    let (whole, most) = within(&mut studio, &mut runtime, 2 << 20);
    let (reduced, less) = within(&mut studio, &mut runtime, 1 << 20);
    reduced.assert_warns(&["4 of 4", "128 texels"]);
    assert!(most - less > 900_000, "{most} and {less}");
    assert!(worst_difference(&whole, &reduced) <= 3);
}

#[test]
fn removing_a_material_gives_its_room_to_the_others_in_the_same_frame() {
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    show(&scene, "One", &Disk::holding(png(64, RED)));
    show(&scene, "Other", &Disk::holding(png(64, RED)));
    let mut runtime = watching(&studio, &scene);
    within(&mut studio, &mut runtime, 30_000).0.assert_warns(&["2 of 2"]);
    scene.edit(|edit| edit.remove("/Other"));
    assert_eq!(studio.capture(&mut runtime).warnings, [""; 0]);
}
