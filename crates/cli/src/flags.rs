//! The flags that commands share.

use anyhow::Result;
use clap::Args;
use primrow::bridge::Purpose;
use primrow::deform::Subdivision;
use primrow::gpu::Device;
use primrow::scene::Path;
use primrow::{OpenOptions, Setup};

use crate::parse;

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

    /// Opens the device on another thread while `read` reads a scene, since both take a while.
    pub fn open_during<T, E>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<(T, Device)>
    where
        anyhow::Error: From<E>,
    {
        std::thread::scope(|threads| {
            let opening = threads.spawn(|| self.open());
            let scene = read();
            let device = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((scene?, device?))
        })
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Scene")]
pub struct SceneFlags {
    #[command(flatten)]
    pub device: DeviceFlags,
    /// The purposes to draw, of default, render, proxy and guide
    #[arg(long, value_delimiter = ',', default_value = "default,render", value_parser = parse::purpose)]
    purpose: Vec<Purpose>,
    /// Selects a variant; may be given several times
    #[arg(long, value_name = "/Prim:set=choice", value_parser = parse::variant)]
    variant: Vec<(Path, String, String)>,
    /// Selects a variant wherever nothing else selects one; the first that a set offers counts
    #[arg(long, value_name = "set=choice", value_parser = parse::selection)]
    variant_fallback: Vec<(String, String)>,
    /// Opens only these prims, with those above and beneath them
    #[arg(long, value_name = "/Prim", value_delimiter = ',', value_parser = parse::listed_prim)]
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

#[derive(Args)]
pub struct TextureFlags {
    /// The device memory for textures, in units of 2^20 bytes. Past it they are compressed, and
    /// then made smaller [default: half of the device's]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    texture_budget: Option<u32>,
}

impl TextureFlags {
    /// In bytes.
    pub fn budget(&self) -> Option<u64> {
        self.texture_budget.map(|mebibytes| u64::from(mebibytes) << 20)
    }
}
