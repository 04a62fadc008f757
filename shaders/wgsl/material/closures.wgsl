// MaterialX's surfaces and BSDFs, each as the parameters of one layered model.

#include "material/nodes.wgsl"

// OpenPBR's layers, from the top: fuzz, a coat, and a base of metal or of a dielectric, beneath whose
// highlight light is scattered or transmitted. Each `vec4f` is a colour and a weight.
struct Pbr {
    diffuse: vec3f,
    metal: vec4f,
    specular: vec4f,
    transmission: vec4f,
    coat: vec4f,
    fuzz: vec4f,
    // Of the base, the coat and the fuzz; and the base's anisotropy.
    roughness: vec4f,
    // Of the base, the coat and the thin film; and how much the coat darkens the base.
    ior: vec4f,
    // Its weight, and its thickness in nanometres.
    film: vec2f,
    emission: vec3f,
    opacity: f32,
    occlusion: f32,
    normal: vec3f,
    coat_normal: vec3f,
    tangent: vec3f,
}

fn weighted(color: vec4f, weight: vec4f) -> vec4f {
    return vec4f(color.rgb, weight.x);
}

fn matte(color: vec3f, normal: vec3f) -> Pbr {
    var surface = Pbr();
    surface.diffuse = color;
    surface.roughness = vec4f(0.5, 0.0, 0.5, 0.0);
    surface.ior = vec4f(1.5, 1.5, 1.5, 0.0);
    surface.opacity = 1.0;
    surface.occlusion = 1.0;
    surface.normal = normal;
    surface.coat_normal = normal;
    surface.tangent = here.tangent;
    return surface;
}

fn black() -> Pbr {
    return matte(vec3f(0.0), here.normal);
}

fn with_emission(base: Pbr, emission: vec3f, opacity: f32) -> Pbr {
    var surface = base;
    surface.emission = emission;
    surface.opacity = opacity;
    return surface;
}

// `variance` is that of the first lobe along the fibre.
fn hair_surface(absorption: vec3f, variance: f32, tint: vec4f, ior: f32, normal: vec3f) -> Pbr {
    var surface = matte(exp(-hair_albedo_factor(0.2) * sqrt(max(absorption, vec3f(0.0)))), normal);
    surface.specular = vec4f(tint.rgb, 1.0);
    // This gives the lobe of `strands/hair.wgsl` about that width.
    surface.roughness.x = saturate((sqrt(max(variance, 0.0)) - 0.025) / 0.13);
    surface.ior.x = ior;
    return surface;
}

// A surface with the shape of a highlight, and nothing that reflects yet.
fn glossy(alpha: vec2f, normal: vec3f, tangent: vec3f) -> Pbr {
    var surface = matte(vec3f(0.0), normal);
    surface.roughness.x = sqrt(sqrt(0.5 * dot(alpha, alpha)));
    surface.roughness.w = 1.0 - max(min(alpha.x, alpha.y), 1e-6) / max(max(alpha.x, alpha.y), 1e-6);
    surface.tangent = select(tangent, cross(normal, tangent), alpha.y > alpha.x);
    return surface;
}

// The thickness is in nanometres.
fn with_film(bare: Pbr, thickness: f32, ior: f32) -> Pbr {
    var surface = bare;
    surface.film = vec2f(1.0, thickness);
    surface.ior.z = ior;
    return surface;
}

// Modes are numbered: it reflects, it transmits, or both.
fn dielectric(shape: Pbr, tint: vec4f, ior: f32, mode: f32) -> Pbr {
    var surface = shape;
    surface.specular = select(tint, vec4f(0.0), mode == 1.0);
    surface.transmission = select(tint, vec4f(0.0), mode == 0.0);
    surface.ior.x = ior;
    return surface;
}

fn conductor(shape: Pbr, color: vec4f) -> Pbr {
    var surface = shape;
    surface.metal = color;
    return surface;
}

// What Fresnel's equations reflect head on.
fn conductor_color(ior: vec3f, extinction: vec3f) -> vec3f {
    let absorbed = extinction * extinction;
    return ((ior - 1.0) * (ior - 1.0) + absorbed) / max((ior + 1.0) * (ior + 1.0) + absorbed, vec3f(1e-6));
}

// It is taken for a metal if it reflects more than diamond does.
fn schlick_surface(shape: Pbr, head_on: vec4f, mode: f32) -> Pbr {
    let most = max(head_on.r, max(head_on.g, head_on.b));
    if most > 0.2 && mode == 0.0 {
        return conductor(shape, head_on);
    }
    return dielectric(shape, vec4f(head_on.rgb / max(most, 1e-6), head_on.w), ior_reflecting(vec3f(most)).x, mode);
}

fn sheen(color: vec4f, roughness: f32) -> Pbr {
    var surface = black();
    surface.fuzz = color;
    surface.roughness.z = roughness;
    return surface;
}

fn gloss_weight(surface: Pbr) -> f32 {
    return max(surface.specular.w, max(surface.metal.w, surface.transmission.w));
}

// The share of the base in which its diffuse colour shows.
fn diffuse_weight(surface: Pbr) -> f32 {
    return saturate(1.0 - surface.metal.w) * saturate(1.0 - surface.transmission.w);
}

// A highlight on top is the base's own, or a coat if the base has one already.
fn layered(top: Pbr, base: Pbr) -> Pbr {
    var surface = base;
    if top.fuzz.w > 0.0 {
        surface.fuzz = top.fuzz;
        surface.roughness.z = top.roughness.z;
    }
    if gloss_weight(top) > 0.0 && base.specular.w + base.metal.w > 0.0 {
        surface.coat = vec4f(1.0, 1.0, 1.0, gloss_weight(top));
        surface.roughness.y = top.roughness.x;
        surface.ior.y = top.ior.x;
        surface.coat_normal = top.normal;
    } else if gloss_weight(top) > 0.0 {
        surface.specular = top.specular;
        surface.metal = top.metal;
        surface.transmission = select(base.transmission, top.transmission, top.transmission.w > 0.0);
        surface.roughness = vec4f(top.roughness.x, surface.roughness.yz, top.roughness.w);
        surface.ior = vec4f(top.ior.x, surface.ior.y, top.ior.z, surface.ior.w);
        surface.film = top.film;
        surface.tangent = top.tangent;
    }
    surface.diffuse += top.diffuse;
    return surface;
}

fn scaled(whole: Pbr, color: vec3f) -> Pbr {
    let weight = max(color.r, max(color.g, color.b));
    let factor = vec4f(color / max(weight, 1e-6), weight);
    var surface = whole;
    surface.metal *= factor;
    surface.specular *= factor;
    surface.transmission *= factor;
    surface.coat.w *= weight;
    surface.fuzz *= factor;
    surface.emission *= color;
    surface.diffuse *= color * (diffuse_weight(whole) / max(diffuse_weight(surface), 1e-6));
    return surface;
}

// Parameters are blended, and not the light that each would reflect. Each counts as much as its
// layer does.
fn mixed(a: Pbr, b: Pbr, t: f32) -> Pbr {
    let gloss = share_of_second(gloss_weight(a), gloss_weight(b), t);
    let coat = share_of_second(a.coat.w, b.coat.w, t);
    return Pbr(
        mix(a.diffuse, b.diffuse, share_of_second(diffuse_weight(a), diffuse_weight(b), t)),
        mixed_layer(a.metal, b.metal, t), mixed_layer(a.specular, b.specular, t),
        mixed_layer(a.transmission, b.transmission, t), mixed_layer(a.coat, b.coat, t), mixed_layer(a.fuzz, b.fuzz, t),
        mix(a.roughness, b.roughness, vec4f(gloss, coat, share_of_second(a.fuzz.w, b.fuzz.w, t), gloss)),
        mix(a.ior, b.ior, vec4f(gloss, coat, gloss, coat)), mix(a.film, b.film, t),
        mix(a.emission, b.emission, t), mix(a.opacity, b.opacity, t), mix(a.occlusion, b.occlusion, t),
        mix(a.normal, b.normal, t), mix(a.coat_normal, b.coat_normal, coat), mix(a.tangent, b.tangent, gloss),
    );
}

fn share_of_second(first: f32, second: f32, t: f32) -> f32 {
    return second * t / max(mix(first, second, t), 1e-6);
}

fn mixed_layer(a: vec4f, b: vec4f, t: f32) -> vec4f {
    return vec4f(mix(a.rgb, b.rgb, share_of_second(a.w, b.w, t)), mix(a.w, b.w, t));
}

// glTF widens the lobe along the tangent alone. This gives OpenPBR's roughness and anisotropy.
fn gltf_roughness(roughness: f32, strength: f32) -> vec2f {
    let across = max(roughness * roughness, 1e-4);
    let along = mix(across, 1.0, strength * strength);
    return vec2f(sqrt(sqrt(0.5 * (along * along + across * across))), 1.0 - across / along);
}

// Modes are numbered: opaque, mask, blend.
fn gltf_alpha(alpha: f32, mode: f32, cutoff: f32) -> f32 {
    return select(select(alpha, step(cutoff, alpha), mode == 1.0), 1.0, mode == 0.0);
}
