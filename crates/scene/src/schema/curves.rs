//! The topology of `BasisCurves`. Their points and widths are [primvars](super::primvars).

use glam::Vec3;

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
        /// Of [`HERMITE_CURVES`]: the derivative at each point.
        TANGENTS: Array<Vec3> = "basisCurves" / "tangents";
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
        /// A prim type: cubic curves through their points, with counts and [`TANGENTS`].
        HERMITE_CURVES = "HermiteCurves";
    }
}
