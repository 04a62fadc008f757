// Converts a state to steps of another length, one thread for each node. A state counts time in
// steps, so its velocities grow with their length, and its tensions with the square of that.

#include "runtime/jobs.wgsl"
#include "sim/common.wgsl"

#record
struct RetimeJob {
    state: u32,
    // The new length of a step, over the old one.
    ratio: f32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_RetimeJob(job.row);
    let state = Planes(row.state, job.count);
    let segment = get_node(state, SEGMENT, job.index);
    set_node(state, SEGMENT, job.index, vec4f(segment.xyz, segment.w * row.ratio * row.ratio));
    set_node(state, VELOCITY, job.index, get_node(state, VELOCITY, job.index) * row.ratio);
}
