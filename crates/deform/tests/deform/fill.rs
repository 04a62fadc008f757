//! Strands that are made from guides.

use glam::{DMat3, DVec3, Vec3, vec3};
use primrow_deform::{Deform, read_deformed};
use primrow_scene::schema::{globals, hair, primvars, rig, sim};
use primrow_scene::{Prim, Token, Value};

use crate::rigs::assert_near;
use crate::scenes::{mesh_of, strands_of};
use crate::session::{Session, assert_close, widen, with};

/// Two triangles in the plane y = 0 that meet along x = 0 and share no point, so that the guides
/// part there. The second has three times the area.
const CORNERS: [Vec3; 6] = [
    vec3(0., 0., 0.),
    vec3(-1., 0., 0.),
    vec3(0., 0., 1.),
    vec3(0., 0., 0.),
    vec3(0., 0., 1.),
    vec3(3., 0., 0.),
];

const COUNTS: [usize; 6] = [5, 2, 3, 5, 4, 5];

fn guides() -> Prim {
    let guide = |index: usize| {
        let side = if index < 3 { -1.0 } else { 1.0 };
        let along = move |point| point as f32 / (COUNTS[index] - 1) as f32;
        let bent = move |s: f32| CORNERS[index] + vec3(side * s * s, s * (1.0 + index as f32), 0.0);
        (0..COUNTS[index]).map(along).map(bent)
    };
    let counts = COUNTS.map(|count| count as i32).to_vec();
    strands_of((0..6).flat_map(guide).collect(), counts, &["/Scalp"])
}

fn session() -> Session {
    let session = Session::new();
    let rise = |time: f64| CORNERS.map(|it| it + Vec3::Y * it.z * time as f32 / 10.0).to_vec();
    let scalp = mesh_of(&[vec![0, 1, 2], vec![3, 4, 5]]);
    session.add("/Scalp", with(scalp, primvars::POINTS, session.clock.animate(rise)));
    // The roots on the parting are as near one triangle as the other, so the binding is authored.
    let uvs = [glam::Vec2::ZERO, glam::Vec2::X, glam::Vec2::Y].repeat(2);
    session.add("/Hair", guides().with(hair::PRIM, [0, 0, 0, 1, 1, 1]).with(hair::PARAMUV, uvs));
    session
}

/// The triangle of a root at rest, and the weights of its corners.
fn locate(root: DVec3) -> (usize, DVec3) {
    let triangle = usize::from(root.x > 0.0);
    let [a, b, c] = [0, 1, 2].map(|corner| CORNERS[3 * triangle + corner].as_dvec3() + DVec3::Y);
    (triangle, DMat3::from_cols(a, b, c).inverse() * (root + DVec3::Y))
}

/// The kernels in double precision: strands of five points, given where their roots rest.
fn reference(roots: &[DVec3], guides: &[DVec3]) -> Vec<DVec3> {
    let along = |guide: usize, share: f64| {
        let own = &guides[COUNTS[..guide].iter().sum()..][..COUNTS[guide]];
        let position = share * (own.len() - 1) as f64;
        own[position.floor() as usize].lerp(own[position.ceil() as usize], position.fract())
    };
    let strand = |&root: &DVec3| {
        let (triangle, weights) = locate(root);
        assert!(weights.min_element() > -1e-6, "{root} is outside");
        let corner = move |k: usize, share| along(3 * triangle + k, share) * weights[k];
        (0..5).map(move |point| (0..3).map(|k| corner(k, f64::from(point) / 4.0)).sum())
    };
    roots.iter().flat_map(strand).collect()
}

fn roots(points: &[DVec3]) -> Vec<DVec3> {
    points.iter().copied().step_by(5).collect()
}

#[test]
fn strands_are_blends_of_the_guides_as_those_move_and_swing() {
    let mut session = session();
    session.set("/", globals::METERS_PER_UNIT, 0.05);
    session.set("/Hair", sim::FILL_PER_TRIANGLE, 151_i64);
    let rest = session.points("/Hair");
    assert_eq!(session.draw("/Hair").shape.counts, [5; 302]);
    assert!(rest.chunks(5).all(|strand| strand[0].x * strand[4].x > 0.0), "the parting is gone");

    for is_simulated in [false, true] {
        session.set_time(6.0);
        session.set("/Hair", sim::ENABLED, is_simulated);
        session.set("/Hair", sim::FILL_PER_TRIANGLE, 0_i64);
        let guides = session.points("/Hair");
        session.set("/Hair", sim::FILL_PER_TRIANGLE, 151_i64);
        let draw = session.draw("/Hair");
        assert_close(
            &Vec::from_iter(draw.world_points()),
            &reference(&roots(&rest), &guides),
            1e-5,
        );

        let bounds = draw.shape.bounds;
        let is_inside = |point: &Vec3| point.clamp(bounds.min, bounds.max).distance(*point) < 1e-5;
        assert!(draw.shape.points.iter().all(is_inside) && bounds.max.y < 10.0);
    }
    assert_eq!(session.warnings(), [""; 0]);
    session.assert_equals_a_fresh_load(Deform::default());
}

#[test]
fn a_total_is_shared_out_by_area_and_a_seed_moves_the_strands() {
    let mut session = session();
    session.set("/Hair", sim::FILL_STRANDS, 400_i64);
    let first = roots(&session.points("/Hair"));
    assert_eq!((first.len(), first.iter().filter(|root| root.x < 0.0).count()), (400, 100));

    session.set("/Hair", sim::FILL_SEED, 1_i64);
    assert!(roots(&session.points("/Hair")).iter().zip(&first).all(|(a, b)| a != b));
}

#[test]
fn widths_and_colours_are_blended_as_the_points_are() {
    let mut session = session();
    let heights: Vec<_> =
        guides().data.get(primvars::POINTS).unwrap().iter().map(|it| it.y).collect();
    session.set("/Hair", primvars::WIDTHS, primvars::primvar(heights, primvars::VERTEX));
    let colors = primvars::primvar(CORNERS.to_vec(), primvars::UNIFORM);
    session.set("/Hair", primvars::DISPLAY_COLOR, colors);
    session.set("/Hair", sim::FILL_PER_TRIANGLE, 9_i64);

    let hair = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap().remove(0);
    let shape = hair.shape.unwrap();
    let points = widen(&hair.points);
    assert_close(&widen(&shape.colors().unwrap().values), &roots(&points), 1e-5);
    let widths = hair.data.get(primvars::WIDTHS).unwrap().get(primvars::VALUE);
    let Some(Value::Floats(widths)) = widths else { panic!("there are no widths") };
    assert_eq!(widths.len(), points.len());
    assert!(widths.iter().zip(&*hair.points).all(|(width, point)| (width - point.y).abs() < 1e-5));
}

#[test]
fn a_map_scales_the_widths_of_filled_strands_and_can_be_shown() {
    let mut session = session();
    let along = CORNERS.map(|corner| corner.z).to_vec();
    session.set("/Scalp", "primvars/along", primvars::primvar(along, primvars::VERTEX));
    session.set("/Scalp", "primrow/weights/w/source", Token::new("primvar"));
    session.set("/Scalp", "primrow/weights/w/primvar", Token::new("along"));
    session.set("/Hair", sim::FILL_PER_TRIANGLE, 150_i64);
    session.set("/Hair", rig::HAIR_WIDTH_WEIGHTS, Token::new("w"));
    session.set("/Hair", rig::HAIR_WIDTH_SCALE, 3.0);

    for (widths, rate, each) in [(1, primvars::CONSTANT, 1), (24, primvars::VERTEX, 5)] {
        session.set("/Hair", primvars::WIDTHS, primvars::primvar(vec![0.5_f32; widths], rate));
        let weights = Vec::from_iter(roots(&session.points("/Hair")).iter().map(|root| root.z));
        let widths = weights.iter().flat_map(|weight| vec![0.5 + weight; each]);
        let widen = |numbers: &[f32]| Vec::from_iter(numbers.iter().copied().map(f64::from));
        let drawn = session.draw("/Hair").shape;
        assert_near(&widen(&drawn.widths), &Vec::from_iter(widths), 1e-5);
        assert_near(&widen(&drawn.weights), &weights, 1e-5);
    }
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_fill_that_cannot_be_made_leaves_the_guides() {
    let mut session = session();
    session.set("/Hair", sim::FILL_PER_TRIANGLE, i64::MAX);
    assert_eq!(session.draw("/Hair").shape.counts.len(), 6);
    assert!(session.warnings()[0].contains("past the limit"));

    session.set("/Hair", sim::FILL_PER_TRIANGLE, -3_i64);
    assert_eq!(session.draw("/Hair").shape.counts.len(), 6);
    assert!(session.warnings()[0].contains("is negative"));

    let one = strands_of(vec![Vec3::ZERO, Vec3::Y], vec![2], &["/Scalp"]);
    session.add("/Hair", one.with(sim::FILL_PER_TRIANGLE, 3));
    assert_eq!(session.draw("/Hair").shape.counts, [2]);
    assert!(session.warnings()[0].contains("1 for the 6 points"));
}
