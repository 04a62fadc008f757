//! A bounding volume hierarchy for finding what lies near a point.

use glam::{Vec3, Vec3A};

/// The most items in a leaf.
const LEAF_ITEMS: usize = 4;

/// Below this many items, handing half of a build to another thread costs more than it saves.
const PARALLEL_ITEMS: usize = 4096;

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Bounds {
    const EMPTY: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    /// The box around the finite ones among `points`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite()).map(Vec3A::from);
        finite.map(|point| Self { low: point, high: point }).fold(Self::EMPTY, Self::union)
    }

    pub fn diagonal(self) -> f32 {
        (self.high - self.low).max(Vec3A::ZERO).length()
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    fn distance_squared(self, point: Vec3A) -> f32 {
        (self.low - point).max(point - self.high).max(Vec3A::ZERO).length_squared()
    }
}

/// Items that are made of a few points, such as triangles.
///
/// Each node halves its items, so the tree needs no links: a node over `n` leaves is followed by
/// the `2 (n / 2) - 1` nodes of its first child, and then by its second child.
pub struct Bvh<T, const POINTS: usize> {
    nodes: Vec<Bounds>,
    items: Vec<([Vec3; POINTS], T)>,
}

impl<T: Send, const POINTS: usize> Bvh<T, POINTS> {
    /// Sorts `items`, each its points and a value of yours, into a tree.
    pub fn new(mut items: Vec<([Vec3; POINTS], T)>) -> Self {
        let leaves = items.len().div_ceil(LEAF_ITEMS).max(1);
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves - 1];
        Self::build(&mut nodes, &mut items);
        Self { nodes, items }
    }

    /// The items, in the tree's order.
    pub fn items(&self) -> &[([Vec3; POINTS], T)] {
        &self.items
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.nodes[0]
    }

    /// Shows `visit` the index among the [`items`](Self::items) of each one that may lie within
    /// the squared distance `reach` of `point`, nearer ones first. It answers with a new reach.
    #[inline]
    pub fn search(&self, point: Vec3, mut reach: f32, mut visit: impl FnMut(usize) -> f32) {
        let leaves = self.nodes.len().div_ceil(2);
        self.descend(0, 0, leaves, point.into(), &mut reach, &mut visit);
    }

    fn descend(
        &self,
        node: usize,
        first_leaf: usize,
        leaves: usize,
        point: Vec3A,
        reach: &mut f32,
        visit: &mut impl FnMut(usize) -> f32,
    ) {
        if leaves == 1 {
            let start = first_leaf * LEAF_ITEMS;
            for item in start..self.items.len().min(start + LEAF_ITEMS) {
                *reach = visit(item);
            }
            return;
        }

        let half = leaves / 2;
        let child = |node: usize, first_leaf, leaves| {
            (self.nodes[node].distance_squared(point), node, first_leaf, leaves)
        };
        let first = child(node + 1, first_leaf, half);
        let second = child(node + 2 * half, first_leaf + half, leaves - half);
        let children = if first.0 <= second.0 { [first, second] } else { [second, first] };
        for (distance, node, first_leaf, leaves) in children {
            if distance <= *reach {
                self.descend(node, first_leaf, leaves, point, reach, visit);
            }
        }
    }

    fn build(nodes: &mut [Bounds], items: &mut [([Vec3; POINTS], T)]) {
        let half = nodes.len().div_ceil(2) / 2;
        if half == 0 {
            nodes[0] = Bounds::around(items.iter().flat_map(|item| item.0));
            return;
        }

        // A few dozen items tell the longest axis as well as all of them.
        let sample = items.iter().step_by(items.len().div_ceil(64));
        let spread = Bounds::around(sample.map(|item| item.0.iter().sum()));
        let axis = (spread.high - spread.low).max_position();
        let centre = |item: &([Vec3; POINTS], T)| item.0.iter().map(|p| p[axis]).sum::<f32>();
        items.select_nth_unstable_by(half * LEAF_ITEMS, |a, b| centre(a).total_cmp(&centre(b)));

        let is_large = items.len() >= PARALLEL_ITEMS;
        let (first_items, second_items) = items.split_at_mut(half * LEAF_ITEMS);
        let (first, second) = nodes[1..].split_at_mut(2 * half - 1);
        if is_large {
            rayon::join(|| Self::build(first, first_items), || Self::build(second, second_items));
        } else {
            Self::build(first, first_items);
            Self::build(second, second_items);
        }
        nodes[0] = first[0].union(second[0]);
    }
}
