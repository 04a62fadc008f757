// Carries hair. A workgroup takes a tile of points. It first works out their strands' transforms,
// a thread for each strand, into shared memory; then its threads sweep the points side by side.

#include "deform/strand.wgsl"
#include "runtime/group_bounds.wgsl"
#include "runtime/jobs.wgsl"

var<workgroup> uninit_carries: array<mat3x4f, JOB_GROUP_SIZE>;

struct Loaded {
    index: u32,
    point: vec3f,
    mark: vec2u,
}

// The tile's last point stands in for those beyond it.
fn load_point(job: HairJob, tile: vec4u, wanted: u32) -> Loaded {
    let index = min(wanted, tile.y - 1u);
    let point = load_vec3f(job.input + 3u * index);
    return Loaded(index, point, load_vec2u(job.marks + 2u * (index / 32u)));
}

fn carry_point(job: HairJob, tile: vec4u, own: Loaded) -> vec3f {
    let strand = own.mark.x + countOneBits(own.mark.y << (31u - own.index % 32u)) - 1u;
    let moved = vec4f(own.point, 1.0) * uninit_carries[strand - tile.z];
    store_vec3f(job.output + 3u * own.index, moved);
    return moved;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.count == 0u {
        return;
    }
    let job = load_HairJob(thread.row);
    // Its first point and the end, its first strand and their number.
    let tile = load_aligned_vec4u(job.tiles + 4u * (thread.index / JOB_GROUP_SIZE));
    if lane < tile.w {
        uninit_carries[lane] = carry_of(job, load_Root(job.roots + Root_WORDS * (tile.z + lane)));
    }
    workgroupBarrier();

    // Four loads in flight take a fifth less time on an H200 than one, and a tenth less than four
    // neighbouring points as three whole vectors.
    var box = NO_BOUNDS;
    for (var first = tile.x + lane; first < tile.y; first += 4u * JOB_GROUP_SIZE) {
        let a = load_point(job, tile, first);
        let b = load_point(job, tile, first + JOB_GROUP_SIZE);
        let c = load_point(job, tile, first + 2u * JOB_GROUP_SIZE);
        let d = load_point(job, tile, first + 3u * JOB_GROUP_SIZE);
        box = with_point(box, carry_point(job, tile, a));
        box = with_point(box, carry_point(job, tile, b));
        box = with_point(box, carry_point(job, tile, c));
        box = with_point(box, carry_point(job, tile, d));
    }
    if job.bounds != 0u {
        grow_bounds_together(job.bounds, box, lane);
    }
}

// The same with a thread for each strand, for `primrow bench hair` to compare with.
@compute @workgroup_size(256)
fn by_strand(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    let job = load_HairJob(thread.row);
    var box = NO_BOUNDS;
    if thread.index < thread.count {
        let address = job.roots + Root_WORDS * thread.index;
        let root = load_Root(address);
        let carry = carry_of(job, root);
        let end = load_u32(address + Root_WORDS + Root_first_point);
        for (var point = root.first_point; point < end; point++) {
            let moved = vec4f(load_vec3f(job.input + 3u * point), 1.0) * carry;
            store_vec3f(job.output + 3u * point, moved);
            box = with_point(box, moved);
        }
    }
    if job.bounds != 0u {
        grow_bounds_together(job.bounds, box, lane);
    }
}
