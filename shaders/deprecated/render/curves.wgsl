// Curves, as ribbons that face the view. One thinner than a pixel is widened, and fades to match.

#include "render/blend.wgsl"
#include "render/first_map.wgsl"
#include "render/hair.wgsl"
#include "render/spline.wgsl"

struct Ribbon {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(perspective, centroid) alpha: f32,
    @location(1) @interpolate(flat) seed: u32,
    @location(2) @interpolate(perspective, centroid) position: vec3f,
    @location(3) @interpolate(perspective, centroid) tangent: vec3f,
    @location(4) @interpolate(perspective, centroid) color: vec3f,
    // From -1 to 1 across the ribbon, and then its width in pixels.
    @location(5) @interpolate(perspective, centroid) across: vec2f,
    @location(6) @interpolate(perspective, centroid) uv: vec2f,
    // The row and the material.
    @location(7) @interpolate(flat) ids: vec2u,
}

@vertex
fn full(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> Ribbon {
    let row = load_u32(scene.list + entry);
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let look = look_at(instance.shape);
    let material = look.first.material;
    let station = station_at(index / 2u, shape, look);
    let site = station.site;

    let controls = four_vec3f(shape.points, site.vertex_mix.indices);
    let center = placed(instance, controls * site.vertex_mix.weights);
    let tangent = unit(instance_axes(instance) * (controls * station.slopes));
    let view = load_View(scene.view);
    let pixel = view.pixel * max((view.clip * vec4f(center, 1.0)).w, 1e-12);

    let width = width_at(instance, shape, site);
    let opacity = cut_out(opacity_at(instance, shape, material, site), load_f32(material + Inputs_threshold));
    let drawn = select(max(width, pixel), width * opacity, is_shadow_pass());
    let side = select(f32(index % 2u) * 2.0 - 1.0, 0.0, station.is_cap);
    let position = center + unit(cross(tangent, toward(view.source, center))) * (0.5 * side * drawn);

    return Ribbon(
        view.clip * vec4f(position, 1.0),
        opacity * width / max(width, pixel),
        hash(site.element + look.first.vertices),
        position,
        tangent,
        color_at(instance, shape, material, site),
        vec2f(side, width / pixel),
        uv_at(shape, site),
        vec2u(row, material),
    );
}

@fragment
fn cover(@location(0) @interpolate(perspective, centroid) alpha: f32) -> Cover {
    return covering(saturate(alpha));
}

@fragment
fn occlude(
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) alpha: f32,
    @location(1) @interpolate(flat) seed: u32,
) -> @builtin(sample_mask) u32 {
    // The depth tells instances apart.
    return occluding(saturate(alpha), clip.xy, seed + bitcast<u32>(clip.z));
}

@fragment
fn gather(in: Ribbon) -> @location(0) vec4f {
    let inputs = load_Inputs(in.ids.y);
    let tangent = unit(in.tangent);
    let side = unit(cross(tangent, toward(global(Globals_camera + View_source), in.position)));
    let thickness = smoothstep(1.5, 6.0, in.across.y);
    let across = clamp(in.across.x, -1.0, 1.0) * thickness;
    let normal = side * across + cross(side, tangent) * sqrt(1.0 - across * across);

    let color = saturate(with_first_map(in.color, in.ids.y, in.uv));
    let fiber = Fiber(in.position, tangent, normal, color, saturate(inputs.roughness), thickness, unpack4x8unorm(in.seed));
    return vec4f(displayable(shade_fiber(fiber, in.clip.xyz) + inputs.emissive), 1.0) * saturate(in.alpha);
}

@fragment
fn identify(in: Ribbon) -> @location(0) vec2u {
    if in.alpha <= 0.0 {
        discard;
    }
    return identity(in.ids.x, in.position);
}
