// Measures this frame's bounds, and fits the shadows and an orthographic camera's depth to them.

#include "render/rows.wgsl"

// Enough that the atomics at the end of each thread cost little.
const ROWS_PER_THREAD = 64u;
const EMPTY = Bounds(vec3f(3e38), vec3f(-3e38));

fn joined(one: Bounds, other: Bounds) -> Bounds {
    return Bounds(min(one.min, other.min), max(one.max, other.max));
}

// Hair needs the sharpest shadows. Without any, a floor must not spread the map thin.
fn is_in_focus(shape: ShapeRow) -> bool {
    if has(FOCUS_ON_STRANDS) {
        return shape_kind(shape.flags) != MESH;
    }
    return all(shape.max > shape.min);
}

@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    let threads = (scene.row_count + ROWS_PER_THREAD - 1u) / ROWS_PER_THREAD;
    if thread_index(id) >= threads {
        return;
    }
    let clip = load_View(scene.globals + Globals_camera).clip;
    var everything = EMPTY;
    var visible = EMPTY;
    var focus = EMPTY;
    for (var row = thread_index(id); row < scene.row_count; row += threads) {
        let instance = instance_at(row);
        let shape = shape_at(instance.shape);
        if shape.points == 0u {
            continue;
        }
        let volume = volume_of(instance, shape);
        let reach = abs(volume.axes[0]) + abs(volume.axes[1]) + abs(volume.axes[2]) + volume.radius;
        let box = Bounds(volume.center - reach, volume.center + reach);
        everything = joined(everything, box);
        if is_in_view(volume, clip) {
            visible = joined(visible, box);
            if is_in_focus(shape) {
                focus = joined(focus, box);
            }
        }
    }
    grow_bounds(box_address(0u), everything);
    grow_bounds(box_address(1u), visible);
    grow_bounds(box_address(2u), focus);
}

// The row of a clip matrix that runs from 0 to 1 along `back`, with room to spare.
fn depth_row(back: vec3f, range: vec2f, spare: f32) -> vec4f {
    return vec4f(back, spare - range.x) / (range.y - range.x + 2.0 * spare);
}

fn distant_view(source: vec4f, box: Bounds, everything: Bounds, size: f32) -> View {
    let axes = basis_around(source.xyz);
    let across = span(box, axes[0]);
    let down = span(box, axes[1]);
    // The margin holds the filter.
    let reach = max(max(across.y - across.x, down.y - down.x), 1e-12) * 0.52;
    let x = vec4f(axes[0], -0.5 * (across.x + across.y)) / reach;
    let y = vec4f(axes[1], -0.5 * (down.x + down.y)) / reach;
    let z = depth_row(axes[2], span(everything, axes[2]), 0.1 * reach);
    return View(transpose(mat4x4f(x, y, z, vec4f(0, 0, 0, 1))), source, 2.0 * reach / size, array<u32, 3>());
}

// One map can't surround a light, so this is the widest that it gets: 136 degrees.
const WIDEST_SLOPE = 2.5;

fn local_view(source: vec4f, box: Bounds, size: f32) -> View {
    let way = source.xyz - (box.min + box.max) * 0.5;
    let axes = basis_around(unit(way + vec3f(0.0, 1e-12, 0.0)));
    var slope = 1e-6;
    for (var corner = 0u; corner < 8u; corner++) {
        let local = (select(box.min, box.max, (vec3u(corner) & vec3u(1, 2, 4)) != vec3u(0)) - source.xyz) * axes;
        slope = max(slope, 1.04 * max(abs(local.x), abs(local.y)) / max(-local.z, 1e-12));
    }
    slope = min(slope, WIDEST_SLOPE);

    let origin = source.xyz * axes;
    let near = 1e-3 * (length(way) + distance(box.min, box.max));
    let x = vec4f(axes[0], -origin.x) / slope;
    let y = vec4f(axes[1], -origin.y) / slope;
    let rows = mat4x4f(x, y, vec4f(0.0, 0.0, 0.0, near), vec4f(-axes[2], origin.z));
    return View(transpose(rows), source, 2.0 * slope / size, array<u32, 3>());
}

// Before it is fitted, a shadow's view holds the light, and the size of its map in `pixel`.
fn fit_shadow(address: u32, box: Bounds) {
    let light = load_View(address);
    if box.min.x > box.max.x {
        return;
    }
    if light.source.w == 0.0 {
        store_View(address, distant_view(light.source, box, load_bounds(box_address(0u)), light.pixel));
    } else {
        store_View(address, local_view(light.source, box, light.pixel));
    }
}

// Orthographic depth is linear, so a far plane of a million would leave it no precision.
fn fit_depth(visible: Bounds) {
    var camera = load_View(scene.globals + Globals_camera);
    if camera.source.w != 0.0 || visible.min.x > visible.max.x {
        return;
    }
    let clipping = global(Globals_range);
    let spare = 0.01 * distance(visible.min, visible.max) + 1e-12;
    let range = clamp(span(visible, camera.source.xyz) + vec2f(-spare, spare), -clipping.yy, -clipping.xx);
    var rows = transpose(camera.clip);
    rows[2] = depth_row(camera.source.xyz, range, 1e-20);
    camera.clip = transpose(rows);
    store_View(scene.globals + Globals_camera, camera);
}

@compute @workgroup_size(4)
fn fit(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        fit_depth(load_bounds(box_address(1u)));
    } else if id.x < 3u && has(SHADOWS) {
        fit_shadow(scene.globals + id.x * View_WORDS, load_bounds(box_address(id.x)));
    }
}
