//! Pictures of a scene that changes.

use std::sync::Arc;

use fastrand::Rng;
use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::render::Renderer;
use primrow::scene::schema::{light, material, prim, primvars, shape, types};
use primrow::scene::{Edit, Path, Prim, RetainedScene};
use primrow::{Runtime, Setup};
use primrow_tests::{Tolerance, assert_alike};

use super::{Studio, card, flat};

fn change(edit: &mut Edit<'_>, rng: &mut Rng) {
    let slot = rng.u32(0..9);
    let path = Path::new(&format!("/P{slot}"));
    let look = Path::new(&format!("/M{}", rng.u32(0..3)));
    let color = Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let opacity = if rng.u32(0..3) == 0 { 0.5 } else { 1.0 };
    match rng.u32(0..10) {
        0 => edit.remove(path),
        1 => edit.remove(look),
        2 | 3 => {
            let surface = Prim::new(types::MATERIAL).with(material::DIFFUSE_COLOR, color);
            edit.update(look, surface.with(material::OPACITY, opacity));
        }
        4 if rng.bool() => edit.remove("/Sun"),
        4 => edit.update("/Sun", Prim::new(types::DISTANT_LIGHT).with(light::COLOR, color)),
        _ => {
            let place = DVec3::new(f64::from(slot % 3), f64::from(slot / 3), 0.0) * 20.0 + 12.0;
            let gprim = Prim::new([types::SPHERE, types::CUBE][rng.usize(0..2)])
                .with(shape::RADIUS, f64::from(rng.u32(5..9)))
                .with(shape::SIZE, 12.0)
                .with(prim::XFORM, DMat4::from_translation(place))
                .with(prim::VISIBILITY, rng.u32(0..6) > 0)
                .with(primvars::DISPLAY_COLOR, primvars::primvar(vec![color], primvars::CONSTANT))
                .with(
                    primvars::DISPLAY_OPACITY,
                    primvars::primvar(vec![opacity], primvars::CONSTANT),
                );
            edit.update(
                path,
                if rng.bool() { gprim.with(prim::MATERIAL_BINDING, look) } else { gprim },
            );
        }
    }
}

fn watching(studio: &Studio, scene: &Arc<RetainedScene>) -> Runtime {
    let mut runtime = Setup::default().runtime(scene.clone(), &studio.device).unwrap();
    runtime.add_stage(Renderer::new(flat())).unwrap();
    runtime
}

#[test]
fn any_edits_end_in_the_picture_of_a_fresh_load() {
    // A blended picture passes through more half floats than one with nothing to blend.
    let tolerance = Tolerance { per_pixel: 2, share: 0.0, ceiling: 2, perceptual: None };
    let mut studio = Studio::new();
    let scene = RetainedScene::new();
    let rng = &mut Rng::with_seed(3);
    let mut live = watching(&studio, &scene);
    for round in 0..5 {
        for _ in 0..6 {
            scene.edit(|edit| (0..rng.u32(1..5)).for_each(|_| change(edit, rng)));
            match rng.u32(0..4) {
                0 => drop(live.frame(studio.submitter.begin().unwrap()).unwrap()),
                _ => drop(live.run(&mut studio.submitter).unwrap()),
            }
        }
        let found = studio.capture(&mut live);
        let fresh = studio.capture(&mut watching(&studio, &scene));
        assert!(fresh.coverage() > 0.0);
        assert_eq!(found.picture.ids, fresh.picture.ids);
        assert_alike(&format!("live_{round}"), &found.image(), &fresh.image(), tolerance);
    }
}

#[test]
fn an_unchanged_frame_draws_nothing_and_keeps_its_picture() {
    let mut studio = Studio::new();
    let file = studio.open(&card("Card", [8.0, 8.0, 40.0, 40.0], 0.0, ""));
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    let first = studio.capture(&mut runtime);
    assert!(runtime.stats().device.draws > 0);
    let second = studio.capture(&mut runtime);
    let counters = runtime.stats().device;
    assert_eq!((counters.draws, counters.dispatches, counters.upload_bytes), (0, 0, 0));
    assert_eq!(first.picture, second.picture);
}
