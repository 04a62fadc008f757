// Takes a frame's steps, one thread for each guide.
//
// A step is one Newton iteration of backward Euler on all of a guide's springs, solved exactly:
// from the tip to the root, each segment's change is found as a function of its parent's; from the
// root to the tip, those are applied. The second sweep also limits stretch and resolves contacts,
// and the rest of the strand answers each correction as its springs and its inertia would.
//
// The step is that of Baraff and Witkin, "Large Steps in Cloth Simulation" (1998). A chain's matrix
// is banded, so the sweeps solve it in linear time, as Featherstone's articulated-body algorithm
// does for a chain of joints.

#include "runtime/jobs.wgsl"
#include "sim/collide.wgsl"
#include "sim/frame.wgsl"
#include "sim/friction.wgsl"
#include "sim/twist.wgsl"

var<private> dynamics: Dynamics;
// The step of the guide's root in the world, and the share of the frame that a step is.
var<private> root_step: vec4f;

// A segment's length stays this near its styled one, which leaves room for rounding under 2%.
const STRAIN_LIMIT = 0.015;
// Past this stiffness, per step and per mass, `f32` loses the mass beside it. A strand that stiff
// rings thousands of times a second, so no one sees the difference.
const STIFFEST_BEND = 4096.0;

// One guide during one step.
struct Chain {
    guide: Guide,
    before: Planes,
    after: Planes,
    work: Planes,
    // How far through the frame the step ends.
    phase: f32,
    // What stands for the length of a shorter segment in its springs.
    shortest: f32,
    // What multiplies a mass, and the springs' stiffnesses but for the segments' lengths.
    inertia: f32,
    style: f32,
    bend: f32,
    stretch: f32,
}

// A segment as it is, and as it is styled at the end of the step.
struct Link {
    segment: vec3f,
    tension: f32,
    styled: vec3f,
    final_styled: vec3f,
    size: f32,
    span: f32,
}

fn load_link(chain: Chain, node: u32) -> Link {
    let segment = get_node(chain.after, SEGMENT, node);
    let last = get_node(chain.after, STYLED, node);
    let styled = last + (get_node(chain.before, STYLED, node) - last) * (1.0 - chain.phase);
    // A blend of two directions is shorter than either, so its length is put back.
    let resized = unit_or(styled.xyz, vec3f()) * styled.w;
    return Link(segment.xyz, segment.w, resized, last.xyz, styled.w, max(styled.w, chain.shortest));
}

// A segment changes by `free`, plus `by_start` times the step of its start, plus the symmetric
// `by_parent` times the change of the segment before it.
struct Response {
    free: vec3f,
    by_start: mat3x3f,
    by_parent: mat3x3f,
}

fn store_response(work: Planes, node: u32, response: Response) {
    let parent = response.by_parent;
    set_node(work, 0u, node, vec4f(response.by_start[0], response.free.x));
    set_node(work, 1u, node, vec4f(response.by_start[1], response.free.y));
    set_node(work, 2u, node, vec4f(response.by_start[2], response.free.z));
    set_node(work, 3u, node, vec4f(parent[0].x, parent[1].y, parent[2].z, 0.0));
    set_node(work, 4u, node, vec4f(parent[1].z, parent[0].z, parent[0].y, 0.0));
}

fn load_response(work: Planes, node: u32) -> Response {
    let x = get_node(work, 0u, node);
    let y = get_node(work, 1u, node);
    let z = get_node(work, 2u, node);
    let on = get_node(work, 3u, node);
    let off = get_node(work, 4u, node);
    let by_parent = mat3x3f(on.x, off.z, off.y, off.z, on.y, off.x, off.y, off.x, on.z);
    return Response(vec3f(x.w, y.w, z.w), mat3x3f(x.xyz, y.xyz, z.xyz), by_parent);
}

fn diagonal(value: f32) -> mat3x3f {
    return mat3x3f(value, 0, 0, 0, value, 0, 0, 0, value);
}

// Cramer's rule. A symmetric matrix's cofactors need no transposing.
fn invert_symmetric(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * (1.0 / dot(m[0], cofactors[0]));
}

// The least energy of all beyond a node, by the node's step `x` and its segment's change `e`, is
// x·(xx x)/2 + x·(xe e) + e·(ee e)/2 - x·on_x - e·on_e.
fn sweep_to_root(chain: Chain) {
    var xx = mat3x3f();
    var xe = mat3x3f();
    var ee = mat3x3f();
    var on_x = vec3f();
    var on_e = vec3f();
    var mass_beyond = 0.0;
    let held_gravity = get_node(chain.work, LOAD, chain.guide.node).xyz;

    var node = chain.guide.node + (chain.guide.count - 1u) * BUNDLE;
    var link = load_link(chain, node);
    for (; node > chain.guide.node; node -= BUNDLE) {
        let load = get_node(chain.work, LOAD, node);
        let velocity = get_node(chain.after, VELOCITY, node).xyz;
        var parent = load_link(chain, node - BUNDLE);
        if node - BUNDLE == chain.guide.node {
            // The root holds the strand like a segment that keeps its style.
            parent = Link(vec3f(), 0.0, vec3f(), vec3f(), 0.0, link.span);
        }

        // The node's inertia: it would go on at its velocity, changed by its load.
        mass_beyond += load.w;
        xx += diagonal(load.w * chain.inertia);
        on_x += load.w * (velocity + load.xyz);

        // The three springs: along the segment, toward its style, and against a kink with its
        // parent. The style's holds up all the mass beyond. A segment of no length has no
        // direction, so it is held as firmly every way as it is along itself.
        let stretch = chain.stretch / link.span;
        let has_length = link.size > 0.0;
        let style = select(stretch, chain.style * mass_beyond / link.span, has_length);
        let least = min(link.span, parent.span);
        let firm = min(chain.bend * 2.0 / (link.span + parent.size), STIFFEST_BEND * least * least);
        let bend = select(0.0, firm, has_length);
        let offset = link.segment - link.styled;
        let kink = offset / link.span - (parent.segment - parent.styled) / parent.span;
        // Tension resists a sideways move too, as it does in a string.
        var sideways = style + link.tension + bend / (link.span * link.span);
        var force = on_x + on_e - style * offset - bend / link.span * kink;
        if dynamics.hold_style > 0.0 {
            // The pre-stress bears all of the weight beyond but what pulls along the styled segment.
            // That part stays, as the tension that makes hanging hair swing.
            let styled = unit_or(link.styled, vec3f());
            force -= mass_beyond * (held_gravity - styled * max(dot(held_gravity, styled), 0.0));
        }
        if dynamics.twist > 0.0 {
            let twist = get_node(chain.work, TWIST, node);
            force += twist.xyz;
            sideways += twist.w;
        }

        // The node's step is its parent's plus this segment's change, and the segment's response
        // is the change of least energy. Stretch joins by the Sherman-Morrison formula, which keeps
        // its digits however stiff.
        let coupling = xx + transpose(xe);
        let soft = invert_symmetric(coupling + xe + ee + diagonal(sideways));
        let along = unit_or(link.segment, vec3f());
        let give = soft * along;
        let held = give / (1.0 / stretch + dot(along, give));
        let inverse = soft - mat3x3f(give * held.x, give * held.y, give * held.z);
        let free = inverse * force - held * (length(link.segment) - link.size);
        let resisted = inverse * coupling;
        let hinge = bend / (link.span * parent.span);
        store_response(chain.work, node, Response(free, resisted * -1.0, inverse * hinge));

        // With that response put in, the energy depends on the parent alone: the Schur complement.
        // Rounding would make the matrices lose their symmetry along a strand, so it is restored.
        xx -= transpose(coupling) * resisted;
        xx = (xx + transpose(xx)) * 0.5;
        xe = transpose(resisted) * hinge;
        ee = diagonal(bend / (parent.span * parent.span)) - (inverse + transpose(inverse)) * (0.5 * hinge * hinge);
        on_x -= free * coupling;
        on_e = hinge * free + bend / parent.span * kink;
        link = parent;
    }
}

fn sweep_to_tip(chain: Chain, obstacles: Obstacles) {
    var styled = get_node(chain.after, STYLED, chain.guide.node).xyz;
    let root_to_go = (styled - get_node(chain.before, STYLED, chain.guide.node).xyz) * (1.0 - chain.phase);
    var start = Start(styled - root_to_go, styled);
    var step = vec3f();
    var change = vec3f();
    var styled_step = vec3f();

    for (var i = 1u; i < chain.guide.count; i++) {
        let node = chain.guide.node + i * BUNDLE;
        let link = load_link(chain, node);
        let response = load_response(chain.work, node);
        let wish = response.free + response.by_start * step + response.by_parent * change;

        // The length is the linear model's, so that rotating a segment does not stretch it.
        let extension = length(link.segment) - link.size + dot(unit_or(link.segment, vec3f()), wish);
        let size = link.size + clamp(extension, -STRAIN_LIMIT * link.size, STRAIN_LIMIT * link.size);
        let tension = chain.stretch * clamp(extension / link.span, 0.0, 1.0) / link.span;
        var segment = unit_or(link.segment + wish, unit_or(link.styled, vec3f())) * size;

        styled += link.final_styled;
        start.carried += link.final_styled - link.styled;
        if dynamics.friction > 0.0 {
            styled_step += (link.final_styled - get_node(chain.before, STYLED, node).xyz) * root_step.w;
            let own_step = step + segment - link.segment;
            let slide = Slide(root_step.xyz + own_step, own_step - styled_step);
            segment = collide_roughly(dynamics, obstacles, start, segment, styled, slide);
        } else {
            segment = collide(obstacles, start, segment, styled);
        }
        start = Start(start.now + segment, start.carried + segment);

        change = segment - link.segment;
        step += change;
        set_node(chain.after, SEGMENT, node, vec4f(segment, tension));
        set_node(chain.after, VELOCITY, node, vec4f(step, 0.0));
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let frame = load_AdvanceJob(job.row);
    let physics = frame.physics;
    dynamics = load_Dynamics(job.row + AdvanceJob_WORDS);
    var chain: Chain;
    chain.guide = load_Guide(frame.guides + job.index * Guide_WORDS);
    chain.after = Planes(frame.after, frame.nodes);
    chain.work = Planes(frame.work, frame.nodes);

    // After a jump the guide spends the whole frame where it has landed.
    let has_jumped = get_node(chain.after, SEGMENT, chain.guide.node).w != 0.0;
    chain.before = Planes(select(frame.before, frame.after, has_jumped), frame.nodes);

    let size = get_node(chain.after, STYLED, chain.guide.node).w;
    chain.shortest = size / f32(16u * chain.guide.count);
    chain.inertia = 1.0 + physics.drag + damping_rate(physics, size);
    chain.style = physics.style * firmness(physics, size) * physics.weight;
    chain.bend = physics.bend * firmness(physics, size) * physics.weight * size * size;
    chain.stretch = physics.stretch * physics.weight;
    let twist = dynamics.twist * firmness(physics, size) * physics.weight * size * size;
    root_step = vec4f(get_node(chain.after, VELOCITY, chain.guide.node).xyz, 1.0 / f32(frame.steps));
    // A jump is no slide.
    dynamics.friction = select(dynamics.friction, 0.0, has_jumped);

    for (var step = frame.first_step; step < frame.end_step; step++) {
        chain.phase = f32(step + 1u) / f32(frame.steps);
        let list = select(step, frame.steps - 1u, has_jumped) * frame.obstacle_count;
        if dynamics.twist > 0.0 {
            twist_forces(chain.after, chain.work, chain.guide, chain.shortest, twist);
        }
        sweep_to_root(chain);
        sweep_to_tip(chain, Obstacles(frame.obstacles + list * Obstacle_WORDS, frame.obstacle_count, physics.margin));
    }
}
