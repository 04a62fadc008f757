//! One open file as the panels know it: what the user has chosen, and what the worker last told.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use primrow::author::Edits;
use primrow::scene::schema::instancer::PROTOTYPE;
use primrow::scene::schema::prim::{MATERIAL_BINDING, VISIBILITY};
use primrow::scene::schema::{mesh, sim, types};
use primrow::scene::{DataSource, Locator, Path, Prim, Value};

use crate::display::Display;
use crate::outline::Outline;
use crate::playback::Playback;
use crate::proxies;
use crate::survey::Survey;
use crate::worker::{Change, Command, Inspection, Report, Wanted, Worker};

/// A frame that takes longer than this is worth a word.
const SLOW: Duration = Duration::from_secs(1);

pub struct Document {
    pub name: PathBuf,
    pub survey: Arc<Survey>,
    pub playback: Playback,
    pub outline: Outline,
    pub display: Display,
    pub selection: Vec<Path>,
    /// The size that the picture should have in pixels, and the pixels in a point.
    pub viewport: Option<([u32; 2], f32)>,
    /// Whether a panel shows the selected prim's opinions.
    pub inspects: bool,
    edits: Edits,
    /// The layer that edits were last saved to, and those edits.
    pub saved: Option<(PathBuf, Edits)>,

    pub report: Report,
    pub inspection: Option<Inspection>,
    /// The size of the picture that shows.
    pub picture: Option<[u32; 2]>,
    /// The slow work that is under way, and since when.
    pub step: Option<(&'static str, Instant)>,
    /// When the worker last reported, or was given work while it had none.
    pub heard: Instant,
    /// The clicks whose prims are not known yet.
    pub picks: usize,
    sent: Option<Wanted>,
    pub worker: Worker,
}

impl Document {
    pub fn new(name: PathBuf, worker: Worker, survey: Arc<Survey>, display: Display) -> Self {
        let mut outline = Outline::default();
        let scene = survey.scene.view();
        let is_authored =
            |top: &Path| scene.prim(*top).is_some_and(|it| it.data.get(PROTOTYPE) != Some(true));
        let tops = scene.children(Path::ROOT).into_iter().filter(is_authored);
        if let [only] = Vec::from_iter(tops.take(2))[..] {
            outline.toggle(only);
        }
        outline.invalidate();
        drop(scene);

        Self {
            name,
            playback: Playback::new(&*survey.scene),
            survey,
            outline,
            display,
            selection: Vec::new(),
            viewport: None,
            inspects: false,
            edits: Edits::default(),
            saved: None,
            report: Report::default(),
            inspection: None,
            picture: None,
            step: None,
            heard: Instant::now(),
            picks: 0,
            sent: None,
            worker,
        }
    }

    /// Takes in that the files were read again.
    pub fn adopt(&mut self, survey: Arc<Survey>) {
        self.playback.read_range(&*survey.scene);
        self.outline.invalidate();
        self.survey = survey;
    }

    /// Tells the worker what the panels now ask for, if that is news.
    pub fn sync(&mut self) {
        let Some((size, pixels_per_point)) = self.viewport else { return };
        let inspected = self.selection.last().filter(|_| self.inspects);
        let wanted = Wanted {
            time: self.playback.time,
            size,
            pixels_per_point,
            display: self.display,
            selection: self.selection.clone(),
            overrides: self.edits.values.clone(),
            inspected: inspected.map(|&path| (path, self.materials(path))),
        };
        if self.sent.as_ref() != Some(&wanted) {
            self.sent = Some(wanted.clone());
            self.post(Command::Want(wanted));
        }
    }

    /// The command acts on all that the panels have set before it.
    pub fn send(&mut self, command: Command) {
        self.sync();
        match command {
            Command::Pick { .. } => self.picks += 1,
            Command::Change(Change::Variant { prim, set, choice }) => {
                self.edits.variants.insert((prim, set), choice);
            }
            _ => {}
        }
        self.post(command);
    }

    fn post(&mut self, command: Command) {
        if !self.is_behind() {
            self.heard = Instant::now();
        }
        self.worker.send(command);
    }

    /// Whether the worker has yet to show all that it was asked for.
    pub fn is_behind(&self) -> bool {
        self.report.commands < self.worker.sent
    }

    /// How long the frame at hand has taken, if that is long.
    pub fn slow_frame(&self) -> Option<Duration> {
        let waited = self.heard.elapsed();
        (self.is_behind() && self.step.is_none() && waited > SLOW).then_some(waited)
    }

    /// Whether the timeline's time is long in coming. How far a simulation has to go is known only
    /// after its first piece.
    pub fn is_seeking(&self) -> bool {
        let has_left = self.report.reached.is_some_and(|time| time != self.playback.time);
        self.frames_to_simulate() > 0 || (has_left && self.slow_frame().is_some())
    }

    /// How far simulations still have to go to the timeline's time.
    pub fn frames_to_simulate(&self) -> u64 {
        if self.report.time == self.playback.time { self.report.frames_to_simulate } else { 0 }
    }

    /// Goes back to where the simulations were. After an edit they have to start again, so that is
    /// the start.
    pub fn cancel_seek(&mut self) {
        let reached = self.report.reached.filter(|&time| time != self.playback.time);
        self.playback.pause();
        self.playback.time = reached.unwrap_or(self.playback.start);
    }

    /// A prim with the user's edits, whether or not the worker has come to those.
    pub fn prim(&self, path: Path) -> Option<Prim> {
        let mut prim = proxies::prim(&*self.survey.scene.view(), path)?;
        for (at, value) in self.edits_of(path) {
            prim.data = prim.data.with_source(at, DataSource::Value(value.clone()));
        }
        Some(prim)
    }

    /// The materials of a prim and of its subsets. That of a material is itself.
    pub fn materials(&self, path: Path) -> Vec<Path> {
        let scene = &*self.survey.scene.view();
        let Some(prim) = proxies::prim(scene, path) else { return Vec::new() };
        let subsets = prim.data.get(mesh::SUBSETS).unwrap_or_default();
        let bound =
            [&prim.data].into_iter().chain(&subsets).flat_map(|it| it.get(MATERIAL_BINDING));
        let mut materials = Vec::from_iter((prim.kind == types::MATERIAL).then_some(path));
        for material in bound.map(|material| proxies::seen_from(scene, path, material)) {
            if !materials.contains(&material) {
                materials.push(material);
            }
        }
        materials
    }

    /// Selects a prim or nothing. With `toggles`, the rest of the selection stays.
    pub fn select(&mut self, path: Option<Path>, toggles: bool) {
        let is_removed = toggles && path.is_some_and(|path| self.selection.contains(&path));
        self.selection.retain(|&other| toggles && Some(other) != path);
        self.selection.extend(path.filter(|_| !is_removed));
    }

    /// Selects a prim alone, and finds it in the outliner.
    pub fn go_to(&mut self, path: Path) {
        self.select(Some(path), false);
        self.outline.reveal(path);
    }

    /// Overrides one value. No file is changed.
    pub fn set(&mut self, path: Path, at: impl Into<Locator>, value: impl Into<Value>) {
        self.edits.values.insert((path, at.into()), value.into());
    }

    pub fn edits_of(&self, path: Path) -> impl Iterator<Item = (Locator, &Value)> {
        let own = self.edits.values.iter().filter(move |edit| edit.0.0 == path);
        own.map(|(&(_, at), value)| (at, value))
    }

    /// Whether a prim has any override but that of its visibility.
    pub fn is_edited(&self, path: Path) -> bool {
        self.edits_of(path).any(|(at, _)| at != VISIBILITY.locator())
    }

    /// Takes back the overrides that `chosen` accepts.
    pub fn revert(&mut self, chosen: impl Fn(Path, Locator) -> bool) {
        self.edits.values.retain(|&(path, at), _| !chosen(path, at));
    }

    /// What a saved layer holds. A live simulation is for tuning: in a file it would make a frame
    /// depend on how it is reached.
    pub fn edits_to_save(&self) -> Edits {
        let mut edits = self.edits.clone();
        edits.values.retain(|&(_, at), _| at != sim::LIVE.locator());
        edits
    }

    pub fn has_unsaved_edits(&self) -> bool {
        let edits = self.edits_to_save();
        let is_saved = self.saved.as_ref().map_or(edits == Edits::default(), |it| it.1 == edits);
        self.survey.is_usd && !is_saved
    }
}
