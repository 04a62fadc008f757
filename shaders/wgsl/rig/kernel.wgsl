// What a user's kernel runs on. The kernel itself is checked without these names, and so can reach
// the heap only through the functions that are generated for it.

#include "rig/weight.wgsl"
#include "runtime/fan.wgsl"
#include "runtime/jobs.wgsl"

#record
struct KernelRow {
    input: u32,
    output: u32,
    weights: u32,
    envelope: f32,
    count: u32,
    time: f32,
    // A mesh's fans, and -1 if it is left-handed.
    fans: u32,
    side: f32,
    // The first point of each curve, and then the number of points.
    starts: u32,
    curves: u32,
    // The address of each input, and then the parameters.
    table: u32,
}

// The passes that all loops together may make for one point. Lavapipe gives up by itself at twice
// as many.
const PRIMROW_PASSES = 32768u;

var<private> primrow_row: KernelRow;
var<private> primrow_passes: u32;

// Every loop of the kernel starts with this, and ends if it is true.
fn primrow_spend() -> bool {
    primrow_passes += 1u;
    return primrow_passes > PRIMROW_PASSES;
}

fn primrow_inside(index: u32) -> u32 {
    return min(index, primrow_row.count - 1u);
}

fn primrow_curve(index: u32) -> vec2u {
    let point = primrow_inside(index);
    var curve = 0u;
    for (var last = primrow_row.curves - 1u; curve < last;) {
        let middle = (curve + last) / 2u;
        if load_u32(primrow_row.starts + middle + 1u) <= point {
            curve = middle + 1u;
        } else {
            last = middle;
        }
    }
    return load_vec2u(primrow_row.starts + curve);
}

// Tests the bits, which no compiler can assume away.
fn primrow_is_usable(result: vec3f) -> bool {
    let exponents = bitcast<vec3u>(result) & vec3u(0x7f800000u);
    return primrow_passes <= PRIMROW_PASSES && all(exponents != vec3u(0x7f800000u));
}

fn primrow_store_point(index: u32, result: vec3f) {
    let point = load_vec3f(primrow_row.input + 3u * index);
    let share = weight_at(primrow_row.weights, index) * primrow_row.envelope;
    let moved = select(point + (result - point) * share, result, share == 1.0);
    store_vec3f(primrow_row.output + 3u * index, select(point, moved, share != 0.0 && primrow_is_usable(result)));
}

fn primrow_store_color(index: u32, result: vec3f) {
    store_vec3f(primrow_row.output + 3u * index, select(vec3f(0.0), result, primrow_is_usable(result)));
}

fn primrow_store_weight(index: u32, result: f32) {
    store_f32(primrow_row.output + index, select(0.0, result, primrow_is_usable(vec3f(result))));
}
