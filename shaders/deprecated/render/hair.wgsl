// How hair reflects, after Marschner and others, "Light Scattering from Human Hair Fibers" (2003):
// a white highlight off the surface, a coloured one from inside, and a glow against the light.
// The lobes' widths and strengths are chosen by eye, on dark hair and pale fur.

#include "render/lighting.wgsl"

@group(1) @binding(8) var front_depth: texture_2d<f32>;

struct Fiber {
    position: vec3f,
    // From root to tip.
    tangent: vec3f,
    // Of the tube, where it is wide enough to show; else toward the eye.
    normal: vec3f,
    color: vec3f,
    roughness: f32,
    // From 0 for a strand thinner than a pixel, to 1 for a tube.
    thickness: f32,
    // The same along a strand, and each from 0 to 1.
    random: vec4f,
}

fn lobe(offset: f32, width: f32) -> f32 {
    return exp(-0.5 * offset * offset / (width * width)) / (2.5066 * width);
}

// How open to its surroundings a fragment is: the share of the picture around it that isn't in
// front of it. It stands in for the shadows of all lights but the first.
fn openness(fragment: vec3f, fiber: Fiber) -> f32 {
    const TAPS = 5u;
    let size = vec2f(textureDimensions(front_depth));
    let camera = load_View(scene.globals + Globals_camera);
    let radius = 0.02 * size.y;
    let center = camera.clip * vec4f(fiber.position, 1.0);
    let depth = unit(toward(camera.source, fiber.position)) * (2.0 * radius * camera.pixel * center.w);
    let nearer = center + camera.clip * vec4f(depth, 0.0);
    let sharpness = 1.0 / max(nearer.z / nearer.w - center.z / center.w, 1e-12);

    var open = 0.0;
    for (var tap = 0u; tap < TAPS; tap++) {
        // Opposite taps cancel a slope, which hides nothing.
        let offset = disc_point(tap, TAPS, fiber.random.w * 2.0 * PI) * radius;
        let one = textureGather(0, front_depth, nearest, (fragment.xy + offset) / size);
        let other = textureGather(0, front_depth, nearest, (fragment.xy - offset) / size);
        let ahead = clamp((one - fragment.z) * sharpness, vec4f(-1.0), vec4f(1.5))
            + clamp((other - fragment.z) * sharpness, vec4f(-1.0), vec4f(1.5));
        open += dot(saturate(1.0 - ahead), vec4f(0.25));
    }
    return open / f32(TAPS);
}

fn shade_fiber(fiber: Fiber, fragment: vec3f) -> vec3f {
    let eye = unit(toward(global(Globals_camera + View_source), fiber.position));
    let thin = 1.0 - fiber.thickness;
    let color = fiber.color * (1.0 + thin * 0.36 * (fiber.random.x - 0.5));
    let deep = sqrt(color);
    let open = openness(fragment, fiber);
    let shadow = key_light_share(Receiver(fiber.position, fiber.normal * step(0.9, fiber.thickness), fiber.random.w * 2.0 * PI));

    // Light that has passed through other strands has taken on their colour.
    let hue = color / max(max(color.r, color.g), max(color.b, 1e-4));
    let tilt = 0.12 * (fiber.random.y - 0.5);
    let width = 0.03 + 0.18 * fiber.roughness;
    let eye_along = dot(fiber.tangent, eye);
    let eye_across = unit(eye - fiber.tangent * eye_along);

    var sum = color * ambient_matte(fiber.normal) * open * mix(hue, vec3f(1.0), 0.5 + 0.5 * open);
    for (var index = 0u; index < scene.light_count; index++) {
        let light = incident(index, fiber.position);
        let along = dot(fiber.tangent, light.direction);
        let slant = sqrt(saturate(1.0 - along * along));
        let around = dot(unit(light.direction - fiber.tangent * along), eye_across);
        let cone = along + eye_along + tilt;

        let facing = saturate(dot(fiber.normal, light.direction));
        let matte = color / PI * mix(facing, slant * (0.8 + 0.2 * around), thin);
        let outer = 0.022 * lobe(cone + 0.1, width) * sqrt(saturate(0.5 + 0.5 * around));
        let inner = 0.09 * lobe(cone - 0.2, 2.0 * width) * saturate(0.4 + 0.6 * around) * (0.4 + 1.2 * fiber.random.z);
        let through = 0.25 * lobe(cone, 2.0 * width) * exp(-3.65 * (around + 1.0)) * thin;
        let gloss = (outer + deep * hue * inner + deep * through) * slant * mix(facing, 1.0, thin);

        let share = select(open * open, shadow * (0.5 + 0.5 * open), index == 0u && has(SHADOWS));
        let scattered = mix(vec3f(share), sqrt(share) * hue, 0.3 * thin * deep);
        sum += matte * light.diffuse * scattered + gloss * light.specular * share;
    }
    return sum;
}
