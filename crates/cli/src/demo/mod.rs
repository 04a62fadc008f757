//! `primrow demo`.

mod coat;
mod creature;
mod set;

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches, value_parser};
use primrow::glam::{Vec3, vec3};
use primrow::gpu::vk;
use primrow::usd::write::{LayerWriter, Metadata};

use self::coat::Palette;
use self::creature::Creature;
use crate::output::Outputs;
use crate::render::{self, Frames, Render};
use crate::session::DeviceFlags;
use crate::terminal;

const FOLDER: &str = "out/demo";
const SCENE: &str = "out/demo/demo.usda";

/// The animation loops after this many frames.
const FRAMES: u32 = 48;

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
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = checked(render::size))]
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

        write_scene(Path::new(SCENE), self.strands.unwrap_or(strands) as usize)?;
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
fn checked<T>(
    parse: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |value| parse(value).map(|_| value.into())
}

fn write_scene(file: &Path, strands: usize) -> Result<()> {
    let metadata = Metadata::new()
        .set("doc", "Three hopping creatures with simulated fur. Made by `primrow demo`.")
        .set("defaultPrim", "World")
        .set("upAxis", "Y")
        .set("metersPerUnit", 1)
        .set("startTimeCode", 0)
        .set("endTimeCode", FRAMES - 1)
        .set("timeCodesPerSecond", 24);
    let outputs = Outputs::default();
    let draft = outputs.draft(file)?;
    let mut layer = LayerWriter::from_file(draft.file().try_clone()?, file, &metadata);
    layer.def("Xform", "World", Metadata::NONE);
    set::write(&mut layer);

    let palette = |colors: [[f32; 3]; 4]| {
        let [root, coat, tip, face] = colors.map(Vec3::from);
        Palette { root, coat, tip, face }
    };
    let family = [
        Creature {
            name: "Ember",
            place: vec3(0.0, 0.0, 0.0),
            heading: -8.0,
            size: 1.0,
            lead: 0,
            strands: strands * 6 / 10,
            palette: palette([
                [0.3, 0.02, 0.005],
                [0.8, 0.13, 0.012],
                [0.95, 0.42, 0.09],
                [0.9, 0.72, 0.52],
            ]),
        },
        Creature {
            name: "Mint",
            place: vec3(-0.42, 0.0, 0.08),
            heading: 12.0,
            size: 0.56,
            lead: 39,
            strands: strands / 5,
            palette: palette([
                [0.0, 0.08, 0.1],
                [0.015, 0.33, 0.34],
                [0.25, 0.72, 0.55],
                [0.72, 0.84, 0.7],
            ]),
        },
        Creature {
            name: "Plum",
            place: vec3(0.43, 0.0, 0.05),
            heading: -20.0,
            size: 0.62,
            lead: 6,
            strands: strands / 5,
            palette: palette([
                [0.12, 0.01, 0.12],
                [0.42, 0.045, 0.3],
                [0.9, 0.3, 0.42],
                [0.88, 0.7, 0.68],
            ]),
        },
    ];
    for creature in family {
        creature.write(&mut layer)?;
    }
    layer.finish()?;
    draft.commit()
}

/// A hundredth of a millimetre is exact enough, and keeps the file short.
fn tidy(point: Vec3) -> Vec3 {
    (point * 1e5).round() / 1e5 + 0.0
}

/// Places the open prim: scaled, then turned by `degrees` about X, Y and Z, then moved.
fn place(layer: &mut LayerWriter, position: Vec3, degrees: Vec3, scale: Vec3) {
    for (name, value) in OPERATIONS.into_iter().zip([position, degrees, scale]) {
        layer.attribute("float3", name, tidy(value));
    }
    layer.attribute("uniform token[]", "xformOpOrder", &OPERATIONS[..]);
}

const OPERATIONS: [&str; 3] = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"];

/// The quads of a grid whose points come row by row. A closed one joins the ends of each row.
fn quads(columns: i32, rows: i32, is_closed: bool) -> Vec<i32> {
    let across = if is_closed { columns } else { columns - 1 };
    let quad = |cell: i32| {
        let at = |up, on| (cell / across + up) * columns + (cell % across + on) % columns;
        [at(0, 0), at(0, 1), at(1, 1), at(1, 0)]
    };
    (0..across * (rows - 1)).flat_map(quad).collect()
}

fn write_quads(layer: &mut LayerWriter, points: &[Vec3], indices: &[i32]) {
    layer.attribute("int[]", "faceVertexCounts", vec![4; indices.len() / 4]);
    layer.attribute("int[]", "faceVertexIndices", indices);
    layer.attribute("point3f[]", "points", points);
}

/// From 0 at `from` to 1 at `to`, with level ends.
fn ease(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
