// Gives each row its phase, by how many layers of boxes cover it: `spread`, `accumulate` along each
// of three axes, and `assign`. That is only a guess at what hides what, and a wrong one costs time
// but changes no pixel.
//
// The cover is counted in a grid of tiles of the target and slabs of depth. A row writes only the
// corners of its tiles, with signs as in a summed-area table, so a large one costs no more than a
// small one. The sums are of integers, which don't depend on order.

#include "render/phases.wgsl"

// The grid takes 2 MB, which is quick to clear and to sum.
const TILES = 64u;
const SLABS = 128u;

// One layer over a whole tile.
const LAYER = 16384.0;

// The layers at which each phase but the last ends. What lies behind even one wall is tested. The
// others suited both a block of cubes and a cloud of balls, whose boxes overstate what they hide.
// A sixth phase gained the balls 4% on an H200, and cost the cubes 2%.
const PHASE_ENDS = vec4f(0.75, 3.0, 6.0, 14.0);

// Slabs grow with distance in perspective. Those nearer than this share of the farthest are one.
const NEAREST_SHARE = 1e-4;

// The slab of the nearest point of a volume, if `lead` is 1, or of its centre, if it is 0.
fn slab_at(volume: Volume, lead: f32, view: View) -> u32 {
    let is_perspective = view.source.w != 0.0;
    let away = select(vec4f(-view.source.xyz, 0.0), transpose(view.clip)[3], is_perspective);
    let reach = dot(abs(away.xyz * volume.axes), vec3f(lead));
    let range = span(load_bounds(box_address(1u)), away.xyz);
    var depths = vec3f(range, dot(away.xyz, volume.center) - reach) + away.w;
    if is_perspective {
        depths = log2(max(depths, vec3f(max(depths.y * NEAREST_SHARE, 1e-30))));
    }
    let share = saturate((depths.z - depths.x) / max(depths.y - depths.x, 1e-30));
    return min(u32(share * f32(SLABS)), SLABS - 1u);
}

fn tile_at(pixel: vec2f) -> vec2u {
    return min(vec2u(pixel / vec2f(target_size()) * f32(TILES)), vec2u(TILES - 1u));
}

fn cell_address(tile: vec2u, slab: u32) -> u32 {
    return phased(PhasedView_cover) + (slab * TILES + tile.y) * TILES + tile.x;
}

// A mesh that falls between the samples draws nothing.
fn holds_a_sample(footprint: Footprint) -> bool {
    for (var sample = 0u; sample < phased(PhasedView_samples); sample++) {
        let pixels = pixels_in(footprint, sample);
        if all(pixels.start < pixels.end) {
            return true;
        }
    }
    return false;
}

fn store_dispatch(address: u32, threads: u32, group_size: u32) {
    let across = (min(threads, THREADS_PER_ROW) + group_size - 1u) / group_size;
    store_vec3u(address, vec3u(across, (threads + THREADS_PER_ROW - 1u) / THREADS_PER_ROW, 1u));
}

// Threads that race here all write the same.
fn switch_on(phase: u32, texels: u32) {
    let commands = phased(PhasedView_commands) + 4u * DISPATCHES * phase;
    if load_u32(commands) == 0u {
        store_dispatch(commands + 4u * FOR_ROWS, scene.row_count, 256u);
        store_dispatch(commands + 4u * FOR_LANES, LANES * scene.shape_count, 64u);
        store_dispatch(commands + 4u * FOR_TEXELS, texels, 64u);
    }
}

// Puts every mesh that can reach a sample in the first phase, and adds it to the cover.
@compute @workgroup_size(256)
fn spread(@builtin(global_invocation_id) id: vec3u) {
    let row = thread_index(id);
    if row >= scene.row_count {
        return;
    }
    store_u32(phase_address(row), 0u);
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let view = load_View(scene.view);
    let volume = volume_of(instance, shape);
    if shape.points == 0u || shape_kind(shape.flags) != MESH || !is_in_view(volume, view.clip) {
        return;
    }
    let footprint = footprint_of(instance, shape, view.clip);
    if !holds_a_sample(footprint) {
        return;
    }
    store_u32(phase_address(row), 1u);
    switch_on(0u, TILES * SLABS);

    let behind = slab_at(volume, 0.0, view) + 1u;
    if !footprint.is_bounded || behind == SLABS {
        return;
    }
    let start = tile_at(footprint.min);
    let end = tile_at(footprint.max) + 1u;
    let share = (footprint.max - footprint.min) * f32(TILES) / vec2f(target_size() * (end - start));
    let cover = u32(round(share.x * share.y * LAYER));
    for (var corner = 0u; corner < 4u; corner++) {
        let is_end = vec2u(corner & 1u, corner >> 1u) != vec2u(0u);
        let tile = select(start, end, is_end);
        if all(tile < vec2u(TILES)) {
            atomic_add(cell_address(tile, behind), select(0u - cover, cover, is_end.x == is_end.y));
        }
    }
}

// Replaces each cell by the sum up to it along the axis `scene.batch`.
@compute @workgroup_size(64)
fn accumulate(@builtin(global_invocation_id) id: vec3u) {
    let stride = vec3u(1u, TILES, TILES * TILES)[scene.batch];
    let cells = vec3u(TILES, TILES, SLABS)[scene.batch];
    let first = id.x / stride * stride * cells + id.x % stride;
    if first >= TILES * TILES * SLABS {
        return;
    }
    let line = phased(PhasedView_cover) + first;
    var sum = 0u;
    for (var cell = 0u; cell < cells; cell++) {
        sum += load_u32(line + cell * stride);
        store_u32(line + cell * stride, sum);
    }
}

@compute @workgroup_size(256)
fn assign(@builtin(global_invocation_id) id: vec3u) {
    let row = thread_index(id);
    if row >= scene.row_count || load_u32(phase_address(row)) == 0u {
        return;
    }
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let view = load_View(scene.view);
    let footprint = footprint_of(instance, shape, view.clip);
    let tile = tile_at((footprint.min + footprint.max) * 0.5);
    let cover = load_u32(cell_address(tile, slab_at(volume_of(instance, shape), 1.0, view)));

    let phase = 1u + dot(vec4u(vec4f(f32(cover) / LAYER) >= PHASE_ENDS), vec4u(1u));
    store_u32(phase_address(row), phase);
    let texels = texels_across(PYRAMID_STEP);
    switch_on(phase, texels.x * texels.y);
}
