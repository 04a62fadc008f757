//! A scene, and its runtime once it needs one.

use primrow::render::Settings;
use primrow::{Renderer, Runtime, SceneFile, Setup, Shot, Submitter};
use pyo3::PyResult;

use crate::error::{failed, of_shot};
use crate::options::{Residence, Warning};
use crate::work::Interrupt;

pub struct Session {
    pub file: SceneFile,
    pub shot: Shot,
    setup: Setup,
    residence: Residence,
    /// Listing prims and editing them need no device.
    resident: Option<Resident>,
}

/// A scene on its device.
pub struct Resident {
    pub runtime: Runtime,
    pub submitter: Submitter,
    /// The version of the warnings that pictures have come with.
    pub told: u64,
}

impl Session {
    pub fn new(file: SceneFile, residence: Residence) -> PyResult<Self> {
        let setup = residence.setup()?;
        Ok(Self { file, shot: Shot::default(), setup, residence, resident: None })
    }

    /// The scene, for a change that may move its cameras or its bounds.
    pub fn file_to_change(&mut self) -> &SceneFile {
        self.shot = Shot::default();
        &self.file
    }

    pub fn resident(&mut self) -> PyResult<(&mut Resident, &SceneFile, &mut Shot)> {
        let resident = match self.resident.take() {
            Some(resident) => resident,
            None => self.start()?,
        };
        Ok((self.resident.insert(resident), &self.file, &mut self.shot))
    }

    /// Brings the device up to date with the scene, simulations included, and draws nothing.
    pub fn update(&mut self, interrupt: &Interrupt) -> PyResult<&mut Resident> {
        let (resident, ..) = self.resident()?;
        let Resident { runtime, submitter, .. } = &mut *resident;
        let frame = |runtime: &mut Runtime, submitter: &mut _| Ok(runtime.run(submitter)?);
        let waiting = |_| interrupt.flow().continue_value().ok_or(primrow::ShotError::Cancelled);
        primrow::deform::seek(runtime, submitter, frame, waiting).map_err(of_shot)?;
        Ok(resident)
    }

    fn start(&self) -> PyResult<Resident> {
        let device = self.residence.open_device()?;
        let mut runtime = self.setup.runtime(self.file.index(), &device).map_err(failed)?;
        // It draws only in a capture, but always knows what a picture would lack.
        let mut settings = Settings::default();
        settings.paused = true;
        runtime.add_stage(Renderer::new(settings)).map_err(failed)?;
        Ok(Resident { runtime, submitter: Submitter::new(&device).map_err(failed)?, told: 0 })
    }
}

impl Resident {
    pub fn warnings(&self) -> Vec<Warning> {
        let all = self.runtime.bridge().warnings().list();
        all.into_iter().map(|it| (it.path.to_string(), it.message)).collect()
    }
}
