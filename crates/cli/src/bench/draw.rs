//! `primrow bench draw`.

use anyhow::Result;
use primrow_benches::draw;

use super::report::ReportFlags;
use super::scene::moving;
use crate::flags::DeviceFlags;
use crate::parse;

/// Times updating, culling and drawing cubes, beside a bare instanced draw of them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow bench draw
  primrow bench draw --prims 10000,100000,1000000 --plot draw.svg")]
pub struct Draw {
    /// The number of cubes; several make a sweep
    #[arg(long, value_name = "N[,N...]", default_value = "1000000", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=20_000_000))]
    prims: Vec<u32>,
    /// The share of the cubes that move in each frame, or, above 1, their number
    #[arg(long, value_name = "SHARE", default_value = "0.01", value_parser = parse::share_or_count)]
    dirty: f64,
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse::size)]
    size: [u32; 2],
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Draw {
    pub fn run(self) -> Result<()> {
        let device = self.device.open()?;
        let measure = |&count| draw::cubes(&device, count, moving(self.dirty, count), self.size);
        self.report.print(&self.prims.iter().map(measure).collect::<Result<Vec<_>, _>>()?, "prims")
    }
}
