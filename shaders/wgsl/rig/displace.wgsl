// Moves each point along its normal, or by a vector of its own.

#include "rig/weight.wgsl"
#include "runtime/fan.wgsl"
#include "runtime/jobs.wgsl"

#record
struct DisplaceRow {
    input: u32,
    // A mesh's fans, which give the normal. With none, `vectors` gives the direction.
    fans: u32,
    vectors: u32,
    weights: u32,
    output: u32,
    amount: f32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_DisplaceRow(job.row);
    let point = load_vec3f(row.input + 3u * job.index);
    let distance = weight_at(row.weights, job.index) * row.amount;

    var step = vec3f(0.0);
    if distance != 0.0 && row.fans != 0u {
        step = fan_normal(row.fans, row.input, job.index) * distance;
    } else if distance != 0.0 {
        step = load_vec3f(row.vectors + 3u * job.index) * distance;
    }
    store_vec3f(row.output + 3u * job.index, select(point + step, point, step == vec3f(0.0)));
}
