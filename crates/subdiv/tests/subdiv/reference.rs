//! The cages of `reference/cages.txt`, against what `generate.cpp` printed for them.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use primrow_subdiv::{Boundary, Cage, Linear, Refinement, Scheme};

#[derive(Clone, Default)]
struct Record(HashMap<&'static str, Vec<f32>>);

impl Record {
    fn floats(&self, key: &str) -> &[f32] {
        self.0.get(key).map_or(&[], |numbers| numbers)
    }

    fn ints(&self, key: &str) -> Vec<i32> {
        self.floats(key).iter().map(|&number| number as i32).collect()
    }

    fn option(&self, key: &str, default: usize) -> usize {
        self.floats(key).first().map_or(default, |&number| number as usize)
    }

    fn set(&mut self, key: &'static str, numbers: &[&str]) {
        self.0.insert(key, numbers.iter().map(|number| number.parse().unwrap()).collect());
    }
}

fn lines(text: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    text.lines().map(|line| line.split_whitespace().collect())
}

/// Each case's name, cage, refinement and expected values.
fn cases() -> Vec<(&'static str, Record, Refinement, Record)> {
    let mut cases = Vec::new();
    let mut cage = Record::default();
    for words in lines(include_str!("../reference/cages.txt")) {
        match words[..] {
            [] | ["#", ..] => {}
            ["clear"] => cage = Record::default(),
            ["refine", level, name] => {
                cases.push((
                    name,
                    cage.clone(),
                    refine(&cage, level.parse().unwrap()),
                    Record::default(),
                ));
            }
            [key, ..] => cage.set(key, &words[1..]),
        }
    }
    let mut case = 0;
    for words in lines(include_str!("../reference/refined.txt")) {
        match words[0] {
            "name" => case = cases.iter().position(|case| case.0 == words[1]).unwrap(),
            key => cases[case].3.set(key, &words[1..]),
        }
    }
    cases
}

fn refine(record: &Record, level: u32) -> Refinement {
    let [counts, indices, creases, corners, holes] =
        ["counts", "indices", "creases", "corners", "holes"].map(|key| record.ints(key));
    let lengths = vec![2; creases.len() / 2];
    let mut cage = Cage::new(record.floats("points").len() / 3, &counts, &indices);
    cage.scheme =
        [Scheme::Bilinear, Scheme::CatmullClark, Scheme::Loop][record.option("scheme", 1)];
    cage.boundary =
        [Boundary::None, Boundary::EdgeOnly, Boundary::EdgeAndCorner][record.option("boundary", 2)];
    cage.smooth_triangles = record.option("smoothTriangles", 0) == 1;
    (cage.crease_indices, cage.crease_lengths) = (&creases, &lengths);
    cage.crease_sharpnesses = record.floats("creaseSharpnesses");
    (cage.corner_indices, cage.corner_sharpnesses) = (&corners, record.floats("cornerSharpnesses"));
    cage.holes = &holes;
    Refinement::new(&cage, level).unwrap()
}

/// The reference has six digits.
#[track_caller]
fn assert_close(name: &str, found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len(), "{name}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() < 1e-5,
            "{name}, number {index}: {found} is not {expected}"
        );
    }
}

#[test]
fn points_faces_and_holes_are_those_of_opensubdiv() {
    let mut cases = cases();
    cases.retain(|case| case.1.floats("uvs").is_empty());
    assert_eq!(cases.len(), 10);
    for (name, cage, refinement, expected) in cases {
        let points = refinement.vertex::<Vec3>(bytemuck::cast_slice(cage.floats("points")));
        assert_close(name, bytemuck::cast_slice(&points), expected.floats("points"));
        assert_eq!(
            bytemuck::cast_slice::<_, i32>(refinement.corner_points()),
            expected.ints("indices"),
            "{name}"
        );
        assert_eq!(
            refinement.holes().map(|face| face as i32).collect::<Vec<_>>(),
            expected.ints("holes"),
            "{name}"
        );
    }
}

#[test]
fn face_varying_values_are_those_of_opensubdiv() {
    use Linear::{All, Boundaries, CornersOnly, CornersPlus1, CornersPlus2, None};
    let mut cases = cases();
    cases.retain(|case| !case.1.floats("uvs").is_empty());
    assert_eq!(cases.len(), 12);
    for (name, cage, refinement, expected) in cases {
        let linear = [None, CornersOnly, CornersPlus1, CornersPlus2, Boundaries, All]
            [cage.option("linear", 2)];
        let uvs: &[Vec2] = bytemuck::cast_slice(cage.floats("uvs"));
        let channel = refinement.face_varying(&cage.ints("uvIndices"), uvs.len(), linear).unwrap();
        let values = channel.values(uvs);
        let faces = channel.indices().chunks(refinement.face_size());
        let found: Vec<Vec2> =
            faces.flat_map(|face| [0, 2].map(|k| values[face[k] as usize])).collect();
        assert_close(name, bytemuck::cast_slice(&found), expected.floats("uvs"));
    }
}
