//! The deformers that `primrow:deformers` lists.

use primrow_gpu::Address;
use primrow_scene::schema::rig;
use primrow_scene::{Container, Field, Token};

use crate::{Order, Points, Request};

/// One entry of the list.
pub(crate) struct Stated {
    pub order: Order,
    pub kind: Token,
    pub name: Token,
}

pub(crate) fn all(data: &Container) -> impl Iterator<Item = Stated> + use<> {
    let list = data.get(rig::DEFORMERS);
    (0..=u16::MAX).map_while(move |index| {
        let entry = list.as_ref()?.get(usize::from(index))?.as_str();
        let (kind, name) = entry.split_once(':').unwrap_or((entry, ""));
        Some(Stated { order: Order::stated(index), kind: kind.into(), name: name.into() })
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
    /// A link for each `KIND:NAME` of this kind that the prim's `primrow:deformers` lists, in the
    /// order stated, with its properties: those under `primrow:KIND:NAME:`.
    pub fn stated(data: &Container, kind: Token) -> impl Iterator<Item = (Self, Container)> {
        all(data).filter(move |entry| entry.kind == kind).map(
            move |Stated { order, name, .. }| {
                (
                    Self::new(order).named(name),
                    properties(data, kind, name).cloned().unwrap_or_default(),
                )
            },
        )
    }
}

/// A name that is there and not empty.
pub(crate) fn name(data: &Container, field: Field<Token>) -> Option<Token> {
    data.get(field).filter(|&name| name != Token::EMPTY)
}

/// How strongly a deformer acts: a number for the whole prim, times a map's weight.
#[derive(Clone)]
pub(crate) struct Strength {
    properties: Container,
    field: Field<f32>,
    pub now: f32,
    /// The channel that holds the weights.
    pub weights: Option<Token>,
}

impl Strength {
    pub fn read(
        properties: &Container,
        field: Field<f32>,
        weights: Option<Token>,
    ) -> Result<Self, String> {
        match properties.get(field).unwrap_or(1.0) {
            now if now.is_finite() => {
                Ok(Self { properties: properties.clone(), field, now, weights })
            }
            now => Err(format!("its {} is {now}", field.name())),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.now, self.weights) == (other.now, other.weights)
    }

    /// The number at `offset`, and the weights among `input`. None unless `count` of those were made.
    pub fn at(&self, offset: f64, input: &Points, count: u32) -> Option<(f32, Address)> {
        let number = self.properties.get_at(self.field, offset).filter(|number| number.is_finite());
        Some((
            number.unwrap_or(self.now),
            self.weights.map_or(Some(0), |name| input.channel_of(name, count))?,
        ))
    }
}
