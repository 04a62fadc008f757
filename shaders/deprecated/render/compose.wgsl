// Joins the opaque, the blended and the background into the picture, and marks the selection.

#include "render/dome.wgsl"

@group(1) @binding(3) var opaque: texture_2d<f32>;
@group(1) @binding(4) var coverage: texture_2d<f32>;
@group(1) @binding(5) var gathered: texture_2d<f32>;
@group(1) @binding(6) var ids: texture_2d<u32>;

const SELECTION_COLOR = vec3f(1.0, 0.55, 0.02);

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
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

fn background(pixel: vec2f) -> vec4f {
    if !has(DOME_SHOWS) {
        return global(Globals_background);
    }
    let ray = global(Globals_rays) * pixel.x + global(Globals_rays + 4u) * pixel.y + global(Globals_rays + 8u);
    let light = dome_glossy(unit(ray.xyz), 0.0) + global(Globals_sky).rgb;
    return vec4f(min(light, vec3f(1.0)), 1.0);
}

@fragment
fn compose(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy);
    var color = textureLoad(opaque, pixel, 0);
    if has(BLENDED) {
        let sum = textureLoad(gathered, pixel, 0);
        color += vec4f(sum.rgb / max(sum.a, 1e-7) * textureLoad(coverage, pixel, 0).r, 0.0);
    }
    color += background(position.xy) * (1.0 - color.a);
    if has(HIGHLIGHT) {
        color = mix(color, vec4f(SELECTION_COLOR, 1.0), selection_opacity(pixel));
    }
    return vec4f(color.rgb / max(color.a, 1e-7), color.a);
}
