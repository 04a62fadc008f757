//! What holds for any cage.

use std::collections::HashSet;

use fastrand::Rng;
use glam::{Vec2, Vec3, vec3};
use primrow_subdiv::{Cage, Error, Linear, MAX_FACES, Refinement, Scheme};

#[test]
fn any_soup_of_faces_refines_to_sums_of_one() {
    let mut rng = Rng::with_seed(1);
    for round in 0..300 {
        let scheme = [Scheme::CatmullClark, Scheme::Loop, Scheme::Bilinear][round % 3];
        let most = if scheme == Scheme::Loop { 3 } else { 6 };
        let counts: Vec<i32> = (0..rng.usize(..8)).map(|_| rng.i32(0..=most)).collect();
        let mut some = |count: i32| (0..count).map(|_| rng.i32(0..7)).collect::<Vec<_>>();
        let indices = some(counts.iter().sum());
        let values = some(counts.iter().sum());
        let creases = some(4);
        let sharpnesses = [f32::NAN, -1.0, rng.f32() * 3.0];
        let mut cage = Cage::new(7, &counts, &indices);
        (cage.scheme, cage.crease_indices, cage.crease_lengths) = (scheme, &creases, &[4]);
        (cage.crease_sharpnesses, cage.holes) = (&sharpnesses, &[-1, 1, 99]);

        let refinement = Refinement::new(&cage, 2).unwrap();
        let channel = refinement.face_varying(&values, 7, Linear::CornersPlus1).unwrap();
        let points = refinement.vertex(&[1.0_f32; 7]);
        let uvs = channel.values(&[1.0_f32; 7]);
        assert!(points.iter().chain(&uvs).all(|sum| (sum - 1.0).abs() < 1e-5), "{cage:?}");
        assert!(refinement.corner_points().iter().all(|&point| (point as usize) < points.len()));
        assert_eq!(channel.indices().len(), refinement.corner_points().len());
        assert!(refinement.holes().all(|face| (face as usize) < refinement.face_count()));
    }
}

#[test]
fn a_located_place_is_the_same_place_when_nothing_is_smoothed() {
    let points =
        [vec3(0., 0., 0.), vec3(2., 0., 0.), vec3(3., 2., 0.), vec3(1., 3., 0.), vec3(-1., 2., 0.)];
    let mut rng = Rng::with_seed(2);
    for (scheme, sides) in
        [(Scheme::Loop, 3), (Scheme::Bilinear, 3), (Scheme::Bilinear, 4), (Scheme::Bilinear, 5)]
    {
        let counts = [2, 3, sides];
        let indices = [0, 1, 4, 3, 2, 0, 1, 2, 3, 4];
        let mut cage = Cage::new(5, &counts, &indices[..5 + sides as usize]);
        cage.scheme = scheme;
        let refinement = Refinement::new(&cage, 3).unwrap();
        let flat = refinement
            .varying()
            .iter()
            .fold(points.to_vec(), |all, level| level.apply::<_, f32>(&all));

        assert_eq!(refinement.locate(0, Vec3::ZERO, &points), None);
        for _ in 0..200 {
            let shares: Vec<f32> = (0..sides).map(|_| rng.f32().powi(3)).collect();
            let position =
                shares.iter().zip(points).map(|(share, point)| point * share).sum::<Vec3>()
                    / shares.iter().sum::<f32>();
            let found = refinement.locate(2, position, &points).unwrap();
            let face = refinement
                .corner_points()
                .chunks(refinement.face_size())
                .nth(found.face as usize)
                .unwrap();
            let corner = |k: usize| flat[face[k] as usize];
            let Vec2 { x, y } = found.at;
            let found = match scheme {
                Scheme::Loop => corner(0) * (1.0 - x - y) + corner(1) * x + corner(2) * y,
                _ => corner(0).lerp(corner(1), x).lerp(corner(3).lerp(corner(2), x), y),
            };
            assert!(found.distance(position) < 1e-4, "{scheme:?} {sides}: {found} {position}");
        }
    }
}

#[test]
fn a_face_of_many_sides_has_a_table_of_linear_size() {
    let indices: Vec<i32> = (0..5000).chain((0..5000).rev()).collect();
    let refinement = Refinement::new(&Cage::new(5000, &[5000; 2], &indices), 1).unwrap();
    assert_eq!(refinement.levels()[0].terms().len(), 5000 * (2 + 4 + 4));
}

#[test]
fn bad_cages_are_refused() {
    let quad = Cage::new(4, &[4], &[0, 1, 2, 3]);
    let refused = |change: fn(&mut Cage<'_>)| {
        let mut cage = quad;
        change(&mut cage);
        Refinement::new(&cage, 1).unwrap_err()
    };
    assert_eq!(refused(|cage| cage.point_count = 3), Error::Index("faceVertexIndices", 3));
    assert_eq!(refused(|cage| cage.scheme = Scheme::Loop), Error::NotTriangle(0));
    assert!(matches!(refused(|cage| cage.counts = &[5, -1]), Error::Length(..)));
    assert!(matches!(refused(|cage| cage.crease_lengths = &[2]), Error::Length(..)));
    assert!(matches!(refused(|cage| cage.corner_indices = &[2]), Error::Length(..)));
    assert_eq!(Refinement::new(&quad, 9).unwrap_err(), Error::Level { level: 9, max: 8 });

    let corners = vec![0; MAX_FACES / 16 + 1];
    assert_eq!(Cage::new(1, &[], &corners).max_level(), 2);
    assert_eq!(Cage::new(1, &[], &corners[1..]).max_level(), 3);
}

#[test]
fn sectors_part_along_creases_and_around_corners() {
    // An octahedron, whose equator is 0, 1, 2, 3.
    let indices = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5];
    for scheme in [Scheme::CatmullClark, Scheme::Loop] {
        let extra = |creases: &[i32], sharpness: f32, corners: &[i32]| {
            let mut cage = Cage::new(6, &[3; 8], &indices);
            let lengths = [creases.len() as i32];
            let sharpnesses = [sharpness];
            (cage.scheme, cage.crease_indices, cage.crease_lengths) = (scheme, creases, &lengths);
            (cage.crease_sharpnesses, cage.corner_indices) = (&sharpnesses, corners);
            cage.corner_sharpnesses = &sharpnesses[..corners.len()];
            let refinement = Refinement::new(&cage, 2).unwrap();
            let sectors = refinement.sectors()?;
            let points = refinement.corner_points();
            assert!(sectors.iter().zip(points).all(|(&it, &point)| points[it as usize] == point));
            Some(HashSet::<u32>::from_iter(sectors).len() - refinement.point_count())
        };
        assert_eq!(extra(&[0, 1, 2, 3, 0], 10.0, &[]), Some(16));
        // Where a crease ends, the faces around the point are still joined.
        assert_eq!(extra(&[0, 1], 3.0, &[]), Some(3));
        assert_eq!(extra(&[], 10.0, &[4]), Some(3));
        assert_eq!(extra(&[0, 1], 2.9, &[4]), None);
    }
}
