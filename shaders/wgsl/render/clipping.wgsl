// The camera's clipping planes.
//
// A mesh that one of them cuts is drawn as a transparent one is, with no opacity beyond the plane,
// so that the shaders of opaque meshes never discard.

#include "render/globals.wgsl"

const CLIPPING_PLANES = 6u;

// Planes that the camera lacks are zero, and keep everything.
fn clipping_plane(index: u32) -> vec4f {
    return global(Globals_clipping_planes + 4u * index);
}

// What the camera clips still casts its shadows.
fn has_clipping_planes() -> bool {
    return has(CLIPPED) && scene.view == scene.globals;
}

fn is_clipped(position: vec3f) -> bool {
    var least = 0.0;
    if has_clipping_planes() {
        for (var index = 0u; index < CLIPPING_PLANES; index++) {
            least = min(least, dot(clipping_plane(index), vec4f(position, 1.0)));
        }
    }
    return least < 0.0;
}
