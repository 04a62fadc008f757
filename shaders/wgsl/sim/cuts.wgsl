// Tells a cut, at which a whole groom is suddenly rotated or scaled, from fast motion.
//
// A strand alone can't tell: one that points along the axis hardly rotates. So every thread looks
// at the same triangle of three points that span the groom, and all come to the same answer.

#record
struct CutJob {
    // The triangle's corners, among the styled points.
    corners: vec3u,
    // How far an edge moves in a cut, as a share of the longest.
    least_change: f32,
    // 1 if the user has marked this frame.
    is_marked: u32,
}

// What a state keeps after its planes.
#record
struct Span {
    // Two edges of the triangle in the world's axes, and how they changed in the last frame.
    edges: array<vec3f, 2>,
    changes: array<vec3f, 2>,
    is_cut: u32,
}

fn longest_edge(a: vec3f, b: vec3f) -> f32 {
    return max(max(length(a), length(b)), distance(a, b));
}

fn first_span(job: CutJob, points: u32, to_world: mat3x3f) -> Span {
    let origin = load_vec3f(points + job.corners.x * 3u);
    let a = to_world * (load_vec3f(points + job.corners.y * 3u) - origin);
    let b = to_world * (load_vec3f(points + job.corners.z * 3u) - origin);
    return Span(array(a, b), array(vec3f(), vec3f()), 0u);
}

// `span` as it follows `before`.
fn next_span(job: CutJob, before: Span, span: Span) -> Span {
    let a = span.edges[0] - before.edges[0];
    let b = span.edges[1] - before.edges[1];
    let old_size = longest_edge(before.edges[0], before.edges[1]);
    let size = longest_edge(span.edges[0], span.edges[1]);
    let least = job.least_change * min(size, old_size);

    // A cut is both large and sudden. A steady spin is only large, and a shake only sudden.
    let suddenness = longest_edge(a - before.changes[0], b - before.changes[1]);
    let is_rotated = min(longest_edge(a, b), suddenness) > least;
    // Nothing grows as fast as it may rotate, so half as much counts.
    let is_scaled = min(abs(size - old_size), suddenness) > 0.5 * least;
    return Span(span.edges, array(a, b), u32(is_rotated || is_scaled) | job.is_marked);
}
