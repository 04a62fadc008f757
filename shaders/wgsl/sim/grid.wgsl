// A mesh's signed distance, on the nodes of a grid that lie near it.

#record aligned
struct Grid {
    origin: vec3f,
    cell: f32,
    size: vec3u,
    padding: u32,
}

// A node's word has its distance from the nearest sample of the mesh in the high half, so that the
// least word wins, and its height over that sample's plane in the low half.
const UNSET = 0xffffffffu;
// The heights, in cells, run from minus this to this.
const HEIGHT_RANGE = 8.0;

fn node_address(grid: u32, size: vec3u, node: vec3u) -> u32 {
    return grid + Grid_WORDS + node.x + size.x * (node.y + size.y * node.z);
}

const FAR = 1e30;

// The gradient and the distance at a point; `FAR` where the grid does not know.
fn grid_distance(address: u32, point: vec3f) -> vec4f {
    let grid = load_Grid(address);
    let in_cells = (point - grid.origin) / grid.cell;
    if !(all(in_cells >= vec3f()) && all(in_cells < vec3f(grid.size) - 1.0)) {
        return vec4f(FAR);
    }

    let near = node_address(address, grid.size, vec3u(in_cells));
    let far = near + grid.size.x * grid.size.y;
    let near_words = vec4u(load_vec2u(near), load_vec2u(near + grid.size.x));
    let far_words = vec4u(load_vec2u(far), load_vec2u(far + grid.size.x));
    if any(max(near_words, far_words) == vec4u(UNSET)) {
        return vec4f(FAR);
    }

    // Trilinear interpolation along z, y and x, and its derivative along each.
    let t = fract(in_cells);
    let low = vec4f(near_words & vec4u(0xffffu));
    let along_z = vec4f(far_words & vec4u(0xffffu)) - low;
    let square = low + along_z * t.z;
    let line = mix(square.xy, square.zw, t.y);
    let slope_z = mix(along_z.xy, along_z.zw, t.y);
    let slope_y = square.zw - square.xy;
    let slope = vec3f(line.y - line.x, mix(slope_y.x, slope_y.y, t.x), mix(slope_z.x, slope_z.y, t.x));

    let height = (mix(line.x, line.y, t.x) - 32768.0) * (HEIGHT_RANGE / 32768.0);
    // Where the nodes' planes disagree the slope is steep, and a push by the height would overshoot.
    let steepness = max(length(slope) * (HEIGHT_RANGE / 32768.0), 1.0);
    return vec4f(unit_or(slope, vec3f()), height * grid.cell / steepness);
}
