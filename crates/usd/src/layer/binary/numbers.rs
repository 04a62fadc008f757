//! The values that are made of numbers. They need none of a layer's tables.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use half::f16;
use primrow_scene::{Array, Value};
use smallvec::SmallVec;

use super::cursor::{Corrupt, Cursor, File, Result};
use super::packed::{DAMAGED, Packed};
use crate::datum::{Datum, Numeric, Scalar, Shape};
use crate::limits;
use crate::time::Signal;
use crate::time::spline::{Extrapolation, InnerLoops, Knot, Loop, Segment, Spline};

/// Shorter arrays are stored as they are, whatever their flags say.
const SHORTEST_COMPRESSED: usize = 16;

fn size(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool | Scalar::Byte => 1,
        Scalar::Half => 2,
        Scalar::Int | Scalar::Uint | Scalar::Float => 4,
        Scalar::Long | Scalar::Double => 8,
    }
}

/// Reads `count` values as reals. The file has a quaternion's real part last.
fn reals(at: &mut Cursor<'_>, numeric: Numeric, count: usize) -> Result<SmallVec<[f64; 16]>> {
    fn widen<T: Pod + Into<f64>>(bytes: &[u8]) -> SmallVec<[f64; 16]> {
        let numbers = bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        numbers.map(Into::into).collect()
    }
    let bytes = at.take(count, size(numeric.0) * numeric.width())?;
    let mut reals = match numeric.0 {
        Scalar::Bool | Scalar::Byte => widen::<u8>(&bytes),
        Scalar::Half => widen::<f16>(&bytes),
        Scalar::Int => widen::<i32>(&bytes),
        Scalar::Uint => widen::<u32>(&bytes),
        Scalar::Float => widen::<f32>(&bytes),
        Scalar::Long | Scalar::Double => widen::<f64>(&bytes),
    };
    if numeric.1 == Shape::Quat {
        reals.chunks_exact_mut(4).for_each(|parts| parts.rotate_right(1));
    }
    Ok(reals)
}

pub struct Numbers<'a> {
    pub file: File<'a>,
    /// The format's minor version.
    pub version: u8,
    /// The bytes that values may still take. Offsets can overlap, so the file's size is no bound.
    room: AtomicUsize,
}

impl<'a> Numbers<'a> {
    pub fn new(file: File<'a>, version: u8) -> Self {
        Self { file, version, room: limits::expansion(file.len()).into() }
    }

    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let less = |left: usize| left.checked_sub(count.checked_mul(size)?);
        let spent = self.room.try_update(Ordering::Relaxed, Ordering::Relaxed, less);
        spent.map(drop).or(Err(Corrupt("its values expand far beyond its size")))
    }

    pub fn single(&self, packed: Packed, numeric: Numeric) -> Result<Datum> {
        let small = packed.payload() as u32;
        let bytes = small.to_le_bytes();
        let mut at = self.file.at(packed.payload());
        let mut numbers = [0.0; 16];
        // What is wider than four bytes is inline only if a narrower type holds it exactly.
        match (numeric, packed.is_inline()) {
            (Numeric(Scalar::Long, _), false) => return Ok(Datum::Value(Value::Int(at.read()?))),
            (_, false) => return Ok(numeric.single(&reals(&mut at, numeric, 1)?)),
            _ if size(numeric.0) * numeric.width() <= bytes.len() => {
                return Ok(numeric.single(&reals(&mut File::Whole(&bytes).at(0), numeric, 1)?));
            }
            (Numeric(Scalar::Long, _), _) => numbers[0] = small.cast_signed().into(),
            (Numeric(_, Shape::One), _) => numbers[0] = f32::from_bits(small).into(),
            (Numeric(_, shape), _) => {
                // A vector's components, or a matrix's diagonal.
                let stride = if let Shape::Matrix(size) = shape { size + 1 } else { 1 };
                let places = numbers.iter_mut().step_by(stride);
                places.zip(bytes).for_each(|(place, byte)| *place = byte.cast_signed().into());
            }
        }
        Ok(numeric.single(&numbers[..numeric.width()]))
    }

    /// The length of an array, and where its items start.
    pub fn open_array(&self, packed: Packed) -> Result<(usize, Cursor<'a>)> {
        let mut at = self.file.at(packed.payload());
        let count = match self.version {
            _ if packed.is_inline() => return Err(DAMAGED),
            _ if packed.payload() == 0 => 0,
            // A rank comes first.
            4 => at.read::<[u32; 2]>()?[1] as usize,
            5 | 6 => at.read::<u32>()? as usize,
            _ => at.count()?,
        };
        Ok((count, at))
    }

    /// An array, and about the bytes that it takes.
    pub fn array(&self, packed: Packed, numeric: Numeric) -> Result<(Datum, usize)> {
        let (count, mut at) = self.open_array(packed)?;
        let item = size(numeric.0).max(4) * numeric.width();
        self.spend(count, item)?;
        let array = match numeric {
            _ if packed.is_compressed() && count >= SHORTEST_COMPRESSED => {
                compressed(at, numeric, count)?
            }
            Numeric(Scalar::Int, Shape::One) => Datum::Value(Value::Ints(at.array(count)?)),
            Numeric(Scalar::Long, _) => Datum::Longs(at.array(count)?),
            Numeric(Scalar::Float, Shape::One) => Datum::Value(Value::Floats(at.array(count)?)),
            Numeric(Scalar::Float, Shape::Vector(2)) => {
                Datum::Value(Value::Vec2s(at.array(count)?))
            }
            Numeric(Scalar::Float, Shape::Vector(3)) => {
                Datum::Value(Value::Vec3s(at.array(count)?))
            }
            _ => numeric.array(&reals(&mut at, numeric, count)?),
        };
        Ok((array, count * item))
    }

    pub fn spline(&self, packed: Packed) -> Result<Option<Signal>> {
        let blob: Array<u8> = match packed.is_inline() {
            true => return Ok(None),
            false => self.file.at(packed.payload()).list()?,
        };
        self.spend(blob.len(), 4)?;
        let at = &mut File::Whole(&blob).at(0);
        let Ok([first, second]) = at.read::<[u8; 2]>() else { return Ok(None) };
        let version = first & 15;
        let boundaries = if version >= 3 { at.read::<u8>()? } else { 0 };
        let scalar = [Scalar::Double, Scalar::Double, Scalar::Float, Scalar::Half];
        let scalar = Numeric(scalar[usize::from(first >> 4 & 3)], Shape::One);
        let value = |at: &mut Cursor<'_>| Ok(reals(at, scalar, 1)?[0]);

        let mut spline = Spline { is_hermite: first >> 7 != 0, ..Spline::default() };
        for (side, mode) in [(&mut spline.before, second & 7), (&mut spline.after, second >> 3 & 7)]
        {
            *side = match mode {
                0 => Extrapolation::None,
                1 => Extrapolation::Held,
                2 => Extrapolation::Linear,
                3 => Extrapolation::Sloped(at.read()?),
                4 => Extrapolation::Loop(Loop::Repeat, None),
                5 => Extrapolation::Loop(Loop::Reset, None),
                _ => Extrapolation::Loop(Loop::Oscillate, None),
            };
        }
        if second >> 6 & 1 != 0 {
            let [start, end] = at.read()?;
            let [before, after] = at.read::<[i32; 2]>()?.map(f64::from);
            spline.loops = Some(InnerLoops { start, end, before, after, rise: at.read()? });
        }
        for (side, bit) in [(&mut spline.before, 1), (&mut spline.after, 2)] {
            let time = (boundaries & bit != 0).then(|| at.read()).transpose()?;
            if let Extrapolation::Loop(_, boundary) = side {
                *boundary = time;
            }
        }
        // A spline with no knots need have no type, and then has no count.
        for _ in 0..at.read::<u32>().unwrap_or(0) {
            let flags = at.read::<u8>()?;
            let mut knot = Knot { time: at.read()?, value: value(at)?, ..Knot::default() };
            let segments = [Segment::None, Segment::Held, Segment::Linear, Segment::Curve];
            knot.segment = segments[usize::from(flags >> 1 & 3)];
            knot.value_before = (flags & 1 != 0).then(|| value(at)).transpose()?;
            if !spline.is_hermite {
                [knot.tangent_before.width, knot.tangent_after.width] = at.read()?;
            }
            knot.tangent_before.slope = value(at)?;
            knot.tangent_after.slope = value(at)?;
            // How the tangents were found.
            at.take(usize::from(version >= 2), 1)?;
            spline.knots.push(knot);
        }
        spline.into_signal().map_err(Corrupt)
    }
}

fn compressed(mut at: Cursor<'_>, numeric: Numeric, count: usize) -> Result<Datum> {
    let reals: Vec<f64> = match numeric {
        Numeric(_, Shape::Vector(_) | Shape::Quat | Shape::Matrix(_)) => return Err(DAMAGED),
        Numeric(Scalar::Int, _) => {
            return Ok(Datum::Value(Value::Ints(at.coded_i32(count)?.collect())));
        }
        Numeric(Scalar::Long, _) => return Ok(Datum::Longs(at.coded_i64(count)?.collect())),
        Numeric(Scalar::Uint, _) => {
            at.coded_i32(count)?.map(|int| int.cast_unsigned().into()).collect()
        }
        // Compressed reals are either all integers, or indices into a table of a few values.
        _ => match at.read()? {
            b'i' => at.coded_i32(count)?.map(f64::from).collect(),
            b't' => {
                let size = (at.read::<u32>()? as usize).min(count);
                let table = reals(&mut at, numeric, size)?;
                let look_up = |index| table.get(index as usize).copied().ok_or(DAMAGED);
                at.coded_i32(count)?.map(look_up).collect::<Result<_>>()?
            }
            _ => return Err(DAMAGED),
        },
    };
    Ok(numeric.array(&reals))
}
