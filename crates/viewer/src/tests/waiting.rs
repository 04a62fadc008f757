//! The panels answer while the worker can't.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use egui::{Key, Modifiers};
use primrow::scene::{Notice, Observer};

use super::desk::{Desk, is_green, is_red};

/// Holds up the thread that changes the scene, as a slow frame or a slow file would.
struct Gate(Mutex<Receiver<()>>);

impl Observer for Gate {
    fn notify(&self, _: &[Notice]) {
        _ = self.0.lock().unwrap().recv();
    }
}

/// The worker stops at its next change to the scene, until the sender is dropped.
fn close_gate(desk: &Desk) -> (Sender<()>, Arc<Gate>) {
    let (key, lock) = channel();
    let gate = Arc::new(Gate(lock.into()));
    desk.document().survey.scene.observers().add(&gate);
    (key, gate)
}

/// Uses the outliner and a control, neither of which the worker can have followed.
fn assert_panels_answer(desk: &mut Desk) {
    desk.click("Scalp");
    desk.assert_shows(&["/World/Scalp"]);
    desk.press(Modifiers::NONE, Key::Escape);
    desk.click("Controls");
    desk.click("Simulate while playing");
    desk.assert_shows(&["Keep style"]);
    desk.click("Revert");
    assert!(!desk.shows("Keep style") && desk.workspace.is_busy());
    desk.click("Prim");
}

fn check_slow_frame(desk: &mut Desk) {
    let gate = close_gate(desk);
    desk.press(Modifiers::NONE, Key::ArrowRight);
    desk.wait_until(|desk| desk.shows("Drawing…"));
    desk.assert_shows(&["Cancel"]);
    assert_panels_answer(desk);
    assert!(desk.has_at(-4.0, -3.8, is_red));
    drop(gate);
    desk.settle();
    assert!(!desk.has_at(-4.0, -3.8, is_red) && !desk.shows("Drawing…"));
}

fn check_slow_load_and_new_shader(desk: &mut Desk) {
    let gate = close_gate(desk);
    desk.click("red");
    desk.click("network");
    desk.wait_until(|desk| desk.shows("Reading what changed"));
    assert_panels_answer(desk);
    drop(gate);

    // A picture comes before the shader does.
    desk.wait_until(|desk| desk.shows("Compiling shaders…"));
    assert_eq!(desk.count(is_red) + desk.count(is_green), 0);
    desk.settle();
    assert!(desk.has_at(-4.0, -3.0, is_green));
}

fn check_cancelled_seek(desk: &mut Desk) {
    desk.click("Controls");
    desk.choose("Simulate while playing");
    let before = desk.pixels();
    desk.press(Modifiers::NONE, Key::End);
    desk.wait_until(|desk| desk.shows("frames to go"));
    desk.choose("Cancel");
    // Had the seek ended, the last frame would be the one to go back to.
    assert_eq!((desk.document().playback.time, desk.document().report.reached), (1.0, Some(1.0)));
    assert!(desk.pixels() == before && !desk.shows("Cancel"));
}

#[test]
fn the_panels_answer_during_a_slow_frame_a_load_and_a_seek() {
    let mut desk = Desk::new();
    desk.open("scene.usda");
    check_slow_frame(&mut desk);
    check_slow_load_and_new_shader(&mut desk);
    check_cancelled_seek(&mut desk);
    assert_eq!(desk.workspace.error, None);
}
