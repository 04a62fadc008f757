// A network whose surface is a UsdPreviewSurface.

#include "material/nodes.wgsl"
#include "render/surface.wgsl"

struct Preview {
    // Its normal is in the world's axes.
    inputs: Inputs,
    flags: u32,
}

// Modes are numbered: transparent, presence, and transparent but absent at an opacity of 0.
fn preview_flags(specular_workflow: vec4f, mode: vec4f) -> u32 {
    let opacity = select(select(0u, PRESENCE, mode.x == 1.0), KEEPS_HIGHLIGHTS, mode.x == 0.0);
    return opacity | select(0u, SPECULAR_WORKFLOW, is_set(specular_workflow));
}

// The share of what lies behind that it hides.
fn material_alpha(surface: Preview) -> f32 {
    return preview_alpha(surface.inputs, surface.flags);
}

// Premultiplied.
fn shade_material(surface: Preview, shadow: f32, strands: Occlusion) -> vec3f {
    var inputs = surface.inputs;
    let shares = opacity_shares(material_alpha(surface), surface.flags);
    inputs.diffuse = unless_weight(inputs.diffuse) * shares.x;
    return shade_occluded_surface(inputs, surface.flags, here.position, inputs.normal, shadow, strands) * shares.y;
}

// The share of a curve or a point that is there.
fn presence(surface: Preview) -> f32 {
    return cut_out(surface.inputs.opacity, surface.inputs.threshold);
}

// The rasterizer of strands has applied their opacity.
fn without_opacity(surface: Preview) -> Preview {
    var solid = surface;
    solid.inputs.opacity = 1.0;
    solid.inputs.threshold = 0.0;
    return solid;
}

fn fiber_look(surface: Preview) -> FiberLook {
    return FiberLook(unless_weight(surface.inputs.diffuse), surface.inputs.roughness, surface.inputs.emissive);
}
