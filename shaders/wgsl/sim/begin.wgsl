// Starts a frame, one thread for each guide: takes over the last state, and works out what stays the
// same for all of the frame's steps.

#include "runtime/jobs.wgsl"
#include "sim/cuts.wgsl"
#include "sim/frame.wgsl"
#include "sim/volume.wgsl"

// Three waves, a few tenths of a metre long, make gusts that ripple through the hair.
fn air_velocity(physics: Physics, place: vec3f) -> vec3f {
    let directions = mat3x3f(0.7, 0.4, -0.5, -1.3, 1.9, 0.9, 2.9, -2.3, 3.7);
    let waves = sin(6.2831853 * fract(place / physics.metre * directions - physics.gust_phases));
    let swell = dot(waves, vec3f(0.5, 0.3, 0.2));
    let swirl = 0.35 * length(physics.wind) * waves.yzx * waves.zxy;
    return physics.wind + physics.gust * (physics.wind * swell + swirl);
}

// Reads a guide's styled shape into the new state, and returns its root and its length.
fn read_styled(frame: AdvanceJob, guide: Guide) -> vec4f {
    let after = Planes(frame.after, frame.nodes);
    let root = load_vec3f(frame.points + guide.point * 3u);
    var previous = root;
    var size = 1e-6 * frame.physics.metre;
    for (var i = 1u; i < guide.count; i++) {
        let point = load_vec3f(frame.points + (guide.point + i) * 3u);
        let segment = frame.to_world * (point - previous);
        set_node(after, STYLED, guide.node + i * BUNDLE, vec4f(segment, length(segment)));
        size += length(segment);
        previous = point;
    }
    let styled = vec4f(frame.to_world * root, size);
    set_node(after, STYLED, guide.node, styled);
    return styled;
}

// Rotates a vector as a jump rotates a styled segment: about the vertical first, so that what sagged
// before a character was spun round sags after.
fn take_along(value: vec3f, before: vec3f, after: vec3f, down: vec3f) -> vec3f {
    let heading = cross(down, cross(before, down));
    let way = unit_or(vec3f(dot(heading, after), dot(cross(down, heading), after), 0.0), vec3f(1, 0, 0));
    let half = unit_or(way + vec3f(1, 0, 0), vec3f(0, 1, 0));
    let yaw = vec4f(down * half.y, half.x);
    let rotated = value + rotation_offset(yaw, value);
    return rotated + rotation_offset(arc(before + rotation_offset(yaw, before), after), rotated);
}

// Axes that rotate with a styled guide. One that spans no plane rotates with the hair's space.
fn guide_frame(frame: AdvanceJob, guide: Guide, others: vec2u) -> mat3x3f {
    let root = load_vec3f(frame.points + guide.point * 3u);
    let along = unit_or(load_vec3f(frame.points + others.x * 3u) - root, vec3f(1, 0, 0));
    let aside = unit_or(load_vec3f(frame.points + others.y * 3u) - root, any_across(along));
    let x = unit_or(frame.to_world * along, vec3f(1, 0, 0));
    let z = unit_or(cross(x, frame.to_world * aside), any_across(x));
    return mat3x3f(x, cross(z, x), z);
}

// Whether the groom is at a cut. The frame after one counts too: its roots' velocities change from
// those of the jump, which is no acceleration.
fn follow_cuts(frame: AdvanceJob, job: CutJob, is_first_thread: bool) -> bool {
    let planes = 12u * frame.nodes;
    var span = first_span(job, frame.points, frame.to_world);
    var before = span;
    if frame.before != 0u {
        before = load_Span(frame.before + planes);
        span = next_span(job, before, span);
    }
    if is_first_thread {
        store_Span(frame.after + planes, span);
    }
    return (before.is_cut | span.is_cut) != 0u;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index >= job.count {
        return;
    }
    let frame = load_AdvanceJob(job.row);
    let physics = frame.physics;
    let dynamics = load_Dynamics(job.row + AdvanceJob_WORDS);
    let guide = load_Guide(frame.guides + job.index * Guide_WORDS);
    let root = read_styled(frame, guide);
    let starts = frame.before == 0u;
    let before = Planes(select(frame.before, frame.after, starts), frame.nodes);
    let after = Planes(frame.after, frame.nodes);

    let velocity = (root.xyz - get_node(before, STYLED, guide.node).xyz + frame.shift) / f32(frame.steps);
    let old_velocity = select(get_node(before, VELOCITY, guide.node).xyz, velocity, starts);
    let kick = velocity - old_velocity;
    let first = guide.node + BUNDLE;
    let has_flipped = dot(get_node(before, STYLED, first).xyz, get_node(after, STYLED, first).xyz) < 0.0;
    let is_cut = follow_cuts(frame, load_CutJob(job.row + AdvanceJob_WORDS + Dynamics_WORDS), job.index == 0u);
    let jumps = is_cut || has_flipped || !is_finite(kick) || length(kick) > physics.teleport;
    set_node(after, VELOCITY, guide.node, vec4f(velocity, 0.0));

    // A style is pre-stressed against gravity as that was at the start, seen from the guide.
    let down = unit_or(physics.gravity, vec3f(0, -1, 0));
    let axes = guide_frame(frame, guide, load_vec2u(dynamics.frames + 2u * job.index));
    let first_down = select(get_node(before, SEGMENT, guide.node).xyz, down * axes, starts);
    set_node(after, SEGMENT, guide.node, vec4f(first_down, f32(jumps)));
    let held = axes * first_down * (dynamics.hold_style * length(physics.gravity));
    set_node(Planes(frame.work, frame.nodes), LOAD, guide.node, vec4f(held, 0.0));

    // Of the velocities before and after a jump, the lesser is the one that the air sees.
    let was_slower = jumps && !(length(velocity) <= length(old_velocity));
    let through_air = select(velocity, old_velocity, was_slower);
    // Nodes move relative to their root, so the root's own acceleration acts against them.
    let acceleration = physics.gravity - select(kick / f32(frame.steps), vec3f(), jumps);
    let damping = damping_rate(physics, root.w);

    var position = root.xyz;
    var styled_motion = vec3f();
    var particle = root_particle(dynamics, before, guide.node);
    for (var i = 1u; i < guide.count; i++) {
        let node = guide.node + i * BUNDLE;
        let styled = get_node(after, STYLED, node);
        let old_styled = get_node(before, STYLED, node).xyz;
        var segment = get_node(before, SEGMENT, node);
        var motion = get_node(before, VELOCITY, node).xyz;
        var push = Push();
        if dynamics.grid != 0u {
            particle = next_particle(dynamics, before, node, frame.steps, particle);
            if is_usable_particle(particle) && !jumps {
                push = push_on(dynamics, particle);
                motion += push.velocity_change;
            }
        }
        if jumps {
            let old_size = get_node(before, STYLED, node).w;
            let scale = select(1.0, styled.w / old_size, old_size > 0.0);
            segment = vec4f(take_along(segment.xyz, old_styled, styled.xyz, down) * scale, segment.w);
            motion = take_along(motion, old_styled, styled.xyz, down) * scale;
        } else {
            styled_motion += (styled.xyz - old_styled) / f32(frame.steps);
        }
        let resets = starts || !is_finite(segment.xyz + motion + segment.w);
        set_node(after, SEGMENT, node, select(segment, vec4f(styled.xyz, 0.0), resets));
        set_node(after, VELOCITY, node, select(vec4f(motion, 0.0), vec4f(), resets));

        position += styled.xyz;
        let next = get_node(after, STYLED, min(i + 1u, guide.count - 1u) * BUNDLE + guide.node).w;
        // A node has half of the mass of each segment beside it.
        let mass = max(0.5 * (styled.w + select(next, 0.0, i + 1u == guide.count)) / root.w, 1e-4);
        let air = air_velocity(physics, position) - through_air;
        let load = acceleration + physics.drag * air + damping * styled_motion + push.acceleration;
        set_node(Planes(frame.work, frame.nodes), LOAD, node, vec4f(load, mass));
    }
}
