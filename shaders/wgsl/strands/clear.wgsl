// Empties each sample, and gives it the depths of the opaque meshes.

#include "strands/mesh_depths.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let index = thread_index(id);
    let sample = sample_of(index);
    if any(sample >= frame.size) {
        return;
    }
    clear_sample(index, mesh_depths_at(sample));
}
