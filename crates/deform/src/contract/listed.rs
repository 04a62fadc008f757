//! The deformers that `primrow:deformers` lists.

use primrow_scene::schema::rig;
use primrow_scene::{Container, Field, Token};

use super::request::{Order, Request};

/// One entry of the list.
pub(crate) struct Entry {
    pub order: Order,
    pub kind: Token,
    pub name: Token,
}

/// The entries of the list, in order.
pub(crate) fn entries(data: &Container) -> impl Iterator<Item = Entry> + use<> {
    let list = data.get(rig::DEFORMERS);
    (0..=u16::MAX).map_while(move |index| {
        let entry = list.as_ref()?.get(usize::from(index))?.as_str();
        let (kind, name) = entry.split_once(':').unwrap_or((entry, ""));
        Some(Entry { order: Order::listed(index), kind: kind.into(), name: name.into() })
    })
}

/// What lies under `primrow:KIND:NAME:`, where a name may itself have colons.
pub(crate) fn properties(data: &Container, kind: Token, name: Token) -> Option<&Container> {
    let of_kind = data.container(rig::RIG)?.child(kind)?.as_container()?;
    name.as_str()
        .split(':')
        .try_fold(of_kind, |inner, part| inner.child(part.into())?.as_container())
}

impl Request {
    /// A link for each `KIND:NAME` of this kind that the prim's `primrow:deformers` lists, in that
    /// order, with its properties: those under `primrow:KIND:NAME:`.
    pub fn listed(data: &Container, kind: Token) -> impl Iterator<Item = (Self, Container)> {
        let request = move |Entry { order, name, .. }| {
            let properties = properties(data, kind, name).cloned().unwrap_or_default();
            (Self::new(order).named(name), properties)
        };
        entries(data).filter(move |entry| entry.kind == kind).map(request)
    }
}

/// A name that is there and not empty.
pub(crate) fn name(data: &Container, field: Field<Token>) -> Option<Token> {
    data.get(field).filter(|&name| name != Token::EMPTY)
}
