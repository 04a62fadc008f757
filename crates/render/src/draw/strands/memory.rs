//! The memory in which strands are drawn. It follows the picture's size, and not their number.

use std::mem::offset_of;

use primrow_gpu::{Address, Block, Gpu, Result};
use primrow_shaders::{constant, record};

use crate::draw::globals::View;
use crate::draw::{Shot, fit};

record!(pub struct StrandFrame, "strands/frame.wgsl");
record!(struct StrandJob, "strands/frame.wgsl");
record!(struct StrandCounters, "strands/frame.wgsl");
record!(struct MapView, "strands/shadow_map.wgsl");

const JOBS_PER_GROUP: u32 = constant!(JOBS_PER_GROUP, "strands/frame.wgsl");
const QUEUE_ENTRIES: u32 = constant!(QUEUE_ENTRIES, "strands/draw.wgsl");
const GATE_WORDS: u32 = constant!(GATE_WORDS, "strands/samples.wgsl");
const LAYER_WORDS: u32 = constant!(LAYER_WORDS, "strands/samples.wgsl");
const SAMPLE_TILE: u32 = constant!(SAMPLE_TILE, "strands/samples.wgsl");
const SKY_MAPS: u32 = constant!(SKY_MAPS, "strands/shadow_map.wgsl");
const SKY_SHRINK: u32 = constant!(SKY_SHRINK, "strands/shadow_map.wgsl");
const LIGHT_SLICES: u32 = constant!(LIGHT_SLICES, "strands/shadow_map.wgsl");
const SKY_SLICES: u32 = constant!(SKY_SLICES, "strands/shadow_map.wgsl");

/// The sky's maps together have the texels of this many lights'.
const SKY_AS_LIGHTS: u32 = SKY_MAPS / (SKY_SHRINK * SKY_SHRINK);

/// The texels of all shadow maps together, at 16 bytes each.
const MAP_TEXELS: u32 = 520_000;
/// Those of one light, whose slices then fit where the samples of a 1920×1080 picture lie.
const LIGHT_TEXELS: u32 = 200_000;
/// A map has a texel for this many pixels across, but no fewer than `LEAST_MAP_SIDE`. From that
/// side up its slices limit what it resolves, so hair is as dark in a thumbnail as in a poster.
const PIXELS_PER_TEXEL: u32 = 4;
const LEAST_MAP_SIDE: u32 = 192;

/// A command for no workgroups, and two counts.
const EMPTY_QUEUE: [u32; 5] = [0, 1, 1, 0, 0];

const fn words<T>() -> u32 {
    (size_of::<T>() / 4) as u32
}

#[derive(Default)]
pub(super) struct Memory {
    pub frame: StrandFrame,
    /// The frame's record, and the bins' textures.
    constants: Block,
    /// The counters, and the sums of each workgroup of jobs.
    counters: Block,
    /// The jobs, and then their starts.
    jobs: Block,
    queue: Block,
    /// The gates, the layers and the horizons, or before them the slices.
    pub samples: Block,
    /// The maps' views, and then their texels.
    maps: Block,
    /// Whether the samples are those of `host/cast.wgsl`.
    is_for_shadow_maps: bool,
}

impl Memory {
    pub fn for_shadow_maps() -> Self {
        Self { is_for_shadow_maps: true, ..Self::default() }
    }

    /// Makes room for a picture, resets the counters, and returns the address of the frame's record.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        shot: &Shot,
        casters: u32,
        textures: &[u32],
    ) -> Result<Address> {
        let jobs = shot.strands.table();
        let map_parts = jobs.len.min(2);
        self.frame = StrandFrame {
            size: shot.settings.size.map(|side| side * shot.scale()),
            job_count: jobs.len,
            rows: jobs.address,
            map_side: if shot.settings.shadows { map_side(shot, casters, map_parts) } else { 0 },
            light_maps: casters,
            map_parts,
            stops: shot.strands.stops().address(),
            stop_steps: shot.strands.stops().steps(),
            ..StrandFrame::default()
        };
        self.allocate(gpu)?;

        let mut counters = StrandCounters::default();
        counters.bounds[0] = [u32::MAX; 4];
        counters.queues.fill(EMPTY_QUEUE);
        let mut initial = bytemuck::cast_slice::<_, u32>(&[counters]).to_vec();
        initial.resize(initial.len() + 4 * jobs.len.div_ceil(JOBS_PER_GROUP) as usize, 0);
        fit(gpu, &mut self.counters, initial.len() as u32)?;
        gpu.write(self.counters.address(), &initial)?;
        self.frame.counters = self.counters.address();

        fit(gpu, &mut self.constants, words::<StrandFrame>() + textures.len() as u32)?;
        self.frame.textures = self.constants.address() + words::<StrandFrame>();
        let constants = [bytemuck::cast_slice(&[self.frame]), textures].concat();
        gpu.write(self.constants.address(), &constants)?;
        Ok(self.constants.address())
    }

    /// The samples, with those that fill the last tiles.
    pub fn sample_count(&self) -> u32 {
        self.frame.size.map(|side| side.next_multiple_of(SAMPLE_TILE)).iter().product()
    }

    /// The texels of one light's map.
    pub fn light_texels(&self) -> u32 {
        self.frame.map_side * self.frame.map_side * self.frame.map_parts
    }

    /// The texels of all the sky's maps.
    pub fn sky_texels(&self) -> u32 {
        self.light_texels() * SKY_AS_LIGHTS
    }

    pub fn slice_words(&self) -> u32 {
        (self.light_texels() * LIGHT_SLICES).max(self.sky_texels() * SKY_SLICES)
    }

    /// The indirect command of `FOR_CAMERA`, `FOR_LIGHTS` or `FOR_SKY`, for one of its two kernels.
    pub fn command(&self, dispatch: u32, is_lines: bool) -> Address {
        self.counter(offset_of!(StrandCounters, commands)) + 8 * dispatch + 4 * u32::from(is_lines)
    }

    pub fn horizon_command(&self) -> Address {
        self.counter(offset_of!(StrandCounters, horizon_command))
    }

    pub fn late_command(&self) -> Address {
        self.counter(offset_of!(StrandCounters, late_command))
    }

    /// The indirect command that draws what a dispatch has queued.
    pub fn queue_command(&self, number: u32) -> Address {
        self.counter(offset_of!(StrandCounters, queues)) + EMPTY_QUEUE.len() as u32 * number
    }

    pub fn strands_drawn(&self) -> Address {
        self.counter(offset_of!(StrandCounters, strands_drawn))
    }

    fn counter(&self, offset: usize) -> Address {
        self.counters.address() + (offset / 4) as u32
    }

    fn allocate(&mut self, gpu: &Gpu) -> Result<()> {
        let StrandFrame { job_count, light_maps, .. } = self.frame;
        let job_words = job_count.saturating_mul(words::<StrandJob>());
        fit(gpu, &mut self.jobs, job_words.saturating_add(4 * (job_count + 1)))?;
        fit_exactly(gpu, &mut self.queue, 4 * QUEUE_ENTRIES)?;

        let samples = self.sample_count();
        let words_each = if self.is_for_shadow_maps { 2 } else { GATE_WORDS + LAYER_WORDS };
        let sample_words = samples.saturating_mul(words_each);
        let horizon_words = 2 * samples / (SAMPLE_TILE * SAMPLE_TILE);
        let shared_words = sample_words.saturating_add(horizon_words).max(self.slice_words());
        fit_exactly(gpu, &mut self.samples, shared_words)?;

        let view_words = (light_maps + SKY_MAPS) * words::<MapView>();
        let texels = light_maps * self.light_texels() + self.sky_texels();
        fit_exactly(gpu, &mut self.maps, view_words + 4 * texels)?;

        self.frame.jobs = self.jobs.address();
        self.frame.starts = self.frame.jobs + job_words;
        self.frame.queue = self.queue.address();
        self.frame.gates = self.samples.address();
        self.frame.layers = self.frame.gates + samples * GATE_WORDS.min(words_each);
        self.frame.horizons = self.frame.gates + sample_words;
        self.frame.map_views = self.maps.address();
        self.frame.map_texels = self.frame.map_views + view_words;
        Ok(())
    }
}

fn map_side(shot: &Shot, casters: u32, parts: u32) -> u32 {
    let [width, height] = shot.settings.size;
    let wanted = (width.max(height) / PIXELS_PER_TEXEL).max(LEAST_MAP_SIDE);
    let texels = (MAP_TEXELS / (casters + SKY_AS_LIGHTS)).min(LIGHT_TEXELS);
    wanted.min((texels / parts).isqrt()) / SKY_SHRINK * SKY_SHRINK
}

/// As `fit`, for blocks too large to have room to spare.
fn fit_exactly(gpu: &Gpu, block: &mut Block, words: u32) -> Result<()> {
    if !(words..=words.saturating_mul(2)).contains(&block.words()) {
        *block = gpu.allocate(words)?;
    }
    Ok(())
}
