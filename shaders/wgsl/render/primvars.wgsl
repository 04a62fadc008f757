// Colours, opacities and the like, at one vertex of any kind of shape.

#include "render/material.wgsl"
#include "render/rows.wgsl"

// The elements of an array that make one value, and their weights.
struct Mix {
    indices: vec4u,
    weights: vec4f,
}

// Where a vertex lies among each kind of element.
struct Site {
    // The face or the curve.
    element: u32,
    varying_mix: Mix,
    vertex_mix: Mix,
    // Only a curve's vertex lies between elements.
    is_between: bool,
}

fn only(index: u32) -> Mix {
    return Mix(vec4u(index), vec4f(1.0, 0.0, 0.0, 0.0));
}

fn mix_of(site: Site, interpolation: u32) -> Mix {
    if interpolation == VERTEX {
        return site.vertex_mix;
    }
    if interpolation == VARYING || interpolation == FACE_VARYING {
        return site.varying_mix;
    }
    return only(select(0u, site.element, interpolation == UNIFORM));
}

fn read_f32(values: u32, site: Site, interpolation: u32) -> f32 {
    let blend = mix_of(site, interpolation);
    let at = values + blend.indices;
    if !site.is_between || interpolation <= UNIFORM {
        return load_f32(at.x);
    }
    return dot(vec4f(load_f32(at.x), load_f32(at.y), load_f32(at.z), load_f32(at.w)), blend.weights);
}

fn read_vec2f(values: u32, site: Site, interpolation: u32) -> vec2f {
    let blend = mix_of(site, interpolation);
    let at = values + 2u * blend.indices;
    if !site.is_between || interpolation <= UNIFORM {
        return load_vec2f(at.x);
    }
    return mat4x2f(load_vec2f(at.x), load_vec2f(at.y), load_vec2f(at.z), load_vec2f(at.w)) * blend.weights;
}

fn four_vec3f(values: u32, indices: vec4u) -> mat4x3f {
    let at = values + 3u * indices;
    return mat4x3f(load_vec3f(at.x), load_vec3f(at.y), load_vec3f(at.z), load_vec3f(at.w));
}

fn read_vec3f(values: u32, site: Site, interpolation: u32) -> vec3f {
    let blend = mix_of(site, interpolation);
    if !site.is_between || interpolation <= UNIFORM {
        return load_vec3f(values + 3u * blend.indices.x);
    }
    return four_vec3f(values, blend.indices) * blend.weights;
}

// The diffuse colour, before any texture. Pass it through `shown` once it is interpolated.
fn color_at(instance: InstanceRow, shape: ShapeRow, material: u32, site: Site) -> vec3f {
    if has(SHOW_WEIGHTS) && shape.weights != 0u {
        return weight_as_color(read_f32(shape.weights, site, weights_interpolation(shape.flags)));
    }
    let flags = material_flags(material);
    if (flags & READS_COLORS) != 0u && shape.colors != 0u {
        return read_vec3f(shape.colors, site, colors_interpolation(shape.flags));
    }
    if (flags & READS_TINT) != 0u {
        return instance.color;
    }
    return load_aligned_vec4f(material).rgb;
}

// The opacity, before any texture.
fn opacity_at(instance: InstanceRow, shape: ShapeRow, material: u32, site: Site) -> f32 {
    if (material_flags(material) & READS_OPACITY) == 0u {
        return load_f32(material + Inputs_opacity);
    }
    if shape.opacities != 0u {
        return read_f32(shape.opacities, site, opacities_interpolation(shape.flags));
    }
    return instance.opacity;
}

fn uv_at(shape: ShapeRow, site: Site) -> vec2f {
    if shape.uvs == 0u {
        return vec2f(0.0);
    }
    return read_vec2f(shape.uvs, site, uvs_interpolation(shape.flags));
}

// In the world's units.
fn width_at(instance: InstanceRow, shape: ShapeRow, site: Site) -> f32 {
    var width = 1.0;
    if shape.widths != 0u {
        width = max(read_f32(shape.widths, site, widths_interpolation(shape.flags)), 0.0);
    }
    return width * width_scale(instance);
}
