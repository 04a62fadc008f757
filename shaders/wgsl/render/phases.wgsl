// Occlusion culling draws a view in phases. The rows of each are first tested against the depth
// that the earlier ones left. No earlier frame plays a part.

#include "render/rows.wgsl"

// A shape's rows are drawn in lanes. Lane 0 has the opaque ones. The faded have a display opacity below
// 1, or are cut by a clipping plane. The solid are drawn without their back faces.
const FADED_LANE = 1u;
const SOLID_LANE = 2u;
const LANES = 3u;

// They count from 1.
const PHASES = 5u;

// The side of the depth pyramid's smallest texels in pixels, and how many times as large those of
// each further level are.
const PYRAMID_STEP = 4u;

// The dispatches of each phase, four words apart. They stay empty if it has no rows. Those of
// phase 0 run if anything is in view.
const FOR_ROWS = 0u;
const FOR_LANES = 1u;
const FOR_TEXELS = 2u;
const DISPATCHES = 3u;

// One for each depth target.
#record
struct PhasedView {
    // In pixels.
    size: vec2u,
    samples: u32,
    // How far, in pixels, the rasterizer may move a vertex or a sample from where it should be.
    slack: f32,
    // For each row, its phase, or 0 if it isn't drawn.
    phases: u32,
    commands: u32,
    cover: u32,
    pyramid: u32,
    // Within a pixel, from its top left corner.
    sample_positions: array<vec2f, 16>,
}

fn phased(field: u32) -> u32 {
    return load_u32(scene.phased_view + field);
}

fn target_size() -> vec2u {
    return load_vec2u(scene.phased_view + PhasedView_size);
}

fn phase_address(row: u32) -> u32 {
    return phased(PhasedView_phases) + row;
}

// Whether a row belongs to the phase `scene.step`. Phase 0 stands for all of them.
fn is_in_phase(row: u32) -> bool {
    if scene.phased_view == 0u {
        return true;
    }
    let phase = load_u32(phase_address(row));
    return phase != 0u && (scene.step == 0u || phase == scene.step);
}

fn texels_across(side: u32) -> vec2u {
    return (target_size() + side - 1u) / side;
}

// A rectangle of the target that holds all that a mesh can draw.
struct Footprint {
    min: vec2f,
    max: vec2f,
    // No depth in it is nearer.
    nearest: f32,
    // False if the mesh reaches behind the eye, and so may be anywhere.
    is_bounded: bool,
}

// Sixteen roundings of a float: those of the vertex shader, and those made here.
const ROUNDING = 1e-6;

fn footprint_of(instance: InstanceRow, shape: ShapeRow, clip: mat4x4f) -> Footprint {
    let volume = volume_of(instance, shape);
    let center = clip * vec4f(volume.center, 1.0);
    let axes = clip * mat3x4f(vec4f(volume.axes[0], 0.0), vec4f(volume.axes[1], 0.0), vec4f(volume.axes[2], 0.0));

    // Points far from their own origin round by more than their place in the picture suggests.
    let bounds = shape_bounds(shape);
    let scales = vec3f(length(instance.x_axis), length(instance.y_axis), length(instance.z_axis));
    let magnitude = length(volume.center) + dot(scales, max(abs(bounds.min), abs(bounds.max)));
    let error = ((abs(clip[0]) + abs(clip[1]) + abs(clip[2])) * magnitude + abs(clip[3])) * ROUNDING;

    let size = vec2f(target_size());
    let least_w = center.w - abs(axes[0].w) - abs(axes[1].w) - abs(axes[2].w) - error.w;
    if !(least_w > 0.0) {
        return Footprint(vec2f(0.0), size, 1.0, false);
    }

    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    for (var index = 0u; index < 8u; index++) {
        let corner = center + axes * select(vec3f(-1.0), vec3f(1.0), (vec3u(index) & vec3u(1, 2, 4)) != vec3u(0));
        low = min(low, corner.xyz / corner.w);
        high = max(high, corner.xyz / corner.w);
    }
    let margin = (error.xyz + max(abs(low), abs(high)) * (error.w + ROUNDING * least_w)) / least_w;
    low -= margin;
    high += margin;

    let slack = bitcast<f32>(phased(PhasedView_slack));
    let top_left = (vec2f(low.x, -high.y) * 0.5 + 0.5) * size - slack;
    let bottom_right = (vec2f(high.x, -low.y) * 0.5 + 0.5) * size + slack;
    // The rasterizer's slack lets it carry a triangle's slope a little past its corners.
    let nearest = high.z + (high.z - low.z) / 64.0;
    return Footprint(clamp(top_left, vec2f(0.0), size), clamp(bottom_right, vec2f(0.0), size), nearest, true);
}

// From the first pixel up to, but without, the second.
struct Pixels {
    start: vec2u,
    end: vec2u,
}

// The pixels that have this sample within the footprint.
fn pixels_in(footprint: Footprint, sample: u32) -> Pixels {
    let position = load_vec2f(scene.phased_view + PhasedView_sample_positions + 2u * sample);
    let end = vec2u(floor(footprint.max - position) + 1.0);
    return Pixels(vec2u(max(ceil(footprint.min - position), vec2f(0.0))), min(end, target_size()));
}
