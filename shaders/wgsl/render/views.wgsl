// The views of lights, fitted to a box.

#include "render/rows.wgsl"

// The row of a clip matrix that runs from 0 to 1 along `back`, with room to spare.
fn depth_row(back: vec3f, range: vec2f, spare: f32) -> vec4f {
    return vec4f(back, spare - range.x) / (range.y - range.x + 2.0 * spare);
}

fn distant_view(source: vec4f, box: Bounds, everything: Bounds, size: f32) -> View {
    let axes = basis_around(source.xyz);
    let across = span(box, axes[0]);
    let down = span(box, axes[1]);
    // The margin holds the filter.
    let reach = max(max(across.y - across.x, down.y - down.x), 1e-12) * 0.52;
    let x = vec4f(axes[0], -0.5 * (across.x + across.y)) / reach;
    let y = vec4f(axes[1], -0.5 * (down.x + down.y)) / reach;
    let z = depth_row(axes[2], span(everything, axes[2]), 0.1 * reach);
    return View(transpose(mat4x4f(x, y, z, vec4f(0, 0, 0, 1))), source, 2.0 * reach / size, array<u32, 3>());
}

// One map can't surround a light, so this is the widest that it gets: 136 degrees.
const WIDEST_SLOPE = 2.5;

fn local_view(source: vec4f, box: Bounds, size: f32) -> View {
    let way = source.xyz - (box.min + box.max) * 0.5;
    let axes = basis_around(unit(way + vec3f(0.0, 1e-12, 0.0)));
    var slope = 1e-6;
    for (var corner = 0u; corner < 8u; corner++) {
        let local = (select(box.min, box.max, (vec3u(corner) & vec3u(1, 2, 4)) != vec3u(0)) - source.xyz) * axes;
        slope = max(slope, 1.04 * max(abs(local.x), abs(local.y)) / max(-local.z, 1e-12));
    }
    let near = 1e-3 * (length(way) + distance(box.min, box.max));
    return perspective_view(source, axes, min(slope, WIDEST_SLOPE), near, size);
}

// It looks down the negative of its third axis.
fn perspective_view(source: vec4f, axes: mat3x3f, slope: f32, near: f32, size: f32) -> View {
    let origin = source.xyz * axes;
    let x = vec4f(axes[0], -origin.x) / slope;
    let y = vec4f(axes[1], -origin.y) / slope;
    let rows = mat4x4f(x, y, vec4f(0.0, 0.0, 0.0, near), vec4f(-axes[2], origin.z));
    return View(transpose(rows), source, 2.0 * slope / size, array<u32, 3>());
}

fn slope_of(view: View, size: f32) -> f32 {
    return 0.5 * view.pixel * size;
}

// The widest cone, from its axis, that one map serves. It is no round number, so that rounding
// doesn't part the host and the device over a cone of 60 degrees.
const WIDEST_CONE_DEGREES = 61u;
const WIDEST_CONE = f32(WIDEST_CONE_DEGREES) * PI / 180.0;

// A view of a light that doesn't depend on where a box lies. What is inside the light casts no shadow.
fn view_along(light: LightRow, axis: vec3f, slope: f32, box: Bounds, size: f32) -> View {
    let near = max(light.radius, 1e-5 * distance(box.min, box.max) + 1e-12);
    return perspective_view(light.source, basis_around(-axis), slope, near, size);
}

// The sharper of a view of the box and, for a spot light, one of its cone.
fn lamp_view(light: LightRow, box: Bounds, size: f32) -> View {
    let of_box = local_view(light.source, box, size);
    // The margin holds the filter.
    let slope = 1.05 * tan(clamp(light.shaping.cone.y, 1e-4, WIDEST_CONE));
    if light.shaping.cone.y <= WIDEST_CONE && slope < slope_of(of_box, size) {
        return view_along(light, light.shaping.axis, slope, box, size);
    }
    return of_box;
}
