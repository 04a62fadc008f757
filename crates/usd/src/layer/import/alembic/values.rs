//! The bytes of a sample, as a value.

use bytemuck::pod_collect_to_vec;
use half::f16;
use primrow_scene::{Value, decode_text};

use super::ogawa::{Link, Ogawa, Result};
use crate::datum::{Datum, Numeric, Scalar, Shape};

/// The hash that each sample starts with.
const KEY_BYTES: usize = 16;

/// Alembic's plain types, in the order of their codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Plain {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    Text,
    WideText,
}

/// Some number of one plain type: three `f32` for a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    plain: Plain,
    extent: usize,
}

impl DataType {
    pub fn new(code: usize, extent: usize) -> Option<Self> {
        use Plain::*;
        let all = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64, Text, WideText];
        Some(Self { plain: *all.get(code)?, extent: extent.max(1) })
    }

    pub fn is_real(self) -> bool {
        matches!(self.plain, Plain::F16 | Plain::F32 | Plain::F64)
    }

    /// How many values of an [`array`](Self::array) one element makes. Integers have no vectors.
    pub fn values_per_element(self) -> usize {
        if self.is_real() && self.extent <= 4 { 1 } else { self.extent }
    }

    /// The number of elements in a sample of numbers.
    pub fn count(self, file: Ogawa<'_>, sample: Link) -> Result<usize> {
        Ok((file.size(sample)? as usize).saturating_sub(KEY_BYTES) / (self.size() * self.extent))
    }

    /// A sample as an array, with floats in single precision.
    pub fn array(self, file: Ogawa<'_>, sample: Link) -> Result<Datum> {
        let bytes = self.bytes(file, sample)?;
        Ok(Datum::Value(match (self.plain, self.extent) {
            (Plain::F32, 1) => Value::Floats(pod_collect_to_vec(&bytes).into()),
            (Plain::F32, 2) => Value::Vec2s(pod_collect_to_vec(&bytes).into()),
            (Plain::F32, 3) => Value::Vec3s(pod_collect_to_vec(&bytes).into()),
            (Plain::I32 | Plain::U32, _) => Value::Ints(pod_collect_to_vec(&bytes).into()),
            (Plain::Text | Plain::WideText, _) => {
                let count = bytes.iter().filter(|&&byte| byte == 0).count();
                file.budget.spend(count, 32)?;
                Value::Strings(self.text(&bytes).split_terminator('\0').map(Into::into).collect())
            }
            _ => {
                file.budget.spend(bytes.len() / self.size(), 4)?;
                return Ok(self.numeric().array(&self.decode(&bytes)));
            }
        }))
    }

    /// All the numbers of a sample.
    pub fn numbers(self, file: Ogawa<'_>, sample: Link) -> Result<Vec<f64>> {
        let bytes = self.bytes(file, sample)?;
        file.budget.spend(bytes.len() / self.size(), 8)?;
        Ok(self.decode(&bytes))
    }

    fn numeric(self) -> Numeric {
        match (self.plain, self.extent) {
            (Plain::Bool, _) => Numeric(Scalar::Bool, Shape::One),
            _ if !self.is_real() => Numeric(Scalar::Int, Shape::One),
            (_, size @ 2..=4) => Numeric(Scalar::Float, Shape::Vector(size)),
            _ => Numeric(Scalar::Float, Shape::One),
        }
    }

    fn size(self) -> usize {
        match self.plain {
            Plain::Bool | Plain::U8 | Plain::I8 | Plain::Text => 1,
            Plain::U16 | Plain::I16 | Plain::F16 => 2,
            Plain::U32 | Plain::I32 | Plain::F32 | Plain::WideText => 4,
            Plain::U64 | Plain::I64 | Plain::F64 => 8,
        }
    }

    fn bytes(self, file: Ogawa<'_>, sample: Link) -> Result<Vec<u8>> {
        let mut bytes = file.data(sample)?;
        bytes.drain(..KEY_BYTES.min(bytes.len()));
        let extent =
            if matches!(self.plain, Plain::Text | Plain::WideText) { 1 } else { self.extent };
        match bytes.len().is_multiple_of(self.size() * extent) {
            true => Ok(bytes),
            false => Err(sample.fault("a sample ends within a value")),
        }
    }

    fn text(self, bytes: &[u8]) -> String {
        let wide = |&word| char::from_u32(u32::from_le_bytes(word)).unwrap_or('\u{fffd}');
        match self.plain {
            Plain::WideText => bytes.as_chunks().0.iter().map(wide).collect(),
            _ => decode_text(bytes).into(),
        }
    }

    fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let number = |value: &[u8]| {
            let bits = value.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match self.plain {
                Plain::I8 => f64::from(bits as i8),
                Plain::I16 => f64::from(bits as i16),
                Plain::I32 => f64::from(bits as i32),
                Plain::I64 => bits as i64 as f64,
                Plain::F16 => f16::from_bits(bits as u16).into(),
                Plain::F32 => f32::from_bits(bits as u32).into(),
                Plain::F64 => f64::from_bits(bits),
                _ => bits as f64,
            }
        };
        bytes.chunks_exact(self.size()).map(number).collect()
    }
}
