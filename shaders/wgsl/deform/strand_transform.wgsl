// The transform of one strand, from what `deform/scalp.wgsl` wrote.

#include "deform/rigid.wgsl"

const ON_QUAD = 0x80000000u;

#record aligned
struct HairJob {
    input: u32,
    output: u32,
    // Null if no box is wanted.
    bounds: u32,
    // A `Root` for each strand that has points, and one more whose `first_point` ends the last.
    roots: u32,
    // For each 32 points: the strands that start before them, and a bit for each that starts one.
    marks: u32,
    // What each workgroup takes.
    tiles: u32,
    targets: u32,
    // `hairProc:bindTransform`, or null.
    bind: u32,
    is_smooth: u32,
    unused: vec3u,
}

#record aligned
struct Root {
    corners: vec4u,
    // The anchor at rest.
    rest: vec3f,
    // With ON_QUAD, if the face is one.
    face: u32,
    uv: vec2f,
    target_index: u32,
    first_point: u32,
}

// One target of a groom.
#record aligned
struct TargetRow {
    faces: u32,
    vertices: u32,
    // A matrix into the space of the output, or null.
    to_output: u32,
    unused: u32,
}

// The rows of the matrix that takes a strand's points to the output.
fn strand_transform(job: HairJob, root: Root) -> mat3x4f {
    let scalp = load_TargetRow(job.targets + TargetRow_WORDS * root.target_index);
    let u = root.uv.x;
    let v = root.uv.y;
    let on_quad = vec4f((1.0 - u) * (1.0 - v), (1.0 - u) * v, u * v, u * (1.0 - v));
    let weights = select(vec4f(1.0 - u - v, u, v, 0.0), on_quad, root.face >= ON_QUAD);

    let corners = scalp.vertices + 8u * root.corners;
    let anchor = weights.x * load_aligned_vec4f(corners.x + 4u)
        + weights.y * load_aligned_vec4f(corners.y + 4u)
        + weights.z * load_aligned_vec4f(corners.z + 4u)
        + weights.w * load_aligned_vec4f(corners.w + 4u);

    var sum: vec4f;
    if job.is_smooth != 0u {
        let first = load_aligned_vec4f(corners.x);
        sum = weights.x * first
            + weights.y * same_hemisphere(load_aligned_vec4f(corners.y), first)
            + weights.z * same_hemisphere(load_aligned_vec4f(corners.z), first)
            + weights.w * same_hemisphere(load_aligned_vec4f(corners.w), first);
    } else {
        sum = load_aligned_vec4f(scalp.faces + 4u * (root.face & ~ON_QUAD));
    }
    let rotation = normalize_rotation(sum);
    // A point goes to anchor + rotation * (point - rest).
    var rows = rigid_rows(rotation, anchor.xyz - rotate_vector(rotation, root.rest));
    if job.bind != 0u {
        rows = after(rows, load_rows(job.bind));
    }
    if scalp.to_output != 0u {
        rows = after(load_rows(scalp.to_output), rows);
    }
    return rows;
}
