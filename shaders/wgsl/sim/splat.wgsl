// Adds the last state of each guide to the grid of `sim/volume.wgsl`, one thread for each guide.

#include "runtime/jobs.wgsl"
#include "sim/frame.wgsl"
#include "sim/volume.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let frame = load_AdvanceJob(job.row);
    let dynamics = load_Dynamics(job.row + AdvanceJob_WORDS);
    let guide = load_Guide(frame.guides + job.index * Guide_WORDS);
    let before = Planes(frame.before, frame.nodes);

    var particle = root_particle(dynamics, before, guide.node);
    for (var i = 1u; i < guide.count; i++) {
        particle = next_particle(dynamics, before, guide.node + i * BUNDLE, frame.steps, particle);
        if is_usable_particle(particle) {
            splat_particle(dynamics, particle);
        }
    }
}
