// Takes the points out of a host's vertices, one thread for each.

#include "runtime/jobs.wgsl"

#record
struct HostPointsJob {
    // The vertices of two poses, each with the words from one vertex to the next.
    earlier: u32,
    earlier_stride: u32,
    later: u32,
    later_stride: u32,
    // How far to go from the later pose back to the earlier.
    share: f32,
    // What stands in for a point that is not finite.
    input: u32,
    output: u32,
}

fn point_of(job: HostPointsJob, vertices: u32, stride: u32, index: u32) -> vec3f {
    // The test reads bits, since a compiler may take every float to be finite.
    let bits = load_vec3u(vertices + stride * index);
    if any((bits & vec3u(0x7f800000u)) == vec3u(0x7f800000u)) {
        return load_vec3f(job.input + 3u * index);
    }
    return bitcast<vec3f>(bits);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index >= thread.count {
        return;
    }
    let job = load_HostPointsJob(thread.row);
    var point = point_of(job, job.later, job.later_stride, thread.index);
    if job.share > 0.0 {
        point += (point_of(job, job.earlier, job.earlier_stride, thread.index) - point) * job.share;
    }
    store_vec3f(job.output + 3u * thread.index, point);
}
