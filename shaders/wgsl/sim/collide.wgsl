// Keeps the end of a segment out of obstacles, by rotating the segment.

#include "sim/common.wgsl"
#include "sim/grid.wgsl"

#record aligned
struct Obstacle {
    // The rows of the matrix from the caller's space to the obstacle's.
    rows: array<vec4f, 3>,
    // With no grid, it is a capsule along z.
    radius: f32,
    half_height: f32,
    grid: u32,
    // 1 for a mesh that the hair is bound to.
    is_target: u32,
}

struct Obstacles {
    address: u32,
    count: u32,
    margin: f32,
}

// Where a segment starts.
struct Start {
    now: vec3f,
    // Where it would be if it went along with the styled hair to the time of the targets' grids.
    carried: vec3f,
}

// The way out, and the distance, both in the caller's space.
fn obstacle_distance(obstacle: Obstacle, point: vec3f) -> vec4f {
    let rows = mat3x4f(obstacle.rows[0], obstacle.rows[1], obstacle.rows[2]);
    let local = vec4f(point, 1.0) * rows;
    var found: vec4f;
    if obstacle.grid == 0u {
        let spine = vec3f(0, 0, clamp(local.z, -obstacle.half_height, obstacle.half_height));
        found = vec4f(unit_or(local - spine, vec3f(1, 0, 0)), distance(local, spine) - obstacle.radius);
    } else {
        found = grid_distance(obstacle.grid, local);
    }

    // The transpose takes a gradient to the caller's space. Dividing by its length there undoes the
    // obstacle's scale, to first order.
    let gradient = (rows * found.xyz).xyz;
    let square = dot(gradient, gradient);
    return select(vec4f(FAR), vec4f(gradient, found.w) * inverseSqrt(square), found.w < FAR && square > 1e-36);
}

// The nearest segment of the same length whose end is `depth` further along `normal`.
fn lift(segment: vec3f, normal: vec3f, depth: f32) -> vec3f {
    let size = length(segment);
    let height = dot(segment, normal);
    let lifted = min(height + depth, size);
    let across = unit_or(segment - normal * height, any_across(normal));
    return normal * lifted + across * sqrt(max(size * size - lifted * lifted, 0.0));
}

// `styled` is the segment's styled end at the time of the targets' grids. Real grooms cut through
// their scalps here and there, so a target lets each point as deep as it is styled.
fn collide(obstacles: Obstacles, start: Start, segment: vec3f, styled: vec3f) -> vec3f {
    var result = segment;
    for (var index = 0u; index < obstacles.count; index++) {
        let obstacle = load_Obstacle(obstacles.address + index * Obstacle_WORDS);
        let is_target = obstacle.is_target != 0u;
        let found = obstacle_distance(obstacle, select(start.now, start.carried, is_target) + result);

        var allowed = obstacles.margin;
        if is_target && found.w < allowed {
            allowed = min(allowed, obstacle_distance(obstacle, styled).w);
        }
        if found.w < allowed {
            result = lift(result, found.xyz, allowed - found.w);
        }
    }
    return result;
}
