// Finds the rows of a phase that are hidden: `reduce` for each level of a depth pyramid, and `test`.
//
// A texel of the pyramid holds the farthest depth of the samples beneath it. See Greene, Kass and
// Miller, "Hierarchical Z-Buffer Visibility" (1993).

#include "render/phases.wgsl"

// The target is one or the other.
@group(1) @binding(0) var many_samples: texture_multisampled_2d<f32>;
@group(1) @binding(1) var one_sample: texture_2d<f32>;

// A row is tested on the finest level at which it spans no more texels than this. The usual two
// would miss most of what is hidden in a crowd of small things, which leaves pinholes all over.
const MAX_SPAN = 8u;

struct Level {
    address: u32,
    // Of a texel, in pixels.
    side: u32,
    size: vec2u,
}

fn finest_level() -> Level {
    return Level(phased(PhasedView_pyramid), PYRAMID_STEP, texels_across(PYRAMID_STEP));
}

fn level_above(level: Level) -> Level {
    let side = level.side * PYRAMID_STEP;
    return Level(level.address + level.size.x * level.size.y, side, texels_across(side));
}

fn texel_address(level: Level, texel: vec2u) -> u32 {
    return level.address + texel.y * level.size.x + texel.x;
}

// The farthest depth of one sample of each pixel.
fn farthest_in(pixels: Pixels, sample: u32, samples: u32) -> f32 {
    var farthest = 1.0;
    for (var y = pixels.start.y; y < pixels.end.y; y++) {
        for (var x = pixels.start.x; x < pixels.end.x; x++) {
            if samples == 1u {
                farthest = min(farthest, textureLoad(one_sample, vec2u(x, y), 0).x);
            } else {
                farthest = min(farthest, textureLoad(many_samples, vec2u(x, y), sample).x);
            }
        }
    }
    return farthest;
}

// Fills the level `scene.batch`.
@compute @workgroup_size(64)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    var level = finest_level();
    var below = level;
    for (var index = 0u; index < scene.batch; index++) {
        below = level;
        level = level_above(level);
    }
    let texel = vec2u(thread_index(id) % level.size.x, thread_index(id) / level.size.x);
    if texel.y >= level.size.y {
        return;
    }

    let start = texel * PYRAMID_STEP;
    var farthest = 1.0;
    if scene.batch == 0u {
        let pixels = Pixels(start, min(start + PYRAMID_STEP, target_size()));
        let samples = phased(PhasedView_samples);
        // Nothing is farther than the background.
        for (var sample = 0u; sample < samples && farthest > 0.0; sample++) {
            farthest = min(farthest, farthest_in(pixels, sample, samples));
        }
    } else {
        for (var part = 0u; part < PYRAMID_STEP * PYRAMID_STEP; part++) {
            let source = min(start + vec2u(part % PYRAMID_STEP, part / PYRAMID_STEP), below.size - 1u);
            farthest = min(farthest, load_f32(texel_address(below, source)));
        }
    }
    store_f32(texel_address(level, texel), farthest);
}

// Whether any sample that lies both in the footprint and beneath a texel of the finest level would
// let the row through.
fn shows_beneath(footprint: Footprint, texel: vec2u) -> bool {
    let samples = phased(PhasedView_samples);
    for (var sample = 0u; sample < samples; sample++) {
        let own = pixels_in(footprint, sample);
        let both = Pixels(max(own.start, texel * PYRAMID_STEP), min(own.end, (texel + 1u) * PYRAMID_STEP));
        if all(both.start < both.end) && farthest_in(both, sample, samples) <= footprint.nearest {
            return true;
        }
    }
    return false;
}

// An equal depth passes the depth test, so only a nearer one hides.
fn is_hidden(footprint: Footprint) -> bool {
    let first = vec2u(footprint.min);
    let last = min(vec2u(footprint.max), target_size() - 1u);
    var level = finest_level();
    while any(last / level.side >= first / level.side + MAX_SPAN) {
        level = level_above(level);
    }
    for (var y = first.y / level.side; y <= last.y / level.side; y++) {
        for (var x = first.x / level.side; x <= last.x / level.side; x++) {
            if load_f32(texel_address(level, vec2u(x, y))) > footprint.nearest {
                continue;
            }
            if level.side > PYRAMID_STEP || shows_beneath(footprint, vec2u(x, y)) {
                return false;
            }
        }
    }
    return true;
}

@compute @workgroup_size(256)
fn test(@builtin(global_invocation_id) id: vec3u) {
    let row = thread_index(id);
    if row >= scene.row_count || !is_in_phase(row) {
        return;
    }
    let instance = instance_at(row);
    let footprint = footprint_of(instance, shape_at(instance.shape), load_View(scene.view).clip);
    if footprint.is_bounded && is_hidden(footprint) {
        store_u32(phase_address(row), 0u);
    }
}
