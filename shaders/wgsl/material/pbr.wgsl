// How the layered model reflects: OpenPBR's, as far as a rasterizer allows.
//
// Each layer passes down what its albedo toward the eye leaves, so that under an even sky the whole
// never reflects more than arrives.

#include "material/closures.wgsl"
#include "render/surface.wgsl"

// The narrowest highlight, as in `highlight`.
const LEAST_ALPHA = 0.02;

// What GGX with height-correlated masking reflects of an even sky, and the part of that which
// Schlick's term weighs. Both are bicubic fits to the integrals, up to 88 degrees from the normal. The
// first is divided by, so it errs upward alone, by 2% at most. The second is good to 0.01.
fn ggx_albedo(roughness: f32, to_eye: f32) -> vec2f {
    let reciprocal = mat4x4f(
        1.193, -1.084, 2.509, -1.619,
        -0.794, 3.266, -3.251, 0.735,
        1.083, 0.936, -7.622, 7.027,
        -0.442, -0.495, 7.382, -5.567,
    );
    let grazing = mat4x4f(
        0.388, 2.507, -2.915, 1.135,
        -9.32, 25.57, -31.844, 12.13,
        20.017, -70.631, 88.347, -33.679,
        -11.325, 44.107, -56.051, 21.598,
    );
    let rough = max(roughness, 0.1);
    let cosine = max(to_eye, 0.03);
    let alpha = rough * rough;
    // The cosine where the surface is stretched to an alpha of 1.
    let stretched = cosine * inverseSqrt(mix(alpha * alpha, 1.0, cosine * cosine));
    let all = 1.0 / max(dot(cubic_terms(stretched), reciprocal * cubic_terms(alpha)), 1.0);
    let slant = 1.0 - cosine;
    let part = dot(cubic_terms(rough / (rough + cosine)), grazing * cubic_terms(rough)) * (slant * slant * slant + 0.02);
    return vec2f(all, clamp(part, 0.0, all));
}

fn cubic_terms(x: f32) -> vec4f {
    return vec4f(1.0, x, x * x, x * x * x);
}

// A microfacet highlight.
struct Lobe {
    normal: vec3f,
    tangent: vec3f,
    // Along the tangent and across it.
    alpha: vec2f,
    // Its colours, with the light that bounces between facets put back.
    head_on: vec3f,
    grazing: vec3f,
    albedo: vec3f,
}

fn lobe_of(normal: vec3f, tangent: vec3f, roughness: f32, anisotropy: f32, head_on: vec3f, grazing: vec3f, eye: vec3f) -> Lobe {
    let stretch = clamp(anisotropy, 0.0, 0.98);
    let alpha = min(open_pbr_alpha(roughness, stretch), vec2f(1.0));
    var albedo = ggx_albedo(sqrt(sqrt(alpha.x * alpha.y)), saturate(dot(normal, eye)));
    // Seen along its smoother axis, a stretched lobe reflects more than a round one. By numerical
    // integration, this is the least margin with which it gains nothing from any side.
    albedo.x = min(albedo.x / (1.0 - 0.15 * stretch), 1.0);
    // Turquin, "Practical multiple scattering compensation for microfacet models" (2019).
    let gain = 1.0 + head_on * (1.0 / albedo.x - 1.0);
    let reflected = (head_on * (albedo.x - albedo.y) + grazing * albedo.y) * gain;
    let flat = tangent - normal * dot(normal, tangent);
    let along = select(unit(flat), basis_around(normal)[0], dot(flat, flat) < 1e-8);
    return Lobe(normal, along, alpha, head_on * gain, grazing * gain, reflected);
}

// The share of one light that a lobe sends to the eye, times the light's cosine.
fn lobe_highlight(lobe: Lobe, light: Incident, eye: vec3f) -> vec3f {
    let axes = mat3x3f(lobe.tangent, cross(lobe.normal, lobe.tangent), lobe.normal);
    let alpha = clamp(lobe.alpha + 0.5 * light.spread, vec2f(LEAST_ALPHA), vec2f(1.0));
    let stretch = vec3f(alpha, 1.0);
    let to_light = light.direction * axes;
    let to_eye = vec3f((eye * axes).xy, max(dot(eye, lobe.normal), 1e-3));
    let halfway = unit(to_light + to_eye);
    let slope = halfway / stretch;
    let facets = 1.0 / max(PI * alpha.x * alpha.y * dot(slope, slope) * dot(slope, slope), 1e-12);
    let cosine = saturate(to_light.z);
    let masking = 0.5 / max(cosine * length(to_eye * stretch) + to_eye.z * length(to_light * stretch), 1e-6);
    return mix(lobe.head_on, lobe.grazing, schlick(saturate(dot(to_eye, halfway)))) * (facets * masking * cosine);
}

// A stretched highlight is read from the dome along a normal that is bent as a cylinder's would be.
fn lobe_of_domes(lobe: Lobe, eye: vec3f) -> vec3f {
    let across = cross(lobe.normal, lobe.tangent);
    let on_cylinder = unit(eye - across * dot(across, eye));
    let bend = saturate(2.0 * (sqrt(lobe.alpha.x) - sqrt(lobe.alpha.y)));
    let normal = unit(mix(lobe.normal, on_cylinder, bend));
    return lobe.albedo * ambient_glossy(reflect(-eye, normal), sqrt(0.5 * (lobe.alpha.x + lobe.alpha.y)));
}

fn reflectance(ior: f32) -> f32 {
    let ratio = (ior - 1.0) / (max(ior, 0.0) + 1.0);
    return min(ratio * ratio, 1.0);
}

// Airy's sum over the bounces in a film, at one wavelength each for red, green and blue. `beneath` is
// the amplitude that its lower face reflects.
fn film_reflectance(beneath: vec3f, ior: f32, thickness: f32, to_eye: f32) -> vec3f {
    let above = (1.0 - ior) / (1.0 + ior);
    let cosine = sqrt(saturate(1.0 - (1.0 - to_eye * to_eye) / (ior * ior)));
    let phase = 4.0 * PI * ior * thickness * cosine / vec3f(610.0, 550.0, 465.0);
    // Each colour is a band of wavelengths, across which a thick film's fringes cancel.
    let fringe = 2.0 * above * beneath * cos(phase) * exp(-0.001 * phase * phase);
    return saturate((above * above + beneath * beneath + fringe) / (1.0 + above * above * beneath * beneath + fringe));
}

// A surface as the eye sees it. Each colour includes what the layers above it absorb.
struct Layers {
    base: Lobe,
    coat: Lobe,
    base_share: vec3f,
    coat_share: f32,
    fuzz: vec3f,
    diffuse: vec3f,
    // What is transmitted, and has to be read from the domes.
    refracted: vec3f,
    // What is transmitted of the picture behind.
    clear: f32,
}

fn layers_of(surface: Pbr, eye: vec3f) -> Layers {
    let roughness = saturate(surface.roughness);
    let transmission = saturate(surface.transmission);
    let metal = saturate(surface.metal);
    let coat = saturate(surface.coat);
    let fuzz = saturate(surface.fuzz);
    // The far side of glass shows, and reflects as a front does.
    let side = select(1.0, -1.0, transmission.w > 0.0 && dot(here.normal, eye) < 0.0);
    let normal = unit(surface.normal) * side;
    let to_eye = saturate(dot(normal, eye));

    let ior = max(surface.ior.xyz, vec3f(0.01));
    let bare = mix(reflectance(ior.x), reflectance(ior.x / ior.y), coat.w);
    let specular = max(surface.specular, vec4f(0.0));
    var dielectric = saturate(specular.rgb * (bare * specular.w));
    // An index of 1 makes no interface, and so reflects nothing even at a grazing angle.
    var grazing = saturate(specular.rgb * saturate(50.0 * bare) * saturate(specular.w));
    var conductor = metal.rgb;
    if surface.film.x > 0.0 && surface.film.y > 0.0 {
        let weight = saturate(surface.film.x);
        let on_dielectric = film_reflectance(vec3f((ior.z - ior.x) / (ior.z + ior.x)), ior.z, surface.film.y, to_eye);
        dielectric = mix(dielectric, on_dielectric * saturate(specular.rgb * specular.w), weight);
        grazing = mix(grazing, saturate(specular.rgb * specular.w), weight);
        conductor = mix(conductor, film_reflectance(-sqrt(conductor), ior.z, surface.film.y, to_eye), weight);
    }

    var layers = Layers();
    // A metal turns white at a grazing angle, unless it is black because its weight is 0.
    let rim = vec3f(saturate(50.0 * max(conductor.r, max(conductor.g, conductor.b))));
    let gloss = lobe_of(normal, surface.tangent, roughness.x, roughness.w, dielectric, grazing, eye);
    let metallic = lobe_of(normal, surface.tangent, roughness.x, roughness.w, conductor, rim, eye);
    layers.base = gloss;
    layers.base.head_on = mix(gloss.head_on, metallic.head_on, metal.w);
    layers.base.grazing = mix(gloss.grazing, metallic.grazing, metal.w);
    layers.base.albedo = mix(gloss.albedo, metallic.albedo, metal.w);
    let coat_gloss = vec3f(reflectance(ior.y));
    layers.coat = lobe_of(unit(surface.coat_normal) * side, surface.tangent, roughness.y, 0.0, coat_gloss, saturate(50.0 * coat_gloss), eye);

    // Fibres catch most light at a grazing angle, and smooth ones little elsewhere.
    let caught = fuzz.w * mix(0.25 * roughness.z, 0.8, pow(max(1.0 - to_eye, 1e-6), mix(6.0, 2.0, roughness.z)));
    layers.fuzz = fuzz.rgb * caught;
    layers.coat_share = coat.w * (1.0 - caught * max(fuzz.r, max(fuzz.g, fuzz.b)));

    // Light that the base scatters is partly sent back by the coat, and absorbed again.
    let diffuse = saturate(unless_weight(surface.diffuse));
    let trapped = saturate(1.0 - (1.0 - coat_gloss.x) / (ior.y * ior.y)) * mix(roughness.x, 1.0, 1.0 - metal.w);
    let base_color = mix(mix(diffuse, vec3f(1.0), transmission.w), metal.rgb, metal.w);
    let darkening = mix(vec3f(1.0), (1.0 - trapped) / max(1.0 - base_color * trapped, vec3f(1e-4)), saturate(surface.ior.w));
    let through_coat = mix(vec3f(1.0), coat.rgb * darkening * saturate(1.0 - layers.coat.albedo), coat.w);
    layers.base_share = through_coat * (1.0 - caught * max(fuzz.r, max(fuzz.g, fuzz.b)));

    // Blending can show what lies behind, but neither tint nor blur it. The grey part of a smooth
    // surface's transmission is blended. The rest is half read from the domes, and half scattered.
    let inside = layers.base_share * saturate(1.0 - gloss.albedo) * (1.0 - metal.w);
    let transmitted = inside * transmission.rgb * transmission.w;
    layers.clear = min(transmitted.r, min(transmitted.g, transmitted.b)) * (1.0 - smoothstep(0.15, 0.9, roughness.x));
    layers.refracted = 0.5 * (transmitted - layers.clear);
    layers.diffuse = inside * diffuse * (1.0 - transmission.w) + layers.refracted;
    return layers;
}

// The share of what lies behind that it hides.
fn material_alpha(surface: Pbr) -> f32 {
    // In a shadow map, it is the light that looks.
    let eye = unit(toward(load_aligned_vec4f(scene.view + View_source), here.position));
    return saturate(surface.opacity) * max(1.0 - layers_of(surface, eye).clear, LEAST_OPACITY);
}

// What the layers send to the eye of one light.
fn lit_by(layers: Layers, light: Incident, eye: vec3f) -> vec3f {
    let cosine = saturate(dot(layers.base.normal, light.direction));
    // This favours grazing light, and its mean over the hemisphere is 1.
    let fuzz = layers.fuzz * (2.0 - 1.5 * cosine);
    var gloss = layers.base_share * lobe_highlight(layers.base, light, eye);
    if layers.coat_share > 0.0 {
        gloss += layers.coat_share * lobe_highlight(layers.coat, light, eye);
    }
    return (layers.diffuse + fuzz) * light.diffuse * (cosine / PI) + gloss * light.specular;
}

// Premultiplied. `shadow` is the share of the first light that gets past the meshes.
fn shade_material(surface: Pbr, shadow: f32, strands: Occlusion) -> vec3f {
    let eye = eye_here();
    let layers = layers_of(surface, eye);
    let normal = layers.base.normal;

    var color = (layers.diffuse + layers.fuzz) * ambient_matte(normal);
    color += layers.base_share * lobe_of_domes(layers.base, eye);
    if layers.coat_share > 0.0 {
        color += layers.coat_share * lobe_of_domes(layers.coat, eye);
    }
    if surface.transmission.w > 0.0 {
        let refracted = refract(-eye, normal, 1.0 / max(surface.ior.x, 1.0));
        color += layers.refracted * ambient_glossy(unit(refracted), saturate(surface.roughness.x));
    }
    color *= sky_share(strands, normal) * saturate(surface.occlusion);

    let cluster = cluster_at(here.position);
    let receiver = Receiver(here.position, here.normal, 0.0);
    for (var index = next_light(cluster, 0u); index < scene.light_count; index = next_light(cluster, index + 1u)) {
        let share = mesh_shadow_share(index, receiver, shadow) * light_share(strands, index);
        color += lit_by(layers, incident(index, here.position), eye) * share;
    }
    let emission = surface.emission * mix(vec3f(1.0), saturate(surface.coat.rgb), saturate(surface.coat.w));
    return (color + emission) * saturate(surface.opacity);
}

// The share of a curve or a point that is there.
fn presence(surface: Pbr) -> f32 {
    return saturate(surface.opacity);
}

// The rasterizer of strands has applied their opacity, and nothing more shows through them.
fn without_opacity(surface: Pbr) -> Pbr {
    var solid = surface;
    solid.opacity = 1.0;
    solid.diffuse = mix(surface.diffuse, surface.transmission.rgb, saturate(surface.transmission.w));
    solid.transmission.w = 0.0;
    return solid;
}

fn fiber_look(surface: Pbr) -> FiberLook {
    let color = mix(without_opacity(surface).diffuse, surface.metal.rgb, saturate(surface.metal.w));
    return FiberLook(unless_weight(color), surface.roughness.x, surface.emission);
}
