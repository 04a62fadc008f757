//! Which weight maps a prim's data asks for, and in which channel each is wanted.

use primrow_bridge::geometry::Interpolation;
use primrow_scene::schema::{rig, weights};
use primrow_scene::{Container, Token};

use crate::contract::listed::{self, Entry};
use crate::contract::{Channel, StrandEffect};

/// What a map is evaluated into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// A weight for each point.
    Weights,
    /// A colour for each point.
    Colors,
    /// A weight for each strand, at its root.
    Roots(StrandEffect),
}

/// One map, in one form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapUse {
    pub map: Token,
    pub form: Form,
}

impl MapUse {
    /// Where the values are written.
    pub fn channel(self) -> Channel {
        match self.form {
            Form::Weights => Channel::Named(self.map),
            Form::Colors => Channel::MapColors(self.map),
            Form::Roots(effect) => Channel::StrandWeights(effect),
        }
    }

    pub fn is_at_roots(self) -> bool {
        matches!(self.form, Form::Roots(_))
    }

    /// What each value belongs to.
    pub fn interpolation(self) -> Interpolation {
        if self.is_at_roots() { Interpolation::Uniform } else { Interpolation::Vertex }
    }
}

/// The maps to evaluate, each once. Weights that an earlier kernel writes are not among them.
pub(crate) fn all(data: &Container) -> Vec<MapUse> {
    let mut all = Vec::new();
    let mut written = Vec::new();
    let mut add = |one: MapUse, written: &[Channel]| {
        if !all.contains(&one) && !written.contains(&one.channel()) {
            all.push(one);
        }
    };
    for entry in listed::entries(data) {
        of_entry(data, &entry).into_iter().for_each(|one| add(one, &written));
        let kernel = listed::properties(data, entry.kind, entry.name)
            .filter(|_| entry.kind == rig::KERNEL.name());
        written.extend(kernel.and_then(|kernel| kernel.get(rig::OUTPUT)).map(Channel::Named));
    }
    of_hair(data).chain(shown(data)).for_each(|one| add(one, &written));
    all
}

/// The map that a renderer shows on request: the one that the prim names, else the first in use,
/// else the first by name.
pub(crate) fn shown(data: &Container) -> Option<MapUse> {
    let of_entries = listed::entries(data).filter_map(|entry| of_entry(data, &entry));
    let mut used = of_entries.chain(of_hair(data)).filter(|one| one.form != Form::Colors);
    match listed::name(data, rig::SHOWN_WEIGHTS) {
        Some(map) => used.find(|one| one.map == map).or(Some(at_points(map))),
        None => used.next().or_else(|| {
            let names = data.container(weights::WEIGHTS)?.iter().map(|(name, _)| name);
            names.min_by_key(|name| name.as_str()).map(at_points)
        }),
    }
}

/// The channels of strands' weights that bear on how the strands are drawn, each once.
pub(crate) fn drawn_at_roots(data: &Container) -> impl Iterator<Item = Channel> + use<> {
    let widths = Channel::StrandWeights(StrandEffect::Width);
    let shown = shown(data).filter(|one| one.is_at_roots()).map(MapUse::channel);
    [widths].into_iter().chain(shown.filter(|&channel| channel != widths))
}

fn at_points(map: Token) -> MapUse {
    MapUse { map, form: Form::Weights }
}

fn of_entry(data: &Container, &Entry { kind, name, .. }: &Entry) -> Option<MapUse> {
    let properties = listed::properties(data, kind, name)?;
    let map = listed::name(properties, rig::WEIGHTS)?;
    let is_vector = kind == rig::DISPLACE.name() && properties.get(rig::MODE) == Some(rig::VECTOR);
    Some(MapUse { map, form: if is_vector { Form::Colors } else { Form::Weights } })
}

fn of_hair(data: &Container) -> impl Iterator<Item = MapUse> {
    StrandEffect::ALL.into_iter().filter_map(|effect| {
        Some(MapUse { map: listed::name(data, effect.map_field())?, form: Form::Roots(effect) })
    })
}
