//! A scene with its runtime, which follows what the panels want.

use std::sync::Arc;

use primrow::deform::{Deform, Subdivision};
use primrow::gpu::{Counters, Device, Submitter};
use primrow::render::{Extent, Renderer, Rendering, Settings, View};
use primrow::scene::schema::{globals, rig, types};
use primrow::scene::{DataSource, Notice, Path, traverse};
use primrow::{OpenError, Runtime, SceneFile};

use super::link::Link;
use super::messages::{Overrides, Pixels, Report, Wanted};
use crate::display::Display;
use crate::overlay::{Overlay, Subject};
use crate::survey::Survey;
use crate::{Options, Result};

pub struct Player {
    pub file: SceneFile,
    pub runtime: Runtime,
    pub submitter: Submitter,
    survey: Option<Arc<Survey>>,
    overlay: Overlay,
    /// What was last applied.
    display: Display,
    overrides: Overrides,
    pixels_per_point: f32,
    selection: Vec<Path>,
    report: Report,
    warnings_version: u64,
}

impl Player {
    pub fn new(file: SceneFile, options: &Options, device: &Device) -> Result<Self> {
        let mut runtime = options.setup.runtime(file.index(), device)?;
        runtime.stage_mut().map(|deform: &mut Deform| deform.set_bounded_replay(true));
        let mut settings = Settings::new([64, 64]);
        settings.texture_budget = options.texture_budget;
        settings.waits_for_shaders = false;
        runtime.add_stage(Renderer::new(settings))?;
        runtime.gpu().set_timing(true);
        Ok(Self {
            file,
            runtime,
            submitter: Submitter::new(device)?,
            survey: None,
            overlay: Overlay::default(),
            display: Display::new(options),
            overrides: Overrides::new(),
            pixels_per_point: 1.0,
            selection: Vec::new(),
            report: Report { device: device.name(), ..Report::default() },
            warnings_version: 0,
        })
    }

    /// Puts the scene on the device. Neither step reads more textures at once than it must.
    pub fn load(&mut self, link: &Link) -> Result<()> {
        link.step("Sending the scene to the GPU", || self.extent(&[Path::ROOT]))?;
        self.report.stats = self.runtime.stats();
        link.step("Loading textures and compiling shaders", || {
            self.runtime.capture(&mut self.submitter)?.wait(&self.submitter).map(drop)
        })?;
        Ok(())
    }

    /// Takes in that the files were read.
    pub fn adopt(&mut self, survey: Arc<Survey>) {
        self.survey = Some(survey);
        self.overlay.forget_skeletons();
    }

    pub fn renderer(&self) -> &Renderer {
        self.runtime.stage().expect("it was added")
    }

    pub fn settings(&mut self) -> &mut Settings {
        self.runtime.render_settings().expect("a renderer was added")
    }

    pub fn frames_to_simulate(&self) -> u64 {
        self.runtime.stage().map_or(0, Deform::frames_to_simulate)
    }

    pub fn apply(&mut self, wanted: &Wanted) -> Result<()> {
        let display = wanted.display;
        let before = std::mem::replace(&mut self.display, display);
        if before.purposes != display.purposes {
            self.runtime.bridge_mut().set_purposes(display.purposes);
        }
        if before.refine != display.refine {
            self.refine(display.refine);
        }
        let renderer = self.runtime.stage_mut::<Renderer>().expect("it was added");
        self.overlay.connect(renderer, display.has_lines())?;

        let settings = &mut renderer.settings;
        display.apply(settings);
        settings.size = wanted.size;
        settings.selection.clone_from(&wanted.selection);
        settings.selection.retain(|_| display.selection_outline);
        if before != display || self.selection != wanted.selection {
            self.overlay.invalidate();
        }
        self.selection.clone_from(&wanted.selection);
        self.pixels_per_point = wanted.pixels_per_point;

        self.file.set_time(wanted.time);
        self.report.time = wanted.time;
        let outcome = self.override_values(&wanted.overrides);
        if self.runtime.has_changes() {
            self.overlay.invalidate();
        }
        outcome
    }

    /// Swaps the deformer, and has every mesh ask it anew. All else stays on the device.
    fn refine(&mut self, level: u32) {
        if let Some(deform) = self.runtime.stage_mut::<Deform>() {
            *deform = std::mem::take(deform).with(Subdivision::new(level));
        }
        let scene = self.file.index();
        let view = scene.view();
        let meshes = traverse(&*view, Path::ROOT).filter(|(_, prim)| prim.kind == types::MESH);
        let paths = meshes.map(|(path, _)| path).collect();
        drop(view);
        scene.observers().notify(&[Notice::Dirtied { paths, locators: [rig::RIG].into() }]);
    }

    /// Each override reaches the runtime as a notice. One that fails is not tried again.
    fn override_values(&mut self, wanted: &Overrides) -> Result<()> {
        if self.overrides == *wanted {
            return Ok(());
        }
        let before = std::mem::replace(&mut self.overrides, wanted.clone());
        for &(path, at) in before.keys().filter(|key| !wanted.contains_key(key)) {
            self.file.usd().inspect(|scene| scene.clear_override(path, at));
            self.file.retained().inspect(|scene| _ = scene.edit(|edit| edit.clear(path, at)));
        }
        let mut outcome = Ok(());
        for (&(path, at), value) in wanted.iter().filter(|it| before.get(it.0) != Some(it.1)) {
            let source = DataSource::Value(value.clone());
            if let Some(scene) = self.file.usd() {
                outcome = outcome.and(scene.override_source(path, at, source));
            } else if let Some(scene) = self.file.retained() {
                _ = scene.edit(|edit| edit.set_source(path, at, source));
            }
        }
        Ok(outcome.map_err(OpenError::from)?)
    }

    /// Runs a frame and waits for it. A picture comes back if it may differ from the last.
    pub fn draw(&mut self) -> Result<Option<Pixels>> {
        if self.runtime.has_changes() || self.frames_to_simulate() > 0 {
            self.overlay.invalidate();
        }
        // Those of picks and of framing belong to no picture.
        self.runtime.gpu().take_timings()?;
        let mut frame = self.runtime.frame(self.submitter.begin()?)?;
        let stats = self.runtime.stats();
        let has_worked = stats.prims > 0 || stats.device != Counters::default();

        let mut texels = None;
        if let Some(survey) = self.survey.as_ref().filter(|_| has_worked || self.overlay.is_stale())
        {
            let subject = Subject {
                runtime: &self.runtime,
                file: &self.file,
                survey,
                display: &self.display,
                selection: &self.selection,
                pixels_per_point: self.pixels_per_point,
            };
            if let Some(image) = self.overlay.draw(&mut frame, &subject)? {
                texels = Some((image.desc().size, frame.read_image(&image)?));
            }
        }
        self.submitter.submit(frame)?;
        self.submitter.finish()?;

        if has_worked {
            self.report.stats = stats;
            self.report.timings = self.runtime.gpu().take_timings()?;
        }
        if self.frames_to_simulate() == 0 {
            self.report.reached = Some(self.report.time);
        }
        let Some((size, texels)) = texels else { return Ok(None) };
        Ok(Some(Pixels { size, color: texels.get()?.to_vec() }))
    }

    /// Simulates one piece of the way to the present time, and draws nothing.
    pub fn simulate(&mut self) -> Result<()> {
        self.overlay.invalidate();
        self.settings().paused = true;
        let outcome = self.runtime.run(&mut self.submitter);
        self.settings().paused = false;
        outcome?;
        self.submitter.finish()?;
        self.report.timings = self.runtime.gpu().take_timings()?;
        Ok(())
    }

    /// After a failure nothing on the device can be trusted.
    pub fn forget_lines(&mut self) {
        self.overlay.reset();
    }

    pub fn pick(&mut self, pixel: [u32; 2]) -> Result<Option<Path>> {
        Ok(self.runtime.pick(&mut self.submitter, pixel)?.map(|hit| hit.path))
    }

    pub fn extent(&mut self, roots: &[Path]) -> Result<Option<Extent>> {
        Ok(self.runtime.extent(&mut self.submitter, roots)?)
    }

    pub fn report(&mut self) -> Report {
        let warnings = self.runtime.bridge().warnings();
        if warnings.version() != self.warnings_version {
            self.report.warnings = warnings.list().into();
            self.warnings_version = warnings.version();
        }
        let renderer = self.renderer();
        let gpu = self.runtime.gpu();
        Report {
            frames_to_simulate: self.frames_to_simulate(),
            is_compiling: renderer.is_compiling(),
            cameras: renderer.cameras().to_vec(),
            camera: self.scene_camera().zip(renderer.camera()),
            heap_bytes: gpu.usage().bytes,
            device_bytes: gpu.device().live().bytes,
            ..self.report.clone()
        }
    }

    /// The camera of the scene that the renderer has chosen, as [`View`] describes.
    fn scene_camera(&self) -> Option<Path> {
        let cameras = self.renderer().cameras();
        let asked = match self.renderer().settings.view {
            View::Free(_) => return None,
            View::Prim(path) => Some(path),
            _ => None,
        };
        let of_settings = self.file.index().view().prim(Path::ROOT)?.data.get(globals::CAMERA);
        let mut choices = [asked, of_settings, cameras.first().copied()].into_iter().flatten();
        choices.find(|path| cameras.contains(path))
    }
}
