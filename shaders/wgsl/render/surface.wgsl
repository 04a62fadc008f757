// How a UsdPreviewSurface reflects: Lambert under GGX, with the terms that Storm uses.

#include "render/lighting.wgsl"
#include "render/material.wgsl"
#include "strands/occlusion.wgsl"

// The highlight of one light, without its Fresnel term, times the light's cosine.
fn highlight(roughness: f32, spread: f32, to_light: f32, to_eye: f32, to_half: f32) -> f32 {
    // A light's size widens its highlight, and the floor keeps a mirror's from vanishing.
    let alpha = clamp(roughness * roughness + 0.5 * spread, 0.02, 1.0);
    let lobe = to_half * to_half * (alpha * alpha - 1.0) + 1.0;
    let k = 0.5 * alpha;
    let masking = mix(to_eye, 1.0, k) * mix(to_light, 1.0, k);
    return alpha * alpha * to_light / (4.0 * PI * lobe * lobe * masking);
}

fn schlick(cosine: f32) -> f32 {
    let rest = 1.0 - cosine;
    return rest * rest * rest * rest * rest;
}

// Karis's fit of the share of a dome that is reflected, as weights of the head-on and grazing colours.
fn dome_response(roughness: f32, to_eye: f32) -> vec2f {
    let fit = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * to_eye)) * fit.x + fit.y;
    return vec2f(-1.04, 1.04) * grazing + fit.zw;
}

// The light that leaves a point toward the camera. `shadow` is the share of the first light that
// gets past the meshes. Only `deprecated/render/points.wgsl` calls it.
fn shade_surface(inputs: Inputs, flags: u32, position: vec3f, normal: vec3f, shadow: f32) -> vec3f {
    var strands = Occlusion();
    if has(STRAND_SHADOWS) {
        open_frame();
        strands = occlusion_at(position);
    }
    return shade_occluded_surface(inputs, flags, position, normal, shadow, strands);
}

// The same, where it is known what strands hide.
fn shade_occluded_surface(inputs: Inputs, flags: u32, position: vec3f, normal: vec3f, shadow: f32, strands: Occlusion) -> vec3f {
    let eye = unit(toward(global(Globals_camera + View_source), position));
    let to_eye = saturate(dot(normal, eye));
    let roughness = saturate(inputs.roughness);
    let ratio = (1.0 - inputs.ior) / (1.0 + inputs.ior);

    let is_specular = (flags & SPECULAR_WORKFLOW) != 0u;
    let metallic = select(saturate(inputs.metallic), 0.0, is_specular);
    let grazing = mix(vec3f(1.0), inputs.diffuse, metallic);
    let head_on = select(grazing * mix(ratio * ratio, 1.0, metallic), inputs.specular, is_specular);
    let matte = inputs.diffuse * (1.0 - metallic) * (1.0 - head_on);

    let mirrored = reflect(-eye, normal);
    let response = dome_response(roughness, to_eye);
    var color = matte * ambient_matte(normal);
    color += (head_on * response.x + grazing * response.y) * ambient_glossy(mirrored, roughness);
    if inputs.clearcoat > 0.0 {
        let coat = dome_response(inputs.clearcoat_roughness, to_eye);
        color += inputs.clearcoat * (ratio * ratio * coat.x + coat.y) * ambient_glossy(mirrored, inputs.clearcoat_roughness);
    }
    color *= sky_share(strands, normal);

    let cluster = cluster_at(position);
    for (var index = next_light(cluster, 0u); index < scene.light_count; index = next_light(cluster, index + 1u)) {
        let light = incident(index, position);
        let halfway = unit(light.direction + eye);
        let to_light = saturate(dot(normal, light.direction));
        if to_light == 0.0 {
            continue;
        }
        let to_half = saturate(dot(normal, halfway));
        let fresnel = schlick(saturate(dot(eye, halfway)));

        var gloss = mix(head_on, grazing, fresnel) * highlight(roughness, light.spread, to_light, to_eye, to_half);
        if inputs.clearcoat > 0.0 {
            let coat = highlight(inputs.clearcoat_roughness, light.spread, to_light, to_eye, to_half);
            gloss += inputs.clearcoat * mix(ratio * ratio, 1.0, fresnel) * coat;
        }
        let share = mesh_shadow_share(index, Receiver(position, normal, 0.0), shadow) * light_share(strands, index);
        color += (matte * light.diffuse * (to_light / PI) + gloss * light.specular) * share;
    }
    return color * inputs.occlusion + inputs.emissive;
}
