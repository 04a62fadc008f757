// Rotates each segment of each strand as its guides' are rotated, and keeps it out of obstacles.
// Rotating, unlike adding the guides' offsets, keeps a strand's length and its curls.
//
// A strand is one thread's, since each point hangs on the last. To read and write whole runs of
// memory all the same, a workgroup moves its strands' points through a tile, a few at a time.

#include "runtime/jobs.wgsl"
#include "sim/collide.wgsl"

#record
struct FollowJob {
    followers: u32,
    rotations: u32,
    input: u32,
    output: u32,
    strength: f32,
    // A further factor for each strand, or null.
    weights: u32,
    obstacles: u32,
    obstacle_count: u32,
    margin: f32,
}

#record aligned
struct Follower {
    point: u32,
    count: u32,
    strand: u32,
    // The weights of the second and third guides, 16 bits each.
    weights: u32,
    // Each guide's root among the nodes, and its segments in 10 bits: none if there is no guide.
    nodes: vec3u,
    segments: u32,
}

// As many as fit the 16 KiB of workgroup memory that every device has.
const TILE_POINTS = 4u;
const TILE_WORDS = TILE_POINTS * 3u;
// An odd stride spreads the threads over the memory's banks.
const TILE_STRIDE = TILE_WORDS + 1u;

var<workgroup> uninit_tile: array<f32, JOB_GROUP_SIZE * TILE_STRIDE>;
// The first word of each strand, and its number of words.
var<workgroup> spans: array<vec2u, JOB_GROUP_SIZE>;
var<workgroup> most_points: atomic<u32>;

// A guide's rotation at the position that matches segment `index` of a strand's `count`.
fn guide_rotation(rotations: u32, root: u32, segments: u32, index: u32, count: u32) -> vec4f {
    let first = rotations + (root + BUNDLE) * 4u;
    if segments == count {
        return load_aligned_vec4f(first + index * BUNDLE * 4u);
    }
    let position = clamp((f32(index) + 0.5) * f32(segments) / f32(count) - 0.5, 0.0, f32(segments - 1u));
    let before = load_aligned_vec4f(first + u32(position) * BUNDLE * 4u);
    let after = load_aligned_vec4f(first + min(u32(position) + 1u, segments - 1u) * BUNDLE * 4u);
    let blend = mix(before, after, fract(position));
    let stretch = mix(dot(before, before), dot(after, after), fract(position));
    return blend * sqrt(stretch / max(dot(blend, blend), 1e-12));
}

// What the guides add to a styled segment.
fn swing(rotations: u32, follower: Follower, strength: f32, index: u32, styled: vec3f) -> vec3f {
    let lesser = unpack2x16unorm(follower.weights);
    let weights = strength * vec3f(1.0 - lesser.x - lesser.y, lesser);
    let segments = (vec3u(follower.segments) >> vec3u(0, 10, 20)) & vec3u(1023);
    let a = guide_rotation(rotations, follower.nodes.x, segments.x, index, follower.count - 1u);
    let b = guide_rotation(rotations, follower.nodes.y, segments.y, index, follower.count - 1u);
    let c = guide_rotation(rotations, follower.nodes.z, segments.z, index, follower.count - 1u);

    let blend = IDENTITY_ROTATION * (1.0 - strength) + a * weights.x + b * weights.y + c * weights.z;
    // The squared length of a guide's quaternion is the stretch of its segment.
    let strain = dot(vec3f(dot(a, a), dot(b, b), dot(c, c)) - 1.0, weights);
    let offset = rotation_offset(blend * inverseSqrt(max(dot(blend, blend), 1e-12)), styled);
    return offset + (styled + offset) * strain;
}

// The index in the tile of the `slot`th word that the workgroup moves, and in the points; the
// latter is `UNSET` past a strand's end.
fn tile_word(slot: u32, first_point: u32) -> vec2u {
    let strand = slot / TILE_WORDS;
    let word = first_point * 3u + slot - strand * TILE_WORDS;
    let span = spans[strand];
    return vec2u(slot + strand, select(UNSET, span.x + word, word < span.y));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    let row = load_FollowJob(job.row);
    var follower: Follower;
    var strength = 0.0;
    if job.index < job.count {
        follower = load_Follower(row.followers + job.index * Follower_WORDS);
        strength = select(row.strength, 0.0, follower.segments == 0u);
        if row.weights != 0u {
            strength *= saturate(load_f32(row.weights + follower.strand));
        }
    }
    if lane == 0u {
        atomicStore(&most_points, 0u);
    }
    workgroupBarrier();
    spans[lane] = vec2u(follower.point, follower.count) * 3u;
    atomicMax(&most_points, follower.count);
    workgroupBarrier();

    let obstacles = Obstacles(row.obstacles, row.obstacle_count, row.margin);
    let end = atomicLoad(&most_points);
    var previous = vec3f();
    var offset = vec3f();
    for (var first = 0u; first < end; first += TILE_POINTS) {
        for (var part = 0u; part < TILE_WORDS; part++) {
            let word = tile_word(part * JOB_GROUP_SIZE + lane, first);
            uninit_tile[word.x] = load_f32(row.input + select(word.y, 0u, word.y == UNSET));
        }
        workgroupBarrier();

        for (var i = first; i < min(first + TILE_POINTS, follower.count); i++) {
            let at = lane * TILE_STRIDE + (i - first) * 3u;
            let styled = vec3f(uninit_tile[at], uninit_tile[at + 1u], uninit_tile[at + 2u]);
            if i > 0u && strength > 0.0 {
                let segment = styled - previous;
                let start = previous + offset;
                let swung = segment + swing(row.rotations, follower, strength, i - 1u, segment);
                offset += collide(obstacles, Start(start, start), swung, styled) - segment;
                uninit_tile[at] = styled.x + offset.x;
                uninit_tile[at + 1u] = styled.y + offset.y;
                uninit_tile[at + 2u] = styled.z + offset.z;
            }
            previous = styled;
        }
        workgroupBarrier();

        // Each thread stores the words that it loads next, so no barrier is needed between.
        for (var part = 0u; part < TILE_WORDS; part++) {
            let word = tile_word(part * JOB_GROUP_SIZE + lane, first);
            if word.y != UNSET {
                store_f32(row.output + word.y, uninit_tile[word.x]);
            }
        }
    }
}
