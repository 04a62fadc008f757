use glam::{DMat4, DVec3, Vec3, vec3};
use primrow_groom::{Error, Style, Surface, grow, scatter};

use crate::{grid, hills};

#[test]
fn roots_follow_area_and_density() {
    // A trapezoid, whose half below z = 0.5 has five eighths of the area.
    let points = [vec3(0., 0., 0.), vec3(1., 0., 1.), vec3(2., 0., 1.), vec3(3., 0., 0.)];
    let surface = Surface::new(points.into(), &[4], [0, 1, 2, 3].into()).unwrap();
    let is_low = |anchor| surface.position(anchor).unwrap().z < 0.5;
    let low_share = |low_density: f32| {
        let anchors = scatter(&surface, 8000, 1, |a| if is_low(a) { low_density } else { 1.0 });
        anchors.unwrap().into_iter().filter(|&anchor| is_low(anchor)).count() as f32 / 8000.0
    };

    assert!((low_share(1.0) - 5.0 / 8.0).abs() < 0.02);
    assert!((low_share(0.2) - 1.0 / 4.0).abs() < 0.02);
    assert_eq!(low_share(0.0), 0.0);
    assert_eq!(scatter(&surface, 1, 1, |_| f32::NAN), Err(Error::NoDensity));
}

#[test]
fn a_seed_keeps_its_roots_as_more_are_added() {
    let surface = grid(5, hills);
    let roots = |count, seed| scatter(&surface, count, seed, |anchor| anchor.uv.x).unwrap();
    assert_eq!(roots(100, 9), roots(300, 9)[..100]);
    assert_ne!(roots(100, 9), roots(100, 10));
}

#[test]
fn fur_has_its_length_and_stays_in_front_of_the_surface() {
    let mirror = DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0));
    for (surface, up) in
        [(grid(3, |_, _| 0.0), 1.0), (grid(3, |_, _| 0.0).transformed(mirror), -1.0)]
    {
        let anchors = scatter(&surface, 400, 2, |_| 1.0).unwrap();
        let mut style = Style::fur(surface.area(), anchors.len());
        style.droop = Vec3::NEG_Y * 5.0;

        let fur = grow(&surface, &anchors, &style);
        for (strand, &anchor) in anchors.iter().enumerate() {
            let points = fur.strands.strand(strand);
            let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
            assert_eq!(Some(points[0]), surface.position(anchor));
            assert!((length / style.length - 1.0).abs() <= style.length_variation + 1e-3);
            assert!(points[1..].iter().all(|point| point.y * up > 0.0));
        }
        assert!(fur.widths[0] == style.width && fur.widths[4] < style.width / 4.0);
    }
}

#[test]
fn clumping_gathers_the_tips() {
    let surface = grid(3, hills);
    let anchors = scatter(&surface, 2000, 2, |_| 1.0).unwrap();
    let spread = |clump| {
        let mut style = Style::fur(surface.area(), anchors.len());
        (style.clump, style.length, style.length_variation) = (clump, 0.1, 0.0);
        let fur = grow(&surface, &anchors, &style);
        let tip = |strand| fur.strands.strand(strand)[4];
        (0..2000).map(|strand| tip(strand).distance(tip(fur.clumps[strand] as usize))).sum::<f32>()
    };
    assert!(spread(1.0) < 0.6 * spread(0.0));
}
