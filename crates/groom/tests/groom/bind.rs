use glam::{DMat4, DVec3, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, vec2, vec3};
use primrow_groom::{
    Anchor, Binding, Error, Method, Strands, Surface, Target, bind, bind_nearest, scatter,
};
use primrow_scene::schema::primvars;
use primrow_scene::{Container, DataSource, Token};

use crate::{grid, hills, stubble};

fn with_primvar(data: &Container, name: &str, by: Token, v: impl Into<DataSource>) -> Container {
    data.with_source(primvars::PRIMVARS.locator().child(name), primvars::primvar(v, by))
}

fn uniform(name: &str, values: impl Into<DataSource>) -> Container {
    with_primvar(&Container::default(), name, primvars::UNIFORM, values)
}

fn bind_to(roots: &[Vec3], curves: &Container, surface: &Surface, data: Container) -> Binding {
    let target = Target::new(surface.clone(), data, DMat4::IDENTITY);
    bind(&stubble(roots), curves, DMat4::IDENTITY, &[target]).unwrap()
}

fn positions(surface: &Surface, anchors: &[Anchor]) -> Vec<Vec3> {
    anchors.iter().map(|&anchor| surface.position(anchor).unwrap()).collect()
}

fn assert_near(found: &[Vec3], expected: &[Vec3]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.distance(*expected) < 1e-4, "{found} is not {expected}");
    }
}

/// A triangle, a skewed and twisted quad, and a pentagon.
fn mixed_faces() -> Surface {
    let triangle = [vec3(0., 0., 0.), vec3(2., 0., 0.), vec3(0., 2., 0.)];
    let quad = [vec3(3., 0., 0.), vec3(3.5, 2., 0.4), vec3(5., 1., 0.), vec3(6., -1., 0.3)];
    let pentagon =
        [(7., 0.), (9., 0.), (10., 1.), (8., 3.), (6.5, 1.)].map(|(x, y)| vec3(x, y, 0.));
    let points = triangle.into_iter().chain(quad).chain(pentagon).collect();
    Surface::new(points, &[3, 4, 5], (0..12).collect()).unwrap()
}

#[test]
fn anchors_follow_the_schema() {
    let surface = mixed_faces();
    let at =
        |face, subface, u, v| surface.position(Anchor { target: 0, face, subface, uv: vec2(u, v) });

    assert_eq!(at(0, 0, 0.25, 0.5), Some(vec3(0.5, 1.0, 0.0)));
    assert_eq!(at(1, 0, 0.0, 1.0), Some(vec3(3.5, 2.0, 0.4)));
    assert_eq!(at(1, 0, 1.0, 0.0), Some(vec3(6.0, -1.0, 0.3)));
    assert_eq!(at(2, 2, 0.5, 0.5), Some(vec3(7.25, 2.0, 0.0)));
    assert_eq!([at(2, 3, 0., 0.), at(3, 0, 0., 0.), at(0, 0, f32::NAN, 0.)], [None; 3]);
}

#[test]
fn broken_topology_is_refused() {
    let surface = |point, counts: &[i32], last| {
        Surface::new([Vec3::X, Vec3::Y, point].into(), counts, [0, 1, last].into()).unwrap_err()
    };
    assert!(matches!(surface(Vec3::Z, &[4], 2), Error::Counts { length: 3, .. }));
    assert!(matches!(surface(Vec3::Z, &[4, -1], 2), Error::Counts { .. }));
    assert_eq!(surface(Vec3::Z, &[3], -1), Error::Index { index: -1, points: 3 });
    assert_eq!(surface(Vec3::NAN, &[3], 2), Error::NotFinite(2));
    assert!(Strands::new([Vec3::X].into(), &[i32::MAX, i32::MAX, 3]).is_err());
}

#[test]
fn roots_on_any_kind_of_face_find_their_own_place() {
    let surface = mixed_faces();
    let roots = positions(&surface, &scatter(&surface, 500, 1, |_| 1.0).unwrap());
    let binding = bind_nearest(&stubble(&roots), std::slice::from_ref(&surface)).unwrap();

    assert_near(&positions(&surface, &binding.anchors), &roots);
    assert!(binding.anchors.iter().any(|anchor| anchor.subface == 2));
    assert_eq!(binding.warnings(), [""; 0]);
}

#[test]
fn no_place_on_the_surface_is_nearer_than_the_anchor() {
    // Each quad of this grid is flat.
    let surface = grid(9, |x, z| 0.2 * (7.0 * x).sin() + 0.1 * (5.0 * z).cos());
    let places = positions(&surface, &scatter(&surface, 3000, 1, |_| 1.0).unwrap());
    let mut random = fastrand::Rng::with_seed(2);
    let roots: Vec<_> =
        (0..200).map(|_| Vec3::from([0; 3].map(|_| random.f32() * 2. - 0.5))).collect();

    let binding = bind_nearest(&stubble(&roots), std::slice::from_ref(&surface)).unwrap();
    for (strand, root) in roots.iter().enumerate() {
        let distance = surface.position(binding.anchors[strand]).unwrap().distance(*root);
        assert!((distance - binding.root_distances[strand]).abs() < 1e-6);
        assert!(places.iter().all(|place| place.distance(*root) > distance - 1e-5));
    }
}

#[test]
fn targets_are_told_apart_where_they_stand_far_from_the_origin() {
    let at = |y| DMat4::from_translation(DVec3::new(1e9, y, 0.0));
    let target = |y| Target::new(grid(4, |_, _| 0.0), Container::default(), at(y));
    let strands = stubble(&[vec3(0.3, 1.01, 0.6), vec3(0.9, 0.0, 0.1)]);

    let targets = [target(0.0), target(1.0)];
    let binding = bind(&strands, &Container::default(), at(0.0), &targets).unwrap();
    assert_eq!([binding.anchors[0].target, binding.anchors[1].target], [1, 0]);
    let expected = [vec3(0.3, 0.0, 0.6), vec3(0.9, 0.0, 0.1)];
    assert_near(&positions(&targets[0].surface, &binding.anchors), &expected);
}

#[test]
fn degenerate_faces_and_strands_get_valid_anchors() {
    let points = [Vec3::ZERO, Vec3::X, Vec3::X * 2.0, Vec3::Z];
    let indices = [0, 1, 0, 0, 0, 0, 1, 2, 0, 3, 1, 1];
    let surface = Surface::new(points.into(), &[2, 3, 0, 3, 4], indices.into()).unwrap();
    let points = [Vec3::X * 2.0, Vec3::X * 2.0, Vec3::NAN, Vec3::MAX];
    let strands = Strands::new(points.into(), &[2, 0, 1, 1]).unwrap();

    let binding = bind_nearest(&strands, std::slice::from_ref(&surface)).unwrap();
    assert_eq!(binding.failed, [1, 2]);
    assert!(binding.anchors.iter().all(|anchor| anchor.face == 4));
    assert!(positions(&surface, &binding.anchors).iter().all(|position| position.is_finite()));
    assert_eq!(binding.root_distances[0], 1.0);

    let line = Surface::new([Vec3::X; 3].into(), &[3], [0, 1, 2].into()).unwrap();
    assert_eq!(bind_nearest(&strands, &[line]), Err(Error::NoArea));
}

#[test]
fn root_uvs_bind_through_every_kind_of_uv_set() {
    let surface = grid(6, hills);
    let anchors = scatter(&surface, 100, 3, |_| 1.0).unwrap();
    let places = positions(&surface, &anchors);
    // Off a slope, the nearest point is not the one below.
    let roots: Vec<_> = places.iter().map(|place| place + Vec3::Y * 0.02).collect();
    let mut root_uvs: Vec<_> = places.iter().map(|place| place.xz()).collect();
    root_uvs[7] = vec2(3.0, 3.0);

    let uvs: Vec<_> = surface.points().iter().map(|point| point.xz()).collect();
    let indices: Vec<_> = (0..36).flat_map(|face| surface.face(face)).copied().collect();
    let corners: Vec<_> = indices.iter().map(|&index| uvs[index as usize]).collect();
    let none = Container::default();
    let uv_sets = [
        with_primvar(&none, "st", primvars::VERTEX, uvs.clone()),
        with_primvar(&none, "Unwrap", primvars::FACE_VARYING, corners),
        with_primvar(&none, "st", primvars::FACE_VARYING, uvs)
            .with_source("primvars/st/indices", indices),
    ];

    for (data, name) in
        uv_sets.into_iter().zip(["surface_uv_coordinate", "groom_root_uv"].iter().cycle())
    {
        let binding = bind_to(&roots, &uniform(name, root_uvs.clone()), &surface, data);
        assert_eq!((binding.method, &binding.failed[..]), (Method::RootUv, &[7][..]));
        assert_near(&positions(&surface, &binding.anchors)[8..], &places[8..]);
        assert!(binding.root_distances[7] <= 0.0201);
    }
}

#[test]
fn mirrored_uvs_bind_to_the_side_of_the_root() {
    let surface = grid(4, |_, _| 0.0);
    let mirror = |point: &Vec3| vec2((point.x - 0.5).abs(), point.z);
    let uvs: Vec<_> = surface.points().iter().map(mirror).collect();
    let data = with_primvar(&Container::default(), "st", primvars::VERTEX, uvs);
    let roots = [vec3(0.1, 0.0, 0.3), vec3(0.9, 0.0, 0.3)];

    let curves = uniform("groom_root_uv", roots.iter().map(mirror).collect::<Vec<_>>());
    let binding = bind_to(&roots, &curves, &surface, data);
    assert_eq!(binding.method, Method::RootUv);
    assert_near(&positions(&surface, &binding.anchors), &roots);
}

#[test]
fn skin_prims_bind_with_corners_in_either_order() {
    let surface = mixed_faces();
    let anchors = scatter(&surface, 60, 4, |_| 1.0).unwrap();
    let roots = positions(&surface, &anchors);
    let mut faces: Vec<_> = anchors.iter().map(|anchor| anchor.face as i32).collect();
    faces[5] = -1;

    for order in [|uv: Vec2| uv, |uv: Vec2| uv.yx()] {
        let uvs: Vec<_> = anchors.iter().map(|anchor| order(anchor.uv).extend(0.0)).collect();
        let curves = uniform("skinprim", faces.clone());
        let curves = with_primvar(&curves, "skinprimuv", primvars::UNIFORM, uvs);
        let binding = bind_to(&roots, &curves, &surface, Container::default());
        assert_eq!((binding.method, &binding.failed[..]), (Method::SkinPrim, &[5][..]));
        assert_near(&positions(&surface, &binding.anchors), &roots);
    }
}

#[test]
fn data_made_for_another_mesh_gives_way_to_the_nearest_point() {
    let surface = grid(8, hills);
    let roots = positions(&surface, &scatter(&surface, 50, 5, |_| 1.0).unwrap());
    let wrong_faces = uniform("skinprim", vec![0; 50]);
    let no_uv_set = uniform("groom_root_uv", vec![Vec2::ZERO; 50]);

    for (curves, method) in [(wrong_faces, Method::SkinPrim), (no_uv_set, Method::RootUv)] {
        let binding = bind_to(&roots, &curves, &surface, Container::default());
        assert_eq!((binding.method, binding.rejected), (Method::Nearest, Some(method)));
        assert_eq!(binding.warnings().len(), 1);
    }
}

#[test]
fn wrong_units_axes_and_places_are_told_apart() {
    let surface = grid(8, |x, z| 1.0 + hills(x, z));
    let groom = stubble(&positions(&surface, &scatter(&surface, 300, 6, |_| 1.0).unwrap()));
    let misfit = |matrix| {
        bind_nearest(&groom.transformed(matrix), std::slice::from_ref(&surface)).unwrap().misfit
    };
    let remedy = |matrix| misfit(matrix).unwrap().remedy;
    let scale = |factor| DMat4::from_scale(DVec3::splat(factor));
    let z_up = DMat4::from_rotation_x(90_f64.to_radians());

    assert_eq!(misfit(DMat4::from_translation(DVec3::Y * 0.02)), None);
    assert_eq!(remedy(scale(100.0)), Some((0.01, 0.0)));
    assert_eq!(remedy(scale(0.01)), Some((100.0, 0.0)));
    assert_eq!(remedy(z_up * scale(1000.0)), Some((0.001, -90.0)));
    assert_eq!(remedy(DMat4::from_translation(DVec3::X * 5.0)), None);
    assert!(misfit(scale(100.0)).unwrap().to_string().ends_with("scale it by 0.01"));
}
