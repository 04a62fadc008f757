//! A host's shadow maps, copied into the heap. There any number of them takes no binding, and they
//! stay as they were before hair was cast into them.

use glam::{DMat4, DVec2, DVec3};
use primrow_gpu::vk::ImageUsageFlags as Usage;
use primrow_gpu::{Block, Compute, Frame, Kernel, Result, Threads, Use};
use primrow_shaders::host::COPY_MAP;
use primrow_shaders::record;

use super::set_of;
use crate::draw::globals::View;
use crate::host::Lens;
use crate::{HostError, HostShadowMap};

record!(struct MapCopy, "host/copy_map.wgsl");

/// The most texels across a copy, which then takes 16 MB, and across the hair that is cast.
const MAX_SIDE: u32 = 2048;

/// The width of the filter that reads a copy, and one more.
const LEAST_SIDE: u32 = 4;

/// A host's map, checked.
pub(super) struct Map {
    pub source: HostShadowMap,
    pub lens: Lens,
}

impl Map {
    pub fn new(source: &HostShadowMap, usage: Usage) -> Result<Self, HostError> {
        const NAME: &str = "shadow map's";
        HostError::check_image(NAME, &source.image, usage)?;
        let samples = source.image.desc().samples;
        if samples != 1 {
            let cause = format!("has {samples} samples, and must have one");
            return Err(HostError::Image { image: NAME, cause });
        }
        Ok(Self { source: *source, lens: source.view.lens("a shadow map")? })
    }

    /// Its size, divided by as small a whole number as brings it within [`MAX_SIDE`].
    pub fn reduced_size(&self) -> [u32; 2] {
        let size = self.source.image.desc().size;
        let divisor = size[0].max(size[1]).div_ceil(MAX_SIDE);
        size.map(|side| side.div_ceil(divisor))
    }

    /// That of its copy, which is square.
    fn side(&self) -> u32 {
        self.reduced_size().into_iter().fold(LEAST_SIDE, u32::max)
    }

    /// For positions about `eye`.
    pub fn view(&self, eye: DVec3) -> View {
        let camera = &self.lens.camera;
        let size = self.reduced_size();
        let position = camera.transform.translation - eye;
        let clip = camera.clip(size) * DMat4::from_translation(-position);
        let source = match camera.orthographic {
            true => camera.axes().z_axis.extend(0.0),
            false => position.extend(1.0),
        };
        let texel = camera.window / DVec2::from(size.map(f64::from));
        View {
            clip: clip.as_mat4().to_cols_array_2d(),
            source: source.as_vec4().into(),
            pixel: texel.max_element() as f32,
            ..View::default()
        }
    }
}

struct Slot {
    texels: Block,
    /// What it holds a copy of in this frame, and whether hair was cast into that afterwards.
    holds: Option<(HostShadowMap, bool)>,
}

#[derive(Default)]
pub(super) struct MapCopies {
    slots: Vec<Slot>,
    kernel: Option<Kernel>,
}

impl MapCopies {
    /// Frees the memory that the last frame had no use for.
    pub fn begin_frame(&mut self) {
        self.slots.retain_mut(|slot| slot.holds.take().is_some());
    }

    pub fn keep_before_cast(&mut self, frame: &mut Frame, map: &Map) -> Result<()> {
        self.copy(frame, map, true).map(drop)
    }

    /// The texels and the side of each map's copy.
    pub fn copies_of<'a>(
        &mut self,
        frame: &mut Frame,
        maps: impl Iterator<Item = &'a Map>,
    ) -> Result<Vec<[u32; 2]>> {
        let mut copies = Vec::new();
        for map in maps {
            // The layout may have changed since, and the usages that the host tells of.
            let is_kept = |slot: &&Slot| {
                slot.holds.is_some_and(|(held, was_cast)| was_cast && is_same(&held, &map.source))
            };
            let texels = match self.slots.iter().find(is_kept) {
                Some(slot) => slot.texels.address(),
                None => self.copy(frame, map, false)?,
            };
            copies.push([texels, map.side()]);
        }
        Ok(copies)
    }

    fn copy(&mut self, frame: &mut Frame, map: &Map, is_for_cast: bool) -> Result<u32> {
        let side = map.side();
        let holds_it =
            |slot: &Slot| slot.holds.is_some_and(|(held, _)| is_same(&held, &map.source));
        let is_free = |slot: &Slot| slot.holds.is_none() && slot.texels.words() == side * side;
        let found = self.slots.iter().position(holds_it).or(self.slots.iter().position(is_free));
        if found.is_none() {
            self.slots.push(Slot { texels: frame.allocate(side * side)?, holds: None });
        }
        let index = found.unwrap_or(self.slots.len() - 1);
        let slot = &mut self.slots[index];

        let constants = MapCopy {
            depth: map.lens.depth.as_vec2(),
            size: map.source.image.desc().size,
            is_flipped: map.lens.is_flipped.into(),
            texels: slot.texels.address(),
            side,
            padding: 0,
        };
        let kernel = self.kernel.get_or_insert_with(|| Kernel::new(&COPY_MAP));
        frame.with_host_image(&map.source.image, |frame, image| {
            let work = Compute {
                kernel,
                textures: Some(&set_of(frame, image)?),
                threads: Threads::AtLeast(side * side),
                uses: &[image.read(), Use::HEAP_WRITTEN],
            };
            frame.compute(&work, &constants)
        })?;
        slot.holds = Some((map.source, is_for_cast));
        Ok(constants.texels)
    }
}

fn is_same(one: &HostShadowMap, other: &HostShadowMap) -> bool {
    one.image.overlaps(&other.image)
        && one.image.desc().size == other.image.desc().size
        && one.view == other.view
}
