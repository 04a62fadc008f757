//! One open file: its runtime, and what the user has chosen and changed.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use primrow::bridge::{Purposes, Warning};
use primrow::deform::{Deform, seek};
use primrow::glam::DVec3;
use primrow::gpu::{Counters, Device, Submitter, Timing};
use primrow::render::{Camera, Extent, Renderer, Rendering, Settings, View};
use primrow::runtime::Stats;
use primrow::scene::schema::instancer::PROTOTYPE;
use primrow::scene::schema::prim::VISIBILITY;
use primrow::scene::{DataSource, Locator, Notice, Observer, Path, Prim};
use primrow::usd::VariantSet;
use primrow::{OpenError, OpenOptions, Runtime, SceneFile, Setup};

use crate::orbit::Orbit;
use crate::outline::Outline;
use crate::playback::Playback;
use crate::{Error, Result, SavePicture};

/// What the camera frames when nothing is drawn.
const NOTHING: Extent = Extent { min: DVec3::NEG_ONE, max: DVec3::ONE };

/// How far slow work has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// What is being done.
    pub step: &'static str,
    /// About how much is done, from 0 to 1.
    pub share: f32,
}

/// Whether prims have come or gone.
#[derive(Default)]
struct Restructured(AtomicBool);

impl Observer for Restructured {
    fn notify(&self, notices: &[Notice]) {
        if notices.iter().any(|notice| !matches!(notice, Notice::Dirtied { .. })) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
}

pub struct Document {
    pub name: PathBuf,
    pub file: SceneFile,
    pub runtime: Runtime,
    submitter: Submitter,
    restructured: Arc<Restructured>,
    pub playback: Playback,
    /// The last time that all simulations have reached.
    reached: Option<f64>,
    pub outline: Outline,
    pub purposes: Purposes,
    /// The free camera, while it is the one in use.
    pub orbit: Option<Orbit>,
    /// Whether the camera frames the scene as soon as the picture's size is known.
    pub wants_framing: bool,
    /// All that the user has overridden.
    edits: HashSet<(Path, Locator)>,
    pub variant_sets: Vec<VariantSet>,
    pub payloads: Vec<(Path, bool)>,
    /// The prims that have live controls, once someone has looked for them.
    pub controlled: Option<Vec<Path>>,
    pub warnings: Vec<Warning>,
    warnings_version: u64,
    /// Of the last frame that did any work.
    pub stats: Stats,
    pub timings: Vec<Timing>,
}

impl Document {
    pub fn open(
        name: PathBuf,
        options: &OpenOptions,
        setup: &Setup,
        texture_budget: Option<u64>,
        device: &Device,
        report: &dyn Fn(Progress),
    ) -> Result<Self> {
        let file = SceneFile::open(&name, options)?;
        let restructured = Arc::default();
        file.index().observers().add(&restructured);
        let mut runtime = setup.runtime(file.index(), device)?;
        runtime.stage_mut().map(|deform: &mut Deform| deform.set_bounded_replay(true));
        let mut settings = Settings::new([64, 64]);
        settings.texture_budget = texture_budget;
        settings.waits_for_shaders = false;
        runtime.add_stage(Renderer::new(settings))?;
        runtime.gpu().set_timing(true);

        let mut document = Self {
            playback: Playback::new(&*file.index()),
            submitter: Submitter::new(device)?,
            name,
            file,
            runtime,
            restructured,
            reached: None,
            outline: Outline::default(),
            purposes: setup.purposes,
            orbit: None,
            wants_framing: false,
            edits: HashSet::new(),
            variant_sets: Vec::new(),
            payloads: Vec::new(),
            controlled: None,
            warnings: Vec::new(),
            warnings_version: 0,
            stats: Stats::default(),
            timings: Vec::new(),
        };
        // Neither reads more textures at once than it must.
        report(Progress { step: "Sending the scene to the GPU", share: 0.5 });
        document.runtime.extent(&mut document.submitter, &[Path::ROOT])?;
        report(Progress { step: "Preparing to draw", share: 0.8 });
        document.runtime.capture(&mut document.submitter)?;
        document.stats = document.runtime.stats();
        document.update()?;
        document.submitter.finish()?;

        document.wants_framing = document.renderer().cameras().is_empty();
        let is_authored = |top: &Path| {
            document.prim(*top).is_some_and(|prim| prim.data.get(PROTOTYPE) != Some(true))
        };
        let tops = document.runtime.bridge().prims().children(Path::ROOT);
        let tops: Vec<_> = tops.filter(is_authored).take(2).collect();
        if let [only] = tops[..] {
            document.outline.toggle(only);
        }
        document.read_choices();
        Ok(document)
    }

    /// Reads what may differ after the files were read again.
    pub fn read_choices(&mut self) {
        if let Some(scene) = self.file.usd() {
            self.variant_sets = scene.variant_sets();
            self.payloads = scene.payloads();
        }
        self.playback.read_range(&*self.file.index());
        self.outline.invalidate();
        self.controlled = None;
    }

    /// Runs a frame, and says whether it changed anything that a panel shows.
    pub fn update(&mut self) -> Result<bool> {
        if self.restructured.0.swap(false, Ordering::Relaxed) {
            self.outline.invalidate();
        }
        self.runtime.run(&mut self.submitter)?;
        if self.frames_to_simulate() == 0 {
            self.reached = Some(self.file.timeline().time);
        }

        let warnings = self.runtime.bridge().warnings();
        if warnings.version() != self.warnings_version {
            self.warnings = warnings.list();
            self.warnings_version = warnings.version();
        }
        let stats = self.runtime.stats();
        let has_worked = stats.prims > 0 || stats.device != Counters::default();
        if has_worked {
            self.stats = stats;
        }

        // Several frames may have finished. Each ends with this pass.
        let timings = self.runtime.gpu().take_timings()?;
        if let Some(last) = timings.split_inclusive(|timing| timing.name == "compose").next_back() {
            self.timings = last.to_vec();
        }
        Ok(has_worked || self.runtime.has_changes())
    }

    /// How far simulations still have to go to the current time.
    pub fn frames_to_simulate(&self) -> u64 {
        self.runtime.stage().map_or(0, Deform::frames_to_simulate)
    }

    /// Goes back to where the simulations were. After an edit they have to start again, so that is
    /// the start.
    pub fn cancel_seek(&mut self) {
        let reached = self.reached.filter(|&time| time != self.playback.time);
        self.playback.pause();
        self.playback.time = reached.unwrap_or(self.playback.start);
    }

    pub fn renderer(&self) -> &Renderer {
        self.runtime.stage().expect("opening added it")
    }

    pub fn settings(&mut self) -> &mut Settings {
        self.runtime.render_settings().expect("opening added a renderer")
    }

    pub fn selection(&self) -> &[Path] {
        &self.renderer().settings.selection
    }

    pub fn prim(&self, path: Path) -> Option<Prim> {
        self.file.index().view().prim(path).map(|prim| prim.into_owned())
    }

    /// Selects a prim or nothing. With `toggles`, the rest of the selection stays.
    pub fn select(&mut self, path: Option<Path>, toggles: bool) {
        let selection = &mut self.settings().selection;
        let is_removed = toggles && path.is_some_and(|path| selection.contains(&path));
        selection.retain(|&other| toggles && Some(other) != path);
        selection.extend(path.filter(|_| !is_removed));
    }

    pub fn pick(&mut self, pixel: [u32; 2], toggles: bool) -> Result<()> {
        let path = self.runtime.pick(&mut self.submitter, pixel)?.map(|hit| hit.path);
        self.select(path, toggles);
        path.inspect(|&path| self.outline.reveal(path));
        Ok(())
    }

    pub fn look_through(&mut self, camera: Path) {
        self.orbit = None;
        self.settings().view = View::Prim(camera);
    }

    /// Moves the free camera, which takes over from a scene's camera where that stands.
    pub fn steer(&mut self, steer: impl FnOnce(&mut Orbit)) -> Result<()> {
        let mut orbit = match (self.orbit, self.renderer().camera()) {
            (Some(orbit), _) => orbit,
            (None, Some(camera)) => Orbit::from_camera(camera, self.extent(&[])?),
            (None, None) => return Ok(()),
        };
        steer(&mut orbit);
        self.orbit = Some(orbit);
        self.settings().view = View::Free(orbit.camera());
        Ok(())
    }

    /// Fills the picture with the selection, or else with everything.
    pub fn frame_selection(&mut self) -> Result<()> {
        let extent = self.extent(&Vec::from(self.selection()))?;
        let aspect = self.settings().aspect();
        let current = self.renderer().camera().filter(|_| !self.wants_framing);
        let camera =
            current.unwrap_or_else(|| Camera::framing(extent, self.renderer().up(), aspect));
        self.orbit = Some(Orbit::framing(camera, extent, aspect));
        self.wants_framing = false;
        self.steer(|_| {})
    }

    fn extent(&mut self, roots: &[Path]) -> Result<Extent> {
        for roots in [roots, &[Path::ROOT]].into_iter().filter(|roots| !roots.is_empty()) {
            if let Some(extent) = self.runtime.extent(&mut self.submitter, roots)? {
                return Ok(extent);
            }
        }
        Ok(NOTHING)
    }

    /// Overrides one value, which reaches the runtime as a notice. No file is changed.
    pub fn set(
        &mut self,
        path: Path,
        at: impl Into<Locator>,
        value: impl Into<DataSource>,
    ) -> Result<()> {
        let at = at.into();
        let value = value.into();
        self.edits.insert((path, at));
        if let Some(scene) = self.file.retained() {
            _ = scene.edit(|edit| edit.set_source(path, at, value.clone()));
        }
        let outcome = self.file.usd().map(|scene| scene.override_source(path, at, value));
        Ok(outcome.unwrap_or(Ok(())).map_err(OpenError::from)?)
    }

    /// Whether a prim has any override but that of its visibility.
    pub fn is_edited(&self, path: Path) -> bool {
        self.edits.iter().any(|edit| edit.0 == path && edit.1 != VISIBILITY.locator())
    }

    /// Takes back the overrides that `chosen` accepts.
    pub fn revert(&mut self, chosen: impl Fn(Path, Locator) -> bool) {
        for (path, at) in self.edits.extract_if(|&(path, at)| chosen(path, at)) {
            self.file.usd().inspect(|scene| scene.clear_override(path, at));
            self.file.retained().inspect(|scene| _ = scene.edit(|edit| edit.clear(path, at)));
        }
    }

    /// Saves `NAME.screenshot-N.png`, with the first number that no file has, and returns that name.
    pub fn screenshot(&mut self, save: SavePicture) -> Result<PathBuf> {
        let capture =
            |runtime: &mut Runtime, submitter: &mut _| Ok::<_, Error>(runtime.capture(submitter)?);
        let capture = seek(&mut self.runtime, &mut self.submitter, capture, |_| Ok(()))?;
        let picture = capture.wait(&self.submitter)?;
        let stem = self.name.file_stem().unwrap_or_default().to_string_lossy();
        let mut names = (1_u64..).map(|it| PathBuf::from(format!("{stem}.screenshot-{it}.png")));
        let name = names.find(|name| name.symlink_metadata().is_err()).expect("they never end");
        save(&name, &picture).map(|()| name).map_err(Error::Screenshot)
    }
}
