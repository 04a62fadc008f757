//! Builds a layer from its specs, in depth-first order.

use primrow_scene::Token;

use super::{Layer, PrimFields, PrimSpec, Property, SpecId};
use crate::limits;

/// A spec whose content is still coming.
struct Open {
    name: Token,
    fields: PrimFields,
    first_child: usize,
    first_property: usize,
    /// Its properties that count towards the limit.
    counted: usize,
}

#[derive(Default)]
pub struct Builder {
    layer: Layer,
    open: Vec<Open>,
    /// Those of the open specs, outermost first. Each child has its rank among its siblings.
    children: Vec<(u32, SpecId)>,
    properties: Vec<(Token, u32)>,
}

impl Builder {
    /// The rank of a variant, which is no child.
    pub const VARIANT: u32 = u32::MAX;

    /// Makes room for so many specs, with so many properties between them.
    pub fn reserve(&mut self, specs: usize, properties: usize) {
        self.layer.specs.reserve_exact(specs);
        self.layer.links.reserve_exact(specs);
        self.layer.property_names.reserve_exact(properties);
    }

    /// Starts the pseudo-root, or a prim or variant inside the open spec.
    pub fn open(&mut self, name: Token, fields: PrimFields) {
        let first_child = self.children.len();
        let first_property = self.properties.len();
        self.open.push(Open { name, fields, first_child, first_property, counted: 0 });
    }

    /// Ends the open spec. Its siblings are put in the order of their ranks.
    pub fn close(&mut self, rank: u32) {
        let Some(Open { name, fields, first_child, first_property, .. }) = self.open.pop() else {
            return;
        };
        let layer = &mut self.layer;
        let inner = &mut self.children[first_child..];
        inner.sort_unstable();
        let child_count = inner.partition_point(|&(rank, _)| rank != Self::VARIANT) as u32;
        let variant_count = inner.len() as u32 - child_count;

        let links = layer.links.len() as u32;
        let names = layer.property_names.len() as u32;
        layer.links.extend(self.children.drain(first_child..).map(|(_, id)| id));
        layer.property_names.extend(self.properties.drain(first_property..));

        self.children.push((rank, layer.specs.len() as SpecId));
        let children = links..links + child_count;
        let properties = names..layer.property_names.len() as u32;
        layer.specs.push(PrimSpec { name, fields, children, variant_count, properties });
    }

    /// Keeps a property that any number of specs can then [have](Self::attach).
    pub fn store(&mut self, property: Property) -> u32 {
        self.layer.properties.push(property);
        self.layer.properties.len() as u32 - 1
    }

    pub fn stored(&mut self, property: u32) -> &mut Property {
        &mut self.layer.properties[property as usize]
    }

    /// Gives the open spec a stored property. Returns whether it may have so many.
    #[must_use]
    pub fn attach(&mut self, name: Token, property: u32) -> bool {
        let Some(open) = self.open.last_mut() else { return false };
        self.properties.push((name, property));
        // Most prims have so few that their names need no look.
        open.counted += usize::from(open.counted < 64 || !is_of_collection(name.as_str()));
        open.counted <= limits::PROPERTIES
    }

    /// Those of the open spec.
    pub fn fields(&mut self) -> Option<&mut PrimFields> {
        self.open.last_mut().map(|open| &mut open.fields)
    }

    /// Closes whatever is open.
    pub fn finish(mut self) -> Layer {
        while !self.open.is_empty() {
            self.close(0);
        }
        self.layer
    }
}

fn is_of_collection(name: &str) -> bool {
    name.starts_with("collection:") || name.starts_with("material:binding:collection:")
}
