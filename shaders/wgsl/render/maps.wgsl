// The textures of a mesh's material.

#include "render/first_map.wgsl"

@group(1) @binding(8) var map_1: texture_2d<f32>;
@group(1) @binding(9) var wrap_1: sampler;
@group(1) @binding(10) var map_2: texture_2d<f32>;
@group(1) @binding(11) var wrap_2: sampler;
@group(1) @binding(12) var map_3: texture_2d<f32>;
@group(1) @binding(13) var wrap_3: sampler;
@group(1) @binding(14) var map_4: texture_2d<f32>;
@group(1) @binding(15) var wrap_4: sampler;
@group(1) @binding(16) var map_5: texture_2d<f32>;
@group(1) @binding(17) var wrap_5: sampler;

var<private> texels: array<vec4f, 6>;

// Reads the first `maps` textures. `uv` holds the coordinates' two derivatives, and then themselves.
fn read_maps(material: u32, uv: mat3x2f, maps: u32) {
    if maps > 0u { texels[0] = read_map(map_0, wrap_0, uv_transform(material, 0u), uv); }
    if maps > 1u { texels[1] = read_map(map_1, wrap_1, uv_transform(material, 1u), uv); }
    if maps > 2u { texels[2] = read_map(map_2, wrap_2, uv_transform(material, 2u), uv); }
    if maps > 3u { texels[3] = read_map(map_3, wrap_3, uv_transform(material, 3u), uv); }
    if maps > 4u { texels[4] = read_map(map_4, wrap_4, uv_transform(material, 4u), uv); }
    if maps > 5u { texels[5] = read_map(map_5, wrap_5, uv_transform(material, 5u), uv); }
}

// What the textures add to four words of the inputs.
fn mapped(material: u32, word: u32) -> vec4f {
    let source = load_aligned_vec4u(material + MaterialRow_source + word);
    let map = source / 4u;
    let channel = source % 4u;
    let values = vec4f(texels[map.x][channel.x], texels[map.y][channel.y], texels[map.z][channel.z], texels[map.w][channel.w]);
    return values * load_aligned_vec4f(material + MaterialRow_scale + word);
}

fn with_maps(plain: Inputs, material: u32) -> Inputs {
    let a = mapped(material, Inputs_diffuse);
    let b = mapped(material, Inputs_emissive);
    let c = mapped(material, Inputs_specular);
    let d = mapped(material, Inputs_normal);
    let e = mapped(material, Inputs_clearcoat);
    return Inputs(
        plain.diffuse + a.xyz, plain.opacity + a.w,
        plain.emissive + b.xyz, plain.occlusion + b.w,
        plain.specular + c.xyz, plain.metallic + c.w,
        plain.normal + d.xyz, plain.roughness + d.w,
        plain.clearcoat + e.x, plain.clearcoat_roughness + e.y, plain.ior + e.z, plain.threshold + e.w,
    );
}

// Bends a normal by a normal map. The tangents follow from how position and coordinates change.
fn bent(normal: vec3f, local: vec3f, material: u32, steps: mat2x3f, uv: mat3x2f) -> vec3f {
    let transform = uv_transform(material, load_u32(material + MaterialRow_source + Inputs_normal) / 4u);
    let dx = transform * vec3f(uv[0], 0.0);
    let dy = transform * vec3f(uv[1], 0.0);
    let winding = sign(dx.x * dy.y - dx.y * dy.x);
    let along_u = steps * vec2f(dy.y, -dx.y) * winding;
    let along_v = steps * vec2f(-dy.x, dx.x) * winding;
    let tangent = unit(along_u - normal * dot(normal, along_u));
    let bitangent = cross(normal, tangent) * sign(dot(cross(normal, tangent), along_v));
    return unit(mat3x3f(tangent, bitangent, normal) * local);
}
