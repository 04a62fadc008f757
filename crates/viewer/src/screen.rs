//! The window, with what takes its input and shows its pictures.

use std::sync::Arc;

use egui::{Context, Event, RawInput, ViewportId};
use primrow::gpu::{Submitter, Swapchain, ValidationLog};
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::painter::Painter;
use crate::workspace::Workspace;
use crate::{Error, Options, Result, panels};

pub struct Screen {
    pub window: Arc<Window>,
    input: egui_winit::State,
    /// Input that waits for the next frame, and egui's time when it came.
    held: Vec<Event>,
    held_at: Option<f64>,
    title: String,
    is_covered: bool,
    painter: Painter,
    submitter: Submitter,
    swapchain: Swapchain,
}

impl Screen {
    pub fn open(events: &ActiveEventLoop, options: &Options) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("primrow")
            .with_inner_size(LogicalSize::new(1280, 760))
            .with_min_inner_size(LogicalSize::new(640, 360));
        let window = events.create_window(attributes);
        let window = Arc::new(window.map_err(|error| Error::NoWindow(error.to_string()))?);

        let (instance, device) = options.vulkan();
        let swapchain = Swapchain::open(window.clone(), instance, device)?;
        let device = swapchain.device();

        let context = Context::default();
        panels::set_style(&context);
        let scale = Some(window.scale_factor() as f32);
        Ok(Self {
            input: egui_winit::State::new(context, ViewportId::ROOT, &window, scale, None, None),
            window,
            held: Vec::new(),
            held_at: None,
            title: String::new(),
            is_covered: false,
            painter: Painter::new(device)?,
            submitter: Submitter::new(device)?,
            swapchain,
        })
    }

    pub fn context(&self) -> &Context {
        self.input.egui_ctx()
    }

    pub fn log(&self) -> ValidationLog {
        self.swapchain.log().clone()
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        if let WindowEvent::Occluded(is_covered) = event {
            self.is_covered = *is_covered;
        }
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    /// Lays out the panels, and shows them with the latest picture of the scene.
    pub fn redraw(&mut self, workspace: &mut Workspace) -> Result<()> {
        let size: [u32; 2] = self.window.inner_size().into();
        if size.contains(&0) || self.is_covered || self.window.is_minimized() == Some(true) {
            return Ok(());
        }

        let picture = workspace.begin_frame()?;
        let context = self.context().clone();
        let input = self.take_input();
        let mut output = context.run_ui(input, |ui| panels::show(ui, workspace));
        self.input.handle_platform_output(&self.window, output.platform_output);
        workspace.end_frame();

        let title = workspace.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }

        let scale = output.pixels_per_point;
        let textures = &mut output.textures_delta;
        let meshes = context.tessellate(output.shapes, scale);
        let painted = self
            .painter
            .take_textures(textures, picture)
            .and_then(|()| self.painter.paint(self.submitter.begin()?, &meshes, size, scale));
        textures.clear();

        let (frame, canvas) = painted?;
        self.window.pre_present_notify();
        if !self.swapchain.present(&mut self.submitter, frame, &canvas)? {
            self.window.request_redraw();
        }
        Ok(())
    }

    /// The input up to the first press of a button. A slider ignores a press that ends in the frame
    /// in which it began, as a tap does.
    fn take_input(&mut self) -> RawInput {
        let mut input = self.input.take_egui_input(&self.window);
        if !self.held.is_empty() {
            // However slow the last frame was, a tap must not turn into a long press.
            input.time = self.held_at.map(|time| time + 1e-3);
            input.events.splice(..0, self.held.drain(..));
        }
        let is_press = |event: &Event| matches!(event, Event::PointerButton { pressed: true, .. });
        if let Some(press) = input.events.iter().position(is_press) {
            self.held = input.events.split_off(press + 1);
            self.held_at = input.time;
            self.window.request_redraw();
        }
        input
    }
}
