// The released names of what `sim/common.wgsl` declares. That file includes this one.

const NO_TURN = vec4f(0, 0, 0, 1);

fn turn_offset(turn: vec4f, value: vec3f) -> vec3f {
    return rotation_offset(turn, value);
}
