// The shadows of strands on surfaces.

#include "strands/shadow_map.wgsl"

// What strands hide from a point on a surface, a byte for each number. All zeros hide nothing.
struct Occlusion {
    // Of the sky: a vector that a normal is dotted with, and a mean.
    sky: u32,
    // Of each light: 1 less the square root of what passes, which has even steps to the eye.
    lights: vec4u,
}

fn light_bits(light: u32, passing: f32) -> vec4u {
    let byte = u32(255.5 - 255.0 * sqrt(passing)) << (8u * (light % 4u));
    return select(vec4u(0u), vec4u(byte), vec4u(light / 4u) == vec4u(0u, 1u, 2u, 3u));
}

// What a fragment shader can afford: the lights' shared tiles alone.
fn rough_occlusion_at(position: vec3f) -> Occlusion {
    var lights = vec4u(0u);
    for (var map = 0u; map < frame.light_maps; map++) {
        let tile = shared_tile(map);
        let lifted = position + unit(toward(tile.fit.view.source, position)) * (LIFT * tile.fit.grain);
        lights |= light_bits(map, passing_to(map, tile, spot_in(tile, lifted)));
    }
    return Occlusion(0u, lights);
}

// The job whose own tile serves a point on a surface.
struct NearestJob {
    index: u32,
    // From 1 inside its box, to 0 half its diagonal outside.
    nearness: f32,
}

fn nearest_tiled_job(position: vec3f) -> NearestJob {
    var nearest = NearestJob(0u, 0.0);
    var best = 0.0;
    for (var entry = 0u; entry < load_u32(frame.counters + StrandCounters_tiled_count); entry++) {
        let index = load_u32(frame.counters + StrandCounters_tiled + entry);
        let job = job_at(index);
        let nearness = saturate(1.0 - 2.0 * distance(position, clamp(position, job.min, job.max)) / distance(job.min, job.max));
        // Of the grooms on one head, the largest wins. The list has no order, so ties go by number.
        let score = nearness * nearness * (1.0 + f32(job.tile) / f32(frame.map_side));
        if score > best || (score == best && index < nearest.index) {
            nearest = NearestJob(index, nearness);
            best = score;
        }
    }
    return nearest;
}

// What the strands of a tile hide of a map's source.
fn hidden_in(map: u32, tile: Tile, position: vec3f) -> f32 {
    let spot = spot_in(tile, position);
    if !is_sky(map) {
        return 1.0 - smoothly_passing_to(map, tile, spot);
    }
    // A direction stands for an eighth of the sky, of which far hair hides little.
    let beyond = max(spot.share - 1.0, 0.0);
    return (1.0 - passing_to(map, tile, spot)) / (1.0 + 30.0 * beyond * beyond);
}

// In a crowd the shared tile blurs a groom over its whole head. So near a job that has a tile, that
// gives the shadow, and the shared one adds only what lies beyond its grain.
fn occlusion_at(position: vec3f) -> Occlusion {
    let nearest = nearest_tiled_job(position);
    var lights = vec4u(0u);
    var sky = vec4f(0.0);
    for (var map = 0u; map < frame.light_maps + SKY_MAPS; map++) {
        var tile = shared_tile(map);
        let direction = unit(toward(tile.fit.view.source, position));
        var place = position + direction * (LIFT * tile.fit.grain * nearest.nearness);
        var hidden = 0.0;
        for (var part = 0u; part <= u32(nearest.nearness > 0.0); part++) {
            if part == 1u {
                tile = own_tile(map, nearest.index, job_at(nearest.index));
                place = position;
            }
            hidden = max(hidden, hidden_in(map, tile, place) * select(1.0, saturate(2.0 * nearest.nearness), part == 1u));
        }

        if is_sky(map) {
            // Under the cosine, the first spherical harmonics weigh twice what the mean does.
            sky += vec4f(2.0 * direction, 1.0) * (hidden / f32(SKY_MAPS));
        } else {
            lights |= light_bits(map, 1.0 - hidden);
        }
    }
    return Occlusion(pack4x8snorm(sky), lights);
}

fn sky_share(occlusion: Occlusion, normal: vec3f) -> f32 {
    return saturate(1.0 - dot(unpack4x8snorm(occlusion.sky), vec4f(normal, 1.0)));
}

fn light_share(occlusion: Occlusion, light: u32) -> f32 {
    let pair = select(occlusion.lights.xy, occlusion.lights.zw, light >= 8u);
    let root = 1.0 - f32((select(pair.x, pair.y, (light & 4u) != 0u) >> (8u * (light % 4u))) & 255u) / 255.0;
    // Only the first 16 lights can cast shadows.
    return select(1.0, root * root, light < 16u);
}
