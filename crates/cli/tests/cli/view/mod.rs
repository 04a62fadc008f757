//! `primrow view`, in a real window. The screens that it checks are kept in `out/viewer`.

mod desk;

use std::fs;

use image::{Rgb, RgbImage};

use self::desk::{Desk, Patch};
use crate::{Outcome, command, lost_device};

const RED: Rgb<u8> = Rgb([255, 0, 0]);
const GREEN: Rgb<u8> = Rgb([0, 255, 0]);
const BLUE: Rgb<u8> = Rgb([0, 0, 255]);
const OUTLINE: Rgb<u8> = Rgb([255, 195, 39]);
const SELECTED_ROW: Rgb<u8> = Rgb([140, 84, 24]);
const ERROR_TEXT: Rgb<u8> = Rgb([255, 130, 120]);

const SCENE: &str = include_str!("scene.usda");

fn area(screen: &RgbImage, color: Rgb<u8>) -> u64 {
    Patch::of(screen, color).area
}

/// Opens the scene, and returns its red box.
fn open(name: &str, scale: u32) -> (Desk, Patch) {
    let mut desk = Desk::open(SCENE, scale);
    desk.wait_for(name, |screen| area(screen, RED) > 5000);
    desk.act_on_window("windowfocus");
    desk.wait_until_asleep();
    let screen = desk.wait_for(name, |_| true);
    (desk, Patch::of(&screen, RED))
}

#[test]
fn it_plays_picks_resizes_and_follows_saves() {
    let (mut desk, first) = open("opened", 1);
    let is_at_first = |screen: &RgbImage| Patch::of(screen, RED) == first;

    desk.act("key space");
    desk.wait_for("playing", |screen| Patch::of(screen, RED).x > first.x + 40);
    desk.act("key space Home");
    desk.wait_for("rewound", is_at_first);

    desk.act(&format!("mousemove {} {} click 1", first.x, first.y));
    let screen =
        desk.wait_for("picked", |it| area(it, OUTLINE) > 200 && area(it, SELECTED_ROW) > 3000);
    assert!(Patch::of(&screen, OUTLINE).x.abs_diff(first.x) < 4);
    desk.act("key ctrl+h Escape");
    desk.wait_for("hidden", |screen| area(screen, RED) + area(screen, OUTLINE) == 0);
    desk.act("key ctrl+u");
    desk.wait_for("shown", is_at_first);

    desk.act("key F12");
    let file = desk.folder().join("scene.screenshot-1.png");
    desk.wait_for("screenshot", |_| file.exists());
    assert_eq!(area(&image::open(file).unwrap().into_rgb8(), RED), first.area);

    desk.act_on_window("windowsize %1 1000 600");
    desk.wait_for("resized", |screen| (2000..first.area * 3 / 4).contains(&area(screen, RED)));
    desk.act_on_window("windowunmap --sync");
    desk.wait_for("unmapped", |screen| area(screen, RED) == 0);
    desk.act_on_window("windowsize %1 1280 760 windowmap --sync %1 windowfocus %1");
    desk.wait_for("restored", is_at_first);

    let file = desk.folder().join("scene.usda");
    let draft = desk.folder().join(".draft");
    fs::write(&draft, SCENE.replace("(1, 0, 0)", "(0, 1, 0)")).unwrap();
    fs::rename(draft, &file).unwrap();
    desk.wait_for("saved", |screen| Patch::of(screen, GREEN) == first);
    fs::write(&file, SCENE.replace("def Cube", "def Cube Cube")).unwrap();
    desk.wait_for("broken", |it| area(it, ERROR_TEXT) > 20 && Patch::of(it, GREEN) == first);
    fs::write(&file, SCENE).unwrap();
    desk.wait_for("mended", |screen| area(screen, ERROR_TEXT) == 0 && is_at_first(screen));

    desk.act(&format!("mousemove {} {} click 1 key f", first.x, first.y));
    desk.wait_for("framed", |screen| area(screen, OUTLINE) > 2000);
    desk.wait_until_asleep();
    desk.quit_by("key ctrl+q");
}

#[test]
fn its_panels_edit_the_scene_on_a_dense_display() {
    let (mut desk, _) = open("dense", 2);
    let hair = area(&desk.wait_for("dense", |screen| area(screen, BLUE) > 1000), BLUE);
    // Positions are in points, from the window's top left corner.
    let click = |desk: &Desk, x: u32, y: u32| {
        desk.act(&format!("mousemove {} {} click 1", 2 * x, 2 * y));
        desk.wait_until_asleep();
    };

    click(&desk, 1000, 128);
    click(&desk, 1000, 150);
    desk.wait_for("variant", |screen| area(screen, GREEN) > 5000 && area(screen, RED) == 0);

    click(&desk, 1030, 38);
    click(&desk, 1070, 137);
    desk.wait_for("controls", |screen| area(screen, BLUE) > 2 * hair);

    // Quitting asks, and then offers a name.
    let layer = desk.folder().join("scene.edits.usda");
    for keys in ["key ctrl+q", "key Return"] {
        desk.act(keys);
        desk.wait_until_asleep();
    }
    assert!(!layer.exists());
    desk.quit_by("key Return");
    let layer = fs::read_to_string(layer).unwrap();
    assert!(layer.contains("\"green\"") && layer.contains("hairProc:lengthScale"), "{layer}");
}

#[test]
fn a_lost_device_ends_it_with_a_message() {
    let layer = tempfile::tempdir().unwrap();
    lost_device::build_layer(layer.path());
    let mut desk = Desk::open_with(SCENE, 1, |it| _ = lost_device::lose_after(it, layer.path(), 2));
    let (status, stderr) = desk.wait_for_end();
    assert_eq!((status, stderr.lines().count()), (Some(1), 1), "{stderr}");
    assert!(stderr.contains("the Vulkan device was lost"), "{stderr}");
}

#[test]
fn without_a_display_it_points_to_render() {
    let mut command = command(".".as_ref(), &["view", "scene.usda"]);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    Outcome::of(&mut command).assert_fails_with(&["no display", "primrow render"]);
}
