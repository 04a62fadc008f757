// Builds the grid of a mesh from samples of it: `clear`, then `splat`.
//
// The samples are evenly spaced, so the work does not depend on the sizes of the triangles.

#include "runtime/bounds.wgsl"
#include "runtime/jobs.wgsl"
#include "sim/common.wgsl"
#include "sim/grid.wgsl"

#record
struct FieldJob {
    points: u32,
    // For each sample: the three points of its triangle, and the weights of the last two.
    samples: u32,
    // The box around the points.
    bounds: u32,
    grid: u32,
    // The cells on the diagonal of the mesh's box.
    resolution: f32,
}

// A sample writes the nodes in a ball of this many cells across. It reaches as far in front as
// behind, or the back of an ear would claim the air before it as inside.
const REACH = 7u;
// The cells around the mesh's box.
const BORDER = 3.0;

struct Sample {
    position: vec3f,
    normal: vec3f,
    is_usable: bool,
}

fn load_sample(field: FieldJob, index: u32) -> Sample {
    let words = load_aligned_vec4u(field.samples + index * 4u);
    let a = load_vec3f(field.points + words.x * 3u);
    let ab = load_vec3f(field.points + words.y * 3u) - a;
    let ac = load_vec3f(field.points + words.z * 3u) - a;
    let weights = unpack2x16unorm(words.w);
    let position = a + ab * weights.x + ac * weights.y;
    let normal = unit_or(cross(ab, ac), vec3f());
    return Sample(position, normal, is_finite(position) && any(normal != vec3f()));
}

// The grid around the mesh's box; it has no node if the box is of no use.
fn fit(field: FieldJob) -> Grid {
    let box = load_bounds(field.bounds);
    let cell = distance(box.min, box.max) / field.resolution;
    if !is_finite(vec3f(cell)) || cell < 1e-15 || cell > 1e15 {
        return Grid(vec3f(), 1.0, vec3u(), 0u);
    }
    let size = vec3u((box.max - box.min) / cell + 2.0 * BORDER + 1.0);
    return Grid(box.min - BORDER * cell, cell, size, 0u);
}

// One thread for four nodes.
@compute @workgroup_size(256)
fn clear(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let field = load_FieldJob(job.row);
    let grid = fit(field);
    if job.index == 0u {
        store_Grid(field.grid, grid);
    }
    if job.index * 4u < grid.size.x * grid.size.y * grid.size.z {
        store_aligned_vec4u(field.grid + Grid_WORDS + job.index * 4u, vec4u(UNSET));
    }
}

// One thread for each layer of each sample's ball.
@compute @workgroup_size(256)
fn splat(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let field = load_FieldJob(job.row);
    let grid = load_Grid(field.grid);
    let sample = load_sample(field, job.index / REACH);
    if !sample.is_usable {
        return;
    }

    let in_cells = (sample.position - grid.origin) / grid.cell;
    let corner = vec3u(max(in_cells - (0.5 * f32(REACH) - 1.0), vec3f()));
    for (var index = 0u; index < REACH * REACH; index++) {
        let node = corner + vec3u(index % REACH, index / REACH, job.index % REACH);
        let offset = vec3f(node) - in_cells;
        // With the distance in the high half, the least word is that of the nearest sample, in
        // whichever order the threads come.
        let remoteness = u32(length(offset) * (65535.0 / HEIGHT_RANGE));
        let height = u32(dot(offset, sample.normal) * (32768.0 / HEIGHT_RANGE) + 32768.5);
        if all(node < grid.size) && length(offset) < 0.5 * f32(REACH) {
            atomic_min(node_address(field.grid, grid.size, node), remoteness << 16u | height);
        }
    }
}
