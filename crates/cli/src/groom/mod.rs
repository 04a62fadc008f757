//! `primrow groom`.

mod bind;
mod grow;

use std::path::PathBuf;

use anyhow::Result;
use primrow::author::{Meshes, Monitor};
use primrow::scene::Path;

use crate::{parse, terminal};

/// Binds hair to meshes, or grows it on them
#[derive(clap::Subcommand)]
pub enum Groom {
    Bind(bind::Bind),
    Grow(grow::Grow),
}

impl Groom {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Bind(command) => command.run(),
            Self::Grow(command) => command.run(),
        }
    }
}

/// What both commands take.
#[derive(clap::Args)]
struct Shared {
    /// The scene to write, as text or as a smaller .usdc
    #[arg(short, long, value_name = "OUT.usda", value_parser = parse::layer_name)]
    output: PathBuf,
    /// A mesh that carries the hair, or a prim above some; may be given several times [default: all]
    #[arg(long, value_name = "/Prim", value_parser = parse::prim)]
    mesh: Vec<Path>,
    /// Lets the hair swing under gravity and motion
    #[arg(long)]
    simulate: bool,
    /// A sphere, capsule or mesh of SURFACE that simulated hair stays out of; may be given several times
    #[arg(long, value_name = "/Prim", value_parser = parse::prim)]
    collider: Vec<Path>,
    /// Selects a variant of SURFACE; may be given several times
    #[arg(long, value_name = "/Prim:set=choice", value_parser = parse::variant)]
    variant: Vec<(Path, String, String)>,
    /// The size of a unit [default: that of the USD input, else 1]
    #[arg(long, value_name = "METRES", value_parser = parse::positive)]
    meters_per_unit: Option<f64>,
}

impl Shared {
    fn meshes(&self, file: PathBuf) -> Meshes {
        let mut meshes = Meshes::of(file);
        meshes.prims.clone_from(&self.mesh);
        meshes.colliders.clone_from(&self.collider);
        meshes.variants.clone_from(&self.variant);
        meshes.meters_per_unit = self.meters_per_unit;
        meshes
    }
}

/// Prints every warning as it comes.
struct PrintWarnings;

impl Monitor for PrintWarnings {
    fn warn(&mut self, prim: Path, message: &str) {
        terminal::note(format_args!("warning: {prim}: {}", terminal::with_flag(message)));
    }
}

/// A length to three significant digits.
fn brief(length: f32) -> String {
    let rounded: f32 = format!("{length:.2e}").parse().unwrap_or(length);
    if rounded == 0.0 || rounded >= 1e-5 { rounded.to_string() } else { format!("{rounded:e}") }
}
