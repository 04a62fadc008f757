// The tangents of meshes, one thread for each vertex that the triangles index.

#include "runtime/fan.wgsl"
#include "runtime/jobs.wgsl"

#record
struct TangentJob {
    // For each vertex, the offset of its wedges and their number.
    table: u32,
    points: u32,
    // The point of each vertex, if those are corners.
    corner_points: u32,
    // Null for a flat mesh.
    normals: u32,
    // Null, or the index of each vertex's normal.
    normal_indices: u32,
    // 0 if one normal serves all, and else 1.
    normal_step: u32,
    // -1 for a left-handed mesh.
    side: f32,
    tangents: u32,
}

// A corner of a face, and how its two edges add up to the directions in which u and v grow.
#record
struct Wedge {
    before: u32,
    after: u32,
    u_shares: vec2f,
    v_shares: vec2f,
}

fn looked_up(indices: u32, index: u32) -> u32 {
    if indices == 0u {
        return index;
    }
    return load_u32(indices + index);
}

fn across(direction: vec3f, normal: vec3f) -> vec3f {
    return unit_or_zero(direction - normal * dot(normal, direction));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index >= thread.count {
        return;
    }
    let job = load_TangentJob(thread.row);
    let centre = load_vec3f(job.points + 3u * looked_up(job.corner_points, thread.index));
    var normal = vec3f(0.0);
    if job.normals != 0u {
        let index = looked_up(job.normal_indices, thread.index) * job.normal_step;
        normal = unit_or_zero(load_vec3f(job.normals + 3u * index));
    }

    // Each wedge counts by its angle, so the result doesn't depend on how faces are cut up.
    let wedges = load_vec2u(job.table + 2u * thread.index);
    var along_u = vec3f(0.0);
    var along_v = vec3f(0.0);
    var facing = vec3f(0.0);
    for (var index = 0u; index < wedges.y; index++) {
        let wedge = load_Wedge(job.table + wedges.x + index * Wedge_WORDS);
        let before = load_vec3f(job.points + 3u * wedge.before) - centre;
        let after = load_vec3f(job.points + 3u * wedge.after) - centre;
        let angle = acos(clamp(dot(unit_or_zero(before), unit_or_zero(after)), -1.0, 1.0));
        let edges = mat2x3f(before, after);
        along_u += angle * across(edges * wedge.u_shares, normal);
        along_v += angle * across(edges * wedge.v_shares, normal);
        facing += angle * job.side * unit_or_zero(cross(after, before));
    }
    if job.normals == 0u {
        normal = unit_or_zero(facing);
    }

    var tangent = across(along_u, normal);
    if all(tangent == vec3f(0.0)) {
        // Where the coordinates have no area, any direction in the surface will do.
        tangent = across(select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7), normal);
    }
    let sign = select(1.0, -1.0, dot(cross(normal, tangent), along_v) < 0.0);
    store_vec4f(job.tangents + 4u * thread.index, vec4f(tangent, sign));
}
