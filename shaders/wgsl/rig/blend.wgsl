// Moves each point toward the target's. A workgroup sweeps a tile of points.

#include "rig/weight.wgsl"
#include "runtime/group_bounds.wgsl"
#include "runtime/jobs.wgsl"

const POINTS_PER_THREAD = 16u;

#record aligned
struct BlendRow {
    input: u32,
    goal: u32,
    weights: u32,
    output: u32,
    // Null if no box is wanted.
    bounds: u32,
    count: u32,
    envelope: f32,
    unused: u32,
}

fn blended(row: BlendRow, index: u32) -> vec3f {
    let point = load_vec3f(row.input + 3u * index);
    let goal = load_vec3f(row.goal + 3u * index);
    let share = weight_at(row.weights, index) * row.envelope;
    return select(point + (goal - point) * share, point, share == 0.0);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.count == 0u {
        return;
    }
    let row = load_BlendRow(job.row);
    let first = (job.index - lane) * POINTS_PER_THREAD;
    let end = min(first + JOB_GROUP_SIZE * POINTS_PER_THREAD, row.count);

    var box = NO_BOUNDS;
    for (var index = first + lane; index < end; index += JOB_GROUP_SIZE) {
        let point = blended(row, index);
        store_vec3f(row.output + 3u * index, point);
        box = with_point(box, point);
    }
    if row.bounds != 0u {
        grow_bounds_together(row.bounds, box, lane);
    }
}
