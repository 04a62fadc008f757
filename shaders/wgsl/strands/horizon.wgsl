// Finds, for each tile of samples, the depth behind which a fragment can change nothing: `measure`,
// and then `spread`, after which one word answers for a tile and its eight neighbours.

#include "strands/samples.wgsl"

// It may lie below the picture.
fn tile_of(id: vec3u) -> vec2u {
    return vec2u(thread_index(id) % tiles_across(), thread_index(id) / tiles_across());
}

@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    if tile_of(id).y >= tiles_down() {
        return;
    }
    var horizon = 0xffffffffu;
    for (var part = 0u; part < SAMPLE_TILE * SAMPLE_TILE; part++) {
        let index = thread_index(id) * SAMPLE_TILE * SAMPLE_TILE + part;
        if all(sample_of(index) < frame.size) {
            // At an edge the limit is negative, which counts as no mesh.
            let gate = load_aligned_vec4u(gate_address(index));
            let mesh = depth_key(max(bitcast<f32>(gate.w), 1e-30));
            horizon = min(horizon, max(mesh, select(0u, gate.y, gate.z >= OPAQUE)));
        }
    }
    store_u32(horizon_address(tile_of(id)) + tiles_across() * tiles_down(), horizon);
}

@compute @workgroup_size(64)
fn spread(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let tile = tile_of(id);
    let tiles = vec2u(tiles_across(), tiles_down());
    if tile.y >= tiles.y {
        return;
    }
    var horizon = 0xffffffffu;
    for (var part = 0u; part < 9u; part++) {
        let neighbour = clamp(tile + vec2u(part % 3u, part / 3u), vec2u(1u), tiles) - 1u;
        horizon = min(horizon, load_u32(horizon_address(neighbour) + tiles.x * tiles.y));
    }
    store_u32(horizon_address(tile), horizon);
}
