//! Reading a primvar, and those that prims inherit.

use foldhash::HashMap;
use primrow_scene::schema::primvars::{
    CONSTANT, DISPLAY_COLOR, DISPLAY_OPACITY, ELEMENT_SIZE, INDICES, INTERPOLATION, VALUE,
};
use primrow_scene::{Container, Token};

use super::Context;
use super::sharing::{Lent, LentEntries, container};
use crate::compose::PrimView;
use crate::time::{Formula, Leaf};

/// The names that go with a primvar's attribute.
#[derive(Clone, Copy)]
pub struct Names {
    pub primvar: Token,
    pub indices: Token,
}

/// For each property that was seen, its names if it is a primvar.
pub type PrimvarNames = HashMap<Token, Option<Names>>;

impl Names {
    pub fn of(attribute: Token) -> Option<Self> {
        let name =
            attribute.as_str().strip_prefix("primvars:").filter(|n| !n.ends_with(":indices"))?;
        Some(Self { primvar: name.into(), indices: format!("{attribute}:indices").as_str().into() })
    }
}

/// Whether instancers hand this primvar down themselves.
pub fn is_tint(name: Token) -> bool {
    name == DISPLAY_COLOR.name() || name == DISPLAY_OPACITY.name()
}

/// The entries of one primvar, if it has a value.
#[inline]
pub fn primvar<'a>(
    view: &PrimView<'_>,
    attribute: Token,
    indices: Token,
    mut source: impl FnMut(Token) -> Option<Lent<'a>>,
) -> Option<LentEntries<'a>> {
    let mut entries = LentEntries::new();
    entries.push((VALUE.name(), source(attribute)?));
    entries.push((INTERPOLATION.name(), view.interpolation(attribute).unwrap_or(CONSTANT).into()));
    entries.extend(source(indices).map(|indices| (INDICES.name(), indices)));
    let size = view.setting(attribute, "elementSize").and_then(|size| size.number());
    entries.extend(size.map(|size| (ELEMENT_SIZE.name(), (size as i64).into())));
    Some(entries)
}

/// The primvars that a prim's children inherit, if it changes them. One that isn't constant hides
/// the inherited one of its name.
pub fn inheritable(cx: &Context<'_>, view: &PrimView<'_>, outer: &Container) -> Option<Container> {
    let source = |name| {
        let formula = Formula::Attribute(view.attribute(name)?.signal());
        Leaf::source(formula, cx.clock).map(Lent::Source)
    };
    let mut own = Vec::new();
    let mut hidden = Vec::new();
    for (attribute, names) in view.names().filter_map(|name| Some((name, Names::of(name)?))) {
        let Some(mut entries) = primvar(view, attribute, names.indices, source) else { continue };
        hidden.push(names.primvar);
        if view.interpolation(attribute).is_none_or(|interpolation| interpolation == CONSTANT) {
            own.push((names.primvar, container(&mut entries).into()));
        }
    }
    let kept = outer.iter().filter(|(name, _)| !hidden.contains(name));
    (!hidden.is_empty())
        .then(|| kept.map(|(name, primvar)| (name, primvar.clone())).chain(own).collect())
}
