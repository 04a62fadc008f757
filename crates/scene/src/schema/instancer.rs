//! Drawing one subtree many times.
//!
//! A prototype is any prim with all beneath it, and may hold instancers itself. Each instance is
//! placed by the instancer's world transform, then the instance's, then the prototype's own
//! local one. Prims beneath a `PointInstancer` or a [`PROTOTYPE`] are drawn only as instances.
//!
//! The `displayColor` and `displayOpacity` of an instancer, constant or one for each instance,
//! go to the instances of gprims that have none. Materials don't: instances that inherit different
//! ones need a prototype each.

use glam::{DMat4, Quat, Vec3};

use crate::{Array, Container, Path};

schema! {
    fields {
        /// Makes a prim of any type a native instance: one instance of this prototype, whose prims
        /// are known by their paths rebased onto the instance.
        INSTANCE_OF: Path = "instanceOf";
        /// Marks a subtree that is drawn only as instances.
        PROTOTYPE: bool = "prototype";

        /// All of a `PointInstancer`'s arrays.
        INSTANCER: Container = "instancer";
        /// The prims to instance.
        PROTOTYPES: Array<Path> = "instancer" / "prototypes";
        /// The prototype of each instance.
        PROTO_INDICES: Array<i32> = "instancer" / "protoIndices";
        /// One for each instance, with any velocity already applied.
        POSITIONS: Array<Vec3> = "instancer" / "positions";
        /// One for each instance, or none.
        ORIENTATIONS: Array<Quat> = "instancer" / "orientations";
        /// One for each instance, or none.
        SCALES: Array<Vec3> = "instancer" / "scales";
        /// One for each instance, in place of positions, orientations and scales.
        TRANSFORMS: Array<DMat4> = "instancer" / "transforms";
        /// What tells each instance from the others as they come and go. Absent: its index.
        IDS: Array<i32> = "instancer" / "ids";
        /// Whether each instance is drawn. Absent or empty: all are.
        MASK: Array<bool> = "instancer" / "mask";
    }
}
