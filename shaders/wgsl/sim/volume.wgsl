// Hair feels other hair through a grid of its density and its velocity, as in Petrovic, Henne and
// Anderson, "Volumetric Methods for Simulation and Rendering of Hair" (2005).
//
// The grid moves with the first guide's root and wraps around, so it needs no bounds. Its sums are
// integers, which don't depend on the order of the threads.

#include "sim/common.wgsl"
#include "sim/dynamics.wgsl"

// The words of a grid node: its momentum and its density, then its density as styled.
const GRID_NODE_WORDS = 8u;
// A strand that crosses a cell adds a density of 1, and velocities are in cells a step. These
// scales leave room for 30,000 strands in a cell at that speed.
const DENSITY_SCALE = 4096.0;
const MOMENTUM_SCALE = 65536.0;

// A node of a guide, in cells.
struct Particle {
    position: vec3f,
    // Where it will be at the end of the frame, if nothing acts on it. A pressure that is held for a
    // frame would feed every oscillation if it were that of the start; that of the end damps them.
    predicted: vec3f,
    styled: vec3f,
    velocity: vec3f,
    weight: f32,
}

fn root_particle(dynamics: Dynamics, state: Planes, root: u32) -> Particle {
    let position = (get_node(state, STYLED, root).xyz - get_node(state, STYLED, 0u).xyz) / dynamics.cell;
    return Particle(position, position, position, vec3f(), 0.0);
}

fn next_particle(dynamics: Dynamics, state: Planes, node: u32, steps: u32, parent: Particle) -> Particle {
    let styled = get_node(state, STYLED, node) / dynamics.cell;
    let position = parent.position + get_node(state, SEGMENT, node).xyz / dynamics.cell;
    let velocity = clamp(get_node(state, VELOCITY, node).xyz / dynamics.cell, vec3f(-1.0), vec3f(1.0));
    let predicted = position + velocity * f32(steps);
    return Particle(position, predicted, parent.styled + styled.xyz, velocity, min(styled.w, 4.0));
}

// One of the eight grid nodes around a point.
struct Corner {
    address: u32,
    weight: f32,
    gradient: vec3f,
}

fn grid_corner(dynamics: Dynamics, point: vec3f, index: u32) -> Corner {
    let is_upper = (vec3u(index) & vec3u(1, 2, 4)) != vec3u();
    let node = bitcast<vec3u>(vec3i(floor(point)) + vec3i(is_upper)) & vec3u(dynamics.side - 1u);
    let address = dynamics.grid + GRID_NODE_WORDS * (node.x + dynamics.side * (node.y + dynamics.side * node.z));
    let shares = select(1.0 - fract(point), fract(point), is_upper);
    let others = shares.yzx * shares.zxy;
    return Corner(address, shares.x * others.x, select(-others, others, is_upper));
}

fn is_usable_particle(particle: Particle) -> bool {
    return is_finite(particle.predicted + particle.styled);
}

fn splat_particle(dynamics: Dynamics, particle: Particle) {
    for (var index = 0u; index < 8u; index++) {
        let corner = grid_corner(dynamics, particle.predicted, index);
        let weight = particle.weight * corner.weight;
        let momentum = bitcast<vec3u>(vec3i(round(particle.velocity * weight * MOMENTUM_SCALE)));
        atomic_add(corner.address, momentum.x);
        atomic_add(corner.address + 1u, momentum.y);
        atomic_add(corner.address + 2u, momentum.z);
        atomic_add(corner.address + 3u, u32(round(weight * DENSITY_SCALE)));

        let styled = grid_corner(dynamics, particle.styled, index);
        atomic_add(styled.address + 4u, u32(round(particle.weight * styled.weight * DENSITY_SCALE)));
    }
}

// What the hair around a particle does to it, in the world's units.
struct Push {
    acceleration: vec3f,
    velocity_change: vec3f,
}

fn push_on(dynamics: Dynamics, particle: Particle) -> Push {
    var momentum = vec3f();
    var density = 0.0;
    var gradient = vec3f();
    var styled_density = 0.0;
    for (var index = 0u; index < 8u; index++) {
        let corner = grid_corner(dynamics, particle.predicted, index);
        let words = load_aligned_vec4u(corner.address);
        momentum += vec3f(bitcast<vec3i>(words.xyz)) * (corner.weight / MOMENTUM_SCALE);
        density += f32(words.w) * (corner.weight / DENSITY_SCALE);
        gradient += f32(words.w) / DENSITY_SCALE * corner.gradient;

        let styled = grid_corner(dynamics, particle.styled, index);
        styled_density += f32(load_u32(styled.address + 4u)) * (styled.weight / DENSITY_SCALE);
    }

    // Only hair that is denser than it was styled spreads. The 1s are the strand itself, which
    // must neither push nor brake itself.
    let excess = max(density - styled_density - 1.0, 0.0) / (density + 1.0);
    let outward = -gradient / max(density + 1.0, length(gradient));
    let slip = (momentum - density * particle.velocity) / (density + 1.0);
    return Push(dynamics.pressure * excess * outward, dynamics.self_friction * dynamics.cell * slip);
}
