//! Which maps a prim needs, in which form.

use primrow_bridge::geometry::Interpolation;
use primrow_scene::schema::{rig, weights};
use primrow_scene::{Container, Field, Token};

use crate::stated::{self, Stated};

/// What hair does with maps. Each gets a channel of the field's own name.
const HAIR_USES: [Field<Token>; 3] =
    [rig::HAIR_LENGTH_WEIGHTS, rig::HAIR_WIDTH_WEIGHTS, rig::HAIR_SIM_WEIGHTS];

/// What a map's link writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// A weight for each point.
    Weights,
    /// A colour for each point.
    Colors,
    /// A weight for each strand.
    Roots,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Use {
    pub map: Token,
    pub form: Form,
    pub channel: Token,
}

/// The channel that holds a map's colours. The one of its weights has the map's own name.
pub(crate) fn colors_of(map: Token) -> Token {
    Token::new(&format!("{map} colors"))
}

/// The channel that a renderer shows on request, and what each of its weights belongs to.
pub(crate) fn shown(data: &Container) -> Option<(Token, Interpolation)> {
    let Use { form, channel, .. } = shown_use(data)?;
    Some((
        channel,
        if form == Form::Roots { Interpolation::Uniform } else { Interpolation::Vertex },
    ))
}

/// The maps to evaluate, each once. Weights that a kernel writes are not among them.
pub(super) fn all(data: &Container) -> Vec<Use> {
    let kernels = stated::all(data).filter(|entry| entry.kind == rig::KERNEL.name());
    let written: Vec<Token> = kernels
        .filter_map(|entry| stated::properties(data, entry.kind, entry.name)?.get(rig::OUTPUT))
        .collect();
    let mut all = Vec::new();
    for one in needed(data).chain(shown_use(data)) {
        if !all.contains(&one) && (one.form == Form::Roots || !written.contains(&one.channel)) {
            all.push(one);
        }
    }
    all
}

fn at_points(map: Token) -> Use {
    Use { map, form: Form::Weights, channel: map }
}

fn needed(data: &Container) -> impl Iterator<Item = Use> {
    let of_deformer = |Stated { kind, name, .. }| {
        let properties = stated::properties(data, kind, name)?;
        let map = stated::name(properties, rig::WEIGHTS)?;
        Some(match kind == rig::DISPLACE.name() && properties.get(rig::MODE) == Some(rig::VECTOR) {
            true => Use { map, form: Form::Colors, channel: colors_of(map) },
            false => at_points(map),
        })
    };
    let of_hair = |field| {
        Some(Use { map: stated::name(data, field)?, form: Form::Roots, channel: field.name() })
    };
    stated::all(data).filter_map(of_deformer).chain(HAIR_USES.into_iter().filter_map(of_hair))
}

fn shown_use(data: &Container) -> Option<Use> {
    let mut used = needed(data).filter(|one| one.form != Form::Colors);
    match stated::name(data, rig::SHOWN_WEIGHTS) {
        Some(map) => used.find(|one| one.map == map).or(Some(at_points(map))),
        None => used.next().or_else(|| {
            let names = data.container(weights::WEIGHTS)?.iter().map(|(name, _)| name);
            names.min_by_key(|name| name.as_str()).map(at_points)
        }),
    }
}
