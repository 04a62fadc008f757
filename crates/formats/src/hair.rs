//! Cem Yuksel's `.hair` files: a header of 128 bytes, and the arrays that its flags name.

use glam::Vec3;
use primrow_scene::schema::primvars::{self, CONSTANT, VERTEX, primvar};

use crate::ParseError;
use crate::binary::{Reader, float, vector, wrong};
use crate::groom::Groom;

const HEADER_WORDS: u64 = 32;

const HAS_SEGMENTS: u32 = 1;
const HAS_POINTS: u32 = 2;
const HAS_THICKNESS: u32 = 4;
const HAS_TRANSPARENCY: u32 = 8;
const HAS_COLOR: u32 = 16;

pub fn parse(file: &[u8]) -> Result<Groom, ParseError> {
    let mut reader = Reader::at(file, 0);
    let header = reader.records::<4>(HEADER_WORDS, "header")?;
    if header[0] != *b"HAIR" {
        return Err(wrong("signature", format!("\"{}\"", header[0].escape_ascii()), "\"HAIR\""));
    }
    let [strands, points, flags, default_segments] =
        [1, 2, 3, 4].map(|i| u32::from_le_bytes(header[i]));
    if flags & HAS_POINTS == 0 {
        return Err(wrong("flags field", flags, "one that includes points (2)"));
    }

    // Every array is checked against the file's size before any is copied.
    let length = |flag: u32, count: u32| if flags & flag == 0 { 0 } else { u64::from(count) };
    let segments = reader.records::<2>(length(HAS_SEGMENTS, strands), "strand count")?;
    let positions = reader.records::<12>(points.into(), "point count")?;
    let thickness = reader.records::<4>(length(HAS_THICKNESS, points), "thickness array")?;
    let transparency =
        reader.records::<4>(length(HAS_TRANSPARENCY, points), "transparency array")?;
    let colors = reader.records::<12>(length(HAS_COLOR, points), "colour array")?;

    let counts = counts(segments, strands, default_segments, points)?;
    let points = positions.iter().map(|record| vector(record)).collect();
    let mut groom = Groom { counts, points, primvars: Vec::new() };

    // An array of the file stands in for the header's default. Writers leave unused ones at zero.
    // The defaults are five floats: a thickness, a transparency and a colour.
    let defaults = header[5..].as_flattened();
    let interpolation = |count: usize| if count == 1 { CONSTANT } else { VERTEX };
    let widths = or_default(thickness, float(defaults, 0), |record| float(record, 0));
    if widths.iter().any(|&width| width > 0.0) {
        let by = interpolation(widths.len());
        groom.primvars.push((primvars::WIDTHS.name(), primvar(widths, by)));
    }
    let transparency = or_default(transparency, float(defaults, 1), |record| float(record, 0));
    if transparency.iter().any(|&transparency| transparency > 0.0)
        && transparency.iter().any(|&transparency| transparency < 1.0)
    {
        let opacities: Vec<_> =
            transparency.iter().map(|transparency| 1.0 - transparency).collect();
        let by = interpolation(opacities.len());
        groom.primvars.push((primvars::DISPLAY_OPACITY.name(), primvar(opacities, by)));
    }
    let colors = or_default(colors, vector(&defaults[8..]), vector);
    if colors.iter().any(|&color| color != Vec3::ZERO) {
        let by = interpolation(colors.len());
        groom.primvars.push((primvars::DISPLAY_COLOR.name(), primvar(colors, by)));
    }
    Ok(groom)
}

/// The points of each strand, which must add up to the header's count.
fn counts(
    segments: &[[u8; 2]],
    strands: u32,
    default_segments: u32,
    points: u32,
) -> Result<Vec<i32>, ParseError> {
    let listed = segments.iter().map(|&record| i32::from(u16::from_le_bytes(record)) + 1);
    let total = match segments {
        [] => u64::from(strands) * (u64::from(default_segments) + 1),
        _ => listed.clone().map(|count| count as u64).sum(),
    };
    if total != u64::from(points) {
        let expected = format!("the {total} that its strand count and segment counts give");
        return Err(wrong("point count", points, expected));
    }

    match segments {
        _ if points == 0 => Err(ParseError::Empty),
        [] => Ok(vec![(points / strands) as i32; strands as usize]),
        _ => Ok(listed.collect()),
    }
}

fn or_default<T, const SIZE: usize>(
    records: &[[u8; SIZE]],
    default: T,
    read: impl Fn(&[u8]) -> T,
) -> Vec<T> {
    match records {
        [] => vec![default],
        _ => records.iter().map(|record| read(record)).collect(),
    }
}
