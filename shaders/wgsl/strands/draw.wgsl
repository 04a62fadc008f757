// Draws one segment into a view: splits it into straight pieces, clips them, and walks each.
//
// Hair is mostly thinner than a pixel, and a kernel that draws nothing but lines is small enough to
// keep many threads in flight. So each job goes to that kernel, or to one that can draw anything.
//
// The second runs twice. First a thread takes a segment, and queues any piece that covers too many
// pixels for one thread. Then a workgroup takes each entry of the queue. Both runs go through the
// same code, so a piece gives the same fragments whichever draws it, and a full queue only costs time.

#include "strands/spline.wgsl"
#include "strands/detail.wgsl"
#include "strands/frame.wgsl"
#include "strands/walk.wgsl"

// In `scene.step`: this is the second run.
const FROM_QUEUE = 1u;

// The most workgroups that every device runs in a row.
const QUEUE_ENTRIES = 65535u;
// A segment of more pixels has its pieces queued, or the whole dispatch would wait for its thread.
const THREAD_AREA = 256.0;
// One of fewer than this may fill only half the queue, and leaves room for those that need it most.
const LARGE_AREA = 4096.0;
// The pixels for one entry.
const ENTRY_AREA = 32768.0;
const NO_SEGMENT = 0xffffffffu;

// How far a piece may stray from its curve, in pixels, and the most pieces in a segment.
const FLATNESS = 0.12;
const MOST_PIECES = 32.0;

// What a thread draws.
struct Work {
    // A constant of each kernel, so that the compiler drops the code for anything else.
    is_lines: bool,
    thread: u32,
    // Only of a queued piece.
    piece: u32,
    share: Share,
}

fn is_from_queue(is_lines: bool) -> bool {
    return !is_lines && (scene.step & FROM_QUEUE) != 0u;
}

fn find_work(id: vec3u, is_lines: bool) -> Work {
    if !is_from_queue(is_lines) {
        return Work(is_lines, thread_index(id), 0u, Share(0u, 1u));
    }
    let entry = load_aligned_vec4u(frame.queue + 4u * (id.x / 64u));
    return Work(false, entry.x, entry.y, Share(64u * entry.z + id.x % 64u, 64u * entry.w));
}

// Says whether the piece found room.
fn enqueue(thread: u32, piece: u32, area: f32, is_large: bool) -> bool {
    let counters = scene.queue + 3u;
    if load_u32(counters) >= select(QUEUE_ENTRIES / 2u, QUEUE_ENTRIES, is_large) {
        return false;
    }
    // The more pieces want splitting, the less each needs it to keep the device busy.
    var entries = min(u32(ceil(area / ENTRY_AREA)), 32u);
    if entries > 1u {
        let earlier = atomic_add(counters + 1u, 1u);
        entries = min(entries, select(select(32u, 4u, earlier >= 256u), 1u, earlier >= 4096u));
    }

    let first = atomic_add(counters, entries);
    let end = min(first + entries, QUEUE_ENTRIES);
    let fits = end == first + entries;
    for (var entry = first; entry < end; entry++) {
        store_aligned_vec4u(frame.queue + 4u * entry, vec4u(select(NO_SEGMENT, thread, fits), piece, entry - first, entries));
    }
    atomic_max(scene.queue, end);
    return fits;
}

// What the loops need of a stroke, as polynomials in t.
struct Track {
    clip: mat4x4f,
    // In pixels where w is 1.
    radius: vec4f,
    // What the radius is multiplied by, at the start and at the end.
    facing: vec2f,
    opacity: vec4f,
    threshold: f32,
    // The velocities of the neighbouring segments, where they join.
    before: vec4f,
    after: vec4f,
    is_root: bool,
    is_tip: bool,
    is_point: bool,
}

// `area` multiplies that of the strand. `hairline` is the least width of a line, in pixels.
fn track_of(stroke: Stroke, area: f32, hairline: f32, view: View, is_lines: bool) -> Track {
    let path = stroke.path;
    let is_open = shape_wrap(stroke.shape.flags) != PERIODIC;
    let is_point = !is_lines && is_point(stroke);
    let clip = view.clip * mat4x4f(vec4f(path[0], 1.0), vec4f(path[1], 0.0), vec4f(path[2], 0.0), vec4f(path[3], 0.0));
    var radius = widths_along(stroke) * (0.5 * select(area, sqrt(area), is_point) / view.pixel);
    let least = transpose(clip)[3] * (0.5 * hairline * min(area, 1.0));
    if is_hairline(stroke.shape) && radius.x < dot(least, powers(0.5)) {
        radius = least;
    }
    var facing = vec2f(1.0);
    if !is_lines && is_flat_ribbon(stroke.shape) {
        facing = vec2f(ribbon_facing(stroke, 0.0, view), ribbon_facing(stroke, 1.0, view));
    }
    return Track(
        clip,
        radius,
        facing,
        opacities_along(stroke),
        load_f32(stroke.part.material + Inputs_threshold),
        view.clip * vec4f(velocity_beside(stroke, 0.0), 0.0),
        view.clip * vec4f(velocity_beside(stroke, 1.0), 0.0),
        is_open && stroke.segment.index == 0u,
        is_open && stroke.segment.index + 1u == stroke.segment.count,
        is_point,
    );
}

// One end of a piece, in clip space.
struct Vertex {
    clip: vec4f,
    t: f32,
    radius: f32,
    opacity: f32,
}

fn unit2(vector: vec2f) -> vec2f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-36));
}

// How far inside each side of the picture a vertex is, with room for its radius and the filter.
fn margins(vertex: Vertex, size: vec2f) -> vec4f {
    let reach = vertex.clip.w + (vertex.radius + 2.0 * vertex.clip.w) * 2.0 / size;
    return vec4f(reach + vertex.clip.xy, reach - vertex.clip.xy);
}

// The part of a piece that can show, as two shares of its length. It is empty if the first is greater.
fn visible_range(a: Vertex, b: Vertex, size: vec2f) -> vec2f {
    // A near plane that is all but at the eye would leave the cut end to rounding.
    let nearest = 1e-5 * max(abs(a.clip.w), abs(b.clip.w));
    let near = vec2f(a.clip.w - max(a.clip.z, nearest), b.clip.w - max(b.clip.z, nearest));
    let start = margins(a, size);
    let end = margins(b, size);
    if !all(max(start, end) >= vec4f(0.0)) || !(max(near.x, near.y) >= 0.0) {
        return vec2f(1.0, 0.0);
    }
    let crossings = start / (start - end);
    let enters = select(vec4f(0.0), crossings, start < vec4f(0.0));
    let leaves = select(vec4f(1.0), crossings, end < vec4f(0.0));
    let at_near = select(vec2f(0.0, 1.0), vec2f(near.x / (near.x - near.y)), near < vec2f(0.0));
    return vec2f(
        max(max(enters.x, enters.y), max(max(enters.z, enters.w), at_near.x)),
        min(min(leaves.x, leaves.y), min(min(leaves.z, leaves.w), at_near.y)),
    );
}

fn project(a: Vertex, b: Vertex, share: f32, size: vec2f) -> End {
    let clip = select(mix(a.clip, b.clip, share), b.clip, share == 1.0);
    let distance = max(clip.w, 1e-30);
    let place = clamp((clip.xy / distance * vec2f(0.5, -0.5) + 0.5) * size, vec2f(-1e6), vec2f(1e6));
    let radius = min(mix(a.radius, b.radius, share) / distance, 1e6);
    return End(place, min(clip.z / distance, 1.0), radius, mix(a.opacity, b.opacity, share), distance, vec2f(0.0), 0.0);
}

// The way that a velocity points in the picture, at a point of clip space.
fn heading(velocity: vec4f, at: vec4f, size: vec2f) -> vec2f {
    return unit2((velocity.xy - at.xy * (velocity.w / at.w)) * vec2f(size.x, -size.y));
}

// The cut at a joint. Both pieces work out the same: a line's column, or else the bisector.
fn cut_at(track: Track, vertex: Vertex, own: vec2f, size: vec2f) -> vec2f {
    if vertex.radius < THIN * vertex.clip.w {
        return select(vec2f(sign(own.x), 0.0), vec2f(0.0, sign(own.y)), abs(own.y) > abs(own.x));
    }
    let velocity = track.clip * slopes(vertex.t);
    let beside = select(select(velocity, track.before, vertex.t == 0.0), track.after, vertex.t == 1.0);
    let bisector = unit2(heading(velocity, vertex.clip, size) + heading(beside, vertex.clip, size));
    return select(own, bisector, dot(bisector, own) > 0.05);
}

fn draw_piece(track: Track, a: Vertex, b: Vertex, size: vec2f, work: Work) {
    let range = visible_range(a, b, size);
    if range.x > range.y {
        return;
    }
    var start = project(a, b, range.x, size);
    var end = project(a, b, range.y, size);
    let length = distance(start.place, end.place);
    let radius = max(start.radius, end.radius);

    // A ramp stays within its piece, or a strand shorter than a pixel would gain area. Two ramps on
    // one piece cancel where they overlap.
    let is_root = track.is_root && a.t == 0.0 && range.x == 0.0;
    let is_tip = track.is_tip && b.t == 1.0 && range.y == 1.0;
    let ramp = select(min(length, 0.5), 0.5, is_root && is_tip);
    start.ramp = select(0.0, ramp, is_root);
    end.ramp = select(0.0, ramp, is_tip);

    if work.is_lines {
        // A strand that all but touches a lamp is wider in its map than its job foresaw.
        start.radius = min(start.radius, WIDEST_LINES.y);
        end.radius = min(end.radius, WIDEST_LINES.y);
        walk_line(start, end, size, work.share);
        return;
    }

    let is_line = radius < THIN && !track.is_point;
    if !is_line && !track.is_point {
        if length < 1e-4 {
            return;
        }
        let own = (end.place - start.place) / length;
        start.cut = select(cut_at(track, a, own, size), own, is_root || range.x > 0.0);
        end.cut = select(cut_at(track, b, own, size), own, is_tip || range.y < 1.0);
    }

    let width = 2.0 * radius + 2.0;
    let fan = select(distance(start.cut, end.cut), 1.0, track.is_point);
    let area = min(width * (length + width * fan + 2.0), size.x * size.y);
    let segment_area = area / (b.t - a.t);
    if segment_area > THREAD_AREA && !is_from_queue(false) && enqueue(work.thread, work.piece, area, segment_area > LARGE_AREA) {
        return;
    }
    if is_line {
        walk_line(start, end, size, work.share);
    } else {
        walk_ribbon(start, end, track.is_point, size, work.share);
    }
}

// A chord over a share h of a curve strays from it by at most h² / 8 of its second derivative.
fn pieces_in(stroke: Stroke, track: Track, view: View) -> u32 {
    let bend = max(length(2.0 * stroke.path[2]), length(2.0 * stroke.path[2] + 6.0 * stroke.path[3]));
    let nearest = min(track.clip[0].w, (track.clip * powers(1.0)).w);
    let pixel = view.pixel * max(nearest, 1e-12);
    // A ribbon that twists past edge-on narrows to nothing somewhere inside the segment.
    let fewest = select(1.0, 8.0, track.facing.x * track.facing.y < 0.0);
    return u32(clamp(ceil(sqrt(bend / (8.0 * FLATNESS * pixel))), fewest, MOST_PIECES));
}

// The start of a piece, or the end of the last.
fn vertex_on(track: Track, piece: u32, pieces: u32) -> Vertex {
    let t = select(f32(piece) / f32(pieces), 1.0, piece == pieces);
    let opacity = cut_out(dot(track.opacity, powers(t)), track.threshold);
    let facing = abs(track.facing.x + (track.facing.y - track.facing.x) * t);
    return Vertex(track.clip * powers(t), t, max(dot(track.radius, powers(t)), 0.0) * facing, opacity);
}

// A piece for each step between a stroke's stops, but none much shorter than a pixel.
fn pieces_for_stops(stroke: Stroke, track: Track, view: View) -> u32 {
    let pixel = view.pixel * max(min(track.clip[0].w, (track.clip * powers(1.0)).w), 1e-12);
    let pixels = distance(position_at(stroke, 1.0), stroke.path[0]) / pixel;
    return u32(min(pixels, f32(frame.stop_steps)));
}

// A vertex with the opacity and the displacement of the stroke's stops.
fn with_stops(plain: Vertex, stroke: Stroke, track: Track, area: f32, view: View) -> Vertex {
    let displacement = displacement_at(stroke, plain.t);
    let clip = plain.clip + view.clip * vec4f(displacement.xyz, 0.0);
    let growth = displacement.w * select(area, sqrt(area), track.is_point) / view.pixel;
    return Vertex(clip, plain.t, max(plain.radius + growth, 0.0), stroke_opacity(stroke, plain.t));
}

fn draw_stroke(stroke: Stroke, area: f32, hairline: f32, view: View, size: vec2f, work: Work) {
    let track = track_of(stroke, area, hairline, view, work.is_lines);
    let has_stops = !work.is_lines && stroke.stops != 0u;
    var pieces = pieces_in(stroke, track, view);
    if has_stops {
        pieces = max(pieces, pieces_for_stops(stroke, track, view));
    }
    let end = select(pieces, work.piece + 1u, is_from_queue(work.is_lines));
    for (var piece = work.piece; piece < end; piece++) {
        var a = vertex_on(track, piece, pieces);
        var b = vertex_on(track, piece + 1u, pieces);
        if has_stops {
            a = with_stops(a, stroke, track, area, view);
            b = with_stops(b, stroke, track, area, view);
        }
        draw_piece(track, a, b, size, Work(work.is_lines, work.thread, piece, work.share));
    }
}

// The optical depth that hides `alpha` of what lies behind. Sums of these don't depend on order.
fn optical_depth(alpha: f32) -> f32 {
    // Near zero a logarithm is too coarse on some devices.
    return select(-log(1.0 - min(alpha, 0.9985)), alpha * (1.0 + 0.5 * alpha), alpha < 0.01);
}

// A number from 0 to 1 for a thread to round with, so that faint fragments add up right.
fn rounding_of(thread: u32) -> f32 {
    return f32(hash(thread) >> 22u) / 1024.0;
}
