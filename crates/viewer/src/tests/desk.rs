//! A workspace with its panels, a hand to drive them, and what they show.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::epaint::ClippedShape;
use egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Shape, vec2};
use primrow::gpu::testing::TestDevice;
use tempfile::TempDir;

use crate::document::Document;
use crate::worker::Pixels;
use crate::workspace::Workspace;
use crate::{Options, painter, panels};

/// Long enough for a busy machine to compile shaders in software.
const PATIENCE: Duration = Duration::from_secs(180);

/// The width that the camera of `scene.usda` sees.
const UNITS_ACROSS: f32 = 12.0;

pub struct Desk {
    pub workspace: Workspace,
    context: Context,
    pub input: RawInput,
    /// egui's clock, in seconds.
    time: f64,
    pub shapes: Vec<ClippedShape>,
    picture: Option<Pixels>,
    folder: TempDir,
    _device: TestDevice,
}

impl Desk {
    /// An empty window, and a folder with the test's scene in it.
    pub fn new() -> Self {
        let device = TestDevice::new();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("scene.usda"), include_str!("scene.usda")).unwrap();
        fs::write(folder.path().join("prop.usda"), include_str!("prop.usda")).unwrap();
        let mut options = Options::new(|_, _| Ok(()));
        options.recent_files = Some(folder.path().join("state/recent.txt"));
        let context = Context::default();
        panels::set_style(&context);
        context.all_styles_mut(|style| style.animation_time = 0.0);
        let mut desk = Self {
            workspace: Workspace::new(None, options, device.clone(), &context),
            context,
            input: RawInput::default(),
            time: 0.0,
            shapes: Vec::new(),
            picture: None,
            folder,
            _device: device,
        };
        desk.rest();
        desk
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Types a file's path into the dialog that opens one.
    pub fn ask_for(&mut self, name: &str) {
        self.press(Modifiers::COMMAND, Key::O);
        self.type_text(self.file(name).to_str().unwrap());
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn open(&mut self, name: &str) {
        self.ask_for(name);
        self.settle();
    }

    pub fn document(&self) -> &Document {
        self.workspace.document.as_ref().expect("a scene is open")
    }

    pub fn frame(&mut self) {
        self.time += 0.02;
        let mut input = std::mem::take(&mut self.input);
        input.time = Some(self.time);
        input.screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1060.0, 700.0)));
        // Few pixels make quick pictures.
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(0.5);

        self.picture = self.workspace.begin_frame().unwrap().or(self.picture.take());
        let mut output = self.context.run_ui(input, |ui| panels::show(ui, &mut self.workspace));
        self.workspace.end_frame();
        output.textures_delta.clear();
        self.shapes = output.shapes;
    }

    /// Lets the panels, which measure what is new before they show it, follow some input.
    pub fn rest(&mut self) {
        (0..3).for_each(|_| self.frame());
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "it still shows {:?}", self.texts());
            std::thread::sleep(Duration::from_millis(20));
            self.frame();
        }
    }

    /// Waits until the picture is all that was asked for.
    #[track_caller]
    pub fn settle(&mut self) {
        let is_settled = |desk: &Self| {
            let report = desk.workspace.document.as_ref().map(|document| &document.report);
            !desk.workspace.is_busy()
                && report.is_none_or(|it| it.frames_to_simulate == 0 && !it.is_compiling)
        };
        // What a worker tells may lead the panels to ask for more.
        while {
            self.rest();
            !is_settled(self)
        } {
            self.wait_until(is_settled);
        }
    }

    /// Each text in view, with its place.
    fn placed_texts(&self) -> impl DoubleEndedIterator<Item = (&str, Rect)> {
        self.shapes.iter().filter_map(|ClippedShape { clip_rect, shape }| match shape {
            Shape::Text(text) if clip_rect.contains(text.visual_bounding_rect().center()) => {
                Some((text.galley.text().trim(), text.visual_bounding_rect()))
            }
            _ => None,
        })
    }

    pub fn texts(&self) -> Vec<&str> {
        self.placed_texts().map(|(text, _)| text).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.placed_texts().any(|(text, _)| text.contains(part))
    }

    #[track_caller]
    pub fn assert_shows(&self, parts: &[&str]) {
        for part in parts {
            assert!(self.shows(part), "{part:?} is not among {:?}", self.texts());
        }
    }

    /// Of several, the one that is drawn last.
    #[track_caller]
    pub fn find(&self, wanted: &str) -> Rect {
        let found = self.placed_texts().rfind(|(text, _)| *text == wanted);
        found.unwrap_or_else(|| panic!("{wanted:?} is not among {:?}", self.texts())).1
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.click_at(self.find(text).center());
    }

    /// Clicks, and waits for the picture.
    #[track_caller]
    pub fn choose(&mut self, text: &str) {
        self.click(text);
        self.settle();
    }

    pub fn click_at(&mut self, pos: Pos2) {
        // Long enough that it makes no double click.
        self.time += 1.0;
        self.input.events.push(Event::PointerMoved(pos));
        self.frame();
        for pressed in [true, false] {
            let button = PointerButton::Primary;
            let modifiers = Modifiers::NONE;
            self.input.events.push(Event::PointerButton { pos, button, pressed, modifiers });
            self.frame();
        }
        self.input.events.push(Event::PointerGone);
        self.rest();
    }

    /// Types a number into the field that stands before a slider's name.
    #[track_caller]
    pub fn enter(&mut self, field: Pos2, number: &str) {
        self.click_at(field);
        self.type_text(number);
        self.press(Modifiers::NONE, Key::Enter);
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.input.events.extend([true, false].map(event));
        self.rest();
    }

    /// Replaces the text of the field that has the focus.
    pub fn type_text(&mut self, text: &str) {
        self.press(Modifiers::COMMAND, Key::A);
        self.input.events.push(Event::Text(text.into()));
        self.rest();
    }

    pub fn viewport(&self) -> Rect {
        let mut shapes = self.shapes.iter().map(|clipped| &clipped.shape);
        let picture = shapes.find(|shape| shape.texture_id() == painter::SCENE);
        picture.expect("a picture shows").visual_bounding_rect()
    }

    /// Where the window shows a point of the plane that the scene's camera faces.
    pub fn place(&self, x: f32, y: f32) -> Pos2 {
        self.viewport().center() + vec2(x, -y) * self.viewport().width() / UNITS_ACROSS
    }

    pub fn pixels(&self) -> Vec<[u8; 4]> {
        self.picture.as_ref().expect("a picture shows").color.as_chunks().0.to_vec()
    }

    pub fn count(&self, accept: impl Fn([u8; 4]) -> bool) -> usize {
        self.pixels().into_iter().filter(|&pixel| accept(pixel)).count()
    }

    /// Whether `accept` takes the pixel at such a point, or one beside it.
    pub fn has_at(&self, x: f32, y: f32, accept: impl Fn([u8; 4]) -> bool) -> bool {
        let Pixels { size: [width, _], color } = self.picture.as_ref().expect("a picture shows");
        let pixel = (self.place(x, y) - self.viewport().min) * 0.5;
        let corner = (pixel.y as u32 - 1) * width + pixel.x as u32 - 1;
        (0..9).any(|it| accept(color.as_chunks().0[(corner + it / 3 * width + it % 3) as usize]))
    }
}

pub fn is_red([red, green, blue, _]: [u8; 4]) -> bool {
    red > 100 && green < 30 && blue < 30
}

pub fn is_green([red, green, blue, _]: [u8; 4]) -> bool {
    green > 100 && red < 30 && blue < 30
}

pub fn is_blue([red, green, blue, _]: [u8; 4]) -> bool {
    blue > 100 && red < 30 && green < 30
}
