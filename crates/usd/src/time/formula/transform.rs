//! A stack of `xformOp`s.

use glam::{DMat4, DVec3};
use smallvec::SmallVec;

use crate::datum::Datum;
use crate::time::Signal;

/// The axes are 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Along one axis, or all.
    Translate(Option<usize>),
    Scale(Option<usize>),
    Rotate(usize),
    /// About three axes, the first one first.
    Euler([usize; 3]),
    Orient,
    Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct XformOp {
    kind: Kind,
    is_inverse: bool,
}

impl XformOp {
    pub const MATRIX: Self = Self { kind: Kind::Matrix, is_inverse: false };

    /// The op that an entry of `xformOpOrder` stands for, and the name of its attribute.
    pub fn parse(entry: &str) -> Option<(Self, &str)> {
        let attribute = entry.strip_prefix("!invert!").unwrap_or(entry);
        let name = attribute.strip_prefix("xformOp:")?.split(':').next()?;
        let stem = name.trim_end_matches(['X', 'Y', 'Z']);
        let axes: SmallVec<[usize; 3]> =
            name[stem.len()..].bytes().map(|axis| usize::from(axis - b'X')).collect();

        let kind = match (stem, &axes[..]) {
            ("translate", [] | [_]) => Kind::Translate(axes.first().copied()),
            ("scale", [] | [_]) => Kind::Scale(axes.first().copied()),
            ("rotate", &[axis]) => Kind::Rotate(axis),
            ("rotate", &[first, second, third]) => Kind::Euler([first, second, third]),
            ("orient", []) => Kind::Orient,
            ("transform", []) => Kind::Matrix,
            _ => return None,
        };
        Some((Self { kind, is_inverse: attribute.len() != entry.len() }, attribute))
    }

    /// Whether the two cancel, as a pivot and its inverse do.
    pub fn undoes(self, other: Self) -> bool {
        self.kind == other.kind && self.is_inverse != other.is_inverse
    }

    /// `None` where the attribute has no value of the op's type.
    pub fn matrix(self, signal: &Signal, time: f64) -> Option<DMat4> {
        let vector = |axis: Option<usize>, mut others: DVec3| match (axis, &*signal.at(time)) {
            (None, Datum::Vector(vector)) => Some(*vector),
            (None, _) => None,
            (Some(axis), datum) => {
                others[axis] = datum.number()?;
                Some(others)
            }
        };
        let matrix = match self.kind {
            Kind::Translate(axis) => {
                let sign = if self.is_inverse { -1.0 } else { 1.0 };
                return Some(DMat4::from_translation(vector(axis, DVec3::ZERO)? * sign));
            }
            Kind::Scale(axis) => DMat4::from_diagonal(vector(axis, DVec3::ONE)?.extend(1.0)),
            Kind::Rotate(axis) => rotation(axis, signal.at(time).number()?),
            Kind::Euler(axes) => {
                let angles = vector(None, DVec3::ZERO)?;
                let [first, second, third] = axes.map(|axis| rotation(axis, angles[axis]));
                third * second * first
            }
            Kind::Orient => match *signal.at(time) {
                // Like USD, this takes the angle from the real part alone, whatever the length.
                Datum::Rotation(rotation) => {
                    rotation.xyz().try_normalize().map_or(DMat4::IDENTITY, |axis| {
                        DMat4::from_axis_angle(axis, 2.0 * rotation.w.clamp(-1.0, 1.0).acos())
                    })
                }
                _ => return None,
            },
            Kind::Matrix => signal.matrix(time)?,
        };
        match self.is_inverse {
            true => (matrix.determinant() != 0.0).then(|| matrix.inverse()),
            false => Some(matrix),
        }
    }
}

fn rotation(axis: usize, degrees: f64) -> DMat4 {
    [DMat4::from_rotation_x, DMat4::from_rotation_y, DMat4::from_rotation_z][axis](
        degrees.to_radians(),
    )
}

/// Ops and their values, outermost first.
#[derive(Default, PartialEq)]
pub struct Transform(pub Vec<(XformOp, Signal)>);

impl Transform {
    #[inline]
    pub fn at(&self, time: f64) -> DMat4 {
        let matrices = self.0.iter().filter_map(|(op, signal)| op.matrix(signal, time));
        matrices.reduce(|outer, inner| outer * inner).unwrap_or(DMat4::IDENTITY)
    }
}
