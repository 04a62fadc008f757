// Makes the maps of `strands/shadow_map.wgsl`, a batch at a time: one light's, or all the sky's.
// Two kernels add the strands into slices of depth, and `compress` turns each column of those into a
// texel, and leaves the slices empty for the next batch.

#include "render/links.wgsl"
#include "strands/draw.wgsl"
#include "strands/shadow_map.wgsl"

// Optical depths are in fixed point.
const SLICE_UNIT = 2048.0;

var<private> target_fit: MapView;
// The tile's first texel in the first slice.
var<private> target_address: u32;
var<private> density: f32;
var<private> rounding: f32;

fn texels_in_batch() -> u32 {
    return texels_in(scene.batch) * select(1u, SKY_MAPS, is_sky(scene.batch));
}

// A fragment is shared between two slices, so that a shadow moves smoothly with its strand.
fn fragment(pixel: vec2u, depth: f32, alpha: f32) {
    let slices = f32(slices_in(scene.batch));
    let slice = clamp(share_of_slices(target_fit, depth) * slices - 0.5, 0.0, slices - 1.001);
    let amount = min(optical_depth(max(alpha, 0.0)) * density, LEVELS[6] * SLICE_UNIT);
    let address = target_address + u32(slice) * texels_in_batch() + pixel.y * target_fit.side + pixel.x;
    atomic_add(address, u32(amount * (1.0 - fract(slice)) + rounding));
    atomic_add(address + texels_in_batch(), u32(amount * fract(slice) + rounding));
}

// The threads go through the chosen segments once for each tile of each map.
fn splat(id: vec3u, is_lines: bool) {
    open_frame();
    let work = find_work(id, is_lines);
    let dispatch = select(FOR_LIGHTS, FOR_SKY, is_sky(scene.batch));
    let segments = starts_of(frame.job_count)[dispatch];
    if work.thread >= segments * frame.map_parts * select(1u, SKY_MAPS, is_sky(scene.batch)) {
        return;
    }
    let round = work.thread / segments;
    let thread = work.thread - round * segments;
    let map = scene.batch + round / frame.map_parts;
    let index = job_of(dispatch, thread);
    let job = job_at(index);
    if is_drawn_as_lines(job, dispatch) != is_lines {
        return;
    }
    if !is_sky(map) && !casts_shadow_of(load_u32(frame.rows + index), map) {
        return;
    }

    var tile = shared_tile(map);
    if round % frame.map_parts == 1u {
        if job.tile == 0u {
            return;
        }
        tile = own_tile(map, index, job);
    }
    let number = thread - starts_of(index)[dispatch];
    let stroke = stroke_at(load_u32(frame.rows + index), number);
    let emphasis = emphasis_of(stroke.segment.rank, index, stroke.strands, job.ends[dispatch], job.thinning.y);

    target_fit = tile.fit;
    target_address = frame.gates + first_texel(map) - first_texel(scene.batch) + tile.first;
    density = emphasis.density * SLICE_UNIT;
    rounding = rounding_of(number);
    draw_stroke(stroke, emphasis.area, 0.0, tile.fit.view, vec2f(f32(tile.fit.side)), work);
}

@compute @workgroup_size(64)
fn any_strands(@builtin(global_invocation_id) id: vec3u) {
    splat(id, false);
}

@compute @workgroup_size(64)
fn lines(@builtin(global_invocation_id) id: vec3u) {
    splat(id, true);
}

@compute @workgroup_size(64)
fn compress(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let texel = thread_index(id);
    let stride = texels_in_batch();
    if texel >= stride {
        return;
    }
    let slices = slices_in(scene.batch);
    let low_levels = vec4f(LEVELS[0], LEVELS[1], LEVELS[2], LEVELS[3]);
    let high_levels = vec3f(LEVELS[4], LEVELS[5], LEVELS[6]);

    // A level's depth follows the strands until they pass it, so those never reached end at the last.
    var low = vec4f(0.0);
    var high = vec3f(0.0);
    var sum = 0.0;
    for (var slice = 0u; slice < slices; slice++) {
        let address = frame.gates + slice * stride + texel;
        let word = load_u32(address);
        if word != 0u {
            store_u32(address, 0u);
            let amount = f32(word) / SLICE_UNIT;
            low = select(low, f32(slice) + saturate((low_levels - sum) / amount), low_levels >= vec4f(sum));
            high = select(high, f32(slice) + saturate((high_levels - sum) / amount), high_levels >= vec3f(sum));
            sum += amount;
        }
    }

    let near = low / f32(slices);
    let far = vec4f(high / f32(slices), sum / LEVELS[6]);
    let packed = vec4u(pack2x16unorm(near.xy), pack2x16unorm(near.zw), pack2x16unorm(far.xy), pack2x16unorm(far.zw));
    store_aligned_vec4u(frame.map_texels + 4u * (first_texel(scene.batch) + texel), packed);
}
