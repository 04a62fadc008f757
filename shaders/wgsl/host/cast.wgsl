// Draws segments for a host's shadow map. The camera is the light, and a sample is two words: the
// optical depth of its fragments, and the depth of the nearest.

#include "strands/draw.wgsl"
#include "strands/samples.wgsl"

var<private> density: f32;
var<private> rounding: f32;

// Sums and maxima only grow, so a stale read turns away nothing that would have counted.
fn fragment(pixel: vec2u, depth: f32, alpha: f32) {
    if alpha < 1e-6 || depth <= 0.0 {
        return;
    }
    let address = frame.gates + 2u * sample_index(pixel);
    let known = load_vec2u(address);
    if known.x < OPAQUE {
        atomic_add(address, u32(min(optical_depth(alpha) * density, f32(OPAQUE)) + rounding));
    }
    // Positive floats are in the order of their bits.
    if bitcast<u32>(depth) > known.y {
        atomic_max(address + 1u, bitcast<u32>(depth));
    }
}

fn cast_segment(id: vec3u, is_lines: bool) {
    open_frame();
    let work = find_work(id, is_lines);
    if work.thread >= starts_of(frame.job_count).x {
        return;
    }
    let index = job_of(FOR_CAMERA, work.thread);
    let job = job_at(index);
    if is_drawn_as_lines(job, FOR_CAMERA) != is_lines {
        return;
    }
    let number = work.thread - starts_of(index).x;
    let stroke = stroke_at(load_u32(frame.rows + index), number);
    let emphasis = emphasis_of(stroke.segment.rank, index, stroke.strands, job.ends.x, job.thinning.x);
    density = emphasis.density * DEPTH_UNIT;
    rounding = rounding_of(number);
    draw_stroke(stroke, emphasis.area, 0.0, load_View(scene.globals + Globals_camera), vec2f(frame.size), work);
}

@compute @workgroup_size(64)
fn any_strands(@builtin(global_invocation_id) id: vec3u) {
    cast_segment(id, false);
}

@compute @workgroup_size(64)
fn lines(@builtin(global_invocation_id) id: vec3u) {
    cast_segment(id, true);
}
