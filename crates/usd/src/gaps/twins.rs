//! The prims of a root layer that its skeleton can do without.
//!
//! Writing the skeleton is most of the time that a large layout takes to open. Of siblings that
//! consist of the same arcs only the first is composed, so a stage needs no others, unless an arc
//! leads to one.

use foldhash::HashSet;
use primrow_scene::Token;

use crate::layer::{Layer, SpecId};

#[derive(Default)]
pub struct Twins(HashSet<SpecId>);

impl Twins {
    pub fn of(layer: &Layer) -> Self {
        let (mut twins, mut parents) = (HashSet::default(), vec![layer.root()]);
        while let Some(parent) = parents.pop() {
            let mut seen = HashSet::default();
            for &child in layer.children(parent) {
                let metadata = layer.spec(child).fields.metadata();
                match (metadata.has_arcs, layer.is_leaf(child)) {
                    (false, false) => parents.push(child),
                    (true, true) if !seen.insert(std::ptr::from_ref(metadata)) => {
                        twins.insert(child);
                    }
                    _ => {}
                }
            }
        }
        Self(twins)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, spec: SpecId) -> bool {
        self.0.contains(&spec)
    }

    /// Whether a path in their layer is one of them, or lies beneath one.
    pub fn cover(&self, layer: &Layer, path: &str) -> bool {
        let names = path.split('/').skip(1);
        let way = names.scan(layer.root(), |spec, name| {
            *spec = layer.child(*spec, Token::new(name))?;
            Some(*spec)
        });
        way.last().is_some_and(|spec| self.has(spec))
    }
}
