// A network on curves and points. One kernel evaluates the stops of `strands/stops.wgsl`. The other
// shades the fragments of the bin `scene.batch`, and `strands/shade.wgsl` then shades all that are left.

#include "material/nodes.wgsl"
#include "strands/shade.wgsl"

// A fragment has no neighbours, so images are read at their finest level.
fn steps_of(x: vec4f) -> mat2x4f {
    return mat2x4f();
}

fn value_in_quad(index: u32) -> vec4f {
    return value(index);
}

// `position` is where it is drawn, and `normal` that of the tube, the ribbon or the ball there.
fn move_to(row: u32, stroke: Stroke, t: f32, position: vec3f, normal: vec3f) {
    let site = site_at(stroke, t);
    here.material = stroke.part.material;
    here.row = row;
    here.display = display_at(stroke.instance, stroke.shape, here.material, site);
    here.primvars = primvars_at(here.material, row, stroke.instance, site);
    here.position = position;
    here.normal = normal;
    here.tangent = select(tangent_at(stroke, t), basis_around(normal)[0], is_point(stroke));
    let origin = instance_offset(stroke.instance, scene.eye_high, scene.eye_low);
    here.object_position = transformed_vector(position - origin, true, false);
}

fn shade_network(found: Located, sample: vec2u, buried: f32) -> vec3f {
    let is_fiber = !is_point(found.stroke) && (IS_HAIR || !is_surface(found.stroke));
    var fiber = fiber_at(found, sample, buried);
    var receiver = Receiver(fiber.position, fiber.normal, 0.0);
    if !is_fiber {
        receiver = surface_at(found, sample);
    }
    move_to(found.row, found.stroke, found.t, receiver.position, receiver.normal);

    let surface = without_opacity(surface_here());
    if !is_fiber {
        return shade_material(surface, key_light_share(receiver), strands_over(found, receiver));
    }
    let look = fiber_look(surface);
    fiber.color = saturate(look.color);
    fiber.roughness = saturate(look.roughness);
    return shade_fiber(fiber) + look.emission;
}

@compute @workgroup_size(64)
fn network_strands(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    var walk = unshaded_of(thread_index(id));
    while find_unshaded(&walk) {
        let row = load_u32(frame.rows + job_of(FOR_CAMERA, walk.key.x));
        if look_at(instance_at(row).shape).first.bin == scene.batch {
            open_links(row);
            store_shaded(walk, max(shade_network(locate(walk.key, walk.sample), walk.sample, walk.buried), vec3f(0.0)));
        }
    }
}

// A thread takes a stop. `scene.batch` is the address of the runs, and `scene.step` their number.
@compute @workgroup_size(64)
fn network_stops(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let address = load_StopRun(scene.batch).first + thread_index(id);
    let run = run_at(scene.batch, scene.step, address);
    if address >= run.end {
        return;
    }
    let shape = shape_at(instance_at(run.row).shape);
    if shape.points == 0u {
        return;
    }
    let index = address - run.first;
    if index == 0u {
        store_u32(frame.stops + run.row, address);
    }

    let steps = steps_between_stops(shape_kind(shape.flags) == POINTS);
    let stroke = stroke_at(run.row, index / (steps + 1u));
    let t = f32(index % (steps + 1u)) / f32(max(steps, 1u));
    let position = position_at(stroke, t);
    let tangent = tangent_at(stroke, t);
    // A tube or a ball is taken where it faces the camera.
    let eye = unit(toward(global(Globals_camera + View_source), position));
    var normal = unit(eye - tangent * dot(tangent, eye));
    if is_flat_ribbon(shape) {
        normal = unit(cross(tangent, ribbon_side(stroke, t)));
    }
    move_to(run.row, stroke, t, position, normal);
    store_u32(address, packed_stop(Stop(presence(surface_here()), displacement_here())));
}
