//! Opening files, and saving edits.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, vec2};

use super::desk::{Desk, is_blue, is_green};
use crate::recent::Recent;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("it is opened by its name".into())
    }
}

#[test]
fn files_open_from_the_dialog_the_recent_ones_and_a_drop_unless_they_are_broken() {
    let mut desk = Desk::new();
    fs::create_dir(desk.file("shots")).unwrap();
    for (name, text) in [("a.usda", "def \"A\" {}"), ("B.USDA", "def \"B\" {}"), ("c.usda", "def")]
    {
        fs::write(desk.file("shots").join(name), format!("#usda 1.0\n{text}")).unwrap();
    }
    fs::write(desk.file("shots/notes.txt"), "").unwrap();

    desk.click("Open a scene…");
    desk.type_text(desk.file("nowhere.usda").to_str().unwrap());
    desk.click("Open");
    desk.assert_shows(&["There is no"]);
    desk.type_text(desk.file("shots").to_str().unwrap());
    desk.press(Modifiers::NONE, Key::Enter);
    assert!(desk.shows("B.USDA") && !desk.shows("notes.txt"));
    desk.click("a.usda");
    desk.choose("Open");
    assert_eq!(desk.workspace.title(), "a.usda - primrow");

    for name in ["shots/B.USDA", "shots/c.usda"] {
        desk.input.dropped_files.push(Arc::new(Dropped(desk.file(name))));
        desk.settle();
        assert_eq!(desk.document().outline.rows(), ["/B".into()]);
    }
    desk.assert_shows(&["c.usda"]);

    desk.click("File");
    desk.click("Open recent");
    desk.choose("a.usda");
    assert_eq!((&*desk.workspace.title(), &desk.workspace.error), ("a.usda - primrow", &None));
    let kept = Recent::read(Some(desk.file("state/recent.txt"))).files;
    assert_eq!(Vec::from_iter(kept.iter().flat_map(|it| it.file_name())), ["a.usda", "B.USDA"]);

    desk.press(Modifiers::COMMAND, Key::Q);
    assert!(desk.workspace.wants_to_quit);
}

/// Asks to save under the name of a file that exists, and expects a refusal that keeps it.
fn assert_kept(desk: &mut Desk, name: &str, cause: &str) {
    let before = fs::read(desk.file(name)).unwrap();
    desk.press(Modifiers::COMMAND, Key::Q);
    desk.click("Save");
    desk.type_text(name);
    desk.click("Save");
    desk.choose("Replace");
    desk.assert_shows(&["The edits are not saved", cause]);
    assert!(!desk.workspace.wants_to_quit && fs::read(desk.file(name)).unwrap() == before);
}

#[test]
fn edits_are_saved_as_a_layer_that_gives_the_same_picture() {
    let mut desk = Desk::new();
    desk.open("scene.usda");
    let hair = desk.count(is_blue);
    desk.click("red");
    desk.choose("green");
    desk.click("Controls");
    desk.click("Simulate while playing");
    desk.enter(desk.find("Length").left_center() - vec2(25.0, 0.0), "2.5");
    // The key comes before the worker has said what the click hit.
    desk.click_at(desk.place(4.0, -3.0));
    desk.press(Modifiers::COMMAND, Key::H);
    desk.press(Modifiers::NONE, Key::Escape);
    desk.settle();
    let is_yellow = |[red, green, blue, _]: [u8; 4]| red > 150 && green > 150 && blue < 30;
    assert!(desk.has_at(2.0, -3.0, is_yellow) && !desk.has_at(4.0, -3.0, is_yellow));
    assert!(desk.has_at(-4.0, -3.0, is_green) && desk.count(is_blue) > 2 * hair);
    assert_eq!(desk.workspace.title(), "scene.usda* - primrow");
    let edited = desk.pixels();

    desk.ask_for("prop.usda");
    desk.assert_shows(&["Save your edits?"]);
    desk.choose("Cancel");
    assert_eq!(desk.workspace.title(), "scene.usda* - primrow");
    fs::write(desk.file("unused.usda"), "#usda 1.0\n").unwrap();
    assert_kept(&mut desk, "prop.usda", "is an input");
    assert_kept(&mut desk, "unused.usda", "is not a layer of saved edits");

    desk.press(Modifiers::COMMAND, Key::S);
    desk.choose("Save");
    assert_eq!((&*desk.workspace.title(), &desk.workspace.error), ("scene.usda - primrow", &None));
    let layer = fs::read_to_string(desk.file("scene.edits.usda")).unwrap();
    assert_eq!(layer, include_str!("scene.edits.usda"));
    // A second save replaces the first, with no question.
    desk.press(Modifiers::COMMAND, Key::S);
    desk.settle();
    assert!(desk.workspace.error.is_none() && desk.workspace.dialog.is_none());

    desk.open("scene.edits.usda");
    assert_eq!(desk.workspace.title(), "scene.edits.usda - primrow");
    assert!(desk.pixels() == edited, "the saved layer gives another picture");

    desk.click("Scalp");
    desk.press(Modifiers::COMMAND, Key::H);
    desk.press(Modifiers::COMMAND, Key::Q);
    assert!(!desk.workspace.wants_to_quit);
    desk.click("Don't save");
    assert!(desk.workspace.wants_to_quit);
}
