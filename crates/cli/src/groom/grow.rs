//! `primrow groom grow`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use primrow::author::{self, Density};
use primrow::glam::Vec3;

use super::{PrintWarnings, Shared, brief};
use crate::parse;
use crate::terminal::plain;

/// Grows fur on meshes, and writes a scene with both
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow groom grow fox.usdz --strands 100000 -o furry.usda
  primrow groom grow head.obj --strands 20000 --density beard.png --length 0.03 -o beard.usda")]
pub struct Grow {
    /// The meshes: a USD, Alembic, glTF or OBJ file
    surface: PathBuf,
    /// The number of strands
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    strands: u32,
    /// The same seed grows the same fur
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    look: Look,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Look")]
struct Look {
    /// Where fur grows, from 0 to 1: a primvar's name, or a PNG or JPEG over the mesh's UVs
    #[arg(long, value_name = "MAP")]
    density: Option<PathBuf>,
    /// The mean length, in the scene's units [default: by the size of the meshes]
    #[arg(long, value_parser = parse::positive)]
    length: Option<f64>,
    /// The width at the root [default: enough to cover the meshes]
    #[arg(long, value_parser = parse::positive)]
    width: Option<f64>,
    /// The control points of each strand
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(2..=1024))]
    points: u32,
    /// How far strands bend downward, from 0 to 1
    #[arg(long, default_value_t = 0.4, value_parser = parse::share)]
    droop: f32,
    /// How far strands stray from each other, from 0 to 1
    #[arg(long, default_value_t = 0.25, value_parser = parse::share)]
    frizz: f32,
    /// How far tips gather into tufts, from 0 to 1
    #[arg(long, default_value_t = 0.5, value_parser = parse::share)]
    clump: f32,
    /// A linear colour [default: the mesh's material or colour at each root]
    #[arg(long, value_name = "R,G,B", value_parser = parse::color)]
    color: Option<Vec3>,
}

impl Grow {
    pub fn run(self) -> Result<()> {
        let Self { surface, strands, seed, shared, look } = self;
        let mut grow = author::Grow::new(shared.meshes(surface), strands);
        grow.seed = seed;
        grow.density = look.density.map_or(Density::Even, density_named);
        grow.length = look.length;
        grow.width = look.width;
        grow.points = look.points;
        grow.droop = look.droop;
        grow.frizz = look.frizz;
        grow.clump = look.clump;
        grow.color = look.color;
        grow.simulate = shared.simulate;
        let report = grow.write(&shared.output, &mut PrintWarnings)?;

        let mut out = io::stdout().lock();
        for fur in &report.prims {
            writeln!(out, "{}: {} strands on {}", plain(fur.path), fur.strands, plain(fur.target))?;
        }
        writeln!(out, "length {}, width {}", brief(report.length), brief(report.width))?;
        Ok(writeln!(out, "wrote {}", plain(shared.output.display()))?)
    }
}

/// A name with an extension is an image's, and any other a primvar's.
fn density_named(name: PathBuf) -> Density {
    match name.extension() {
        Some(_) => Density::Image(name),
        None => Density::Primvar(name.to_string_lossy().trim_start_matches("primvars:").into()),
    }
}
