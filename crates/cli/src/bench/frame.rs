//! `primrow bench frame`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, value_parser};
use primrow::bridge::geometry::MAX_POINTS;
use primrow::render::Settings;
use primrow_benches::{frame, head};

use super::report::ReportFlags;
use crate::flags::{SceneFlags, TextureFlags};
use crate::parse;

const MAX_STRANDS: i64 = MAX_POINTS as i64 / head::POINTS as i64;

/// Times whole frames as `render` draws them: deformed, lit and shadowed, with nothing read back
#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true).args(["file", "strands"])))]
#[command(after_help = "\
Examples:
  primrow bench frame shot.usdc
  primrow bench frame --strands 1000000
  primrow bench frame --strands 10000,100000,1000000 --all-strands --plot frame.svg")]
pub struct Frame {
    /// A scene file
    pub file: Option<PathBuf>,
    /// A generated head of long hair instead of a file; several sizes make a sweep
    #[arg(long, value_name = "N[,N...]", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=MAX_STRANDS))]
    strands: Vec<u32>,
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse::size)]
    size: [u32; 2],
    /// Turns off all shadows
    #[arg(long)]
    no_shadows: bool,
    /// Draws every strand, however small its groom is in the picture
    #[arg(long)]
    all_strands: bool,
    #[command(flatten)]
    textures: TextureFlags,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Frame {
    pub fn run(self) -> Result<()> {
        let device = self.scene.device.open()?;
        let setup = self.scene.setup();
        let mut settings = Settings::new(self.size);
        settings.shadows = !self.no_shadows;
        settings.all_strands = self.all_strands;
        settings.texture_budget = self.textures.budget();

        if let Some(file) = &self.file {
            let options = self.scene.open_options(None);
            let result = frame::file(&device, &setup, file, &options, settings)?;
            return self.report.print(&[result], "strands");
        }
        let measure = |&strands| frame::head(&device, &setup, strands, settings.clone());
        let results = self.strands.iter().map(measure).collect::<Result<Vec<_>, _>>()?;
        self.report.print(&results, "strands")
    }
}
