// Resistance to twist, which is what keeps the coils of a curl together.
//
// Three segments in a row span a volume, their triple product, which grows with the strand's torsion
// and stays the same however they rotate together. A spring holds it at its styled value.

#include "sim/common.wgsl"

// The plane of `work` with each segment's force from these springs, and a bound on their stiffness.
const TWIST = 6u;

// Where segments meet at less than about 8 degrees, whose sine squared this is, a strand counts as
// straight. It has no torsion then, and the springs fade out.
const LEAST_CURL = 0.02;
// The greatest stiffness, per step and per mass. Beyond it, the bound below would slow a swing.
const STIFFEST_TWIST = 200.0;
// The solver takes the bound as a resistance to change. Expecting most of the last step's change
// again frees steady motion of it, and the rest damps the springs.
const EXPECTED_CHANGE = 0.9;

// Fills the plane for one guide. `stiffness` is that of a unit length against torsion.
fn twist_forces(state: Planes, work: Planes, guide: Guide, shortest: f32, stiffness: f32) {
    // These slide along the strand: the last three directions, and the sums of the older two.
    var now = mat3x3f();
    var styled = mat3x3f();
    var spans = vec3f(1.0);
    var oldest = vec4f();
    var middle = vec4f();
    var previous_step = vec3f();

    for (var i = 1u; i < guide.count + 2u; i++) {
        var newest = vec4f();
        if i < guide.count {
            let node = guide.node + i * BUNDLE;
            let style = get_node(state, STYLED, node);
            now = mat3x3f(now[1], now[2], unit_or(get_node(state, SEGMENT, node).xyz, vec3f()));
            styled = mat3x3f(styled[1], styled[2], unit_or(style.xyz, vec3f()));
            spans = vec3f(spans.yz, max(style.w, shortest));

            // The triple product is the angle of torsion times `curl`.
            let curl = length(cross(styled[0], styled[1])) * length(cross(styled[1], styled[2]));
            let fade = curl / ((curl + LEAST_CURL) * (curl + LEAST_CURL));
            let gradients = mat3x3f(cross(now[1], now[2]) / spans.x, cross(now[2], now[0]) / spans.y, cross(now[0], now[1]) / spans.z);
            let squares = vec3f(dot(gradients[0], gradients[0]), dot(gradients[1], gradients[1]), dot(gradients[2], gradients[2]));
            let spring = min(stiffness * fade * fade / spans.y, STIFFEST_TWIST / max(squares.x + squares.y + squares.z, 1e-30));
            let strain = determinant(now) - determinant(styled);

            // The sweeps couple neighbours only. Three times each diagonal block bounds the whole
            // matrix of a spring, which keeps the step stable.
            let bounds = 3.0 * spring * squares;
            let pulls = gradients * (-spring * strain);
            oldest += vec4f(pulls[0] - now[0] * dot(pulls[0], now[0]), bounds.x);
            middle += vec4f(pulls[1] - now[1] * dot(pulls[1], now[1]), bounds.y);
            newest = vec4f(pulls[2] - now[2] * dot(pulls[2], now[2]), bounds.z);
        }
        if i > 2u {
            let node = guide.node + (i - 2u) * BUNDLE;
            let step = get_node(state, VELOCITY, node).xyz;
            let expected = EXPECTED_CHANGE * (step - previous_step);
            set_node(work, TWIST, node, vec4f(oldest.xyz + oldest.w * expected, oldest.w));
            previous_step = step;
        }
        oldest = middle;
        middle = newest;
    }
}
