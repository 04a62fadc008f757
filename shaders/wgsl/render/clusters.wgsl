// The view is divided into clusters, each with a bit for every light that matters in it (Olsson and
// others, "Clustered Deferred and Forward Shading", 2012). Bits keep the lights in their order.
//
//     let cluster = cluster_at(position);
//     for (var index = next_light(cluster, 0u); index < scene.light_count; index = next_light(cluster, index + 1u))

#include "render/globals.wgsl"

// Along each axis.
const CLUSTERS_ACROSS = 16u;

fn cluster_address(index: u32) -> u32 {
    return load_u32(scene.globals + Globals_clusters) + index * ((scene.light_count + 31u) / 32u);
}

// In perspective, slices grow with their depth as pixels do.
fn has_even_slices() -> bool {
    return global(Globals_camera + View_source).w == 0.0;
}

// Null stands for all lights. It serves a scene that has few, and a point outside the view.
fn cluster_at(position: vec3f) -> u32 {
    if !has(CLUSTERS) {
        return 0u;
    }
    let range = load_vec2f(scene.globals + Globals_cluster_depths);
    let depth = dot(position, global(Globals_forward).xyz);
    if depth < range.x {
        return 0u;
    }
    let slice = select(log2(depth / range.x) / log2(range.y / range.x), (depth - range.x) / (range.y - range.x), has_even_slices());
    let clip = load_View(scene.globals + Globals_camera).clip * vec4f(position, 1.0);
    let share = vec3f(clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5, slice);
    if !all(abs(share - 0.5) <= vec3f(0.5)) {
        return 0u;
    }
    let cell = min(vec3u(share * f32(CLUSTERS_ACROSS)), vec3u(CLUSTERS_ACROSS - 1u));
    return cluster_address((cell.z * CLUSTERS_ACROSS + cell.y) * CLUSTERS_ACROSS + cell.x);
}

// The first of a cluster's lights from `start` on, or at least `scene.light_count`.
fn next_light(cluster: u32, start: u32) -> u32 {
    var index = start;
    if cluster != 0u {
        while index < scene.light_count {
            let bits = load_u32(cluster + index / 32u) >> (index % 32u);
            if bits != 0u {
                index += firstTrailingBit(bits);
                break;
            }
            index = (index | 31u) + 1u;
        }
    }
    return index;
}
