//! `primrow inspect`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use primrow::render::{Extent, Renderer};
use primrow::runtime::{Draw, DrawSummary, ShapeKind};
use primrow::{Path, Runtime};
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
    /// A USD, Alembic, glTF, .hair, .tfx or OBJ file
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

        let Session { runtime, submitter, .. } = &mut session;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.geometry {
            let mut draws = runtime.read_draws(submitter)?;
            draws.retain(|it| it.shape.kind != ShapeKind::Mesh || !it.shape.triangles.is_empty());
            write_json(&mut out, runtime, time, draws.iter().map(WithGeometry).collect())?;
        } else {
            let mut draws = runtime.read_draw_summaries(submitter)?;
            draws.retain(|it| it.kind != ShapeKind::Mesh || it.triangles > 0);
            match self.json {
                true => write_json(&mut out, runtime, time, draws.iter().map(Brief::of).collect())?,
                false => summarise(&mut out, &session, time, &draws)?,
            }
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

fn write_json(
    out: &mut impl Write,
    runtime: &Runtime,
    time: f64,
    draws: Vec<impl Serialize>,
) -> io::Result<()> {
    let warnings = runtime.bridge().warnings().list().into_iter();
    let warnings = warnings.map(|it| Warning { path: it.path.to_string(), message: it.message });
    serde_json::to_writer(&mut *out, &Report { time, draws, warnings: warnings.collect() })?;
    writeln!(out)
}

#[derive(Serialize)]
struct Report<Entry> {
    time: f64,
    draws: Vec<Entry>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Warning {
    path: String,
    message: String,
}

/// A draw with no geometry.
#[derive(Serialize)]
struct Brief {
    #[serde(serialize_with = "as_text")]
    path: Path,
    kind: &'static str,
}

impl Brief {
    fn of(draw: &DrawSummary) -> Self {
        Self { path: draw.path, kind: kind_name(draw.kind) }
    }
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(path)
}

/// A draw whose geometry is taken to world space as it is written, one draw at a time.
struct WithGeometry<'a>(&'a Draw);

impl Serialize for WithGeometry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(draw) = self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("path", &format_args!("{}", draw.path))?;
        map.serialize_entry("kind", kind_name(draw.shape.kind))?;
        let points: Vec<_> = draw.world_points().map(|point| point.to_array()).collect();
        map.serialize_entry("points", &points)?;
        match draw.shape.kind {
            ShapeKind::Mesh => {
                map.serialize_entry("triangles", &Vec::from_iter(draw.world_triangles()))?
            }
            ShapeKind::Curves => map.serialize_entry("counts", &draw.shape.counts)?,
            _ => {}
        }
        map.end()
    }
}

fn summarise(
    out: &mut impl Write,
    session: &Session,
    time: f64,
    draws: &[DrawSummary],
) -> io::Result<()> {
    let runtime = &session.runtime;
    let timeline = session.file.timeline();
    let total = |count: fn(&DrawSummary) -> usize| draws.iter().map(count).sum::<usize>();
    writeln!(out, "device     {}", plain(runtime.gpu().device().name()))?;
    writeln!(out, "time       {time} of {} to {}", timeline.start, timeline.end)?;
    writeln!(out, "prims      {}", runtime.bridge().prims().count())?;
    writeln!(out, "draws      {}", draws.len())?;
    writeln!(out, "triangles  {}", total(|draw| draw.triangles))?;
    writeln!(out, "curves     {}", total(|draw| draw.curves))?;
    writeln!(out, "points     {}", total(|draw| draw.points))?;
    writeln!(out, "memory     {:.1} MB", runtime.gpu().usage().bytes as f64 / 1e6)?;
    let extents = draws.iter().map(|draw| Extent::placed(&draw.row, draw.bounds));
    if let Some(Extent { min, max }) = extents.reduce(Extent::union) {
        writeln!(out, "bounds     {min:.3} to {max:.3}")?;
    }
    writeln!(out, "warnings   {}\n", runtime.bridge().warnings().list().len())?;

    for draw in draws.iter().take(MAX_LISTED) {
        let kind = kind_name(draw.kind);
        let points = draw.points;
        writeln!(out, "{kind:6} {points:9} points  {}", plain(draw.path))?;
    }
    match draws.len().saturating_sub(MAX_LISTED) {
        0 => Ok(()),
        rest => writeln!(out, "and {rest} more, which --json lists"),
    }
}
