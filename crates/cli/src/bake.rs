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
  primrow bake shot.usda --frames 1001:1048:0.5 -o cache/baked.usda
  primrow bake shot.usda --clip-frames 100 --clip 3 -o cache/baked.usda")]
pub struct Bake {
    /// A USD, Alembic or glTF file
    file: PathBuf,
    /// The layer to write, as text or as a smaller .usdc. It names FILE as its sublayer
    #[arg(short, long, value_name = "OUT.usda", value_parser = parse::layer_name)]
    output: PathBuf,
    /// A range of time codes; both ends count [default: each frame of the scene]
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true)]
    frames: Option<Frames>,
    /// Stores the frames beside the layer, in value clips of this many each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    clip_frames: Option<u32>,
    /// Writes only this clip, counted from 1. The layer itself comes with the first
    #[arg(long, value_name = "K", requires = "clip_frames")]
    clip: Option<u32>,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Bake {
    pub fn run(self) -> Result<()> {
        let options = self.scene.open_options(self.frames.map(|frames| frames.time(0)));
        let open = || author::Bake::open(&self.file, &options);
        let (mut bake, device) = self.scene.device.open_during(open)?;
        bake.frames = self.frames;
        bake.clip_frames = self.clip_frames;
        bake.clip = self.clip;
        bake.setup = self.scene.setup();
        let report = bake.write(&self.output, &device, &mut Progress::default())?;

        if report.prims == 0 {
            terminal::note(format_args!("warning: nothing in {} is deformed", self.file.display()));
        }
        let file = if self.clip.is_some() { &report.files[0] } else { &self.output };
        let frames = report.frames.count();
        let extent = match (self.clip, report.clips) {
            (Some(clip), clips) => format!("clip {clip} of {clips}"),
            (None, 0) => format!("{frames} frames"),
            (None, clips) => format!("{frames} frames in {clips} clips"),
        };
        let file = terminal::plain(file.display());
        Ok(writeln!(io::stdout(), "wrote {file}: {} prims, {extent}", report.prims)?)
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
