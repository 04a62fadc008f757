// Four neighbouring points, stored as three whole vectors. `first` is a multiple of 4.

#include "runtime/group_bounds.wgsl"

// Stores those that come before `end`, and returns their box. It may write the array's padding.
fn store_four(points: u32, first: u32, end: u32, four: mat4x3f) -> Bounds {
    let p0 = four[0];
    let p1 = select(p0, four[1], first + 1u < end);
    let p2 = select(p0, four[2], first + 2u < end);
    let p3 = select(p0, four[3], first + 3u < end);
    store_aligned_vec4f(points + 3u * first, vec4f(p0, p1.x));
    if first + 1u < end {
        store_aligned_vec4f(points + 3u * first + 4u, vec4f(p1.yz, p2.xy));
    }
    if first + 2u < end {
        store_aligned_vec4f(points + 3u * first + 8u, vec4f(p2.z, p3));
    }
    return Bounds(min(min(p0, p1), min(p2, p3)), max(max(p0, p1), max(p2, p3)));
}
