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

// A mip level whose texels span the highlight stands in for a convolution.
fn dome_glossy(direction: vec3f, roughness: f32) -> vec3f {
    let texels = f32(textureDimensions(dome_radiance).x) * min(roughness * roughness, 0.3) * 0.3;
    let blurred = textureSampleLevel(dome_radiance, dome_sampler, dome_uv(direction), log2(max(texels, 1.0)));
    return mix(blurred.rgb * global(Globals_dome).rgb, dome_matte(direction), smoothstep(0.35, 0.8, roughness));
}
