//! A prim as the earlier links leave it.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::entity::Entity;
use primrow_bridge::geometry::Shape;
use primrow_scene::{Container, Path, Token};
use primrow_subdiv::Refinement;

use super::exports::{AnyLink, Attachment, Exports, Skin, Widths};
use super::outcome::Outcome;
use super::request::Request;

/// One prim's chain, as links see it.
pub(crate) trait ChainView: Sync {
    /// The link at `index`, unless the chain is shorter.
    fn link(&self, index: usize) -> Option<LinkView<'_>>;

    /// The prim after all its links, unless it has no usable points.
    fn end(&self) -> Option<Upstream<'_>>;

    /// The prim's entity, which a rename keeps.
    fn entity(&self) -> Entity;

    /// Whether the prim came into a scene that was running already.
    fn is_late(&self) -> bool;
}

/// One link of a chain.
pub(crate) struct LinkView<'a> {
    pub request: &'a Request,
    pub outcome: &'a Outcome,
    /// None if it failed to build, and while it is being built or run.
    pub built: Option<&'a dyn AnyLink>,
}

/// A prim as some first links of its chain leave it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Upstream<'a> {
    /// The prim.
    pub path: Path,
    /// Its type.
    pub kind: Token,
    /// Its data, as authored.
    pub data: &'a Container,
    /// Its shape, as authored. [`Points::cage`](crate::Points::cage) has this topology.
    pub authored: &'a Arc<Shape>,
    /// The topology of the points. Its own points are not the deformed ones.
    pub shape: &'a Arc<Shape>,
    /// The prim in whose space the points lie.
    pub space: Path,
    pub(crate) chain: &'a dyn ChainView,
    /// How many links of the chain have acted.
    pub(crate) link_count: usize,
}

impl<'a> Upstream<'a> {
    /// Those of the links that have type `L`, in order, each with its name.
    pub fn links<L: Any>(&self) -> impl Iterator<Item = (Token, &'a L)> + use<'a, L> {
        let typed =
            |link: LinkView<'a>| Some((link.request.name, link.built?.value().downcast_ref()?));
        self.views().filter_map(typed)
    }

    /// The last of the links that has type `L`.
    pub fn link<L: Any>(&self) -> Option<&'a L> {
        self.links().last().map(|(_, link)| link)
    }

    /// The data that [`shape`](Self::shape) was read from.
    pub(crate) fn shape_data(&self) -> &'a Container {
        self.views().rev().find_map(|link| link.outcome.data.as_ref()).unwrap_or(self.data)
    }

    /// How the prim is skinned, if it is.
    pub(crate) fn skin(&self) -> Option<Skin> {
        self.latest(Exports::skin)
    }

    /// Where the prim's strands are attached, if it is hair.
    pub(crate) fn attachment(&self) -> Option<Attachment<'a>> {
        self.latest(Exports::attachment)
    }

    /// How the prim is refined, if it is a subdivided mesh.
    pub(crate) fn refinement(&self) -> Option<&'a Arc<Refinement>> {
        self.latest(Exports::refinement)
    }

    /// What a link wrote to the channel of widths, if that fits the curves as they are here.
    pub(crate) fn widths(&self) -> Option<Widths> {
        let curves = self.shape.curves()?;
        self.latest(|exports| exports.widths(curves))
    }

    fn latest<T>(&self, read: impl Fn(&'a dyn Exports) -> Option<T>) -> Option<T> {
        self.views().rev().find_map(|link| read(link.built?.exports()?))
    }

    fn views(&self) -> impl DoubleEndedIterator<Item = LinkView<'a>> + use<'a> {
        let chain = self.chain;
        (0..self.link_count).filter_map(move |index| chain.link(index))
    }
}
