//! Hair in a host's images. Compiling kernels takes most of the time, so checks share a runtime.

mod engine;

use std::f32::consts::PI;
use std::sync::Arc;

use primrow::Setup;
use primrow::glam::dcamera::rh::proj::{directx, vulkan};
use primrow::glam::{DMat4, DVec2, DVec3, Vec2, Vec3, vec2, vec3};
use primrow::gpu::vk::{Format, ImageUsageFlags};
use primrow::gpu::{ImageDesc, Pass, Target};
use primrow::render::{
    HairDrawing, HairMotion, HairPass, HostError, HostLight, HostShadowMap, HostTexture, HostView,
    Renderer, Rendering,
};
use primrow::scene::schema::{material, prim, primvars, types};
use primrow::scene::{Asset, Container, DataSource, Path, Pixels, Prim, RetainedScene};
use primrow_tests::{RgbaImage, assert_alike};

use self::engine::{Engine, Wall, floats, from_front, lent, project};
use super::{BROWN, NEAR, facing, groom, pompom, scene_of, sun};
use crate::render::SAME;

const SIZE: [u32; 2] = [32, 32];

/// The pixel in the middle of [`bar`], and one of no hair.
const MIDDLE: usize = 16 * 32 + 16;
const CORNER: usize = 0;

/// A level ribbon in the plane z = 0, across the whole of [`lens`] and a third of its height.
fn bar(opacity: f32) -> Prim {
    groom(&[vec![vec3(-3.0, 0.0, 0.0), vec3(3.0, 0.0, 0.0)]], 0.8, Vec3::splat(0.5))
        .with(primvars::DISPLAY_OPACITY, primvars::primvar(vec![opacity], primvars::CONSTANT))
}

/// The field of view of [`facing`].
fn fov() -> f64 {
    2.0 * 0.2_f64.atan()
}

fn lens() -> HostView {
    HostView::new(from_front(NEAR), vulkan::perspective(fov(), 1.0, 0.5, 20.0))
}

fn reversed(mut view: HostView) -> HostView {
    let reverse = DMat4::from_translation(DVec3::Z) * DMat4::from_scale(DVec3::new(1.0, 1.0, -1.0));
    view.projection = reverse * view.projection;
    view.reversed_depth = true;
    view
}

fn parallel() -> HostView {
    HostView::new(from_front(NEAR), vulkan::orthographic(-1.2, 1.2, -1.2, 1.2, 1.0, 9.0))
}

fn replace_hair(scene: &RetainedScene, hair: Prim) {
    scene.edit(|edit| {
        edit.remove("/Hair");
        edit.add("/Hair", hair);
    });
}

#[track_caller]
fn assert_near(found: f32, wanted: f32, slack: f32) {
    assert!((found - wanted).abs() <= slack, "{found} is not within {slack} of {wanted}");
}

#[test]
fn a_host_gets_the_picture_that_primrow_draws_whatever_its_conventions() {
    // From this width up primrow's own picture has one sample for each pixel too.
    let size = [320, 64];
    let from = DVec3::new(-0.5, 0.6, 0.7);
    let hair = groom(&pompom(500), 0.02, BROWN);
    let mut engine = Engine::new(&scene_of([("/Hair", hair), ("/Sun", sun(from, 4.0))]));
    let mut settings = facing(size, NEAR);
    settings.background = Some(Vec3::ZERO);
    engine.runtime.add_stage(Renderer::new(settings)).unwrap();
    let own = engine.studio.capture(&mut engine.runtime).image();
    assert!(own.pixels().filter(|pixel| pixel[0] > 60).count() > 500);
    engine.runtime.render_settings().unwrap().paused = true;

    let plain = HostView::new(from_front(NEAR), vulkan::perspective(fov(), 5.0, 0.5, 20.0));
    let mut endless = plain;
    endless.projection = vulkan::perspective_infinite_reverse(fov(), 5.0, 0.5);
    endless.reversed_depth = true;
    let mut upside_down = plain;
    upside_down.projection = directx::perspective_infinite(fov(), 5.0, 0.5);
    let mut upright = upside_down;
    upright.y_up = true;

    for (name, view) in
        [("plain", plain), ("endless", endless), ("upright", upright), ("upside_down", upside_down)]
    {
        let formats = [Format::R8G8B8A8_SRGB, Format::D32_SFLOAT_S8_UINT];
        let images = formats.map(|format| engine.image(size, format, 1));
        let mut drawing = engine.begin_with(view, images.clone(), None);
        drawing.pass.lights.push(HostLight::distant(-from.as_vec3(), Vec3::splat(4.0)));
        let [bytes] = engine.finish(drawing, [&images[0]]);

        let mut found = RgbaImage::from_raw(size[0], size[1], bytes).unwrap();
        found.pixels_mut().for_each(|pixel| pixel[3] = 255);
        if name == "upside_down" {
            image::imageops::flip_vertical_in_place(&mut found);
        }
        assert_alike(&format!("host_{name}"), &found, &own, SAME);
    }
}

#[test]
fn hair_takes_part_in_a_hosts_depth_motion_shadows_and_textures() {
    let scene = scene_of([("/Hair", bar(1.0))]);
    let engine = &mut Engine::new(&scene);
    the_hosts_depth_hides_hair_and_takes_that_of_solid_hair(engine, &scene);
    an_edge_of_many_samples_has_no_halo(engine, &scene);
    motion_leads_to_where_hair_was_and_leaves_out_jitter(engine, &scene);
    hair_casts_as_much_shadow_as_it_covers(engine, &scene);
    the_hosts_casters_shade_hair_and_its_own_cast_does_not(engine, &scene);
    lamps_fall_off_with_distance_and_outside_their_cone(engine);
    textures_are_raw_pixels_or_the_hosts_images(engine, &scene);
    a_bad_pass_is_refused_and_records_nothing(engine);
}

fn the_hosts_depth_hides_hair_and_takes_that_of_solid_hair(
    engine: &mut Engine,
    scene: &RetainedScene,
) {
    let mut draw = |view, z: f64, writes_depth| {
        let wall = Wall { right: 0.25, through: DVec3::Z * z };
        let mut drawing = engine.begin(view, SIZE, Some(wall));
        drawing.pass.writes_depth = writes_depth;
        let images = [drawing.color.clone(), drawing.depth.clone()];
        let [color, depth] = engine.finish(drawing, images.each_ref()).map(|it| floats(&it));
        ([MIDDLE - 12, MIDDLE, CORNER].map(|pixel| color[4 * pixel + 3]), depth[MIDDLE])
    };
    for view in [lens(), reversed(lens()), parallel(), reversed(parallel())] {
        let (alphas, depth) = draw(view, 0.01, true);
        assert_eq!(alphas.map(f32::round), [0.0, 1.0, 0.0]);
        assert_near(depth, project(&view, DVec3::ZERO).z as f32, 1e-5);
        assert_eq!(draw(view, -0.01, true).0.map(f32::round), [1.0, 1.0, 0.0]);
    }
    assert_eq!(draw(lens(), 1.0, false).1, 1.0);

    replace_hair(scene, bar(0.3));
    let (alphas, depth) = draw(lens(), 1.0, true);
    assert_near(alphas[1], 0.3, 0.005);
    assert_eq!(depth, 1.0, "faint hair writes no depth");
}

fn an_edge_of_many_samples_has_no_halo(engine: &mut Engine, scene: &RetainedScene) {
    replace_hair(scene, bar(1.0));
    for view in [lens(), reversed(lens())] {
        // The wall ends in the middle of a pixel, where it covers two samples of four.
        let wall = Wall { right: 16.5 / 32.0, through: DVec3::Z * 3.0 };
        let formats = [Format::R8G8B8A8_UNORM, Format::D32_SFLOAT];
        let images = formats.map(|format| engine.image(SIZE, format, 4));
        let resolved = engine.image(SIZE, formats[0], 1);
        let mut drawing = engine.begin_with(view, images, Some(wall));
        drawing.pass.self_shadows = false;
        engine.runtime.draw_hair(&mut drawing.frame, &drawing.pass).unwrap();

        let colors = &[Target::load(&drawing.color).resolve_to(&resolved)];
        drawing.frame.render(&Pass { name: "resolve", colors, depth: None }, |_| Ok(())).unwrap();
        let [bytes] = engine.read(drawing.frame, [&resolved]);
        for (pixel, wanted) in [(MIDDLE - 1, 0.0), (MIDDLE, 0.5), (MIDDLE + 1, 1.0)] {
            assert_near(f32::from(bytes[4 * pixel + 3]) / 255.0, wanted, 0.01);
        }
    }
}

fn motion_leads_to_where_hair_was_and_leaves_out_jitter(
    engine: &mut Engine,
    scene: &RetainedScene,
) {
    let jittered = |mut view: HostView, jitter: Vec2| {
        let shift = (2.0 * jitter / 32.0).as_dvec2().extend(0.0);
        view.projection = DMat4::from_translation(shift) * view.projection;
        view.jitter = jitter;
        view
    };
    let mut assert_motion = |previous: HostView, wanted: Vec2| {
        let view = jittered(lens(), vec2(0.3, -0.4));
        let mut drawing = engine.begin(view, SIZE, None);
        let image = engine.image(SIZE, Format::R32G32B32A32_SFLOAT, 1);
        let colors = &[Target::clear(&image, [9.0; 4])];
        drawing.frame.render(&Pass { name: "clear", colors, depth: None }, |_| Ok(())).unwrap();
        let mut motion = HairMotion::new(lent(&image), jittered(previous, vec2(-0.2, 0.1)));
        motion.scale = Vec2::splat(32.0);
        drawing.pass.motion = Some(motion);

        let [bytes] = engine.finish(drawing, [&image]);
        let found = |pixel: usize| Vec2::from_slice(&floats(&bytes)[4 * pixel..]);
        assert!(found(MIDDLE).abs_diff_eq(wanted, 1e-3), "{} is not {wanted}", found(MIDDLE));
        assert_eq!(found(CORNER), Vec2::splat(9.0));
    };
    // The picture is 2.4 units high, and its rows run down.
    let pixels = |step: DVec2| step.as_vec2() * vec2(32.0, -32.0) / 2.4;
    assert_motion(lens(), Vec2::ZERO);

    let mut beside = lens();
    beside.view *= DMat4::from_translation(DVec3::X * 0.3);
    assert_motion(beside, pixels(DVec2::X * 0.3));

    let raised = vec![vec3(-3.0, 0.1, 0.0), vec3(3.0, 0.1, 0.0)];
    scene.edit(|edit| edit.set("/Hair", primvars::POINTS, raised)).unwrap();
    assert_motion(lens(), pixels(DVec2::Y * -0.1));

    let step = DVec2::new(0.5, -0.15);
    scene
        .edit(|edit| edit.set("/Hair", prim::XFORM, DMat4::from_translation(step.extend(0.0))))
        .unwrap();
    assert_motion(lens(), pixels(-step));
    assert_motion(lens(), Vec2::ZERO);
}

fn hair_casts_as_much_shadow_as_it_covers(engine: &mut Engine, scene: &RetainedScene) {
    // It lies in the upper half, so a map that is upside down shows.
    replace_hair(scene, bar(0.5).with(prim::XFORM, DMat4::from_translation(DVec3::Y * 0.6)));
    let mut upside_down = parallel();
    upside_down.y_up = true;
    // The last is drawn at half its size.
    let cases = [(parallel(), 48, true), (reversed(lens()), 48, true), (upside_down, 2052, false)];
    for (view, width, is_upright) in cases {
        let image = engine.image([width, 48], Format::D32_SFLOAT, 1);
        let mut view = view;
        view.projection *= DMat4::from_scale(DVec3::new(48.0 / f64::from(width), 1.0, 1.0));
        let mut frame = engine.begin(lens(), SIZE, None).frame;
        engine.draw(&mut frame, &view, None, &image, None);
        engine
            .runtime
            .cast_hair_shadow(&mut frame, &HostShadowMap::new(lent(&image), view))
            .unwrap();

        let [bytes] = engine.read(frame, [&image]);
        let depth = project(&view, DVec3::ZERO).z as f32;
        let is_hair = |found: &&f32| (*found - depth).abs() < 1e-5;
        let depths = floats(&bytes);
        let (upper, lower) = depths.split_at(depths.len() / 2);
        let [upper, lower] = [upper, lower].map(|half| half.iter().filter(is_hair).count());
        let (covered, bare) = if is_upright { (upper, lower) } else { (lower, upper) };
        // At 20 texels to the unit, the bar is 120 by 16.
        assert_near(covered as f32 / (width.min(120) * 16) as f32, 0.5, 0.04);
        assert_eq!(bare, 0);
    }
}

fn the_hosts_casters_shade_hair_and_its_own_cast_does_not(
    engine: &mut Engine,
    scene: &RetainedScene,
) {
    // The second bar is behind the eye and before the light, so only a shadow can show it.
    replace_hair(scene, bar(1.0));
    let between = bar(1.0).with(prim::XFORM, DMat4::from_translation(DVec3::Z * 7.0));
    scene.edit(|edit| edit.add("/Between", between));
    let distant =
        HostView::new(from_front(9.0), vulkan::orthographic(-1.2, 1.2, -1.2, 1.2, 1.0, 12.0));
    let mut near = reversed(lens());
    near.view = from_front(9.0);

    for view in [distant, near] {
        let mut drawing = engine.begin(lens(), SIZE, None);
        // The map is the second layer of two, as a cascade is.
        let mut desc = ImageDesc::target([64, 64], Format::D16_UNORM, 1);
        desc.layers = Some(2);
        let cascades = engine.runtime.gpu().create_image(desc).unwrap();
        let layer = lent(&cascades).with_layer(1);
        let wall = Wall { right: 0.5, through: DVec3::Z * 2.0 };
        drawing.frame.flush().unwrap();
        let drawn = drawing.frame.with_host_image(&layer, |frame, image| {
            engine.draw(frame, &view, None, image, Some(wall));
            Ok(())
        });
        drawn.unwrap();
        let map = HostShadowMap::new(layer, view);
        engine.runtime.cast_hair_shadow(&mut drawing.frame, &map).unwrap();

        let mut light = HostLight::distant(Vec3::NEG_Z, Vec3::splat(PI));
        light.shadow_maps.push(map);
        (drawing.pass.sky, drawing.pass.ground) = Default::default();
        drawing.pass.lights.push(light);
        let colors = engine.colors(drawing);
        assert_eq!(colors[MIDDLE - 4][0], 0.0);
        assert!(colors[MIDDLE + 4][0] > 0.45, "{:?}", colors[MIDDLE + 4]);
    }
    scene.edit(|edit| edit.remove("/Between"));
}

fn lamps_fall_off_with_distance_and_outside_their_cone(engine: &mut Engine) {
    let mut under = |light: HostLight| {
        let mut drawing = engine.begin(lens(), SIZE, None);
        (drawing.pass.sky, drawing.pass.ground) = Default::default();
        drawing.pass.lights.push(light);
        let colors = engine.colors(drawing);
        [MIDDLE, MIDDLE + 12].map(|pixel| colors[pixel][0])
    };
    let sun = under(HostLight::distant(Vec3::NEG_Z, Vec3::ONE));
    let bulb = under(HostLight::point(DVec3::Z * 5.0, Vec3::splat(25.0)));
    let spot = under(HostLight::spot(DVec3::Z * 5.0, Vec3::NEG_Z, [0.05, 0.1], Vec3::splat(25.0)));
    assert_near(bulb[0] / sun[0], 1.0, 0.03);
    assert!(bulb[1] > 0.1);
    assert_eq!(spot, [bulb[0], 0.0]);
}

fn textures_are_raw_pixels_or_the_hosts_images(engine: &mut Engine, scene: &RetainedScene) {
    let coordinates = primvars::primvar(vec![vec2(0.5, 0.75)], primvars::UNIFORM);
    let mut hair = bar(1.0).with(prim::MATERIAL_BINDING, Path::new("/Look"));
    hair.data = hair.data.with_source("primvars/st", DataSource::Container(coordinates));
    replace_hair(scene, hair);
    let shown = |engine: &mut Engine, file: Arc<dyn Asset>| {
        let node =
            Container::default().with(material::FILE, file).with(material::PRIMVAR, material::ST);
        let mut look = Prim::new(types::MATERIAL);
        look.data = look.data.with_source(material::DIFFUSE_COLOR, DataSource::Container(node));
        scene.edit(|edit| edit.update("/Look", look));
        let drawing = engine.begin(lens(), SIZE, None);
        Vec3::from_slice(&engine.colors(drawing)[MIDDLE]).round()
    };

    // The coordinates lie in the upper of two rows.
    let bytes = Pixels::bytes("coat", [1, 2], [[255, 0, 0, 255], [0, 255, 0, 255]]).unwrap();
    assert_eq!(shown(engine, bytes), Vec3::X);
    let floats = Pixels::floats("coat", [1, 2], [[0.0, 0.0, 1.0, 1.0], [1.0; 4]]).unwrap();
    assert_eq!(shown(engine, floats), Vec3::Z);

    let mut desc = ImageDesc::texture([1, 2], Format::R8G8B8A8_UNORM);
    desc.levels = 1;
    let image = engine.runtime.gpu().create_image(desc).unwrap();
    let texture = HostTexture::asset("coat", lent(&image));
    for color in [Vec3::Y, Vec3::X] {
        let [red, green, blue] = color.to_array().map(|channel| 255 * channel as u8);
        engine
            .runtime
            .gpu()
            .write_image(&image, 0, 0, &[red, green, blue, 255, 0, 0, 0, 0])
            .unwrap();
        assert_eq!(shown(engine, texture.clone()), color);
    }
    assert!(engine.runtime.bridge().warnings().list().is_empty());

    desc.usage = ImageUsageFlags::COLOR_ATTACHMENT;
    let unsampled = engine.runtime.gpu().create_image(desc).unwrap();
    shown(engine, HostTexture::asset("coat", lent(&unsampled)));
    let warning = engine.runtime.bridge().warnings().list()[0].to_string();
    assert!(warning.contains("coat can't be sampled") && warning.contains("SAMPLED"), "{warning}");

    let error = Pixels::bytes("coat", [2, 2], [[0; 4]]).unwrap_err();
    assert_eq!(error.to_string(), "the image coat is 2×2, but was given 1 pixels");
}

fn a_bad_pass_is_refused_and_records_nothing(engine: &mut Engine) {
    let mut drawing = engine.begin(lens(), SIZE, None);
    let small = engine.image([8, 8], Format::R8G8B8A8_UNORM, 1);
    let whole = engine.image(SIZE, Format::R32_UINT, 1);
    let sun = HostLight::distant(Vec3::NEG_Z, Vec3::ONE);
    type Spoiler<'a> = &'a dyn Fn(&mut HairPass);
    let cases: [(Spoiler, &str); 9] = [
        (&|it| it.color = lent(&whole), "R32_UINT, which the device doesn't blend into"),
        (&|it| it.color = lent(&small), "colour image is 8×8 with 1 samples, and the depth 32×32"),
        (&|it| it.depth = it.color, "depth image has the format R32G32B32A32_SFLOAT"),
        (&|it| it.motion = Some(HairMotion::new(it.color, it.view)), "is the colour image too"),
        (&|it| it.view.reversed_depth = true, "the other way than reversed_depth"),
        (&|it| it.up = Vec3::ZERO, "pass's up"),
        (&|it| it.lights = vec![sun.clone(), HostLight::point(DVec3::NAN, Vec3::ONE)], "light 1"),
        (&|it| (it.self_shadows, it.lights) = (true, vec![sun.clone(); 17]), "17 lights"),
        (
            &|it| {
                it.lights = vec![sun.clone()];
                it.lights[0].shadow_maps.push(HostShadowMap::new(it.color, it.view));
            },
            "shadow map's image",
        ),
    ];
    let before = drawing.frame.counters();
    for (spoil, words) in cases {
        let mut pass = drawing.pass.clone();
        spoil(&mut pass);
        let error = engine.runtime.draw_hair(&mut drawing.frame, &pass).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert!(matches!(error, primrow::runtime::Error::Stage(cause) if cause.is::<HostError>()));
    }
    assert_eq!(drawing.frame.counters(), before);

    let mut bare = Setup::default().runtime(RetainedScene::new(), &engine.studio.device).unwrap();
    let mut pass = drawing.pass.clone();
    let mut refusal = |pass: &HairPass| bare.draw_hair(&mut drawing.frame, pass).unwrap_err();
    assert!(refusal(&pass).to_string().contains("HairRenderer"));
    pass.motion = Some(HairMotion::new(lent(&small), pass.view));
    assert!(refusal(&pass).to_string().contains("instance_history"));
    assert_near(engine.colors(drawing)[MIDDLE][3], 1.0, 0.01);
}
