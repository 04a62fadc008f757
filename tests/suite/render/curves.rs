//! Curves, hair and points.

use std::fmt::Write;

use primrow::Setup;
use primrow::glam::{DVec2, DVec3};
use primrow::render::Settings;
use primrow_tests::{Tolerance, assert_matches_baseline};

use super::{SIDE, Studio, card, flat};

fn curves(counts: &[usize], points: &[DVec3], more: &str) -> String {
    let points: Vec<_> =
        points.iter().map(|it| format!("({}, {}, {})", it.x, it.y, it.z)).collect();
    format!(
        r#"def BasisCurves "Curves" {{
            int[] curveVertexCounts = {counts:?}
            point3f[] points = [{}]
            {more}
        }}
        "#,
        points.join(", ")
    )
}

fn linear(width: f64) -> String {
    format!(
        "uniform token type = \"linear\"\nfloat[] widths = [{width}] (interpolation = \"constant\")"
    )
}

/// Points along a curve, by the definitions in `UsdGeomBasisCurves`.
fn evaluate(basis: &str, wrap: &str, controls: &[DVec2]) -> Vec<DVec2> {
    let (span, stride) = match basis {
        "linear" => (2, 1),
        "bezier" => (4, 3),
        _ => (4, 1),
    };
    let mut all = controls.to_vec();
    let last = controls.len() - 1;
    if wrap == "periodic" {
        all.extend(&controls[..span - stride]);
    } else if wrap == "pinned" && span - stride == 3 {
        all.insert(0, 2.0 * controls[0] - controls[1]);
        all.push(2.0 * controls[last] - controls[last - 1]);
    }

    let point = |p: &[DVec2], t: f64| {
        let s = 1.0 - t;
        let [t2, t3] = [t * t, t * t * t];
        let weights = match basis {
            "linear" => [s, t, 0.0, 0.0],
            "bezier" => [s * s * s, 3.0 * s * s * t, 3.0 * s * t2, t3],
            "bspline" => [s * s * s, 3.0 * t3 - 6.0 * t2 + 4.0, 3.0 * (t + t2 - t3) + 1.0, t3]
                .map(|w| w / 6.0),
            _ => [2.0 * t2 - t3 - t, 3.0 * t3 - 5.0 * t2 + 2.0, 4.0 * t2 - 3.0 * t3 + t, t3 - t2]
                .map(|w| w / 2.0),
        };
        p.iter().zip(weights).map(|(point, weight)| point * weight).sum()
    };
    let segment = |p| (0..50).map(move |step| point(p, (f64::from(step) + 0.5) / 50.0));
    all.windows(span).step_by(stride).flat_map(segment).collect()
}

#[test]
fn every_basis_and_wrap_follows_its_definition() {
    let ring = [(6, 10), (5, 24), (11, 28), (19, 21), (27, 25), (26, 8), (17, 4)];
    let mut studio = Studio::new();
    let scene = studio.open("");
    let mut runtime = studio.runtime(&Setup::default(), &scene, flat());

    for basis in ["linear", "bezier", "bspline", "catmullRom"] {
        for wrap in ["nonperiodic", "periodic", "pinned"] {
            let count = if (basis, wrap) == ("bezier", "periodic") { 6 } else { 7 };
            let [one, other] = [0.0, 32.0].map(|shift| {
                Vec::from_iter(
                    ring[..count].iter().map(|&(x, y)| DVec2::new(x.into(), y.into()) + shift),
                )
            });
            let kind = match basis {
                "linear" => "uniform token type = \"linear\"".to_owned(),
                _ => format!("uniform token basis = \"{basis}\""),
            };
            let more = format!(
                "{kind}\nuniform token wrap = \"{wrap}\"\nfloat[] widths = [2] (interpolation = \"constant\")"
            );
            let points: Vec<_> = one.iter().chain(&other).map(|point| point.extend(0.0)).collect();
            studio.open(&curves(&[count; 2], &points, &more));
            scene.usd().unwrap().reload().unwrap();
            let shot = studio.capture(&mut runtime);

            let expected = [one, other].map(|controls| evaluate(basis, wrap, &controls)).concat();
            for point in &expected {
                assert!(
                    shot.pixel(point.x as u32, point.y as u32)[3] > 0,
                    "{basis} {wrap} lacks {point}"
                );
            }
            let pixels = (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y)));
            for (x, y) in pixels.filter(|&(x, y)| shot.pixel(x, y)[3] > 0) {
                let center = DVec2::new(x.into(), y.into()) + 0.5;
                let is_near = expected.iter().any(|point| point.distance(center) < 1.8);
                assert!(is_near, "{basis} {wrap} strays to {center}");
            }
        }
    }
}

#[test]
fn a_strand_covers_its_own_area_even_when_thinner_than_a_pixel() {
    let ends = [DVec3::new(8.0, 10.0, 0.0), DVec3::new(56.0, 46.0, 0.0)];
    let taper =
        "uniform token type = \"linear\"\nfloat[] widths = [5, 1] (interpolation = \"varying\")";
    let mut studio = Studio::new();
    for (width, more) in [(0.05, linear(0.05)), (0.6, linear(0.6)), (3.0, taper.into())] {
        let shot = studio.shoot(&curves(&[2], &ends, &more), flat());
        let share = shot.coverage() / (width * ends[0].distance(ends[1]));
        assert!(
            (0.94..1.06).contains(&share),
            "at a width of {width}, it covers {share} of its area"
        );
        assert!((9..55).all(|x| (0..SIDE).any(|y| shot.pixel(x, y)[3] > 0)), "{width} has gaps");
    }
}

#[test]
fn colours_widths_and_opacities_of_every_interpolation_land_in_their_places() {
    // The second curve has two segments, from x = 16 to 48, and the first has one.
    let row =
        |y: f64, count: u32| (0..count).map(move |index| DVec3::new(f64::from(16 * index), y, 0.0));
    let points: Vec<_> = row(16.0, 4).chain(row(48.0, 5)).collect();
    // Each has the values at the start of the second curve and at its end.
    let cases = [
        ("constant", vec![0.5], [0.5, 0.5]),
        ("uniform", vec![0.25, 0.75], [0.75, 0.75]),
        ("varying", vec![0.0, 0.0, 0.25, 0.5, 0.75], [0.25, 0.75]),
        ("vertex", vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.75, 0.5, 0.25, 0.0], [0.75, 0.25]),
    ];
    let mut studio = Studio::new();
    let scene = studio.open("");
    let mut settings = flat();
    settings.shadows = false;
    let mut runtime = studio.runtime(&Setup::default(), &scene, settings);

    for (interpolation, values, [start, end]) in cases {
        let colors: Vec<_> = values.iter().map(|value| (value, 0.0, 0.0)).collect();
        let widths: Vec<_> = values.iter().map(|value| 16.0 * value).collect();
        let more = format!(
            r#"uniform token basis = "bspline"
            color3f[] primvars:displayColor = {colors:?} (interpolation = "{interpolation}")
            float[] primvars:displayOpacity = {values:?} (interpolation = "{interpolation}")
            float[] widths = {widths:?} (interpolation = "{interpolation}")"#
        );
        studio.open(&(curves(&[4, 5], &points, &more) + "def DomeLight \"Sky\" {}"));
        scene.usd().unwrap().reload().unwrap();
        let shot = studio.capture(&mut runtime);

        for x in [20, 44] {
            let wanted = start + (end - start) * (f64::from(x) + 0.5 - 16.0) / 32.0;
            let alpha = |y| f64::from(shot.pixel(x, y)[3]) / 255.0;
            let light = shot.light(x, 48);
            let found =
                [light.x - light.y, alpha(48), (32..64).map(alpha).sum::<f64>() / alpha(48) / 16.0];
            assert!(
                found.iter().all(|it| (it - wanted).abs() < 0.06),
                "{interpolation} at {x}: {found:?}, not {wanted}"
            );
        }
    }
}

#[test]
fn a_point_covers_the_area_of_its_disc() {
    let mut studio = Studio::new();
    for width in [0.5_f64, 20.0] {
        let layer = format!(
            r#"def Points "Points" {{
                point3f[] points = [(16, 16, 0), (44.5, 40.5, 0)]
                float[] widths = [{width}, {width}]
            }}"#
        );
        let share =
            studio.shoot(&layer, flat()).coverage() / (std::f64::consts::FRAC_PI_2 * width * width);
        assert!(
            (0.95..1.05).contains(&share),
            "at a width of {width}, they cover {share} of their area"
        );
    }
}

#[test]
fn hair_casts_the_key_lights_shadow_and_receives_it() {
    // The sun shines at 45 degrees, so a shadow falls as far to the left as its caster is high.
    let sun = r#"def DistantLight "Sun" {
        float inputs:intensity = 3
        bool inputs:normalize = true
        float xformOp:rotateY = 45
        uniform token[] xformOpOrder = ["xformOp:rotateY"]
    }
    "#;
    let strand =
        |index: u32| [8.0, 56.0].map(|y| DVec3::new(32.0 + f64::from(index) * 0.5, y, 20.0));
    let points: Vec<_> = (0..24).flat_map(strand).collect();
    let layer = [
        sun,
        &curves(&[2; 24], &points, &linear(0.5)),
        &card("Floor", [0.0, 0.0, 64.0, 64.0], 0.0, ""),
        &card("Roof", [46.0, 32.0, 62.0, 64.0], 36.0, ""),
    ];
    let shot = Studio::new().shoot(&layer.concat(), flat());
    let patch = |x: u32, y| (x..x + 4).map(|x| shot.light(x, y).y).sum::<f64>() / 4.0;
    assert!(
        patch(16, 16) < 0.3 * patch(4, 16),
        "{} on the floor, by {}",
        patch(16, 16),
        patch(4, 16)
    );
    assert!(
        patch(36, 44) < 0.3 * patch(36, 16),
        "{} on the hair, by {}",
        patch(36, 44),
        patch(36, 16)
    );
}

#[test]
fn a_lock_of_hair_has_its_highlights() {
    // Devices place a mesh's samples differently, which shows along its edge and in its shadow.
    let tolerance = Tolerance { per_pixel: 8, share: 0.02, ceiling: 80, perceptual: Some(0.02) };
    let mut points = Vec::new();
    let mut colors = String::new();
    for index in 0..1500 {
        let turn = f64::from(index) * 2.399_963;
        let share = f64::from(index) / 1500.0;
        let outward = DVec3::new(turn.cos(), 0.0, turn.sin());
        let start = 0.6 * share;
        let radius = 1.12 - 0.1 * share;
        points.extend((0..6).map(|step| {
            let (across, up) = (start + 0.38 * f64::from(step)).sin_cos();
            radius * (outward * across + DVec3::Y * up)
        }));
        _ = write!(colors, "({}, 0.11, 0.03), ", 0.3 + 0.1 * turn.sin());
    }
    let more = format!(
        r#"uniform token basis = "catmullRom"
        uniform token wrap = "pinned"
        float[] widths = [0.008] (interpolation = "constant")
        color3f[] primvars:displayColor = [{}] (interpolation = "uniform")"#,
        colors.trim_end_matches(", ")
    );
    let mut studio = Studio::new();
    let layer = curves(&[6; 1500], &points, &more) + "def Sphere \"Head\" {}";
    let picture = studio.shoot(&layer, Settings::new([160, 160])).image();
    assert_matches_baseline("hair", &picture, &studio.device.name(), tolerance);
}
