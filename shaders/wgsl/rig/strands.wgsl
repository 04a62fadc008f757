// Scales each strand's length or widths by its weight, one thread for each point or width.

#include "rig/weight.wgsl"
#include "runtime/jobs.wgsl"

#record
struct StrandRow {
    input: u32,
    output: u32,
    // The strand of each point or width, and the first of each strand.
    owners: u32,
    starts: u32,
    weights: u32,
    scale: f32,
}

// How much a strand grows: 0 leaves it as it is.
fn growth(row: StrandRow, strand: u32) -> f32 {
    return (row.scale - 1.0) * saturate(weight_at(row.weights, strand));
}

@compute @workgroup_size(256)
fn lengths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_StrandRow(job.row);
    let strand = load_u32(row.owners + job.index);
    let point = load_vec3f(row.input + 3u * job.index);
    let root = load_vec3f(row.input + 3u * load_u32(row.starts + strand));
    let more = growth(row, strand);
    store_vec3f(row.output + 3u * job.index, select(root + (point - root) * (1.0 + more), point, more == 0.0));
}

@compute @workgroup_size(256)
fn widths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_StrandRow(job.row);
    let more = growth(row, load_u32(row.owners + job.index));
    store_f32(row.output + job.index, load_f32(row.input + job.index) * (1.0 + more));
}
