//! The colour spaces that materials name, and the way from each to linear Rec. 709.

use glam::{Mat3, Vec3};

use crate::Token;

/// To Rec. 709's primaries, a row in each line. That of ACES includes Bradford's adaptation to D65.
#[rustfmt::skip]
const PRIMARIES: [(&[&str], [f32; 9]); 6] = [
    (&["ap1", "acescg"], [
        1.70505, -0.62179, -0.08326,
        -0.13026, 1.1408, -0.01055,
        -0.024, -0.12897, 1.15297,
    ]),
    (&["ap0", "aces2065"], [
        2.52169, -1.13413, -0.38756,
        -0.27648, 1.37272, -0.09624,
        -0.01538, -0.15298, 1.16835,
    ]),
    (&["displayp3", "p3d65"], [
        1.22494, -0.22494, 0.0,
        -0.04206, 1.04206, 0.0,
        -0.01964, -0.07864, 1.09827,
    ]),
    (&["rec2020"], [
        1.66049, -0.58764, -0.07285,
        -0.12455, 1.1329, -0.00835,
        -0.01815, -0.10058, 1.11873,
    ]),
    (&["adobergb"], [
        1.39836, -0.39836, 0.0,
        0.0, 1.0, 0.0,
        0.0, -0.04293, 1.04293,
    ]),
    (&[""], [
        1.0, 0.0, 0.0,
        0.0, 1.0, 0.0,
        0.0, 0.0, 1.0,
    ]),
];

/// The exponent that each start of a name stands for.
const GAMMAS: [(&[&str], f32); 5] = [
    (&["lin", "raw", "data", "none", "non-color", "identity", "aces", "srgb"], 1.0),
    (&["g18", "gamma18"], 1.8),
    (&["g22", "gamma22"], 2.2),
    (&["g24", "gamma24", "rec709_display"], 2.4),
    (&["adobergb"], 563.0 / 256.0),
];

/// A transfer function and primaries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorSpace {
    /// Whether the numbers are first decoded with sRGB's curve.
    pub is_srgb: bool,
    /// The power that they are then raised to.
    pub gamma: f32,
    /// What then multiplies them.
    pub to_rec709: Mat3,
}

impl ColorSpace {
    /// The space that is rendered in, and that of data.
    pub const LINEAR: Self = Self { is_srgb: false, gamma: 1.0, to_rec709: Mat3::IDENTITY };
    /// That of most images.
    pub const SRGB: Self = Self { is_srgb: true, ..Self::LINEAR };

    /// The space that MaterialX or USD calls `name`.
    pub fn named(name: Token) -> Option<Self> {
        let name = name.as_str().to_lowercase();
        let (_, gamma) = GAMMAS.iter().find(|it| it.0.iter().any(|it| name.starts_with(it)))?;
        let (_, rows) = PRIMARIES.iter().find(|it| it.0.iter().any(|it| name.contains(it)))?;
        let to_rec709 = Mat3::from_cols_array(rows).transpose();
        Some(Self { is_srgb: name.starts_with("srgb"), gamma: *gamma, to_rec709 })
    }

    /// A colour of this space in linear Rec. 709.
    pub fn to_linear(self, color: Vec3) -> Vec3 {
        let decode = |value: f32| match self.is_srgb {
            true if value <= 0.04045 => value / 12.92,
            true => ((value + 0.055) / 1.055).powf(2.4),
            false => value.abs().powf(self.gamma).copysign(value),
        };
        self.to_rec709 * color.map(decode)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_stays_white_in_every_space_and_grey_follows_its_curve() {
        for (name, grey) in [
            ("acescg", 0.5),
            ("lin_ap0_scene", 0.5),
            ("lin_rec2020", 0.5),
            ("srgb_displayp3", 0.214),
            ("adobergb", 0.2178),
            ("g18_rec709", 0.2872),
        ] {
            let space = ColorSpace::named(name.into()).unwrap();
            assert!(space.to_linear(Vec3::ONE).abs_diff_eq(Vec3::ONE, 1e-4), "{name}");
            assert!(
                space.to_linear(Vec3::splat(0.5)).abs_diff_eq(Vec3::splat(grey), 1e-3),
                "{name}"
            );
        }
        assert_eq!(ColorSpace::named("studio_log".into()), None);
    }
}
