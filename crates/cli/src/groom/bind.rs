//! `primrow groom bind`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use primrow::author::{self, BoundCurves};
use primrow::glam::Vec3;
use primrow::groom::{Binding, Method};
use primrow::scene::Path;

use super::{PrintWarnings, Shared, brief};
use crate::parse;
use crate::terminal::{self, plain};

/// The most failed strands that the report lists.
const MAX_LISTED: usize = 20;

/// Binds a groom to meshes, and writes a scene with both
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow groom bind hair.tfx --target head.obj -o bound.usda
  primrow groom bind groom.usdc --target walk.usdc --mesh /Hero/Scalp --simulate -o shot.usda")]
pub struct Bind {
    /// The strands: a USD, Alembic, glTF, .hair, .tfx or OBJ file
    groom: PathBuf,
    /// The meshes: a USD, Alembic, glTF or OBJ file, which may be the groom's own
    #[arg(long, value_name = "SURFACE")]
    target: PathBuf,
    /// Curves to bind, or a prim above some; may be given several times [default: all]
    #[arg(long, value_name = "/Prim", value_parser = parse::prim)]
    curves: Vec<Path>,
    /// Scales the groom first, if it is in other units than the meshes
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse::positive)]
    scale: f64,
    /// Rotates the groom about X first, if it has another up axis
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0)]
    #[arg(allow_hyphen_values = true, value_parser = parse::finite)]
    rotate_x: f64,
    /// The time code at which the groom fits the meshes [default: the start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse::finite)]
    time: Option<f64>,
    /// A linear colour for the strands [default: the groom's own look]
    #[arg(long, value_name = "R,G,B", value_parser = parse::color)]
    color: Option<Vec3>,
    /// The width at the widest point, in the meshes' units [default: the groom's own]
    #[arg(long, value_parser = parse::positive)]
    width: Option<f64>,
    /// Switches off curves of the target's file that have the same strands
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    shared: Shared,
}

impl Bind {
    pub fn run(self) -> Result<()> {
        let mut bind = author::Bind::new(self.groom, self.shared.meshes(self.target));
        bind.curves = self.curves;
        bind.scale = self.scale;
        bind.rotate_x = self.rotate_x;
        bind.time = self.time;
        bind.color = self.color;
        bind.width = self.width;
        bind.replace = self.replace;
        bind.simulate = self.shared.simulate;
        let report = bind.write(&self.shared.output, &mut PrintWarnings)?;

        report.prims.iter().for_each(|curves| suggest_flags(&curves.binding));
        let mut out = io::stdout().lock();
        report.prims.iter().try_for_each(|curves| describe(&mut out, curves))?;
        Ok(writeln!(out, "wrote {}", plain(self.shared.output.display()))?)
    }
}

fn describe(out: &mut impl Write, curves: &BoundCurves) -> io::Result<()> {
    let binding = &curves.binding;
    let distances = binding.distances();
    let [median, largest] = [distances.median, distances.largest].map(brief);
    writeln!(out, "{}", plain(curves.path))?;
    writeln!(out, "  strands  {}, bound by {}", binding.anchors.len(), binding.method)?;
    if binding.method == Method::RootUv {
        let reading = if binding.is_v_inverted { "with V inverted" } else { "as stored" };
        writeln!(out, "  uvs      fit {reading}")?;
    }
    if let Some(time) = curves.posed_at {
        writeln!(out, "  pose     as skinned at time {time}")?;
    }
    for (target, strands) in &curves.targets {
        writeln!(out, "  target   {} carries {strands}", plain(target))?;
    }
    writeln!(out, "  roots    {median} from the surface at the median, {largest} at most")?;

    let listed: Vec<_> = binding.failed.iter().take(MAX_LISTED).map(u32::to_string).collect();
    let more = if binding.failed.len() > MAX_LISTED { ", and more" } else { "" };
    match binding.failed.len() {
        0 => writeln!(out, "  failed   none"),
        count => writeln!(out, "  failed   {count}: strand {}{more}", listed.join(", ")),
    }
}

/// Names the flags that would put a groom on its targets, if it is off them and any would.
fn suggest_flags(binding: &Binding) {
    if let Some((scale, degrees)) = binding.misfit.and_then(|misfit| misfit.remedy) {
        let scale = if scale == 1.0 { String::new() } else { format!(" --scale {scale}") };
        let rotation =
            if degrees == 0.0 { String::new() } else { format!(" --rotate-x {degrees}") };
        terminal::note(format_args!("to fit it, bind again with{scale}{rotation}"));
    }
}
