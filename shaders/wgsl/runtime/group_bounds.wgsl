// Grows a box in the heap by the boxes of a workgroup's threads.

#include "runtime/bounds.wgsl"

const NO_BOUNDS = Bounds(vec3f(3.4e38), vec3f(-3.4e38));

var<workgroup> group_bounds: array<atomic<u32>, 6>;

fn with_point(box: Bounds, point: vec3f) -> Bounds {
    return Bounds(min(box.min, point), max(box.max, point));
}

// Every thread of the workgroup must call it.
fn grow_bounds_together(address: u32, box: Bounds, lane: u32) {
    if lane < 6u {
        atomicStore(&group_bounds[lane], select(0u, 0xffffffffu, lane < 3u));
    }
    workgroupBarrier();

    let low = to_ordered(box.min);
    let high = to_ordered(box.max);
    atomicMin(&group_bounds[0], low.x);
    atomicMin(&group_bounds[1], low.y);
    atomicMin(&group_bounds[2], low.z);
    atomicMax(&group_bounds[3], high.x);
    atomicMax(&group_bounds[4], high.y);
    atomicMax(&group_bounds[5], high.z);
    workgroupBarrier();

    if lane < 3u {
        atomic_min(address + lane, atomicLoad(&group_bounds[lane]));
        atomic_max(address + 4u + lane, atomicLoad(&group_bounds[3u + lane]));
    }
}
