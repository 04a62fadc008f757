// The camera's rasterizer, on a device with 64-bit atomics.

#include "strands/camera.wgsl"

fn adds_depth() -> bool {
    return true;
}

// Keys only grow, so a layer that is already nearer needs no atomic.
fn first_contested(index: u32, high: u32) -> u32 {
    let first_two = load_aligned_vec4u(key_address(index, 0u));
    let third = load_u32(key_address(index, 2u) + 1u);
    return select(select(u32(first_two.y > high), 2u, first_two.w > high), 3u, third > high);
}

// Each layer keeps the greater key, and passes the lesser on.
fn keep(index: u32, high: u32) {
    var key = (u64(high) << 32u) | u64(drawing_thread);
    for (var layer = first_contested(index, high); layer < LAYERS - 1u && key != 0lu; layer++) {
        key = min(key, atomic_max_u64(key_address(index, layer), key));
    }
    // Nothing waits for this one's answer.
    if key != 0lu {
        atomic_max_u64(gate_address(index), key);
    }
}

@compute @workgroup_size(64)
fn any_strands(@builtin(global_invocation_id) id: vec3u) {
    rasterize(id, false);
}

@compute @workgroup_size(64)
fn lines(@builtin(global_invocation_id) id: vec3u) {
    rasterize(id, true);
}

@compute @workgroup_size(64)
fn late_lines(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    rasterize_late(id, lane);
}
