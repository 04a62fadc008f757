//! Blends and displacements against their formulas in double precision.

use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3, vec2};
use primrow_bridge::geometry::Bounds;
use primrow_deform::Deform;
use primrow_scene::schema::{mesh, prim, primvars, rig};
use primrow_scene::{Path, Prim, SceneIndex};

use crate::cpu_reference::{self, Scalp};
use crate::rigs::*;
use crate::scenes::*;
use crate::session::{Session, assert_close, widen};

fn toward(prim: Prim, name: &str, target: &str) -> Prim {
    prim.set(&format!("primrow:blend:{name}:target"), Path::new(target))
}

/// The map `w` is the primvar of these weights.
fn masked(prim: Prim, weights: &[f32]) -> Prim {
    prim.vertex("mask", weights.to_vec())
        .token("primrow:weights:w:source", "primvar")
        .token("primrow:weights:w:primvar", "mask")
}

#[test]
fn stacked_blends_match_the_reference_in_the_order_listed_and_bounds_follow() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(1);
    for count in [1, 2, 3, 4, 4099] {
        let [rest, a, b] =
            [0; 3].map(|_| (0..count).map(|_| random_vector(random)).collect::<Vec<_>>());
        let weights: Vec<f32> = (0..count).map(|_| 2.0 * random.f32() - 0.5).collect();
        let blended = toward(toward(masked(cloud(&rest), &weights), "a", "/A"), "b", "/B")
            .token("primrow:blend:a:weights", "w")
            .set("primrow:blend:a:envelope", 0.75)
            .set("primrow:blend:b:envelope", 0.25);
        session.add("/A", cloud(&a).with(prim::XFORM, random_transform(random)));
        session.add("/B", cloud(&b).with(prim::VISIBILITY, false));

        for order in [["blend:a", "blend:b"], ["blend:b", "blend:a"]] {
            let reference = |index: usize| {
                order.iter().fold(rest[index].as_dvec3(), |point, &name| match name {
                    "blend:a" => point.lerp(a[index].into(), 0.75 * f64::from(weights[index])),
                    _ => point.lerp(b[index].into(), 0.25),
                })
            };
            session.add("/Blended", blended.clone().deformers(&order));
            let shape = session.draw("/Blended").shape;
            assert_close(
                &widen(&shape.points),
                &(0..count).map(reference).collect::<Vec<_>>(),
                1e-6,
            );
            assert_eq!(Some(shape.bounds), Bounds::of(&shape.points));
        }
    }
}

#[test]
fn weight_zero_changes_no_bit() {
    let mut session = Session::new();
    let rest = [Vec3::new(0.1, -1e-20, 3e7), Vec3::splat(-0.0)];
    let prim = masked(gauge(&rest), &[0.0; 2]).deformers(&["blend:far", "displace:rise"]);
    session.add("/Far", cloud(&[Vec3::splat(-3e38), Vec3::splat(3e38)]));
    session.add("/Still", toward(prim, "far", "/Far").token("primrow:blend:far:weights", "w"));
    let points = session.draw("/Still").shape.points.clone();
    assert_eq!(bytemuck::cast_slice::<_, u32>(&points), bytemuck::cast_slice::<_, u32>(&rest));
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_mesh_is_displaced_along_the_normals_that_earlier_links_leave() {
    let mut session = Session::new();
    let square = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| corner.extend(0.0));
    let rotated = square.map(|point| point.rotate_x(1.0));
    let normal = DVec3::Z.rotate_x(1.0);
    let weights = [0.5, 0.5, 0.5, 0.5];
    let prim = masked(mesh_of(&[vec![0, 1, 2, 3]]).with(primvars::POINTS, square), &weights)
        .deformers(&["blend:rotation", "displace:out"])
        .token("primrow:displace:out:weights", "w")
        .set("primrow:displace:out:amount", 3.0);
    session.add("/Rotated", cloud(&rotated));

    for (orientation, side) in [(mesh::RIGHT_HANDED, 1.0), (mesh::LEFT_HANDED, -1.0)] {
        session.add(
            "/Square",
            toward(prim.clone(), "rotation", "/Rotated").with(mesh::ORIENTATION, orientation),
        );
        let shape = session.draw("/Square").shape;
        let reference = rotated.map(|point| point.as_dvec3() + 1.5 * side * normal);
        assert_close(&widen(&shape.points), &reference, 1e-6);
        assert_close(&widen(&shape.normals), &[side * normal; 4], 1e-6);
    }
}

#[test]
fn hair_follows_a_blended_shape() {
    let mut session = Session::new();
    let rest = tube_points(0.0);
    let bent = tube_points(6.0);
    let scalp = tube(&session.clock, true).with(primvars::POINTS, rest.clone());
    session.add("/Hair", groom(&[("/Tube", &scalp)], 50, 2..=5, &mut Rng::with_seed(2)));
    let rising = session.clock.animate(|time| time);
    let scalp = toward(scalp, "bend", "/Bent").set("primrow:blend:bend:envelope", rising);
    session.add("/Tube", scalp.deformers(&["blend:bend"]));
    session.add("/Bent", cloud(&bent));

    session.set_time(0.7);
    let mut scalp = Scalp::read(&session.data("/Tube"), 0.7, Default::default());
    scalp.now =
        rest.iter().zip(bent).map(|(from, to)| from.as_dvec3().lerp(to.into(), 0.7)).collect();
    assert_close(
        &session.points("/Hair"),
        &cpu_reference::hair(&session.data("/Hair"), &[scalp]),
        1e-5,
    );
}

#[test]
fn a_faulty_deformer_is_left_out_with_a_warning_that_names_the_prims() {
    let mut session = Session::new();
    let plain = cloud(&[Vec3::X]);
    let sound = toward(plain.clone(), "a", "/One").deformers(&["blend:a"]);
    session.add("/One", cloud(&[Vec3::Y]));
    session.add("/Two", cloud(&[Vec3::Y; 2]));
    let faults = [
        (toward(sound.clone(), "a", "/Two"), "/Two has 2 points, but /Own has 1"),
        (toward(sound.clone(), "a", "/None"), "/None does not exist"),
        (toward(sound.clone(), "a", "/Own"), "/Own follows /Own"),
        (sound.clone().set("primrow:blend:a:envelope", f64::NAN), "its envelope is NaN"),
        (sound.clone().deformers(&["blend:b"]), "it has no target"),
        (sound.clone().deformers(&["melt:a"]), "the kind \"melt\""),
        (sound.clone().deformers(&["displace:a"]), "there is no primvar \"normals\""),
        (toward(plain, "a", "/One"), "there is no primrow:deformers"),
    ];
    for (prim, cause) in faults {
        session.add("/Own", sound.clone());
        assert_eq!(session.points("/Own"), [DVec3::Y]);
        session.scene.edit(|edit| edit.update("/Own", prim));
        assert_eq!(session.points("/Own"), [DVec3::X], "{cause}");
        session.assert_warns("/Own", cause);
    }
}

#[test]
fn random_edits_of_a_rig_equal_a_fresh_load_and_leave_nothing_behind() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(3);
    session.add("/Stays", cloud(&[Vec3::X]));
    session.frame();
    let bare = session.runtime.gpu().usage().blocks;

    let count = tube_points(0.0).len();
    let uvs: Vec<_> = (0..count).map(|_| vec2(random.f32(), random.f32())).collect();
    let scalp = tube(&session.clock, true).vertex("st", uvs).ramp(&[0.0, 1.0], &[0.0, 1.0]);
    let scalp =
        scalp.token("primrow:blend:a:weights", "w").token("primrow:displace:d:weights", "w");
    let hair = groom(&[("/Rig/A", &scalp)], 9, 2..=3, random).token("hairProc:lengthWeights", "w");
    for step in 0..150 {
        let [path, other] = [0; 2].map(|_| ["/Rig/A", "/Rig/B", "/Rig/C"][random.usize(..3)]);
        let mut list = ["blend:a", "displace:d", "blend:b"];
        random.shuffle(&mut list);
        let own = || Some(session.scene.view().prim(path.into())?.into_owned());
        let prim = own().unwrap_or_else(|| scalp.clone());
        let edited = match random.u8(..9) {
            0 | 1 => prim.deformers(&list[..random.usize(..=3)]),
            2 => toward(prim, ["a", "b"][random.usize(..2)], other),
            3 => prim.ramp(&[0.0, random.f32()], &[random.f32(), 1.0]),
            4 => prim.with(primvars::POINTS, tube_points(random.f64())),
            5 => prim.with(rig::REFINE_LEVEL, random.i64(0..2)),
            6 => prim.set("primrow:blend:b:envelope", session.clock.animate(f64::sin)),
            _ => prim,
        };
        session.scene.edit(|edit| edit.update(path, edited));
        match random.u8(..9) {
            0 => session.remove(other),
            1 => session.set_time(random.f64()),
            2 => session.scene.edit(|edit| edit.update("/Rig/Hair", hair.clone())),
            3 => session.scene.edit(|edit| {
                edit.update("/Rig/Hair", hair.clone().with(rig::HAIR_LENGTH_SCALE, 2.0))
            }),
            _ => {}
        }
        if step % 6 == 5 {
            session.assert_equals_a_fresh_load(Deform::default());
        } else if random.bool() {
            session.frame();
        }
    }
    session.remove("/Rig");
    session.frame();
    assert_eq!(session.runtime.gpu().usage().blocks, bare);
}

#[test]
fn a_misspelt_name_and_a_list_of_another_type_are_pointed_out() {
    let mut session = Session::new();
    let gauge = gauge(&[Vec3::ZERO]);
    let gauge = gauge.vertex("st", vec![glam::Vec2::ZERO]).ramp(&[0.0], &[1.0]);
    session.weigh(gauge.clone().deformers(&["displace:raise"]));
    session.assert_warns("/Gauge", "\"raise\" has no properties");
    session.weigh(gauge.set("primrow:deformers", 1.0));
    session.assert_warns("/Gauge", "no deformer runs");
}
