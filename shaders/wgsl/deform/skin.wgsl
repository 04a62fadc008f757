// Blend shapes and linear skinning, one thread for each point.

#include "deform/rigid.wgsl"
#include "runtime/jobs.wgsl"

#record aligned
struct SkinJob {
    input: u32,
    output: u32,
    // Null with no blend shapes. An offset is a vector, then its shape.
    offset_starts: u32,
    offsets: u32,
    shape_weights: u32,
    // An influence is a joint, then its weight.
    influences: u32,
    influence_count: u32,
    influence_stride: u32,
    // Three rows each.
    joints: u32,
    shift: vec3f,
}

fn blended(job: SkinJob, index: u32) -> vec3f {
    var point = load_vec3f(job.input + 3u * index);
    if job.offset_starts != 0u {
        let span = load_vec2u(job.offset_starts + index);
        for (var entry = span.x; entry < span.y; entry++) {
            let offset = load_aligned_vec4u(job.offsets + 4u * entry);
            point += bitcast<vec3f>(offset.xyz) * load_f32(job.shape_weights + offset.w);
        }
    }
    return point;
}

fn skinned(job: SkinJob, index: u32, point: vec3f) -> vec3f {
    var sum = vec3f(0.0);
    let first = job.influences + 2u * index * job.influence_stride;
    for (var entry = 0u; entry < job.influence_count; entry++) {
        let influence = load_vec2u(first + 2u * entry);
        sum += bitcast<f32>(influence.y) * transform(job.joints + 12u * influence.x, point);
    }
    return select(sum + job.shift, point, job.influence_count == 0u);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index < thread.count {
        let job = load_SkinJob(thread.row);
        let point = skinned(job, thread.index, blended(job, thread.index));
        store_vec3f(job.output + 3u * thread.index, point);
    }
}
