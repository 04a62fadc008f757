//! Rounding and easing.

use primrow::glam::Vec3;

/// A hundredth of a millimetre is exact enough, and keeps the file short.
pub fn rounded(point: Vec3) -> Vec3 {
    // Adding zero makes -0 into 0.
    (point * 1e5).round() / 1e5 + 0.0
}

/// From 0 at `from` to 1 at `to`, with level ends.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
