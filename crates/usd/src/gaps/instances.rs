//! Native instancing, which a stage is never told of.
//!
//! In its own prototypes a stage loses variants and classes, and keeps opinions from outside. So a
//! prototype is composed where its first instance stands, from the nodes that instances share.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use openusd::pcp::{ArcType, LoadRules, Node, PrimIndex, Rule};
use openusd::sdf::Value;
use primrow_scene::{Path, Token};

use super::nodes::{Layers, levels_below_arc};
use crate::layer::SpecId;
use crate::library::LayerFile;
use crate::time::TimeMap;

/// How the path of each prototype starts.
const ROOT: &str = "/__Prototype_";

#[derive(Default)]
pub struct Prototypes {
    numbers: HashMap<Key, usize>,
    roots: Vec<Place>,
}

/// All that the prims beneath an instance depend on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// Each with the address of its layer.
    specs: Vec<(usize, SpecId, TimeMap)>,
    /// With paths from the instance on.
    payloads: Vec<(String, Rule)>,
}

/// Where a prim stands on the stage.
pub struct Place {
    pub path: String,
    /// For each instance that it is in, how many levels above it that is. The nearest is last.
    instances: Vec<usize>,
    /// The nearest instance, and its prototype.
    pub moved: Option<(Path, Path)>,
}

impl Prototypes {
    pub fn place(&self, path: &str) -> Place {
        let inside = path.strip_prefix(ROOT).and_then(|rest| {
            let (number, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            Some((self.roots.get(number.parse::<usize>().ok()?)?, below))
        });
        let Some((root, below)) = inside else {
            return Place { path: path.into(), instances: Vec::new(), moved: None };
        };
        let levels = below.matches('/').count();
        let instances = root.instances.iter().map(|above| above + levels).collect();
        Place { path: format!("{}{below}", root.path), instances, moved: root.moved }
    }

    /// The path of an instanceable prim's prototype, unless no arc of its own brings any opinion.
    pub fn of(
        &mut self,
        mut place: Place,
        index: &PrimIndex,
        layers: &Layers<'_>,
        payloads: &LoadRules,
    ) -> Option<String> {
        place.instances.push(0);
        let mut specs = Vec::new();
        for node in place.nodes(index) {
            let time = layers.time(index, node);
            for (file, spec, offset) in layers.specs(node, node.path().as_str()) {
                specs.push((Arc::as_ptr(&file).addr(), spec, time.after(offset)));
            }
        }
        if specs.is_empty() {
            return None;
        }
        let key = Key { specs, payloads: rules_from(&place.path, payloads) };
        let number = *self.numbers.entry(key).or_insert(self.roots.len());
        let root = format!("{ROOT}{number}");
        if number == self.roots.len() {
            place.moved = Some((Path::new(&place.path), Path::new(&root)));
            self.roots.push(place);
        }
        Some(root)
    }
}

fn rules_from(instance: &str, payloads: &LoadRules) -> Vec<(String, Rule)> {
    let beneath = payloads.rules().into_iter().filter_map(|(path, rule)| {
        let rest = path.as_str().strip_prefix(instance)?;
        rest.starts_with('/').then(|| (rest.into(), rule))
    });
    beneath.chain([(String::new(), payloads.effective_rule(&instance.into()))]).collect()
}

impl Place {
    pub fn is_beneath_instance(&self) -> bool {
        self.instances.last().is_some_and(|&levels| levels > 0)
    }

    pub fn counts(&self, index: &PrimIndex, node: &Node) -> bool {
        self.instances.iter().all(|&levels| entry(index, node, levels).is_eq())
    }

    /// The nodes that have a say, strongest first.
    fn nodes<'a>(&'a self, index: &'a PrimIndex) -> impl Iterator<Item = &'a Node> {
        index.nodes().filter(|node| node.has_specs() && self.counts(index, node))
    }

    /// The sets in which the stage has followed a selection that doesn't count, each with the right
    /// choice. An empty one selects nothing.
    pub fn corrections(
        &self,
        index: &PrimIndex,
        layers: &Layers<'_>,
        is_authored: impl Fn(&Arc<LayerFile>, &Node, Token) -> bool,
    ) -> Vec<(Path, Token, Token)> {
        let followed = selections(index.nodes().filter(|n| n.has_specs()), layers, |_, _, _| true);
        let right = selections(self.nodes(index), layers, is_authored);
        let correction = |(set, choice)| {
            let right = right.iter().find(|right| right.0 == set).map_or(Token::EMPTY, |r| r.1);
            (right != choice).then(|| (Path::new(&self.path), set, right))
        };
        followed.into_iter().filter_map(correction).collect()
    }
}

/// Whether the way to a node stays above the instance that is `levels` up (greater), starts with
/// an arc of that instance (equal), or starts with one that is written beneath it (less).
fn entry(index: &PrimIndex, node: &Node, levels: usize) -> Ordering {
    let Some(parent) = node.parent().filter(|_| node.arc() != ArcType::Root) else {
        return Ordering::Greater;
    };
    match (entry(index, index.node(parent), levels), node.origin()) {
        // A class is also looked for in the layers outside the one that names it.
        (Ordering::Greater, Some(origin)) if origin != parent => {
            entry(index, index.node(origin), levels)
        }
        (Ordering::Greater, _) => levels_below_arc(node, index.node(parent)).cmp(&levels),
        (settled, _) => settled,
    }
}

/// The strongest choice in each set.
fn selections<'a>(
    nodes: impl Iterator<Item = &'a Node>,
    layers: &Layers<'_>,
    counts: impl Fn(&Arc<LayerFile>, &Node, Token) -> bool,
) -> Vec<(Token, Token)> {
    let (mut all, mut seen) = (Vec::new(), HashSet::default());
    for node in nodes {
        for (file, spec, _) in layers.specs(node, node.path().as_str()) {
            let metadata = file.layer.spec(spec).fields.metadata();
            if let Some(Value::VariantSelectionMap(own)) = metadata.get("variantSelection") {
                let own = own.iter().map(|(set, choice)| (Token::new(set), Token::new(choice)));
                all.extend(own.filter(|&(set, _)| counts(&file, node, set) && seen.insert(set)));
            }
        }
    }
    all
}
