// Shades the fragments that each sample kept, and leaves each one's colour in its key.
//
// Curves with no texture are the common case, and have a smaller kernel. The other can bind only so
// many textures. It runs once for each `TEXTURES_PER_BATCH` of them, and shades the fragments whose
// texture is bound; the first run also those with none.

#include "strands/hair.wgsl"
#include "render/maps.wgsl"
#include "render/surface.wgsl"
#include "strands/locate.wgsl"

const TEXTURES_PER_BATCH = 6u;

// Layers are shaded until less than this shows of the rest, which then takes their colour.
const HIDDEN = 0.03;

fn with_texture(color: vec3f, material: u32, uv: vec2f, slot: u32) -> vec3f {
    let scale = load_aligned_vec4f(material + MaterialRow_scale).rgb;
    if is_weight(color) || all(scale == vec3f(0.0)) {
        return shown(color);
    }
    let transform = uv_transform(material, 0u);
    let at = mat3x2f(vec2f(0.0), vec2f(0.0), uv);
    var texel = vec4f(0.0);
    switch slot {
        case 0u { texel = read_map(map_0, wrap_0, transform, at); }
        case 1u { texel = read_map(map_1, wrap_1, transform, at); }
        case 2u { texel = read_map(map_2, wrap_2, transform, at); }
        case 3u { texel = read_map(map_3, wrap_3, transform, at); }
        case 4u { texel = read_map(map_4, wrap_4, transform, at); }
        default { texel = read_map(map_5, wrap_5, transform, at); }
    }
    let source = load_aligned_vec4u(material + MaterialRow_source);
    return color + scale * vec3f(texel[source.x], texel[source.y], texel[source.z]);
}

// The place on a point's sphere that a sample shows.
fn ball_at(found: Located, sample: vec2u) -> Receiver {
    let radius = radius_at(found.stroke, found.t);
    let offset = offset_to(vec2f(sample) + 0.5, found.center);
    let eye = unit(toward(global(Globals_camera + View_source), found.center));
    // A ball of less than a few pixels shows its middle, or it would flicker.
    let across = offset / max(max(radius, 1.5 * pixel_size_at(found.center)), length(offset));
    let normal = unit(across + eye * sqrt(saturate(1.0 - dot(across, across))));
    var lift = radius;
    if has(STRAND_SHADOWS) {
        lift += shared_tile(0u).fit.grain;
    }
    return Receiver(found.center + normal * lift, normal, 0.0);
}

// The place on a curve that a sample shows, with no colour or roughness yet.
fn fiber_at(found: Located, sample: vec2u, buried: f32) -> Fiber {
    let stroke = found.stroke;
    let radius = radius_at(stroke, found.t);
    let offset = offset_to(vec2f(sample) + 0.5, found.center);
    let eye = unit(toward(global(Globals_camera + View_source), found.center));
    let tangent = tangent_at(stroke, found.t);
    let side = unit(cross(tangent, eye));
    let thickness = smoothstep(0.75, 3.0, radius / pixel_size_at(found.center));
    let across = clamp(dot(offset, side) / max(radius, 1e-30), -1.0, 1.0) * thickness;
    let normal = side * across + cross(side, tangent) * sqrt(1.0 - across * across);
    let random = unpack4x8unorm(hash(stroke.segment.curve + stroke.strands));
    let position = found.center + side * (across * radius);
    return Fiber(position, tangent, normal, vec3f(0.0), 0.0, thickness, random, found.job, radius, buried);
}

fn shade_fragment(found: Located, sample: vec2u, buried: f32, slot: u32, is_plain: bool) -> vec3f {
    let stroke = found.stroke;
    let material = stroke.part.material;
    let site = site_at(stroke, found.t);
    var inputs = load_Inputs(material);
    let color = color_at(stroke.instance, stroke.shape, material, site);
    inputs.diffuse = shown(color);
    if !is_plain {
        inputs.diffuse = with_texture(color, material, uv_at(stroke.shape, site), slot);
    }

    if !is_plain && is_point(stroke) {
        let ball = ball_at(found, sample);
        return shade_surface(inputs, material_flags(material), ball.position, ball.normal, key_light_share(ball));
    }
    var fiber = fiber_at(found, sample, buried);
    fiber.color = saturate(inputs.diffuse);
    fiber.roughness = saturate(inputs.roughness);
    return shade_fiber(fiber) + inputs.emissive;
}

// The kept fragments lend their colour to the rest, which lie deeper and in more shade. This is how
// much deeper, as an optical depth, times the share of the sample that the rest make up.
fn buried_depth(index: u32) -> f32 {
    var clear = 1.0;
    for (var layer = 0u; layer < LAYERS; layer++) {
        clear *= 1.0 - key_coverage(load_u32(key_address(index, layer) + 1u));
    }
    let kept = -log(max(clear, 1e-3));
    let total = f32(min(load_u32(gate_address(index) + 2u), OPAQUE)) / DEPTH_UNIT;
    let rest = total - kept;
    if rest < 0.05 {
        return 0.0;
    }
    // The mean of an exponential distribution that ends at `rest`.
    let within_rest = 1.0 - rest / (exp(rest) - 1.0);
    return clear * (1.0 - exp(-rest)) / (1.0 - exp(-total)) * (0.5 * kept + within_rest);
}

fn shade_sample(index: u32, is_plain: bool) {
    open_frame();
    let sample = sample_of(index);
    if any(sample >= frame.size) || load_u32(key_address(index, 0u) + 1u) == 0u {
        return;
    }
    let buried = buried_depth(index);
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
        let found = locate(key, sample);
        let texture = max(load_u32(frame.textures + found.stroke.part.bin), 1u) - 1u;
        if is_plain || texture / TEXTURES_PER_BATCH == scene.batch {
            open_links(found.row);
            let color = exposure() * shade_fragment(found, sample, buried, texture % TEXTURES_PER_BATCH, is_plain);
            store_vec2u(key_address(index, layer), vec2u(pack_color(color), key.y | SHADED));
        }
    }
}

@compute @workgroup_size(64)
fn any_strands(@builtin(global_invocation_id) id: vec3u) {
    shade_sample(thread_index(id), false);
}

@compute @workgroup_size(64)
fn plain_curves(@builtin(global_invocation_id) id: vec3u) {
    shade_sample(thread_index(id), true);
}

@compute @workgroup_size(64)
fn plain_curves_basic(@builtin(global_invocation_id) id: vec3u) {
    assume_basic_lighting();
    shade_sample(thread_index(id), true);
}
