//! Makes `assets/tubes.usda`, which shows each way in which a surface can carry hair.

use std::error::Error;
use std::f32::consts::TAU;
use std::path::Path;

use primrow::glam::{Vec2, Vec3, vec3};
use primrow::groom::{Style, Surface, grow, scatter};
use primrow::usd::write::{LayerWriter, Metadata};

const STRANDS: usize = 1000;
const END: u32 = 48;

/// A mesh with hair. Its motion runs from 0, at rest, to 1 and back.
struct Exhibit {
    name: &'static str,
    place: Vec3,
    color: Vec3,
    skin: Skin,
}

#[derive(Clone, Copy, PartialEq)]
enum Skin {
    QuadTube,
    TriangleTube,
    WavingPlane,
    MovingPlane,
}

/// Writes the scene to `file`.
pub fn write_tubes(file: &Path) -> Result<(), Box<dyn Error>> {
    let metadata = Metadata::new()
        .set("doc", "Hair on twisting tubes and moving planes. Made by `cargo xtask assets`.")
        .set("defaultPrim", "World")
        .set("upAxis", "Y")
        .set("metersPerUnit", 0.1)
        .set("startTimeCode", 0)
        .set("endTimeCode", END)
        .set("timeCodesPerSecond", 24);
    let mut layer = LayerWriter::create(file, &metadata)?;
    layer.def("Xform", "World", Metadata::NONE);
    write_camera(&mut layer);

    let exhibits = [
        ("QuadTube", [-3.1, 0.0], [0.9, 0.35, 0.1], Skin::QuadTube),
        ("TriangleTube", [-1.0, 0.0], [0.9, 0.75, 0.15], Skin::TriangleTube),
        ("WavingPlane", [2.1, 2.1], [0.2, 0.7, 0.35], Skin::WavingPlane),
        ("MovingPlane", [2.1, 0.2], [0.2, 0.45, 0.9], Skin::MovingPlane),
    ];
    for (seed, (name, [x, y], color, skin)) in (0..).zip(exhibits) {
        Exhibit { name, place: vec3(x, y, 0.0), color: color.into(), skin }
            .write(seed, &mut layer)?;
    }
    Ok(layer.finish()?)
}

fn write_camera(layer: &mut LayerWriter) {
    layer.def("Camera", "Camera", Metadata::NONE);
    layer.attribute("float", "focalLength", 48);
    layer.attribute("float", "horizontalAperture", 40);
    layer.attribute("float", "verticalAperture", 22.5);
    layer.attribute("float2", "clippingRange", [0.1, 200.0]);
    layer.attribute("float3", "xformOp:translate", [0.0, 5.0, 10.5]);
    layer.attribute("float3", "xformOp:rotateXYZ", [-18.9215, 1.0912, 0.0]);
    order(layer, &["xformOp:translate", "xformOp:rotateXYZ"]);
    layer.end();
}

impl Exhibit {
    fn write(&self, seed: u64, layer: &mut LayerWriter) -> Result<(), Box<dyn Error>> {
        layer.def("Xform", self.name, Metadata::NONE);
        layer.attribute("float3", "xformOp:translate", self.place);
        order(layer, &["xformOp:translate"]);
        let surface = self.skin.write(layer)?;

        let anchors = scatter(&surface, STRANDS, seed, |_| 1.0)?;
        let mut style = Style::fur(surface.area(), STRANDS);
        (style.seed, style.points, style.length, style.width) = (seed, 4, 0.48, 0.02);
        (style.length_variation, style.frizz, style.clump) = (0.2, 0.1, 0.0);
        style.droop = Vec3::NEG_Y * if self.skin.is_tube() { 0.6 } else { 0.0 };
        let fur = grow(&surface, &anchors, &style);
        let points: Vec<_> = fur.strands.points().iter().copied().map(tidy).collect();
        let bound = |of: fn(Vec3, Vec3) -> Vec3| points.iter().copied().fold(points[0], of);

        let schemas = Metadata::new().prepend("apiSchemas", &["HairProceduralAPI"]);
        layer.def("BasisCurves", "Hair", &schemas);
        layer.attribute("uniform token", "type", "cubic");
        layer.attribute("uniform token", "basis", "catmullRom");
        layer.attribute("uniform token", "wrap", "pinned");
        layer.attribute("int[]", "curveVertexCounts", fur.strands.counts());
        layer.attribute("point3f[]", "points", &points);
        let extent = vec![tidy(bound(Vec3::min) - 0.01), tidy(bound(Vec3::max) + 0.01)];
        layer.attribute("float3[]", "extent", extent);
        let widths: Vec<_> = fur.widths.iter().copied().map(round).collect();
        let vertex = Metadata::new().set("interpolation", "vertex");
        layer.attribute_with("float[]", "widths", widths, &vertex);
        layer.primvar("color3f[]", "displayColor", "constant", vec![self.color]);

        layer.relationship("hairProc:target", &[&format!("/World/{}/Skin", self.name)]);
        let (faces, uvs): (Vec<u32>, Vec<Vec2>) =
            anchors.iter().map(|anchor| (anchor.face, anchor.uv.map(round))).unzip();
        layer.attribute("int[]", "hairProc:prim", faces);
        layer.attribute("float2[]", "hairProc:paramuv", uvs);
        layer.end();
        layer.end();
        Ok(())
    }
}

impl Skin {
    fn is_tube(self) -> bool {
        matches!(self, Self::QuadTube | Self::TriangleTube)
    }

    /// The points in a row, and the rows.
    fn size(self) -> (i32, i32) {
        if self.is_tube() { (8, 7) } else { (9, 5) }
    }

    fn faces(self) -> Vec<Vec<i32>> {
        let (columns, rows) = self.size();
        let across = if self.is_tube() { columns } else { columns - 1 };
        let cells = (0..rows - 1).flat_map(|row| (0..across).map(move |column| (row, column)));
        let faces = cells.flat_map(|(row, column)| {
            let at = |up: i32, on: i32| (row + up) * columns + (column + on) % columns;
            let [a, b, c, d] = [at(0, 0), at(0, 1), at(1, 1), at(1, 0)];
            match self {
                Self::TriangleTube => vec![vec![a, b, c], vec![a, c, d]],
                _ => vec![vec![a, b, c, d]],
            }
        });
        faces.collect()
    }

    fn points(self, motion: f32) -> Vec<Vec3> {
        let (columns, rows) = self.size();
        let point = |index: i32| {
            let column = (index % columns) as f32;
            let row = (index / columns) as f32;
            let u = column / 8.0;
            let v = row / (rows - 1) as f32;
            if self.is_tube() {
                vec3(0.45, 3.0 * v, 0.0).rotate_y(TAU * (u + motion * v / 3.0))
            } else {
                vec3(2.6 * (u - 0.5), 0.35 * motion * (TAU * u).sin(), 1.6 * (0.5 - v))
            }
        };
        (0..columns * rows).map(point).map(tidy).collect()
    }

    /// Writes the mesh, and returns it at rest.
    fn write(self, layer: &mut LayerWriter) -> Result<Surface, Box<dyn Error>> {
        let faces = self.faces();
        let counts: Vec<_> = faces.iter().map(|face| face.len() as i32).collect();
        layer.def("Mesh", "Skin", Metadata::NONE);
        layer.attribute("int[]", "faceVertexCounts", &counts);
        layer.attribute("int[]", "faceVertexIndices", faces.concat());
        layer.attribute("uniform bool", "doubleSided", true);
        layer.primvar("color3f[]", "displayColor", "constant", vec![Vec3::splat(0.25)]);

        let motion = |time: u32| (1.0 - (TAU * time as f32 / END as f32).cos()) / 2.0;
        let keys = (0..=END).step_by(6).map(|time| (f64::from(time), motion(time)));
        if self == Self::MovingPlane {
            layer.attribute("point3f[]", "points", self.points(0.0));
            let turns = keys.map(|(time, motion)| (time, tidy(vec3(30.0, 45.0, 15.0) * motion)));
            let turns = turns.map(|(time, turn)| (time, turn.round()));
            layer.time_samples("float3", "xformOp:rotateXYZ", turns);
            order(layer, &["xformOp:rotateXYZ"]);
        } else {
            let poses = keys.map(|(time, motion)| (time, self.points(motion)));
            layer.time_samples("point3f[]", "points", poses);
        }
        layer.end();
        Ok(Surface::new(self.points(0.0).into(), &counts, faces.concat().into())?)
    }
}

fn order(layer: &mut LayerWriter, operations: &[&str]) {
    layer.attribute("uniform token[]", "xformOpOrder", operations);
}

/// Four decimals keep the file short. Adding zero turns -0 into 0.
fn round(value: f32) -> f32 {
    (value * 1e4).round() / 1e4 + 0.0
}

fn tidy(point: Vec3) -> Vec3 {
    point.map(round)
}
