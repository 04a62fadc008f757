//! The eight bytes that stand for a value.

use bytemuck::{Pod, Zeroable};

use super::cursor::Corrupt;
use crate::datum::{Numeric, Scalar, Shape};
use crate::layer::property::unread;

pub const DAMAGED: Corrupt = Corrupt("a value is damaged");

/// The numbers of the format's types that are not [numeric].
pub mod kind {
    pub const STRING: u8 = 10;
    pub const TOKEN: u8 = 11;
    pub const ASSET: u8 = 12;
    pub const DICTIONARY: u8 = 31;
    pub const TOKEN_LIST_OP: u8 = 32;
    pub const STRING_LIST_OP: u8 = 33;
    pub const PATH_LIST_OP: u8 = 34;
    pub const REFERENCE_LIST_OP: u8 = 35;
    pub const INT64_LIST_OP: u8 = 37;
    pub const TOKEN_VECTOR: u8 = 41;
    pub const VARIANT_SELECTIONS: u8 = 45;
    pub const TIME_SAMPLES: u8 = 46;
    pub const PAYLOAD: u8 = 47;
    pub const DOUBLE_VECTOR: u8 = 48;
    pub const LAYER_OFFSETS: u8 = 49;
    pub const STRING_VECTOR: u8 = 50;
    pub const UNREGISTERED: u8 = 53;
    pub const PAYLOAD_LIST_OP: u8 = 55;
    pub const PATH_EXPRESSION: u8 = 57;
    pub const RELOCATES: u8 = 58;
    pub const SPLINE: u8 = 59;
    pub const ANIMATION_BLOCK: u8 = 60;
}

/// A value's type and flags, with either the value itself or its offset in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed(pub u64);

impl Packed {
    pub fn kind(self) -> u8 {
        (self.0 >> 48) as u8
    }

    pub fn payload(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }

    pub fn is_array(self) -> bool {
        self.0 >> 63 != 0
    }

    pub fn is_inline(self) -> bool {
        self.0 >> 62 & 1 != 0
    }

    pub fn is_compressed(self) -> bool {
        self.0 >> 61 & 1 != 0
    }

    /// The type of its items, if it is an array of numbers.
    pub fn numeric_array(self) -> Option<Numeric> {
        numeric(self.kind()).filter(|_| self.is_array())
    }

    /// What it is, if it is an attribute's value that can't be read.
    pub fn unread(self) -> Option<&'static str> {
        match self.kind() {
            _ if self.0 >> 60 & 1 != 0 => Some(unread::ARRAY_EDIT),
            kind::ANIMATION_BLOCK => Some(unread::ANIMATION_BLOCK),
            kind::UNREGISTERED | kind::ANIMATION_BLOCK.. => Some(unread::UNKNOWN_TYPE),
            _ => None,
        }
    }
}

/// The type that the format knows by this number.
pub fn numeric(kind: u8) -> Option<Numeric> {
    use Scalar::{Bool, Byte, Double, Float, Half, Int, Long, Uint};
    let kind = usize::from(kind);
    let precisions = [Double, Float, Half, Int];
    Some(match kind {
        1..=9 => {
            Numeric([Bool, Byte, Int, Uint, Long, Long, Half, Float, Double][kind - 1], Shape::One)
        }
        13..=15 => Numeric(Double, Shape::Matrix(kind - 11)),
        16..=18 => Numeric(precisions[kind - 16], Shape::Quat),
        19..=30 => Numeric(precisions[(kind - 19) % 4], Shape::Vector(2 + (kind - 19) / 4)),
        // A time code.
        56 => Numeric(Double, Shape::One),
        _ => return None,
    })
}
