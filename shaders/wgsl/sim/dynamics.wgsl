// What acts on hair beside its springs. Each part does nothing while its setting is zero.

#record
struct Dynamics {
    // For each guide, two of the styled points that span its frame with its root.
    frames: u32,
    // The share of its weight that the style is pre-stressed against.
    hold_style: f32,
    twist: f32,
    friction: f32,
    // For each obstacle, the rows of the matrix from a point to the step that it takes there.
    obstacle_motions: u32,
    // The grid of `sim/volume.wgsl`, or null, with its nodes on a side and the size of a cell.
    grid: u32,
    side: u32,
    cell: f32,
    // The acceleration with which compressed hair spreads, at most.
    pressure: f32,
    // The share of its velocity against its neighbours' that hair loses in a frame.
    self_friction: f32,
}
