// The surface around one point of a mesh. `fans` holds, for each point, the offset of its corners;
// and there, the points before and after each corner in its face.

// Scales before it squares, so that tiny and huge meshes work. Zero stays zero.
fn unit_or_zero(v: vec3f) -> vec3f {
    let size = max(max(abs(v.x), abs(v.y)), abs(v.z));
    if size > 1e-37 {
        return normalize(v / size);
    }
    return vec3f(0.0);
}

// The smooth normal of a right-handed mesh.
fn fan_normal(fans: u32, points: u32, point: u32) -> vec3f {
    let range = load_vec2u(fans + point);
    let centre = load_vec3f(points + 3u * point);
    var sum = vec3f(0.0);
    for (var corner = range.x; corner < range.y; corner += 2u) {
        let ends = 3u * load_vec2u(fans + corner);
        sum += cross(load_vec3f(points + ends.y) - centre, load_vec3f(points + ends.x) - centre);
    }
    return unit_or_zero(sum);
}

// Axes that rotate with the surface: along the first edge, across it, and the normal. The second is
// zero where the surface is degenerate.
fn fan_frame(fans: u32, points: u32, point: u32) -> mat3x3f {
    let normal = fan_normal(fans, points, point);
    var edge = vec3f(0.0);
    if any(normal != vec3f(0.0)) {
        let after = load_u32(fans + load_u32(fans + point) + 1u);
        edge = load_vec3f(points + 3u * after) - load_vec3f(points + 3u * point);
    }
    let across = unit_or_zero(cross(normal, edge));
    return mat3x3f(cross(across, normal), across, normal);
}
