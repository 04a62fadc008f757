//! Bins: the parts that one indirect call can draw together.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use primrow_gpu::{Address, Block, Gpu, Result, TextureSet};
use primrow_runtime::Error;
use primrow_shaders::constant;
use rayon::prelude::*;
use slab::Slab;
use smallvec::SmallVec;

use super::networks::{Compiled, NetworkShader};
use super::pipelines::Style;
use crate::cache::Cache;
use crate::look::Maps;

/// The kinds of row that are drawn apart, as `render/cull.wgsl` sorts them.
pub(super) const LANES: usize = constant!(LANES, "render/phases.wgsl") as usize;
const FADED_LANE: usize = constant!(FADED_LANE, "render/phases.wgsl") as usize;
pub(super) const SOLID_LANE: usize = constant!(SOLID_LANE, "render/phases.wgsl") as usize;

/// The words of an indirect command.
const COMMAND_WORDS: u32 = 5;
/// The most commands that every device takes in one call.
const MAX_COMMANDS: u32 = 65_535;

pub(super) struct Bin {
    style: Style,
    /// Of the indices.
    pub page: u32,
    pub maps: Option<Arc<Maps>>,
    pub parts: u32,
    /// For each lane.
    pub commands: [Block; LANES],
    /// For the built-in shaders.
    pub textures: Option<TextureSet>,
    shader: Option<Arc<NetworkShader>>,
    /// For that shader.
    pub network_textures: Option<TextureSet>,
}

impl Bin {
    pub fn style(&self, lane: usize) -> Style {
        if lane == FADED_LANE && self.style.is_mesh() { Style::Translucent } else { self.style }
    }
}

type Key = (Style, u32, usize);

fn key(style: Style, page: u32, maps: Option<&Arc<Maps>>) -> Key {
    (style, page, maps.map_or(0, |maps| Arc::as_ptr(maps).addr()))
}

#[derive(Default)]
pub(super) struct Bins {
    bins: Slab<Bin>,
    /// One more than the greatest index so far.
    table_len: usize,
    by_key: HashMap<Key, SmallVec<[u32; 1]>>,
    /// By their source, and whether they are for meshes.
    shaders: Cache<(Arc<str>, bool), NetworkShader>,
    /// Whether the picture at hand waits for shaders and pipelines to be compiled.
    pub waits: bool,
    /// Whether it lacks any.
    lacks_shaders: AtomicBool,
}

impl Bins {
    /// Adds a part, and returns its bin. A bin's commands lie within one page.
    pub fn join(&mut self, style: Style, page: u32, maps: Option<&Arc<Maps>>, gpu: &Gpu) -> u32 {
        let room = MAX_COMMANDS.min(gpu.page_words() / COMMAND_WORDS);
        let alike = self.by_key.entry(key(style, page, maps)).or_default();
        for &index in alike.iter().rev() {
            let bin = &mut self.bins[index as usize];
            if bin.parts < room {
                bin.parts += 1;
                return index;
            }
        }

        let shader = maps.and_then(|maps| maps.network.as_ref()).map(|network| {
            let key = (network.source.clone(), style.is_mesh());
            let known = self.shaders.get(&key);
            known.unwrap_or_else(|| {
                self.shaders.insert(key, NetworkShader::new(network, style.is_mesh()))
            })
        });
        let index = self.bins.insert(Bin {
            style,
            page,
            maps: maps.cloned(),
            parts: 1,
            commands: Default::default(),
            textures: None,
            shader,
            network_textures: None,
        });
        self.table_len = self.table_len.max(index + 1);
        alike.push(index as u32);
        index as u32
    }

    pub fn leave(&mut self, index: u32) {
        let Some(bin) = self.bins.get_mut(index as usize) else { return };
        bin.parts -= 1;
        if bin.parts > 0 {
            return;
        }

        let bin = self.bins.remove(index as usize);
        let key = key(bin.style, bin.page, bin.maps.as_ref());
        let alike = self.by_key.entry(key).or_default();
        alike.retain(|other| *other != index);
        if alike.is_empty() {
            self.by_key.remove(&key);
        }
    }

    pub fn get(&self, index: u32) -> Option<&Bin> {
        self.bins.get(index as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Bin)> {
        self.bins.iter().map(|(index, bin)| (index as u32, bin))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Bin> {
        self.bins.iter_mut().map(|(_, bin)| bin)
    }

    pub fn any(&self, test: impl Fn(Style) -> bool) -> bool {
        self.iter().any(|(_, bin)| test(bin.style))
    }

    /// Compiles the networks' shaders for a picture, or has that started if it `waits` for none.
    pub fn compile(&mut self, waits: bool) -> primrow_runtime::Result<()> {
        self.waits = waits;
        *self.lacks_shaders.get_mut() = false;
        let shaders = || self.iter().filter_map(|(_, bin)| bin.shader.as_ref());
        let mut missing: Vec<_> = shaders().filter(|shader| shader.outcome().is_none()).collect();
        missing.sort_unstable_by_key(|shader| Arc::as_ptr(shader));
        missing.dedup_by_key(|shader| Arc::as_ptr(shader));
        match waits {
            true => missing.par_iter().for_each(|shader| shader.finish()),
            false => missing.iter().for_each(|shader| shader.start()),
        }
        match shaders().find_map(|shader| shader.outcome()?.as_ref().err()) {
            Some(error) => Err(Error::Stage(Box::new(error.clone()))),
            None => Ok(()),
        }
    }

    /// The shader of a bin's network, if it has one and that is compiled.
    pub fn compiled<'a>(&self, bin: &'a Bin) -> Option<&'a Compiled> {
        let outcome = bin.shader.as_ref()?.outcome();
        self.note_ready(outcome.is_some());
        outcome?.as_ref().ok()
    }

    /// Returns `is_ready`. If not, the picture has a stand-in and will have to be drawn again.
    pub fn note_ready(&self, is_ready: bool) -> bool {
        self.lacks_shaders.fetch_or(!is_ready, Ordering::Relaxed);
        is_ready
    }

    pub fn lacks_shaders(&self) -> bool {
        self.lacks_shaders.load(Ordering::Relaxed)
    }

    /// Makes room for the commands of the lanes in use, and returns their addresses.
    pub fn reserve(&mut self, gpu: &Gpu, in_use: [bool; LANES]) -> Result<Vec<[Address; LANES]>> {
        let reserve = |bin: &mut Bin| {
            for (lane, block) in bin.commands.iter_mut().enumerate() {
                let has_rows = in_use[lane]
                    && bin.style.is_mesh()
                    && !(lane == SOLID_LANE && bin.style.is_translucent());
                let words = if has_rows { bin.parts * COMMAND_WORDS } else { 0 };
                super::fit(gpu, block, words)?;
            }
            Ok(bin.commands.each_ref().map(Block::address))
        };
        (0..self.table_len)
            .map(|index| self.bins.get_mut(index).map_or(Ok([0; LANES]), reserve))
            .collect()
    }
}
