//! The nodes that give surfaces. MaterialX's all become the `Pbr` of `material/closures.wgsl`.

use super::definition::{Definition, Output, node};

const DIFFUSE: &str = "weight=1 color=0.18 normal=@N";
const MATTE: &str = "matte($color.rgb * $weight.x, $normal.xyz)";

const fn closure(name: &'static str, inputs: &'static str, code: &'static str) -> Definition {
    node(name, inputs, code).giving(Output::Closure)
}

/// The displacement of a `UsdPreviewSurface`.
pub(super) const PREVIEW_DISPLACEMENT: Definition =
    node("UsdPreviewSurface.displacement", "displacement=0", "$displacement").sized(1);

#[rustfmt::skip]
pub(super) const SURFACES: &[Definition] = &[
    PREVIEW_DISPLACEMENT,
    node("UsdPreviewSurface",
        "diffuseColor=0.18 emissiveColor=0 useSpecularWorkflow=0 specularColor=0 metallic=0 roughness=0.5 \
            clearcoat=0 clearcoatRoughness=0.01 opacity=1 opacityMode=transparent:transparent|presence \
            opacityThreshold=0 ior=1.5 normal=0,0,1 occlusion=1",
        "Preview(Inputs($diffuseColor.rgb, $opacity.x, $emissiveColor.rgb, $occlusion.x, $specularColor.rgb, \
            $metallic.x, $normal.xyz, $roughness.x, $clearcoat.x, $clearcoatRoughness.x, $ior.x, \
            $opacityThreshold.x), preview_flags($useSpecularWorkflow, $opacityMode))").giving(Output::Preview),

    closure("open_pbr_surface",
        "base_weight=1 base_color=0.8 base_metalness=0 specular_weight=1 specular_color=1 specular_roughness=0.3 \
            specular_ior=1.5 specular_roughness_anisotropy=0 transmission_weight=0 transmission_color=1 \
            subsurface_weight=0 subsurface_color=0.8 fuzz_weight=0 fuzz_color=1 fuzz_roughness=0.5 coat_weight=0 \
            coat_color=1 coat_roughness=0 coat_ior=1.6 coat_darkening=1 thin_film_weight=0 \
            thin_film_thickness=0.5 thin_film_ior=1.4 emission_luminance=0 emission_color=1 geometry_opacity=1 \
            geometry_normal=@N geometry_coat_normal=@N geometry_tangent=@T",
        "Pbr(mix($base_color * $base_weight, $subsurface_color, saturate($subsurface_weight)).rgb, \
            weighted($base_color * $base_weight * saturate($specular_weight), $base_metalness), \
            weighted($specular_color, $specular_weight), \
            weighted($transmission_color, $transmission_weight), \
            weighted($coat_color, $coat_weight), \
            weighted($fuzz_color, $fuzz_weight), \
            vec4f($specular_roughness.x, $coat_roughness.x, $fuzz_roughness.x, $specular_roughness_anisotropy.x), \
            vec4f($specular_ior.x, $coat_ior.x, $thin_film_ior.x, $coat_darkening.x), \
            vec2f($thin_film_weight.x, 1000.0 * $thin_film_thickness.x), \
            $emission_color.rgb * $emission_luminance.x, $geometry_opacity.x, 1.0, \
            $geometry_normal.xyz, $geometry_coat_normal.xyz, $geometry_tangent.xyz)"),

    closure("standard_surface",
        "base=1 base_color=0.8 metalness=0 specular=1 specular_color=1 specular_roughness=0.2 specular_IOR=1.5 \
            specular_anisotropy=0 specular_rotation=0 transmission=0 transmission_color=1 subsurface=0 \
            subsurface_color=1 sheen=0 sheen_color=1 sheen_roughness=0.3 coat=0 coat_color=1 coat_roughness=0.1 \
            coat_IOR=1.5 coat_normal=@N coat_affect_color=0 coat_affect_roughness=0 thin_film_thickness=0 \
            thin_film_IOR=1.5 emission=0 emission_color=1 opacity=1 normal=@N tangent=@T",
        "Pbr(signed_power(mix($base_color * $base, $subsurface_color, saturate($subsurface)), \
                1.0 + saturate($coat) * $coat_affect_color).rgb, \
            weighted($base_color * $base, $metalness), \
            weighted($specular_color, $specular), \
            weighted($transmission_color, $transmission), \
            weighted($coat_color, $coat), \
            weighted($sheen_color, $sheen), \
            vec4f(mix($specular_roughness.x, 1.0, $coat_affect_roughness.x * $coat.x * $coat_roughness.x), \
                $coat_roughness.x, $sheen_roughness.x, $specular_anisotropy.x), \
            vec4f($specular_IOR.x, $coat_IOR.x, $thin_film_IOR.x, 0.0), \
            vec2f(1.0, $thin_film_thickness.x), \
            $emission_color.rgb * $emission.x, ($opacity.r + $opacity.g + $opacity.b) / 3.0, 1.0, \
            $normal.xyz, $coat_normal.xyz, rotated_3d($tangent.xyz, 360.0 * $specular_rotation.x, $normal.xyz))"),

    closure("gltf_pbr",
        "base_color=1 metallic=1 roughness=1 normal=@N tangent=@T occlusion=1 transmission=0 specular=1 \
            specular_color=1 ior=1.5 alpha=1 alpha_mode=OPAQUE:OPAQUE|MASK|BLEND alpha_cutoff=0.5 iridescence=0 \
            iridescence_ior=1.3 iridescence_thickness=100 sheen_color=0 sheen_roughness=0 clearcoat=0 \
            clearcoat_roughness=0 clearcoat_normal=@N emissive=0 emissive_strength=1 attenuation_color=1 \
            anisotropy_strength=0 anisotropy_rotation=0",
        "Pbr($base_color.rgb, \
            weighted($base_color, $metallic), \
            weighted($specular_color, $specular), \
            weighted($base_color * $attenuation_color, $transmission), \
            weighted(vec4f(1.0), $clearcoat), \
            vector($sheen_color.rgb), \
            vec4f(gltf_roughness($roughness.x, $anisotropy_strength.x), $clearcoat_roughness.x, $sheen_roughness.x).xzwy, \
            vec4f($ior.x, 1.5, $iridescence_ior.x, 0.0), \
            vec2f($iridescence.x, $iridescence_thickness.x), \
            $emissive.rgb * $emissive_strength.x, gltf_alpha($alpha.x, $alpha_mode.x, $alpha_cutoff.x), $occlusion.x, \
            $normal.xyz, $clearcoat_normal.xyz, rotated_3d($tangent.xyz, -degrees($anisotropy_rotation.x), $normal.xyz))"),

    closure("surface", "bsdf=@closure edf=@closure opacity=1", "with_emission($bsdf, $edf.emission, $opacity.x)"),
    closure("surface_unlit", "emission=1 emission_color=1 transmission=0 opacity=1",
        "with_emission(black(), $emission_color.rgb * $emission.x, $opacity.x * (1.0 - $transmission.x))"),

    // BSDFs and EDFs, without that ending of their names.
    closure("uniform", "color=1", "with_emission(black(), $color.rgb, 1.0)"),
    closure("oren_nayar_diffuse", DIFFUSE, MATTE),
    closure("burley_diffuse", DIFFUSE, MATTE),
    closure("subsurface", DIFFUSE, MATTE),
    closure("dielectric",
        "weight=1 tint=1 ior=1.5 roughness=0.05 thinfilm_thickness=0 thinfilm_ior=1.5 normal=@N tangent=@T \
            scatter_mode=R:R|T|RT",
        "dielectric(with_film(glossy($roughness.xy, $normal.xyz, $tangent.xyz), $thinfilm_thickness.x, $thinfilm_ior.x), \
            weighted($tint, $weight), $ior.x, $scatter_mode.x)"),
    closure("conductor",
        "weight=1 ior=0.183,0.421,1.373 extinction=3.424,2.346,1.77 roughness=0.05 thinfilm_thickness=0 \
            thinfilm_ior=1.5 normal=@N tangent=@T",
        "conductor(with_film(glossy($roughness.xy, $normal.xyz, $tangent.xyz), $thinfilm_thickness.x, $thinfilm_ior.x), \
            vec4f(conductor_color($ior.rgb, $extinction.rgb), $weight.x))"),
    closure("generalized_schlick",
        "weight=1 color0=1 roughness=0.05 thinfilm_thickness=0 thinfilm_ior=1.5 normal=@N tangent=@T \
            scatter_mode=R:R|T|RT",
        "schlick_surface(with_film(glossy($roughness.xy, $normal.xyz, $tangent.xyz), $thinfilm_thickness.x, $thinfilm_ior.x), \
            weighted($color0, $weight), $scatter_mode.x)"),
    closure("sheen", "weight=1 color=1 roughness=0.3", "sheen(weighted($color, $weight), $roughness.x)"),
    closure("chiang_hair", "absorption_coefficient=0 roughness_R=0.1,0.1 tint_R=1 ior=1.55 normal=@N",
        "hair_surface($absorption_coefficient.rgb, $roughness_R.x, $tint_R, $ior.x, $normal.xyz)"),
    closure("layer", "top=@closure base=@closure", "layered($top, $base)"),
    closure("mix", "fg=@closure bg=@closure mix=0", "mixed($bg, $fg, saturate($mix.x))"),
    closure("add", "in1=@closure in2=@closure", "scaled(mixed($in1, $in2, 0.5), vec3f(2.0))"),
    closure("multiply", "in1=@closure in2=1", "scaled($in1, $in2.rgb)"),
];

/// The input that holds each surface's opacity, and that which holds its transmission.
pub(super) fn see_through_inputs(name: &str) -> Option<[&'static str; 2]> {
    match name {
        "open_pbr_surface" => Some(["geometry_opacity", "transmission_weight"]),
        "dielectric" | "generalized_schlick" => Some(["", "scatter_mode"]),
        "gltf_pbr" => Some(["alpha", "transmission"]),
        "UsdPreviewSurface" | "standard_surface" | "surface" | "surface_unlit" => {
            Some(["opacity", "transmission"])
        }
        _ => None,
    }
}
