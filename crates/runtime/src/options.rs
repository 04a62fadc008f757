//! What can be chosen about a runtime.

use primrow_gpu::GpuOptions;

/// How a [`Runtime`](crate::Runtime) works. Start from the default, and set what you need.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The heap's pages, staging and uploads.
    pub gpu: GpuOptions,
    /// The bytes of new geometry and new instances that one frame may upload. A prim shows once
    /// all of it has arrived. Changes to what shows already, and deformers' inputs, never wait.
    pub upload_budget: Option<u64>,
    /// Whether the previous frame's points are kept, for motion vectors. It doubles the memory of
    /// points that move.
    pub previous_points: bool,
    /// Whether meshes with texture coordinates get [tangents](crate::ShapeOutputs::tangents).
    pub tangents: bool,
    /// Whether each instance has an [id](crate::Outputs::instance_ids) and its
    /// [previous row](crate::Outputs::previous_instances), for motion vectors.
    pub instance_history: bool,
    /// Whether [what each frame changes](crate::Outputs::changes) is kept.
    pub changes: bool,
}
