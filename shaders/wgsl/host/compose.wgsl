// Writes the samples into a host's images. These are draws, so that the images may have any format
// and number of samples. Each gives a depth, and the depth test chooses the samples that it reaches.

#include "host/frame.wgsl"
#include "strands/locate.wgsl"

struct Written {
    @location(0) value: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn is_empty(sample: vec2u) -> bool {
    return load_u32(key_address(sample_index(sample), 0u) + 1u) == 0u;
}

fn is_edge(sample: vec2u) -> bool {
    return load_f32(gate_address(sample_index(sample)) + 3u) < 0.0;
}

// At an edge this reaches the host's samples that lie behind the middle of the two surfaces, and
// elsewhere all of them.
@fragment
fn blend_over_far(@builtin(position) position: vec4f) -> Written {
    open_frame();
    let sample = flipped(vec2u(position.xy));
    if is_empty(sample) {
        discard;
    }
    let strands = covering_at(sample, 0.0);
    let depth = select(1.0, 0.5 * (strands.depths.x + strands.depths.y), is_edge(sample));
    return Written(vec4f(strands.color, 1.0) * strands.shares.y, to_host_depth(depth));
}

// The opposite test gives this the rest. Less hair lies in front of those, so an edge has no halo.
@fragment
fn blend_over_near(@builtin(position) position: vec4f) -> Written {
    open_frame();
    let sample = flipped(vec2u(position.xy));
    if is_empty(sample) || !is_edge(sample) {
        discard;
    }
    let strands = covering_at(sample, 0.0);
    let depth = 0.5 * (strands.depths.x + strands.depths.y);
    return Written(vec4f(strands.color, 1.0) * strands.shares.x, to_host_depth(depth));
}

// The key of the fragment that shows most, which stands for the sample in depth and in motion. The
// nearest may be a faint stray. It is zero where hair covers too little.
fn solid_key(sample: vec2u) -> vec2u {
    if is_empty(sample) || covering_at(sample, 0.0).shares.y < load_f32(host_field(HostFrame_solid_coverage)) {
        return vec2u(0u);
    }
    var best = vec2u(0u);
    var most = 0.0;
    var showing = 1.0;
    for (var layer = 0u; layer < LAYERS; layer++) {
        let key = load_vec2u(key_address(sample_index(sample), layer));
        let share = showing * key_coverage(key.y);
        best = select(best, key, share > most);
        most = max(most, share);
        showing -= share;
    }
    return best;
}

// It shares a pass with the blends, and blends nothing.
@fragment
fn write_depth(@builtin(position) position: vec4f) -> Written {
    open_frame();
    let key = solid_key(flipped(vec2u(position.xy)));
    if key.y == 0u {
        discard;
    }
    return Written(vec4f(0.0), to_host_depth(key_depth(key.y)));
}

fn previous_position(found: Located) -> vec3f {
    let is_instanced = found.row >= scene.instance_count;
    let table = load_u32(host_field(select(HostFrame_previous_instances, HostFrame_previous_instanced, is_instanced)));
    let slot = found.row - select(0u, scene.instance_count, is_instanced);
    let stroke = found.stroke;
    let local = four_vec3f(stroke.shape.previous_points, stroke.controls) * (stroke.basis * powers(found.t));
    return placed(load_InstanceRow(table + slot * InstanceRow_WORDS), local);
}

// It runs before shading, while the keys still name their threads.
@fragment
fn write_motion(@builtin(position) position: vec4f) -> Written {
    open_frame();
    let sample = flipped(vec2u(position.xy));
    let key = solid_key(sample);
    if key.y == 0u {
        discard;
    }
    let host = load_HostFrame(host_field(0u));
    let found = locate(key, sample);
    let now = host.current * vec4f(found.center, 1.0);
    let before = host.previous * vec4f(previous_position(found), 1.0);
    // What lay behind the eye was in no picture, so its vector leads out of this one.
    let motion = select(vec2f(2.0), before.xy / before.w - now.xy / now.w, before.w > 0.0);
    return Written(vec4f(motion * host.motion_scale, 0.0, 0.0), to_host_depth(key_depth(key.y)));
}

// Bayer's matrix of 4×4, from 0 to 1. The texels of any small square have levels that lie far apart.
fn dither(texel: vec2u) -> f32 {
    let mixed = texel.x ^ texel.y;
    let level = ((mixed & 1u) << 3u) | ((texel.y & 1u) << 2u) | (mixed & 2u) | ((texel.y & 2u) >> 1u);
    return (f32(level) + 0.5) / 16.0;
}

// For the samples of `host/cast.wgsl`.
@fragment
fn write_shadow(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    open_frame();
    let share = position.xy / vec2f(load_vec2u(host_field(HostFrame_size)));
    let sample = flipped(vec2u(share * vec2f(frame.size)));
    let words = load_vec2u(frame.gates + 2u * sample_index(sample));
    if 1.0 - exp(-f32(words.x) / DEPTH_UNIT) < dither(vec2u(position.xy)) {
        discard;
    }
    return to_host_depth(bitcast<f32>(words.y));
}
