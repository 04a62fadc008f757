// The camera's rasterizer, on a device without 64-bit atomics. It draws everything twice: for the
// high words of the keys, and then for the low ones. The layers come out as `strands/raster.wgsl`'s.

#include "strands/camera.wgsl"

// In `scene.step`.
const LOW_WORDS = 2u;

fn adds_depth() -> bool {
    return (scene.step & LOW_WORDS) == 0u;
}

fn keep(index: u32, high: u32) {
    let is_low = !adds_depth();
    var word = select(high, drawing_thread, is_low);
    for (var layer = 0u; layer < LAYERS && word != 0u; layer++) {
        // Low words compete only for the layers that their high word has won.
        let address = key_address(index, layer);
        if !is_low || load_u32(address + 1u) == high {
            word = min(word, atomic_max(address + u32(!is_low), word));
        }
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
