//! The switches of the Display panel, and the panel of the selected prim.

use egui::{Color32, Key, Modifiers, Shape, vec2};

use super::desk::{Desk, is_red};

fn is_light([red, green, blue, _]: [u8; 4]) -> bool {
    red.min(green).min(blue) > 130
}

fn is_orange([red, green, blue, _]: [u8; 4]) -> bool {
    red > 200 && (130..220).contains(&green) && blue < 70
}

fn check_wireframes(desk: &mut Desk) {
    let is_darker = |[red, ..]: [u8; 4]| red < 160;
    desk.choose("Wireframe on shaded");
    assert!(desk.has_at(-3.0, -3.0, is_darker), "the edge between the card's faces is missing");
    assert!(!desk.has_at(-4.0, -3.0, is_darker), "a quad has a diagonal");
    assert!(!desk.has_at(-2.5, -3.0, is_darker), "the cube shows through the card");

    desk.choose("1");
    assert!(desk.has_at(-4.0, -3.0, is_darker), "the card is not refined");
    desk.choose("0");
    assert!(!desk.has_at(-4.0, -3.0, is_darker), "the card stays refined");

    desk.choose("Wireframe");
    assert_eq!(desk.count(is_red), 0);
    // The card, both instances and a strand.
    for (x, y) in [(-3.0, -3.0), (1.5, -3.0), (4.5, -3.0), (2.0, 1.0)] {
        assert!(desk.has_at(x, y, is_light), "there is no line at {x}, {y}");
    }
    desk.press(Modifiers::NONE, Key::ArrowRight);
    desk.settle();
    assert!(desk.has_at(-4.0, -1.5, is_light) && !desk.has_at(-4.0, -2.0, is_light));
    desk.press(Modifiers::NONE, Key::Home);
    desk.choose("Shaded");
}

fn check_selection(desk: &mut Desk) {
    desk.click_at(desk.place(-4.0, -3.0));
    desk.settle();
    assert!(desk.has_at(-4.0, -2.0, is_orange));
    desk.choose("Selection outline");
    assert_eq!(desk.count(is_orange), 0);

    desk.choose("Bounds");
    assert!(desk.has_at(-4.0, -2.0, is_light) && !desk.has_at(0.0, 0.0, is_light));
    desk.press(Modifiers::NONE, Key::Escape);
    desk.settle();
    assert!(desk.has_at(0.0, 0.0, is_light) && !desk.has_at(-3.0, -3.0, is_light));
    desk.choose("Bounds");
}

fn check_exposure_and_mask(desk: &mut Desk) {
    let has_red =
        |desk: &Desk, wanted: u8| desk.has_at(-4.0, -3.0, |it| it[0].abs_diff(wanted) < 2);
    // A half and a quarter, in sRGB.
    assert!(has_red(desk, 188));
    desk.enter(desk.find("0.0").center(), "-1");
    assert!(has_red(desk, 137));
    desk.choose("Reset");
    desk.choose("AgX");
    assert!(desk.has_at(-4.0, -3.0, |[_, green, ..]| green > 15), "red has not faded");
    desk.choose("None");

    desk.click("Opaque");
    let bars = desk.shapes.iter().filter_map(|clipped| match &clipped.shape {
        Shape::Rect(bar) if bar.fill == Color32::BLACK => Some(bar.rect),
        _ => None,
    });
    let [top, bottom] = Vec::from_iter(bars)[..] else { panic!("there are not two bars") };
    assert!((top.bottom() - desk.place(0.0, 4.5).y).abs() <= 2.0);
    assert!((bottom.top() - desk.place(0.0, -4.5).y).abs() <= 2.0);
}

fn check_rigs(desk: &mut Desk) {
    let is_pink = |[red, green, blue, _]: [u8; 4]| red > 180 && green < 100 && blue > 140;
    let is_cyan = |[red, green, blue, _]: [u8; 4]| red < 70 && green > 140 && blue > 160;
    let is_lime = |[red, green, ..]: [u8; 4]| red > 70 && red < 140 && green > 170;
    for text in ["Skeletons", "Hair guides", "Colliders"] {
        desk.click(text);
    }
    desk.settle();
    // The knee is posed to the right of the hip, and bound above it.
    assert!(desk.has_at(-4.0, 3.0, is_pink) && !desk.has_at(-5.0, 3.7, is_pink));
    assert_eq!(desk.count(is_cyan) + desk.count(is_lime), 0);

    desk.click("Controls");
    desk.choose("Simulate while playing");
    assert!(desk.has_at(4.5, 3.0, is_cyan) && !desk.has_at(0.0, 0.0, is_cyan));
    assert!(desk.has_at(2.0, 1.0, is_lime) && !desk.has_at(-2.0, 1.0, is_lime));
}

fn check_prim_panel(desk: &mut Desk) {
    desk.click("Prim");
    desk.click_at(desk.place(-4.0, -3.0));
    desk.press(Modifiers::NONE, Key::ArrowRight);
    desk.settle();
    desk.assert_shows(&["/World/Card", "faceVertexIndices", "8 values", "[0, 0.5, 0]"]);
    desk.choose("/World/Red");
    desk.assert_shows(&["variant  color=red", "Surface.outputs:surface"]);

    desk.click_at(desk.place(4.0, -3.0));
    desk.settle();
    desk.assert_shows(&["/World/Props/Right/Body", "reference  /Prop/Body", "prop.usda"]);
    assert!(desk.find("Body").left() < desk.viewport().left(), "the outliner lacks the prim");
    desk.assert_shows(&["/World/Props/Right/Paint"]);
    desk.click("Glow   UsdPreviewSurface");
    desk.assert_shows(&["inputs:emissiveColor", "[0.5, 0.5, 0]"]);
    desk.click_at(desk.find("size").left_center() + vec2(2.0, 0.0));
    desk.assert_shows(&["From prop.usda"]);
}

#[test]
fn each_switch_changes_the_picture_and_a_prim_shows_its_opinions() {
    let mut desk = Desk::new();
    desk.open("scene.usda");
    let first = desk.pixels();
    desk.click("Display");
    check_wireframes(&mut desk);
    check_selection(&mut desk);
    check_exposure_and_mask(&mut desk);
    assert!(desk.pixels() == first, "switching back has not given the first picture");
    check_rigs(&mut desk);
    check_prim_panel(&mut desk);
    assert_eq!(desk.workspace.error, None);
}
