// How the parts of a scalp that have hair have rotated since rest: first faces, then vertices.

#include "deform/rigid.wgsl"
#include "runtime/jobs.wgsl"

// A face is degenerate where the sine of its first corner's angle is less than this: the rounding
// of single precision would decide its frame.
const LEAST_SINE = 1e-6;

#record aligned
struct ScalpJob {
    points: u32,
    // A matrix that brings the points into the space of those at rest, or null.
    to_rest_space: u32,
    // The faces and vertices in use, and each vertex's faces, each with a weight.
    used_faces: u32,
    used_vertices: u32,
    around: u32,
    // The results, by the mesh's own numbering: a quaternion, zero for a degenerate face; a
    // quaternion and a position.
    faces: u32,
    vertices: u32,
    unused: u32,
}

#record aligned
struct UsedFace {
    corners: vec3u,
    face: u32,
    // The inverse of its frame at rest; zero if it is degenerate there.
    from_rest: vec4f,
}

#record aligned
struct UsedVertex {
    vertex: u32,
    // Its range of `around`.
    first: u32,
    end: u32,
    unused: u32,
}

fn point_of(job: ScalpJob, vertex: u32) -> vec3f {
    return transform(job.to_rest_space, load_vec3f(job.points + 3u * vertex));
}

// Scaling first keeps the square of a very long or very short edge in range.
fn direction(edge: vec3f) -> vec3f {
    let size = max(max(abs(edge.x), abs(edge.y)), abs(edge.z));
    return select(vec3f(0.0), normalize(edge / size), size > 1e-30);
}

@compute @workgroup_size(256)
fn faces(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index >= thread.count {
        return;
    }
    let job = load_ScalpJob(thread.row);
    let face = load_UsedFace(job.used_faces + UsedFace_WORDS * thread.index);

    let origin = point_of(job, face.corners.x);
    let z = direction(point_of(job, face.corners.z) - origin);
    let normal = cross(direction(point_of(job, face.corners.y) - origin), z);
    var rotation = vec4f(0.0);
    if length(normal) > LEAST_SINE {
        let y = normalize(normal);
        rotation = compose(rotation_of_axes(cross(y, z), y, z), face.from_rest);
    }
    store_aligned_vec4f(job.faces + 4u * face.face, rotation);
}

@compute @workgroup_size(256)
fn vertices(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index >= thread.count {
        return;
    }
    let job = load_ScalpJob(thread.row);
    let vertex = load_UsedVertex(job.used_vertices + UsedVertex_WORDS * thread.index);
    let position = point_of(job, vertex.vertex);

    // A quaternion and its negative are one rotation, but would cancel in a sum. So all take the
    // sign of the first face that is not degenerate.
    var sum = vec4f(0.0);
    var lowest = vec4f(0.0);
    for (var entry = vertex.first; entry < vertex.end; entry++) {
        let face = load_vec2u(job.around + 2u * entry);
        let rotation = load_aligned_vec4f(job.faces + 4u * face.x);
        lowest = select(lowest, rotation, all(lowest == vec4f(0.0)));
        sum += bitcast<f32>(face.y) * same_hemisphere(rotation, lowest);
    }
    let result = job.vertices + 8u * vertex.vertex;
    store_aligned_vec4f(result, normalize_rotation(sum));
    store_aligned_vec4f(result + 4u, vec4f(position, 0.0));
}
