//! The flags that commands share, and the open scene that they come to.

use anyhow::Result;
use clap::Args;
use primrow::bridge::Purpose;
use primrow::deform::Subdivision;
use primrow::gpu::{Device, Submitter};
use primrow::scene::{Path, Token};
use primrow::{OpenOptions, Runtime, SceneFile, Setup};

use crate::terminal::WarningLog;

#[derive(Args, Clone)]
pub struct DeviceFlags {
    /// The Vulkan device: its number or a part of its name, from `primrow devices`
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<String>,
}

impl DeviceFlags {
    pub fn open(&self) -> Result<Device> {
        Ok(Device::open(self.device.as_deref())?)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Scene")]
pub struct SceneFlags {
    #[command(flatten)]
    pub device: DeviceFlags,
    /// The purposes to draw, of default, render, proxy and guide
    #[arg(long, value_delimiter = ',', default_value = "default,render", value_parser = purpose)]
    purpose: Vec<Purpose>,
    /// Selects a variant; may be given several times
    #[arg(long, value_name = "/Prim:set=choice", value_parser = variant)]
    variant: Vec<(Path, String, String)>,
    /// Selects a variant wherever nothing else selects one; the first that a set offers counts
    #[arg(long, value_name = "set=choice", value_parser = selection)]
    variant_fallback: Vec<(String, String)>,
    /// Opens only these prims, with those above and beneath them
    #[arg(long, value_name = "/Prim", value_delimiter = ',', value_parser = prim)]
    mask: Vec<Path>,
    /// The memory for time samples and clips that were read from their files [default: 256]
    #[arg(long, value_name = "MB")]
    cache_budget: Option<usize>,
    /// Subdivides Catmull-Clark, Loop and bilinear meshes this often; their hair follows
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=i64::from(Subdivision::MAX_LEVEL)))]
    refine: u32,
    /// Runs the WGSL kernels that the scene names
    #[arg(long)]
    allow_kernels: bool,
}

impl SceneFlags {
    pub fn open_options(&self, time: Option<f64>) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.variants.clone_from(&self.variant);
        options.variant_fallbacks.clone_from(&self.variant_fallback);
        options.mask.clone_from(&self.mask);
        options.cache_budget =
            self.cache_budget.map(|megabytes| megabytes.saturating_mul(1_000_000));
        options.time = time;
        options
    }

    pub fn setup(&self) -> Setup {
        let mut setup = Setup::default();
        setup.purposes = self.purpose.iter().copied().collect();
        setup.refine = self.refine;
        setup.allow_kernels = self.allow_kernels;
        setup
    }
}

/// A file, and a runtime for it that has not run yet.
pub struct Session {
    pub file: SceneFile,
    pub runtime: Runtime,
    pub submitter: Submitter,
    pub warnings: WarningLog,
}

impl Session {
    /// Opens the file at `time`, or at its start, while another thread opens the device.
    pub fn open(file: &std::path::Path, flags: &SceneFlags, time: Option<f64>) -> Result<Self> {
        let (file, device) = std::thread::scope(|threads| {
            let device = threads.spawn(|| flags.device.open());
            (SceneFile::open(file, &flags.open_options(time)), device.join())
        });
        let file = file?;
        let device = device.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Self {
            runtime: flags.setup().runtime(file.index(), &device)?,
            submitter: Submitter::new(&device)?,
            warnings: WarningLog::default(),
            file,
        })
    }

    /// Submits one frame, and prints its new warnings.
    pub fn run(&mut self) -> Result<()> {
        self.runtime.run(&mut self.submitter)?;
        self.warnings.print_new(&self.runtime);
        Ok(())
    }
}

/// Parses a time code.
pub fn time(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|time: &f64| time.is_finite())
        .ok_or_else(|| "it is not a finite number".into())
}

fn purpose(text: &str) -> Result<Purpose, String> {
    Purpose::named(Token::new(text))
        .ok_or_else(|| "it is not default, render, proxy or guide".into())
}

fn prim(text: &str) -> Result<Path, String> {
    let path = Some(text.trim()).filter(|text| text.starts_with('/'));
    path.map(Path::new).ok_or_else(|| "write it as /Prim/Child".into())
}

fn selection(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').filter(|(set, _)| !set.is_empty());
    parts.map(|(set, choice)| (set.into(), choice.into())).ok_or("write it as set=choice".into())
}

fn variant(text: &str) -> Result<(Path, String, String), String> {
    let parts = || {
        let (path, rest) = text.split_once(':')?;
        let (set, choice) = selection(rest).ok()?;
        Some((prim(path).ok()?, set, choice))
    };
    parts().ok_or_else(|| "write it as /Prim:set=choice".into())
}
