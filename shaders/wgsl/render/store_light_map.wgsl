// Copies the depths that were drawn for the map `scene.batch` into the heap.

#include "render/light_maps.wgsl"

@group(1) @binding(0) var depths: texture_2d<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let side = light_map_side();
    let texel = thread_index(id);
    if texel < side * side && load_f32(light_map_view(scene.batch) + View_pixel) > 0.0 {
        store_f32(light_map_texels(scene.batch) + texel, textureLoad(depths, vec2u(texel % side, texel / side), 0).x);
    }
}
