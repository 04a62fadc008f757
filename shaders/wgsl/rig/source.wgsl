// Converts each site's coordinate into a weight or a colour.

#include "runtime/jobs.wgsl"

#record aligned
struct SourceRow {
    coordinates: u32,
    output: u32,
    // 1 for a weight, 3 for a colour.
    output_width: u32,
    kind: u32,
    // The transform of the coordinates: a matrix by columns, and then a translation.
    turn: vec4f,
    shift: vec2f,
    gain: f32,
    bias: f32,
    // Segments, texels or values.
    data: u32,
    // The segments of each part of a ramp, or an image's width and height.
    size: vec2u,
    // The words of a texel or of a value.
    depth: u32,
    wrap: u32,
    channel: u32,
    padding: vec2u,
}

// A piece of a ramp: a cubic in `(position - origin) * scale`.
#record aligned
struct Segment {
    start: f32,
    end: f32,
    origin: f32,
    scale: f32,
    terms: vec4f,
}

const RAMP = 0u;
const PRIMVAR = 2u;

const REPEAT = 1u;
const MIRROR = 2u;
const BLACK = 3u;

const LUMINANCE = 0u;

// `part` is 0 for a weight, or which of red, green and blue.
fn segment_at(row: SourceRow, part: u32, position: f32) -> Segment {
    let segments = row.data + part * row.size.x * Segment_WORDS;
    var index = 0u;
    for (var last = row.size.x - 1u; index < last;) {
        let middle = (index + last) / 2u;
        if load_f32(segments + middle * Segment_WORDS + Segment_end) <= position {
            index = middle + 1u;
        } else {
            last = middle;
        }
    }
    return load_Segment(segments + index * Segment_WORDS);
}

fn value_in(segment: Segment, position: f32) -> f32 {
    let t = (position - segment.origin) * segment.scale;
    return segment.terms.x + t * (segment.terms.y + t * (segment.terms.z + t * segment.terms.w));
}

fn ramp(row: SourceRow, part: u32, position: f32) -> f32 {
    return value_in(segment_at(row, part, position), position);
}

fn texel(row: SourceRow, at: vec2i) -> vec4f {
    let size = vec2i(row.size);
    let inside = vec2u(clamp(select(at, (at + size) % size, row.wrap == REPEAT), vec2i(0), size - 1));
    let address = row.data + (inside.y * row.size.x + inside.x) * row.depth;
    if row.depth == 1u {
        return unpack4x8unorm(load_u32(address));
    }
    return vec4f(unpack2x16unorm(load_u32(address)), unpack2x16unorm(load_u32(address + 1u)));
}

// Unlike `mix`, this is exact where both ends are equal.
fn between(a: vec4f, b: vec4f, t: f32) -> vec4f {
    return a + (b - a) * t;
}

fn texture(row: SourceRow, uv: vec2f) -> vec4f {
    let position = vec2f(uv.x, 1.0 - uv.y) * vec2f(row.size) - 0.5;
    let corner = vec2i(floor(position));
    let share = position - floor(position);
    let top = between(texel(row, corner), texel(row, corner + vec2i(1, 0)), share.x);
    let bottom = between(texel(row, corner + vec2i(0, 1)), texel(row, corner + vec2i(1, 1)), share.x);
    return between(top, bottom, share.y);
}

fn primvar(row: SourceRow, site: u32) -> vec4f {
    let address = row.data + site * row.depth;
    switch row.depth {
        case 1u { return vec4f(vec3f(load_f32(address)), 1.0); }
        case 2u { return vec4f(load_vec2f(address), 0.0, 1.0); }
        case 3u { return vec4f(load_vec3f(address), 1.0); }
        default { return load_vec4f(address); }
    }
}

fn placed(row: SourceRow, coordinate: vec2f) -> vec2f {
    let uv = row.turn.xy * coordinate.x + row.turn.zw * coordinate.y + row.shift;
    if row.wrap == REPEAT {
        return uv - floor(uv);
    } else if row.wrap == MIRROR {
        return 1.0 - abs(uv - 2.0 * floor(uv / 2.0) - 1.0);
    }
    return uv;
}

fn color_at(row: SourceRow, site: u32) -> vec4f {
    if row.kind == PRIMVAR {
        return primvar(row, site);
    }
    let uv = placed(row, load_vec2f(row.coordinates + 2u * site));
    if row.wrap == BLACK && any(saturate(uv) != uv) {
        return vec4f(0.0);
    }
    if row.kind == RAMP {
        return vec4f(ramp(row, 0u, uv.x), ramp(row, 1u, uv.x), ramp(row, 2u, uv.x), 1.0);
    }
    return texture(row, saturate(uv));
}

// One site to a thread.
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_SourceRow(job.row);
    let color = color_at(row, job.index);
    if row.output_width == 3u {
        store_vec3f(row.output + 3u * job.index, color.rgb * row.gain + row.bias);
        return;
    }
    // Rec. 709's luminance, written about green so that grey is its own luminance exactly.
    var weight = color.g + 0.2126 * (color.r - color.g) + 0.0722 * (color.b - color.g);
    if row.channel != LUMINANCE {
        weight = color[row.channel - 1u];
    }
    store_f32(row.output + job.index, weight * row.gain + row.bias);
}

// The weights of a ramp, four sites to a thread. Neighbours nearly always share a segment.
@compute @workgroup_size(256)
fn ramp_weights(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_SourceRow(job.row);
    let a = load_aligned_vec4f(row.coordinates + 8u * job.index);
    let b = load_aligned_vec4f(row.coordinates + 8u * job.index + 4u);
    let at = vec4f(placed(row, a.xy).x, placed(row, a.zw).x, placed(row, b.xy).x, placed(row, b.zw).x);

    let first = segment_at(row, 0u, at.x);
    var values = vec4f(value_in(first, at.x), value_in(first, at.y), value_in(first, at.z), value_in(first, at.w));
    if any(at < vec4f(first.start)) || any(at >= vec4f(first.end)) {
        for (var site = 1u; site < 4u; site++) {
            values = select(values, vec4f(ramp(row, 0u, at[site])), vec4u(site) == vec4u(0u, 1u, 2u, 3u));
        }
    }
    if row.wrap == BLACK {
        values = select(values, vec4f(0.0), saturate(at) != at);
    }
    store_aligned_vec4f(row.output + 4u * job.index, values * row.gain + row.bias);
}
