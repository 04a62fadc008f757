// The least that draws instances of one mesh: a transform, a colour and one matt light.

#include "runtime/instance.wgsl"

struct Constants {
    clip: mat4x4f,
    eye: vec3f,
    rows: u32,
    points: u32,
}

var<immediate> constants: Constants;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) color: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Corner {
    let row = load_InstanceRow(constants.rows + instance * InstanceRow_WORDS);
    let position = instance_axes(row) * load_vec3f(constants.points + 3u * index) + row.high - constants.eye;
    return Corner(constants.clip * vec4f(position, 1.0), position, row.color);
}

@fragment
fn shade(in: Corner) -> @location(0) vec4f {
    let normal = normalize(cross(dpdy(in.position), dpdx(in.position)));
    return vec4f(in.color * saturate(dot(normal, vec3f(0.36, 0.48, 0.8))), 1.0);
}
