// The depths of the opaque meshes in a sample.

#include "strands/backdrop.wgsl"

@group(1) @binding(0) var mesh_depths: texture_multisampled_2d<f32>;

fn mesh_depths_at(sample: vec2u) -> MeshDepths {
    var nearest = 0.0;
    var farthest = 1.0;
    for (var part = 0u; part < scene.samples; part++) {
        let depth = textureLoad(mesh_depths, sample, part).x;
        nearest = max(nearest, depth);
        farthest = min(farthest, depth);
    }
    return mesh_depths_between(nearest, farthest);
}
