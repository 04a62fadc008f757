// Shades the fragments that each sample kept, and leaves each one's colour in its key.
//
// Hair with no texture is the common case, and has a smaller kernel. The other can bind only so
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

// The place on a ribbon that a sample shows. Either side is a front.
fn ribbon_at(found: Located, sample: vec2u) -> Receiver {
    let eye = unit(toward(global(Globals_camera + View_source), found.center));
    let tangent = tangent_at(found.stroke, found.t);
    let side = ribbon_side(found.stroke, found.t);
    let front = unit(cross(tangent, side));
    let normal = select(front, -front, dot(front, eye) < 0.0);

    // The ray meets the ribbon where both are equally far from the plane through the axis and the eye.
    let across = cross(tangent, eye);
    let rate = dot(side, across);
    let radius = radius_at(found.stroke, found.t);
    let reach = dot(offset_to(vec2f(sample) + 0.5, found.center), across) * rate / max(rate * rate, 1e-12);
    return Receiver(found.center + side * clamp(reach, -radius, radius), normal, 0.0);
}

// Points and ribbons are shaded as meshes are, and other curves as hair.
fn is_surface(stroke: Stroke) -> bool {
    return is_point(stroke) || is_flat_ribbon(stroke.shape);
}

fn surface_at(found: Located, sample: vec2u) -> Receiver {
    if is_point(found.stroke) {
        return ball_at(found, sample);
    }
    return ribbon_at(found, sample);
}

// What strands hide from that place. The maps hold all of a ribbon's width at the depth of its axis.
// From a radius above the ribbon, no light on that side is behind it.
fn strands_over(found: Located, surface: Receiver) -> Occlusion {
    if !has(STRAND_SHADOWS) {
        return Occlusion();
    }
    let lift = radius_at(found.stroke, found.t) + shared_tile(0u).fit.grain;
    return occlusion_at(surface.position + surface.normal * select(lift, 0.0, is_point(found.stroke)));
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

    if !is_plain && is_surface(stroke) {
        let surface = surface_at(found, sample);
        let strands = strands_over(found, surface);
        return shade_occluded_surface(inputs, material_flags(material), surface.position, surface.normal, key_light_share(surface), strands);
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

// A walk through the fragments of a sample that show and aren't shaded yet, from the nearest.
struct Unshaded {
    index: u32,
    sample: vec2u,
    buried: f32,
    // The share of the sample that the layers so far leave.
    showing: f32,
    // The layer after that of `key`.
    next: u32,
    key: vec2u,
}

fn unshaded_of(index: u32) -> Unshaded {
    let sample = sample_of(index);
    if any(sample >= frame.size) || load_u32(key_address(index, 0u) + 1u) == 0u {
        return Unshaded();
    }
    return Unshaded(index, sample, buried_depth(index), 1.0, 0u, vec2u());
}

// Moves on to the next fragment, and says whether there is one.
fn find_unshaded(walk: ptr<function, Unshaded>) -> bool {
    while walk.next < LAYERS && walk.showing > HIDDEN {
        walk.key = load_vec2u(key_address(walk.index, walk.next));
        walk.next++;
        if walk.key.y == 0u {
            break;
        }
        walk.showing *= 1.0 - key_coverage(walk.key.y);
        if (walk.key.y & SHADED) == 0u {
            return true;
        }
    }
    return false;
}

fn store_shaded(walk: Unshaded, light: vec3f) {
    store_vec2u(key_address(walk.index, walk.next - 1u), vec2u(pack_color(exposure() * light), walk.key.y | SHADED));
}

fn shade_sample(index: u32, is_plain: bool) {
    open_frame();
    var walk = unshaded_of(index);
    while find_unshaded(&walk) {
        let found = locate(walk.key, walk.sample);
        let texture = max(load_u32(frame.textures + found.stroke.part.bin), 1u) - 1u;
        if is_plain || texture / TEXTURES_PER_BATCH == scene.batch {
            open_links(found.row);
            store_shaded(walk, shade_fragment(found, walk.sample, walk.buried, texture % TEXTURES_PER_BATCH, is_plain));
        }
    }
}

@compute @workgroup_size(64)
fn any_strands(@builtin(global_invocation_id) id: vec3u) {
    shade_sample(thread_index(id), false);
}

@compute @workgroup_size(64)
fn any_strands_basic(@builtin(global_invocation_id) id: vec3u) {
    assume_basic_lighting();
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
