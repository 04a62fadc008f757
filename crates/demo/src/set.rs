//! The camera, the lights, the backdrop and the materials.

use std::f32::consts::FRAC_PI_2;

use primrow::glam::{Vec3, vec3};
use primrow::usd::write::{LayerWriter, Metadata};

use crate::math::{rounded, smoothstep};
use crate::prims::{Grid, Transform, def_with_look, write_quads};

pub fn write(layer: &mut LayerWriter) {
    layer.def("Camera", "Camera", Metadata::NONE);
    layer.attribute("float", "focalLength", 64);
    layer.attribute("float", "horizontalAperture", 36);
    layer.attribute("float", "verticalAperture", 20.25);
    layer.attribute("float2", "clippingRange", [0.1, 100.0]);
    Transform {
        translation: vec3(0.0, 0.56, 2.3),
        rotation: vec3(-6.6, 0.0, 0.0),
        scale: Vec3::ONE,
    }
    .write(layer);
    layer.end();

    light(layer, "Key", [-46.0, -42.0], vec3(1.0, 0.93, 0.84), 2.7);
    light(layer, "CoolRim", [-22.0, 140.0], vec3(0.6, 0.78, 1.0), 1.7);
    light(layer, "WarmRim", [-28.0, -145.0], vec3(1.0, 0.75, 0.55), 0.8);
    layer.def("DomeLight", "Sky", Metadata::NONE);
    layer.attribute("color3f", "inputs:color", vec3(0.85, 0.9, 1.0));
    layer.attribute("float", "inputs:intensity", 0.3);
    layer.end();

    write_backdrop(layer);
    layer.def("Scope", "Looks", Metadata::NONE);
    write_paint(layer);
    material(layer, "Pupil", Vec3::splat(0.004), 0.12, 0.0);
    material(layer, "Iris", vec3(0.2, 0.06, 0.008), 0.15, 0.1);
    material(layer, "White", vec3(0.85, 0.83, 0.8), 0.2, 0.12);
    material(layer, "Glint", Vec3::ONE, 1.0, 1.0);
    material(layer, "Leather", vec3(0.045, 0.02, 0.022), 0.4, 0.0);
    layer.end();
}

/// A distant light, rotated by degrees about X and then about Y.
fn light(layer: &mut LayerWriter, name: &str, [pitch, yaw]: [f32; 2], color: Vec3, intensity: f32) {
    layer.def("DistantLight", name, Metadata::NONE);
    layer.attribute("color3f", "inputs:color", color);
    layer.attribute("float", "inputs:intensity", intensity);
    layer.attribute("bool", "inputs:normalize", true);
    Transform { rotation: vec3(pitch, yaw, 0.0), ..Transform::IDENTITY }.write(layer);
    layer.end();
}

/// A floor that curves up into a wall, and is painted darker away from the middle.
fn write_backdrop(layer: &mut LayerWriter) {
    let columns = 41;
    let rows = 61;
    let point = |index: i32| {
        let x = (index % columns - 20) as f32 * 0.15;
        let along = (index / columns) as f32 * 0.1 - 2.5;
        let bend = along.clamp(0.0, FRAC_PI_2);
        let wall = (along - FRAC_PI_2).max(0.0);
        rounded(vec3(x, 1.0 - bend.cos() + wall, -0.4 - bend.sin() - along.min(0.0)))
    };
    let points: Vec<_> = (0..columns * rows).map(point).collect();
    let paint = |point: &Vec3| {
        let away = ((*point - vec3(0.0, 0.1, -0.3)) * vec3(1.0, 1.1, 0.55)).length();
        rounded(vec3(0.045, 0.085, 0.19).lerp(vec3(0.005, 0.01, 0.034), smoothstep(0.0, 1.3, away)))
    };

    def_with_look(layer, "Mesh", "Backdrop", "Paint");
    write_quads(layer, &points, &Grid { columns, rows, is_closed: false }.quads());
    layer.primvar("color3f[]", "displayColor", "vertex", Vec::from_iter(points.iter().map(paint)));
    layer.end();
}

/// Opens a material, and its surface shader.
fn def_surface(layer: &mut LayerWriter, name: &str) {
    layer.def("Material", name, Metadata::NONE);
    layer.connect(
        "token",
        "outputs:surface",
        &format!("/World/Looks/{name}/Surface.outputs:surface"),
    );
    layer.def("Shader", "Surface", Metadata::NONE);
    layer.attribute("uniform token", "info:id", "UsdPreviewSurface");
    layer.declare("token", "outputs:surface", Metadata::NONE);
}

fn material(layer: &mut LayerWriter, name: &str, color: Vec3, roughness: f32, glow: f32) {
    def_surface(layer, name);
    layer.attribute("color3f", "inputs:diffuseColor", color);
    layer.attribute("color3f", "inputs:emissiveColor", rounded(color * glow));
    layer.attribute("float", "inputs:roughness", roughness);
    layer.end();
    layer.end();
}

/// A prim's display colour, with no gloss.
fn write_paint(layer: &mut LayerWriter) {
    def_surface(layer, "Paint");
    layer.connect("color3f", "inputs:diffuseColor", "/World/Looks/Paint/Color.outputs:result");
    layer.attribute("float", "inputs:roughness", 1);
    layer.attribute("float", "inputs:ior", 1);
    layer.end();
    layer.def("Shader", "Color", Metadata::NONE);
    layer.attribute("uniform token", "info:id", "UsdPrimvarReader_float3");
    layer.attribute("string", "inputs:varname", "displayColor");
    layer.declare("float3", "outputs:result", Metadata::NONE);
    layer.end();
    layer.end();
}
