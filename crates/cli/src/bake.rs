//! `primrow bake`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::ProgressBar;
use primrow::author::{self, Frames, Monitor};
use primrow::scene::Path;

use crate::flags::SceneFlags;
use crate::parse;
use crate::terminal::{self, WarningLog};

/// Writes a layer over a scene with its deformed points, which any USD program shows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow bake shot.usda -o baked.usda
  primrow bake shot.usda --frames 1001:1048:0.5 -o cache/baked.usda")]
pub struct Bake {
    /// A USD, Alembic or glTF file
    file: PathBuf,
    /// The layer to write, as text or as a smaller .usdc. It names FILE as its sublayer
    #[arg(short, long, value_name = "OUT.usda", value_parser = parse::layer_name)]
    output: PathBuf,
    /// A range of time codes; both ends count [default: each frame of the scene]
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true)]
    frames: Option<Frames>,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Bake {
    pub fn run(self) -> Result<()> {
        let options = self.scene.open_options(self.frames.map(|frames| frames.time(0)));
        let open = || author::Bake::open(&self.file, &options);
        let (mut bake, device) = self.scene.device.open_during(open)?;
        bake.frames = self.frames;
        bake.setup = self.scene.setup();
        let report = bake.write(&self.output, &device, &mut Progress::default())?;

        if report.prims == 0 {
            terminal::note(format_args!("warning: nothing in {} is deformed", self.file.display()));
        }
        let output = terminal::plain(self.output.display());
        let frames = report.frames.count();
        Ok(writeln!(io::stdout(), "wrote {output}: {} prims, {frames} frames", report.prims)?)
    }
}

/// Shows a bar for the frames, with the warnings above it.
#[derive(Default)]
struct Progress {
    bar: Option<ProgressBar>,
    warnings: WarningLog,
}

impl Monitor for Progress {
    fn warn(&mut self, prim: Path, message: &str) {
        let bar = self.bar.clone().unwrap_or_else(ProgressBar::hidden);
        bar.suspend(|| self.warnings.print(format_args!("{prim}: {message}")));
    }

    fn progress(&mut self, done: u32, total: u32) -> ControlFlow<()> {
        self.bar.get_or_insert_with(|| terminal::progress_bar(total)).set_position(done.into());
        ControlFlow::Continue(())
    }
}
