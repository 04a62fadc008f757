//! A prim's index: the tree of places that have a say in it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token};
use smallvec::{SmallVec, smallvec};

use super::mapping::Mapping;
use super::stack::Stack;
use super::{Opinion, Opinions, Site};
use crate::hash::{Spelled, fingerprint};
use crate::layer::{Specifier, reorder};
use crate::time::TimeMap;

/// A place in an index's list of nodes.
pub type Id = usize;
pub const ROOT: Id = 0;

/// From the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Root,
    Inherit,
    Variant,
    Relocate,
    Reference,
    Payload,
    Specialize,
}

impl Kind {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Inherit | Self::Specialize)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Inherit => "inherit",
            Self::Variant => "variant",
            Self::Relocate => "relocate",
            Self::Reference => "reference",
            Self::Payload => "payload",
            Self::Specialize => "specialize",
        }
    }
}

/// The arc that leads to a node. It stays the same for all prims beneath the one that has it.
pub struct Edge {
    pub kind: Kind,
    pub stack: Arc<Stack>,
    /// The site that it names.
    pub target: Path,
    /// For a variant arc, the site of the variant that `target` is or lies in.
    pub variant: Option<Path>,
    pub to_parent: Mapping,
    pub to_stage: Mapping,
    /// From the stack's time to the stage's.
    pub time: TimeMap,
    /// The depth of the prim that has the arc, in the parent's stack.
    pub depth: usize,
    /// Its place in the list that it is written in.
    pub order: usize,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum State {
    Live,
    /// It has no say, but the nodes beneath it may.
    Inert,
    /// Nor have those. It stays only because it ranks others.
    Culled,
}

#[derive(Clone)]
pub struct Node {
    pub edge: Arc<Edge>,
    pub parent: Id,
    /// The node that this one is implied by or copied from; else its parent.
    pub origin: Id,
    /// Strongest first.
    pub children: SmallVec<[Id; 2]>,
    /// The path of its specs, in which a variant is one more name.
    pub site: Path,
    /// The same without variants.
    pub path: Path,
    pub(super) opinions: Opinions,
    pub state: State,
    /// The depth of the first site on the way to `site` that has no say.
    pub silent_from: usize,
    /// Whether an arc of this very prim leads to it, and not only those of prims above.
    pub is_direct: bool,
}

impl Node {
    pub fn new(edge: Arc<Edge>, site: Path) -> Self {
        let opinion = |((file, time), spec): (&(Arc<_>, TimeMap), _)| {
            let site = Site {
                file: Arc::clone(file),
                time: edge.time.after(*time),
                variables: edge.stack.variables.clone(),
                paths: edge.to_stage.clone(),
                is_clips: false,
            };
            Opinion { site: Arc::new(site), spec }
        };
        Self {
            opinions: edge.stack.specs(site).map(opinion).collect(),
            edge,
            parent: ROOT,
            origin: ROOT,
            children: SmallVec::new(),
            site,
            path: without_variants(site),
            state: State::Live,
            silent_from: usize::MAX,
            is_direct: true,
        }
    }

    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub fn has_specs(&self) -> bool {
        self.opinions.iter().any(|opinion| !opinion.site.is_clips)
    }

    pub fn is_at(&self, stack: &Stack, site: Path) -> bool {
        self.site == site && self.edge.stack.key == stack.key
    }

    /// Takes away its say from the site of this depth on.
    pub fn silence(&mut self, state: State, depth: usize) {
        self.state = if self.state == State::Culled { self.state } else { state };
        self.silent_from = self.silent_from.min(depth);
        self.opinions.clear();
    }
}

pub fn is_variant(site: Path) -> bool {
    site.name().as_str().as_bytes().first() == Some(&b'{')
}

pub fn without_variants(site: Path) -> Path {
    if !site.ancestors().any(is_variant) {
        return site;
    }
    let way: SmallVec<[Path; 16]> = site.ancestors().filter(|&step| !is_variant(step)).collect();
    way.iter().rev().skip(1).fold(Path::ROOT, |path, step| path.child(step.name()))
}

/// `path`, inside the same variants as `site` if it lies beneath the last of them.
pub fn inside_variants_of(site: Path, path: Path) -> Path {
    let variant = site.ancestors().find(|&above| is_variant(above));
    variant.and_then(|variant| path.rebased(without_variants(variant), variant)).unwrap_or(path)
}

/// A child prim, and the specs that it has at its parent's nodes, strongest first.
pub struct Child {
    pub name: Token,
    pub(super) opinions: SmallVec<[(Id, Opinion); 1]>,
}

#[derive(Clone)]
pub struct Index {
    /// The root first, and parents before their children. Once pruned, strongest first.
    pub nodes: Vec<Node>,
    /// The instances above the prim.
    pub instances: SmallVec<[Path; 2]>,
    /// The prims, at or above this one, whose arcs went round a cycle.
    pub rounds: u32,
}

impl std::ops::Index<Id> for Index {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Index {
    pub fn new(root: Node) -> Self {
        Self { nodes: vec![root], instances: SmallVec::new(), rounds: 0 }
    }

    /// That of the root of a stage with these layers.
    pub fn of_stage(stack: Arc<Stack>) -> Self {
        let edge = Edge {
            kind: Kind::Root,
            stack,
            target: Path::ROOT,
            variant: None,
            to_parent: Mapping::identity(),
            to_stage: Mapping::identity(),
            time: TimeMap::IDENTITY,
            depth: 0,
            order: 0,
        };
        Self::new(Node::new(Arc::new(edge), Path::ROOT))
    }

    pub fn kind(&self, id: Id) -> Kind {
        if id == ROOT { Kind::Root } else { self[id].edge.kind }
    }

    /// `id`, its parent, and so on up to the root.
    pub fn chain(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self[id].parent))
    }

    /// `id` and all beneath it, strongest first.
    pub fn subtree(&self, id: Id) -> impl Iterator<Item = Id> {
        let mut pending: SmallVec<[Id; 16]> = smallvec![id];
        std::iter::from_fn(move || {
            pending.pop().inspect(|&id| pending.extend(self[id].children.iter().rev().copied()))
        })
    }

    /// How far beneath the prim that has a node's arc this prim lies.
    pub fn levels_below(&self, id: Id) -> usize {
        let depth = self[self[id].parent].path.depth();
        if id == ROOT { 0 } else { depth.saturating_sub(self[id].edge.depth) }
    }

    pub fn silence_subtree(&mut self, id: Id, state: State) {
        for id in Vec::from_iter(self.subtree(id)) {
            let depth = if state == State::Culled { 1 } else { self[id].site.depth() };
            self.nodes[id].silence(state, depth);
        }
    }

    pub(super) fn opinions(&self) -> impl Iterator<Item = &Opinion> {
        self.subtree(ROOT).flat_map(|id| &self[id].opinions)
    }

    /// The strongest opinion of a flag such as `active`.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.opinions().find_map(|it| it.metadata().settings.number(key)).map(|flag| flag != 0.0)
    }

    /// A class that a prim inherits doesn't make it one.
    pub fn is_defined(&self) -> bool {
        let is_inherited = |id| {
            self.chain(id).any(|id| self.kind(id) == Kind::Inherit && self.levels_below(id) == 0)
        };
        let mut all =
            self.subtree(ROOT).flat_map(|id| self[id].opinions.iter().map(move |it| (id, it)));
        let says = |(id, opinion): (Id, &Opinion)| match opinion.spec().fields.specifier {
            Specifier::Def => Some(true),
            Specifier::Class if !is_inherited(id) => Some(false),
            _ => None,
        };
        all.find_map(says) == Some(true)
    }

    /// The nodes that an instance shares with others: those of its own arcs that have specs, and
    /// all beneath them.
    fn is_shared(&self, id: Id) -> bool {
        self.chain(id).any(|id| id != ROOT && self[id].is_direct && self[id].has_specs())
    }

    pub fn is_instance(&self) -> bool {
        self.flag("instanceable") == Some(true)
            && (0..self.nodes.len()).any(|id| self.is_shared(id))
    }

    /// Equal for the instances that USD gives one prototype: those with the same arcs of their own,
    /// and the same variant selections, even in sets that they lack.
    pub fn instance_key(&self) -> u64 {
        let shared = self.subtree(ROOT).filter(|&id| self[id].has_specs() && self.is_shared(id));
        shared.map(|id| &self[id]).fold(self.selections_key(), |key, Node { edge, site, .. }| {
            fingerprint((key, edge.kind, edge.stack.key, Spelled(*site), edge.time))
        })
    }

    fn selections_key(&self) -> u64 {
        let mut sets: SmallVec<[Token; 4]> = SmallVec::new();
        let mut key = 0_u64;
        for opinion in self.opinions() {
            let selections = &opinion.metadata().selections;
            for &(set, _) in &selections.0 {
                let written = selections.token(set.as_str()).filter(|_| !sets.contains(&set));
                let evaluate =
                    |it: Token| opinion.site.variables.evaluate(&it.as_str().into()).ok();
                if let Some(choice) = written.and_then(evaluate) {
                    sets.push(set);
                    // A sum, since the order in which the sets are written doesn't count.
                    key = key.wrapping_add(fingerprint((set.as_str(), choice)));
                }
            }
        }
        key
    }

    /// Beneath an instance, only its own arcs count. As in USD, clips don't reach there either.
    pub fn enter_instance(&mut self) {
        self.instances.push(self[ROOT].site);
        for id in (0..self.nodes.len()).rev() {
            let is_shared = self.is_shared(id);
            let node = &mut self.nodes[id];
            node.opinions.retain(|opinion| !opinion.site.is_clips);
            if !is_shared {
                node.silence(State::Inert, node.site.depth());
            }
        }
    }

    /// Equal for indices whose children differ only as far as their own specs do.
    pub fn shape(&self) -> u64 {
        self.nodes.iter().fold(fingerprint((&self.instances, self.rounds)), |shape, node| {
            let Edge { kind, stack, to_parent, time, depth, order, .. } = &*node.edge;
            let clips = node.opinions.iter().filter(|opinion| opinion.site.is_clips);
            let clips =
                clips.fold(0, |all, it| fingerprint((all, it.site.file.checksum, it.site.time)));
            let place = (node.parent, node.origin, node.site, node.state, node.silent_from);
            fingerprint((shape, kind, stack.shape, to_parent, time, depth, order, place, clips))
        })
    }

    /// Whether a node is an inherit in the stage's own stack, of a class that is no root prim. USD
    /// keeps those even with no specs, and so does not imply them anew for the prims beneath.
    fn is_local_base(&self, id: Id) -> bool {
        self.kind(id) == Kind::Inherit
            && self[id].state != State::Culled
            && self[id].edge.stack.key == self[ROOT].edge.stack.key
            && self[self.written(id).1].edge.target.depth() > 1
    }

    /// Drops the nodes that can have no say in any child, and puts the others in order.
    pub fn prune(&mut self) {
        let mut is_kept = vec![false; self.nodes.len()];
        let mut pending = vec![ROOT];
        for (id, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let is_new = node.state != State::Culled && self.levels_below(id) == 0;
            if is_kept[id] || is_new || !node.opinions.is_empty() || self.is_local_base(id) {
                is_kept[id] = true;
                is_kept[node.parent] = true;
                pending.push(node.origin);
            }
        }
        is_kept[ROOT] = true;
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_kept[id], true) {
                let node = &mut self.nodes[id];
                node.silence(State::Culled, node.site.depth());
                pending.extend([node.parent, node.origin]);
            }
        }

        let order: SmallVec<[Id; 16]> = self.subtree(ROOT).filter(|&id| is_kept[id]).collect();
        if order.iter().copied().eq(0..self.nodes.len()) {
            return;
        }
        let mut places = vec![ROOT; self.nodes.len()];
        order.iter().enumerate().for_each(|(place, &id)| places[id] = place);
        let mut nodes: Vec<Option<Node>> = self.nodes.drain(..).map(Some).collect();
        for mut node in order.into_iter().filter_map(|id| nodes[id].take()) {
            node.children.retain(|child| is_kept[*child]);
            node.renumber(|id| places[id]);
            self.nodes.push(node);
        }
    }

    /// The children of a pruned index's prim, in order. Weaker opinions name theirs first.
    pub fn children(&self) -> Vec<Child> {
        let mut children: Vec<Child> = Vec::new();
        let mut places = HashMap::default();
        let mut moved_in = HashSet::default();
        let mut moved_out = HashSet::default();
        for (id, node) in self.nodes.iter().enumerate().rev().filter(|(_, node)| node.is_live()) {
            for &(source, target) in node.edge.stack.relocates.among_children(node.site) {
                moved_out.extend((source.parent() == Some(node.site)).then(|| source.name()));
                if target.parent() == Some(node.site) {
                    moved_in.insert(target.name());
                    child_called(target.name(), &mut children, &mut places);
                }
            }
            for opinion in node.opinions.iter().rev() {
                let layer = opinion.layer();
                let is_first = children.is_empty();
                for &spec in layer.children(opinion.spec) {
                    let name = layer.spec(spec).name;
                    let own = (id, Opinion { site: opinion.site.clone(), spec });
                    match is_first {
                        true => children.push(Child { name, opinions: smallvec![own] }),
                        false => child_called(name, &mut children, &mut places).opinions.push(own),
                    }
                }
                if !opinion.metadata().child_order.is_empty() {
                    reorder(&mut children, &opinion.metadata().child_order, |child| child.name);
                    places.clear();
                }
            }
        }
        // As in USD, a class that is implied beneath a culled node has a say, but makes no prim.
        let makes_prim = |(id, opinion): &(Id, Opinion)| {
            !opinion.site.is_clips && self.chain(*id).all(|id| self[id].state != State::Culled)
        };
        children.retain_mut(|child| {
            child.opinions.reverse();
            let has_specs = child.opinions.iter().any(makes_prim);
            (has_specs || moved_in.contains(&child.name)) && !moved_out.contains(&child.name)
        });
        children
    }

    pub fn child(&self, name: Token) -> Child {
        let all = self.nodes.iter().enumerate();
        let opinions = all.flat_map(|(id, node)| {
            node.opinions.iter().filter_map(move |opinion| {
                let spec = opinion.layer().child(opinion.spec, name)?;
                Some((id, Opinion { site: opinion.site.clone(), spec }))
            })
        });
        Child { name, opinions: opinions.collect() }
    }

    /// A child's index, before its own arcs are followed.
    pub fn descend(&self, child: Child) -> Self {
        let step = |node: &Node| {
            let site = node.site.child(child.name);
            Node {
                edge: node.edge.clone(),
                children: node.children.clone(),
                site,
                path: if node.site == node.path { site } else { node.path.child(child.name) },
                opinions: Opinions::new(),
                is_direct: false,
                ..*node
            }
        };
        let mut nodes: Vec<Node> = self.nodes.iter().map(step).collect();
        child.opinions.into_iter().for_each(|(id, opinion)| nodes[id].opinions.push(opinion));
        Self { nodes, instances: self.instances.clone(), rounds: self.rounds }
    }
}

impl Node {
    pub fn renumber(&mut self, new: impl Fn(Id) -> Id) {
        let links = [&mut self.parent, &mut self.origin].into_iter().chain(&mut self.children);
        links.for_each(|id| *id = new(*id));
    }
}

/// Adds the child if it is new. `places` catches up only here, so one spec's children need none.
fn child_called<'a>(
    name: Token,
    children: &'a mut Vec<Child>,
    places: &mut HashMap<Token, usize>,
) -> &'a mut Child {
    let known = places.len().min(children.len());
    places.extend(children[known..].iter().map(|child| child.name).zip(known..));
    let place = *places.entry(name).or_insert_with(|| {
        children.push(Child { name, opinions: SmallVec::new() });
        children.len() - 1
    });
    &mut children[place]
}
