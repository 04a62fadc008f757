// Empties each sample, and gives it the host's depth.

#include "host/frame.wgsl"
#include "strands/backdrop.wgsl"

@group(1) @binding(0) var depths: texture_2d<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let sample = sample_of(thread_index(id));
    if all(sample < frame.size) {
        let depth = from_host_depth(textureLoad(depths, flipped(sample), 0).x);
        clear_sample(thread_index(id), MeshDepths(depth, depth, false));
    }
}
