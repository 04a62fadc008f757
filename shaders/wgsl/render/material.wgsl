// The inputs of a UsdPreviewSurface.

#record aligned
struct Inputs {
    diffuse: vec3f,
    opacity: f32,
    emissive: vec3f,
    occlusion: f32,
    specular: vec3f,
    metallic: f32,
    normal: vec3f,
    roughness: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    ior: f32,
    threshold: f32,
}

// Each word of the inputs is `bias + scale * texel`, where `source` is `4 * map + channel`.
#record
struct MaterialRow {
    bias: Inputs,
    flags: u32,
    maps: u32,
    padding: vec2u,
    scale: Inputs,
    source: array<u32, 20>,
    uv_transforms: array<mat3x2f, 6>,
}

// The diffuse colour is the shape's own colours, if it has any.
const READS_COLORS = 1u;
// Failing that, it is the row's.
const READS_TINT = 2u;
const READS_OPACITY = 4u;
const SPECULAR_WORKFLOW = 8u;
const HAS_NORMAL_MAP = 16u;
// Opacity dims highlights and emission too.
const PRESENCE = 32u;
// They show even where opacity is 0.
const KEEPS_HIGHLIGHTS = 64u;

// Blending weighs a fragment's light by its opacity, so clear glass keeps this much of that.
const LEAST_OPACITY = 0.002;

fn material_flags(material: u32) -> u32 {
    return load_u32(material + MaterialRow_flags);
}

fn uv_transform(material: u32, map: u32) -> mat3x2f {
    let address = material + MaterialRow_uv_transforms + 6u * map;
    return mat3x2f(load_vec2f(address), load_vec2f(address + 2u), load_vec2f(address + 4u));
}

// USD's images have their origin at the bottom.
fn read_map(map: texture_2d<f32>, wrap: sampler, transform: mat3x2f, uv: mat3x2f) -> vec4f {
    let flip = vec2f(1.0, -1.0);
    let place = transform * vec3f(uv[2], 1.0) * flip + vec2f(0.0, 1.0);
    return textureSampleGrad(map, wrap, place, transform * vec3f(uv[0], 0.0) * flip, transform * vec3f(uv[1], 0.0) * flip);
}

fn cut_out(opacity: f32, threshold: f32) -> f32 {
    return select(saturate(opacity), step(threshold, opacity), threshold > 0.0);
}

// The share of what lies behind that a surface hides.
fn preview_alpha(inputs: Inputs, flags: u32) -> f32 {
    let is_glass = (flags & KEEPS_HIGHLIGHTS) != 0u && inputs.threshold <= 0.0;
    return max(cut_out(inputs.opacity, inputs.threshold), select(0.0, LEAST_OPACITY, is_glass));
}

// What that multiplies the diffuse colour by, and then all of the surface's light.
fn opacity_shares(alpha: f32, flags: u32) -> vec2f {
    return select(vec2f(alpha, f32(alpha > 0.0)), vec2f(1.0, alpha), (flags & PRESENCE) != 0u);
}

// A weight is interpolated in place of a colour, so that one face can show the whole ramp.
const WEIGHT_MARK = -1e6;

fn weight_as_color(weight: f32) -> vec3f {
    return vec3f(weight, 0.0, WEIGHT_MARK);
}

fn is_weight(color: vec3f) -> bool {
    return color.z < 0.5 * WEIGHT_MARK;
}

// A colour as it is. A weight runs from blue at 0, through green and yellow, to red at 1.
fn shown(color: vec3f) -> vec3f {
    let place = saturate(color.x) * 4.0;
    let ramp = saturate(vec3f(place - 2.0, min(place, 4.0 - place), 2.0 - place));
    return select(color, 0.02 + 0.9 * ramp * ramp, is_weight(color));
}
