//! What a file may ask for. Each limit is far above real scenes; `docs/usd.md` lists them.

/// Levels of prims and variants, one inside another.
pub const DEPTH: usize = 4096;
pub const TOO_DEEP: &str = "prims are nested more than 4096 deep";

/// Prims after composition, counting each prototype once.
pub const PRIMS: usize = 20_000_000;
pub const TOO_MANY_PRIMS: &str = "it has more than 20000000 prims";

/// Arcs that composing one prim follows, each as often as it is followed.
pub const ARCS: usize = 20_000;

/// The arcs of one prim, and the prims one above another, that may go round a cycle which USD
/// misses. In random scenes, USD's rounds seldom end once they have passed either.
pub const CIRCLING_ARCS: usize = 3000;
pub const ROUNDS: u32 = 6;

/// An implied class that lies so many levels deeper than its prim counts as going round a cycle,
/// which matters only past one of the two limits above; and as going round it for ever.
pub const CIRCLING_DESCENT: usize = 8;
pub const ENDLESS_DESCENT: usize = 64;

/// The arcs that such a prim keeps, where the rounds don't end.
pub const KNOTTED_ARCS: usize = 100;

/// Arcs to prims that are not root prims, each found by following the one before.
pub const ARC_DEPTH: usize = 1000;

/// Layers in one stack, each as often as it is a sublayer.
pub const SUBLAYERS: usize = 200_000;

/// Properties of one prim in one layer, beside those of collections and their bindings.
pub const PROPERTIES: usize = 10_000;
pub const TOO_MANY_PROPERTIES: &str = "a prim has more than 10000 properties";

/// Fields of one spec in a binary layer.
pub const FIELDS: usize = 1000;

/// Clips that one template names.
pub const CLIPS: usize = 100_000;

/// Knots of one spline, with those that its inner loops make.
pub const KNOTS: usize = 1_000_000;

/// Collections that one binding reaches.
pub const COLLECTIONS: usize = 1000;

/// Dictionaries, shader connections or packages, one inside another.
pub const NESTING: usize = 32;

/// Rows in one table of a binary layer.
pub const TABLE_ROWS: usize = 1 << 29;

/// The bytes that a compressed file of `size` bytes may expand to. Constant arrays compress about
/// 4,000 times, so no small ratio would do alone; they are never most of a large file.
pub fn expansion(size: usize) -> usize {
    size.saturating_mul(64).saturating_add(256 << 20)
}
