// Enters the strands in the image of ids, which holds the meshes already. It runs before shading,
// while the keys still name their threads.

#include "render/blend.wgsl"
#include "strands/locate.wgsl"

@group(1) @binding(0) var ids: texture_storage_2d<rg32uint, read_write>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let size = frame.size / scene.scale;
    let pixel = vec2u(thread_index(id) % size.x, thread_index(id) / size.x);
    if pixel.y >= size.y {
        return;
    }
    let middle = (vec2f(pixel) + 0.5) * f32(scene.scale);
    var nearest = textureLoad(ids, pixel).xy;
    var nearest_key = 0u;

    for (var part = 0u; part < scene.scale * scene.scale; part++) {
        let sample = pixel * scene.scale + vec2u(part % scene.scale, part / scene.scale);
        for (var layer = 0u; layer < LAYERS; layer++) {
            let key = load_vec2u(key_address(sample_index(sample), layer));
            if key.y <= nearest_key {
                break;
            }
            let found = locate(key, sample);
            let radius = radius_at(found.stroke, found.t);
            let opacity = stroke_opacity(found.stroke, found.t);

            // A strand counts as a pixel wide at least. Where the layers are full, one that passes
            // the centre may not have been kept, so the last stands in for it.
            let offset = offset_to(middle, found.center);
            let size = pixel_size_at(found.center);
            let least = size * select(0.5, 0.7072, is_point(found.stroke));
            let is_stand_in = layer == LAYERS - 1u && radius < least;
            let is_hit = (length(offset) <= max(radius, least) || is_stand_in) && opacity >= FAINTEST;

            let own = identity(found.row, found.center);
            if is_hit && (nearest.x == 0u || bitcast<f32>(own.y) < bitcast<f32>(nearest.y)) {
                nearest = own;
                nearest_key = key.y;
            }
        }
    }
    if nearest_key != 0u {
        textureStore(ids, pixel, vec4u(nearest, 0u, 0u));
    }
}
