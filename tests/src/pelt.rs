//! Makes `assets/pelt.usda`: a furry sheet, which the examples of deformers lay themselves over.

use std::error::Error;
use std::f32::consts::TAU;
use std::path::Path;

use primrow::glam::{Vec2, Vec3, vec2, vec3};
use primrow::groom::{Style, Surface, grow, scatter};
use primrow::usd::write::{LayerWriter, Metadata};

const STRANDS: usize = 4000;

/// The quads along X and along Z.
const GRID: (i32, i32) = (32, 16);

/// Writes the scene to `file`.
pub fn write_pelt(file: &Path) -> Result<(), Box<dyn Error>> {
    let metadata = Metadata::new()
        .set("doc", "A furry sheet, and another shape for it. Made by `cargo xtask assets`.")
        .set("defaultPrim", "World")
        .set("upAxis", "Y")
        .set("metersPerUnit", 0.1);
    let mut layer = LayerWriter::create(file, &metadata)?;
    layer.def("Xform", "World", Metadata::NONE);
    write_camera(&mut layer);

    let uv = |index: i32| {
        vec2(
            (index % (GRID.0 + 1)) as f32 / GRID.0 as f32,
            (index / (GRID.0 + 1)) as f32 / GRID.1 as f32,
        )
    };
    let uvs: Vec<_> = (0..(GRID.0 + 1) * (GRID.1 + 1)).map(uv).collect();
    let flat: Vec<_> = uvs.iter().map(|uv| vec3(4.0 * uv.x - 2.0, 0.0, 1.0 - 2.0 * uv.y)).collect();
    let surface = write_skin(&flat, &uvs, &mut layer)?;
    write_fur(&surface, &mut layer)?;

    let raised = |point: &Vec3| point.with_y(round(0.55 + 0.2 * (TAU * point.z / 1.4).cos()));
    layer.def("Points", "Ridges", Metadata::NONE);
    layer.attribute("token", "visibility", "invisible");
    layer.attribute("point3f[]", "points", flat.iter().map(raised).collect::<Vec<_>>());
    Ok(layer.finish()?)
}

fn write_camera(layer: &mut LayerWriter) {
    layer.def("Camera", "Camera", Metadata::NONE);
    layer.attribute("float", "focalLength", 48);
    layer.attribute("float", "horizontalAperture", 40);
    layer.attribute("float", "verticalAperture", 22.5);
    layer.attribute("float2", "clippingRange", [0.1, 100.0]);
    layer.attribute("float3", "xformOp:translate", [-1.9, 3.0, 5.2]);
    layer.attribute("float3", "xformOp:rotateXYZ", [-27.0, -19.0, 0.0]);
    layer.attribute(
        "uniform token[]",
        "xformOpOrder",
        &["xformOp:translate", "xformOp:rotateXYZ"][..],
    );
    layer.end();
}

fn write_skin(
    points: &[Vec3],
    uvs: &[Vec2],
    layer: &mut LayerWriter,
) -> Result<Surface, Box<dyn Error>> {
    let quad = |face: i32| {
        let corner = face + face / GRID.0;
        [corner, corner + 1, corner + GRID.0 + 2, corner + GRID.0 + 1]
    };
    let indices: Vec<_> = (0..GRID.0 * GRID.1).flat_map(quad).collect();
    let counts = vec![4; indices.len() / 4];
    layer.def("Mesh", "Skin", Metadata::NONE);
    layer.attribute("int[]", "faceVertexCounts", &counts);
    layer.attribute("int[]", "faceVertexIndices", &indices);
    layer.attribute("point3f[]", "points", points);
    layer.attribute("uniform bool", "doubleSided", true);
    layer.primvar("texCoord2f[]", "st", "vertex", uvs);
    layer.primvar("color3f[]", "displayColor", "constant", vec![vec3(0.3, 0.12, 0.05)]);
    layer.end();
    Ok(Surface::new(points.into(), &counts, indices.into())?)
}

fn write_fur(surface: &Surface, layer: &mut LayerWriter) -> Result<(), Box<dyn Error>> {
    let anchors = scatter(surface, STRANDS, 0, |_| 1.0)?;
    let mut style = Style::fur(surface.area(), STRANDS);
    (style.points, style.length, style.clump, style.droop) = (3, 0.16, 0.25, Vec3::X * 0.7);
    let fur = grow(surface, &anchors, &style);
    let points: Vec<_> = fur.strands.points().iter().map(|point| point.map(round)).collect();
    let (faces, uvs): (Vec<u32>, Vec<Vec2>) =
        anchors.iter().map(|anchor| (anchor.face, anchor.uv.map(round))).unzip();

    layer.def("BasisCurves", "Fur", &Metadata::new().prepend("apiSchemas", &["HairProceduralAPI"]));
    layer.attribute("uniform token", "type", "cubic");
    layer.attribute("uniform token", "basis", "catmullRom");
    layer.attribute("uniform token", "wrap", "pinned");
    layer.attribute("int[]", "curveVertexCounts", fur.strands.counts());
    layer.attribute("point3f[]", "points", &points);
    layer.attribute_with(
        "float[]",
        "widths",
        vec![0.008],
        &Metadata::new().set("interpolation", "constant"),
    );
    layer.primvar("color3f[]", "displayColor", "constant", vec![vec3(0.85, 0.45, 0.14)]);
    layer.relationship("hairProc:target", &["/World/Skin"]);
    layer.attribute("int[]", "hairProc:prim", faces);
    layer.attribute("float2[]", "hairProc:paramuv", uvs);
    layer.end();
    Ok(())
}

/// Three decimals keep the file short. Adding zero turns -0 into 0.
fn round(value: f32) -> f32 {
    (value * 1e3).round() / 1e3 + 0.0
}
