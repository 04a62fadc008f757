//! `primrow demo`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, Command, FromArgMatches, value_parser};
use primrow::author::Frames;
use primrow::gpu::vk;

use crate::flags::DeviceFlags;
use crate::render::Render;
use crate::{parse, terminal};

const FOLDER: &str = "out/demo";
const SCENE: &str = "out/demo/demo.usda";

/// Writes a furry, simulated scene into out/demo, and renders it
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow demo
  primrow demo --strands 400000 --size 1920x1080 --frames 0:47")]
pub struct Demo {
    /// The time codes to render [default: 0:47, or three of them on a CPU]
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true, value_parser = checked(str::parse::<Frames>))]
    frames: Option<String>,
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = checked(parse::size))]
    size: String,
    /// The strands in all [default: 200000, or 40000 on a CPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(100..=2_000_000))]
    strands: Option<u32>,
    /// Draws every strand, however small its groom is in the picture
    #[arg(long)]
    all_strands: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let device = self.device.open()?;
        let is_cpu = device.properties().device_type == vk::PhysicalDeviceType::CPU;
        let (frames, strands) = if is_cpu { ("2:18:8", 40_000) } else { ("0:47", 200_000) };
        let frames = self.frames.as_deref().unwrap_or(frames);
        terminal::note(format_args!("rendering frames {frames} on {}", device.name()));
        drop(device);

        primrow_demo::write(SCENE.as_ref(), self.strands.unwrap_or(strands) as usize)?;
        writeln!(io::stdout(), "{SCENE}")?;

        let mut flags = vec![
            format!("--frames={frames}"),
            format!("--size={}", self.size),
            format!("--output={FOLDER}/demo.##.png"),
        ];
        flags.extend(self.all_strands.then(|| "--all-strands".to_owned()));
        flags.extend(self.device.device.map(|device| format!("--device={device}")));
        render(flags)?.run()?;
        terminal::note(format_args!(
            "the pictures are in {FOLDER}; `primrow view {SCENE}` plays it"
        ));
        Ok(())
    }
}

/// `primrow render` of the scene, with these flags.
fn render(flags: Vec<String>) -> Result<Render, clap::Error> {
    let command = Render::augment_args(Command::new("render").no_binary_name(true));
    Render::from_arg_matches(
        &command.try_get_matches_from(flags.into_iter().chain([SCENE.into()]))?,
    )
}

/// Checks a value that is handed on to `primrow render`.
fn checked<T, E>(parse: fn(&str) -> Result<T, E>) -> impl Fn(&str) -> Result<String, E> + Clone {
    move |value| parse(value).map(|_| value.into())
}
