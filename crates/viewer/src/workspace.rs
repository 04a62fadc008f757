//! The open document, the work under way on it, and what there is to tell the user.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use primrow::OpenOptions;
use primrow::gpu::{Device, Image};

use crate::document::Document;
use crate::tasks::{Change, Task};
use crate::watcher::Watcher;
use crate::{Error, Options, Result};

/// How often a task's progress is looked at.
const POLL: Duration = Duration::from_millis(50);

/// What waits for the task before it to end.
#[derive(PartialEq)]
pub enum Request {
    Open(PathBuf),
    Change(Change),
}

/// What the panel on the right shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Prim,
    Controls,
    Frame,
    Warnings,
}

pub struct Workspace {
    pub task: Option<Task>,
    pub document: Option<Document>,
    requests: VecDeque<Request>,
    /// What last went wrong. It shows until it is dismissed, or the files read well again.
    pub error: Option<String>,
    /// What last went well, and when.
    pub note: Option<(String, Instant)>,
    pub tab: Tab,
    pub wants_to_quit: bool,
    watcher: Watcher,
    options: Options,
    device: Device,
    context: egui::Context,
}

impl Workspace {
    pub fn new(file: PathBuf, options: Options, device: &Device, context: &egui::Context) -> Self {
        Self {
            task: Some(Task::open(
                file,
                options.open.clone(),
                options.setup.clone(),
                options.texture_budget,
                device.clone(),
            )),
            document: None,
            requests: VecDeque::new(),
            error: None,
            note: None,
            tab: Tab::Prim,
            wants_to_quit: false,
            watcher: Watcher::new(context),
            options,
            device: device.clone(),
            context: context.clone(),
        }
    }

    pub fn title(&self) -> String {
        let name = self.document.as_ref().and_then(|document| document.name.file_name());
        name.map_or("primrow".into(), |name| {
            format!("{} - primrow", name.display()).replace('\0', "")
        })
    }

    /// Whether a task is running, or waiting to.
    pub fn is_busy(&self) -> bool {
        self.task.is_some() || !self.requests.is_empty()
    }

    pub fn request(&mut self, request: Request) {
        if self.requests.back() != Some(&request) {
            self.requests.push_back(request);
        }
    }

    /// Does something to the document, and shows the error if that fails.
    pub fn with_document(&mut self, action: impl FnOnce(&mut Document) -> Result<()>) {
        if let Some(Err(error)) = self.document.as_mut().map(action) {
            self.error = Some(error.to_string());
        }
    }

    /// The same for an override, which would have to wait for a task that holds the scene.
    pub fn edit(&mut self, action: impl FnOnce(&mut Document) -> Result<()>) {
        if self.task.is_none() {
            self.with_document(action);
        }
    }

    pub fn screenshot(&mut self) {
        match self.document.as_mut().map(|it| it.screenshot(self.options.save_picture)) {
            Some(Ok(name)) => {
                self.note = Some((format!("Saved {}", name.display()), Instant::now()))
            }
            Some(Err(error)) => self.error = Some(error.to_string()),
            None => {}
        }
    }

    /// Takes in what other threads have done, and moves the clock. Fails if the first file does.
    pub fn begin_frame(&mut self) -> Result<()> {
        self.finish_task()?;
        if self.watcher.poll() {
            self.request(Request::Change(Change::Reload));
        }
        if self.task.is_none() {
            self.task = self.requests.pop_front().and_then(|request| self.start(request));
        }
        if let Some(document) = &mut self.document {
            match document.frames_to_simulate() {
                0 => document.playback.advance(Instant::now()),
                _ => document.playback.hold(Instant::now()),
            }
        }
        Ok(())
    }

    /// Draws the scene as the panels have left it, and asks for the next frame if one is needed.
    pub fn end_frame(&mut self) -> Option<Image> {
        if self.is_busy() {
            self.context.request_repaint_after(POLL);
        }
        let document = self.document.as_mut()?;
        if self.task.is_none() {
            document.file.set_time(document.playback.time);
        }
        match document.update() {
            // The panels were laid out before this frame, so they are one behind.
            Ok(true) => self.context.request_repaint_after(POLL),
            Ok(false) => {}
            Err(error) => {
                document.playback.pause();
                if self.error.replace(error.to_string()).is_none() {
                    self.context.request_repaint();
                }
            }
        }
        if document.renderer().is_compiling() {
            self.context.request_repaint_after(POLL);
        }
        if let Some(wait) = document.playback.until_next(Instant::now()) {
            self.context.request_repaint_after(wait);
        }
        document.renderer().color().cloned()
    }

    fn start(&self, request: Request) -> Option<Task> {
        let document = self.document.as_ref()?;
        let file = match request {
            Request::Change(change) if document.file.usd().is_some() => {
                return Some(Task::change(document.file.clone(), change));
            }
            Request::Change(_) => document.name.clone(),
            Request::Open(file) => file,
        };
        let mut setup = self.options.setup.clone();
        setup.purposes = document.purposes;
        Some(Task::open(
            file,
            OpenOptions::default(),
            setup,
            self.options.texture_budget,
            self.device.clone(),
        ))
    }

    fn finish_task(&mut self) -> Result<()> {
        let Some(outcome) = self.task.as_mut().and_then(Task::poll) else { return Ok(()) };
        let started = self.task.take().expect("it was polled").started_on_disk;
        match outcome {
            Err(error) if self.document.is_none() => return Err(error),
            Err(error) => self.error = Some(format!("{error}\nThe last good scene still shows.")),
            Ok(opened) => {
                self.error = None;
                opened.map_or(Ok(()), |opened| self.adopt(opened))?;
            }
        }

        let document = self.document.as_mut().expect("the first file has opened");
        document.read_choices();
        if let Err(error) = self.watcher.watch(&document.file.files(), started) {
            self.error.get_or_insert(format!("Saves won't be noticed ({error}). Ctrl+R reloads."));
        }
        Ok(())
    }

    fn adopt(&mut self, mut opened: Document) -> Result<()> {
        if let Some(camera) = self.options.camera.take() {
            if !opened.renderer().cameras().contains(&camera) {
                return Err(Error::NoCamera(camera));
            }
            opened.look_through(camera);
        }
        opened.settings().all_strands = self.options.all_strands;
        // The same file again keeps its view.
        if let Some(old) = self.document.as_mut().filter(|old| old.name == opened.name) {
            opened.orbit = old.orbit;
            opened.wants_framing = old.wants_framing;
            *opened.settings() = old.settings().clone();
        }
        self.document = Some(opened);
        Ok(())
    }
}
