// What strands are drawn against in a sample: the opaque meshes, whoever drew those.

#include "strands/samples.wgsl"

// Depths that differ by more than this many pixels' widths belong to two surfaces, not to a slope.
const EDGE = 4.0;

struct MeshDepths {
    nearest: f32,
    farthest: f32,
    is_edge: bool,
}

fn mesh_depths_between(nearest: f32, farthest: f32) -> MeshDepths {
    // In perspective, depth falls as the reciprocal of distance, and a pixel grows with distance.
    let camera = load_View(scene.globals + Globals_camera);
    let per_pixel = camera.pixel * select(length(transpose(camera.clip)[2].xyz), nearest, camera.source.w != 0.0);
    return MeshDepths(nearest, farthest, nearest - farthest > EDGE * per_pixel);
}

fn clear_sample(index: u32, depths: MeshDepths) {
    let middle = 0.5 * (depths.nearest + depths.farthest);
    let limit = select(middle, -depths.nearest, depths.is_edge);
    store_aligned_vec4u(gate_address(index), vec4u(0u, 0u, 0u, bitcast<u32>(limit)));
    store_aligned_vec4u(key_address(index, 0u), vec4u(0u));
    store_aligned_vec4u(key_address(index, 2u), vec4u(0u, 0u, 0u, bitcast<u32>(depths.farthest)));
}
