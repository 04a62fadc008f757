//! A `Skeleton` with its animation resolved, and the gprims that it deforms.
//!
//! Blend shapes come first. Joints then skin the points from the gprim's space, through
//! [`GEOM_BIND_TRANSFORM`], into the skeleton's space.

use glam::{DMat4, Vec3};

use crate::{Array, Container, Path};

schema! {
    fields {
        /// On a skeleton: all of its pose.
        POSE: Container = "skeleton";
        /// For each joint, from the bind pose to the current one in the skeleton's space.
        SKINNING_TRANSFORMS: Array<DMat4> = "skeleton" / "skinningTransforms";
        /// The animation's weights, in its own order.
        BLEND_SHAPE_WEIGHTS: Array<f32> = "skeleton" / "blendShapeWeights";

        /// On a gprim: all of its binding.
        SKINNING: Container = "skinning";
        /// The skeleton.
        SKELETON: Path = "skinning" / "skeleton";
        /// Default: identity.
        GEOM_BIND_TRANSFORM: DMat4 = "skinning" / "geomBindTransform";
        /// The joints of each point, in the skeleton's order; -1 for one that the skeleton
        /// lacks, which moves nothing. One point's worth binds the whole gprim rigidly. Absent:
        /// only blend shapes apply, and the gprim stays in its own space.
        JOINT_INDICES: Array<i32> = "skinning" / "jointIndices";
        /// One for each of [`JOINT_INDICES`].
        JOINT_WEIGHTS: Array<f32> = "skinning" / "jointWeights";
        /// The number of joints for each point. Default: 1.
        INFLUENCES: i64 = "skinning" / "influences";
        /// The blend shapes.
        BLEND_SHAPES: Vec<Container> = "skinning" / "blendShapes";

        /// In a blend shape: its place in [`BLEND_SHAPE_WEIGHTS`]. Absent: its weight is 0.
        CHANNEL: i64 = "channel";
        /// In a blend shape: the points that it moves. Absent or empty: all.
        POINT_INDICES: Array<i32> = "pointIndices";
        /// In a blend shape or an in-between: how far each of them moves.
        OFFSETS: Array<Vec3> = "offsets";
        /// In a blend shape: its in-betweens, each with [`WEIGHT`] and [`OFFSETS`].
        INBETWEENS: Vec<Container> = "inbetweens";
        /// In an in-between: the weight at which it is reached.
        WEIGHT: f32 = "weight";
    }
}
