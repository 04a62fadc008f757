// What the simulation's kernels share.

#include "sim/common_aliases.wgsl"

// Guides lie in bundles of this many, node by node, so that neighbouring threads read neighbouring
// words. Node `i` of a guide is `i * BUNDLE` after its root.
const BUNDLE = 32u;

// A state is planes of one `vec4f` for each node, in the world's axes. Nothing in it depends on
// where the hair is, so it is as precise far from the origin as near it.
//
// The styled segment that ends at the node, and its length. At a root: the root, from the origin
// of the hair's space, and the guide's length.
const STYLED = 0u;
// The simulated segment, and its tension over its length. At a root: the way down at the start, in
// the guide's own axes, and 1 after a teleport.
const SEGMENT = 1u;
// The node's last step, less the root's. At a root: the root's step.
const VELOCITY = 2u;

#record aligned
struct Guide {
    // Its root among the nodes, and among the prim's points.
    node: u32,
    point: u32,
    count: u32,
    strand: u32,
}

// One array of planes.
struct Planes {
    address: u32,
    nodes: u32,
}

fn get_node(planes: Planes, plane: u32, node: u32) -> vec4f {
    return load_aligned_vec4f(planes.address + (plane * planes.nodes + node) * 4u);
}

fn set_node(planes: Planes, plane: u32, node: u32, value: vec4f) {
    store_aligned_vec4f(planes.address + (plane * planes.nodes + node) * 4u, value);
}

// By the bits, since a compiler may take it that no float is NaN.
fn is_finite(value: vec3f) -> bool {
    return all((bitcast<vec3u>(value) & vec3u(0x7f800000u)) != vec3u(0x7f800000u));
}

fn unit_or(value: vec3f, otherwise: vec3f) -> vec3f {
    let square = dot(value, value);
    return select(otherwise, value * inverseSqrt(square), square > 1e-36);
}

fn any_across(direction: vec3f) -> vec3f {
    let other = select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(direction.x) > 0.5);
    return unit_or(cross(direction, other), other);
}

const IDENTITY_ROTATION = vec4f(0, 0, 0, 1);

// The unit quaternion of the least rotation from one direction to another.
fn arc(start: vec3f, end: vec3f) -> vec4f {
    let a = unit_or(start, vec3f());
    // A quaternion holds half of its angle, which is the angle to the bisector.
    let half = unit_or(a + unit_or(end, a), any_across(a));
    return select(vec4f(cross(a, half), dot(a, half)), IDENTITY_ROTATION, all(a == vec3f()));
}

// What a unit quaternion adds to a vector.
fn rotation_offset(rotation: vec4f, value: vec3f) -> vec3f {
    return 2.0 * cross(rotation.xyz, cross(rotation.xyz, value) + rotation.w * value);
}
