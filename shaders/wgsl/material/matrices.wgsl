// MaterialX's matrices. Its rows are the columns here, and one of 3×3 lies within the identity.

fn filled_matrix(x: vec4f) -> mat4x4f {
    return mat4x4f(x.xxxx, x.xxxx, x.xxxx, x.xxxx);
}

fn as_3x3(m: mat4x4f) -> mat4x4f {
    return mat4x4f(vec4f(m[0].xyz, 0.0), vec4f(m[1].xyz, 0.0), vec4f(m[2].xyz, 0.0), vec4f(0.0, 0.0, 0.0, 1.0));
}

// `select` takes no matrices.
fn select_matrix(otherwise: mat4x4f, then: mat4x4f, condition: bool) -> mat4x4f {
    if condition {
        return then;
    }
    return otherwise;
}

// Lengyel, "Foundations of Game Engine Development", volume 1, section 1.7. One with no inverse gives zero.
fn inverse_matrix(m: mat4x4f) -> mat4x4f {
    let s = cross(m[0].xyz, m[1].xyz);
    let t = cross(m[2].xyz, m[3].xyz);
    let u = m[0].xyz * m[1].w - m[1].xyz * m[0].w;
    let v = m[2].xyz * m[3].w - m[3].xyz * m[2].w;
    let rows = mat4x4f(
        vec4f(cross(m[1].xyz, v) + t * m[1].w, -dot(m[1].xyz, t)),
        vec4f(cross(v, m[0].xyz) - t * m[0].w, dot(m[0].xyz, t)),
        vec4f(cross(m[3].xyz, u) + s * m[3].w, -dot(m[3].xyz, s)),
        vec4f(cross(u, m[2].xyz) - s * m[2].w, dot(m[2].xyz, s)),
    );
    let volume = dot(s, v) + dot(t, u);
    return transpose(rows) * select(1.0 / volume, 0.0, volume == 0.0);
}

// A vector of `size` components, and then a 1 for the translation.
fn homogeneous(x: vec4f, size: u32) -> vec4f {
    return select(vec4f(vec4u(size) == vec4u(0u, 1u, 2u, 3u)), x, vec4u(size) > vec4u(0u, 1u, 2u, 3u));
}
