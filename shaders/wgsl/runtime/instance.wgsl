// One drawn instance of one shape.

#record aligned
struct InstanceRow {
    x_axis: vec3f,
    // The row in the table of shapes. 0 marks a free row, which draws nothing.
    shape: u32,
    y_axis: vec3f,
    opacity: f32,
    z_axis: vec3f,
    // The translation is their sum.
    high: vec3f,
    low: vec3f,
    color: vec3f,
}

fn instance_axes(row: InstanceRow) -> mat3x3f {
    return mat3x3f(row.x_axis, row.y_axis, row.z_axis);
}

// The translation from an origin that is split as the row's is: exact however far out both lie.
fn instance_offset(row: InstanceRow, origin_high: vec3f, origin_low: vec3f) -> vec3f {
    // Vulkan lets a driver regroup sums, and one that adds `low` to `high` first loses it. No sum can
    // be regrouped across a `max`.
    return max(row.high - origin_high, vec3f(-3e38)) + (row.low - origin_low);
}
