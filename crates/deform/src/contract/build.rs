//! What a link sees while it is built.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use glam::DMat4;
use primrow_bridge::geometry::Shape;
use primrow_scene::{Container, Path, Prim, SceneView};

use super::memo::Memo;
use super::outcome::Outcome;
use super::request::Request;
use super::upstream::{ChainView, LinkView, Upstream};
use crate::transforms;

/// All chains, as a link sees them while it is built.
pub(crate) trait Graph: Sync {
    /// The chain of a prim that has links, or that is an input of one.
    fn chain(&self, path: Path) -> Option<&dyn ChainView>;

    /// The scene's start time, less its current time.
    fn start_offset(&self) -> f64;
}

/// Why a link can't have one of its inputs.
#[derive(Debug, thiserror::Error)]
pub(crate) enum InputError {
    #[error("an input is missing")]
    NotRequested,
    #[error("{0} has no usable points")]
    NoPoints(Path),
    #[error("{0} does not exist")]
    NoPrim(Path),
}

/// A link's means to read the scene and to say what it does. Say it again in every build.
pub struct Build<'a> {
    /// The link's own prim, as the earlier links leave it.
    pub prim: Upstream<'a>,
    /// What was asked for.
    pub request: &'a Request,
    /// The scene. Changes to what is read here directly don't build the link again.
    pub scene: &'a dyn SceneView,
    pub(crate) graph: &'a dyn Graph,
    pub(crate) outcome: Outcome,
    pub(crate) memo: &'a Memo,
}

impl<'a> Build<'a> {
    /// One of the request's inputs after all its links, or why there is none.
    pub fn input(&self, index: usize) -> Result<Upstream<'a>, String> {
        self.try_input(index).map_err(|error| error.to_string())
    }

    /// The same with an error that can be matched.
    pub(crate) fn try_input(&self, index: usize) -> Result<Upstream<'a>, InputError> {
        let path = *self.request.inputs.get(index).ok_or(InputError::NotRequested)?;
        let end = self.graph.chain(path).and_then(ChainView::end);
        end.ok_or_else(|| match self.scene.prim(path) {
            Some(_) => InputError::NoPoints(path),
            None => InputError::NoPrim(path),
        })
    }

    /// The links that a prim asks for, in order, whether they work or not.
    pub(crate) fn links_of(&self, path: Path) -> impl Iterator<Item = LinkView<'a>> + use<'a> {
        let chain = self.graph.chain(path);
        (0..).map_while(move |index| chain?.link(index))
    }

    /// Any prim. The link is built again when it comes, goes or changes.
    ///
    /// The root has the current time, so reading it builds the link in every frame.
    pub fn watch(&mut self, path: Path) -> Option<Cow<'a, Prim>> {
        self.outcome.watched_data.push(path);
        self.scene.prim(path)
    }

    /// From one prim's space to another's, `offset` time codes from now. The root's space is the
    /// world. The link is built again when either moves.
    ///
    /// A move of both together changes no bit of it. It is not finite if `to` has no volume.
    pub fn transform(&mut self, from: Path, to: Path, offset: f64) -> DMat4 {
        self.outcome.watched_transforms.extend([from, to]);
        transforms::between(self.scene, from, to, offset)
    }

    /// The offset of the scene's start time. All links are built anew if that time is edited.
    pub fn start_offset(&self) -> f64 {
        self.graph.start_offset()
    }

    /// Whether the prim came into a scene that was running already.
    pub(crate) fn is_late(&self) -> bool {
        self.prim.chain.is_late()
    }

    /// Says that the link does what it did before, so that it runs only if points that it reads
    /// have moved.
    pub fn unchanged(&mut self) {
        self.outcome.is_unchanged = true;
    }

    /// Says that the link's output has another topology, or other primvars: `shape`, which was read
    /// from `data`. Pass the same `Arc` for as long as they stay the same.
    pub fn set_shape(&mut self, shape: Arc<Shape>, data: Container) {
        self.outcome.shape = Some(shape);
        self.outcome.data = Some(data);
    }

    /// Says that the link's output lies in the space of the prim at `path`.
    pub fn set_space(&mut self, path: Path) {
        self.outcome.space = Some(path);
    }

    /// Says that the link moves no point, and writes only [channels](crate::Job::channel).
    pub fn keep_points(&mut self) {
        self.outcome.keeps_points = true;
    }

    /// Says that the link's kernel grows [`Job::bounds`](crate::Job::bounds) around its points,
    /// with `runtime/group_bounds.wgsl`, which spares a pass over them.
    pub fn grow_bounds(&mut self) {
        self.outcome.grows_bounds = true;
    }

    /// Says what is wrong with a link that runs all the same.
    pub fn warn(&mut self, message: impl Display) {
        self.outcome.warnings.push(message.to_string());
    }
}
