//! `primrow bench hair` and `blend`.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use primrow::bridge::geometry::MAX_POINTS;
use primrow_benches::{blend, hair, simulation};

use super::report::ReportFlags;
use crate::flags::DeviceFlags;
use crate::parse;

/// Times hair on a bending scalp of 100,000 faces, beside a plain copy of its points
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow bench hair --strands 1000000 --points 16
  primrow bench hair --strands 1000000 --points 16 --guides 16000
  primrow bench hair --strands 10000,100000,1000000 --points 8:24 --plot hair.svg")]
pub struct Hair {
    /// The strands in all; several sizes make a sweep
    #[arg(long, value_name = "N[,N...]", default_value = "100000", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    strands: Vec<u32>,
    /// The points of each strand, or their least and greatest number
    #[arg(long, value_name = "P[:MAX]", default_value = "16", value_parser = parse::point_counts)]
    points: RangeInclusive<u32>,
    /// The prims that share the strands
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100_000))]
    grooms: u32,
    /// Instead simulates this many guides on a head, and makes the strands from them
    #[arg(long, value_name = "N", conflicts_with = "grooms", value_parser = value_parser!(u32).range(6..=1_000_000))]
    guides: Option<u32>,
    /// With --guides: the strands are authored, and the guides drive them
    #[arg(long, requires = "guides")]
    dense: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Hair {
    pub fn run(self) -> Result<()> {
        for &strands in &self.strands {
            let points = u64::from(strands) * u64::from(*self.points.end());
            ensure!(
                points <= MAX_POINTS as u64,
                "{points} points are too many: the most is {MAX_POINTS}"
            );
        }
        let device = self.device.open()?;
        if let Some(guides) = self.guides {
            let points = *self.points.end();
            let is_dense = self.dense;
            ensure!(points == *self.points.start(), "with --guides, give --points one number");
            let results = self.strands.iter().map(|&strands| {
                simulation::measure(
                    &device,
                    &simulation::Groom { guides, strands, points, is_dense },
                )
            });
            return self.report.print(&results.collect::<Result<Vec<_>, _>>()?, "strands");
        }
        let results = self.strands.iter().map(|&strands| {
            let points = self.points.clone();
            let grooms = self.grooms.min(strands);
            hair::measure(&device, &hair::Fur { strands, points, grooms })
        });
        self.report.print(&results.collect::<Result<Vec<_>, _>>()?, "strands")
    }
}

/// Times a blend under an animated ramp, beside a plain copy of the bytes that it moves
#[derive(Args)]
#[command(after_help = "Example:\n  primrow bench blend --points 10000000")]
pub struct Blend {
    /// The points; several sizes make a sweep
    #[arg(long, value_name = "N[,N...]", default_value = "1000000", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=100_000_000))]
    points: Vec<u32>,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Blend {
    pub fn run(self) -> Result<()> {
        let device = self.device.open()?;
        let results = self.points.iter().map(|&points| blend::measure(&device, points));
        self.report.print(&results.collect::<Result<Vec<_>, _>>()?, "points")
    }
}
