// A network on curves and points. It shades the fragments of the bin `scene.batch`, and
// `strands/shade.wgsl` then shades all that are left.

#include "material/nodes.wgsl"
#include "strands/shade.wgsl"

// A fragment has no neighbours, so images are read at their finest level.
fn steps_of(x: vec4f) -> mat2x4f {
    return mat2x4f();
}

fn value_in_quad(index: u32) -> vec4f {
    return value(index);
}

fn shade_network(found: Located, sample: vec2u, buried: f32) -> vec3f {
    let stroke = found.stroke;
    let site = site_at(stroke, found.t);
    here.material = stroke.part.material;
    here.row = found.row;
    here.display = display_at(stroke.instance, stroke.shape, here.material, site);
    here.primvars = primvars_at(here.material, found.row, stroke.instance, site);

    var fiber = fiber_at(found, sample, buried);
    here.position = fiber.position;
    here.normal = fiber.normal;
    here.tangent = fiber.tangent;
    if is_point(stroke) {
        let ball = ball_at(found, sample);
        here.position = ball.position;
        here.normal = ball.normal;
        here.tangent = basis_around(ball.normal)[0];
    }
    let origin = instance_offset(stroke.instance, scene.eye_high, scene.eye_low);
    here.object_position = transformed_vector(here.position - origin, true, false);

    let surface = without_opacity(surface_here());
    if is_point(stroke) {
        var strands = Occlusion();
        if has(STRAND_SHADOWS) {
            strands = occlusion_at(here.position);
        }
        return shade_material(surface, key_light_share(Receiver(here.position, here.normal, 0.0)), strands);
    }
    let look = fiber_look(surface);
    fiber.color = saturate(look.color);
    fiber.roughness = saturate(look.roughness);
    return shade_fiber(fiber) + look.emission;
}

@compute @workgroup_size(64)
fn network_strands(@builtin(global_invocation_id) id: vec3u) {
    let index = thread_index(id);
    open_frame();
    let sample = sample_of(index);
    if any(sample >= frame.size) {
        return;
    }
    var showing = 1.0;
    for (var layer = 0u; layer < LAYERS && showing > HIDDEN; layer++) {
        let key = load_vec2u(key_address(index, layer));
        if key.y == 0u {
            break;
        }
        showing *= 1.0 - key_coverage(key.y);
        if (key.y & SHADED) != 0u {
            continue;
        }
        let row = load_u32(frame.rows + job_of(FOR_CAMERA, key.x));
        if look_at(instance_at(row).shape).first.bin == scene.batch {
            open_links(row);
            let color = exposure() * shade_network(locate(key, sample), sample, buried_depth(index));
            store_vec2u(key_address(index, layer), vec2u(pack_color(max(color, vec3f(0.0))), key.y | SHADED));
        }
    }
}
