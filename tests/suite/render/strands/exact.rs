//! A picture of strands has the same bits however it came about.

use primrow::Setup;
use primrow::glam::{DMat4, DVec3, Vec3, vec3};
use primrow::gpu::testing::TestDevice;
use primrow::render::{Renderer, Settings};
use primrow::scene::schema::{prim, shape, types};
use primrow::scene::{Prim, RetainedScene};
use primrow_tests::assert_alike;

use super::super::SAME;
use super::{BROWN, NEAR, Studio, facing, groom, pompom, scene_of};

/// Two grooms in one place, whose every fragment ties in depth; some wide strands; and a skin.
fn prims() -> [(&'static str, Prim); 4] {
    [
        ("/Brown", groom(&pompom(4000), 0.001, BROWN)),
        ("/Grey", groom(&pompom(4000), 0.001, Vec3::splat(0.6))),
        ("/Quills", groom(&pompom(10), 0.4, vec3(0.1, 0.2, 0.7))),
        ("/Skin", Prim::new(types::SPHERE).with(shape::RADIUS, 0.5)),
    ]
}

fn settings() -> Settings {
    let mut settings = facing([160; 2], NEAR);
    settings.ids = true;
    settings
}

#[test]
fn neither_the_run_nor_the_frames_before_change_a_bit() {
    let mut studio = Studio::new();
    let fresh = studio.capture(&mut studio.watch(&scene_of(prims()), settings()));
    assert!(fresh.coverage() > 5000.0);

    // Here the prims come one by one, in the other order, and from elsewhere.
    let scene = RetainedScene::new();
    let mut runtime = studio.watch(&scene, settings());
    scene.edit(|edit| edit.add("/Gone", groom(&pompom(100), 0.01, BROWN)));
    for (path, prim) in prims().into_iter().rev() {
        let away = DMat4::from_translation(DVec3::X);
        scene.edit(|edit| edit.add(path, prim.clone().with(prim::XFORM, away)));
        drop(runtime.frame(studio.submitter.begin().unwrap()).unwrap());
        scene.edit(|edit| edit.update(path, prim));
    }
    runtime.run(&mut studio.submitter).unwrap();
    scene.edit(|edit| edit.remove("/Gone"));
    assert!(studio.capture(&mut runtime).picture == fresh.picture);
}

#[test]
fn a_device_without_64_bit_atomics_draws_the_same() {
    let [with, without] =
        [TestDevice::new(), TestDevice::with_required_features_only()].map(|device| {
            let has_them = device.has_int64_atomics();
            let mut studio = Studio::on(device);
            let mut runtime = studio.watch(&scene_of(prims()), settings());
            (studio.capture(&mut runtime), runtime.stats().device.dispatches, has_them)
        });
    assert_eq!((with.2, without.2, without.1), (true, false, with.1 + 6));
    assert!(with.0.picture == without.0.picture);
}

#[test]
fn a_heap_of_several_pages_draws_the_same() {
    let mut studio = Studio::new();
    let scene = scene_of(prims());
    let whole = studio.capture(&mut studio.watch(&scene, settings()));

    let mut setup = Setup::default();
    setup.options.gpu.page_bytes = 32 << 20;
    let mut runtime = setup.runtime(scene, &studio.device).unwrap();
    runtime.add_stage(Renderer::new(settings())).unwrap();
    assert_alike("strands_in_pages", &studio.capture(&mut runtime).image(), &whole.image(), SAME);
    assert!(runtime.gpu().usage().extent_bytes > setup.options.gpu.page_bytes);
}
