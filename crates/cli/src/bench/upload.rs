//! `primrow bench upload`.

use anyhow::Result;
use primrow_benches::upload;

use super::report::ReportFlags;
use crate::flags::DeviceFlags;

/// Times each way of uploading a table's dirty rows, and the automatic choice among them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow bench upload
  primrow bench upload --rows 100000 --plot upload.svg")]
pub struct Upload {
    /// The rows of the table, 64 bytes each
    #[arg(long, value_name = "N", default_value = "262144", value_parser = clap::value_parser!(u32).range(1..=4_000_000))]
    rows: u32,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Upload {
    pub fn run(self) -> Result<()> {
        self.report.print(&[upload::measure(&self.device.open()?, self.rows)?], "dirty")
    }
}
