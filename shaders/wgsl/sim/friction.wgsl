// Coulomb friction against obstacles.

#include "sim/collide.wgsl"
#include "sim/dynamics.wgsl"

// The step that the end of a segment is about to take.
struct Slide {
    in_world: vec3f,
    // Against the styled hair, which moves as the targets do.
    from_style: vec3f,
}

// `collide`, with friction. The depth by which an obstacle pushes a point out in a step measures
// the force between them, so the point's slide shrinks by up to that depth times the coefficient.
fn collide_roughly(dynamics: Dynamics, obstacles: Obstacles, start: Start, segment: vec3f, styled: vec3f, slide: Slide) -> vec3f {
    var result = segment;
    for (var index = 0u; index < obstacles.count; index++) {
        let address = obstacles.address + index * Obstacle_WORDS;
        let push = collide(Obstacles(address, 1u, obstacles.margin), start, result, styled) - result;
        if all(push == vec3f()) {
            continue;
        }
        result += push;

        let obstacle = load_Obstacle(address);
        let is_target = obstacle.is_target != 0u;
        let normal = obstacle_distance(obstacle, select(start.now, start.carried, is_target) + result).xyz;
        let at = dynamics.obstacle_motions + 12u * index;
        let motion = mat3x4f(load_aligned_vec4f(at), load_aligned_vec4f(at + 4u), load_aligned_vec4f(at + 8u));
        let against = select(slide.in_world - vec4f(start.now + result, 1.0) * motion, slide.from_style, is_target);
        let slip = against + result - segment;

        // A segment keeps its length, so its end can be held back only across itself.
        let across = unit_or(cross(normal, result), vec3f());
        let most = dynamics.friction * max(dot(push, normal), 0.0);
        let held = result - across * clamp(dot(slip, across), -most, most);
        result = select(result, unit_or(held, vec3f()) * length(result), length(normal) < 2.0);
    }
    return result;
}
