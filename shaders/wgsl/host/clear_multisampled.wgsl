// As `host/clear.wgsl`, for a depth image of `scene.samples`.

#include "host/frame.wgsl"
#include "strands/backdrop.wgsl"

@group(1) @binding(0) var depths: texture_multisampled_2d<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let sample = sample_of(thread_index(id));
    if any(sample >= frame.size) {
        return;
    }
    var range = vec2f(0.0, 1.0);
    for (var part = 0u; part < scene.samples; part++) {
        let depth = from_host_depth(textureLoad(depths, flipped(sample), part).x);
        range = vec2f(max(range.x, depth), min(range.y, depth));
    }
    clear_sample(thread_index(id), mesh_depths_between(range.x, range.y));
}
