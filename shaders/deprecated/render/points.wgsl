// Points, as discs that face the view and are shaded as spheres.
//
// They are one triangle strip: four vertices for a point's square, and two of no width at each end.

#include "render/blend.wgsl"
#include "render/first_map.wgsl"
#include "render/surface.wgsl"

// A point with a smaller radius, in pixels, is a square that fades to match its area.
const ROUND_FROM = 1.5;

struct Sprite {
    @builtin(position) @invariant clip: vec4f,
    // From the centre, in pixels.
    @location(0) offset: vec2f,
    // The centre, and the radius in pixels.
    @location(1) @interpolate(flat) sphere: vec4f,
    @location(2) @interpolate(flat) color: vec4f,
    // The texture coordinates, and the radius in the world.
    @location(3) @interpolate(flat) more: vec3f,
    // The row and the material.
    @location(4) @interpolate(flat) ids: vec2u,
}

@vertex
fn full(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> Sprite {
    let row = load_u32(scene.list + entry);
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let material = look_at(instance.shape).first.material;
    let site = Site(0u, only(index / 8u), only(index / 8u), false);

    let center = placed(instance, read_vec3f(shape.points, site, VERTEX));
    let view = load_View(scene.view);
    let pixel = view.pixel * max((view.clip * vec4f(center, 1.0)).w, 1e-12);
    let radius = 0.5 * width_at(instance, shape, site) / pixel;

    var color = vec4f(color_at(instance, shape, material, site), opacity_at(instance, shape, material, site));
    color.a = cut_out(color.a, load_f32(material + Inputs_threshold));
    var reach = radius + 1.0;
    if radius < ROUND_FROM {
        reach = max(radius, 0.5);
        color.a *= PI * radius * radius / (4.0 * reach * reach);
    }

    let station = index / 2u % 4u;
    let corner = vec2f(select(f32(index % 2u) * 2.0 - 1.0, 0.0, station % 3u == 0u), f32(station / 2u) * 2.0 - 1.0);
    let position = center + basis_around(unit(toward(view.source, center))) * vec3f(corner * (reach * pixel), 0.0);
    let more = vec3f(uv_at(shape, site), radius * pixel);
    return Sprite(view.clip * vec4f(position, 1.0), corner * reach, vec4f(center, radius), color, more, vec2u(row, material));
}

fn alpha_at(in: Sprite) -> f32 {
    return in.color.a * select(saturate(in.sphere.w - length(in.offset) + 0.5), 1.0, in.sphere.w < ROUND_FROM);
}

@fragment
fn cover(in: Sprite) -> Cover {
    return covering(alpha_at(in));
}

@fragment
fn occlude(in: Sprite) -> @builtin(sample_mask) u32 {
    return occluding(alpha_at(in), in.clip.xy, bitcast<u32>(in.sphere.z));
}

@fragment
fn gather(in: Sprite) -> @location(0) vec4f {
    let local = in.offset / max(max(in.sphere.w, ROUND_FROM), length(in.offset));
    let axes = basis_around(unit(toward(global(Globals_camera + View_source), in.sphere.xyz)));
    let normal = axes * vec3f(local, sqrt(saturate(1.0 - dot(local, local))));
    let position = in.sphere.xyz + normal * in.more.z;

    var inputs = load_Inputs(in.ids.y);
    inputs.diffuse = with_first_map(in.color.rgb, in.ids.y, in.more.xy);
    let shadow = key_light_share(Receiver(position, normal, 0.0));
    return vec4f(displayable(shade_surface(inputs, material_flags(in.ids.y), position, normal, shadow)), 1.0) * alpha_at(in);
}

@fragment
fn cast_shadow(in: Sprite) {
    if (occluding(alpha_at(in), in.clip.xy, bitcast<u32>(in.sphere.z)) & 1u) == 0u {
        discard;
    }
}

@fragment
fn identify(in: Sprite) -> @location(0) vec2u {
    if alpha_at(in) <= 0.5 * in.color.a {
        discard;
    }
    return identity(in.ids.x, in.sphere.xyz);
}
