//! The hardware that a result was measured on.

use primrow_gpu::Device;
use serde::Serialize;

/// Names the hardware. Results include it with `#[serde(flatten)]`.
#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    /// The Vulkan device.
    pub device: String,
    /// The processor's model, or its architecture where the system doesn't say.
    pub cpu: String,
    /// The threads that the process can run at once.
    pub threads: usize,
}

impl Machine {
    /// This machine, with `device`.
    pub fn new(device: &Device) -> Self {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        Self {
            device: device.name(),
            cpu: model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned(),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// The most memory that the process has held, in megabytes, where the system says.
pub fn peak_rss_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}
