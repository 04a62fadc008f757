//! The window, with what takes its input and shows its pictures.

use std::sync::Arc;

use egui::{Context, ViewportId};
use primrow::gpu::{Device, DeviceOptions, InstanceOptions, Submitter, Swapchain, ValidationLog};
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

        let mut instance = InstanceOptions::default();
        let mut device = DeviceOptions::default();
        instance.validation = options.validate;
        device.adapter = options.device.clone();
        let swapchain = Swapchain::open(window.clone(), instance, device)?;
        let device = swapchain.device();

        let context = Context::default();
        panels::set_style(&context);
        let scale = Some(window.scale_factor() as f32);
        Ok(Self {
            input: egui_winit::State::new(context, ViewportId::ROOT, &window, scale, None, None),
            window,
            title: String::new(),
            is_covered: false,
            painter: Painter::new(device)?,
            submitter: Submitter::new(device)?,
            swapchain,
        })
    }

    pub fn device(&self) -> &Device {
        self.swapchain.device()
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

    /// Lays out the panels, lets the scene follow what they did, and shows both.
    pub fn redraw(&mut self, workspace: &mut Workspace) -> Result<()> {
        let size: [u32; 2] = self.window.inner_size().into();
        if size.contains(&0) || self.is_covered || self.window.is_minimized() == Some(true) {
            return Ok(());
        }

        workspace.begin_frame()?;
        let context = self.context().clone();
        let input = self.input.take_egui_input(&self.window);
        let mut output = context.run_ui(input, |ui| panels::show(ui, workspace));
        self.input.handle_platform_output(&self.window, output.platform_output);
        let picture = workspace.end_frame();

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
}
