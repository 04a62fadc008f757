//! The open document, the file on its way in, and what there is to tell or ask the user.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use primrow::OpenOptions;
use primrow::gpu::Device;

use crate::browser::Browser;
use crate::display::Display;
use crate::document::Document;
use crate::recent::Recent;
use crate::worker::{Change, Command, Event, Pixels, Worker};
use crate::{Error, Options, Result};

/// How often the panels are drawn while they count the seconds of some work.
const POLL: Duration = Duration::from_millis(250);

/// What the panel on the right shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Prim,
    Controls,
    Display,
    Frame,
    Warnings,
}

/// A way of closing the document, which would lose its edits.
#[derive(Clone)]
pub enum Leave {
    Quit,
    Open(PathBuf),
}

pub enum Dialog {
    Open(Browser),
    /// With what follows the save.
    Save(Browser, Option<Leave>),
    Unsaved(Leave),
}

/// A file that is being read, while the last one still shows.
pub struct Opening {
    pub name: PathBuf,
    pub started: Instant,
    worker: Worker,
}

pub struct Workspace {
    pub document: Option<Document>,
    pub opening: Option<Opening>,
    pub dialog: Option<Dialog>,
    /// What follows the save that is under way.
    after_save: Option<Leave>,
    pub recent: Recent,
    /// What last went wrong. It shows until it is dismissed, or the files read well again.
    pub error: Option<String>,
    /// What last went well, and when.
    pub note: Option<(String, Instant)>,
    pub tab: Tab,
    /// Narrows the list of a prim's properties.
    pub filter: String,
    /// Keys that act on the selection, and wait to hear what a click has hit.
    pub deferred: Vec<fn(&mut Self)>,
    pub wants_to_quit: bool,
    /// Whether the file of the command line has yet to show. If it fails, so does the program.
    is_starting: bool,
    /// Workers that are ending, which nobody needs to wait for.
    dismissed: Vec<Worker>,
    options: Options,
    device: Device,
    context: egui::Context,
}

impl Workspace {
    /// `device` is the one that scenes are drawn on.
    pub fn new(
        file: Option<PathBuf>,
        options: Options,
        device: Device,
        context: &egui::Context,
    ) -> Self {
        let mut workspace = Self {
            document: None,
            opening: None,
            dialog: None,
            after_save: None,
            recent: Recent::read(options.recent_files.clone()),
            error: None,
            note: None,
            tab: Tab::Prim,
            filter: String::new(),
            deferred: Vec::new(),
            wants_to_quit: false,
            is_starting: false,
            dismissed: Vec::new(),
            options,
            device,
            context: context.clone(),
        };
        if let Some(file) = file {
            workspace.open(file);
            workspace.is_starting = true;
        }
        workspace
    }

    pub fn title(&self) -> String {
        let Some(document) = &self.document else { return "primrow".into() };
        let name = document.name.file_name().unwrap_or_default();
        let mark = if document.has_unsaved_edits() { "*" } else { "" };
        format!("{}{mark} - primrow", name.display()).replace('\0', "")
    }

    /// Whether a file is being read, or the picture lags behind the panels.
    pub fn is_busy(&self) -> bool {
        self.opening.is_some() || self.document.as_ref().is_some_and(Document::is_behind)
    }

    pub fn send(&mut self, command: Command) {
        if let Some(document) = &mut self.document {
            document.send(command);
        }
    }

    pub fn choose_file(&mut self) {
        let latest = self.document.as_ref().map(|document| &*document.name);
        self.dialog = Some(Dialog::Open(Browser::to_open(latest)));
    }

    /// Asks first if that would lose edits.
    pub fn leave(&mut self, leave: Leave) {
        if self.document.as_ref().is_some_and(Document::has_unsaved_edits) {
            self.dialog = Some(Dialog::Unsaved(leave));
        } else {
            self.leave_now(leave);
        }
    }

    pub fn leave_now(&mut self, leave: Leave) {
        match leave {
            Leave::Quit => self.wants_to_quit = true,
            Leave::Open(file) => self.open(file),
        }
    }

    /// Saves the edits where they were last saved, and asks where if they never were.
    pub fn save(&mut self, then: Option<Leave>) {
        match self.document.as_ref().and_then(|document| document.saved.as_ref()) {
            Some((file, _)) => self.save_to(file.clone(), then),
            None => self.save_as(then),
        }
    }

    pub fn save_as(&mut self, then: Option<Leave>) {
        match &self.document {
            Some(document) if document.survey.is_usd => {
                self.dialog = Some(Dialog::Save(Browser::to_save(&document.name), then));
            }
            Some(document) => self.error = Some(Error::NoLayer(document.name.clone()).to_string()),
            None => {}
        }
    }

    pub fn save_to(&mut self, file: PathBuf, then: Option<Leave>) {
        if let Some(document) = &mut self.document {
            document.send(Command::Save(file, document.edits_to_save()));
            self.after_save = then;
        }
    }

    fn open(&mut self, name: PathBuf) {
        self.stop_opening();
        let mut options = self.options.clone();
        // The time, the variants and the camera of the command line are the first file's.
        self.options.open = OpenOptions::default();
        self.options.open.cache_budget = options.open.cache_budget;
        self.options.camera = None;
        if let Some(document) = &self.document {
            options.setup.purposes = document.display.purposes;
        }
        let worker = Worker::open(name.clone(), options, self.device.clone(), &self.context);
        self.opening = Some(Opening { name, started: Instant::now(), worker });
    }

    pub fn stop_opening(&mut self) {
        self.is_starting = false;
        if let Some(opening) = self.opening.take() {
            self.dismiss(opening.worker);
        }
    }

    fn close(&mut self) {
        self.deferred.clear();
        self.after_save = None;
        self.dialog.take_if(|dialog| !matches!(dialog, Dialog::Open(_)));
        if let Some(document) = self.document.take() {
            self.dismiss(document.worker);
        }
    }

    fn dismiss(&mut self, mut worker: Worker) {
        worker.dismiss();
        self.dismissed.push(worker);
    }

    /// Takes in what the workers have done, and moves the clock. Gives the scene's picture if there
    /// is a new one, and fails if the first file does.
    pub fn begin_frame(&mut self) -> Result<Option<Pixels>> {
        self.dismissed.retain(|worker| !worker.has_ended());
        self.follow_opening()?;
        while let Some(event) = self.document.as_mut().and_then(|it| it.worker.next_event()) {
            self.take(event)?;
        }
        let Some(document) = &mut self.document else { return Ok(None) };
        if document.worker.take_save() {
            document.send(Command::Change(Change::Saved));
        }
        match document.report.frames_to_simulate {
            0 if document.picture.is_some() => document.playback.advance(Instant::now()),
            _ => document.playback.hold(Instant::now()),
        }
        let picture = document.worker.take_picture();
        document.picture = picture.as_ref().map(|picture| picture.size).or(document.picture);
        Ok(picture)
    }

    /// Passes on what the panels did, and asks for the next frame if one is needed.
    pub fn end_frame(&mut self) {
        if let Some(document) = &mut self.document {
            document.sync();
            if let Some(wait) = document.playback.until_next(Instant::now()) {
                self.context.request_repaint_after(wait);
            }
        }
        if self.is_busy() {
            self.context.request_repaint_after(POLL);
        }
    }

    fn follow_opening(&mut self) -> Result<()> {
        let Some(event) = self.opening.as_mut().and_then(|it| it.worker.next_event()) else {
            return Ok(());
        };
        let Opening { name, worker, .. } = self.opening.take().expect("it has spoken");
        let Event::Surveyed(survey) = event else {
            self.dismiss(worker);
            return if let Event::Ended(error) = event { self.fail_to_open(error) } else { Ok(()) };
        };
        let mut display = Display::new(&self.options);
        // A level that suits one scene may be far too much for the next.
        if let Some(old) = &self.document {
            display = Display { refine: display.refine, ..old.display };
        }
        self.close();
        self.error = None;
        self.recent.add(&name);
        self.document = Some(Document::new(name, worker, survey, display));
        Ok(())
    }

    fn fail_to_open(&mut self, error: Error) -> Result<()> {
        if self.is_starting {
            return Err(error);
        }
        self.error = Some(error.to_string());
        Ok(())
    }

    fn take(&mut self, event: Event) -> Result<()> {
        let Some(document) = &mut self.document else { return Ok(()) };
        let saved = |file: &PathBuf| Some((format!("Saved {}", file.display()), Instant::now()));
        match event {
            Event::Step(step) => document.step = step.map(|step| (step, Instant::now())),
            Event::Surveyed(survey) => {
                document.adopt(survey);
                self.error = None;
            }
            Event::Inspected(inspection) => document.inspection = Some(inspection),
            Event::Drawn(report) => {
                document.report = *report;
                document.heard = Instant::now();
                self.is_starting = false;
            }
            Event::Picked { path, toggles } => {
                document.picks -= 1;
                document.select(path, toggles);
                path.inspect(|&path| document.outline.reveal(path));
            }
            Event::Screenshot(file) => self.note = saved(&file),
            Event::Saved(file, edits) => {
                self.note = saved(&file);
                self.error = None;
                self.recent.add(&file);
                document.saved = Some((file, edits));
                // A question that was asked during the save is asked again if it still stands.
                if let Some(Dialog::Unsaved(leave)) = &self.dialog {
                    self.after_save = Some(leave.clone());
                    self.dialog = None;
                }
                self.after_save.take().into_iter().for_each(|leave| self.leave(leave));
            }
            Event::NotSaved(error) => {
                self.after_save = None;
                self.error = Some(format!("The edits are not saved: {error}"));
            }
            Event::NotChanged(error) => {
                self.error = Some(format!("{error}\nThe last good scene still shows."));
            }
            Event::Failed(error) => {
                document.playback.pause();
                self.error = Some(error.to_string());
            }
            Event::Ended(error) => {
                self.close();
                return self.fail_to_open(error);
            }
        }
        Ok(())
    }
}
