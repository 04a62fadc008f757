// Meshes. Those with no texture and no transparency have entry points of their own, which do less.

#include "render/blend.wgsl"
#include "render/clipping.wgsl"
#include "render/maps.wgsl"
#include "render/surface.wgsl"
#include "strands/samples.wgsl"

// A material's address leaves its two lowest bits free.
const MIRRORED = 1u;
const DOUBLE_SIDED = 2u;

struct Plain {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) material: u32,
    // Zero for flat shading.
    @location(2) normal: vec3f,
    @location(3) color: vec3f,
    @location(4) @interpolate(flat) row: u32,
}

struct Full {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) material: u32,
    @location(2) normal: vec3f,
    @location(3) color: vec4f,
    @location(4) uv: vec2f,
    @location(5) @interpolate(flat) row: u32,
}

fn corner_site(shape: ShapeRow, look: LookRow, index: u32) -> Site {
    let corner = index & ((1u << look.shift) - 1u);
    var site = Site(0u, only(corner), only(corner), false);
    if shape.corner_points != 0u {
        site.element = load_u32(shape.corner_faces + corner);
        site.vertex_mix = only(load_u32(shape.corner_points + corner));
    }
    return site;
}

fn vertex_at(index: u32, entry: u32) -> Full {
    let row = load_u32(scene.list + entry);
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let look = look_at(instance.shape);
    let material = part_at(look, index >> look.shift).material;

    let site = corner_site(shape, look, index);
    let position = placed(instance, read_vec3f(shape.points, site, VERTEX));

    let axes = instance_axes(instance);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let is_mirrored = dot(axes[0], cofactors[0]) < 0.0;
    var normal = vec3f(0.0);
    if shape.normals != 0u {
        normal = unit(cofactors * read_vec3f(shape.normals, site, normals_interpolation(shape.flags)));
        normal = select(normal, -normal, is_mirrored);
    }

    let sides = select(0u, MIRRORED, is_mirrored) | select(0u, DOUBLE_SIDED, shape_is_double_sided(shape.flags));
    let color = vec4f(color_at(instance, shape, material, site), opacity_at(instance, shape, material, site));
    let clip = load_View(scene.view).clip * vec4f(position, 1.0);
    return Full(clip, position, material | sides, normal, color, uv_at(shape, site), row);
}

@vertex
fn outline(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> @builtin(position) @invariant vec4f {
    return vertex_at(index, entry).clip;
}

@vertex
fn plain(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> Plain {
    let vertex = vertex_at(index, entry);
    return Plain(vertex.clip, vertex.position, vertex.material, vertex.normal, vertex.color.rgb, vertex.row);
}

@vertex
fn full(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> Full {
    return vertex_at(index, entry);
}

// As in Storm, the back of a single-sided mesh shows, but is lit as its front is.
fn shading_normal(normal: vec3f, steps: mat2x3f, sides: u32, winds_front: bool) -> vec3f {
    let is_back = winds_front == ((sides & MIRRORED) != 0u);
    let is_double = (sides & DOUBLE_SIDED) != 0u;
    if all(normal == vec3f(0.0)) {
        return unit(cross(unit(steps[1]), unit(steps[0]))) * select(1.0, -1.0, is_back && !is_double);
    }
    return unit(normal) * select(1.0, -1.0, is_back && is_double);
}

// What `strands/receive.wgsl` found for an opaque fragment.
fn received(fragment: vec3f) -> Occlusion {
    if !has(STRAND_SHADOWS) {
        return Occlusion();
    }
    open_frame();
    let index = sample_index(vec2u(fragment.xy));
    let gate = load_aligned_vec4u(gate_address(index));
    let is_far = gate.x != 0u && fragment.z < bitcast<f32>(gate.x);
    return Occlusion(select(gate.y, gate.z, is_far), load_aligned_vec4u(key_address(index, 2u * u32(is_far))));
}

@fragment
fn shade_plain(in: Plain, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return plain_color(in, winds_front);
}

@fragment
fn shade_plain_basic(in: Plain, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    assume_basic_lighting();
    return plain_color(in, winds_front);
}

fn plain_color(in: Plain, winds_front: bool) -> vec4f {
    let normal = shading_normal(in.normal, mat2x3f(dpdx(in.position), dpdy(in.position)), in.material, winds_front);
    open_links(in.row);
    var inputs = load_Inputs(in.material & ~3u);
    inputs.diffuse = shown(in.color);
    let shadow = key_light_share(Receiver(in.position, normal, 0.0));
    let flags = material_flags(in.material & ~3u);
    return vec4f(displayable(shade_occluded_surface(inputs, flags, in.position, normal, shadow, received(in.clip.xyz))), 1.0);
}

fn uv_frame(in: Full) -> mat3x2f {
    return mat3x2f(dpdx(in.uv), dpdy(in.uv), in.uv);
}

fn inputs_at(in: Full, uv: mat3x2f) -> Inputs {
    let material = in.material & ~3u;
    var inputs = load_Inputs(material);
    inputs.diffuse = in.color.rgb;
    inputs.opacity = in.color.a;
    read_maps(material, uv, load_u32(material + MaterialRow_maps));
    inputs = with_maps(inputs, material);
    inputs.diffuse = select(inputs.diffuse, shown(in.color.rgb), is_weight(in.color.rgb));
    inputs.opacity = select(preview_alpha(inputs, material_flags(material)), 0.0, is_clipped(in.position));
    return inputs;
}

fn alpha_at(in: Full) -> f32 {
    return inputs_at(in, uv_frame(in)).opacity;
}

// Premultiplied.
fn shade_full(in: Full, winds_front: bool, steps: mat2x3f, uv: mat3x2f, strands: Occlusion) -> vec4f {
    open_links(in.row);
    var inputs = inputs_at(in, uv);
    let material = in.material & ~3u;
    let flags = material_flags(material);
    let shares = opacity_shares(inputs.opacity, flags);
    inputs.diffuse *= shares.x;

    var normal = shading_normal(in.normal, steps, in.material, winds_front);
    let shadow = key_light_share(Receiver(in.position, normal, 0.0));
    if (flags & HAS_NORMAL_MAP) != 0u {
        normal = bent(normal, inputs.normal, material, steps, uv);
    }
    let color = displayable(shade_occluded_surface(inputs, flags, in.position, normal, shadow, strands));
    return vec4f(color * shares.y, inputs.opacity);
}

@fragment
fn shade_textured(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    let steps = mat2x3f(dpdx(in.position), dpdy(in.position));
    let uv = uv_frame(in);
    return shade_full(in, winds_front, steps, uv, received(in.clip.xyz));
}

@fragment
fn shade_textured_basic(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    assume_basic_lighting();
    let steps = mat2x3f(dpdx(in.position), dpdy(in.position));
    let uv = uv_frame(in);
    return shade_full(in, winds_front, steps, uv, received(in.clip.xyz));
}

// For a transparent mesh in a scene with no strands.
@fragment
fn gather(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return shade_full(in, winds_front, mat2x3f(dpdx(in.position), dpdy(in.position)), uv_frame(in), Occlusion());
}

@fragment
fn gather_basic(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    assume_basic_lighting();
    return shade_full(in, winds_front, mat2x3f(dpdx(in.position), dpdy(in.position)), uv_frame(in), Occlusion());
}

// What strands hide from a transparent fragment.
fn strands_around(position: vec3f) -> Occlusion {
    open_frame();
    if has(STRAND_SHADOWS) {
        return rough_occlusion_at(position);
    }
    return Occlusion();
}

// A transparent fragment goes over a picture that holds all strands, so it puts back those in front of it.
fn behind_strands(own: vec4f, fragment: vec3f) -> vec4f {
    let strands = covering_at(vec2u(fragment.xy), fragment.z);
    return vec4f(mix(own.rgb, strands.color * own.a, share_before(strands, fragment.z)), own.a);
}

@fragment
fn gather_among_strands(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return among_strands(in, winds_front);
}

@fragment
fn gather_among_strands_basic(in: Full, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    assume_basic_lighting();
    return among_strands(in, winds_front);
}

fn among_strands(in: Full, winds_front: bool) -> vec4f {
    let steps = mat2x3f(dpdx(in.position), dpdy(in.position));
    let uv = uv_frame(in);
    return behind_strands(shade_full(in, winds_front, steps, uv, strands_around(in.position)), in.clip.xyz);
}

@fragment
fn cover(in: Full) -> Cover {
    return covering(alpha_at(in));
}

@fragment
fn occlude(in: Full) -> @builtin(sample_mask) u32 {
    return occluding(alpha_at(in), in.clip.xy, bitcast<u32>(in.clip.z));
}

// An ordered dither, which the shadow's filter smooths.
fn shadow_dither(fragment: vec2f) -> f32 {
    let texel = vec2u(fragment) & vec2u(1u);
    return (f32((texel.x ^ texel.y) * 2u + texel.y) + 0.5) / 4.0;
}

@fragment
fn cast_shadow(in: Full) {
    if alpha_at(in) <= shadow_dither(in.clip.xy) {
        discard;
    }
}

@fragment
fn identify_opaque(in: Full) -> @location(0) vec2u {
    return identity(in.row, in.position);
}

@fragment
fn identify(in: Full) -> @location(0) vec2u {
    if alpha_at(in) < FAINTEST {
        discard;
    }
    return identity(in.row, in.position);
}
