//! Which specs of which layers make up each prim.
//!
//! `openusd` composes every prim that has arcs. All other prims skip it, since there is nothing to
//! compose: their opinions are the children of their parent's. Siblings that consist of the same
//! arcs are composed once, and so is the prototype of native instances.

mod clips;
mod composer;
mod prim;
mod problems;
mod resolver;
mod stage;

use std::sync::Arc;

use openusd::pcp::LoadRules;
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

pub use composer::compose;
pub use prim::{Attribute, Origins, PrimView};

use crate::layer::{Layer, PrimSpec, SpecId};
use crate::library::LayerFile;
use crate::time::TimeMap;

/// A prim, a set and a choice.
pub type Variant = (Path, Token, Token);

/// What is chosen on top of the files.
#[derive(Clone, Default)]
pub struct Choices {
    pub variants: Vec<Variant>,
    /// What undoes the selections that are written beneath instances. Later ones win.
    pub corrected: Vec<Variant>,
    pub payloads: LoadRules,
    /// Has `openusd` compose every prim.
    pub skip_nothing: bool,
}

impl Choices {
    pub fn select(&mut self, variant: Variant) {
        self.variants.retain(|known| (known.0, known.1) != (variant.0, variant.1));
        self.variants.push(variant);
    }
}

/// One layer as an arc brings it in.
pub struct Site {
    pub file: Arc<LayerFile>,
    pub time: TimeMap,
    /// Prefixes of the layer's paths and what each becomes, longest first.
    paths: Vec<(Path, Option<Path>)>,
    /// Value clips give values to prims, but make none.
    is_clips: bool,
}

impl Site {
    /// Where a path in the layer lies on the stage, if anywhere.
    fn stage_path(&self, path: Path) -> Option<Path> {
        let &(from, to) = self.paths.iter().find(|(from, _)| path.starts_with(*from))?;
        if Some(from) == to { Some(path) } else { path.rebased(from, to?) }
    }
}

/// One spec's say in a prim.
#[derive(Clone, Copy, PartialEq)]
struct Opinion {
    site: u32,
    spec: SpecId,
}

/// Strongest first.
type Opinions = SmallVec<[Opinion; 2]>;

/// Where a shared subtree was composed, and so where its relationships point.
#[derive(Clone, Copy)]
pub struct Origin {
    pub path: Path,
    /// The sites before this one are not part of what is shared.
    first_site: u32,
}

/// An active prim.
#[derive(Clone)]
pub struct Composed {
    pub name: Token,
    pub kind: Token,
    /// Whether it is a `def`, and no `over` or `class`.
    pub is_defined: bool,
    opinions: Opinions,
    /// Present if it is a copy of a sibling.
    pub origin: Option<Origin>,
    pub body: Option<Arc<Body>>,
}

impl Composed {
    pub fn children(&self) -> &[Composed] {
        self.body.as_ref().map_or(&[], |body| &body.children)
    }
}

/// A prim's children. Any number of prims may share them.
pub struct Body {
    pub children: Vec<Composed>,
    /// Present if the prims that have this body are native instances.
    pub prototype: Option<Origin>,
    /// The number of prims in it, without those in prototypes.
    size: usize,
    /// Whether it holds a camera or a light, which an instancer doesn't copy.
    pub has_rig: bool,
}

/// A composed stage.
pub struct Composition {
    pub root: Composed,
    sites: Sites,
    /// What went wrong, and at which prim.
    pub problems: Vec<(Path, String)>,
}

#[derive(Default)]
struct Sites(Vec<Site>);

impl Sites {
    fn add(&mut self, site: Site) -> u32 {
        self.0.push(site);
        self.0.len() as u32 - 1
    }

    #[inline]
    fn site(&self, opinion: Opinion) -> &Site {
        &self.0[opinion.site as usize]
    }

    #[inline]
    fn layer(&self, opinion: Opinion) -> &Layer {
        &self.site(opinion).file.layer
    }

    #[inline]
    fn spec(&self, opinion: Opinion) -> &PrimSpec {
        self.layer(opinion).spec(opinion.spec)
    }

    /// Whether both are one spec, however it was reached.
    fn is_same(&self, a: Opinion, b: Opinion) -> bool {
        a.spec == b.spec && std::ptr::eq(self.layer(a), self.layer(b))
    }
}
