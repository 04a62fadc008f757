//! Bins: the parts that one indirect call can draw together.

use std::sync::Arc;

use foldhash::HashMap;
use primrow_gpu::{Address, Block, Gpu, Result, TextureSet};
use slab::Slab;
use smallvec::SmallVec;

use crate::look::Maps;

/// The words of an indirect command.
const COMMAND_WORDS: u32 = 5;
/// The most commands that every device takes in one call.
const MAX_COMMANDS: u32 = 65_535;

/// Which shaders draw a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Style {
    Plain,
    Textured,
    /// A mesh that something shows through.
    Translucent,
    /// Kernels draw these two, which have a bin for its texture alone.
    Curves,
    Points,
}

impl Style {
    pub fn is_mesh(self) -> bool {
        !matches!(self, Self::Curves | Self::Points)
    }

    pub fn is_translucent(self) -> bool {
        self == Self::Translucent
    }
}

pub(super) struct Bin {
    style: Style,
    /// Of the indices.
    pub page: u32,
    pub maps: Option<Arc<Maps>>,
    pub parts: u32,
    /// For opaque rows, and for those with a display opacity below 1.
    pub commands: [Block; 2],
    pub textures: Option<TextureSet>,
}

impl Bin {
    pub fn style(&self, lane: usize) -> Style {
        if lane == 1 && self.style.is_mesh() { Style::Translucent } else { self.style }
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

        let maps = maps.cloned();
        let commands = Default::default();
        let index = self.bins.insert(Bin { style, page, maps, parts: 1, commands, textures: None });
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

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Bin)> {
        self.bins.iter().map(|(index, bin)| (index as u32, bin))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Bin> {
        self.bins.iter_mut().map(|(_, bin)| bin)
    }

    pub fn any(&self, test: impl Fn(Style) -> bool) -> bool {
        self.iter().any(|(_, bin)| test(bin.style))
    }

    /// Makes room for the commands of the first `lanes` lanes, and returns their addresses.
    pub fn reserve(&mut self, gpu: &Gpu, lanes: usize) -> Result<Vec<[Address; 2]>> {
        let reserve = |bin: &mut Bin| {
            for (lane, block) in bin.commands.iter_mut().enumerate() {
                let words =
                    if lane < lanes && bin.style.is_mesh() { bin.parts * COMMAND_WORDS } else { 0 };
                super::fit(gpu, block, words)?;
            }
            Ok(bin.commands.each_ref().map(Block::address))
        };
        (0..self.table_len)
            .map(|index| self.bins.get_mut(index).map_or(Ok([0; 2]), reserve))
            .collect()
    }
}
