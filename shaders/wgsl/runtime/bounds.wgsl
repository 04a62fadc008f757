// A box in the heap that threads grow together: the least corner at word 0 and the greatest at
// word 4, as integers that sort as the numbers do.

struct Bounds {
    min: vec3f,
    max: vec3f,
}

fn to_ordered(value: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(value);
    return select(bits | vec3u(0x80000000u), ~bits, bits >= vec3u(0x80000000u));
}

fn from_ordered(bits: vec3u) -> vec3f {
    return bitcast<vec3f>(select(~bits, bits ^ vec3u(0x80000000u), bits >= vec3u(0x80000000u)));
}

fn load_bounds(address: u32) -> Bounds {
    let low = load_aligned_vec4u(address).xyz;
    return Bounds(from_ordered(low), from_ordered(load_aligned_vec4u(address + 4u).xyz));
}

// Six atomics on one cache line: call it once for a workgroup, not once for a thread.
fn grow_bounds(address: u32, bounds: Bounds) {
    let low = to_ordered(bounds.min);
    let high = to_ordered(bounds.max);
    for (var axis = 0u; axis < 3u; axis++) {
        atomic_min(address + axis, low[axis]);
        atomic_max(address + 4u + axis, high[axis]);
    }
}
