//! The places on the lens and the moments of the shutter whose pictures make a blurred one.

use glam::DVec2;

/// One of the pictures.
#[derive(Clone, Copy)]
pub(crate) struct CameraSample {
    /// How many come before it.
    pub index: u32,
    /// In the unit disc.
    pub lens: DVec2,
    /// From 0 as the shutter opens to 1 as it closes.
    pub moment: f64,
}

impl CameraSample {
    /// In the order of time, which spares a simulation going back.
    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
        // The reciprocal of the plastic number is far from any ratio, and from the golden one, so
        // the moment of a sample says little about its place on the lens.
        const SHUFFLE: f64 = 0.754_877_666_246_692_7;

        let mut spiral: Vec<f64> = (0..count).map(f64::from).collect();
        spiral.sort_by(|a, b| (a * SHUFFLE).fract().total_cmp(&(b * SHUFFLE).fract()));
        let middle = move |step: f64| (step + 0.5) / f64::from(count);
        (0..).zip(spiral).map(move |(index, step): (u32, f64)| Self {
            index,
            lens: DVec2::from_angle(step * GOLDEN_ANGLE) * middle(step).sqrt(),
            moment: middle(index.into()),
        })
    }
}
