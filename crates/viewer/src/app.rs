//! The event loop. It sleeps unless there is input, a changed file, or a repaint that egui wants.

use std::path::PathBuf;
use std::time::Instant;

use primrow::gpu::{Instance, ValidationLog};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::WindowId;

use crate::screen::Screen;
use crate::workspace::{Leave, Workspace};
use crate::{Error, Options, Result};

pub struct App {
    start: Option<(Option<PathBuf>, Options)>,
    /// Each event is a time at which to repaint.
    proxy: EventLoopProxy<Instant>,
    running: Option<(Workspace, Screen)>,
    /// Of the window's device and the scene's.
    logs: Vec<ValidationLog>,
    repaint_at: Option<Instant>,
    outcome: Result<()>,
}

impl App {
    pub fn new(file: Option<PathBuf>, options: Options, proxy: EventLoopProxy<Instant>) -> Self {
        Self {
            start: Some((file, options)),
            proxy,
            running: None,
            logs: Vec::new(),
            repaint_at: None,
            outcome: Ok(()),
        }
    }

    pub fn finish(self) -> Result<()> {
        self.outcome
    }

    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((file, options)) = self.start.take() else { return Ok(()) };
        let screen = Screen::open(events, &options)?;
        let proxy = self.proxy.clone();
        screen.context().set_request_repaint_callback(move |request| {
            _ = Instant::now().checked_add(request.delay).map(|time| proxy.send_event(time));
        });
        // Devices of one instance may share a software driver's threads, and so wait for each other.
        let (instance, device) = options.vulkan();
        let instance = Instance::new(&instance)?;
        self.logs = vec![screen.log(), instance.log().clone()];
        let workspace = Workspace::new(file, options, instance.open(&device)?, screen.context());
        screen.window.request_redraw();
        self.running = Some((workspace, screen));
        Ok(())
    }

    fn end_if_failed(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() && self.outcome.is_ok() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler<Instant> for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome = self.open(events);
        self.end_if_failed(events, outcome);
    }

    fn user_event(&mut self, _: &ActiveEventLoop, time: Instant) {
        self.repaint_at = Some(self.repaint_at.map_or(time, |earlier| earlier.min(time)));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((workspace, screen)) = &mut self.running else { return };
        match event {
            WindowEvent::Destroyed => events.exit(),
            WindowEvent::CloseRequested => {
                workspace.leave(Leave::Quit);
                if workspace.wants_to_quit {
                    return events.exit();
                }
                // The question has to be seen.
                screen.window.set_minimized(false);
                screen.window.request_redraw();
            }
            WindowEvent::RedrawRequested => {
                let outcome = screen.redraw(workspace);
                if workspace.wants_to_quit {
                    events.exit();
                }
                self.end_if_failed(events, outcome);
            }
            other => screen.take_event(&other),
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let is_due = self.repaint_at.take_if(|time| *time <= Instant::now()).is_some();
        if let Some((_, screen)) = self.running.as_ref().filter(|_| is_due) {
            screen.window.request_redraw();
        }
        events.set_control_flow(self.repaint_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        let Some((workspace, screen)) = self.running.take() else { return };
        // A worker may take a while to end, which nobody needs to watch.
        screen.window.set_visible(false);
        drop((workspace, screen));

        let messages: Vec<_> = self.logs.iter().flat_map(ValidationLog::take).collect();
        if !messages.is_empty() {
            self.end_if_failed(events, Err(Error::Validation(messages)));
        }
    }
}
