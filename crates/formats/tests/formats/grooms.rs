use glam::{Vec2, Vec3, vec2, vec3};
use primrow_formats::Format;

use crate::{array, read, refusal};

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn counting(count: u8) -> Vec<u8> {
    floats((0..count).map(f32::from))
}

fn with_word(mut file: Vec<u8>, word: usize, value: u32) -> Vec<u8> {
    file[4 * word..][..4].copy_from_slice(&value.to_le_bytes());
    file
}

fn hair_header(strands: u32, points: u32, flags: u32) -> Vec<u8> {
    let counts = [strands, points, flags, 1].map(u32::to_le_bytes).concat();
    [b"HAIR".to_vec(), counts, floats([0.5, 0.0, 0.3, 0.2, 0.1]), vec![0; 88]].concat()
}

/// Strands of two and three points, with every array.
pub fn hair() -> Vec<u8> {
    let arrays = [vec![1, 0, 2, 0], counting(15), counting(5), floats([0.25; 5]), counting(15)];
    [hair_header(2, 5, 31), arrays.concat()].concat()
}

/// Two strands of two points, with root UVs.
pub fn tfx() -> Vec<u8> {
    let fields = [2_u32, 2, 160, 224].map(u32::to_le_bytes).concat();
    [floats([4.0]), fields, vec![0; 140], counting(16), counting(4)].concat()
}

#[test]
fn hair_gives_its_arrays() {
    let data = read(Format::Hair, &hair(), "/Hair");
    assert_eq!(array::<i32>(&data, "basisCurves/curveVertexCounts"), [2, 3]);
    assert_eq!(array::<Vec3>(&data, "primvars/points/value")[4], vec3(12., 13., 14.));
    assert_eq!(array::<f32>(&data, "primvars/widths/value"), [0., 1., 2., 3., 4.]);
    assert_eq!(array::<f32>(&data, "primvars/displayOpacity/value"), [0.75; 5]);
    assert_eq!(array::<Vec3>(&data, "primvars/displayColor/value")[1], vec3(3., 4., 5.));
}

#[test]
fn hair_without_arrays_gives_its_defaults() {
    let data = read(Format::Hair, &[hair_header(2, 4, 2), counting(12)].concat(), "/Hair");
    assert_eq!(array::<i32>(&data, "basisCurves/curveVertexCounts"), [2, 2]);
    assert_eq!(array::<f32>(&data, "primvars/widths/value"), [0.5]);
    assert_eq!(array::<Vec3>(&data, "primvars/displayColor/value"), [vec3(0.3, 0.2, 0.1)]);
    assert!(data.source("primvars/displayOpacity").is_none());
}

#[test]
fn tfx_gives_points_root_uvs_and_a_thin_width() {
    let data = read(Format::Tfx, &tfx(), "/Hair");
    assert_eq!(array::<i32>(&data, "basisCurves/curveVertexCounts"), [2, 2]);
    assert_eq!(array::<Vec3>(&data, "primvars/points/value")[3], vec3(12., 13., 14.));
    assert_eq!(array::<Vec2>(&data, "primvars/groom_root_uv/value"), [vec2(0., 1.), vec2(2., 3.)]);
    assert!((0.005..0.02).contains(&array::<f32>(&data, "primvars/widths/value")[0]));
}

#[test]
fn a_refusal_names_the_field() {
    let no_segments = [hair_header(u32::MAX, 4, 2), counting(12)].concat();
    let cases = [
        (Format::Hair, with_word(hair(), 0, 0), "signature"),
        (Format::Hair, with_word(hair(), 1, u32::MAX), "strand count needs"),
        (Format::Hair, with_word(hair(), 2, u32::MAX), "point count needs"),
        (Format::Hair, with_word(hair(), 2, 4), "point count is 4, not the 5"),
        (Format::Hair, with_word(hair(), 3, 1), "flags"),
        (Format::Hair, no_segments, "that its strand count"),
        (Format::Hair, hair()[..290].to_vec(), "colour array needs a file of 292 bytes"),
        (Format::Hair, hair()[..20].to_vec(), "header"),
        (Format::Tfx, with_word(tfx(), 0, 3_f32.to_bits()), "version is 3.0"),
        (Format::Tfx, with_word(with_word(tfx(), 1, u32::MAX), 2, u32::MAX), "strand count times"),
        (Format::Tfx, with_word(with_word(tfx(), 1, u32::MAX), 2, 0), "points per strand is 0"),
        (Format::Tfx, with_word(tfx(), 3, 8), "offset of the points is 8"),
        (Format::Tfx, with_word(tfx(), 4, u32::MAX), "offset of the root UVs needs"),
        (Format::Tfx, b"version https://git-lfs.github.com/spec/v1".to_vec(), "git lfs pull"),
    ];
    for (format, file, expected) in cases {
        let message = refusal(format, &file);
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}
