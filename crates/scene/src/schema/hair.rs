//! `HairProceduralAPI`: curves that ride on meshes. An empty array counts as absent.

use glam::{DMat4, Vec2, Vec3};

use crate::{Array, Container, Path, Token};

schema! {
    fields {
        /// All of the schema's properties.
        HAIR: Container = "hairProc";
        /// The meshes that the hair grows on. Curves with none are ordinary curves.
        TARGET: Array<Path> = "hairProc" / "target";
        /// The face of each strand. Absent: the groom is bound on load.
        PRIM: Array<i32> = "hairProc" / "prim";
        /// Where on that face.
        PARAMUV: Array<Vec2> = "hairProc" / "paramuv";
        /// The points at rest of a single target.
        REST: Array<Vec3> = "hairProc" / "rest";
        /// The points at rest of several targets, one target after another.
        RESTS: Array<Vec3> = "hairProc" / "rests";
        /// The time code at which a groom is bound on load. Default: the scene's start.
        BIND_TIME: f64 = "hairProc" / "bindTime";
        /// The target of each strand. Default: 0.
        TARGET_INDEX: Array<i32> = "hairProc" / "targetIndex";
        /// On a face of five or more corners, `k` picks the corners 0, `k`+1, `k`+2. Default: 0.
        SUBFACE: Array<i32> = "hairProc" / "subface";
        /// Default: smooth.
        FRAME_MODE: Token = "hairProc" / "frameMode";
        /// Whether a root on a quad moves with one of its two triangles, as in Blender. Default:
        /// false, but for animated curves that are held when they are bound on load.
        FOLLOW_TRIANGLES: bool = "hairProc" / "followTriangles";
        /// From the curves' points to the target's rest space. Default: identity.
        BIND_TRANSFORM: DMat4 = "hairProc" / "bindTransform";

        /// On a target: its points at rest, where [`REST`] is absent. Default: its points at the
        /// start time.
        TARGET_REST: Array<Vec3> = "primvars" / "rest" / "value";
    }
    tokens {
        /// Rotations are blended across faces.
        SMOOTH = "smooth";
        /// Each strand rotates with its own face.
        FACE = "face";
    }
}
