//! Which specs of which layers make up each prim.
//!
//! Layers form [stacks](stack). A prim's [index] is the tree of places in stacks that its arcs lead
//! to; the [indexer] makes it from its parent's. The [walk] does so for every prim, in parallel,
//! and keeps from an earlier composition whatever no [change](changes) reaches.

mod changes;
mod choices;
mod clips;
mod composer;
mod error;
mod generated;
mod index;
mod indexer;
mod inspect;
mod mapping;
mod prim;
mod prototypes;
mod relocates;
mod stack;
mod strength;
mod variables;
mod walk;

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

pub use changes::Changes;
pub use choices::{Choices, VariantSet};
pub use composer::Composer;
pub use inspect::{AuthoredPrim, AuthoredProperty, PrimArc};
pub use prim::{Attribute, Origins, PrimView};
pub use stack::Stacks;
pub use variables::Variables;

use self::mapping::Mapping;
use crate::layer::{Layer, Metadata, PrimSpec, SpecId};
use crate::library::{FileId, LayerFile};
use crate::time::TimeMap;

/// One layer as an arc brings it in.
pub struct Site {
    pub file: Arc<LayerFile>,
    pub time: TimeMap,
    pub variables: Variables,
    /// From the layer's paths to the stage's.
    paths: Mapping,
    /// Value clips give values to prims, but make none.
    is_clips: bool,
}

/// One spec's say in a prim.
#[derive(Clone)]
struct Opinion {
    site: Arc<Site>,
    spec: SpecId,
}

impl Opinion {
    #[inline]
    fn layer(&self) -> &Layer {
        &self.site.file.layer
    }

    #[inline]
    fn spec(&self) -> &PrimSpec {
        self.layer().spec(self.spec)
    }

    #[inline]
    fn metadata(&self) -> &Metadata {
        self.spec().fields.metadata()
    }

    fn has_children(&self) -> bool {
        !self.layer().children(self.spec).is_empty()
    }
}

impl PartialEq for Opinion {
    fn eq(&self, other: &Self) -> bool {
        let [a, b] = [&*self.site, &*other.site];
        (self.spec, a.file.id, a.file.checksum) == (other.spec, b.file.id, b.file.checksum)
            && (a.time, &a.paths, &a.variables) == (b.time, &b.paths, &b.variables)
    }
}

/// Strongest first.
type Opinions = SmallVec<[Opinion; 1]>;

/// Something that a prim's arcs looked at: a root prim of the stack that starts with a file, or
/// with no name, just the file.
type Use = (FileId, Token);

/// What following a prim's own arcs turned up.
#[derive(Default)]
struct Arcs {
    uses: Vec<Use>,
    problems: Vec<String>,
    /// Present for a native instance, which has no children of its own.
    prototype: Option<Path>,
}

/// What a prim and those beneath it hold, without looking into prototypes.
#[derive(Clone, Copy, Default)]
struct Contents {
    prims: usize,
    /// The [bit](FileId::bit) of each file that has a say in them, or that their arcs looked at.
    file_bits: u64,
    has_arcs: bool,
    has_instances: bool,
    has_problems: bool,
    /// A camera or a light, which an instancer doesn't copy.
    has_rig: bool,
}

/// A prim. Compositions share those that are the same in both.
#[derive(Default)]
pub struct Composed {
    /// In a prototype, that of the prim beneath the first instance.
    pub path: Path,
    pub kind: Token,
    pub is_active: bool,
    /// Whether it is a `def`, and no `over` or `class`.
    pub is_defined: bool,
    pub children: Box<[Arc<Composed>]>,
    opinions: Opinions,
    arcs: Option<Box<Arcs>>,
    contents: Contents,
    /// The [shape](index::Index::shape) of the index that its children's were made from.
    shape: u64,
    by_name: OnceLock<Box<HashMap<Token, usize>>>,
}

impl Composed {
    pub fn child(&self, name: Token) -> Option<&Arc<Self>> {
        let names = self.children.iter().map(|child| child.path.name());
        let place = match self.children.len() {
            ..=16 => names.into_iter().position(|known| known == name)?,
            _ => *self.by_name.get_or_init(|| Box::new(names.zip(0..).collect())).get(&name)?,
        };
        Some(&self.children[place])
    }

    pub fn prototype(&self) -> Option<Path> {
        self.arcs.as_ref()?.prototype
    }

    pub fn problems(&self) -> &[String] {
        self.arcs.as_ref().map_or(&[], |arcs| &arcs.problems)
    }

    /// Whether it or any prim beneath it has problems.
    pub fn has_problems(&self) -> bool {
        self.contents.has_problems
    }

    pub fn has_same_opinions(&self, other: &Self) -> bool {
        self.opinions == other.opinions
    }

    /// The prims with arcs at and beneath this one, parents first, as far as `enters` allows.
    pub fn with_arcs(
        self: &Arc<Self>,
        enters: impl Fn(&Self) -> bool,
    ) -> impl Iterator<Item = &Arc<Self>> {
        let mut open = SmallVec::<[_; 8]>::from_elem(std::slice::from_ref(self).iter(), 1);
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.find(|prim| prim.contents.has_arcs && enters(prim)) {
                    Some(prim) => {
                        open.push(prim.children.iter());
                        if prim.arcs.is_some() {
                            return Some(prim);
                        }
                    }
                    None => drop(open.pop()),
                }
            }
        })
    }
}

/// What equal native instances share.
#[derive(Clone)]
pub struct Prototype {
    /// Its children are those of every instance.
    pub root: Arc<Composed>,
    /// Whether it holds a camera or a light, however deep in other prototypes.
    pub has_rig: bool,
    /// The first instance, which it was composed from.
    source: Arc<Composed>,
}

/// A composed stage.
pub struct Composition {
    pub root: Arc<Composed>,
    pub prototypes: HashMap<Path, Prototype>,
    pub root_layer: Arc<LayerFile>,
    /// Every file that it looked at.
    pub files: HashSet<FileId>,
    cuts_every_cycle: bool,
}

impl Composition {
    /// The prim whose children `prim` has: its prototype's root, or itself.
    pub fn body<'a>(&'a self, prim: &'a Arc<Composed>) -> &'a Arc<Composed> {
        prim.prototype().map_or(prim, |prototype| &self.prototypes[&prototype].root)
    }

    /// The active prim at `path`, also inside an instance, and the origins of its parent.
    pub fn find(&self, path: Path) -> Option<(&Arc<Composed>, Origins)> {
        let way: Vec<Path> = path.ancestors().collect();
        way.windows(2).rev().try_fold(
            (&self.root, Origins::default()),
            |(parent, origins), step| {
                let body = self.body(parent);
                let origins = match parent.prototype() {
                    Some(_) => origins.with(body.path, step[1]),
                    None => origins,
                };
                Some((body.child(step[0].name()).filter(|child| child.is_active)?, origins))
            },
        )
    }
}
