//! The topology of `BasisCurves`. Their points and widths are [primvars](super::primvars).

use crate::{Array, Container, Token};

schema! {
    fields {
        /// All of the topology.
        CURVES: Container = "basisCurves";
        /// The number of control points of each curve.
        CURVE_VERTEX_COUNTS: Array<i32> = "basisCurves" / "curveVertexCounts";
        /// Linear or cubic (the default).
        TYPE: Token = "basisCurves" / "type";
        /// For cubic curves. Default: Bézier.
        BASIS: Token = "basisCurves" / "basis";
        /// Default: non-periodic.
        WRAP: Token = "basisCurves" / "wrap";
    }
    tokens {
        LINEAR = "linear";
        CUBIC = "cubic";
        BEZIER = "bezier";
        BSPLINE = "bspline";
        CATMULL_ROM = "catmullRom";
        NONPERIODIC = "nonperiodic";
        PERIODIC = "periodic";
        PINNED = "pinned";
    }
}
