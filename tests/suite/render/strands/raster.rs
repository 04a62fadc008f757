//! What the rasterizer covers, beside the CPU reference. Everything glows, so shading plays no part.

use fastrand::Rng;
use primrow::glam::{DVec2, DVec3, DVec4, Vec3, vec3};
use primrow::render::{Camera, Rendering, Settings, View};
use primrow::scene::schema::{material, mesh, prim, primvars, types};
use primrow::scene::{Path, Prim};

use super::reference::{self, Card, Strand};
use super::{NEAR, Studio, direction, facing, groom, scene_of, sun};

/// Large enough to be drawn with one sample of strands in each pixel.
const SIZE: [u32; 2] = [320, 160];
const COLORS: [Vec3; 3] = [vec3(0.9, 0.1, 0.1), vec3(0.1, 0.8, 0.1), vec3(0.1, 0.2, 0.9)];
/// The size of a pixel at the origin.
const PIXEL: f32 = 2.4 / SIZE[1] as f32;

fn prims(strands: &[Strand], cards: &[Card]) -> Vec<(String, Prim)> {
    let strands = strands.iter().map(|strand| {
        let mut shape = groom(std::slice::from_ref(&strand.points), 0.0, Vec3::ZERO)
            .with(primvars::WIDTHS, primvars::primvar(strand.widths.clone(), primvars::VERTEX));
        if strand.points.len() == 1 {
            shape.kind = types::POINTS;
        }
        (shape, strand.color, strand.opacity)
    });
    let cards = cards.iter().map(|&Card { min, max, z, color, opacity }| {
        let corners = [min, min.with_x(max.x), max, min.with_y(max.y)];
        let shape = Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, vec![4])
            .with(mesh::FACE_VERTEX_INDICES, vec![0, 1, 2, 3])
            .with(primvars::POINTS, corners.map(|it| it.extend(z).as_vec3()).to_vec());
        (shape, color, opacity)
    });

    let mut prims = vec![("/Dark".to_owned(), sun(DVec3::Z, 0.0))];
    for (index, (shape, color, opacity)) in strands.chain(cards).enumerate() {
        let look = format!("/Look{index}");
        let glow = Prim::new(types::MATERIAL).with(material::EMISSIVE_COLOR, color);
        prims
            .push((format!("/Shape{index}"), shape.with(prim::MATERIAL_BINDING, Path::new(&look))));
        prims.push((look, glow.with(material::OPACITY, opacity)));
    }
    prims
}

/// The two filter differently, so they are compared in blocks of 4×4 pixels: no block may be off by
/// more than `worst`, and the whole picture by no more than 2% of its light and coverage.
#[track_caller]
fn assert_matches(strands: &[Strand], cards: &[Card], mut settings: Settings, worst: f64) {
    let View::Free(camera) = settings.view else { panic!("the reference needs a camera") };
    let expected = reference::render(strands, cards, &camera, SIZE);
    settings.shadows = false;
    let mut studio = Studio::new();
    let shot = studio.capture(&mut studio.watch(&scene_of(prims(strands, cards)), settings));
    assert_eq!(shot.warnings, [""; 0]);

    let mut totals = [DVec4::ZERO; 2];
    for (left, top) in
        (0..SIZE[0]).step_by(4).flat_map(|x| (0..SIZE[1]).step_by(4).map(move |y| (x, y)))
    {
        let block = || (0..16).map(|index| (left + index % 4, top + index / 4));
        let found: DVec4 =
            block().map(|(x, y)| shot.premultiplied(x, SIZE[1] - 1 - y) / 16.0).sum();
        let wanted: DVec4 = block().map(|(x, y)| expected[(y * SIZE[0] + x) as usize] / 16.0).sum();
        assert!(found.abs_diff_eq(wanted, worst), "at ({left}, {top}): {found}, not {wanted}");
        totals[0] += found;
        totals[1] += wanted;
    }
    let [found, wanted] = totals;
    assert!(
        wanted.w > 10.0 && (found / wanted).abs_diff_eq(DVec4::ONE, 0.02),
        "in all {found}, not {wanted}"
    );
}

/// Wandering strands in a box, with widths in a range of pixels.
fn tangle(count: usize, widths: [f32; 2], opacity: f32) -> Vec<Strand> {
    let rng = &mut Rng::with_seed(2);
    let mut strand = |index: usize| {
        let mut point = direction(rng) * vec3(2.0, 1.0, 1.0);
        let mut heading = direction(rng).with_z(0.0).normalize();
        let mut step = |_| {
            heading = (heading + 0.5 * direction(rng) * vec3(1.0, 1.0, 0.4)).normalize();
            point += heading * 0.3;
            point
        };
        let points = (0..5).map(&mut step).collect();
        let [root, tip] = [0; 2].map(|_| PIXEL * (widths[0] + (widths[1] - widths[0]) * rng.f32()));
        let widths = (0..5).map(|index| root + (tip - root) * index as f32 / 4.0).collect();
        Strand { points, widths, color: COLORS[index % 3], opacity }
    };
    (0..count).map(&mut strand).collect()
}

fn with_camera(change: impl FnOnce(&mut Camera)) -> Settings {
    let mut settings = facing(SIZE, NEAR);
    if let View::Free(camera) = &mut settings.view {
        change(camera);
    }
    settings
}

#[test]
fn strands_thinner_than_a_pixel_match() {
    assert_matches(&tangle(300, [0.05, 0.9], 1.0), &[], facing(SIZE, NEAR), 0.1);
}

#[test]
fn strands_that_widen_into_ribbons_match_under_an_orthographic_camera() {
    let settings = with_camera(|camera| {
        camera.orthographic = true;
        camera.far = 20.0;
        camera.window = DVec2::new(0.0, 2.4);
        camera.shift = DVec2::new(0.2, -0.1);
    });
    assert_matches(&tangle(60, [0.3, 7.0], 1.0), &[], settings, 0.12);
}

#[test]
fn translucent_ribbons_have_no_seams() {
    assert_matches(&tangle(12, [8.0, 16.0], 0.4), &[], facing(SIZE, NEAR), 0.06);
}

#[test]
fn strands_that_cross_the_near_plane_or_fill_the_picture_match() {
    let strand = |points: &[Vec3], width, color, opacity| Strand {
        points: points.to_vec(),
        widths: vec![width; points.len()],
        color,
        opacity,
    };
    let strands = [
        strand(&[vec3(-1.0, 0.5, 0.0), vec3(0.2, -0.15, 9.0)], 0.02, COLORS[0], 1.0),
        strand(&[vec3(0.1, 0.0, 7.0), vec3(1.5, 0.2, -2.0)], 0.05, COLORS[1], 1.0),
        strand(&[vec3(0.0, 0.0, 8.0), vec3(1.0, 0.0, 7.0)], 1.0, COLORS[0], 1.0),
        strand(&[vec3(-900.0, -300.0, -3.0), vec3(900.0, 300.0, -3.0)], 0.01, COLORS[1], 1.0),
        strand(&[vec3(-40.0, 0.0, -5.0), vec3(40.0, 3.0, -5.0)], 30.0, COLORS[2], 0.5),
    ];
    assert_matches(&strands, &[], with_camera(|camera| camera.near = 0.5), 0.08);
}

#[test]
fn points_of_every_size_match() {
    let rng = &mut Rng::with_seed(4);
    let mut point = |index: usize| Strand {
        points: vec![direction(rng) * vec3(2.0, 1.0, 1.0) * rng.f32().sqrt()],
        widths: vec![PIXEL * if index < 3 { 70.0 } else { 0.5 + 6.0 * rng.f32().powi(2) }],
        color: COLORS[index % 3],
        opacity: 1.0,
    };
    assert_matches(&Vec::from_iter((0..300).map(&mut point)), &[], facing(SIZE, NEAR), 0.1);
}

#[test]
fn strands_pass_in_front_of_and_behind_opaque_and_transparent_cards() {
    let card = |min: [f64; 2], max: [f64; 2], z, color, opacity| Card {
        min: min.into(),
        max: max.into(),
        z,
        color,
        opacity,
    };
    let cards = [
        card([-1.8, -0.7], [-0.3, 0.6], 0.1, vec3(0.8, 0.8, 0.1), 1.0),
        card([-0.6, -0.5], [1.6, 0.8], -0.2, vec3(0.05, 0.3, 0.3), 0.6),
    ];
    assert_matches(&tangle(150, [0.3, 2.5], 1.0), &cards, facing(SIZE, NEAR), 0.12);
}

#[test]
fn dense_hair_behind_an_edge_leaves_no_halo() {
    // Each is faint, so far more than the kept layers are needed to hide the background.
    let veil = |index: i32| Strand {
        points: [-3.0, 3.0].map(|x| vec3(x, 0.0, -0.5 - 0.01 * index as f32)).to_vec(),
        widths: vec![3.0; 2],
        color: COLORS[0],
        opacity: 0.15,
    };
    let edge = f64::from(PIXEL) * 20.5;
    let card = Card {
        min: DVec2::splat(-edge),
        max: DVec2::splat(edge),
        z: 0.0,
        color: COLORS[1],
        opacity: 1.0,
    };
    let scene = scene_of(prims(&Vec::from_iter((0..40).map(veil)), &[card]));
    let mut studio = Studio::new();
    let shot = studio.capture(&mut studio.watch(&scene, facing(SIZE, NEAR)));

    let row = [179, 180, 181].map(|x| shot.premultiplied(x, 80));
    let wanted = [COLORS[1], COLORS[1].midpoint(COLORS[0]), COLORS[0]];
    for (found, wanted) in row.into_iter().zip(wanted) {
        assert!(found.abs_diff_eq(wanted.extend(1.0).as_dvec4(), 0.01), "{row:?}");
    }
}

#[test]
fn what_shows_of_a_dense_groom_is_drawn_though_most_is_culled() {
    // One groom: a wall of strands, far behind it one that shows only beyond the wall's ends, and
    // in front a few more. Nearly all come too late in the shuffled order to be drawn untested.
    let rng = &mut Rng::with_seed(1);
    let across =
        |reach: f32, y: f32, z| vec![vec3(-reach, y, z), vec3(0.0, y, z), vec3(reach, y, z)];
    let mut strands: Vec<_> =
        (0..6000).map(|_| across(1.0, 0.6 * rng.f32() - 0.3, -0.01 * rng.f32())).collect();
    let mut colors = vec![Vec3::ZERO; strands.len()];
    let rows = [68, 74, 80, 86, 92];
    for row in rows {
        let y = (row as f32 + 0.5 - 80.0) * PIXEL;
        strands.extend([across(0.5, y, 0.05), across(1.3, y, -0.1)]);
        colors.extend([Vec3::X, Vec3::Y]);
    }
    let hair = groom(&strands, PIXEL, Vec3::ZERO)
        .with(primvars::DISPLAY_COLOR, primvars::primvar(colors, primvars::UNIFORM));
    let mut settings = with_camera(|camera| {
        camera.orthographic = true;
        camera.window = DVec2::new(0.0, 2.4);
    });
    settings.shadows = false;
    settings.all_strands = true;
    let mut studio = Studio::new();
    let scene = scene_of([("/Hair", hair), ("/Sky", Prim::new(types::DOME_LIGHT))]);
    let shot = studio.capture(&mut studio.watch(&scene, settings));

    for row in rows {
        let [front, wall, behind] = [170, 210, 235].map(|x| shot.premultiplied(x, row));
        assert!(
            front.x > 0.8 && wall.x + wall.y < 0.15 && behind.y > 0.8,
            "{front} {wall} {behind}"
        );
    }
}

#[test]
fn the_nearest_strand_at_a_pixels_centre_is_picked() {
    let across = |y: f32, z, pixels: f32| Strand {
        points: [-2.0, 2.0].map(|x| vec3(x, y * PIXEL * (1.0 - z / NEAR as f32), z)).to_vec(),
        widths: vec![pixels * PIXEL; 2],
        color: COLORS[0],
        opacity: 1.0,
    };
    let strands = [across(0.0, 0.0, 10.0), across(2.3, 1.0, 0.1), across(-20.4, -1.0, 0.1)];
    let card = Card {
        min: DVec2::new(0.0, -1.0),
        max: DVec2::ONE,
        z: 0.5,
        color: COLORS[1],
        opacity: 1.0,
    };
    let mut studio = Studio::new();
    let mut settings = facing(SIZE, NEAR);
    settings.ids = true;
    let mut runtime = studio.watch(&scene_of(prims(&strands, &[card])), settings);
    let shot = studio.capture(&mut runtime);

    let shape = |index: u32| Some(Path::new(&format!("/Shape{index}")));
    let column = |x, rows: [u32; 8]| rows.map(|y| shot.path(x, y));
    let rows = [58, 59, 60, 74, 75, 82, 83, 85];
    assert_eq!(column(100, rows), [None, shape(2), None, None, shape(0), shape(1), shape(0), None]);
    assert_eq!(column(180, rows), [3, 3, 3, 3, 3, 1, 3, 3].map(shape));

    let hit = runtime.pick(&mut studio.submitter, [100, SIZE[1] - 1 - 82]).unwrap().unwrap();
    assert!((hit.position.z - 1.0).abs() < 1e-4, "{hit:?}");
}
