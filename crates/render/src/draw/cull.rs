//! The kernels that decide what is drawn, and the memory that they work in.

use primrow_gpu::{Address, Block, Frame, Gpu, Kernel, Result, Threads};
use primrow_shaders::constant;
use primrow_shaders::render::{CULL, FIT};

use super::bins::LANES;
use super::globals::Scene;
use super::{fit, run};

const ROWS_PER_THREAD: u32 = constant!(ROWS_PER_THREAD, "render/fit.wgsl");

/// The most slabs of depth that a shape's rows are sorted into: one for each thread of a workgroup.
const MAX_SLABS: u32 = 256;

/// The rows of a shape that fill a slab, on average. Fewer hide too little of each other to sort.
const ROWS_PER_SLAB: u32 = 16;

/// The threads of culling: one for each row, and one for each lane.
#[derive(Clone, Copy)]
pub(super) struct Dispatches {
    pub rows: Threads,
    pub lanes: Threads,
}

impl Dispatches {
    pub fn all(scene: &Scene) -> Self {
        Self {
            rows: Threads::AtLeast(scene.row_count),
            lanes: Threads::AtLeast(LANES as u32 * scene.shape_count),
        }
    }
}

pub(super) struct Culler {
    kernels: [Kernel; 5],
    /// The globals with their lights, and then the table of bins.
    constants: Block,
    list: Block,
    places: Block,
    /// The counts, and then the counters, so that one fill clears both.
    counters: Block,
}

impl Culler {
    pub fn new() -> Self {
        let [count, emit, scatter] =
            ["count", "emit", "scatter"].map(|it| Kernel::named(&CULL, it));
        let [measure, fit] = ["measure", "fit"].map(|entry| Kernel::named(&FIT, entry));
        Self {
            kernels: [count, emit, scatter, measure, fit],
            constants: Default::default(),
            list: Default::default(),
            places: Default::default(),
            counters: Default::default(),
        }
    }

    /// Uploads what holds for this picture, makes room for culling, and says where all that is.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        scene: &mut Scene,
        mut globals: Vec<u32>,
        bins: &[[Address; LANES]],
    ) -> Result<()> {
        let bins_offset = globals.len() as u32;
        globals.extend(bins.as_flattened());
        fit(gpu, &mut self.constants, globals.len() as u32)?;
        gpu.write(self.constants.address(), &globals)?;

        fit(gpu, &mut self.list, scene.row_count)?;
        fit(gpu, &mut self.places, 2 * scene.row_count)?;
        scene.slabs =
            (scene.row_count / scene.shape_count.max(1) / ROWS_PER_SLAB).clamp(1, MAX_SLABS);
        let counts = LANES as u32 * scene.shape_count * scene.slabs;
        fit(gpu, &mut self.counters, counts + 1 + (LANES * bins.len()) as u32)?;

        scene.globals = self.constants.address();
        scene.view = scene.globals;
        scene.bins = scene.globals + bins_offset;
        scene.list = self.list.address();
        scene.places = self.places.address();
        scene.counts = self.counters.address();
        scene.tallies = scene.counts + counts;
        Ok(())
    }

    /// Measures what is visible, and fits the shadows' views and an orthographic depth to that.
    pub fn fit_views(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        let [.., measure, fit] = &self.kernels;
        run(frame, measure, Threads::AtLeast(scene.row_count.div_ceil(ROWS_PER_THREAD)), scene)?;
        run(frame, fit, Threads::AtLeast(3), scene)
    }

    /// Writes the list and the commands for `scene.view`.
    pub fn cull(&self, frame: &mut Frame, scene: &Scene, threads: Dispatches) -> Result<()> {
        let [count, emit, scatter, ..] = &self.kernels;
        frame.zero(&self.counters, self.counters.words())?;
        run(frame, count, threads.rows, scene)?;
        run(frame, emit, threads.lanes, scene)?;
        run(frame, scatter, threads.rows, scene)
    }
}
