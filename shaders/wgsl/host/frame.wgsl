// How the camera's samples relate to a host's image, which has its own depth and may be upside down.

#include "strands/frame.wgsl"

// It lies just before the globals.
#record aligned
struct HostFrame {
    // To texture coordinates with no jitter, in this frame and the one before.
    current: mat4x4f,
    previous: mat4x4f,
    // The host's depth is the camera's times the first, plus the second.
    depth: vec2f,
    motion_scale: vec2f,
    // The image's. A large shadow map has fewer samples than texels.
    size: vec2u,
    is_flipped: u32,
    solid_coverage: f32,
    // The rows of `scene.instances` and `scene.copies` in the frame before.
    previous_instances: u32,
    previous_instanced: u32,
    padding: vec2u,
}

fn host_field(field: u32) -> u32 {
    return scene.globals - HostFrame_WORDS + field;
}

fn to_host_depth(depth: f32) -> f32 {
    let line = load_vec2f(host_field(HostFrame_depth));
    return depth * line.x + line.y;
}

fn from_host_depth(depth: f32) -> f32 {
    let line = load_vec2f(host_field(HostFrame_depth));
    return saturate((depth - line.y) / line.x);
}

// From a sample to the host's pixel, or back.
fn flipped(pixel: vec2u) -> vec2u {
    let is_flipped = load_u32(host_field(HostFrame_is_flipped)) != 0u;
    return vec2u(pixel.x, select(pixel.y, frame.size.y - 1u - pixel.y, is_flipped));
}
