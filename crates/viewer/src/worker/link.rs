//! The worker's end of its connection to the panels.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::messages::{Command, Event, Pixels};
use crate::watcher::{Saves, Watcher};

/// What is not queued, because only the latest counts.
#[derive(Default)]
pub struct Shared {
    picture: Mutex<Option<Pixels>>,
    pub saves: Saves,
}

impl Shared {
    pub fn replace_picture(&self, picture: Option<Pixels>) -> Option<Pixels> {
        std::mem::replace(&mut self.picture.lock().unwrap_or_else(PoisonError::into_inner), picture)
    }
}

pub struct Link {
    commands: Receiver<Command>,
    events: Sender<Event>,
    shared: Arc<Shared>,
    context: egui::Context,
}

impl Link {
    pub fn new(
        commands: Receiver<Command>,
        events: Sender<Event>,
        shared: Arc<Shared>,
        context: egui::Context,
    ) -> Self {
        Self { commands, events, shared, context }
    }

    pub fn watcher(&self) -> Watcher {
        Watcher::new(&self.context, self.shared.saves.clone())
    }

    /// All commands that have come, waiting up to `patience` for the first. None once the worker
    /// is dismissed.
    pub fn receive(&self, mut patience: Duration) -> Option<Vec<Command>> {
        let mut commands = Vec::new();
        loop {
            match self.commands.recv_timeout(std::mem::take(&mut patience)) {
                Ok(command) => commands.push(command),
                Err(RecvTimeoutError::Timeout) => return Some(commands),
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }

    pub fn tell(&self, event: Event) {
        _ = self.events.send(event);
        self.context.request_repaint();
    }

    /// Tells the panels what is being done while `work` runs.
    pub fn step<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        self.tell(Event::Step(Some(name)));
        let outcome = work();
        self.tell(Event::Step(None));
        outcome
    }

    /// The panels look for it at the next event.
    pub fn show(&self, picture: Pixels) {
        self.shared.replace_picture(Some(picture));
    }
}
