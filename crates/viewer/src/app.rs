//! The event loop. It sleeps unless there is input, a changed file, or a repaint that egui wants.

use std::path::PathBuf;
use std::time::Instant;

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::WindowId;

use crate::screen::Screen;
use crate::workspace::Workspace;
use crate::{Error, Options, Result};

pub struct App {
    start: Option<(PathBuf, Options)>,
    /// Each event is a time at which to repaint.
    proxy: EventLoopProxy<Instant>,
    running: Option<(Workspace, Screen)>,
    repaint_at: Option<Instant>,
    outcome: Result<()>,
}

impl App {
    pub fn new(file: PathBuf, options: Options, proxy: EventLoopProxy<Instant>) -> Self {
        Self {
            start: Some((file, options)),
            proxy,
            running: None,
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
        let workspace = Workspace::new(file, options, screen.device(), screen.context());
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
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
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
        // A task may take a while to end, which nobody needs to watch.
        screen.window.set_visible(false);
        let log = screen.log();
        drop((workspace, screen));

        let messages = log.take();
        if !messages.is_empty() {
            self.end_if_failed(events, Err(Error::Validation(messages)));
        }
    }
}
