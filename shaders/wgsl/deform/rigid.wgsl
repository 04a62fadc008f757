// Quaternions, and matrices that lie in the heap.

const NO_TURN = vec4f(0.0, 0.0, 0.0, 1.0);

fn rotate(turn: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(turn.xyz, vector);
    return vector + turn.w * twice + cross(turn.xyz, twice);
}

// `second` after `first`.
fn compose(second: vec4f, first: vec4f) -> vec4f {
    let vector = second.w * first.xyz + first.w * second.xyz + cross(second.xyz, first.xyz);
    return vec4f(vector, second.w * first.w - dot(second.xyz, first.xyz));
}

// Of the two quaternions of a rotation, the one nearer `like`.
fn signed_like(turn: vec4f, like: vec4f) -> vec4f {
    return select(turn, -turn, dot(turn, like) < 0.0);
}

// The rotation that a sum of quaternions stands for.
fn to_turn(sum: vec4f) -> vec4f {
    let square = dot(sum, sum);
    return select(NO_TURN, sum * inverseSqrt(square), square > 1e-30);
}

// The rotation onto three orthonormal axes, from its largest component, which is never small.
fn turn_of_axes(x: vec3f, y: vec3f, z: vec3f) -> vec4f {
    var turn: vec4f;
    if z.z < 0.0 && x.x > y.y {
        turn = vec4f(1.0 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y);
    } else if z.z < 0.0 {
        turn = vec4f(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z);
    } else if x.x < -y.y {
        turn = vec4f(z.x + x.z, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x);
    } else {
        turn = vec4f(y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z);
    }
    return normalize(turn);
}

// An affine matrix is held as its three rows, and applied as `vec4f(point, 1.0) * rows`.
fn rows_of(turn: vec4f, shift: vec3f) -> mat3x4f {
    let x = rotate(turn, vec3f(1.0, 0.0, 0.0));
    let y = rotate(turn, vec3f(0.0, 1.0, 0.0));
    return transpose(mat4x3f(x, y, rotate(turn, vec3f(0.0, 0.0, 1.0)), shift));
}

fn load_rows(matrix: u32) -> mat3x4f {
    return mat3x4f(load_aligned_vec4f(matrix), load_aligned_vec4f(matrix + 4u), load_aligned_vec4f(matrix + 8u));
}

fn after(second: mat3x4f, first: mat3x4f) -> mat3x4f {
    return mat4x4f(first[0], first[1], first[2], vec4f(0.0, 0.0, 0.0, 1.0)) * second;
}

// Applies the rows at `matrix`. Null is the identity.
fn transform(matrix: u32, point: vec3f) -> vec3f {
    if matrix == 0u {
        return point;
    }
    return vec4f(point, 1.0) * load_rows(matrix);
}
