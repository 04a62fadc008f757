//! `primrow inspect`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use primrow::render::{Extent, Renderer};
use primrow::runtime::{Draw, ShapeKind};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::flags::SceneFlags;
use crate::parse;
use crate::session::Session;
use crate::terminal::plain;

/// Playing from further away than this takes longer steps than one time code.
const MAX_STEPS: f64 = 1000.0;

/// The most draws that the summary lists by name.
const MAX_LISTED: usize = 20;

/// Says what is on the GPU
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow inspect scene.usdz
  primrow inspect scene.usdc --from 1 --time 24.5 --json --geometry")]
pub struct Inspect {
    /// A USD, .hair, .tfx or OBJ file
    file: PathBuf,
    /// The time code [default: the scene's start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse::finite)]
    time: Option<f64>,
    /// Loads at this time, and then plays to --time
    #[arg(long, value_name = "T0", allow_hyphen_values = true, value_parser = parse::finite)]
    from: Option<f64>,
    /// Prints every draw and warning as JSON
    #[arg(long)]
    json: bool,
    /// Adds points, triangles and counts, read back from the device, in world space
    #[arg(long, requires = "json")]
    geometry: bool,
    #[command(flatten)]
    scene: SceneFlags,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let mut session = Session::open(&self.file, &self.scene, self.from.or(self.time))?;
        let time = self.time.unwrap_or(session.file.timeline().start);
        // It draws nothing, but knows which prims, lights and textures a picture would lack.
        let mut renderer = Renderer::default();
        renderer.settings.paused = true;
        session.runtime.add_stage(renderer)?;
        session.run()?;
        for step in self.from.into_iter().flat_map(|from| steps(from, time)) {
            session.file.set_time(step);
            session.run()?;
        }

        let mut draws = session.runtime.read_draws(&mut session.submitter)?;
        draws.retain(|draw| draw.shape.kind != ShapeKind::Mesh || !draw.shape.triangles.is_empty());
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            let warnings = session.runtime.bridge().warnings().list();
            let report = Report {
                time,
                draws: draws.iter().map(|draw| Entry(draw, self.geometry)).collect(),
                warnings: warnings
                    .into_iter()
                    .map(|w| Warning { path: w.path.to_string(), message: w.message })
                    .collect(),
            };
            serde_json::to_writer(&mut out, &report).map_err(io::Error::from)?;
            writeln!(out)?;
        } else {
            summarise(&mut out, &session, time, &draws)?;
        }
        Ok(out.flush()?)
    }
}

/// The times after `from`, up to and including `to`.
fn steps(from: f64, to: f64) -> impl Iterator<Item = f64> {
    let count = (to - from).abs().ceil().min(MAX_STEPS);
    let between = (1..count as u32).map(move |step| from + (to - from) * f64::from(step) / count);
    between.chain([to])
}

fn kind_name(kind: ShapeKind) -> &'static str {
    match kind {
        ShapeKind::Curves => "curves",
        ShapeKind::Points => "points",
        _ => "mesh",
    }
}

#[derive(Serialize)]
struct Report<'a> {
    time: f64,
    draws: Vec<Entry<'a>>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Warning {
    path: String,
    message: String,
}

/// A draw, and whether its geometry is wanted. That is made as it is written, one draw at a time.
struct Entry<'a>(&'a Draw, bool);

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(draw, geometry) = self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("path", &format_args!("{}", draw.path))?;
        map.serialize_entry("kind", kind_name(draw.shape.kind))?;
        if *geometry {
            let points: Vec<_> = draw.world_points().map(|point| point.to_array()).collect();
            map.serialize_entry("points", &points)?;
            match draw.shape.kind {
                ShapeKind::Mesh => {
                    map.serialize_entry("triangles", &Vec::from_iter(draw.world_triangles()))?
                }
                ShapeKind::Curves => map.serialize_entry("counts", &draw.shape.counts)?,
                _ => {}
            }
        }
        map.end()
    }
}

fn summarise(out: &mut impl Write, session: &Session, time: f64, draws: &[Draw]) -> io::Result<()> {
    let runtime = &session.runtime;
    let timeline = session.file.timeline();
    let total = |count: fn(&Draw) -> usize| draws.iter().map(count).sum::<usize>();
    writeln!(out, "device     {}", plain(runtime.gpu().device().name()))?;
    writeln!(out, "time       {time} of {} to {}", timeline.start, timeline.end)?;
    writeln!(out, "prims      {}", runtime.bridge().prims().count())?;
    writeln!(out, "draws      {}", draws.len())?;
    writeln!(out, "triangles  {}", total(|draw| draw.shape.triangles.len()))?;
    writeln!(out, "curves     {}", total(|draw| draw.shape.counts.len()))?;
    writeln!(out, "points     {}", total(|draw| draw.shape.points.len()))?;
    writeln!(out, "memory     {:.1} MB", runtime.gpu().usage().bytes as f64 / 1e6)?;
    let extents = draws.iter().map(|draw| Extent::placed(&draw.row, draw.shape.bounds));
    if let Some(Extent { min, max }) = extents.reduce(Extent::union) {
        writeln!(out, "bounds     {min:.3} to {max:.3}")?;
    }
    writeln!(out, "warnings   {}\n", runtime.bridge().warnings().list().len())?;

    for draw in draws.iter().take(MAX_LISTED) {
        let kind = kind_name(draw.shape.kind);
        let points = draw.shape.points.len();
        writeln!(out, "{kind:6} {points:9} points  {}", plain(draw.path))?;
    }
    match draws.len().saturating_sub(MAX_LISTED) {
        0 => Ok(()),
        rest => writeln!(out, "and {rest} more, which --json lists"),
    }
}
