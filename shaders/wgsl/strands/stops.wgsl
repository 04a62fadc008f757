// The opacity and the displacement that a network gives curves and points.
//
// The rasterizers know no materials, so `material/strands.wgsl` first evaluates those at evenly
// spaced stops along each segment, and they blend between the stops. A point has one.

#include "strands/frame.wgsl"

struct Stop {
    opacity: f32,
    // In the object's units.
    height: f32,
}

// The opacity takes the place of the height's last ten bits.
const OPACITY_BITS = 1023u;

fn packed_stop(stop: Stop) -> u32 {
    return (bitcast<u32>(stop.height) & ~OPACITY_BITS) | u32(stop.opacity * f32(OPACITY_BITS) + 0.5);
}

fn steps_between_stops(is_point: bool) -> u32 {
    return select(frame.stop_steps, 0u, is_point);
}

// The address of a row's first stop, or null.
fn stops_of(row: u32) -> u32 {
    if frame.stop_steps == 0u {
        return 0u;
    }
    return load_u32(frame.stops + row);
}

// `first` is the address of the segment's first stop.
fn between_stops(first: u32, is_point: bool, t: f32) -> Stop {
    let steps = steps_between_stops(is_point);
    let place = saturate(t) * f32(steps);
    let words = vec2u(load_u32(first + u32(place)), load_u32(first + min(u32(place) + 1u, steps)));
    let opacities = vec2f(words & vec2u(OPACITY_BITS)) / f32(OPACITY_BITS);
    let heights = bitcast<vec2f>(words & vec2u(~OPACITY_BITS));
    return Stop(mix(opacities.x, opacities.y, fract(place)), mix(heights.x, heights.y, fract(place)));
}

// The stops of one row, by their addresses.
#record
struct StopRun {
    first: u32,
    end: u32,
    row: u32,
}

// The last of `count` runs that starts at or before an address.
fn run_at(runs: u32, count: u32, address: u32) -> StopRun {
    var found = 0u;
    for (var stride = 1u << firstLeadingBit(count); stride > 0u; stride /= 2u) {
        let next = min(found + stride, count - 1u);
        found = select(found, next, load_StopRun(runs + next * StopRun_WORDS).first <= address);
    }
    return load_StopRun(runs + found * StopRun_WORDS);
}
