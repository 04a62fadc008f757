//! What lights need on the device beside their rows: clusters, and shadow maps in the heap.

use std::ops::Range;

use primrow_gpu::vk::Format;
use primrow_gpu::{
    Address, Block, Compute, Frame, Gpu, Image, ImageDesc, Kernel, Resource, Result, TextureSet,
    Threads, Use,
};
use primrow_shaders::constant;
use primrow_shaders::render::{ASSIGN_LIGHTS, FIT, STORE_LIGHT_MAP};

use super::globals::Scene;
use super::{fit, run};
use crate::look::Light;

const CLUSTERS_ACROSS: u32 = constant!(CLUSTERS_ACROSS, "render/clusters.wgsl");
const CLUSTER_COUNT: u32 = CLUSTERS_ACROSS.pow(3);

/// The texels of all maps together, at 4 bytes each.
const MAP_TEXELS: u32 = 16 << 20;

/// The faces of a cube.
const FACES: u32 = 6;

/// The maps of `render/light_maps.wgsl`.
pub(super) struct LightMaps {
    /// Those of each light that casts a shadow.
    pub ranges: Vec<Range<u32>>,
    pub side: u32,
    /// Each map is drawn here, and then stored.
    pub depth: Image,
    depth_set: TextureSet,
    texels: Block,
    fit: Kernel,
    store: Kernel,
}

impl LightMaps {
    /// The maps of each light. `has_focus` if a part of the scene deserves a sharper one.
    pub fn plan(lights: &[Light], has_focus: bool, key_needs_cube: bool) -> Vec<Range<u32>> {
        let mut end = 0;
        let casters = lights.iter().take_while(|light| light.casts_shadow);
        let range = |(index, light): (usize, &Light)| {
            let start = end;
            end += match (index, light.needs_cube_map()) {
                // The key light has two maps of its own.
                (0, true) if key_needs_cube => FACES,
                (0, _) => 0,
                (_, false) => u32::from(has_focus) + 1,
                (_, true) => u32::from(has_focus) + FACES,
            };
            start..end
        };
        casters.enumerate().map(range).collect()
    }

    /// Makes room for the maps of a plan, or frees it if there are none.
    pub fn update(
        slot: &mut Option<Self>,
        gpu: &Gpu,
        ranges: Vec<Range<u32>>,
        size: [u32; 2],
    ) -> Result<()> {
        let count = ranges.last().map_or(0, |range| range.end);
        if count == 0 {
            *slot = None;
            return Ok(());
        }
        let wanted = size[0].max(size[1]).clamp(256, 1024).next_power_of_two();
        let side = wanted.min(1 << (MAP_TEXELS / count).isqrt().ilog2());
        let known = slot.take().filter(|maps| maps.side == side);
        let maps = slot.insert(known.map_or_else(|| Self::new(gpu, side), Ok)?);
        maps.ranges = ranges;
        fit(gpu, &mut maps.texels, count * side * side)
    }

    fn new(gpu: &Gpu, side: u32) -> Result<Self> {
        let depth = gpu.create_image(ImageDesc::target([side; 2], Format::D32_SFLOAT, 1))?;
        Ok(Self {
            ranges: Vec::new(),
            side,
            depth_set: TextureSet::new(gpu.device(), vec![Resource::Texture(depth.clone())])?,
            depth,
            texels: Block::default(),
            fit: Kernel::named(&FIT, "fit_light_maps"),
            store: Kernel::new(&STORE_LIGHT_MAP),
        })
    }

    pub fn address(&self) -> Address {
        self.texels.address()
    }

    /// Fits their views to the bounds that were measured.
    pub fn fit_views(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        run(frame, &self.fit, Threads::AtLeast(self.ranges.len() as u32), scene)
    }

    /// Keeps what was drawn into [`depth`](Self::depth) as one of them.
    pub fn store(&self, frame: &mut Frame, scene: &Scene, map: u32) -> Result<()> {
        let work = Compute {
            kernel: &self.store,
            textures: Some(&self.depth_set),
            threads: Threads::AtLeast(self.side * self.side),
            uses: &[self.depth.read(), Use::HEAP_WRITTEN],
        };
        frame.compute(&work, &Scene { batch: map, ..*scene })
    }
}

/// The bits of `render/clusters.wgsl`.
pub(super) struct Clusters {
    bits: Block,
    assign: Kernel,
}

impl Clusters {
    /// Up to this many lights are all tried at every point.
    const FEW_LIGHTS: u32 = 16;

    /// Makes room for the clusters, or frees it if there are too few lights to cull.
    pub fn update(slot: &mut Option<Self>, gpu: &Gpu, lights: u32) -> Result<()> {
        if lights <= Self::FEW_LIGHTS {
            *slot = None;
            return Ok(());
        }
        let new = || Self { bits: Block::default(), assign: Kernel::new(&ASSIGN_LIGHTS) };
        fit(gpu, &mut slot.get_or_insert_with(new).bits, CLUSTER_COUNT * lights.div_ceil(32))
    }

    pub fn address(&self) -> Address {
        self.bits.address()
    }

    pub fn assign_lights(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        run(frame, &self.assign, Threads::AtLeast(CLUSTER_COUNT), scene)
    }
}
