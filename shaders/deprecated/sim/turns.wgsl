// How each segment of each guide is turned from its style, between two frames: one thread a node.
//
// A turn is a quaternion in the hair's own space, whose squared length is the segment's stretch.

#include "runtime/jobs.wgsl"
#include "sim/common.wgsl"

#record
struct TurnsJob {
    // For the frames before and after: the state, and the matrix from the world's axes.
    states: vec2u,
    to_local: array<mat3x3f, 2>,
    phase: f32,
    turns: u32,
}

fn turn_in(state: Planes, to_local: mat3x3f, node: u32) -> vec4f {
    let styled = to_local * get_node(state, STYLED, node).xyz;
    let segment = to_local * get_node(state, SEGMENT, node).xyz;
    let turn = arc(styled, segment) * sqrt(length(segment) / length(styled));
    return select(NO_TURN, turn, is_finite(turn.xyz + turn.w) && any(turn != vec4f()));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_TurnsJob(job.row);
    let before = turn_in(Planes(row.states.x, job.count), row.to_local[0], job.index);
    let after = turn_in(Planes(row.states.y, job.count), row.to_local[1], job.index);

    let blend = mix(before, select(after, -after, dot(before, after) < 0.0), row.phase);
    let stretch = mix(dot(before, before), dot(after, after), row.phase);
    store_aligned_vec4f(row.turns + job.index * 4u, blend * sqrt(stretch / dot(blend, blend)));
}
