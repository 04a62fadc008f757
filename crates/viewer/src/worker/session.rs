//! The worker's loop: it takes the commands that have come, and then runs one frame.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use primrow::author::Edits;
use primrow::gpu::Device;
use primrow::render::Rendering;
use primrow::{OpenError, SceneFile};

use super::camera::Navigator;
use super::inspection::Inspector;
use super::link::Link;
use super::messages::{Change, Command, Event, Steer, Wanted};
use super::player::Player;
use crate::survey::Survey;
use crate::watcher::Watcher;
use crate::{Error, Options, Result};

/// How often a picture is drawn again while other threads compile its shaders.
const COMPILING: Duration = Duration::from_millis(100);

struct Session<'a> {
    name: PathBuf,
    options: Options,
    device: Device,
    link: &'a Link,
    watcher: Watcher,
    /// When the files were read, if the watcher doesn't know of that yet.
    unwatched_since: Option<SystemTime>,
    player: Player,
    navigator: Navigator,
    inspector: Inspector,
    /// Nothing is drawn before the panels have told the picture's size.
    wanted: Option<Wanted>,
    wants_screenshot: bool,
    commands: u64,
}

pub fn run(name: PathBuf, options: Options, device: Device, link: Link) {
    match Session::open(name, options, device, &link) {
        Ok(mut session) => session.serve(),
        Err(error) => link.tell(Event::Ended(error)),
    }
}

impl<'a> Session<'a> {
    fn open(name: PathBuf, options: Options, device: Device, link: &'a Link) -> Result<Self> {
        let started = SystemTime::now();
        let file = SceneFile::open(&name, &options.open)?;
        let mut session = Self {
            player: Player::new(file, &options, &device)?,
            watcher: link.watcher(),
            unwatched_since: None,
            navigator: Navigator::default(),
            inspector: Inspector::default(),
            wanted: None,
            wants_screenshot: false,
            commands: 0,
            name,
            options,
            device,
            link,
        };
        session.announce(started);
        session.player.load(link)?;

        if let Some(camera) = session.options.camera {
            if !session.player.renderer().cameras().contains(&camera) {
                return Err(Error::NoCamera(camera));
            }
            session.navigator.steer(Steer::LookThrough(camera), &mut session.player, &[])?;
        }
        Ok(session)
    }

    fn serve(&mut self) {
        let mut patience = Duration::MAX;
        while let Some(commands) = self.link.receive(patience) {
            let is_asked = !commands.is_empty();
            for command in commands {
                self.commands += 1;
                self.obey(command).unwrap_or_else(|error| self.fail(error));
            }
            patience = self.draw(is_asked).unwrap_or_else(|error| {
                self.fail(error);
                Duration::MAX
            });
            let mut report = self.player.report();
            report.commands = self.commands;
            self.link.tell(Event::Drawn(Box::new(report)));
            self.watch();
        }
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Want(wanted) => self.wanted = Some(wanted),
            Command::Change(change) => self.change(change)?,
            Command::Steer(steer) => {
                // A drag needs no more than the camera, and must not step through skipped times.
                if matches!(steer, Steer::Frame) || !self.navigator.is_free() {
                    self.catch_up()?;
                }
                let selection = self.wanted.as_ref().map_or(&[][..], |it| &it.selection);
                self.navigator.steer(steer, &mut self.player, selection)?;
            }
            Command::Pick { pixel, toggles } => {
                let path = self.catch_up().and_then(|()| self.player.pick(pixel));
                self.link.tell(Event::Picked { path: *path.as_ref().unwrap_or(&None), toggles });
                path?;
            }
            Command::Screenshot => self.wants_screenshot = true,
            Command::Save(file, edits) => self.link.tell(match self.save(&file, &edits) {
                Ok(()) => Event::Saved(file, edits),
                Err(error) => Event::NotSaved(error),
            }),
        }
        Ok(())
    }

    /// Brings the scene and the renderer to what the panels last asked for.
    fn catch_up(&mut self) -> Result<()> {
        let Some(wanted) = &self.wanted else { return Ok(()) };
        self.player.apply(wanted)?;
        self.navigator.settle(&mut self.player)
    }

    /// Runs a frame, and says how long the next may wait for a command.
    fn draw(&mut self, is_asked: bool) -> Result<Duration> {
        self.catch_up()?;
        let Some(wanted) = &self.wanted else { return Ok(Duration::MAX) };
        if let Some(inspection) = self.inspector.follow(&self.player.file, wanted) {
            self.link.tell(Event::Inspected(inspection));
        }

        // On the way to a distant time the picture stays the same, unless the user has changed it.
        if self.player.frames_to_simulate() > 0 && !is_asked {
            self.player.simulate()?;
            if self.player.frames_to_simulate() > 0 {
                return Ok(Duration::ZERO);
            }
        }
        if let Some(picture) = self.player.draw()? {
            self.link.show(picture);
        }
        if self.player.frames_to_simulate() > 0 || self.player.runtime.has_changes() {
            return Ok(Duration::ZERO);
        }
        if std::mem::take(&mut self.wants_screenshot) {
            self.link.tell(Event::Screenshot(self.screenshot()?));
        }
        Ok(if self.player.renderer().is_compiling() { COMPILING } else { Duration::MAX })
    }

    fn fail(&mut self, error: Error) {
        self.player.forget_lines();
        self.link.tell(Event::Failed(error));
    }

    fn change(&mut self, change: Change) -> Result<()> {
        self.catch_up()?;
        let started = SystemTime::now();
        let link = self.link;
        let outcome = link.step("Reading what changed", || self.read_again(change));
        self.announce(started);
        match outcome {
            Ok(()) if self.player.file.usd().is_none() => self.player.load(link)?,
            Ok(()) => {}
            Err(error) => link.tell(Event::NotChanged(error)),
        }
        Ok(())
    }

    fn read_again(&mut self, change: Change) -> Result<()> {
        let Some(scene) = self.player.file.usd() else {
            let file = SceneFile::open(&self.name, &self.options.open)?;
            self.player = Player::new(file, &self.options, &self.device)?;
            return Ok(());
        };
        let outcome = match change {
            Change::Reload | Change::Saved => {
                let saves = &self.watcher.saves;
                let saved = saves.take_files().filter(|_| change == Change::Saved);
                let outcome = saved.map_or_else(|| scene.reload(), |it| scene.reload_files(&it));
                outcome.map(drop).inspect_err(|_| saves.lose_track())
            }
            Change::Variant { prim, set, choice } => {
                scene.select_variant(prim, set.as_str(), choice.as_str())
            }
            Change::Payload { prim, is_loaded } => scene.set_loaded(prim, is_loaded),
        };
        Ok(outcome.map_err(OpenError::from)?)
    }

    /// Tells of the scene as the files were `read`.
    fn announce(&mut self, read: SystemTime) {
        let survey = Arc::new(Survey::of(&self.player.file));
        self.player.adopt(survey.clone());
        self.inspector = Inspector::default();
        self.link.tell(Event::Surveyed(survey));
        self.unwatched_since.get_or_insert(read);
    }

    /// For thousands of files this takes longer than a reload, so it follows the picture.
    fn watch(&mut self) {
        let Some(read) = self.unwatched_since.take() else { return };
        if let Err(error) = self.watcher.watch(&self.player.file.files(), read) {
            self.link.tell(Event::Failed(Error::Unwatched(error.to_string())));
        }
    }

    fn save(&mut self, file: &FilePath, edits: &Edits) -> Result<()> {
        // An edit inside an instance changes which prims are instances.
        self.catch_up()?;
        let scene = self.player.file.usd().ok_or_else(|| Error::NoLayer(self.name.clone()))?;
        let mut edits = edits.clone();
        let open = &self.options.open;
        // The layer has to give what shows, so it also holds the choices of the command line, and
        // none that was refused.
        for set in scene.variant_sets() {
            let key = (set.prim, set.name);
            let name = set.name.as_str();
            let is_chosen = edits.variants.remove(&key).is_some()
                || open.variants.iter().any(|it| it.0 == set.prim && it.1 == name)
                || open.variant_fallbacks.iter().any(|it| it.0 == name);
            edits.variants.extend(set.selection.filter(|_| is_chosen).map(|it| (key, it)));
        }
        Ok(edits.write(scene, &self.name, file)?)
    }

    /// Saves `NAME.screenshot-N.png`, with the first number that no file has, and returns that name.
    fn screenshot(&mut self) -> Result<PathBuf> {
        let Player { runtime, submitter, .. } = &mut self.player;
        let mut picture = runtime.capture(submitter)?.wait(submitter)?;
        // A capture has waited for the shaders, but lacks the lines.
        if let Some(shown) = self.player.draw()? {
            picture.color.clone_from(&shown.color);
            self.link.show(shown);
        }
        let stem = self.name.file_stem().unwrap_or_default().to_string_lossy();
        let mut names = (1_u64..).map(|it| PathBuf::from(format!("{stem}.screenshot-{it}.png")));
        let name = names.find(|name| name.symlink_metadata().is_err()).expect("they never end");
        (self.options.save_picture)(&name, &picture).map(|()| name).map_err(Error::Screenshot)
    }
}
