//! TressFX's `.tfx` files: a header of 160 bytes with the offsets of its arrays.

use glam::Vec2;
use primrow_scene::schema::primvars::{UNIFORM, primvar};

use crate::ParseError;
use crate::binary::{Reader, float, vector, wrong};
use crate::groom::Groom;

const HEADER_WORDS: u64 = 40;

pub fn parse(file: &[u8]) -> Result<Groom, ParseError> {
    if file.starts_with(b"version") {
        return Err(wrong("version", "one of the old text ones", "4"));
    }
    let header = Reader::at(file, 0).records::<4>(HEADER_WORDS, "header")?;
    let version = f32::from_le_bytes(header[0]);
    if !(4.0..5.0).contains(&version) {
        return Err(wrong("version", format!("{version:?}"), "4"));
    }
    let [strands, strand_points, points_offset, uvs_offset] =
        [1, 2, 3, 4].map(|i| u32::from_le_bytes(header[i]));
    if strands == 0 {
        return Err(ParseError::Empty);
    }
    if strand_points < 2 {
        return Err(wrong("count of points per strand", strand_points, "2 or more"));
    }

    let mut reader = array_at(file, points_offset, "offset of the points")?;
    let count = u64::from(strands) * u64::from(strand_points);
    // A point has a fourth float after its position, which is not read.
    let points = reader.records::<16>(count, "strand count times points per strand")?;
    let uvs = match uvs_offset {
        0 => &[],
        _ => array_at(file, uvs_offset, "offset of the root UVs")?
            .records::<8>(strands.into(), "array of root UVs")?,
    };

    let mut groom = Groom {
        counts: vec![strand_points as i32; strands as usize],
        points: points.iter().map(|record| vector(record)).collect(),
        primvars: Vec::new(),
    };
    if !uvs.is_empty() {
        let uvs: Vec<_> = uvs.iter().map(|uv| Vec2::new(float(uv, 0), float(uv, 1))).collect();
        groom.primvars.push(("groom_root_uv".into(), primvar(uvs, UNIFORM)));
    }
    Ok(groom)
}

fn array_at<'a>(
    file: &'a [u8],
    offset: u32,
    field: &'static str,
) -> Result<Reader<'a>, ParseError> {
    if u64::from(offset) < 4 * HEADER_WORDS {
        return Err(wrong(field, offset, "one past the header"));
    }
    let mut reader = Reader::at(file, 0);
    reader.records::<1>(offset.into(), field)?;
    Ok(reader)
}
