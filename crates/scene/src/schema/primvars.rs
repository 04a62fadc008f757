//! Values that vary over a gprim, or over the instances of an instancer.
//!
//! Each primvar is a container under [`PRIMVARS`], with the fields [`VALUE`], [`INTERPOLATION`],
//! [`INDICES`] and [`ELEMENT_SIZE`]. USD's `points`, `normals` and `widths` attributes are
//! primvars too. Sources resolve inheritance, or leave it to
//! [`Flattening`](crate::filter::Flattening).

use glam::Vec3;

use crate::{Array, Container, DataSource, Token, Value};

schema! {
    fields {
        /// The primvars by name.
        PRIMVARS: Container = "primvars";
        /// The values of the `points` primvar, which has no need of an interpolation.
        POINTS: Array<Vec3> = "primvars" / "points" / "value";
        /// Vectors. Absent on a mesh: flat for the scheme `none` or `bilinear`, else smooth.
        NORMALS: Container = "primvars" / "normals";
        /// Diameters of curves and points. Default: 1.
        WIDTHS: Container = "primvars" / "widths";
        /// Linear colours.
        DISPLAY_COLOR: Container = "primvars" / "displayColor";
        /// Default: 1.
        DISPLAY_OPACITY: Container = "primvars" / "displayOpacity";

        /// In a primvar: an array, or one value.
        VALUE: Value = "value";
        /// In a primvar: one of the tokens here. Default: constant.
        INTERPOLATION: Token = "interpolation";
        /// In a primvar: for each element, its place among the values.
        INDICES: Array<i32> = "indices";
        /// In a primvar: how many values make one element. Default: 1.
        ELEMENT_SIZE: i64 = "elementSize";
    }
    tokens {
        /// One element for the prim.
        CONSTANT = "constant";
        /// One for each face or curve.
        UNIFORM = "uniform";
        /// One for each point of a mesh, or each end of a curve's segments.
        VARYING = "varying";
        /// One for each point, or each instance of an instancer.
        VERTEX = "vertex";
        /// One for each corner of each face.
        FACE_VARYING = "faceVarying";
    }
}

/// A primvar with no indices.
pub fn primvar(values: impl Into<DataSource>, interpolation: Token) -> Container {
    let entries = [(VALUE.name(), values.into()), (INTERPOLATION.name(), interpolation.into())];
    entries.into_iter().collect()
}
