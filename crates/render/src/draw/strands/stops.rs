//! The memory and the dispatches of `strands/stops.wgsl`.

use std::ops::Range;

use foldhash::HashMap;
use primrow_bridge::Bridge;
use primrow_gpu::{Address, Block, Compute, Frame, Gpu, Result, Threads, Use};
use primrow_scene::Path;
use primrow_shaders::record;

use crate::draw::bins::Bins;
use crate::draw::fit;
use crate::draw::globals::Scene;
use crate::draw::networks::Compiled;

record!(struct StopRun, "strands/stops.wgsl");

const TOPIC: &str = "strand materials";

/// No segment is drawn in more pieces.
const MOST_STEPS: u32 = 32;
/// The steps are halved until there are no more stops than this: two for each pixel of 1920×1080.
const STOP_BUDGET: u64 = 4 << 20;
/// With one step each, these take 256 MB.
const MAX_SEGMENTS: u64 = 32 << 20;

/// What the stops of one shape take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StopNeeds {
    pub bin: u32,
    pub segments: u32,
    pub is_points: bool,
}

impl StopNeeds {
    fn stops(&self, steps: u32) -> u64 {
        u64::from(self.segments) * u64::from(if self.is_points { 1 } else { steps + 1 })
    }
}

/// The rows of one bin.
struct Batch {
    bin: u32,
    runs: Range<u32>,
    stops: u32,
}

#[derive(Default)]
pub(crate) struct Stops {
    /// By shape.
    needs: HashMap<u32, StopNeeds>,
    is_past_limit: bool,
    /// The rows that the rest was made for, by their bins.
    rows: Vec<(u32, StopNeeds)>,
    steps: u32,
    batches: Vec<Batch>,
    runs: Block,
    values: Block,
    /// For each row of the scene, the address of its stops.
    by_row: Block,
}

impl Stops {
    /// Takes the shape of each row that has stops, with what those take.
    pub fn follow(&mut self, bridge: &mut Bridge, shapes: impl Iterator<Item = (u32, StopNeeds)>) {
        self.needs.clear();
        let mut segments = 0;
        for (shape, needs) in shapes {
            self.needs.insert(shape, needs);
            segments += u64::from(needs.segments);
        }
        let is_past_limit = segments > MAX_SEGMENTS;
        if is_past_limit {
            self.needs.clear();
        }
        if std::mem::replace(&mut self.is_past_limit, is_past_limit) != is_past_limit {
            let warning = is_past_limit.then(|| {
                format!(
                    "materials give {segments} segments and points their opacity or displacement, \
                     past the limit of {MAX_SEGMENTS}, so those are opaque and not displaced"
                )
            });
            bridge.warnings_mut().set(Path::ROOT, TOPIC, warning);
        }
    }

    /// Makes room. `rows` are those of curves and points with their shapes, among `row_count` in all.
    pub fn sync(
        &mut self,
        gpu: &Gpu,
        rows: impl Iterator<Item = (u32, u32)>,
        row_count: u32,
    ) -> Result<()> {
        let rows = rows.take_while(|_| !self.needs.is_empty());
        let rows = rows.filter_map(|(row, shape)| Some((row, *self.needs.get(&shape)?)));
        let mut rows: Vec<_> = rows.filter(|(_, needs)| needs.segments > 0).collect();
        rows.sort_by_key(|(_, needs)| needs.bin);
        fit(gpu, &mut self.by_row, if rows.is_empty() { 0 } else { row_count })?;
        if rows == self.rows {
            return Ok(());
        }

        let total = |steps| rows.iter().map(|(_, needs)| needs.stops(steps)).sum::<u64>();
        let mut steps = MOST_STEPS;
        while steps > 1 && total(steps) > STOP_BUDGET {
            steps /= 2;
        }
        fit(gpu, &mut self.values, total(steps) as u32)?;

        let mut runs = Vec::new();
        let mut end = self.values.address();
        self.batches.clear();
        for alike in rows.chunk_by(|a, b| a.1.bin == b.1.bin) {
            let first_run = runs.len() as u32;
            let first_stop = end;
            for &(row, needs) in alike {
                let first = end;
                end += needs.stops(steps) as u32;
                runs.push(StopRun { first, end, row });
            }
            let runs = first_run..runs.len() as u32;
            self.batches.push(Batch { bin: alike[0].1.bin, runs, stops: end - first_stop });
        }
        self.runs = gpu.upload(&runs)?;
        self.steps = if rows.is_empty() { 0 } else { steps };
        self.rows = rows;
        Ok(())
    }

    pub fn address(&self) -> Address {
        self.by_row.address()
    }

    /// Those between the stops of a segment; 0 if no row has any.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// A row whose shader isn't ready is left with none.
    pub(in crate::draw) fn evaluate(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        bins: &Bins,
    ) -> Result<()> {
        if self.batches.is_empty() {
            return Ok(());
        }
        frame.zero(&self.by_row, scene.row_count)?;
        for batch in &self.batches {
            let Some(bin) = bins.get(batch.bin) else { continue };
            let Some(Compiled::Strands { stops: kernel, .. }) = bins.compiled(bin) else {
                continue;
            };
            let textures = bin.network_textures.as_ref();
            if bins.waits || bins.note_ready(frame.prepare(kernel, textures)?) {
                let threads = Threads::AtLeast(batch.stops);
                let work = Compute { kernel, textures, threads, uses: &[Use::HEAP_WRITTEN] };
                let runs =
                    self.runs.address() + batch.runs.start * (size_of::<StopRun>() / 4) as u32;
                frame.compute(
                    &work,
                    &Scene { batch: runs, step: batch.runs.len() as u32, ..*scene },
                )?;
            }
        }
        Ok(())
    }
}
