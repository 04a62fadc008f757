use std::sync::Arc;

use glam::{Vec2, Vec3, vec2, vec3};
use primrow_formats::Format;
use primrow_scene::{Path, SceneIndex};

use crate::{array, read, refusal};

pub const SAMPLE: &str = "# Two objects
mtllib café.mtl
o Tête 1
v 0 0 0
v 1.5 0 0
v 1.5 1 0
v 0 1 0
vt 0 0
vt 0.5 1
vn 0 0 1
usemtl skin
s off
f 1/1/1 2/2/1 3/2/1 4/1/1
o 2nd
v 0 0 2 255 0 0
v 1 0 2 0 255 0
v 0 1 2 0 0 255
f -1 -2 -3
l 1 2
l 2 3
l 5 6 7
";

#[test]
fn objects_get_their_own_points() {
    let head = read(Format::Obj, SAMPLE.as_bytes(), "/Tête_1");
    assert_eq!(array::<i32>(&head, "mesh/faceVertexCounts"), [4]);
    assert_eq!(array::<Vec3>(&head, "primvars/points/value")[2], vec3(1.5, 1.0, 0.0));
    assert_eq!(array::<Vec2>(&head, "primvars/st/value"), [Vec2::ZERO, vec2(0.5, 1.0)]);
    assert_eq!(array::<i32>(&head, "primvars/st/indices"), [0, 1, 1, 0]);
    assert_eq!(array::<Vec3>(&head, "primvars/normals/value"), [Vec3::Z]);

    let second = read(Format::Obj, SAMPLE.as_bytes(), "/_2nd");
    assert_eq!(array::<i32>(&second, "mesh/faceVertexIndices"), [2, 1, 0]);
    assert_eq!(array::<Vec3>(&second, "primvars/displayColor/value"), Vec3::AXES);
    assert!(second.source("primvars/st").is_none());

    let lines = read(Format::Obj, SAMPLE.as_bytes(), "/_2nd_2");
    assert_eq!(array::<i32>(&lines, "basisCurves/curveVertexCounts"), [3, 3]);
}

#[test]
fn every_way_of_saving_reads_alike() {
    let replaced = |from, to| SAMPLE.replace(from, to).into_bytes();
    let marked = format!("\u{feff}{SAMPLE}");
    let variants = [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        replaced("\n", "\r\n"),
        replaced("\n", "\r"),
        replaced("\n", " # note\n\n\t"),
        replaced(" ", " \t\u{a0}"),
        replaced(".5", ",5"),
        replaced("1.5", "+15E-1"),
        replaced("2/2/1 ", "2/2/1\\\n"),
        replaced("\nv", "\nV"),
        replaced("7\n", "7\0\x1a"),
    ];
    for (number, variant) in variants.iter().enumerate() {
        for path in ["/", "/Tête_1", "/_2nd", "/_2nd_2"] {
            let expected = read(Format::Obj, SAMPLE.as_bytes(), path);
            assert_eq!(read(Format::Obj, variant, path), expected, "variant {number}");
        }
    }
}

#[test]
fn latin_1_opens_with_underscores_in_its_names() {
    let latin1: Vec<u8> = SAMPLE.chars().map(|letter| letter as u8).collect();
    for (path, in_utf8) in [("/", "/"), ("/T_te_1", "/Tête_1"), ("/_2nd", "/_2nd")] {
        assert_eq!(read(Format::Obj, &latin1, path), read(Format::Obj, SAMPLE.as_bytes(), in_utf8));
    }
}

#[test]
fn utf_16_without_a_byte_order_mark_is_refused() {
    let unmarked: Vec<u8> = SAMPLE.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert!(Format::Obj.parse(&unmarked).is_err());
}

#[test]
fn what_is_left_out_is_reported() {
    let file = b"f 1/1 2/1 3/1\nv 0 0 0\nv 1 0 0\nv 0 1 0\ncurv 0 1 1 2\nend\n";
    let warnings = array::<Arc<str>>(&read(Format::Obj, file, "/"), "warnings");
    assert!(warnings[0].starts_with("line 1: UV 1 is used, but the file has only 0"));
    assert!(warnings[1].starts_with("2 statements are left out, first \"curv\" on line 5"));
    assert_eq!(Format::Obj.parse(file).unwrap().view().children(Path::ROOT), [Path::new("/Mesh")]);
}

#[test]
fn a_refusal_names_the_line() {
    let cases = [
        ("v 0 0 0\nf 1 1 9", "line 2: vertex 9 is used, but the file has only 1"),
        ("v 0 0 0\nf 0 1 1", "line 2: a face uses vertex 0"),
        ("v 0 0 0\nf 1 1 -2", "line 2: -2 reaches back"),
        ("v 0 0 0\nf 1 1", "line 2: a face needs three"),
        ("\n\nv 0 0", "line 3: there are 2 numbers, not 3"),
        ("v 0 \x1b[2J 0", "line 1: \"\\u{1b}[2J\" is not a number"),
        ("<!DOCTYPE html>", "it holds no geometry"),
    ];
    for (file, expected) in cases {
        let message = refusal(Format::Obj, file.as_bytes());
        assert!(message.starts_with(expected), "{message:?} is not {expected:?}");
    }
}
