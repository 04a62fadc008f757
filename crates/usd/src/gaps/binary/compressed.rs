//! Compressed arrays. Only decoding one shows whether `openusd` would panic on it, and it can't
//! read those of large 64-bit integers, so the result of the check is what counts.

use bytemuck::Pod;
use openusd::gf::f16;
use openusd::sdf::Value;

use super::bytes::{Corrupt, Cursor, Result};
use super::values::kind;

const DAMAGED: Corrupt = Corrupt("a compressed array is damaged");

pub fn decode(mut cursor: Cursor<'_>, kind: u8, count: usize) -> Result<Value> {
    Ok(match kind {
        kind::INT => Value::IntVec(cursor.coded_i32(count)?),
        kind::UINT => Value::UintVec(bytemuck::cast_vec(cursor.coded_i32(count)?)),
        kind::INT64 | kind::UINT64 => Value::Int64Vec(cursor.coded_i64(count)?),
        kind::HALF => Value::HalfVec(reals(cursor, count, |int| f16::from_f64(int.into()))?),
        kind::FLOAT => Value::FloatVec(reals(cursor, count, |int| int as f32)?),
        kind::DOUBLE | kind::TIME_CODE => Value::DoubleVec(reals(cursor, count, f64::from)?),
        _ => return Err(DAMAGED),
    })
}

/// Compressed reals are either all integers, or indices into a table of a few values.
fn reals<T: Pod>(mut cursor: Cursor<'_>, count: usize, real: impl Fn(i32) -> T) -> Result<Vec<T>> {
    match cursor.read()? {
        b'i' => Ok(cursor.coded_i32(count)?.into_iter().map(real).collect()),
        b't' => {
            let size = cursor.read::<u32>()? as usize;
            let table: Vec<T> = cursor.items(size)?.take(count).collect();
            let look_up = |index| table.get(index as usize).copied().ok_or(DAMAGED);
            cursor.coded_i32(count)?.into_iter().map(look_up).collect()
        }
        _ => Err(DAMAGED),
    }
}
