//! Where hair comes to rest, against the textbook.

use glam::{DMat4, DVec3, Vec3, vec3};
use primrow_scene::Prim;
use primrow_scene::schema::{prim, primvars, shape, sim, types};

use super::{ball, farthest, simulated, stage, straight};
use crate::scenes::mesh_of;
use crate::session::Session;

const GRAVITY: f64 = 9.80665;

/// One strand with no pull toward its style, which has settled by the start.
fn limp(tip: Vec3, points: usize) -> Session {
    let session = stage();
    let hair = simulated(&[straight(Vec3::ZERO, tip, points)]);
    let hair = hair.with(sim::STYLE, 0.0).with(sim::BEND, 0.0);
    session.add("/Hair", hair.with(sim::DAMPING, 1.0).with(sim::PREROLL, 4.0));
    session
}

#[test]
fn a_hanging_chain_matches_its_analytic_sag() {
    // Under its own weight W, the point a share s down a chain of stiffness kW sinks (s - s²/2)/k.
    let length = 0.5;
    let stiffness = 100.0;
    let mut session = limp(Vec3::NEG_Y * length as f32, 17);
    session.set("/Hair", sim::STRETCH, stiffness);
    for (index, point) in session.hair_at(0.0).into_iter().enumerate() {
        let share = index as f64 / 16.0;
        let sag = -point.y - share * length;
        let expected = (share - share * share / 2.0) / stiffness;
        assert!((sag - expected * length).abs() < 1e-5, "point {index}: {sag}");
    }
}

#[test]
fn a_chain_that_starts_level_ends_up_plumb() {
    let tip = limp(Vec3::X * 0.3, 12).hair_at(0.0)[11];
    assert!(tip.distance(DVec3::NEG_Y * 0.3 * 1.0005) < 1e-4, "{tip}");
}

#[test]
fn a_steady_wind_holds_a_chain_at_the_angle_of_drag_over_gravity() {
    let mut session = limp(Vec3::NEG_Y * 0.3, 12);
    session.set("/Hair", sim::WIND, Vec3::X * 3.0);
    session.set("/Hair", sim::GUST, 0.0);
    let tip = session.hair_at(0.0)[11];
    assert!((tip.x / -tip.y - 2.0 * 3.0 / GRAVITY).abs() < 1e-3, "{tip}");
}

#[test]
fn a_stiff_strand_bends_as_a_cantilever() {
    // At 10 cm, `bend` is EI over the weight and the squared length, and the tip sinks WL³/8EI.
    let mut session = limp(Vec3::X * 0.1, 17);
    session.set("/Hair", sim::BEND, 5.0);
    let sag = -session.hair_at(0.0)[16].y;
    let expected = 0.1 / (8.0 * 5.0);
    assert!((sag / expected - 1.0).abs() < 0.02, "{sag}, not {expected}");
}

#[test]
fn hair_drapes_over_a_sphere_a_capsule_and_a_mesh_alike() {
    let centre = vec3(-0.03, -0.15, 0.0);
    let radius = 0.05;
    let margin = 0.001;
    let sphere = Prim::new(types::SPHERE).with(shape::RADIUS, radius);
    let capsule = Prim::new(types::CAPSULE).with(shape::RADIUS, radius).with(shape::HEIGHT, 0.3);
    let drape = |collider: Prim| {
        let mut session = limp(Vec3::X * 0.3, 24);
        session.add("/Rock", collider.with(prim::XFORM, DMat4::from_translation(centre.into())));
        session.collide_with(&["/Rock"]);
        let points = session.hair_at(0.0);
        assert_eq!(session.warnings(), [""; 0]);
        points
    };

    let exact = drape(sphere);
    let nearest = exact.iter().map(|point| point.distance(centre.into())).fold(1.0, f64::min);
    assert!((nearest - radius - margin).abs() < 1e-5, "{nearest}");
    assert!((exact[23].x - f64::from(centre.x) - radius).abs() < 2.0 * margin, "{}", exact[23]);
    assert!(farthest(&drape(capsule), &exact) < 1e-5);
    // The facets of the mesh lie up to 1% inside the sphere.
    assert!(farthest(&drape(ball(radius as f32)), &exact) < 1.5e-3);
}

#[test]
fn equal_rigid_meshes_share_a_field_until_one_is_edited() {
    let rock = |x: f64| {
        let transform = DMat4::from_translation(DVec3::new(x, -0.15, 0.0));
        ball(0.05).with(prim::XFORM, transform)
    };
    let mut session = limp(Vec3::X * 0.3, 24);
    session.add("/Rock", rock(-0.03));
    session.collide_with(&["/Rock"]);
    let alone = session.hair_at(0.0);
    let bytes = session.runtime.gpu().usage().bytes;

    session.add("/Far", rock(5.0));
    session.collide_with(&["/Far", "/Rock"]);
    assert!(farthest(&session.hair_at(0.0), &alone) < 1e-6);
    let grown = session.runtime.gpu().usage().bytes.saturating_sub(bytes);
    assert!(grown < 1 << 19, "{grown} bytes, where a field has a million");

    session.set("/Far", primvars::POINTS, ball(0.01).data.get(primvars::POINTS).unwrap());
    assert!(farthest(&session.hair_at(0.0), &alone) < 1e-6);
}

#[test]
fn the_back_of_a_thin_ear_does_not_disturb_hair_in_front_of_it() {
    // The ear is thinner than a cell of its grid, which is 3 mm.
    let askew = |x: f32, y: f32, z: f32| vec3(x, y, z).rotate_y(0.3);
    let corners = [[-0.1, -0.2], [0.1, -0.2], [0.1, 0.0], [-0.1, 0.0]];
    let points = [0.0, -0.002].map(|z| corners.map(|[x, y]| askew(x, y, z))).concat();
    let ear = mesh_of(&[vec![0, 1, 2, 3], vec![7, 6, 5, 4]]).with(primvars::POINTS, points);
    let hanging = |index: i32| {
        let x = 0.002 * index as f32 - 0.06;
        let z = 0.002 + 0.0002 * index as f32;
        straight(askew(x, -0.02, z), askew(x, -0.18, z), 12)
    };

    let mut session = stage();
    session.add("/Ear", ear);
    session.add("/Hair", simulated(&Vec::from_iter((0..60).map(hanging))));
    let free = session.hair_at(0.0);
    session.collide_with(&["/Ear"]);
    let distance = farthest(&session.hair_at(0.0), &free);
    assert!(distance < 1e-6, "{distance}");
}
