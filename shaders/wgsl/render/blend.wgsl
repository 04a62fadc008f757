// Transparent meshes in any order, after Enderton and others, "Stochastic Transparency" (2010).
//
// All that is blended is drawn three times. `cover` finds exactly how much it hides. `occlude`
// writes each fragment's depth to a random share of the samples. `gather` then adds up colours,
// which the depth test weighs by how much of each is seen.

#include "render/globals.wgsl"

struct Cover {
    @location(0) scene: vec4f,
    @location(1) coverage: vec4f,
}

fn covering(alpha: f32) -> Cover {
    return Cover(vec4f(0.0, 0.0, 0.0, alpha), vec4f(alpha));
}

// A mask in which each sample is set with the probability `alpha`.
fn occluding(alpha: f32, pixel: vec2f, seed: u32) -> u32 {
    let random = hash(seed + hash(u32(pixel.x) + (u32(pixel.y) << 16u)));
    let count = min(u32(alpha * f32(scene.samples) + f32(random >> 16u) / 65536.0), scene.samples);
    let run = ((1u << count) - 1u) << (random & (scene.samples - 1u));
    return run | (run >> scene.samples);
}

// Applies the exposure, and keeps sums of several fragments within a half float.
fn displayable(color: vec3f) -> vec3f {
    return clamp(color * exposure(), vec3f(0.0), vec3f(8192.0));
}

// What the pass of ids writes: the row counted from 1, and its depth in scene units.
fn identity(row: u32, position: vec3f) -> vec2u {
    return vec2u(row + 1u, bitcast<u32>(dot(position, global(Globals_forward).xyz)));
}

// A surface more transparent than this can't be picked.
const FAINTEST = 0.02;

// Whether the view is a light's.
fn is_shadow_pass() -> bool {
    return scene.view != scene.globals;
}
