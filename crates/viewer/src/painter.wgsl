// egui's meshes. They blend in gamma space, as egui expects.

struct Constants {
    // From points to half the window.
    scale: vec2f,
    vertices: u32,
}

var<immediate> constants: Constants;

@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var smoothly: sampler;

#record
struct Vertex {
    position: vec2f,
    uv: vec2f,
    color: u32,
}

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let vertex = load_Vertex(constants.vertices + index * Vertex_WORDS);
    let clip = vertex.position * constants.scale - 1.0;
    return Corner(vec4f(clip.x, -clip.y, 0.0, 1.0), vertex.uv, unpack4x8unorm(vertex.color));
}

@fragment
fn paint(in: Corner) -> @location(0) vec4f {
    return textureSampleLevel(image, smoothly, in.uv, 0.0) * in.color;
}
