// The depths of the opaque meshes in a sample.

#include "strands/samples.wgsl"

@group(1) @binding(0) var mesh_depths: texture_multisampled_2d<f32>;

// Depths that differ by more than this many pixels' widths belong to two surfaces, not to a slope.
const EDGE = 4.0;

struct MeshDepths {
    nearest: f32,
    farthest: f32,
    is_edge: bool,
}

fn mesh_depths_at(sample: vec2u) -> MeshDepths {
    var nearest = 0.0;
    var farthest = 1.0;
    for (var part = 0u; part < scene.samples; part++) {
        let depth = textureLoad(mesh_depths, sample, part).x;
        nearest = max(nearest, depth);
        farthest = min(farthest, depth);
    }

    // In perspective, depth falls as the reciprocal of distance, and a pixel grows with distance.
    let camera = load_View(scene.globals + Globals_camera);
    let per_pixel = camera.pixel * select(length(transpose(camera.clip)[2].xyz), nearest, camera.source.w != 0.0);
    return MeshDepths(nearest, farthest, nearest - farthest > EDGE * per_pixel);
}
