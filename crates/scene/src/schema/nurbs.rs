//! `NurbsCurves` and `NurbsPatch`. Their control points are a [primvar](super::primvars). One that
//! drives a [weight map](super::weights) is not drawn.

use crate::{Array, Container, Token, Value};

schema! {
    fields {
        /// All but the control points.
        NURBS: Container = "nurbs";
        /// One for each control point, which makes the curve or patch rational.
        POINT_WEIGHTS: Array<f64> = "nurbs" / "pointWeights";

        /// The number of control points of each curve.
        CURVE_VERTEX_COUNTS: Array<i32> = "nurbs" / "curveVertexCounts";
        /// The degree of each curve, plus one.
        ORDER: Array<i32> = "nurbs" / "order";
        /// For each curve, as many as its control points and its order together.
        KNOTS: Array<f64> = "nurbs" / "knots";
        /// The least and greatest parameter of each curve, as pairs or as a flat array.
        RANGES: Value = "nurbs" / "ranges";

        /// The number of control points in a row of a patch.
        U_VERTEX_COUNT: i64 = "nurbs" / "uVertexCount";
        /// The number of rows.
        V_VERTEX_COUNT: i64 = "nurbs" / "vVertexCount";
        /// The degree along a row, plus one.
        U_ORDER: i64 = "nurbs" / "uOrder";
        /// The degree across the rows, plus one.
        V_ORDER: i64 = "nurbs" / "vOrder";
        /// The knots along a row.
        U_KNOTS: Array<f64> = "nurbs" / "uKnots";
        /// The knots across the rows.
        V_KNOTS: Array<f64> = "nurbs" / "vKnots";
        /// The least and greatest `u`, as a pair or as a flat array.
        U_RANGE: Value = "nurbs" / "uRange";
        /// The same for `v`.
        V_RANGE: Value = "nurbs" / "vRange";
        /// As [that of a mesh](super::mesh::ORIENTATION).
        ORIENTATION: Token = "nurbs" / "orientation";
    }
    tokens {
        /// A prim type.
        NURBS_CURVES = "NurbsCurves";
        /// A prim type.
        NURBS_PATCH = "NurbsPatch";
    }
}
