// Lines over a finished picture. Each is a thin quad with soft edges, drawn from the points that the
// scene's own shapes are drawn from.

#include "runtime/instance.wgsl"
#include "runtime/shape.wgsl"

struct Constants {
    // Rows of the matrix from the world's axes, about the camera, to clip space.
    across: vec4f,
    up: vec4f,
    forward: vec3f,
    near: f32,
    // The camera's position, split as an instance's is.
    eye_high: vec3f,
    far: f32,
    eye_low: vec3f,
    // The size of a pixel where clip space has w = 1.
    pixel: f32,
    size: vec2f,
    pixels_per_point: f32,
    is_orthographic: u32,
    shapes: u32,
    strokes: u32,
}

var<immediate> constants: Constants;

@group(1) @binding(0) var ids: texture_2d<u32>;

// In place of an address: the shape's own points, or the corners of the box around those.
const SHAPE_POINTS = 0u;
const BOX_CORNERS = 1u;

// Some lines of one instance.
#record
struct Stroke {
    instance: u32,
    // Two indices for each line.
    edges: u32,
    points: u32,
    // In sRGB.
    color: u32,
    // In points.
    width: f32,
    // The share of its opacity that a line keeps behind a surface.
    hidden: f32,
    // Lines that are shorter than this, in points, fade, so that a dense mesh shows between them.
    fading: f32,
}

struct Corner {
    @builtin(position) clip: vec4f,
    // The distance from the line's middle in pixels, times w; then w; then the depth.
    @location(0) place: vec3f,
    @location(1) @interpolate(flat) color: vec4f,
    // Half the width in pixels, and `Stroke::hidden`.
    @location(2) @interpolate(flat) style: vec2f,
}

fn point_of(stroke: Stroke, instance: InstanceRow, index: u32) -> vec3f {
    let shape = load_ShapeRow(constants.shapes + instance.shape * ShapeRow_WORDS);
    var point: vec3f;
    if stroke.points == BOX_CORNERS {
        let box = shape_bounds(shape);
        point = select(box.min, box.max, (vec3u(index) & vec3u(1, 2, 4)) != vec3u(0));
    } else {
        point = load_vec3f(select(stroke.points, shape.points, stroke.points == SHAPE_POINTS) + 3u * index);
    }
    return instance_axes(instance) * point + instance_offset(instance, constants.eye_high, constants.eye_low);
}

fn w_at(depth: f32) -> f32 {
    return select(depth, 1.0, constants.is_orthographic != 0u);
}

// In pixels from the picture's middle.
fn on_screen(point: vec3f, depth: f32) -> vec2f {
    let clip = vec2f(dot(constants.across, vec4f(point, 1.0)), dot(constants.up, vec4f(point, 1.0)));
    return clip / w_at(depth) * constants.size * 0.5;
}

fn linear_from_srgb(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color < vec3f(0.04045));
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) entry: u32) -> Corner {
    let stroke = load_Stroke(constants.strokes + entry * Stroke_WORDS);
    let instance = load_InstanceRow(stroke.instance);
    let edge = load_vec2u(stroke.edges + vertex / 6u * 2u);
    var first = point_of(stroke, instance, edge.x);
    var second = point_of(stroke, instance, edge.y);

    // The quad is made on the screen, so what lies behind the camera is cut off first.
    let whole = vec2f(dot(constants.forward, first), dot(constants.forward, second));
    let depths = max(whole, vec2f(constants.near));
    if all(whole < vec2f(constants.near)) {
        return Corner(vec4f(0.0, 0.0, -1.0, 1.0), vec3f(0.0), vec4f(0.0), vec2f(0.0));
    } else if whole.x < constants.near {
        first = mix(first, second, (constants.near - whole.x) / (whole.y - whole.x));
    } else if whole.y < constants.near {
        second = mix(second, first, (constants.near - whole.y) / (whole.x - whole.y));
    }
    let start = on_screen(first, depths.x);
    let end = on_screen(second, depths.y);
    // A line with no length is a dot.
    let along = select(vec2f(1.0, 0.0), normalize(end - start), distance(start, end) > 1e-3);

    // Bit n of each mask is for the nth corner of the two triangles.
    let is_end = ((0x32u >> (vertex % 6u)) & 1u) != 0u;
    let is_left = ((0x2cu >> (vertex % 6u)) & 1u) != 0u;
    let radius = 0.5 * max(stroke.width * constants.pixels_per_point, 1.0);
    let aside = select(-1.0, 1.0, is_left) * (radius + 0.5);
    let place = select(start - along * radius, end + along * radius, is_end) + vec2f(-along.y, along.x) * aside;

    let depth = select(depths.x, depths.y, is_end);
    let w = w_at(depth);
    let color = unpack4x8unorm(stroke.color);
    let faded = saturate((distance(start, end) + 1e-3) / (stroke.fading * constants.pixels_per_point + 1e-3));
    return Corner(
        vec4f(place * 2.0 / constants.size, 0.5, 1.0) * w,
        vec3f(aside * w, w, depth),
        vec4f(linear_from_srgb(color.rgb), color.a * faded),
        vec2f(radius, stroke.hidden),
    );
}

// The farthest surface at and beside a pixel, so that one seen at a slant doesn't hide its own edges.
fn surface_depth(pixel: vec2i) -> f32 {
    var farthest = -3e38;
    for (var index = 0; index < 5; index++) {
        let step = vec2i(i32(index == 1) - i32(index == 2), i32(index == 3) - i32(index == 4));
        let hit = textureLoad(ids, clamp(pixel + step, vec2i(0), vec2i(constants.size) - 1), 0);
        farthest = max(farthest, select(bitcast<f32>(hit.y), 3e38, hit.x == 0u));
    }
    return farthest;
}

@fragment
fn paint(in: Corner) -> @location(0) vec4f {
    let coverage = saturate(in.style.x + 0.5 - abs(in.place.x / in.place.y));
    // In the crease of a valley, all that surrounds a line is nearer than it.
    let slack = 2.0 * constants.pixel * in.place.y;
    let is_hidden = in.place.z - slack > surface_depth(vec2i(in.clip.xy));
    let shown = select(select(1.0, in.style.y, is_hidden), 0.0, in.place.z > constants.far);
    return vec4f(in.color.rgb, 1.0) * (in.color.a * coverage * shown);
}
