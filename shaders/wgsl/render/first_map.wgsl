// A material's first texture, which is that of the diffuse colour if it has one.

#include "render/primvars.wgsl"

@group(1) @binding(6) var map_0: texture_2d<f32>;
@group(1) @binding(7) var wrap_0: sampler;
