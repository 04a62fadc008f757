//! Random numbers that never change.

use glam::Vec3;

/// SplitMix64 (Steele, Lea and Flood, 2014).
///
/// A seed must give the same groom in every release, which no crate's generator promises.
pub struct Random(u64);

impl Random {
    /// The stream of one strand, which is independent of the others'.
    pub fn new(seed: u64, strand: usize) -> Self {
        Self(Self(seed).bits() ^ Self(!(strand as u64)).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f32 {
        // An `f32` holds 24 bits exactly, so the result never rounds up to 1.
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// From -1 up to 1.
    pub fn signed(&mut self) -> f32 {
        2.0 * self.unit() - 1.0
    }

    /// A point in the unit ball.
    pub fn in_ball(&mut self) -> Vec3 {
        loop {
            let point = Vec3::new(self.signed(), self.signed(), self.signed());
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }
}

/// The fraction of the golden ratio, in 64 bits. Its multiples spread evenly.
pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
