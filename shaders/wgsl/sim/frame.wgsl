// One frame's work on one groom. Time is counted in steps, and a guide's mass is 1.

#include "sim/common.wgsl"

#record
struct Physics {
    margin: f32,
    // A metre, and Earth's gravity.
    metre: f32,
    weight: f32,
    style: f32,
    bend: f32,
    stretch: f32,
    damping: f32,
    gravity: vec3f,
    wind: vec3f,
    gust: f32,
    gust_phases: vec3f,
    drag: f32,
    teleport: f32,
}

#record
struct AdvanceJob {
    guides: u32,
    nodes: u32,
    // The styled points of all strands, and the matrix from their space to the world's axes.
    points: u32,
    to_world: mat3x3f,
    // How far that space's origin moves in this frame.
    shift: vec3f,
    // The states before and after. With none before, the hair starts as styled.
    before: u32,
    after: u32,
    work: u32,

    // The steps of this dispatch, and those of a frame.
    first_step: u32,
    end_step: u32,
    steps: u32,
    // A list for each step.
    obstacles: u32,
    obstacle_count: u32,
    physics: Physics,
}

// The planes of `work`. The first five hold a `Response`, and the last the acceleration of a node
// that stands still, with its mass. At a root it has the gravity that the style is held against.
const LOAD = 5u;

// Short hair is stiffer for its weight than long hair. The settings hold as they are at 10 cm.
fn firmness(physics: Physics, size: f32) -> f32 {
    return sqrt(0.1 * physics.metre / size);
}

// The share of its velocity against the styled hair's that a node loses in a step.
fn damping_rate(physics: Physics, size: f32) -> f32 {
    // The squared frequencies of a hanging chain and of a cantilever, by weight over length. 1.446 is
    // (2.405 / 2)², from the first zero of the Bessel function J0, and 12.36 is 1.875⁴, from the
    // first mode of an Euler-Bernoulli beam.
    let stiffness = 1.446 + (1.446 * physics.style + 12.36 * physics.bend) * firmness(physics, size);
    return 2.0 * physics.damping * sqrt(stiffness * physics.weight / size);
}
