// Draws segments into the camera's samples.
//
// The includer declares `fn keep(index: u32, high: u32)`, which enters a fragment among a sample's
// layers, and `fn adds_depth() -> bool`.

#include "render/clipping.wgsl"
#include "strands/draw.wgsl"
#include "strands/samples.wgsl"

var<private> drawing_thread: u32;
var<private> density: f32;
var<private> rounding: f32;
// It is false throughout the kernels that draw lines, which so stay small.
var<private> may_be_clipped: bool;

// In dense hair nearly every fragment ends at the plain read. That may be stale, but sums and keys
// only grow, so it turns away nothing that would have counted.
fn fragment(pixel: vec2u, depth: f32, alpha: f32) {
    let index = sample_index(pixel);
    let gate = load_aligned_vec4u(gate_address(index));
    let limit = bitcast<f32>(gate.w);
    var sum = gate.z;
    var address = gate_address(index) + 2u;
    if depth < abs(limit) {
        if limit >= 0.0 {
            return;
        }
        address = edge_address(index);
        let edge = load_vec2u(address);
        if depth < bitcast<f32>(edge.y) {
            return;
        }
        sum = edge.x;
    }
    if alpha < 1e-6 || (may_be_clipped && is_clipped(unproject(vec2f(pixel) + 0.5, depth))) {
        return;
    }
    if sum < OPAQUE && adds_depth() {
        atomic_add(address, u32(min(optical_depth(alpha) * density, f32(OPAQUE)) + rounding));
    }
    if (depth_key(depth) | 255u) >= gate.y {
        keep(index, depth_key(depth) | coverage_key(alpha));
    }
}

// What a thread stands for.
struct Assignment {
    job: u32,
    // The segment's number in its job.
    number: u32,
    is_lines: bool,
    is_late: bool,
}

fn assignment_of(thread: u32) -> Assignment {
    let index = job_of(FOR_CAMERA, thread);
    let job = job_at(index);
    let number = thread - starts_of(index).x;
    return Assignment(index, number, is_drawn_as_lines(job, FOR_CAMERA), number >= job.first_late);
}

fn assigned_stroke(own: Assignment) -> Stroke {
    return stroke_at(load_u32(frame.rows + own.job), own.number);
}

fn draw_assigned(own: Assignment, work: Work) {
    let job = job_at(own.job);
    let stroke = assigned_stroke(own);
    let emphasis = emphasis_of(stroke.segment.rank, own.job, stroke.strands, job.ends.x, job.thinning.x);
    drawing_thread = work.thread;
    may_be_clipped = !work.is_lines && has(CLIPPED);
    density = emphasis.density * DEPTH_UNIT;
    rounding = rounding_of(own.number);
    draw_stroke(stroke, emphasis.area, f32(scene.scale), load_View(scene.globals + Globals_camera), vec2f(frame.size), work);
}

fn rasterize(id: vec3u, is_lines: bool) {
    open_frame();
    let work = find_work(id, is_lines);
    if work.thread >= starts_of(frame.job_count).x {
        return;
    }
    let own = assignment_of(work.thread);
    if own.is_lines == is_lines && !own.is_late {
        draw_assigned(own, work);
    }
}

// Whether any of a line may lie before the horizon. A horizon answers for all within a tile's side of
// its tile: that is half a step along the line, and 2 samples for the line's own reach.
fn may_show(stroke: Stroke) -> bool {
    let size = vec2f(frame.size);
    let view = load_View(scene.globals + Globals_camera);
    let track = track_of(stroke, 0.0, 0.0, view, true);
    let pieces = pieces_in(stroke, track, view);
    for (var piece = 0u; piece < pieces; piece++) {
        let a = vertex_on(track, piece, pieces);
        let b = vertex_on(track, piece + 1u, pieces);
        let range = visible_range(a, b, size);
        if range.x > range.y {
            continue;
        }
        let start = project(a, b, range.x, size);
        let end = project(a, b, range.y, size);
        let extent = abs(end.place - start.place);
        let steps = max(ceil(max(extent.x, extent.y) / f32(SAMPLE_TILE)), 1.0);
        let nearer = 0.5 * abs(end.depth - start.depth) / steps;
        for (var step = 0.5; step < steps; step += 1.0) {
            let place = clamp(mix(start.place, end.place, step / steps), vec2f(0.0), size - 1.0);
            let depth = (mix(start.depth, end.depth, step / steps) + nearer) * 1.000001;
            if (depth_key(max(depth, 1e-30)) | 255u) >= load_u32(horizon_address(vec2u(place) / SAMPLE_TILE)) {
                return true;
            }
        }
    }
    return false;
}

var<workgroup> uninit_shown: array<u32, SIFTED>;
var<workgroup> uninit_shown_count: atomic<u32>;

// Most of a dense groom lies behind what is drawn already. A workgroup first gathers the segments
// that may not, so that its threads stay busy when they draw.
fn rasterize_late(id: vec3u, lane: u32) {
    open_frame();
    if lane == 0u {
        atomicStore(&uninit_shown_count, 0u);
    }
    workgroupBarrier();
    let first = thread_index(id) / 64u * SIFTED;
    for (var thread = first + lane; thread < min(first + SIFTED, starts_of(frame.job_count).x); thread += 64u) {
        let own = assignment_of(thread);
        if own.is_late && may_show(assigned_stroke(own)) {
            uninit_shown[atomicAdd(&uninit_shown_count, 1u)] = thread;
        }
    }
    workgroupBarrier();
    for (var entry = lane; entry < atomicLoad(&uninit_shown_count); entry += 64u) {
        let thread = uninit_shown[entry];
        draw_assigned(assignment_of(thread), Work(true, thread, 0u, Share(0u, 1u)));
    }
}
