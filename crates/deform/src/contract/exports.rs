//! What links tell later links on the host.
//!
//! These types are `pub` because a hidden method of the public trait names them. Programs can't.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_bridge::geometry::{Curves, Interpolation};
use primrow_groom::{Anchor, Surface};
use primrow_scene::{Array, Container, Path};
use primrow_subdiv::Refinement;

/// What a link has worked out that others need. They ask their [`Upstream`](crate::Upstream).
///
/// An answer is made only when it is asked for, so a crowd with no hair pays nothing for these.
pub trait Exports {
    /// How the link skins its prim.
    fn skin(&self) -> Option<Skin> {
        None
    }

    /// Where the link attaches its strands.
    fn attachment(&self) -> Option<Attachment<'_>> {
        None
    }

    /// How the link refines its mesh.
    fn refinement(&self) -> Option<&Arc<Refinement>> {
        None
    }

    /// The points of each strand that the link simulates.
    fn guides(&self) -> Option<Vec<Range<u32>>> {
        None
    }

    /// What the link writes to the channel of widths, if that is for these curves.
    fn widths(&self, _curves: &Arc<Curves>) -> Option<Widths> {
        None
    }
}

/// A built link of any deformer.
pub(crate) trait AnyLink: Any + Send + Sync {
    /// The deformer's own [`Link`](crate::Deformer::Link).
    fn value(&self) -> &dyn Any;

    fn exports(&self) -> Option<&dyn Exports>;
}

/// All that it takes to skin a prim on the CPU, at any time.
#[derive(Clone)]
pub struct Skin {
    pub(crate) skeleton: Path,
    /// Only what bears on skinning, so that other edits leave it equal.
    pub(crate) data: SkinData,
    pub(crate) binding: Arc<dyn SkinBinding>,
}

/// The data that a pose is read from.
#[derive(Clone)]
pub(crate) struct SkinData {
    pub skeleton: Container,
    pub prim: Container,
}

/// What ties a prim's points to joints and blend shapes.
pub(crate) trait SkinBinding: Send + Sync {
    /// Skins `points`, `offset` time codes from now, unless they or the skeleton don't fit the
    /// binding then. `to_output` leads from the skeleton's space to that of the result.
    fn skin(
        &self,
        points: &[Vec3],
        data: &SkinData,
        to_output: DMat4,
        offset: f64,
    ) -> Option<Array<Vec3>>;
}

/// Where the strands of a groom are attached, whether that was authored or found on load.
pub struct Attachment<'a> {
    pub(crate) anchors: &'a Array<Anchor>,
    pub(crate) targets: Vec<RestTarget<'a>>,
}

/// A target of a groom, at rest.
pub(crate) struct RestTarget<'a> {
    pub path: Path,
    /// The mesh that the anchors lie on.
    pub surface: &'a Surface,
    /// From the target's own space to that of `surface`.
    pub alignment: DMat4,
}

/// What the channel of widths holds.
#[derive(Clone, Copy, PartialEq)]
pub struct Widths {
    /// What each width belongs to.
    pub(crate) interpolation: Interpolation,
    /// No width is greater than this.
    pub(crate) greatest: f32,
}
