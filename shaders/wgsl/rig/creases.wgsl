// The normal at each corner of a creased mesh, from the faces on its own side of the creases.

#include "runtime/fan.wgsl"
#include "runtime/jobs.wgsl"

#record
struct CreaseRow {
    points: u32,
    // For each corner, the offset of its sector. There lie the sector's point, the offset of its
    // end, and the points before and after each of its corners.
    sectors: u32,
    normals: u32,
    // -1 for a left-handed mesh.
    side: f32,
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let row = load_CreaseRow(job.row);
    let start = load_u32(row.sectors + job.index);
    let sector = load_vec2u(row.sectors + start);
    let centre = load_vec3f(row.points + 3u * sector.x);
    var sum = vec3f(0.0);
    for (var corner = start + 2u; corner < sector.y; corner += 2u) {
        let ends = row.points + 3u * load_vec2u(row.sectors + corner);
        sum += cross(load_vec3f(ends.y) - centre, load_vec3f(ends.x) - centre);
    }
    store_vec3f(row.normals + 3u * job.index, row.side * unit_or_zero(sum));
}
