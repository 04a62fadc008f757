//! Refined meshes against `primrow_subdiv`, which is tested against OpenSubdiv, and hair on them.

use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3, vec2, vec3};
use primrow_deform::{Deform, Subdivision, read_deformed};
use primrow_groom::{Anchor, Strands, Surface, bind_nearest};
use primrow_runtime::Options;
use primrow_scene::schema::{hair, mesh, primvars, rig};
use primrow_scene::{Array, Container, Prim};
use primrow_subdiv::{Cage, Refinement, Scheme};

use crate::rigs::*;
use crate::scenes::*;
use crate::session::{Session, assert_close, widen};

fn refining(level: u32) -> Session {
    Session::with(Deform::default().with(Subdivision::new(level)), Options::default())
}

fn reference(data: &Container, scheme: Scheme, level: u32) -> Vec<DVec3> {
    let ints = [
        mesh::FACE_VERTEX_COUNTS,
        mesh::FACE_VERTEX_INDICES,
        mesh::CREASE_INDICES,
        mesh::CREASE_LENGTHS,
    ];
    let [counts, indices, creases, lengths] = ints.map(|field| data.get(field).unwrap_or_default());
    let sharpnesses = data.get(mesh::CREASE_SHARPNESSES).unwrap_or_default();
    let points = widen(&data.get(primvars::POINTS).unwrap());
    let mut cage = Cage::new(points.len(), &counts, &indices);
    (cage.scheme, cage.crease_indices, cage.crease_lengths) = (scheme, &creases, &lengths);
    cage.crease_sharpnesses = &sharpnesses;
    let refinement = Refinement::new(&cage, level).unwrap();
    refinement.levels().iter().fold(points, |points, level| level.apply::<_, f64>(&points))
}

fn tetrahedron() -> Prim {
    let faces = [vec![0, 2, 1], vec![0, 1, 3], vec![1, 2, 3], vec![2, 0, 3]];
    mesh_of(&faces).with(primvars::POINTS, [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z])
}

/// The greatest distance of a root of `/Hair` from the refined faces of `/Mesh`.
fn gap(session: &mut Session) -> f32 {
    let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
    let hair = Strands::read(&read[0].data, 0.0);
    let mesh = Surface::read(&read[1].data, 0.0);
    bind_nearest(&hair.unwrap(), &[mesh.unwrap()]).unwrap().distances().largest
}

/// Strands whose roots lie on the cage exactly.
fn rooted(cage: &Prim) -> Prim {
    let surface = Surface::read(&cage.data, 0.0).unwrap();
    let mut random = Rng::with_seed(1);
    let anchor = |face: u32| {
        let subface = random.u32(..surface.face(face).len() as u32 - 2);
        Anchor { target: 0, face, subface, uv: vec2(random.f32(), random.f32()) / 2.0 }
    };
    let anchors: Vec<_> = (0..surface.face_count() as u32).map(anchor).collect();
    let roots = anchors.iter().map(|&anchor| surface.position(anchor).unwrap());
    let points = roots.flat_map(|root| [root, root * vec3(2.0, 1.0, 2.0)]).collect();
    bound(strands_of(points, vec![2; anchors.len()], &["/Mesh"]), &anchors)
}

#[test]
fn each_scheme_matches_the_reference_with_creases_and_its_stencils_are_sent_once() {
    let mut session = refining(2);
    let creased = tube(&session.clock, true)
        .with(mesh::CREASE_INDICES, [8, 9, 10, 11])
        .with(mesh::CREASE_LENGTHS, [4])
        .with(mesh::CREASE_SHARPNESSES, [1.5]);
    let meshes = [
        (
            "/Bilinear",
            creased.clone().with(mesh::SUBDIVISION_SCHEME, mesh::BILINEAR),
            Scheme::Bilinear,
            2,
        ),
        ("/Creased", creased, Scheme::CatmullClark, 2),
        (
            "/Loop",
            tetrahedron().with(mesh::SUBDIVISION_SCHEME, mesh::LOOP).with(rig::REFINE_LEVEL, 3),
            Scheme::Loop,
            3,
        ),
    ];
    meshes.iter().for_each(|(path, mesh, ..)| session.add(path, mesh.clone()));
    session.add("/Plain", tetrahedron().with(mesh::SUBDIVISION_SCHEME, mesh::NONE));
    let first = session.frame();
    session.set_time(5.0);
    assert!(session.frame().upload_bytes < first.upload_bytes / 50);

    for (path, _, scheme, level) in meshes {
        assert_close(&session.points(path), &reference(&session.data(path), scheme, level), 1e-5);
    }
    assert_eq!(session.points("/Plain").len(), 4);
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn normals_break_at_the_creases_that_are_still_sharp() {
    let mut session = refining(2);
    // A roof whose flat slopes meet along x = 0, and which gets steeper.
    let roof = |time: f64| {
        let slope = |x: f32| [0.0, 1.0].map(|y| vec3(x, y, -x.abs() * (1.0 + time as f32)));
        [-1.0, 0.0, 1.0].map(slope).concat()
    };
    let mesh = mesh_of(&[vec![0, 2, 3, 1], vec![2, 4, 5, 3]])
        .with(mesh::CREASE_INDICES, [2, 3])
        .with(mesh::CREASE_LENGTHS, [2])
        .with(mesh::CREASE_SHARPNESSES, [10.0])
        .with(mesh::CORNER_INDICES, [2, 3])
        .with(mesh::CORNER_SHARPNESSES, [10.0; 2])
        .set("primvars:points:value", session.clock.animate(roof));
    let rigged = mesh.clone().with(rig::REFINE_LEVEL, 2);
    let flipped = mesh.clone().with(mesh::ORIENTATION, mesh::LEFT_HANDED);

    for (mesh, side) in [(mesh, 1.0), (flipped, -1.0), (rigged, 1.0)] {
        session.add("/Roof", mesh);
        for time in [0.0, 1.0] {
            session.set_time(time);
            let slope = |x: f64| [DVec3::new(x * (1.0 + time), 0.0, 1.0).normalize() * side; 64];
            let expected = [-1.0, 1.0].map(slope).concat();
            assert_close(&widen(&session.draw("/Roof").shape.normals), &expected, 1e-5);

            let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
            let normals = read[0].data.source("primvars/normals/value").unwrap();
            assert_close(&widen(&normals.get_at::<Array<Vec3>>(0.0).unwrap()), &expected, 1e-5);
            assert_eq!(read[0].data.get(mesh::SUBDIVISION_SCHEME), Some(mesh::NONE));
        }
    }

    session.set("/Roof", mesh::CREASE_SHARPNESSES, vec![2.0_f32]);
    session.set("/Roof", mesh::CORNER_SHARPNESSES, vec![2.0_f32; 2]);
    let worn = session.draw("/Roof").shape;
    assert_eq!(worn.normals.len(), worn.points.len());
}

#[test]
fn an_edit_of_a_primvar_that_is_not_drawn_reaches_the_refined_mesh() {
    let mut session = refining(1);
    session.add("/Mesh", tetrahedron());
    for first in [1, 5] {
        let ids = Vec::from_iter(first..first + 4);
        session.set("/Mesh", "primvars/id", primvars::primvar(ids.clone(), primvars::UNIFORM));
        let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
        let found = read[0].data.source("primvars/id/value").unwrap().get_at::<Array<i32>>(0.0);
        assert_eq!(*found.unwrap(), Vec::from_iter(ids.iter().flat_map(|&id| [id; 3])));
    }
}

#[test]
fn holes_and_uvs_are_refined_and_read_back_with_the_faces() {
    let mut session = refining(1);
    let uvs = [vec2(0., 0.), vec2(0., 1.), vec2(1., 0.), vec2(1., 1.), vec2(2., 0.), vec2(2., 1.)];
    let strip = mesh_of(&[vec![0, 2, 3, 1], vec![2, 4, 5, 3]])
        .with(primvars::POINTS, uvs.map(|uv| uv.extend(0.0)))
        .with(mesh::HOLE_INDICES, [1])
        .vertex("st", uvs.to_vec());
    session.add("/Strip", strip);
    assert_eq!(session.draw("/Strip").shape.triangles.len(), 8);

    let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
    let data = &read[0].data;
    let uvs = data.source("primvars/st/value").unwrap().get_at::<Array<Vec2>>(0.0);
    let flat: Vec<_> = uvs.unwrap().iter().map(|uv| uv.extend(0.0)).collect();
    assert_close(&widen(&flat), &widen(&read[0].points), 1e-6);
    assert_eq!(*data.get(mesh::HOLE_INDICES).unwrap(), [4, 5, 6, 7]);
    assert_eq!(*data.get(mesh::FACE_VERTEX_COUNTS).unwrap(), [4; 8]);
}

#[test]
fn roots_on_the_cage_move_to_the_refined_surface_unless_they_are_told_not_to() {
    let mut session = refining(3);
    let tube = tube(&session.clock, true);
    for cage in [tube, tetrahedron().with(mesh::SUBDIVISION_SCHEME, mesh::LOOP)] {
        session.set_time(0.0);
        session.add("/Hair", rooted(&cage));
        session.add("/Mesh", cage);
        for time in [0.0, 6.0] {
            session.set_time(time);
            assert!(gap(&mut session) < 1e-4, "{}", gap(&mut session));
        }
        session.set("/Hair", rig::HAIR_FOLLOW_REFINED, false);
        assert!(gap(&mut session) > 0.05);
    }
}

#[test]
fn a_groom_that_was_styled_on_the_refined_surface_keeps_its_rest_pose() {
    let mut session = refining(3);
    let cage = tube(&session.clock, false);
    let groom = rooted(&cage);
    session.add("/Hair", groom.clone());
    session.add("/Mesh", cage);
    let styled = session.draw("/Hair").shape.points.clone();

    let groom = groom.with(primvars::POINTS, &styled[..]);
    for groom in [groom.clone(), Prim { data: groom.data.without(hair::PRIM), ..groom }] {
        session.set_time(0.0);
        session.add("/Hair", groom);
        assert_close(&session.points("/Hair"), &widen(&styled), 1e-5);
        session.set_time(6.0);
        assert!(gap(&mut session) < 0.01, "{}", gap(&mut session));
    }
}

#[test]
fn a_mesh_that_cannot_be_refined_is_drawn_as_it_is_with_a_warning() {
    let mut session = refining(1);
    let quads = tube(&session.clock, false);
    let faults = [
        (quads.clone().with(mesh::SUBDIVISION_SCHEME, mesh::LOOP), "takes only triangles"),
        (
            quads.clone().with(mesh::CORNER_INDICES, [999]).with(mesh::CORNER_SHARPNESSES, [1.0]),
            "999",
        ),
        (
            quads.with(mesh::CREASE_INDICES, [0, 1]).with(mesh::CREASE_LENGTHS, [7]),
            "does not match",
        ),
    ];
    for (mesh, cause) in faults {
        session.add("/Mesh", mesh);
        assert_close(&session.points("/Mesh"), &widen(&tube_points(0.0)), 0.0);
        session.assert_warns("/Mesh", cause);
    }
}
