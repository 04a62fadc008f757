// The normals of deformed meshes, one thread for each.

#include "runtime/fan.wgsl"
#include "runtime/jobs.wgsl"

#record
struct NormalJob {
    points: u32,
    fans: u32,
    normals: u32,
    count: u32,
    // -1 for a left-handed mesh.
    side: f32,
    rest_points: u32,
    // Authored normals, to rotate. With none, smooth ones are worked out.
    rest_normals: u32,
    // The point that each rotates with, if not the one of its own index.
    anchors: u32,
}

fn turned(job: NormalJob, index: u32) -> vec3f {
    var point = index;
    if job.anchors != 0u {
        point = load_u32(job.anchors + index);
    }
    let normal = load_vec3f(job.rest_normals + 3u * index);
    let rest = fan_frame(job.fans, job.rest_points, point);
    let now = fan_frame(job.fans, job.points, point);
    if all(rest[1] == vec3f(0.0)) || all(now[1] == vec3f(0.0)) {
        return normal;
    }
    return now * (normal * rest);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    let job = load_NormalJob(thread.row);
    if thread.index >= job.count {
        return;
    }

    let address = job.normals + 3u * thread.index;
    if job.rest_normals == 0u {
        store_vec3f(address, job.side * fan_normal(job.fans, job.points, thread.index));
    } else {
        store_vec3f(address, turned(job, thread.index));
    }
}
