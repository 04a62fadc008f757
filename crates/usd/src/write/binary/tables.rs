//! The tables that end a binary layer: tokens, strings, paths, and each spec's fields.

use foldhash::HashMap;

/// A value, or where it lies in the file, with its type.
#[derive(Clone, Copy, Debug)]
pub struct Packed(pub u64);

/// USD's numbers for the kinds of spec.
#[derive(Clone, Copy, Debug)]
pub enum SpecKind {
    Attribute = 1,
    Prim = 6,
    Root = 7,
    Relationship = 8,
}

/// An index among the paths. The root's is 0.
pub type PathId = u32;

/// One path, which has a spec unless it is only pointed at.
#[derive(Debug, Default)]
pub struct Node {
    /// Its last name, negated for a property.
    element: i32,
    children: Vec<PathId>,
    pub kind: Option<SpecKind>,
    pub fields: Vec<(&'static str, Packed)>,
    /// The names of the prims and of the properties that have a spec in it.
    pub names: [Vec<u32>; 2],
}

#[derive(Debug)]
pub struct Tables {
    tokens: HashMap<String, u32>,
    /// Each is a token.
    strings: Vec<u32>,
    pub nodes: Vec<Node>,
    children: HashMap<(PathId, i32), PathId>,
}

impl Tables {
    pub fn new() -> Self {
        let root = Node { kind: Some(SpecKind::Root), ..Node::default() };
        // Token 0 can't be negated, so it must be no name.
        let tokens = HashMap::from_iter([(";-)".into(), 0)]);
        Self { tokens, strings: Vec::new(), nodes: vec![root], children: HashMap::default() }
    }

    pub fn token(&mut self, text: &str) -> u32 {
        let next = self.tokens.len() as u32;
        // A zero ends a token.
        *self.tokens.entry(text.replace('\0', "\u{fffd}")).or_insert(next)
    }

    pub fn string(&mut self, text: &str) -> u32 {
        let token = self.token(text);
        self.strings.push(token);
        self.strings.len() as u32 - 1
    }

    pub fn child(&mut self, parent: PathId, name: &str, is_property: bool) -> PathId {
        let token = self.token(name) as i32;
        let element = if is_property { -token } else { token };
        *self.children.entry((parent, element)).or_insert_with(|| {
            let child = self.nodes.len() as PathId;
            self.nodes.push(Node { element, ..Node::default() });
            self.nodes[parent as usize].children.push(child);
            child
        })
    }

    /// An absolute path, such as `/Material/Texture.outputs:rgb`.
    pub fn path(&mut self, text: &str) -> Option<PathId> {
        let (prim, property) = text.split_once('.').map_or((text, None), |it| (it.0, Some(it.1)));
        let names = prim.strip_prefix('/')?.split('/').filter(|name| !name.is_empty());
        let prim = names.fold(0, |parent, name| self.child(parent, name, false));
        Some(property.map_or(prim, |name| self.child(prim, name, true)))
    }

    /// The six sections, each with its name.
    pub fn sections(&mut self) -> [(&'static str, Vec<u8>); 6] {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        let mut field_sets = Vec::new();
        let mut specs: [Vec<i32>; 3] = Default::default();
        for path in 0..self.nodes.len() {
            let Some(kind) = self.nodes[path].kind else { continue };
            for (column, entry) in specs.iter_mut().zip([path, field_sets.len(), kind as usize]) {
                column.push(entry as i32);
            }
            for (key, Packed(value)) in std::mem::take(&mut self.nodes[path].fields) {
                field_sets.push(keys.len() as i32);
                keys.push(self.token(key) as i32);
                values.extend(value.to_le_bytes());
            }
            field_sets.push(-1);
        }

        let mut tokens = Vec::from_iter(&self.tokens);
        tokens.sort_by_key(|(_, index)| **index);
        let text = String::from_iter(tokens.iter().flat_map(|(token, _)| [token, "\0"]));
        let strings = self.strings.iter().flat_map(|token| token.to_le_bytes()).collect();
        let paths = self.nodes.len();
        let columns = |columns: &[Vec<i32>]| columns.iter().flat_map(|it| integers(it)).collect();
        [
            (
                "TOKENS",
                [count(tokens.len()), count(text.len()), compressed(text.as_bytes())].concat(),
            ),
            ("STRINGS", [count(self.strings.len()), strings].concat()),
            ("FIELDS", [count(keys.len()), integers(&keys), compressed(&values)].concat()),
            ("FIELDSETS", [count(field_sets.len()), integers(&field_sets)].concat()),
            ("PATHS", [count(paths), count(paths), columns(&self.path_columns())].concat()),
            ("SPECS", [count(specs[0].len()), columns(&specs)].concat()),
        ]
    }

    /// The tree of paths, depth first: each one's index, its element, and the way to its sibling.
    fn path_columns(&self) -> [Vec<i32>; 3] {
        // Children come after their parents, so one pass backward sums the subtrees.
        let mut sizes = vec![1; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            sizes[index] += node.children.iter().map(|&child| sizes[child as usize]).sum::<i32>();
        }

        let [mut paths, mut elements, mut jumps] = <[Vec<i32>; 3]>::default();
        let mut pending = vec![(0, false)];
        while let Some((path, has_sibling)) = pending.pop() {
            let node = &self.nodes[path as usize];
            paths.push(path as i32);
            elements.push(node.element);
            jumps.push(match (!node.children.is_empty(), has_sibling) {
                (true, true) => sizes[path as usize],
                (false, true) => 0,
                (true, false) => -1,
                (false, false) => -2,
            });
            pending.extend(node.children.iter().rev().enumerate().map(|(n, &it)| (it, n > 0)));
        }
        [paths, elements, jumps]
    }
}

pub fn count(number: usize) -> Vec<u8> {
    (number as u64).to_le_bytes().into()
}

/// Its size, a zero that says that it is one chunk, and an LZ4 block.
fn compressed(bytes: &[u8]) -> Vec<u8> {
    let block = lz4_flex::block::compress(bytes);
    [count(block.len() + 1), vec![0], block].concat()
}

/// The most common difference, two bits for the size of each difference, and the differences. These
/// tables are small, so each takes the full size, whose code is 3.
fn integers(values: &[i32]) -> Vec<u8> {
    let mut bytes = vec![0; 4];
    bytes.extend(values.chunks(4).map(|four| 0xff_u8 >> (8 - 2 * four.len())));
    let mut previous = 0;
    for &value in values {
        bytes.extend(value.wrapping_sub(std::mem::replace(&mut previous, value)).to_le_bytes());
    }
    compressed(&bytes)
}
