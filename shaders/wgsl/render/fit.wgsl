// Measures this frame's bounds, and fits the shadows and an orthographic camera's depth to them.

#include "render/light_maps.wgsl"
#include "render/views.wgsl"

// Enough that the atomics at the end of each thread cost little.
const ROWS_PER_THREAD = 64u;
const EMPTY = Bounds(vec3f(3e38), vec3f(-3e38));

fn joined(one: Bounds, other: Bounds) -> Bounds {
    return Bounds(min(one.min, other.min), max(one.max, other.max));
}

// Shadows on hair are the most looked at. Without any, a floor must not spread the map thin.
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
        let box = box_around(volume);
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

// Before it is fitted, a shadow's view holds the light, and the size of its map in `pixel`.
fn fit_shadow(address: u32, box: Bounds) {
    let light = load_View(address);
    if box.min.x > box.max.x {
        return;
    }
    if light.source.w == 0.0 {
        store_View(address, distant_view(light.source, box, load_bounds(box_address(0u)), light.pixel));
    } else {
        store_View(address, lamp_view(load_LightRow(light_address(0u)), box, light.pixel));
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

fn view_of(light: LightRow, box: Bounds, size: f32) -> View {
    if light.source.w == 0.0 {
        return distant_view(light.source, box, load_bounds(box_address(0u)), size);
    }
    return lamp_view(light, box, size);
}

// A thread takes a light. The views that it doesn't store stay views of nothing.
@compute @workgroup_size(16)
fn fit_light_maps(@builtin(global_invocation_id) id: vec3u) {
    let visible = load_bounds(box_address(1u));
    if id.x >= scene.light_count || visible.min.x > visible.max.x {
        return;
    }
    let light = load_LightRow(light_address(id.x));
    if light.maps.y == 0u {
        return;
    }
    let size = f32(light_map_side());
    let is_cube = light.maps.y >= 6u;
    let first = light.maps.x + light.maps.y - select(1u, 6u, is_cube);

    // A face of the cube has a slope of 1, so a wider map is no sharper.
    let focus = load_bounds(box_address(2u));
    if first > light.maps.x && focus.min.x <= focus.max.x {
        let close = view_of(light, focus, size);
        if light.source.w == 0.0 || slope_of(close, size) < 1.0 {
            store_View(light_map_view(light.maps.x), close);
        }
    }

    let whole = view_of(light, visible, size);
    let is_key = id.x == 0u;
    if !is_cube || slope_of(whole, size) < select(1.0, 0.99 * WIDEST_SLOPE, is_key) {
        if !is_key {
            store_View(light_map_view(first), whole);
        }
        return;
    }
    for (var face = 0u; face < 6u; face++) {
        let axis = vec3f(vec3u(face / 2u) == vec3u(0u, 1u, 2u)) * select(1.0, -1.0, face % 2u == 1u);
        store_View(light_map_view(first + face), view_along(light, axis, 1.05, visible, size));
    }
}
