// What the camera's rasterizer keeps for each sample: the optical depth of all its fragments, and
// the nearest few. Sums and maxima don't depend on order, so a frame has the same bits in every run.
//
// A sample's gate is the four words that every fragment reads, in one access:
//
//   0, 1  the key of the last layer
//   2     the optical depth in front of all meshes
//   3     the depth of the nearest mesh, negated if an edge runs through the sample
//
// Its other eight words are the first three layers, and for an edge the optical depth between the
// nearest mesh and the farthest, and the depth of that.
//
// Before strands are drawn, the same words hold their shadows on meshes: see `strands/receive.wgsl`.
//
// A key's low word is the thread that drew the fragment, and once it is shaded, its colour. The high
// word has 24 bits of depth, 7 of coverage, and one that says whether it is shaded. Nearer is greater.

#include "strands/frame.wgsl"

const LAYERS = 4u;
const GATE_WORDS = 4u;
const LAYER_WORDS = 8u;
// Samples are stored in squares of this side, so that a strand stays in few cache lines whichever way it runs.
const SAMPLE_TILE = 4u;

const SHADED = 1u;

// Optical depths are in fixed point. Past `OPAQUE`, a two-thousandth shows through, and adding stops.
const DEPTH_UNIT = 8192.0;
const OPAQUE = 62000u;

fn tiles_across() -> u32 {
    return (frame.size.x + SAMPLE_TILE - 1u) / SAMPLE_TILE;
}

fn tiles_down() -> u32 {
    return (frame.size.y + SAMPLE_TILE - 1u) / SAMPLE_TILE;
}

// See `strands/horizon.wgsl`.
fn horizon_address(tile: vec2u) -> u32 {
    return frame.horizons + tile.y * tiles_across() + tile.x;
}

fn sample_index(sample: vec2u) -> u32 {
    let tile = sample / SAMPLE_TILE;
    let within = sample % SAMPLE_TILE;
    return ((tile.y * tiles_across() + tile.x) * SAMPLE_TILE + within.y) * SAMPLE_TILE + within.x;
}

// It may lie beyond the picture.
fn sample_of(index: u32) -> vec2u {
    let tile = index / (SAMPLE_TILE * SAMPLE_TILE);
    let within = vec2u(index, index / SAMPLE_TILE) % SAMPLE_TILE;
    return vec2u(tile % tiles_across(), tile / tiles_across()) * SAMPLE_TILE + within;
}

fn gate_address(index: u32) -> u32 {
    return frame.gates + GATE_WORDS * index;
}

fn key_address(index: u32, layer: u32) -> u32 {
    return select(frame.layers + LAYER_WORDS * index + 2u * layer, gate_address(index), layer == LAYERS - 1u);
}

fn edge_address(index: u32) -> u32 {
    return frame.layers + LAYER_WORDS * index + 6u;
}

// The point at `depth` under a place in the picture, which is counted in samples.
fn unproject(place: vec2f, depth: f32) -> vec3f {
    let camera = load_View(scene.globals + Globals_camera);
    let rows = transpose(camera.clip);
    var origin = vec3f(0.0);
    if camera.source.w == 0.0 {
        let wanted = (place / vec2f(frame.size) - 0.5) * vec2f(2.0, -2.0) - vec2f(rows[0].w, rows[1].w);
        origin = unit(rows[0].xyz) * (wanted.x / length(rows[0].xyz)) + unit(rows[1].xyz) * (wanted.y / length(rows[1].xyz));
    }
    let direction = ray_through(place / f32(scene.scale));
    let plane = rows[2] - depth * rows[3];
    return origin - direction * (dot(plane, vec4f(origin, 1.0)) / dot(plane.xyz, direction));
}

// A depth is at most 1, so six bits of exponent hold all that matter, and leave 18 for the mantissa.
const LEAST_DEPTH_BITS = 0x20000000u;

fn depth_key(depth: f32) -> u32 {
    return ((max(bitcast<u32>(depth), LEAST_DEPTH_BITS) - LEAST_DEPTH_BITS) << 3u) & 0xffffff00u;
}

fn key_depth(high: u32) -> f32 {
    return bitcast<f32>((((high & 0xffffff00u) | 0x80u) >> 3u) + LEAST_DEPTH_BITS);
}

// It is never 0, which marks an empty layer.
fn coverage_key(alpha: f32) -> u32 {
    return u32(clamp(sqrt(alpha) * 127.0 + 0.5, 1.0, 127.0)) << 1u;
}

fn key_coverage(high: u32) -> f32 {
    let root = f32((high >> 1u) & 127u) / 127.0;
    return root * root;
}

// Nine bits for each channel, and an exponent that they share.
fn pack_color(color: vec3f) -> u32 {
    let exponent = clamp(floor(log2(max(max(color.r, color.g), max(color.b, 1e-9)) * 1.002)) + 17.0, 0.0, 31.0);
    let digits = vec3u(clamp(color * exp2(25.0 - exponent) + 0.5, vec3f(0.0), vec3f(511.0)));
    return digits.r | (digits.g << 9u) | (digits.b << 18u) | (u32(exponent) << 27u);
}

fn unpack_color(word: u32) -> vec3f {
    return vec3f((vec3u(word) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) * exp2(f32(word >> 27u) - 25.0);
}

// The strands of a sample, once they are shaded.
struct Covering {
    color: vec3f,
    // The share that they hide of the nearest mesh, and of the farthest.
    shares: vec2f,
    // The depths of those.
    depths: vec2f,
}

// The kept fragments that are nearer than `depth` are blended from front to back. If all are, they
// lend their mean colour to those that weren't kept.
fn covering_at(sample: vec2u, depth: f32) -> Covering {
    let index = sample_index(sample);
    let gate = load_aligned_vec4u(gate_address(index));
    let edge = load_vec2u(edge_address(index));
    let sums = min(vec2u(gate.z, gate.z + min(edge.x, OPAQUE)), vec2u(OPAQUE));
    var shares = select(1.0 - exp(-vec2f(sums) / DEPTH_UNIT), vec2f(1.0), sums == vec2u(OPAQUE));

    var blended = vec4f(0.0);
    var mean = vec4f(0.0);
    for (var layer = 0u; layer < LAYERS; layer++) {
        let key = load_vec2u(key_address(index, layer));
        if (key.y & SHADED) == 0u {
            break;
        }
        if key_depth(key.y) < depth {
            shares = vec2f(blended.a);
            break;
        }
        let color = vec4f(unpack_color(key.x), 1.0) * key_coverage(key.y);
        mean += color * (1.0 - blended.a * blended.a);
        blended += color * (1.0 - blended.a);
    }
    blended += mean * (max(shares.y - blended.a, 0.0) / max(mean.a, 1e-9));
    return Covering(blended.rgb / max(blended.a, 1e-9), shares, abs(bitcast<vec2f>(vec2u(gate.w, edge.y))));
}

// The share that the strands hide of a mesh at `depth`.
fn share_before(covering: Covering, depth: f32) -> f32 {
    let behind = (covering.depths.x - depth) / max(covering.depths.x - covering.depths.y, 1e-30);
    return mix(covering.shares.x, covering.shares.y, saturate(behind));
}
