// Finds the lights that matter in each cluster.
//
// A light has no range, and a thousand that are each too faint to see add up. So a cluster leaves
// out its faintest lights only while their sum stays under a budget.

#include "render/clusters.wgsl"
#include "render/rows.wgsl"

// As a share of white: under two steps of sRGB at black, and far less elsewhere.
const BUDGET = 1.0 / 2048.0;

// Lights under the budget are summed by powers of two.
const OCTAVES = 16u;

// The depths of what is visible, with room to spare.
fn visible_depths() -> vec2f {
    let visible = load_bounds(box_address(1u));
    if visible.min.x > visible.max.x {
        return vec2f(1.0, 2.0);
    }
    let spare = 0.01 * distance(visible.min, visible.max) + 1e-12;
    let depths = span(visible, global(Globals_forward).xyz) + vec2f(-spare, spare);
    let clipping = global(Globals_range);
    let far = min(depths.y, clipping.y);
    let near = max(depths.x, clipping.x);
    return vec2f(select(max(near, 1e-5 * far), near, has_even_slices()), far);
}

// `share` runs from 0 to 1 across the picture, down it, and through the depths.
fn point_in_view(share: vec3f, depths: vec2f) -> vec3f {
    let place = share.xy * load_vec2f(scene.globals + Globals_size);
    let origin = global(Globals_origins) * place.x + global(Globals_origins + 4u) * place.y + global(Globals_origins + 8u);
    let depth = select(depths.x * pow(depths.y / depths.x, share.z), mix(depths.x, depths.y, share.z), has_even_slices());
    return origin.xyz + ray_through(place) * depth;
}

fn bounds_of(index: u32, depths: vec2f) -> Bounds {
    let cell = vec3u(index, index / CLUSTERS_ACROSS, index / (CLUSTERS_ACROSS * CLUSTERS_ACROSS)) % CLUSTERS_ACROSS;
    var box = Bounds(vec3f(3e38), vec3f(-3e38));
    for (var corner = 0u; corner < 8u; corner++) {
        let step = (vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let point = point_in_view(vec3f(cell + step) / f32(CLUSTERS_ACROSS), depths);
        box = Bounds(min(box.min, point), max(box.max, point));
    }
    return box;
}

fn greatest(color: vec3f) -> f32 {
    return max(max(abs(color.r), abs(color.g)), abs(color.b));
}

// The most that a light shows on a white matt surface in a box.
fn brightest_in(box: Bounds, index: u32) -> f32 {
    let light = load_LightRow(light_address(index));
    let shaping = light.shaping;
    let weight = max(abs(light.diffuse), abs(light.specular)) * max(greatest(shaping.focus_tint), 1.0);
    let shown = greatest(light.color) * weight * exposure() / PI;
    if light.source.w == 0.0 {
        return shown;
    }

    let radius = 0.5 * distance(box.min, box.max);
    let way = 0.5 * (box.min + box.max) - light.source.xyz;
    if dot(way, light.axis) < -radius {
        return 0.0;
    }
    if length(way) > radius {
        let angle = acos(clamp(dot(unit(way), shaping.axis), -1.0, 1.0));
        if angle - asin(radius / length(way)) > shaping.cone.y + 1e-3 {
            return 0.0;
        }
    }
    let gap = light.source.xyz - clamp(light.source.xyz, box.min, box.max);
    return shown / max(dot(gap, gap), light.radius * light.radius + 1e-20);
}

// From 0 for a light that is past the budget by itself, to `OCTAVES` for the faintest.
fn octave_of(brightness: f32) -> u32 {
    return u32(clamp(ceil(log2(BUDGET / clamp(brightness, 1e-30, 1.0))), 0.0, f32(OCTAVES)));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cluster = thread_index(id);
    if cluster >= CLUSTERS_ACROSS * CLUSTERS_ACROSS * CLUSTERS_ACROSS {
        return;
    }
    let depths = visible_depths();
    if cluster == 0u {
        store_vec2f(scene.globals + Globals_cluster_depths, depths);
    }
    let box = bounds_of(cluster, depths);

    var sums = array<f32, OCTAVES + 1u>();
    for (var index = 0u; index < scene.light_count; index++) {
        let brightness = brightest_in(box, index);
        sums[octave_of(brightness)] += brightness;
    }
    var faintest_kept = OCTAVES;
    var dropped = sums[OCTAVES];
    while faintest_kept > 0u && dropped <= BUDGET {
        faintest_kept--;
        dropped += sums[faintest_kept];
    }

    var bits = 0u;
    for (var index = 0u; index < scene.light_count; index++) {
        bits |= u32(octave_of(brightest_in(box, index)) <= faintest_kept) << (index % 32u);
        if index % 32u == 31u || index + 1u == scene.light_count {
            store_u32(cluster_address(cluster) + index / 32u, bits);
            bits = 0u;
        }
    }
}
