// Makes strands from the guides at the corners of their triangles.

#include "deform/four.wgsl"
#include "runtime/jobs.wgsl"

#record
struct FillJob {
    // Each strand's three guides, and the weights of the last two in 16 bits each.
    // For `resample`, each guide's first point, and then the number of points.
    table: u32,
    input: u32,
    output: u32,
    // The points of each strand that is made.
    points: u32,
    // The points of them all.
    count: u32,
}

// Gives guides of different numbers of points the same number, one thread for each point.
@compute @workgroup_size(256)
fn resample(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_FillJob(job.row);
    let range = load_vec2u(row.table + job.index / row.points);
    let last = range.y - range.x - 1u;
    let position = f32(job.index % row.points) * (f32(last) / f32(row.points - 1u));
    let before = load_vec3f(row.input + (range.x + min(u32(position), last)) * 3u);
    let after = load_vec3f(row.input + (range.x + min(u32(position) + 1u, last)) * 3u);
    store_vec3f(row.output + job.index * 3u, mix(before, after, fract(position)));
}

// Past the last point it repeats that.
fn blend_point(row: FillJob, index: u32) -> vec3f {
    let point = min(index, row.count - 1u);
    let strand = point / row.points;
    let root = load_aligned_vec4u(row.table + strand * 4u);
    let at = row.input + (root.xyz * row.points + (point - strand * row.points)) * 3u;

    let a = load_vec3f(at.x);
    let weights = unpack2x16unorm(root.w);
    return a + (load_vec3f(at.y) - a) * weights.x + (load_vec3f(at.z) - a) * weights.y;
}

// One thread for four points.
@compute @workgroup_size(256)
fn blend(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_FillJob(job.row);
    let first = 4u * job.index;
    let four = mat4x3f(
        blend_point(row, first),
        blend_point(row, first + 1u),
        blend_point(row, first + 2u),
        blend_point(row, first + 3u),
    );
    _ = store_four(row.output, first, row.count, four);
}

// Blends a map's weight at each guide into one at each strand, with a thread for each strand.
@compute @workgroup_size(256)
fn weights(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_FillJob(job.row);
    let root = load_aligned_vec4u(row.table + job.index * 4u);
    let a = load_f32(row.input + root.x);
    let others = vec2f(load_f32(row.input + root.y), load_f32(row.input + root.z));
    store_f32(row.output + job.index, a + dot(others - a, unpack2x16unorm(root.w)));
}
