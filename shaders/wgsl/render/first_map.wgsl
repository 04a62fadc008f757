// A material's first texture, which is that of the diffuse colour if it has one.

#include "render/primvars.wgsl"

@group(1) @binding(6) var map_0: texture_2d<f32>;
@group(1) @binding(7) var wrap_0: sampler;

fn with_first_map(color: vec3f, material: u32, uv: vec2f) -> vec3f {
    let scale = load_aligned_vec4f(material + MaterialRow_scale).rgb;
    if is_weight(color) || all(scale == vec3f(0.0)) {
        return shown(color);
    }
    let texel = read_map(map_0, wrap_0, uv_transform(material, 0u), mat3x2f(vec2f(0.0), vec2f(0.0), uv));
    let source = load_aligned_vec4u(material + MaterialRow_source);
    return color + scale * vec3f(texel[source.x], texel[source.y], texel[source.z]);
}
