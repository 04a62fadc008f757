// The instances, and how their shapes are drawn.

#include "render/globals.wgsl"
#include "runtime/instance.wgsl"
#include "runtime/shape.wgsl"

// One draw of a shape: the triangles of one material in one page.
#record aligned
struct PartRow {
    // Counted from the start of the page.
    first_index: u32,
    vertices: u32,
    bin: u32,
    material: u32,
}

#record aligned
struct LookRow {
    first: PartRow,
    // All parts of a mesh that has several, or the `GroomRow` of curves and points.
    table: u32,
    // Those of a mesh. Curves and points have a material and a bin, but no part to draw.
    parts: u32,
    // A mesh's vertex index holds the number of its part from this bit up.
    shift: u32,
    // Only `deprecated/render/spline.wgsl` reads it.
    steps: u32,
    // The `PrimvarRow`s that networks read, or null.
    primvars: u32,
    // Whether the gprim has no display colour of its own, if a network asks.
    lacks_color: u32,
    // Whether it is an opaque mesh whose authored points hide all its back faces from outside.
    is_solid: u32,
    padding: u32,
}

fn instance_at(row: u32) -> InstanceRow {
    let is_instanced = row >= scene.instance_count;
    let table = select(scene.instances, scene.copies - scene.instance_count * InstanceRow_WORDS, is_instanced);
    return load_InstanceRow(table + row * InstanceRow_WORDS);
}

fn shape_at(shape: u32) -> ShapeRow {
    return load_ShapeRow(scene.shapes + shape * ShapeRow_WORDS);
}

fn look_at(shape: u32) -> LookRow {
    return load_LookRow(scene.looks + shape * LookRow_WORDS);
}

fn part_at(look: LookRow, index: u32) -> PartRow {
    if index == 0u {
        return look.first;
    }
    return load_PartRow(look.table + index * PartRow_WORDS);
}

fn placed(instance: InstanceRow, point: vec3f) -> vec3f {
    return instance_axes(instance) * point + instance_offset(instance, scene.eye_high, scene.eye_low);
}

// Whether a material displaces it.
fn shape_is_displaced(flags: u32) -> bool {
    return (flags & 128u) != 0u;
}

// What a transform multiplies widths by.
fn width_scale(instance: InstanceRow) -> f32 {
    return (length(instance.x_axis) + length(instance.y_axis) + length(instance.z_axis)) / 3.0;
}

// The box around an instance: a parallelepiped, grown by a radius.
struct Volume {
    center: vec3f,
    axes: mat3x3f,
    radius: f32,
}

fn volume_of(instance: InstanceRow, shape: ShapeRow) -> Volume {
    // A Catmull-Rom curve overshoots its points by up to an eighth of their range.
    let swell = select(0.5, 0.625, shape_basis(shape.flags) == CATMULL_ROM);
    let bounds = shape_bounds(shape);
    // Only its shader knows how far a material displaces, so this allows a quarter of the diagonal
    // and a width.
    let margin = select(0.0, 0.25 * distance(bounds.min, bounds.max) + shape.max_width, shape_is_displaced(shape.flags));
    let reach = (bounds.max - bounds.min) * swell + margin;
    let axes = mat3x3f(instance.x_axis * reach.x, instance.y_axis * reach.y, instance.z_axis * reach.z);
    return Volume(placed(instance, (bounds.min + bounds.max) * 0.5), axes, shape.max_width * swell * width_scale(instance));
}

fn box_around(volume: Volume) -> Bounds {
    let reach = abs(volume.axes[0]) + abs(volume.axes[1]) + abs(volume.axes[2]) + volume.radius;
    return Bounds(volume.center - reach, volume.center + reach);
}

fn is_in_view(volume: Volume, clip: mat4x4f) -> bool {
    let rows = transpose(clip);
    return reaches(volume, rows[3] + rows[0]) && reaches(volume, rows[3] - rows[0])
        && reaches(volume, rows[3] + rows[1]) && reaches(volume, rows[3] - rows[1])
        && reaches(volume, rows[3] - rows[2]) && reaches(volume, rows[2]);
}

fn reaches(volume: Volume, plane: vec4f) -> bool {
    let reach = dot(abs(plane.xyz * volume.axes), vec3f(1.0)) + volume.radius * length(plane.xyz);
    return dot(plane.xyz, volume.center) + plane.w + reach >= 0.0;
}

// One of the boxes of the globals.
fn box_address(index: u32) -> u32 {
    return scene.globals + Globals_boxes + 8u * index;
}

// The least and the greatest value along `axis` in a box.
fn span(box: Bounds, axis: vec3f) -> vec2f {
    let reach = dot(abs(axis), box.max - box.min) * 0.5;
    return dot(axis, box.min + box.max) * 0.5 + vec2f(-reach, reach);
}
