// Joins meshes, strands and the background into the picture, and prepares that for display.
//
// A pixel of the picture is `scene.scale` squared samples of the images that it is made from.

#include "render/dome.wgsl"
#include "render/tone_maps.wgsl"
#include "strands/samples.wgsl"

@group(1) @binding(3) var opaque: texture_multisampled_2d<f32>;
@group(1) @binding(4) var coverage: texture_2d<f32>;
@group(1) @binding(5) var gathered: texture_2d<f32>;
@group(1) @binding(6) var ids: texture_2d<u32>;
@group(1) @binding(7) var depths: texture_multisampled_2d<f32>;
@group(1) @binding(8) var picture: texture_storage_2d<rgba16float, read_write>;

const SELECTION_COLOR = vec3f(1.0, 0.55, 0.02);

// The greatest half float.
const BRIGHTEST = 65504.0;

// It may lie below the picture.
fn pixel_of(id: vec3u) -> vec2u {
    let width = textureDimensions(picture).x;
    return vec2u(thread_index(id) % width, thread_index(id) / width);
}

fn is_outside(pixel: vec2u) -> bool {
    return pixel.y >= textureDimensions(picture).y;
}

fn sample_in(pixel: vec2u, part: u32) -> vec2u {
    return pixel * scene.scale + vec2u(part % scene.scale, part / scene.scale);
}

fn background(pixel: vec2u) -> vec4f {
    if !has(DOME_SHOWS) {
        return global(Globals_background);
    }
    let domes = dome_glossy(unit(ray_through(vec2f(pixel) + 0.5)), 0.0) + global(Globals_sky_shown).rgb;
    return vec4f(min(domes * exposure(), vec3f(BRIGHTEST)), 1.0);
}

// One sample far above white would turn its whole pixel white, and leave a bright edge jagged.
fn as_shown(sample: vec4f) -> vec4f {
    // Both tone maps are all but white from 16 on.
    let white = select(1.0, 16.0, has(AGX | PBR_NEUTRAL));
    return min(sample, vec4f(select(BRIGHTEST, white, has(FOR_DISPLAY_ONLY))));
}

// Unless something is blended, the colour where no mesh is drawn is not even cleared.
fn mesh_color(sample: vec2u, index: u32, depth: f32) -> vec4f {
    return select(vec4f(0.0), textureLoad(opaque, sample, index), depth > 0.0 || has(BLENDED));
}

fn store_over_background(pixel: vec2u, color: vec4f) {
    textureStore(picture, pixel, min(color + background(pixel) * (1.0 - color.a), vec4f(BRIGHTEST)));
}

@compute @workgroup_size(64)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    let pixel = pixel_of(id);
    if is_outside(pixel) {
        return;
    }
    var sum = vec4f(0.0);
    for (var index = 0u; index < scene.samples; index++) {
        sum += as_shown(mesh_color(pixel, index, textureLoad(depths, pixel, index).x));
    }
    store_over_background(pixel, sum / f32(scene.samples));
}

// Strands go over each of a mesh's samples by the share that lies in front of that one, so an edge
// has no halo. Transparent meshes have dimmed those samples already, and dim the strands here; they
// bring back the strands in front of them when they are drawn.
@compute @workgroup_size(64)
fn resolve_with_strands(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let pixel = pixel_of(id);
    if is_outside(pixel) {
        return;
    }
    var sum = vec4f(0.0);
    for (var part = 0u; part < scene.scale * scene.scale; part++) {
        let sample = sample_in(pixel, part);
        let strands = covering_at(sample, 0.0);
        var color = vec4f(strands.color, 1.0);
        if has(BLENDED) {
            color = vec4f(color.rgb * (1.0 - textureLoad(coverage, sample, 0).r), 1.0);
        }
        for (var index = 0u; index < scene.samples; index++) {
            let depth = textureLoad(depths, sample, index).x;
            sum += as_shown(mix(mesh_color(sample, index, depth), color, share_before(strands, depth)));
        }
    }
    store_over_background(pixel, sum / f32(scene.samples * scene.scale * scene.scale));
}

// Adds the light of the transparent meshes, whose coverage the picture holds already.
@compute @workgroup_size(64)
fn add_transparent(@builtin(global_invocation_id) id: vec3u) {
    let pixel = pixel_of(id);
    if is_outside(pixel) {
        return;
    }
    var sum = vec3f(0.0);
    for (var part = 0u; part < scene.scale * scene.scale; part++) {
        let sample = sample_in(pixel, part);
        let light = textureLoad(gathered, sample, 0);
        sum += light.rgb / max(light.a, 1e-7) * textureLoad(coverage, sample, 0).r;
    }
    let color = textureLoad(picture, pixel) + vec4f(sum / f32(scene.scale * scene.scale), 0.0);
    textureStore(picture, pixel, min(color, vec4f(BRIGHTEST)));
}

fn is_selected(pixel: vec2i) -> bool {
    let id = textureLoad(ids, clamp(pixel, vec2i(0), vec2i(textureDimensions(ids)) - 1), 0).x;
    let row = max(id, 1u) - 1u;
    return id != 0u && ((load_u32(scene.selection + row / 32u) >> (row % 32u)) & 1u) != 0u;
}

// A tint over the selection, and a line just inside its edge.
fn selection_opacity(pixel: vec2i) -> f32 {
    if !is_selected(pixel) {
        return 0.0;
    }
    var outside = 0.0;
    for (var index = 0; index < 9; index++) {
        outside += f32(!is_selected(pixel + vec2i(index % 3 - 1, index / 3 - 1) * 2));
    }
    return saturate(0.04 + outside * 0.4);
}

fn tone_mapped(color: vec4f) -> vec4f {
    let straight = max(color.rgb / max(color.a, 1e-7), vec3f(0.0));
    if has(AGX) {
        return vec4f(agx(straight) * color.a, color.a);
    }
    return vec4f(pbr_neutral(straight) * color.a, color.a);
}

// Applies the tone map, marks the selection, and makes alpha straight.
@compute @workgroup_size(64)
fn display(@builtin(global_invocation_id) id: vec3u) {
    let pixel = pixel_of(id);
    if is_outside(pixel) {
        return;
    }
    var color = textureLoad(picture, pixel);
    if has(AGX | PBR_NEUTRAL) {
        color = tone_mapped(color);
    }
    if has(HIGHLIGHT) {
        color = mix(min(color, vec4f(1.0)), vec4f(SELECTION_COLOR, 1.0), selection_opacity(vec2i(pixel)));
    }
    textureStore(picture, pixel, saturate(vec4f(color.rgb / max(color.a, 1e-7), color.a)));
}
