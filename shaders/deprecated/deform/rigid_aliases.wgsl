// The released names of what `deform/rigid.wgsl` declares. That file includes this one.

const NO_TURN = vec4f(0.0, 0.0, 0.0, 1.0);

fn rotate(turn: vec4f, vector: vec3f) -> vec3f {
    return rotate_vector(turn, vector);
}

fn signed_like(turn: vec4f, like: vec4f) -> vec4f {
    return same_hemisphere(turn, like);
}

fn to_turn(sum: vec4f) -> vec4f {
    return normalize_rotation(sum);
}

fn turn_of_axes(x: vec3f, y: vec3f, z: vec3f) -> vec4f {
    return rotation_of_axes(x, y, z);
}

fn rows_of(turn: vec4f, shift: vec3f) -> mat3x4f {
    return rigid_rows(turn, shift);
}
