//! The level of detail, and what drawing costs.

use primrow::glam::{DMat4, DVec3, Vec3, vec3};
use primrow::render::{Rendering, StrandCounts};
use primrow::scene::schema::{instancer, prim, types};
use primrow::scene::{Path, Prim};
use primrow::{Runtime, Setup};

use super::{BROWN, NEAR, Shot, Studio, facing, groom, pompom, scene_of};

fn counts(studio: &mut Studio, runtime: &mut Runtime) -> StrandCounts {
    runtime.count_strands(&mut studio.submitter).unwrap()
}

#[track_caller]
fn assert_near(what: &str, found: f64, wanted: f64, share: f64) {
    assert!((found / wanted - 1.0).abs() < share, "{what}: {found}, not {wanted}");
}

#[test]
fn a_groom_keeps_its_coverage_and_brightness_at_every_size() {
    let scene = scene_of([("/Fur", groom(&pompom(30_000), 0.001, BROWN))]);
    let mut studio = Studio::new();
    let mut runtime = studio.watch(&scene, facing([640; 2], NEAR));
    let mut measure = |side: u32, all_strands| {
        let settings = runtime.render_settings().unwrap();
        settings.size = [side; 2];
        settings.all_strands = all_strands;
        let shot = studio.capture(&mut runtime);
        (
            shot.coverage() / f64::from(side * side),
            shot.brightness(),
            counts(&mut studio, &mut runtime),
        )
    };

    let (coverage, brightness, all) = measure(640, true);
    assert_eq!((all.strands, all.drawn), (30_000, 30_000));
    for side in [640, 160, 40] {
        let (own_coverage, own_brightness, counts) = measure(side, false);
        assert!(side > 40 || counts.drawn < all.drawn, "the smallest must leave strands out");
        assert_near(&format!("coverage at {side}"), own_coverage, coverage, 0.05);
        for (found, wanted) in own_brightness.to_array().into_iter().zip(brightness.to_array()) {
            assert_near(&format!("brightness at {side}"), found, wanted, 0.1);
        }
    }
}

#[test]
fn a_receding_groom_draws_fewer_strands_and_never_pops() {
    let scene = scene_of([("/Fur", groom(&pompom(30_000), 0.0006, BROWN))]);
    let mut studio = Studio::new();
    let mut runtime = studio.watch(&scene, facing([320; 2], NEAR));
    let mut from = |distance: f64, all_strands| -> (Shot, u64) {
        let settings = runtime.render_settings().unwrap();
        *settings = facing([320; 2], distance);
        settings.shadows = false;
        settings.all_strands = all_strands;
        (studio.capture(&mut runtime), counts(&mut studio, &mut runtime).drawn)
    };

    let mut drawn_before = 30_000;
    for distance in [5.0, 10.0, 20.0].map(|it| it * NEAR) {
        let (shot, drawn) = from(distance, false);
        assert!(drawn * 10 < drawn_before * 7, "{drawn} strands after {drawn_before}");
        drawn_before = drawn;
        assert_near("coverage", shot.coverage(), from(distance, true).0.coverage(), 0.05);

        // A step that moves nothing by a twentieth of a pixel drops strands, but unseen.
        let (further, fewer) = from(distance * 1.001, false);
        assert!(fewer < drawn);
        let alphas =
            |shot: &Shot| Vec::from_iter(shot.picture.color.iter().skip(3).step_by(4).copied());
        let jump =
            alphas(&shot).into_iter().zip(alphas(&further)).map(|(a, b)| a.abs_diff(b)).max();
        assert!(jump <= Some(24), "a pixel's alpha jumps by {jump:?} at {distance}");
    }
}

#[test]
fn strands_that_each_fill_the_picture_are_thinned_to_a_bounded_number() {
    let mut studio = Studio::new();
    let drawn = [5_000, 50_000].map(|strands| {
        let mut settings = facing([320, 80], NEAR);
        settings.all_strands = true;
        settings.shadows = false;
        let mut runtime =
            studio.watch(&scene_of([("/Fur", groom(&pompom(strands), 3.0, BROWN))]), settings);
        assert_eq!(studio.capture(&mut runtime).pixel(160, 40)[3], 255);
        counts(&mut studio, &mut runtime).drawn as f64
    });
    assert!(drawn[1] < 1.2 * drawn[0], "{drawn:?}");
}

#[test]
fn thousands_of_grooms_take_the_dispatches_of_two_and_look_as_their_instances_do() {
    let tuft = pompom(12).into_iter().map(|it| it.into_iter().map(|point| point * 0.04).collect());
    let tuft = groom(&Vec::from_iter(tuft), 0.002, BROWN);
    let place =
        |index: u32| vec3((index % 50) as f32 - 24.5, (index / 50) as f32 - 19.5, 0.0) * 0.045;
    let grooms = |count| {
        let placed =
            |at: Vec3| tuft.clone().with(prim::XFORM, DMat4::from_translation(DVec3::from(at)));
        scene_of((0..count).map(|index| (format!("/Tuft{index:04}"), placed(place(index)))))
    };
    let field = Prim::new(types::POINT_INSTANCER)
        .with(instancer::PROTOTYPES, [Path::new("/Field/Tuft")])
        .with(instancer::PROTO_INDICES, vec![0; 2000])
        .with(instancer::POSITIONS, Vec::from_iter((0..2000).map(place)));

    let mut studio = Studio::new();
    let [two, many, instanced] =
        [grooms(2), grooms(2000), scene_of([("/Field", field), ("/Field/Tuft", tuft.clone())])]
            .map(|scene| {
                let mut runtime = studio.watch(&scene, facing([160; 2], NEAR));
                let shot = studio.capture(&mut runtime);
                (shot, runtime.stats().device.dispatches, counts(&mut studio, &mut runtime).drawn)
            });
    // Many rows of one shape are also sorted by depth, which takes two dispatches to measure.
    assert_eq!((many.1, instanced.1), (two.1 + 2, two.1 + 2));
    assert_eq!((many.2, instanced.2), (24_000, 24_000));
    assert!(many.0.coverage() > 2000.0 && many.0.picture == instanced.0.picture);
}

#[test]
fn drawing_at_1920_by_1080_takes_under_256_mb_whatever_the_strands() {
    let studio = Studio::new();
    let mut settings = facing([1920, 1080], NEAR);
    settings.paused = true;
    let mut submitter = primrow::gpu::Submitter::new(&studio.device).unwrap();
    let [few, many] = [1_000, 100_000].map(|strands| {
        let fur = groom(&pompom(strands), 0.001, BROWN);
        let scene =
            scene_of([("/Fur", fur.clone()), ("/More", fur), ("/Skin", Prim::new(types::SPHERE))]);
        let mut runtime = Setup::default().runtime(scene, &studio.device).unwrap();
        runtime.add_stage(primrow::render::Renderer::new(settings.clone())).unwrap();
        runtime.run(&mut submitter).unwrap();
        submitter.finish().unwrap();

        let bytes = |it: &Runtime| it.gpu().usage().bytes + studio.device.live().image_bytes;
        let undrawn = bytes(&runtime);
        runtime.render_settings().unwrap().paused = false;
        // Recording a frame allocates all that it needs.
        drop(runtime.frame(submitter.begin().unwrap()).unwrap());
        bytes(&runtime) - undrawn
    });
    assert!(few == many && (100_000_000..256_000_000).contains(&many), "{few} and {many} bytes");
}
