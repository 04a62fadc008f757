// Finds a segment of a groom by its number, and evaluates it.
//
// Segments are numbered through the strands in a shuffled order, so that any prefix of them is a
// fair sample. A strand's place in that order is its rank.

#include "render/primvars.wgsl"
#include "strands/stops.wgsl"

#record aligned
struct GroomRow {
    // Those that have a segment.
    strands: u32,
    segments: u32,
    // What each strand has, if all are alike. Then no table is needed.
    points_each: u32,
    segments_each: u32,
    varying_each: u32,
    // Otherwise: for each rank, and then for the end, the first segment, the curve and the first
    // varying value.
    ranks: u32,
    // And the rank of every `SEGMENTS_PER_HINT`th segment, and then the last rank.
    hints: u32,
    padding: u32,
}

const SEGMENTS_PER_HINT = 64u;

// One segment of one strand.
struct Segment {
    rank: u32,
    curve: u32,
    // Its place among the strand's segments, and their number.
    index: u32,
    count: u32,
    first_point: u32,
    point_count: u32,
    first_varying: u32,
}

// A permutation of the numbers below `count`. Each step is one of the numbers below the next power
// of two, and repeating it until the result is in range keeps it one.
fn shuffled(rank: u32, count: u32) -> u32 {
    let bits = firstLeadingBit(max(count - 1u, 1u)) + 1u;
    let mask = 0xffffffffu >> (32u - bits);
    let shift = (bits + 1u) / 2u;
    var index = rank;
    loop {
        index = (index * 0x9e3779b1u + 0x7f4a7c15u) & mask;
        index = ((index ^ (index >> shift)) * 0x85ebca6bu) & mask;
        index = ((index ^ (index >> shift)) * 0xc2b2ae35u) & mask;
        index ^= index >> shift;
        continuing {
            break if index < count;
        }
    }
    return index;
}

fn segments_before(groom: GroomRow, rank: u32) -> u32 {
    if groom.ranks == 0u {
        return rank * groom.segments_each;
    }
    return load_u32(groom.ranks + 3u * rank);
}

fn segment_at(groom: GroomRow, shape: ShapeRow, number: u32) -> Segment {
    if groom.ranks == 0u {
        let rank = number / groom.segments_each;
        let curve = shuffled(rank, groom.strands);
        let index = number - rank * groom.segments_each;
        return Segment(rank, curve, index, groom.segments_each, curve * groom.points_each, groom.points_each, curve * groom.varying_each);
    }

    var range = load_vec2u(groom.hints + number / SEGMENTS_PER_HINT);
    while range.x < range.y {
        let middle = (range.x + range.y + 1u) / 2u;
        if load_u32(groom.ranks + 3u * middle) <= number {
            range.x = middle;
        } else {
            range.y = middle - 1u;
        }
    }
    let entry = load_vec4u(groom.ranks + 3u * range.x);
    let points = load_vec2u(shape.curve_starts + entry.y);
    return Segment(range.x, entry.y, number - entry.x, entry.w - entry.x, points.x, points.y - points.x, entry.z);
}

// The columns weigh 1, t, t² and t³. A linear segment runs from its second control point to its third.
fn basis_matrix(basis: u32) -> mat4x4f {
    if basis == LINEAR {
        return mat4x4f(0, 1, 0, 0, 0, -1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }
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

// A segment, with all that says how it looks.
struct Stroke {
    instance: InstanceRow,
    shape: ShapeRow,
    part: PartRow,
    strands: u32,
    segment: Segment,
    controls: vec4u,
    basis: mat4x4f,
    // Its position, as a polynomial in t.
    path: mat4x3f,
    // The address of its first stop, or null.
    stops: u32,
}

// The four points from `offset` after a segment's first control point.
fn control_points(shape: ShapeRow, segment: Segment, offset: i32) -> vec4u {
    let basis = shape_basis(shape.flags);
    let wrap = shape_wrap(shape.flags);
    let count = i32(segment.point_count);
    let first = i32(segment.index * select(1u, 3u, basis == BEZIER)) - i32(basis == LINEAR || wrap == PINNED);
    var indices = first + offset + vec4i(0, 1, 2, 3);
    if wrap == PERIODIC {
        indices = (indices + count) % count;
    }
    return segment.first_point + vec4u(clamp(indices, vec4i(0), vec4i(count - 1)));
}

fn stroke_at(row: u32, number: u32) -> Stroke {
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let look = look_at(instance.shape);
    let groom = load_GroomRow(look.table);
    let segment = segment_at(groom, shape, number);

    var basis = basis_matrix(shape_basis(shape.flags));
    if shape_wrap(shape.flags) == PINNED {
        let is_first = segment.index == 0u;
        let is_last = segment.index + 1u == segment.count;
        basis = mat4x4f(
            with_phantoms(basis[0], is_first, is_last),
            with_phantoms(basis[1], is_first, is_last),
            with_phantoms(basis[2], is_first, is_last),
            with_phantoms(basis[3], is_first, is_last),
        );
    }

    let controls = control_points(shape, segment, 0);
    let local = four_vec3f(shape.points, controls) * basis;
    let axes = instance_axes(instance);
    let path = mat4x3f(placed(instance, local[0]), axes * local[1], axes * local[2], axes * local[3]);
    var stops = stops_of(row);
    if stops != 0u {
        stops += number * (steps_between_stops(shape_kind(shape.flags) == POINTS) + 1u);
    }
    return Stroke(instance, shape, look.first, groom.strands, segment, controls, basis, path, stops);
}

fn is_point(stroke: Stroke) -> bool {
    return shape_kind(stroke.shape.flags) == POINTS;
}

fn powers(t: f32) -> vec4f {
    return vec4f(1.0, t, t * t, t * t * t);
}

fn slopes(t: f32) -> vec4f {
    return vec4f(0.0, 1.0, 2.0 * t, 3.0 * t * t);
}

fn position_at(stroke: Stroke, t: f32) -> vec3f {
    return stroke.path * powers(t);
}

fn velocity_at(stroke: Stroke, t: f32) -> vec3f {
    return stroke.path * slopes(t);
}

// The direction to shade with. That of a linear curve turns smoothly, or its highlight would show
// each segment.
fn tangent_at(stroke: Stroke, t: f32) -> vec3f {
    let chord = position_at(stroke, 1.0) - stroke.path[0];
    if shape_basis(stroke.shape.flags) == LINEAR {
        let beside = mix(unit(velocity_beside(stroke, 0.0)), unit(velocity_beside(stroke, 1.0)), t);
        return unit(1.001 * unit(chord) + beside);
    }
    // The chord gives a direction where control points coincide.
    return unit(velocity_at(stroke, t) + 1e-3 * chord);
}

// The way that the neighbouring segment runs at t = 0 or 1, where a linear or Bézier curve may have
// a corner.
fn velocity_beside(stroke: Stroke, t: f32) -> vec3f {
    let basis = shape_basis(stroke.shape.flags);
    if basis != LINEAR && basis != BEZIER {
        return velocity_at(stroke, t);
    }
    let offsets = select(vec2i(-1, 3), vec2i(0, 2), basis == LINEAR);
    let pair = stroke.shape.points + 3u * control_points(stroke.shape, stroke.segment, select(offsets.x, offsets.y, t > 0.0));
    return instance_axes(stroke.instance) * (load_vec3f(pair.y) - load_vec3f(pair.x));
}

fn site_at(stroke: Stroke, t: f32) -> Site {
    let segment = stroke.segment;
    let is_closing = shape_wrap(stroke.shape.flags) == PERIODIC && segment.index + 1u == segment.count;
    let next = select(segment.index + 1u, 0u, is_closing);
    let varying_mix = Mix(segment.first_varying + vec4u(segment.index, next, next, next), vec4f(1.0 - t, t, 0.0, 0.0));
    let vertex_mix = Mix(stroke.controls, stroke.basis * powers(t));
    return Site(select(segment.curve, 0u, is_point(stroke)), varying_mix, vertex_mix, !is_point(stroke));
}

// A primvar of single numbers, as a polynomial in t.
fn numbers_along(stroke: Stroke, values: u32, interpolation: u32) -> vec4f {
    let at = values + mix_of(site_at(stroke, 0.0), interpolation).indices;
    if interpolation <= UNIFORM || is_point(stroke) {
        return vec4f(load_f32(at.x), 0.0, 0.0, 0.0);
    }
    let numbers = vec4f(load_f32(at.x), load_f32(at.y), load_f32(at.z), load_f32(at.w));
    return select(vec4f(numbers.x, numbers.y - numbers.x, 0.0, 0.0), numbers * stroke.basis, interpolation == VERTEX);
}

// In the world's units. A cubic may overshoot into negative widths.
fn widths_along(stroke: Stroke) -> vec4f {
    var widths = powers(0.0) * stroke.shape.max_width;
    if stroke.shape.widths != 0u {
        widths = numbers_along(stroke, stroke.shape.widths, widths_interpolation(stroke.shape.flags));
    }
    return widths * width_scale(stroke.instance);
}

// Curves with no widths are lines, which the camera sees at least a pixel wide.
fn is_hairline(shape: ShapeRow) -> bool {
    return shape.widths == 0u && shape_kind(shape.flags) == CURVES;
}

fn is_flat_ribbon(shape: ShapeRow) -> bool {
    return shape.normals != 0u;
}

// In the object's space.
fn authored_normal(stroke: Stroke, t: f32) -> vec3f {
    return unit(read_vec3f(stroke.shape.normals, site_at(stroke, t), normals_interpolation(stroke.shape.flags)));
}

// The direction across a ribbon, in the world. It lies in the surface, so it transforms as points do.
fn ribbon_side(stroke: Stroke, t: f32) -> vec3f {
    let shape = stroke.shape;
    let path = four_vec3f(shape.points, stroke.controls) * stroke.basis;
    // The chord gives a direction where control points coincide.
    let velocity = path * slopes(t) + 1e-3 * (path[1] + path[2] + path[3]);
    return unit(instance_axes(stroke.instance) * cross(authored_normal(stroke, t), unit(velocity)));
}

// The share of its width that a ribbon shows to a view. It is negative from behind.
fn ribbon_facing(stroke: Stroke, t: f32, view: View) -> f32 {
    let across = cross(toward(view.source, position_at(stroke, t)), tangent_at(stroke, t));
    return dot(ribbon_side(stroke, t), unit(across));
}

// As `opacity_at`.
fn opacities_along(stroke: Stroke) -> vec4f {
    let material = stroke.part.material;
    if (material_flags(material) & READS_OPACITY) == 0u {
        return powers(0.0) * load_f32(material + Inputs_opacity);
    }
    if stroke.shape.opacities != 0u {
        return numbers_along(stroke, stroke.shape.opacities, opacities_interpolation(stroke.shape.flags));
    }
    return powers(0.0) * stroke.instance.opacity;
}

fn stroke_opacity(stroke: Stroke, t: f32) -> f32 {
    if stroke.stops != 0u {
        return between_stops(stroke.stops, is_point(stroke), t).opacity;
    }
    return dot(opacities_along(stroke), powers(t));
}

// What displacement does in the world. It moves a ribbon along its normal, by `xyz`, and adds `w` to
// the radius of a tube or a ball.
fn displacement_at(stroke: Stroke, t: f32) -> vec4f {
    if stroke.stops == 0u {
        return vec4f(0.0);
    }
    let height = between_stops(stroke.stops, is_point(stroke), t).height;
    if is_flat_ribbon(stroke.shape) {
        return vec4f(instance_axes(stroke.instance) * authored_normal(stroke, t) * height, 0.0);
    }
    return vec4f(0.0, 0.0, 0.0, height * width_scale(stroke.instance));
}

fn radius_at(stroke: Stroke, t: f32) -> f32 {
    return max(0.5 * dot(widths_along(stroke), powers(t)) + displacement_at(stroke, t).w, 0.0);
}
