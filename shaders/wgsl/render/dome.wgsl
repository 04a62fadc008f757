// The dome light that has an image.

#include "render/globals.wgsl"

@group(1) @binding(0) var dome_radiance: texture_2d<f32>;
@group(1) @binding(1) var dome_sampler: sampler;
@group(1) @binding(2) var dome_irradiance: texture_2d<f32>;

// As in OpenEXR: the dome's +Y is the top of the image, and +Z its middle.
fn dome_uv(direction: vec3f) -> vec2f {
    let axes = mat3x3f(
        global(Globals_dome_axes).xyz,
        global(Globals_dome_axes + 4u).xyz,
        global(Globals_dome_axes + 8u).xyz,
    );
    let local = direction * axes;
    return vec2f(0.5 - atan2(local.x, local.z + 1e-20) / (2.0 * PI), acos(clamp(local.y, -1.0, 1.0)) / PI);
}

fn dome_matte(normal: vec3f) -> vec3f {
    return textureSampleLevel(dome_irradiance, dome_sampler, dome_uv(normal), 0.0).rgb * global(Globals_dome).rgb;
}

// Each mip level is convolved with the GGX lobe whose alpha is this over the level's width.
const LOBE_TEXELS = 8u;

fn dome_glossy(direction: vec3f, roughness: f32) -> vec3f {
    let uv = dome_uv(direction);
    let roughest = log2(f32(textureDimensions(dome_radiance).x) / f32(LOBE_TEXELS));
    let level = max(roughest + 2.0 * log2(max(roughness, 1e-3)), 0.0);
    var light = textureSampleLevel(dome_radiance, dome_sampler, uv, level).rgb;

    // The lobe of the roughest surface is the cosine.
    let last = f32(textureNumLevels(dome_radiance) - 1u);
    if level > last {
        let matte = textureSampleLevel(dome_irradiance, dome_sampler, uv, 0.0).rgb;
        light = mix(light, matte, saturate((level - last) / (roughest - last)));
    }
    return light * global(Globals_dome).rgb;
}
