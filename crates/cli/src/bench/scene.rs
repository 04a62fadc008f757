//! `primrow bench load` and `update`: of a file, or of generated prims.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use primrow_benches::{Cubes, load, update};

use super::report::ReportFlags;
use crate::flags::SceneFlags;
use crate::parse;

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).args(["file", "prims"])))]
pub struct Subject {
    /// A scene file
    pub file: Option<PathBuf>,
    /// Generated cubes instead of a file; several sizes make a sweep
    #[arg(long, value_name = "N[,N...]", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=20_000_000))]
    prims: Vec<u32>,
    /// Gives each cube points of its own
    #[arg(long, conflicts_with = "file")]
    distinct: bool,
}

impl Subject {
    fn sizes(&self) -> impl Iterator<Item = Cubes> {
        self.prims.iter().map(|&count| Cubes { count, distinct: self.distinct })
    }
}

/// Times loading a scene onto the device
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow bench load scene.usdc
  primrow bench load --prims 10000,100000,1000000 --plot load.svg")]
pub struct Load {
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Load {
    pub fn run(self) -> Result<()> {
        let device = self.scene.device.open()?;
        let setup = self.scene.setup();
        if let Some(file) = &self.subject.file {
            let result = load::file(&device, &setup, file, &self.scene.open_options(None))?;
            return self.report.print(&[result], "prims");
        }
        let results = self.subject.sizes().map(|cubes| load::cubes(&device, &setup, cubes));
        self.report.print(&results.collect::<Result<Vec<_>, _>>()?, "prims")
    }
}

/// Times frames in which a scene moves, and frames in which it doesn't
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow bench update scene.usdc
  primrow bench update --prims 10000,100000,1000000 --dirty 1000 --plot update.svg")]
pub struct Update {
    #[command(flatten)]
    pub subject: Subject,
    /// The share of the cubes that move in each frame, or, above 1, their number
    #[arg(long, value_name = "SHARE", default_value = "0.01", conflicts_with = "file", value_parser = parse::share_or_count)]
    dirty: f64,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Update {
    pub fn run(self) -> Result<()> {
        let device = self.scene.device.open()?;
        let setup = self.scene.setup();
        if let Some(file) = &self.subject.file {
            let result = update::file(&device, &setup, file, &self.scene.open_options(None))?;
            return self.report.print(&[result], "prims");
        }
        let measure =
            |cubes: Cubes| update::cubes(&device, &setup, cubes, moving(self.dirty, cubes.count));
        let results = self.subject.sizes().map(measure);
        self.report.print(&results.collect::<Result<Vec<_>, _>>()?, "prims")
    }
}

/// How many of `count` cubes `--dirty` moves.
pub fn moving(dirty: f64, count: u32) -> u32 {
    (if dirty > 1.0 { dirty } else { dirty * f64::from(count) }).round() as u32
}
