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

/// The channels of strands' weights that bear on how the strands are drawn, each once.
pub(crate) fn drawn_at_roots(data: &Container) -> impl Iterator<Item = Token> + use<> {
    let widths = rig::HAIR_WIDTH_WEIGHTS.name();
    let shown = shown_use(data).filter(|one| one.form == Form::Roots && one.channel != widths);
    [widths].into_iter().chain(shown.map(|one| one.channel))
}

/// The maps to evaluate, each once. Weights that an earlier kernel writes are not among them.
pub(super) fn all(data: &Container) -> Vec<Use> {
    let mut all = Vec::new();
    let mut written = Vec::new();
    let mut add = |one: Use, written: &[Token]| {
        if !all.contains(&one) && (one.form == Form::Roots || !written.contains(&one.channel)) {
            all.push(one);
        }
    };
    for entry in stated::all(data) {
        of_deformer(data, &entry).into_iter().for_each(|one| add(one, &written));
        let kernel = stated::properties(data, entry.kind, entry.name)
            .filter(|_| entry.kind == rig::KERNEL.name());
        written.extend(kernel.and_then(|kernel| kernel.get(rig::OUTPUT)));
    }
    of_hair(data).chain(shown_use(data)).for_each(|one| add(one, &written));
    all
}

fn at_points(map: Token) -> Use {
    Use { map, form: Form::Weights, channel: map }
}

fn of_deformer(data: &Container, &Stated { kind, name, .. }: &Stated) -> Option<Use> {
    let properties = stated::properties(data, kind, name)?;
    let map = stated::name(properties, rig::WEIGHTS)?;
    Some(match kind == rig::DISPLACE.name() && properties.get(rig::MODE) == Some(rig::VECTOR) {
        true => Use { map, form: Form::Colors, channel: colors_of(map) },
        false => at_points(map),
    })
}

fn of_hair(data: &Container) -> impl Iterator<Item = Use> {
    HAIR_USES.into_iter().filter_map(|field| {
        Some(Use { map: stated::name(data, field)?, form: Form::Roots, channel: field.name() })
    })
}

fn shown_use(data: &Container) -> Option<Use> {
    let needed =
        stated::all(data).filter_map(|entry| of_deformer(data, &entry)).chain(of_hair(data));
    let mut used = needed.filter(|one| one.form != Form::Colors);
    match stated::name(data, rig::SHOWN_WEIGHTS) {
        Some(map) => used.find(|one| one.map == map).or(Some(at_points(map))),
        None => used.next().or_else(|| {
            let names = data.container(weights::WEIGHTS)?.iter().map(|(name, _)| name);
            names.min_by_key(|name| name.as_str()).map(at_points)
        }),
    }
}
