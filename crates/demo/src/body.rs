//! The shape of a creature's body, and its face. It looks along Z.

use primrow::glam::{Vec3, vec3};
use primrow::usd::write::{LayerWriter, Metadata};

use crate::math::rounded;
use crate::prims::{Transform, def_with_look};

/// The radius of the body, before the creature's own size.
const RADIUS: f32 = 0.15;

/// The direction from the body's centre to the right eye, and to the nose.
pub const EYE: Vec3 = vec3(0.34, 0.24, 0.91);
pub const NOSE: Vec3 = vec3(0.0, -0.02, 1.0);

/// The height of the body's centre when it stands.
pub const STANDING: f32 = 0.185;

/// The point of the skin that lies in `direction` from the centre: a ball that is a little wider below.
pub fn skin(direction: Vec3) -> Vec3 {
    let direction = direction.normalize();
    let girth = 1.03 - 0.09 * direction.y;
    direction * vec3(girth, 1.0, 0.96 * girth) * RADIUS
}

pub fn write_face(layer: &mut LayerWriter) {
    for (name, side) in [("Left", 1.0), ("Right", -1.0)] {
        let mirror = vec3(side, 1.0, 1.0);
        let eye = skin(EYE * mirror) * 0.925;
        let gaze = vec3(0.1 * side, 0.04, 1.0).normalize();
        let mut part = |part: &str, look, centre, radii| {
            ball(layer, &format!("{name}{part}"), look, centre, radii)
        };
        part("Eye", "White", eye, Vec3::splat(0.034));
        part("Iris", "Iris", eye + gaze * 0.0045, Vec3::splat(0.0322));
        part("Pupil", "Pupil", eye + gaze * 0.0105, Vec3::splat(0.0275));
        part("Glint", "Glint", eye + vec3(-0.009, 0.015, 0.032), vec3(0.0062, 0.0062, 0.003));
        part(
            "Foot",
            "Leather",
            vec3(0.068, 0.021 - STANDING, 0.055) * mirror,
            vec3(0.04, 0.021, 0.058),
        );
    }
    ball(layer, "Nose", "Leather", skin(NOSE) * 1.07, vec3(0.015, 0.0105, 0.011));

    let lip = |index: i32| {
        let across = index as f32 / 3.0;
        rounded(skin(vec3(0.17 * across, -0.25 + 0.08 * across * across, 1.0)) * 1.065)
    };
    layer.def("BasisCurves", "Smile", Metadata::NONE);
    layer.attribute("uniform token", "type", "linear");
    layer.attribute("int[]", "curveVertexCounts", vec![7]);
    layer.attribute("point3f[]", "points", Vec::from_iter((-3..=3).map(lip)));
    layer.attribute("float[]", "widths", vec![0.002, 0.004, 0.005, 0.005, 0.005, 0.004, 0.002]);
    layer.primvar("color3f[]", "displayColor", "constant", vec![[0.02, 0.005, 0.005]]);
    layer.end();
}

fn ball(layer: &mut LayerWriter, name: &str, look: &str, centre: Vec3, radii: Vec3) {
    def_with_look(layer, "Sphere", name, look);
    Transform { translation: centre, scale: radii, ..Transform::IDENTITY }.write(layer);
    layer.end();
}
