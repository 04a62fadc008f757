// The light that arrives at a point.

#include "render/clusters.wgsl"
#include "render/dome.wgsl"
#include "render/light_maps.wgsl"
#include "render/links.wgsl"

@group(1) @binding(3) var wide_shadow: texture_2d<f32>;
@group(1) @binding(4) var close_shadow: texture_2d<f32>;
@group(1) @binding(5) var nearest: sampler;

struct Incident {
    direction: vec3f,
    diffuse: vec3f,
    specular: vec3f,
    // The sine of the angle that the light's radius spans.
    spread: f32,
}

// What a light's shape leaves of it in a direction, by the formulas of UsdLux's `ShapingAPI`.
fn shaped(shaping: Shaping, outward: vec3f) -> vec3f {
    let cosine = clamp(dot(outward, shaping.axis), -1.0, 1.0);
    let inside = saturate((shaping.cone.y - acos(cosine)) / max(shaping.cone.y - shaping.cone.x, 1e-6));
    let focused = mix(shaping.focus_tint, vec3f(1.0), pow(max(abs(cosine), 1e-20), shaping.focus));
    // A cylinder's ends are dark, so it shows its side by the sine from its axis.
    let along = dot(outward, shaping.tube.xyz);
    return focused * (smoothstep(0.0, 1.0, inside) * sqrt(saturate(1.0 - along * along)));
}

fn incident(index: u32, position: vec3f) -> Incident {
    let light = load_LightRow(light_address(index));
    let way = toward(light.source, position);
    let nearness = 1.0 / max(dot(way, way), light.radius * light.radius + 1e-20);
    let direction = unit(way);
    // As in Storm, a rect light is as bright to its sides as straight ahead.
    let facing = select(smoothstep(0.0, 0.1, -dot(direction, light.axis)), 1.0, all(light.axis == vec3f(0)));
    var color = light.color * (nearness * facing);
    if has(SELECTIVE_LIGHTS) {
        color *= f32((load_u32(light_address(index) + LightRow_link) & unlinked) == 0u);
        let shaping = light_address(index) + LightRow_shaping;
        if load_u32(shaping + Shaping_is_used) != 0u {
            color *= shaped(load_Shaping(shaping), -direction);
        }
    }
    return Incident(direction, color * light.diffuse, color * light.specular, light.radius * sqrt(nearness));
}

// The sky and the domes without an image, in one direction.
fn ambient(direction: vec3f) -> vec3f {
    let height = dot(direction, global(Globals_up).xyz) * 0.5 + 0.5;
    return mix(global(Globals_ground).rgb, global(Globals_sky).rgb, height);
}

fn has_linked_dome() -> bool {
    return has(DOME_IMAGE) && (load_u32(scene.globals + Globals_dome_link) & unlinked) == 0u;
}

// What a white matt surface reflects of all domes.
fn ambient_matte(normal: vec3f) -> vec3f {
    var light = ambient(normal);
    if has_linked_dome() {
        light += dome_matte(normal) * load_f32(scene.globals + Globals_dome_diffuse);
    }
    return light;
}

fn ambient_glossy(direction: vec3f, roughness: f32) -> vec3f {
    let height = dot(direction, global(Globals_up).xyz) * 0.5 + 0.5;
    var light = mix(global(Globals_ground_gloss).rgb, global(Globals_sky_gloss).rgb, height);
    if has_linked_dome() {
        light += dome_glossy(direction, roughness) * load_f32(scene.globals + Globals_dome_specular);
    }
    return light;
}

// Points that fill the unit disc evenly.
fn disc_point(index: u32, count: u32, turn: f32) -> vec2f {
    let angle = f32(index) * 2.39996323 + turn;
    return sqrt((f32(index) + 0.5) / f32(count)) * vec2f(cos(angle), sin(angle));
}

struct Receiver {
    position: vec3f,
    // Zero for hair, which has no plane.
    normal: vec3f,
    // Rotates the filter.
    turn: f32,
}

// The share of a disc of `radius` texels around the receiver that no mesh hides from the light.
fn filter_shadow(map: texture_2d<f32>, view: View, receiver: Receiver, radius: f32, taps: u32) -> f32 {
    let size = f32(textureDimensions(map).x);
    let texel = view.pixel * (view.clip * vec4f(receiver.position, 1.0)).w;
    let axes = basis_around(unit(toward(view.source, receiver.position)));
    let is_hair = all(receiver.normal == vec3f(0));

    // The taps lie in the surface's plane, so that a wide filter needs no wide bias.
    let slope = (receiver.normal * axes).xy / max(dot(receiver.normal, axes[2]), 0.25);
    let across = view.clip * vec4f((axes[0] - axes[2] * slope.x) * (radius * texel), 0.0);
    let down = view.clip * vec4f((axes[1] - axes[2] * slope.y) * (radius * texel), 0.0);
    let lift = (receiver.normal * (1.5 + 0.2 * radius) + axes[2]) * texel;
    let center = view.clip * vec4f(receiver.position + lift, 1.0);

    // A shadow sets in over this depth behind its caster.
    let onset = select(1.0, 4.0, is_hair) * radius * texel;
    let nearer = center + view.clip * vec4f(axes[2] * onset, 0.0);
    let sharpness = 1.0 / max(nearer.z / nearer.w - center.z / center.w, 1e-12);

    var lit = 0.0;
    for (var tap = 0u; tap < taps; tap++) {
        let offset = disc_point(tap, taps, receiver.turn);
        let clip = center + across * offset.x + down * offset.y;
        let place = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * size - 0.5;
        let casters = textureGather(0, map, nearest, (floor(place) + 1.0) / size);
        let seen = saturate(1.0 - (casters - max(clip.z / clip.w, 0.0)) * sharpness);
        let share = fract(place);
        lit += mix(mix(seen.w, seen.z, share.x), mix(seen.x, seen.y, share.x), share.y);
    }
    return lit / f32(taps);
}

fn covers(view: View, position: vec3f) -> bool {
    let clip = view.clip * vec4f(position, 1.0);
    return all(abs(clip.xy) < vec2f(clip.w));
}

// The share of the first light that gets past the meshes.
fn key_light_share(receiver: Receiver) -> f32 {
    if !has(SHADOWS) {
        return 1.0;
    }
    if has(FOCUS_ON_STRANDS | FOCUS_ON_SOLIDS) {
        let close = load_View(scene.globals + Globals_close);
        if covers(close, receiver.position) {
            // The same softness at every resolution, chosen by eye.
            let radius = max(f32(textureDimensions(close_shadow).x) * 0.004, 1.5);
            return filter_shadow(close_shadow, close, receiver, radius, 10u);
        }
    }
    let wide = load_View(scene.globals + Globals_wide);
    if covers(wide, receiver.position) {
        return filter_shadow(wide_shadow, wide, receiver, 1.5, 4u);
    }
    return 1.0;
}

// The share of any light that gets past the meshes. `key_share` is what `key_light_share` gave.
fn mesh_shadow_share(index: u32, receiver: Receiver, key_share: f32) -> f32 {
    if !has(LIGHT_MAPS) || (index == 0u && is_in_key_maps(receiver.position)) {
        return select(1.0, key_share, index == 0u);
    }
    return light_map_share(index, receiver.position, receiver.normal);
}

// The key light has a cube only where its wide map would be stretched to the limit, so that gives way.
fn is_in_key_maps(position: vec3f) -> bool {
    let cube = load_vec2u(light_address(0u) + LightRow_maps);
    if cube.y == 0u || load_f32(light_map_view(cube.x) + View_pixel) == 0.0 {
        return true;
    }
    return has(FOCUS_ON_STRANDS | FOCUS_ON_SOLIDS) && covers(load_View(scene.globals + Globals_close), position);
}
