//! The topology of a `Mesh`. Its points are a [primvar](super::primvars).

use crate::{Array, Container, Path, Token};

schema! {
    fields {
        /// All of the topology. Prims that share this container share the work done on it.
        MESH: Container = "mesh";
        /// The number of corners of each face.
        FACE_VERTEX_COUNTS: Array<i32> = "mesh" / "faceVertexCounts";
        /// The point at each corner.
        FACE_VERTEX_INDICES: Array<i32> = "mesh" / "faceVertexIndices";
        /// The faces that are not drawn.
        HOLE_INDICES: Array<i32> = "mesh" / "holeIndices";
        /// Default: right-handed.
        ORIENTATION: Token = "mesh" / "orientation";
        /// Default: Catmull-Clark.
        SUBDIVISION_SCHEME: Token = "mesh" / "subdivisionScheme";
        /// Default: `edgeAndCorner`.
        INTERPOLATE_BOUNDARY: Token = "mesh" / "interpolateBoundary";
        /// Default: `cornersPlus1`.
        FACE_VARYING_LINEAR_INTERPOLATION: Token = "mesh" / "faceVaryingLinearInterpolation";
        /// Default: `catmullClark`.
        TRIANGLE_SUBDIVISION_RULE: Token = "mesh" / "triangleSubdivisionRule";
        /// The points along all creases.
        CREASE_INDICES: Array<i32> = "mesh" / "creaseIndices";
        /// The number of points of each crease.
        CREASE_LENGTHS: Array<i32> = "mesh" / "creaseLengths";
        /// One for each crease, or for each of their edges.
        CREASE_SHARPNESSES: Array<f32> = "mesh" / "creaseSharpnesses";
        /// The sharp points.
        CORNER_INDICES: Array<i32> = "mesh" / "cornerIndices";
        /// One for each sharp point.
        CORNER_SHARPNESSES: Array<f32> = "mesh" / "cornerSharpnesses";
        /// Sets of faces with materials of their own.
        SUBSETS: Vec<Container> = "mesh" / "subsets";

        /// In a subset: its faces.
        SUBSET_INDICES: Array<i32> = "indices";
        /// In a subset: its material.
        SUBSET_MATERIAL: Path = "materialBinding";
    }
    tokens {
        RIGHT_HANDED = "rightHanded";
        LEFT_HANDED = "leftHanded";
        CATMULL_CLARK = "catmullClark";
        LOOP = "loop";
        BILINEAR = "bilinear";
        NONE = "none";
    }
}
