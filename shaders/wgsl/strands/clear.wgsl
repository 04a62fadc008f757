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
    let depths = mesh_depths_at(sample);
    let middle = 0.5 * (depths.nearest + depths.farthest);
    let limit = select(middle, -depths.nearest, depths.is_edge);
    store_aligned_vec4u(gate_address(index), vec4u(0u, 0u, 0u, bitcast<u32>(limit)));
    store_aligned_vec4u(key_address(index, 0u), vec4u(0u));
    store_aligned_vec4u(key_address(index, 2u), vec4u(0u, 0u, 0u, bitcast<u32>(depths.farthest)));
}
