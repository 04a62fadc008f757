// Finds the place on a curve that a station stands for.
//
// A shape's curves are one triangle strip, with two vertices at each station. A curve has a
// station at every step of its segments, and one of no width at each end, which parts it from
// its neighbours. Its table holds each curve's first station and first varying value, after the
// curve of every sixteenth station.

#include "render/primvars.wgsl"

struct Station {
    site: Site,
    // The weights of the control points in the tangent.
    slopes: vec4f,
    is_cap: bool,
}

// The columns weigh 1, t, t² and t³.
fn basis_matrix(basis: u32) -> mat4x4f {
    if basis == BEZIER {
        return mat4x4f(1, 0, 0, 0, -3, 3, 0, 0, 3, -6, 3, 0, -1, 3, -3, 1);
    }
    if basis == BSPLINE {
        return mat4x4f(1, 4, 1, 0, -3, 0, 3, 0, 3, -6, 3, 0, -1, 3, -3, 1) * (1.0 / 6.0);
    }
    return mat4x4f(0, 2, 0, 0, -1, 0, 1, 0, 2, -5, 4, -1, -1, 3, -3, 1) * 0.5;
}

// Beyond a pinned end lies the mirror image of the point before it.
fn with_phantoms(weights: vec4f, is_first: bool, is_last: bool) -> vec4f {
    return weights + vec4f(-1, 2, -1, 0) * (weights.x * f32(is_first)) + vec4f(0, -1, 2, -1) * (weights.w * f32(is_last));
}

fn station_at(index: u32, shape: ShapeRow, look: LookRow) -> Station {
    let curves = look.table + (look.first.vertices + 31u) / 32u;
    var curve = load_u32(look.table + index / 16u);
    var next = load_u32(curves + 2u * curve + 2u);
    while next <= index {
        curve++;
        next = load_u32(curves + 2u * curve + 2u);
    }
    let first = load_vec2u(curves + 2u * curve);
    let points = load_vec2u(shape.curve_starts + curve);
    let count = i32(points.y - points.x);

    let last_step = next - first.x - 3u;
    let step = clamp(index - first.x, 1u, last_step + 1u) - 1u;
    let segments = last_step / look.steps;
    let segment = min(step / look.steps, segments - 1u);
    let t = f32(step - segment * look.steps) / f32(look.steps);

    let basis = shape_basis(shape.flags);
    let wrap = shape_wrap(shape.flags);
    var start = i32(step) - 1;
    var weights = vec4f(0, 1, 0, 0);
    var slopes = vec4f(-1, 0, 1, 0);
    if basis != LINEAR {
        let is_first = wrap == PINNED && segment == 0u;
        let is_last = wrap == PINNED && segment == segments - 1u;
        let matrix = basis_matrix(basis);
        start = i32(select(segment, 3u * segment, basis == BEZIER)) - i32(wrap == PINNED);
        weights = with_phantoms(matrix * vec4f(1.0, t, t * t, t * t * t), is_first, is_last);
        // The chord gives a direction where control points coincide.
        slopes = with_phantoms(matrix * vec4f(0.0, 1.0, 2.0 * t, 3.0 * t * t) + vec4f(-1e-3, 0, 0, 1e-3), is_first, is_last);
    }

    var controls = start + vec4i(0, 1, 2, 3);
    var end = segment + 1u;
    if wrap == PERIODIC {
        controls = (controls + count) % count;
        end %= segments;
    }
    let vertex_mix = Mix(points.x + vec4u(clamp(controls, vec4i(0), vec4i(count - 1))), weights);
    let varying_mix = Mix(first.y + vec4u(segment, end, end, end), vec4f(1.0 - t, t, 0.0, 0.0));
    return Station(Site(curve, varying_mix, vertex_mix, true), slopes, index == first.x || index + 1u == next);
}
