//! `primrow devices`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use primrow::gpu::{Instance, InstanceOptions, vk};

use crate::terminal::plain;

pub fn run() -> Result<()> {
    let instance = Instance::new(&InstanceOptions::default())?;
    let adapters = instance.adapters()?;
    ensure!(
        !adapters.is_empty(),
        "there is no Vulkan device: install your GPU's driver, or mesa-vulkan-drivers"
    );

    let default = instance.select(None).ok().map(|adapter| adapter.index);
    for adapter in adapters {
        let kind = match adapter.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => "discrete GPU",
            vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated GPU",
            vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual GPU",
            vk::PhysicalDeviceType::CPU => "CPU",
            _ => "other",
        };
        let verdict = match adapter.lacks.as_slice() {
            [] if default == Some(adapter.index) => "the default".into(),
            [] => "usable".into(),
            lacks => format!("not usable: it lacks {}", lacks.join(", ")),
        };
        let index = adapter.index;
        let name = plain(&adapter.name);
        let version = adapter.api_version;
        let major = vk::api_version_major(version);
        let minor = vk::api_version_minor(version);
        writeln!(io::stdout(), "{index}  {name}  ({kind}, Vulkan {major}.{minor})  {verdict}")?;
    }
    Ok(())
}
