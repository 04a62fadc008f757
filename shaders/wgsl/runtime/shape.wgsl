// One shape. Arrays are packed, and an absent one is at 0. A row with no points draws nothing.

#include "runtime/bounds.wgsl"

#record aligned
struct ShapeRow {
    min: vec3f,
    max_width: f32,
    max: vec3f,
    deformed_bounds: u32,
    points: u32,
    previous_points: u32,
    normals: u32,
    flags: u32,
    uvs: u32,
    colors: u32,
    opacities: u32,
    widths: u32,
    // Present if the triangles index corners instead of points.
    corner_points: u32,
    corner_faces: u32,
    curve_starts: u32,
    point_count: u32,
    // One f32 for each point or curve, to show on request.
    weights: u32,
    padding: array<u32, 3>,
}

const MESH = 1u;
const CURVES = 2u;
const POINTS = 3u;
fn shape_kind(flags: u32) -> u32 { return flags & 3u; }

fn shape_is_double_sided(flags: u32) -> bool { return (flags & 4u) != 0u; }

const LINEAR = 0u;
const BEZIER = 1u;
const BSPLINE = 2u;
const CATMULL_ROM = 3u;
fn shape_basis(flags: u32) -> u32 { return (flags >> 3u) & 3u; }

const NON_PERIODIC = 0u;
const PERIODIC = 1u;
const PINNED = 2u;
fn shape_wrap(flags: u32) -> u32 { return (flags >> 5u) & 3u; }

const CONSTANT = 0u;
const UNIFORM = 1u;
const VARYING = 2u;
const VERTEX = 3u;
const FACE_VARYING = 4u;
fn normals_interpolation(flags: u32) -> u32 { return (flags >> 8u) & 15u; }
fn uvs_interpolation(flags: u32) -> u32 { return (flags >> 12u) & 15u; }
fn colors_interpolation(flags: u32) -> u32 { return (flags >> 16u) & 15u; }
fn opacities_interpolation(flags: u32) -> u32 { return (flags >> 20u) & 15u; }
fn widths_interpolation(flags: u32) -> u32 { return (flags >> 24u) & 15u; }
fn weights_interpolation(flags: u32) -> u32 { return flags >> 28u; }

// The box around the points as they are drawn, widths aside.
fn shape_bounds(row: ShapeRow) -> Bounds {
    if row.deformed_bounds != 0u {
        return load_bounds(row.deformed_bounds);
    }
    return Bounds(row.min, row.max);
}
