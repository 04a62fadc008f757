// How hair scatters light.
//
// One fibre has the three lobes of Marschner and others, "Light Scattering from Human Hair Fibers"
// (2003): R, a white highlight off its surface; TT, a glow through it against the light; and TRT, a
// coloured highlight from inside. Many fibres add the two terms of Zinke and others, "Dual Scattering
// Approximation for Fast Multiple Scattering in Hair" (2008): light that reaches this fibre through
// others, and light that those behind it send back. The second is what shows a groom's own colour,
// so it is given that colour, and the absorption of one pass is derived from it.

#include "render/lighting.wgsl"
#include "strands/shadow_map.wgsl"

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
    job: u32,
    radius: f32,
    // It also stands for fibres that lie this much deeper in the hair, as an optical depth.
    buried: f32,
}

// What keratin, with an index of 1.55, reflects head on.
const REFLECTANCE = 0.0465;
// How far the cuticle's scales tilt the R lobe toward the root, as a sine.
const CUTICLE = 0.08;

fn lobe(offset: f32, width: f32) -> f32 {
    return exp(-0.5 * offset * offset / (width * width)) / (2.5066 * width);
}

// The share of light that gets through an optical depth of hair, scattered or not. The number of
// fibres on its way has Poisson's distribution, and each passes on the share `onward`.
fn through_hair(depth: f32, onward: vec3f) -> vec3f {
    return exp(-depth * (1.0 - onward));
}

// The sky's maps as a thread last read them. The fragments of a sample mostly lie closer together
// than those resolve, and share one reading.
struct SkyReading {
    position: vec3f,
    // From 1.
    job: u32,
    // Four bytes in a word, in sixteenths.
    depths: vec2u,
}

var<private> sky_reading: SkyReading;

fn read_sky(fiber: Fiber, job: StrandJob) -> vec2u {
    let reach = distance(job.min, job.max) / f32(4u * SKY_SLICES);
    if sky_reading.job != fiber.job + 1u || distance(sky_reading.position, fiber.position) > reach {
        sky_reading = SkyReading(fiber.position, fiber.job + 1u, vec2u(0u));
        for (var index = 0u; index < SKY_MAPS; index++) {
            let depth = depth_toward(frame.light_maps + index, fiber.job, job, fiber.position, fiber.radius);
            let byte = u32(16.0 * depth + 0.5) << (8u * (index % 4u));
            sky_reading.depths |= select(vec2u(byte, 0u), vec2u(0u, byte), index >= 4u);
        }
    }
    return sky_reading.depths;
}

// How much further light has to go to reach the buried fibres: most if it comes the way that the eye
// looks. With this factor, a groom is about as bright with four opaque layers as with four faint ones.
fn burial(fiber: Fiber, light: vec3f, eye: vec3f) -> f32 {
    return 0.55 * fiber.buried * (1.0 + dot(light, eye));
}

// The light of the sky and the domes.
fn sky_on_fiber(fiber: Fiber, color: vec3f, onward: vec3f, job: StrandJob) -> vec3f {
    if !has(STRAND_SHADOWS) {
        return (color + REFLECTANCE * (1.0 - color)) * ambient_matte(fiber.normal);
    }
    let depths = read_sky(fiber, job);
    var sum = vec4f(0.0);
    for (var index = 0u; index < SKY_MAPS; index++) {
        let direction = shared_tile(frame.light_maps + index).fit.view.source.xyz;
        let byte = (select(depths.x, depths.y, index >= 4u) >> (8u * (index % 4u))) & 255u;
        let depth = f32(byte) / 16.0 + burial(fiber, direction, fiber.normal);
        let arriving = color * through_hair(depth, onward) + REFLECTANCE * (1.0 - color) * exp(-depth);
        sum += vec4f(arriving * ambient_matte(direction), 1.0) * (1.0 + dot(direction, fiber.normal));
    }
    return sum.rgb / sum.a;
}

fn shade_fiber(fiber: Fiber) -> vec3f {
    let job = job_at(fiber.job);
    let eye = unit(toward(global(Globals_camera + View_source), fiber.position));
    let thin = 1.0 - fiber.thickness;
    let color = saturate(fiber.color * (1.0 + thin * 0.24 * (fiber.random.x - 0.5)));
    // Light passes through a fibre about twice on its way back out of a groom.
    let tint = sqrt(color);
    let onward = 0.85 * tint * thin;

    let tilt = 0.08 * (fiber.random.y - 0.5);
    let width = 0.025 + 0.13 * fiber.roughness;
    let eye_along = dot(fiber.tangent, eye);
    let eye_across = unit(eye - fiber.tangent * eye_along);
    let receiver = Receiver(fiber.position, fiber.normal * step(0.9, fiber.thickness), 0.0);
    let key_share = key_light_share(receiver);

    var sum = sky_on_fiber(fiber, color, onward, job);
    let cluster = cluster_at(fiber.position);
    for (var number = next_light(cluster, 0u); number < scene.light_count; number = next_light(cluster, number + 1u)) {
        let light = incident(number, fiber.position);
        var depth = 0.0;
        if has(STRAND_SHADOWS) && number < frame.light_maps {
            depth = depth_toward(number, fiber.job, job, fiber.position, fiber.radius) + burial(fiber, light.direction, eye);
        }

        let along = dot(fiber.tangent, light.direction);
        let slant = sqrt(saturate(1.0 - along * along));
        // The cosine of the angle round the fibre from the light to the eye, and the square of that of its half.
        let around = dot(unit(light.direction - fiber.tangent * along), eye_across);
        let half_around = saturate(0.5 + 0.5 * around);
        // It is 0 on the cone into which a smooth fibre reflects.
        let cone = along + eye_along + tilt;
        let spread = width + 0.5 * light.spread;
        let grazing = 1.0 - sqrt(saturate(0.5 + 0.5 * dot(light.direction, eye)));
        let fresnel = mix(REFLECTANCE, 1.0, grazing * grazing * grazing * grazing * grazing);

        // Each is an attenuation, a lobe along the fibre, and one around it that integrates to 1.
        let r = fresnel * lobe(cone + CUTICLE, spread) * 0.25 * sqrt(half_around);
        let tt = 0.6 * tint * lobe(cone - 0.5 * CUTICLE, 2.0 * spread) * exp(-3.65 * around - 3.98);
        let trt = 0.16 * tint * lobe(cone - 2.0 * CUTICLE, 2.0 * spread) * 0.424 * half_around * half_around;
        let back = color / PI * slant * (0.55 + 0.35 * around);

        let facing = saturate(dot(fiber.normal, light.direction));
        let matte = mix(color / PI * facing, back + tt, thin);
        let gloss = (r + trt * sqrt(color / max(max(color.r, color.g), max(color.b, 1e-4))) * (0.5 + fiber.random.z)) * mix(facing, 1.0, thin);
        let direct = exp(-depth);

        // Light that has passed through other fibres has lost most of its direction, but not all.
        let backlit = saturate(-dot(light.direction, eye));
        let scattered = (through_hair(depth, onward) - direct) * (color / PI * (0.6 + 0.15 * around) + 0.3 * tint * backlit * backlit * backlit);
        let reflected = (matte * direct + scattered) * light.diffuse + gloss * direct * light.specular;
        sum += reflected * mesh_shadow_share(number, receiver, key_share);
    }
    return sum;
}
