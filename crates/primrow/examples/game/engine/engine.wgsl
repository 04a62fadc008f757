// The engine's skinning, shadow map, lighting and temporal filter.

struct Pose {
    place: mat4x4f,
    joints: array<mat4x4f, 2>,
}

struct Instance {
    now: Pose,
    before: Pose,
    color: vec4f,
}

struct Frame {
    camera: mat4x4f,
    previous_camera: mat4x4f,
    from_sun: mat4x4f,
    sun_direction: vec3f,
    sun: vec3f,
    lamp_position: vec3f,
    lamp: vec3f,
    sky: vec3f,
    ground: vec4f,
    // How far the jitter has moved since the frame before, in pixels.
    jitter_step: vec2f,
    pictures: u32,
    vertex_count: u32,
    instances: array<Instance>,
}

struct RestVertex {
    position: vec3f,
    weight: f32,
    normal: vec3f,
}

// In its instance's space.
struct Vertex {
    @location(0) position: vec4f,
    @location(1) normal: vec4f,
    @location(2) previous: vec4f,
}

@group(0) @binding(0) var<storage> frame: Frame;
@group(0) @binding(1) var<storage> rest: array<RestVertex>;
@group(0) @binding(2) var<storage, read_write> skinned: array<Vertex>;
// Two pictures, which take turns.
@group(0) @binding(3) var<storage, read_write> history: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(5) var shadow_map: texture_2d<f32>;
@group(0) @binding(6) var color: texture_2d<f32>;
@group(0) @binding(7) var motion: texture_2d<f32>;

fn blended(pose: Pose, weight: f32) -> mat4x4f {
    return pose.joints[0] * (1.0 - weight) + pose.joints[1] * weight;
}

// The cofactors of a matrix keep a normal square to its surface.
fn transformed_normal(matrix: mat4x4f, normal: vec3f) -> vec3f {
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    return normalize(mat3x3f(cross(y, z), cross(z, x), cross(x, y)) * normal);
}

@compute @workgroup_size(64)
fn skin(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= frame.vertex_count {
        return;
    }
    let vertex = rest[id.x];
    let position = vec4f(vertex.position, 1.0);
    let now = blended(frame.instances[id.y].now, vertex.weight);
    let before = blended(frame.instances[id.y].before, vertex.weight);
    let normal = vec4f(transformed_normal(now, vertex.normal), 0.0);
    skinned[id.y * frame.vertex_count + id.x] = Vertex(now * position, normal, before * position);
}

@vertex
fn from_sun(vertex: Vertex, @builtin(instance_index) index: u32) -> @builtin(position) vec4f {
    return frame.from_sun * (frame.instances[index].now.place * vertex.position);
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) now: vec4f,
    @location(4) before: vec4f,
}

@vertex
fn from_camera(vertex: Vertex, @builtin(instance_index) index: u32) -> Surface {
    let instance = frame.instances[index];
    let position = instance.now.place * vertex.position;
    let normal = transformed_normal(instance.now.place, vertex.normal.xyz);
    let clip = frame.camera * position;
    let before = frame.previous_camera * (instance.before.place * vertex.previous);
    return Surface(clip, position.xyz, normal, instance.color.rgb, clip, before);
}

fn texture_coordinates(clip: vec4f) -> vec2f {
    return clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
}

// A box of 4×4 texels, which slides smoothly. It evens out the dither of hair's shadow exactly.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    let size = vec2f(textureDimensions(shadow_map));
    let clip = frame.from_sun * vec4f(position + normal * (20.0 / size.x), 1.0);
    let place = texture_coordinates(clip) * size - 2.0;
    if any(place < vec2f(0.0)) || any(place >= size - 5.0) {
        return 1.0;
    }
    var lit = 0.0;
    for (var tap = 0u; tap < 25u; tap++) {
        let offset = vec2u(tap % 5u, tap / 5u);
        let weights = saturate(2.5 - abs(vec2f(offset) - 1.5 - fract(place)));
        let caster = textureLoad(shadow_map, vec2u(place) + offset, 0).x;
        lit += weights.x * weights.y * step(caster, max(clip.z, 0.0));
    }
    return lit / 16.0;
}

struct Shaded {
    @location(0) color: vec4f,
    // To where the surface was, in texture coordinates and without the jitter.
    @location(1) motion: vec2f,
}

@fragment
fn shade(surface: Surface) -> Shaded {
    let normal = normalize(surface.normal);
    let to_lamp = frame.lamp_position - surface.position;
    let sun = frame.sun * saturate(-dot(normal, frame.sun_direction)) * sunlight(surface.position, normal);
    let lamp = frame.lamp * saturate(dot(normal, normalize(to_lamp))) / dot(to_lamp, to_lamp);
    let light = (sun + lamp) / 3.14159265 + mix(frame.ground.rgb, frame.sky, 0.5 + 0.5 * normal.y);

    let now = texture_coordinates(surface.now);
    let pixel = vec2f(dpdx(now.x), dpdy(now.y));
    let moved = texture_coordinates(surface.before) - now + frame.jitter_step * pixel;
    return Shaded(vec4f(surface.color * light, 1.0), moved);
}

fn remembered(pixel: vec2i, size: vec2i) -> vec3f {
    let at = clamp(pixel, vec2i(0), size - 1);
    return history[(i32(~frame.pictures & 1u) * size.y + at.y) * size.x + at.x].rgb;
}

@compute @workgroup_size(64)
fn filter_over_time(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2i(textureDimensions(color));
    let pixel = vec2i(id.xy);
    if pixel.x >= size.x {
        return;
    }
    var light = textureLoad(color, pixel, 0).rgb;
    if frame.pictures > 0u {
        // What is unlike every neighbour shows something that is no longer there.
        var least = light;
        var most = light;
        for (var tap = 0; tap < 9; tap++) {
            let near = textureLoad(color, clamp(pixel + vec2i(tap % 3, tap / 3) - 1, vec2i(0), size - 1), 0).rgb;
            least = min(least, near);
            most = max(most, near);
        }
        let place = vec2f(pixel) + textureLoad(motion, pixel, 0).xy * vec2f(size);
        let corner = vec2i(floor(place));
        let upper = mix(remembered(corner, size), remembered(corner + vec2i(1, 0), size), fract(place.x));
        let lower = mix(remembered(corner + vec2i(0, 1), size), remembered(corner + 1, size), fract(place.x));
        light = mix(clamp(mix(upper, lower, fract(place.y)), least, most), light, 0.3);
    }
    let index = pixel.y * size.x + pixel.x;
    history[i32(frame.pictures & 1u) * size.x * size.y + index] = vec4f(light, 1.0);
    pixels[index] = pack4x8unorm(vec4f(pow(1.0 - exp(-1.4 * light), vec3f(1.0 / 2.2)), 1.0));
}
