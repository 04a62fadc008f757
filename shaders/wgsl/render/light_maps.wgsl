// The shadow maps of meshes beyond the key light's two. They lie in the heap, so that any number of
// them takes no binding.
//
// A light has one map of all that it shines on, or the six faces of a cube. A sharper one around the
// focus may come before those. A view that the device finds no use for has a `pixel` of 0.

#include "render/globals.wgsl"

fn light_map_view(map: u32) -> u32 {
    return light_address(scene.light_count) + map * View_WORDS;
}

fn light_map_side() -> u32 {
    return load_u32(scene.globals + Globals_light_map_side);
}

fn light_map_texels(map: u32) -> u32 {
    return load_u32(scene.globals + Globals_light_maps) + map * light_map_side() * light_map_side();
}

// A host's maps have no side in common, so the globals point to a table of their texels and sides.
fn has_host_maps() -> bool {
    return light_map_side() == 0u;
}

// Three texels each way, under a quadratic B-spline.
fn filter_light_map(map: u32, clip: vec4f) -> f32 {
    var side = light_map_side();
    var texels = light_map_texels(map);
    if has_host_maps() {
        let entry = load_vec2u(load_u32(scene.globals + Globals_light_maps) + 2u * map);
        texels = entry.x;
        side = entry.y;
    }
    let place = clamp((clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * f32(side), vec2f(1.0), vec2f(f32(side) - 1.001));
    let corner = vec2u(place) - 1u;
    let share = fract(place);
    let before = 0.5 * (1.0 - share) * (1.0 - share);
    let after = 0.5 * share * share;
    let middle = 1.0 - before - after;

    let address = texels + corner.y * side + corner.x;
    let depth = vec3f(max(clip.z / clip.w, 0.0));
    let casters = mat3x3f(load_vec3f(address), load_vec3f(address + side), load_vec3f(address + 2u * side));
    let seen = mat3x3f(step(casters[0], depth), step(casters[1], depth), step(casters[2], depth));
    return dot(seen * vec3f(before.y, middle.y, after.y), vec3f(before.x, middle.x, after.x));
}

// The share of a light that the first of its maps to cover a point lets through.
fn light_map_share(light: u32, position: vec3f, normal: vec3f) -> f32 {
    let maps = load_vec2u(light_address(light) + LightRow_maps);
    // The filter must stay inside the map. The faces of a host's cube leave it no room.
    let reach = select(1.0 - 4.0 / f32(light_map_side()), 1.0, has_host_maps());
    for (var map = maps.x; map < maps.x + maps.y; map++) {
        let view = load_View(light_map_view(map));
        let clip = view.clip * vec4f(position, 1.0);
        // A host's cascade may end short of the point.
        if all(abs(clip.xy) < vec2f(clip.w * reach)) && (clip.z >= 0.0 || !has_host_maps()) {
            // The farthest texel of the filter is 2.1 away, so a plane can't shade itself from here.
            let lift = (2.1 * normal + unit(toward(view.source, position))) * (view.pixel * clip.w);
            return filter_light_map(map, clip + view.clip * vec4f(lift, 0.0));
        }
    }
    return 1.0;
}
