// Grows each job's box around its points.

#include "runtime/group_bounds.wgsl"
#include "runtime/jobs.wgsl"

const POINTS_PER_THREAD = 16u;

#record
struct Measure {
    points: u32,
    count: u32,
    bounds: u32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    let job = load_Measure(thread.row);

    // Neighbouring lanes read neighbouring points.
    let first = (thread.index - lane) * POINTS_PER_THREAD;
    let end = min(first + JOB_GROUP_SIZE * POINTS_PER_THREAD, job.count);
    var box = NO_BOUNDS;
    for (var index = first + lane; index < end; index += JOB_GROUP_SIZE) {
        box = with_point(box, load_vec3f(job.points + 3u * index));
    }
    grow_bounds_together(job.bounds, box, lane);
}
