//! The thread that has a scene: it reads the files, runs the frames, and sends back pictures.
//!
//! The panels never wait for it. It draws on a device of its own, so that theirs has no slow frame
//! in its queue either.

mod camera;
mod inspection;
mod link;
mod messages;
mod orbit;
mod player;
mod session;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::{self, JoinHandle};

use primrow::gpu::Device;

use self::link::{Link, Shared};
pub use self::messages::{Change, Command, Event, Inspection, Pixels, Report, Steer, Wanted};
use crate::Options;

/// Dropping it waits for the thread.
pub struct Worker {
    commands: Option<Sender<Command>>,
    /// How many have been sent.
    pub sent: u64,
    events: Receiver<Event>,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn open(file: PathBuf, options: Options, device: Device, context: &egui::Context) -> Self {
        let (commands, inbox) = channel();
        let (outbox, events) = channel();
        let shared = Arc::<Shared>::default();
        let link = Link::new(inbox, outbox, shared.clone(), context.clone());
        let thread = thread::spawn(move || session::run(file, options, device, link));
        Self { commands: Some(commands), sent: 0, events, shared, thread: Some(thread) }
    }

    pub fn send(&mut self, command: Command) {
        self.sent += 1;
        // A thread that has ended has said why.
        self.commands.as_ref().inspect(|commands| _ = commands.send(command));
    }

    pub fn next_event(&mut self) -> Option<Event> {
        let event = self.events.try_recv();
        if matches!(event, Err(TryRecvError::Disconnected))
            && let Some(Err(panic)) = self.thread.take().map(JoinHandle::join)
        {
            std::panic::resume_unwind(panic);
        }
        event.ok()
    }

    /// The latest picture, if it is new.
    pub fn take_picture(&self) -> Option<Pixels> {
        self.shared.replace_picture(None)
    }

    /// Whether one of the scene's files was saved since the last call.
    pub fn take_save(&self) -> bool {
        self.shared.saves.take()
    }

    /// Has the thread end after the work at hand.
    pub fn dismiss(&mut self) {
        self.commands = None;
    }

    pub fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.dismiss();
        // A driver may crash if the process ends while a thread is inside it.
        _ = self.thread.take().map(JoinHandle::join);
    }
}
