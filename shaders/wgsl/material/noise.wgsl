// The noises of MaterialX's library. They have its ranges and scales, and patterns of their own.

#include "render/globals.wgsl"

// Three numbers from 0 to 1 for a cell of the lattice.
fn cell_random(cell: vec3f, seed: u32) -> vec3f {
    let index = bitcast<vec3u>(vec3i(cell));
    let bits = hash(index.x + hash(index.y + hash(index.z + 0x9e3779b9u * (seed + 1u))));
    return (vec3f(vec3u(bits, bits >> 10u, bits >> 20u) & vec3u(1023u)) + 0.5) / 1024.0;
}

// Gradient noise from about -1 to 1, with the quintic fade of Perlin, "Improving Noise" (2002).
fn gradient_noise(position: vec3f, seed: u32) -> f32 {
    let cell = floor(position);
    let t = position - cell;
    let fade = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
    var sum = 0.0;
    for (var index = 0u; index < 8u; index++) {
        let corner = vec3f(vec3u(index, index >> 1u, index >> 2u) & vec3u(1u));
        let weights = mix(1.0 - fade, fade, corner);
        let gradient = unit(cell_random(cell + corner, seed) - 0.5);
        sum += weights.x * weights.y * weights.z * dot(gradient, t - corner);
    }
    // Perlin's gradients are √2 long.
    return 1.39 * sum;
}

// `size` independent noises.
fn noise(position: vec3f, size: u32) -> vec4f {
    var noises = vec4f(gradient_noise(position, 0u));
    for (var index = 1u; index < size; index++) {
        noises[index] = gradient_noise(position, index);
    }
    return noises;
}

// Past this many, octaves are finer than a float can place.
const MAX_OCTAVES = 16.0;

fn fractal_noise(position: vec3f, octaves: f32, lacunarity: f32, diminish: f32, size: u32) -> vec4f {
    var sum = vec4f(0.0);
    var frequency = 1.0;
    var amplitude = 1.0;
    for (var octave = 0u; octave < u32(clamp(octaves, 0.0, MAX_OCTAVES)); octave++) {
        sum += amplitude * noise(position * frequency, size);
        frequency *= lacunarity;
        amplitude *= diminish;
    }
    return sum;
}

// The distances to the three nearest of one point in each cell, or for a `style` of 1 a random value
// of the nearest. `depth` is 0 in two dimensions and 1 in three.
fn worley_noise(position: vec3f, jitter: f32, style: f32, depth: i32) -> vec4f {
    let axes = vec3f(1.0, 1.0, f32(depth));
    var nearest = vec3f(1e6);
    var owner = vec3f(0.0);
    for (var index = 0; index < 9 + 18 * depth; index++) {
        let cell = floor(position) + vec3f(vec3i(index % 3 - 1, index / 3 % 3 - 1, index / 9 - depth));
        let away = length((cell + 0.5 + (cell_random(cell, 0u) - 0.5) * jitter - position) * axes);
        owner = select(owner, cell, away < nearest.x);
        // This inserts it among the sorted three.
        nearest = min(nearest, max(vec3f(0.0, nearest.xy), vec3f(away)));
    }
    return vec4f(select(nearest, cell_random(owner, 1u), style == 1.0), 1.0);
}

// By `kind`: Perlin's noise from 0 to 1, cells, Worley's, or a fractal. `octaves` holds their number,
// the lacunarity and the diminishing.
fn unified_noise(position: vec3f, kind: f32, jitter: f32, style: f32, octaves: vec3f, depth: i32) -> vec4f {
    switch i32(kind) {
        case 0 { return noise(position, 1u) * 0.5 + 0.5; }
        case 1 { return cell_random(floor(position), 0u).xxxx; }
        case 2 { return worley_noise(position, jitter, style, depth).xxxx; }
        default { return fractal_noise(position, octaves.x, octaves.y, octaves.z, 1u); }
    }
}
