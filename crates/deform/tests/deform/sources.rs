//! Each source of weights against values that were worked out by other means.

use std::io::Cursor;

use glam::{Vec2, Vec3, vec2, vec3};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma};
use primrow_deform::read_deformed;
use primrow_scene::Prim;

use crate::rigs::*;
use crate::session::{Session, assert_close, widen};

fn along_u(us: &[f32]) -> Prim {
    gauge_at(&us.iter().map(|&u| vec2(u, 0.0)).collect::<Vec<_>>())
}

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn textured(uvs: &[Vec2], name: &str, files: &[(&str, &[u8])]) -> Prim {
    gauge_at(uvs)
        .token("primrow:weights:w:source", "texture")
        .set("primrow:weights:w:file", stored(name, files))
}

#[test]
fn a_ramp_steps_or_runs_straight_or_eases_or_follows_a_monotone_spline() {
    // The keys come in any order. The spline's values are SciPy's, from `PchipInterpolator`.
    let ramp = along_u(&[0.0, 0.15, 0.3, 0.45, 0.85, 0.9, 1.0])
        .ramp(&[0.3, 0.9, 0.1, 0.7], &[1.0, 1.0, 0.0, 3.0]);
    let expected = [
        ("step", [0.0, 0.0, 1.0, 1.0, 3.0, 1.0, 1.0]),
        ("linear", [0.0, 0.25, 1.0, 1.75, 1.5, 1.0, 1.0]),
        ("smooth", [0.0, 0.15625, 1.0, 1.6328125, 1.3125, 1.0, 1.0]),
        ("spline", [0.0, 0.25, 1.0, 1.925781, 1.734375, 1.0, 1.0]),
    ];
    let mut session = Session::new();
    for (between, weights) in expected {
        let found = session.weigh(ramp.clone().token("primrow:weights:w:interpolation", between));
        assert_near(&found, &weights, 1e-5);
    }
}

#[test]
fn a_coordinate_is_placed_and_wrapped_and_its_weight_scaled() {
    let mut session = Session::new();
    let identity = along_u(&[-0.25, 0.5, 1.25, 2.25]).ramp(&[0.0, 1.0], &[0.0, 1.0]);
    let wraps = [
        ("clamp", [0.0, 0.5, 1.0, 1.0]),
        ("repeat", [0.75, 0.5, 0.25, 0.25]),
        ("mirror", [0.25, 0.5, 0.75, 0.25]),
        ("black", [0.0, 0.5, 0.0, 0.0]),
    ];
    for (wrap, weights) in wraps {
        assert_near(
            &session.weigh(identity.clone().token("primrow:weights:w:wrap", wrap)),
            &weights,
            1e-6,
        );
    }

    // A quarter turn takes u to v.
    let transformed = identity
        .set("primrow:weights:w:scale", vec2(0.2, 7.0))
        .set("primrow:weights:w:rotate", 90.0)
        .set("primrow:weights:w:translate", vec2(9.0, 0.1))
        .token("primrow:weights:w:axis", "v")
        .set("primrow:weights:w:gain", 2.0)
        .set("primrow:weights:w:bias", -1.0);
    assert_near(&session.weigh(transformed), &[-0.9, -0.6, -0.3, 0.1], 1e-6);
}

#[test]
fn a_colour_ramp_gives_a_channel_a_luminance_or_a_vector() {
    let mut session = Session::new();
    let ramp = along_u(&[0.0, 0.25, 1.0])
        .token("primrow:weights:w:source", "colorRamp")
        .set("primrow:weights:w:positions", vec![0.0_f32, 1.0])
        .set("primrow:weights:w:colors", vec![Vec3::X, vec3(0.0, 1.0, 2.0)]);
    assert_near(&session.weigh(ramp.clone()), &[0.2126, 0.37435, 0.8596], 1e-6);
    assert_near(
        &session.weigh(ramp.clone().token("primrow:weights:w:channel", "b")),
        &[0., 0.5, 2.],
        1e-6,
    );

    assert_eq!(session.weigh(ramp.clone().token("primrow:weights:w:channel", "a")), [1.0; 3]);

    session.add(
        "/Gauge",
        ramp.token("primrow:displace:rise:mode", "vector").set("primrow:displace:rise:amount", 2.0),
    );
    let vectors = [vec3(2.0, 0.0, 0.0), vec3(1.5, 0.5, 1.0), vec3(0.0, 2.0, 4.0)];
    assert_close(&session.points("/Gauge"), &widen(&vectors), 1e-6);
}

#[test]
fn a_texture_is_filtered_with_its_top_row_at_v_one_and_can_slide() {
    let mut session = Session::new();
    let uvs =
        [vec2(0.25, 0.75), vec2(0.75, 0.75), vec2(0.25, 0.25), vec2(0.5, 0.5), vec2(0.0, 0.75)];
    let bytes = png(GrayImage::from_raw(2, 2, vec![0, 51, 102, 255]).unwrap());
    let gauge = textured(&uvs, "a.png", &[("a.png", &bytes)]);
    assert_near(&session.weigh(gauge.clone()), &[0.0, 0.2, 0.4, 0.4, 0.0], 1e-6);

    let sliding = session.clock.animate(|time| vec2(time as f32, 0.0));
    let gauge =
        gauge.token("primrow:weights:w:wrap", "repeat").set("primrow:weights:w:translate", sliding);
    assert_near(&session.weigh(gauge), &[0.0, 0.2, 0.4, 0.4, 0.1], 1e-6);
    session.set_time(0.5);
    assert_near(&session.weights(), &[0.2, 0.0, 1.0, 0.4, 0.1], 1e-6);

    let deep = png(ImageBuffer::from_pixel(1, 1, Luma([1000_u16])));
    let found = session.weigh(textured(&uvs[..1], "b.png", &[("b.png", &deep)]));
    assert_near(&found, &[1000.0 / 65535.0], 1e-7);
}

#[test]
fn a_sequence_follows_the_time_or_its_own_frame() {
    let mut session = Session::new();
    let [first, second] = [51_u8, 102].map(|grey| png(GrayImage::from_pixel(1, 1, Luma([grey]))));
    let files = [("f.01.png", &first[..]), ("f.02.png", &second[..])];
    session.add("/Gauge", textured(&[Vec2::ZERO], "f.##.png", &files));
    for (time, weight) in [(1.0, 0.2), (1.8, 0.4), (3.0, 0.0)] {
        session.set_time(time);
        assert_near(&session.weights(), &[weight], 1e-6);
    }
    session.assert_warns("/Gauge", "there is no image f.03.png");

    session.set("/Gauge", "primrow/weights/w/frame", 2.0);
    assert_near(&session.weights(), &[0.4], 1e-6);
}

#[test]
fn an_animated_primvar_is_a_source_at_any_offset() {
    let mut session = Session::new();
    let growing = session.clock.animate(|time| vec![time as f32, 0.5]);
    let gauge = gauge(&[Vec3::ZERO; 2])
        .vertex("mask", growing)
        .token("primrow:weights:w:source", "primvar")
        .token("primrow:weights:w:primvar", "mask");
    assert_eq!(session.weigh(gauge), [0.0, 0.5]);
    session.set_time(2.0);
    assert_eq!(session.weights(), [2.0, 0.5]);

    let later = read_deformed(&mut session.runtime, &mut session.submitter, 0.25).unwrap();
    assert_eq!(*later[0].points, [Vec3::Z * 2.25, Vec3::Z * 0.5]);
    assert_eq!(session.weights(), [2.0, 0.5]);
}

#[test]
fn a_faulty_source_gives_zero_weights_and_one_warning() {
    let mut session = Session::new();
    let sound = along_u(&[0.5]).ramp(&[0.0], &[1.0]);
    let faulty =
        |name: &str, token| sound.clone().token(&format!("primrow:weights:w:{name}"), token);
    let faults = [
        (along_u(&[0.5]), "there is no property under primrow:weights:w"),
        (sound.clone().ramp(&[0.0, 1.0], &[1.0]), "2 positions and 1 values"),
        (sound.clone().ramp(&[f32::NAN], &[1.0]), "not finite"),
        (sound.clone().set("primrow:weights:w:gain", f64::INFINITY), "not finite"),
        (faulty("uvs", "other"), "there is no primvar \"other\""),
        (faulty("interpolation", "wobbly"), "\"wobbly\" is not step"),
        (faulty("wrap", "tight"), "the wrap \"tight\""),
        (faulty("source", "noise"), "\"noise\" is not ramp"),
        (faulty("source", "texture"), "needs a file"),
        (
            textured(&[Vec2::ZERO], "a.png", &[("a.png", b"\x89PNG\r\n\x1a\n")]),
            "a.png can't be read",
        ),
    ];
    for (gauge, cause) in faults {
        assert_eq!(session.weigh(gauge), [0.0]);
        session.assert_warns("/Gauge", cause);
        assert_eq!(session.weigh(sound.clone()), [1.0]);
    }
}
