// Turns the rows in a view into indirect draws: `count`, `emit` and `scatter`, in that order.
//
// Each lane of a shape is sorted into slabs from near to far, so that the depth test spares most of
// the shading. For the view of a light, `scene.batch` is that light.

#include "render/clipping.wgsl"
#include "render/links.wgsl"
#include "render/phases.wgsl"

// The lane of a workgroup's first row, which it counts in its own memory, and that lane's count and
// then its start in each slab.
var<workgroup> uninit_lane: u32;
var<workgroup> uninit_counts: array<atomic<u32>, 256>;
var<workgroup> uninit_starts: array<u32, 256>;

fn slab_of(center: vec3f, source: vec4f) -> u32 {
    let visible = load_bounds(box_address(1u));
    let away = -unit(toward(source, (visible.min + visible.max) * 0.5));
    let range = span(visible, away);
    let share = saturate((dot(away, center) - range.x) / max(range.y - range.x, 1e-30));
    return min(u32(share * f32(scene.slabs)), scene.slabs - 1u);
}

// Whether the clipping planes leave any of a volume, and whether they take any.
fn clip_volume(volume: Volume) -> vec2<bool> {
    var is_left = true;
    var is_cut = false;
    if has_clipping_planes() {
        for (var index = 0u; index < CLIPPING_PLANES; index++) {
            let plane = clipping_plane(index);
            is_left = is_left && reaches(volume, plane);
            is_cut = is_cut || (any(plane != vec4f(0.0)) && reaches(volume, -plane));
        }
    }
    return vec2(is_left, is_cut);
}

// Whether a row's back faces are hidden, and wind the way that the rasterizer takes for back faces.
fn hides_its_back(instance: InstanceRow, shape: ShapeRow, volume: Volume, view: View) -> bool {
    let look = look_at(instance.shape);
    if look.is_solid == 0u || look.parts == 0u || shape.deformed_bounds != 0u {
        return false;
    }
    let has_lane = load_u32(scene.bins + look.first.bin * LANES + SOLID_LANE) != 0u;
    let rows = transpose(view.clip);
    let forward = select(-rows[2].xyz, rows[3].xyz, view.source.w != 0.0);
    let handedness = sign(determinant(mat3x3f(rows[0].xyz, rows[1].xyz, forward))) * sign(determinant(instance_axes(instance)));
    // The near plane would open it.
    return has_lane && handedness < 0.0 && !reaches(volume, rows[2] - rows[3]);
}

// Gives each visible row its place among those of its shape, lane and slab. Neighbours mostly share
// the first two, so those counters are raised once for each workgroup.
@compute @workgroup_size(256)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = thread_index(id);
    atomicStore(&uninit_counts[thread], 0u);
    var lane = 0u;
    var slab = 0u;
    let is_listed = row < scene.row_count && is_in_phase(row);
    if is_listed || (thread == 0u && row < scene.row_count) {
        let instance = instance_at(row);
        let shape = shape_at(instance.shape);
        let view = load_View(scene.view);
        let volume = volume_of(instance, shape);
        let clipping = clip_volume(volume);
        let is_wanted = clipping.x && (scene.view == scene.globals || casts_shadow_of(row, scene.batch));
        let opaque_lane = select(0u, SOLID_LANE, hides_its_back(instance, shape, volume, view));
        let own_lane = instance.shape * LANES + select(opaque_lane, FADED_LANE, instance.opacity < 1.0 || clipping.y);
        if thread == 0u {
            uninit_lane = own_lane;
        }
        if is_listed && is_wanted && shape.points != 0u && is_in_view(volume, view.clip) {
            lane = own_lane;
            slab = slab_of(volume.center, view.source);
        }
    }
    workgroupBarrier();

    let favoured = uninit_lane;
    let is_common = lane != 0u && lane == favoured;
    let counter = lane * scene.slabs + slab;
    var place = 0u;
    if is_common {
        place = atomicAdd(&uninit_counts[slab], 1u);
    } else if lane != 0u {
        place = atomic_add(scene.counts + counter, 1u);
    }
    workgroupBarrier();

    let counted = atomicLoad(&uninit_counts[thread]);
    if counted != 0u {
        uninit_starts[thread] = atomic_add(scene.counts + favoured * scene.slabs + thread, counted);
    }
    workgroupBarrier();

    if row < scene.row_count {
        store_vec2u(scene.places + 2u * row, vec2u(counter, select(place, place + uninit_starts[slab], is_common)));
    }
}

// Gives each shape and lane its run of the list, and each of its parts a command.
@compute @workgroup_size(64)
fn emit(@builtin(global_invocation_id) id: vec3u) {
    let lane = thread_index(id);
    if lane >= scene.shape_count * LANES {
        return;
    }
    let slabs = scene.counts + lane * scene.slabs;
    var rows = 0u;
    for (var slab = 0u; slab < scene.slabs; slab++) {
        rows += load_u32(slabs + slab);
    }
    if rows == 0u {
        return;
    }
    let start = atomic_add(scene.tallies, rows);
    var next = start;
    for (var slab = 0u; slab < scene.slabs; slab++) {
        let count = load_u32(slabs + slab);
        store_u32(slabs + slab, next);
        next += count;
    }

    let look = look_at(lane / LANES);
    let is_mesh = shape_kind(shape_at(lane / LANES).flags) == MESH;
    for (var index = 0u; index < look.parts; index++) {
        let part = part_at(look, index);
        let list = part.bin * LANES + lane % LANES;
        let command = atomic_add(scene.tallies + 1u + list, 1u);
        let commands = load_u32(scene.bins + list);
        if is_mesh {
            store_vec4u(commands + command * 5u, vec4u(part.vertices, rows, part.first_index, vertex_offset(look, index)));
            store_u32(commands + command * 5u + 4u, start);
        } else {
            store_vec4u(commands + command * 4u, vec4u(part.vertices, rows, 0u, start));
        }
    }
}

// Parts beyond what the bits can number take the material of the last that they can.
fn vertex_offset(look: LookRow, part: u32) -> u32 {
    return min(part, 0x7fffffffu >> look.shift) << look.shift;
}

@compute @workgroup_size(256)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let row = thread_index(id);
    if row >= scene.row_count {
        return;
    }
    let place = load_vec2u(scene.places + 2u * row);
    if place.x != 0u {
        store_u32(scene.list + load_u32(scene.counts + place.x) + place.y, row);
    }
}
