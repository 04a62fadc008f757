// The engine's own shaders. They follow primrow.wgsl, which declares the heap and its rows.

struct Groom {
    instance: u32,
    shapes: u32,
}

var<immediate> groom: Groom;

const STRAND_VERTICES = 16.0;

// The camera looks down Z at this rectangle.
const CENTRE = vec2f(0.0, 1.5);
const HALF_SIZE = vec2f(6.0, 3.0);

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn project(@builtin(instance_index) strand: u32, @builtin(vertex_index) index: u32) -> Vertex {
    let instance = primrow_load_InstanceRow(groom.instance);
    let shape = primrow_load_ShapeRow(groom.shapes + instance.shape * PRIMROW_SHAPE_WORDS);
    let first = primrow_load_u32(shape.curve_starts + strand);
    let last = primrow_load_u32(shape.curve_starts + strand + 1u) - 1u;

    let along = f32(index) / (STRAND_VERTICES - 1.0);
    let point = primrow_load_vec3f(shape.points + 3u * (first + u32(along * f32(last - first))));
    let axes = mat3x3f(instance.x_axis, instance.y_axis, instance.z_axis);
    let world = axes * point + instance.high + instance.low;
    return Vertex(vec4f((world.xy - CENTRE) / HALF_SIZE, 0.5, 1.0), instance.color * (0.2 + along));
}

@fragment
fn shade(vertex: Vertex) -> @location(0) vec4f {
    return vec4f(vertex.color, 1.0);
}
