//! When a value changes.

/// The spans of time over which something changes: apart, in order, and as bits so that they hash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spans(Vec<[u64; 2]>);

impl Spans {
    pub fn new(mut spans: Vec<(f64, f64)>) -> Self {
        spans.sort_by(|a, b| a.0.total_cmp(&b.0));
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(spans.iter().map(|(start, end)| [start.to_bits(), end.to_bits()]).collect())
    }

    /// The times at which the changes begin and end. They may be infinite.
    pub fn ends(&self) -> impl Iterator<Item = f64> + Clone {
        self.0.as_flattened().iter().map(|&bits| f64::from_bits(bits))
    }

    /// Whether the value may differ between two times.
    pub fn between(&self, a: f64, b: f64) -> bool {
        let first = self.0.partition_point(|span| f64::from_bits(span[1]) <= a.min(b));
        self.0.get(first).is_some_and(|span| f64::from_bits(span[0]) < a.max(b))
    }
}
