//! Transforms, grids and material bindings, as a layer spells them.

use primrow::glam::Vec3;
use primrow::usd::write::{LayerWriter, Metadata};

use crate::math::rounded;

const OPERATIONS: [&str; 3] = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"];

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy)]
pub struct Transform {
    pub translation: Vec3,
    /// In degrees about X, Y and Z.
    pub rotation: Vec3,
    pub scale: Vec3,
}

impl Transform {
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Vec3::ZERO, scale: Vec3::ONE };

    /// Gives the open prim this transform.
    pub fn write(self, layer: &mut LayerWriter) {
        for (name, value) in OPERATIONS.into_iter().zip(self.operands()) {
            layer.attribute("float3", name, value);
        }
        layer.attribute("uniform token[]", "xformOpOrder", &OPERATIONS[..]);
    }

    /// Gives the open prim one transform for each time code from 0.
    pub fn write_samples(layer: &mut LayerWriter, samples: &[Self]) {
        for (index, name) in OPERATIONS.into_iter().enumerate() {
            let values = samples.iter().map(|sample| sample.operands()[index]);
            layer.time_samples("float3", name, (0_u32..).map(f64::from).zip(values));
        }
        layer.attribute("uniform token[]", "xformOpOrder", &OPERATIONS[..]);
    }

    fn operands(self) -> [Vec3; 3] {
        [self.translation, self.rotation, self.scale].map(rounded)
    }
}

/// Points that come row by row.
pub struct Grid {
    pub columns: i32,
    pub rows: i32,
    /// Whether the ends of each row are joined.
    pub is_closed: bool,
}

impl Grid {
    /// The four corners of each cell.
    pub fn quads(&self) -> Vec<i32> {
        let &Self { columns, rows, is_closed } = self;
        let cells_per_row = if is_closed { columns } else { columns - 1 };
        let quad = |cell: i32| {
            let row = cell / cells_per_row;
            let column = cell % cells_per_row;
            let at = |up, right| (row + up) * columns + (column + right) % columns;
            [at(0, 0), at(0, 1), at(1, 1), at(1, 0)]
        };
        (0..cells_per_row * (rows - 1)).flat_map(quad).collect()
    }
}

pub fn write_quads(layer: &mut LayerWriter, points: &[Vec3], indices: &[i32]) {
    layer.attribute("int[]", "faceVertexCounts", vec![4; indices.len() / 4]);
    layer.attribute("int[]", "faceVertexIndices", indices);
    layer.attribute("point3f[]", "points", points);
}

/// Opens a prim with one of the materials beneath `/World/Looks`.
pub fn def_with_look(layer: &mut LayerWriter, kind: &str, name: &str, look: &str) {
    layer.def(kind, name, &Metadata::new().prepend("apiSchemas", &["MaterialBindingAPI"]));
    layer.relationship("material:binding", &[&format!("/World/Looks/{look}")]);
}
