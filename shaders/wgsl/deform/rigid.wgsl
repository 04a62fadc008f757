// Quaternions, and matrices that lie in the heap.

#include "deform/rigid_aliases.wgsl"

const IDENTITY_ROTATION = vec4f(0.0, 0.0, 0.0, 1.0);

// The product q v q*, multiplied out for a unit quaternion.
fn rotate_vector(rotation: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(rotation.xyz, vector);
    return vector + rotation.w * twice + cross(rotation.xyz, twice);
}

// `second` after `first`.
fn compose(second: vec4f, first: vec4f) -> vec4f {
    let vector = second.w * first.xyz + first.w * second.xyz + cross(second.xyz, first.xyz);
    return vec4f(vector, second.w * first.w - dot(second.xyz, first.xyz));
}

// Of the two quaternions of a rotation, the one nearer `like`.
fn same_hemisphere(rotation: vec4f, like: vec4f) -> vec4f {
    return select(rotation, -rotation, dot(rotation, like) < 0.0);
}

// The rotation that a sum of quaternions stands for.
fn normalize_rotation(sum: vec4f) -> vec4f {
    let square = dot(sum, sum);
    return select(IDENTITY_ROTATION, sum * inverseSqrt(square), square > 1e-30);
}

// The rotation onto three orthonormal axes. Each branch divides by a component that can't be small
// there, after Day, "Converting a Rotation Matrix to a Quaternion" (2015).
fn rotation_of_axes(x: vec3f, y: vec3f, z: vec3f) -> vec4f {
    var rotation: vec4f;
    if z.z < 0.0 && x.x > y.y {
        rotation = vec4f(1.0 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y);
    } else if z.z < 0.0 {
        rotation = vec4f(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z);
    } else if x.x < -y.y {
        rotation = vec4f(z.x + x.z, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x);
    } else {
        rotation = vec4f(y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z);
    }
    return normalize(rotation);
}

// An affine matrix is held as its three rows, and applied as `vec4f(point, 1.0) * rows`.
fn rigid_rows(rotation: vec4f, translation: vec3f) -> mat3x4f {
    let x = rotate_vector(rotation, vec3f(1.0, 0.0, 0.0));
    let y = rotate_vector(rotation, vec3f(0.0, 1.0, 0.0));
    return transpose(mat4x3f(x, y, rotate_vector(rotation, vec3f(0.0, 0.0, 1.0)), translation));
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
