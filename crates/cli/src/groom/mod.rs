//! `primrow groom`.

mod bind;
mod density;
mod grow;
mod input;
mod scene;

use std::path::PathBuf;

use anyhow::Result;
use primrow::scene::Path;

use crate::layer;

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
    /// The scene to write
    #[arg(short, long, value_name = "OUT.usda", value_parser = layer::text_layer)]
    output: PathBuf,
    /// A mesh that carries the hair, or a prim above some; may be given several times [default: all]
    #[arg(long, value_name = "/Prim", value_parser = prim_path)]
    mesh: Vec<Path>,
    /// Lets the hair swing under gravity and motion
    #[arg(long)]
    simulate: bool,
    /// The size of a unit [default: that of the USD input, else 1]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    meters_per_unit: Option<f64>,
}

fn prim_path(text: &str) -> Result<Path, String> {
    text.starts_with('/').then(|| Path::new(text)).ok_or_else(|| "start it with a /".into())
}

fn positive(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (1e-9..=1e9).contains(number));
    number.ok_or_else(|| "it is not a number from 1e-9 to 1e9".into())
}

/// A length to three significant digits.
fn brief(length: f32) -> String {
    let rounded: f32 = format!("{length:.2e}").parse().unwrap_or(length);
    if rounded == 0.0 || rounded >= 1e-5 { rounded.to_string() } else { format!("{rounded:e}") }
}
