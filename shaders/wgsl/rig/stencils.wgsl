// Makes some points of one level of a subdivision surface, each a weighted sum.

#include "runtime/jobs.wgsl"

#record
struct StencilRow {
    // The first term of each point, and the terms: each a point and its weight.
    starts: u32,
    terms: u32,
    // The level before. A term from `source_count` up is a point that this level has already.
    source: u32,
    source_count: u32,
    output: u32,
    // Threads from `gap` up make the point that is `gap_length` further on.
    gap: u32,
    gap_length: u32,
    // The numbers in a value: 3 or 1.
    width: u32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_StencilRow(job.row);
    let point = job.index + select(0u, row.gap_length, job.index >= row.gap);
    let terms = load_vec2u(row.starts + point);

    var sum = vec3f(0.0);
    for (var index = terms.x; index < terms.y; index++) {
        let term = load_vec2u(row.terms + 2u * index);
        let address = select(row.output, row.source, term.x < row.source_count) + row.width * term.x;
        if row.width == 3u {
            sum += load_vec3f(address) * bitcast<f32>(term.y);
        } else {
            sum.x += load_f32(address) * bitcast<f32>(term.y);
        }
    }
    if row.width == 3u {
        store_vec3f(row.output + 3u * point, sum);
    } else {
        store_f32(row.output + point, sum.x);
    }
}
