// Finds the place on a strand that a kept fragment shows.

#include "strands/spline.wgsl"
#include "strands/samples.wgsl"

struct Located {
    job: u32,
    row: u32,
    stroke: Stroke,
    t: f32,
    // On the strand's axis.
    center: vec3f,
}

// The nearest point on a few chords, refined by a step along the tangent.
fn nearest_t(stroke: Stroke, point: vec3f) -> f32 {
    let chords = select(8u, 1u, shape_basis(stroke.shape.flags) == LINEAR);
    var best = vec2f(0.0, 3e38);
    var start = stroke.path[0];
    for (var chord = 0u; chord < chords; chord++) {
        let end = position_at(stroke, f32(chord + 1u) / f32(chords));
        let way = end - start;
        let share = saturate(dot(point - start, way) / max(dot(way, way), 1e-30));
        let miss = distance(point, start + way * share);
        best = select(best, vec2f((f32(chord) + share) / f32(chords), miss), miss < best.y);
        start = end;
    }
    let velocity = velocity_at(stroke, best.x);
    let step = dot(point - position_at(stroke, best.x), velocity) / max(dot(velocity, velocity), 1e-30);
    return saturate(best.x + clamp(step, -0.05, 0.05));
}

fn locate(key: vec2u, sample: vec2u) -> Located {
    let job = job_of(FOR_CAMERA, key.x);
    let row = load_u32(frame.rows + job);
    let stroke = stroke_at(row, key.x - starts_of(job).x);
    let t = nearest_t(stroke, unproject(vec2f(sample) + 0.5, key_depth(key.y)));
    return Located(job, row, stroke, t, position_at(stroke, t) + displacement_at(stroke, t).xyz);
}

// From the strand's axis to the ray through a place in the picture.
fn offset_to(place: vec2f, center: vec3f) -> vec3f {
    let camera = load_View(scene.globals + Globals_camera);
    let rows = transpose(camera.clip);
    let clip = camera.clip * vec4f(center, 1.0);
    let samples = place - (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * vec2f(frame.size);
    let forward = global(Globals_forward).xyz;
    let right = unit(rows[0].xyz - forward * dot(forward, rows[0].xyz));
    return (right * samples.x + cross(forward, right) * samples.y) * (camera.pixel * clip.w);
}

// The size of a pixel of the picture at a point.
fn pixel_size_at(position: vec3f) -> f32 {
    let camera = load_View(scene.globals + Globals_camera);
    return camera.pixel * f32(scene.scale) * (camera.clip * vec4f(position, 1.0)).w;
}
