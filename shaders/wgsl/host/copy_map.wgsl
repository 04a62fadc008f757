// Copies a host's shadow map into the heap, as a map of `render/light_maps.wgsl`.

#record
struct MapCopy {
    // As in `HostFrame`.
    depth: vec2f,
    size: vec2u,
    is_flipped: u32,
    texels: u32,
    side: u32,
    padding: u32,
}

var<immediate> map: MapCopy;

@group(1) @binding(0) var depths: texture_2d<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_index(id);
    if texel >= map.side * map.side {
        return;
    }
    let share = (vec2f(vec2u(texel % map.side, texel / map.side)) + 0.5) / f32(map.side);
    let source = vec2f(share.x, select(share.y, 1.0 - share.y, map.is_flipped != 0u)) * vec2f(map.size);
    store_f32(map.texels + texel, saturate((textureLoad(depths, vec2u(source), 0).x - map.depth.y) / map.depth.x));
}
