// A host's vertex shader. `cargo xtask test` compiles it, and so the declarations that it includes.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "primrow.glsl"

layout(push_constant) uniform Draw {
    mat4 world_to_clip;
    uint instance;
    uint shapes;
} draw;

void main() {
    PrimrowInstanceRow row = primrow_load_InstanceRow(draw.instance);
    PrimrowShapeRow shape = primrow_load_ShapeRow(draw.shapes + row.shape * PRIMROW_SHAPE_WORDS);
    vec3 point = primrow_load_vec3f(shape.points + 3u * uint(gl_VertexIndex));
    vec3 world = mat3(row.x_axis, row.y_axis, row.z_axis) * point + row.high + row.low;
    gl_Position = draw.world_to_clip * vec4(world, 1.0);
}
