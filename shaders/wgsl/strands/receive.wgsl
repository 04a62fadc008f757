// Works out the shadows of strands on the opaque meshes, from their depths. A fragment shader could
// look into the maps itself, but on a GPU with few raster units that triples its time.
//
// A sample has them for its nearest mesh, and at an edge also for its farthest. Its gate holds the
// depth that parts the two, and what each is hidden of the sky; its layers hold that of the lights.

#include "strands/mesh_depths.wgsl"
#include "strands/occlusion.wgsl"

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
    var gate = vec4u(bitcast<u32>(select(0.0, middle, depths.is_edge)), 0u, 0u, 0u);
    for (var surface = 0u; surface <= u32(depths.is_edge); surface++) {
        let depth = select(middle, select(depths.nearest, depths.farthest, surface == 1u), depths.is_edge);
        var occlusion = Occlusion();
        if depth > 0.0 {
            occlusion = occlusion_at(unproject(vec2f(sample) + 0.5, depth));
        }
        gate[1u + surface] = occlusion.sky;
        store_aligned_vec4u(key_address(index, 2u * surface), occlusion.lights);
    }
    store_aligned_vec4u(gate_address(index), gate);
}
