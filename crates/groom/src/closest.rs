//! The closest point on a triangle or a quad, in the hair schema's coordinates.

use glam::{Vec2, Vec3};

/// The most Gauss-Newton steps on a quad. A parallelogram needs one, and each doubles the digits.
const QUAD_STEPS: usize = 8;

/// The weights of the second and third corners, and the squared distance.
#[inline]
pub fn on_triangle([a, b, c]: [Vec3; 3], point: Vec3) -> (Vec2, f32) {
    let ab = b - a;
    let ac = c - a;
    let offset = point - a;
    let measured = |uv: Vec2| (uv, (ab * uv.x + ac * uv.y).distance_squared(offset));

    let uv = in_plane(ab, ac, offset);
    if uv.x >= 0.0 && uv.y >= 0.0 && uv.x + uv.y <= 1.0 {
        return measured(uv);
    }

    let along_bc = on_segment(c - b, point - b);
    let on_ab = measured(Vec2::new(on_segment(ab, offset), 0.0));
    let on_ac = measured(Vec2::new(0.0, on_segment(ac, offset)));
    let on_bc = measured(Vec2::new(1.0 - along_bc, along_bc));
    nearer(nearer(on_ab, on_ac), on_bc)
}

/// The coordinates on a bilinear quad, refined from `guess`.
pub fn on_quad([a, b, c, d]: [Vec3; 4], point: Vec3, guess: Vec2) -> Vec2 {
    let along_u = d - a;
    let along_v = b - a;
    let twist = (a - b) + (c - d);
    let gap = |uv: Vec2| point - a - along_u * uv.x - along_v * uv.y - twist * (uv.x * uv.y);
    let measured = |uv: Vec2| (uv, gap(uv).length_squared());

    let mut uv = guess.clamp(Vec2::ZERO, Vec2::ONE);
    let mut best = measured(uv);
    for _ in 0..QUAD_STEPS {
        let step = in_plane(along_u + twist * uv.y, along_v + twist * uv.x, gap(uv));
        if !step.is_finite() || step.length_squared() < 1e-12 {
            break;
        }
        uv = (uv + step).clamp(Vec2::ZERO, Vec2::ONE);
        best = nearer(best, measured(uv));
    }

    // Clamping a step does not find the closest point of an edge, but the edges are straight.
    if uv.min_element() == 0.0 || uv.max_element() == 1.0 {
        let on_edges = [
            Vec2::new(0.0, on_segment(b - a, point - a)),
            Vec2::new(1.0, on_segment(c - d, point - d)),
            Vec2::new(on_segment(d - a, point - a), 0.0),
            Vec2::new(on_segment(c - b, point - b), 1.0),
        ];
        best = on_edges.map(measured).into_iter().fold(best, nearer);
    }
    best.0
}

/// `offset`, projected into the plane of two axes, in their terms; not finite if they are parallel.
#[inline]
fn in_plane(first: Vec3, second: Vec3, offset: Vec3) -> Vec2 {
    let normal = first.cross(second);
    let scaled = Vec2::new(offset.cross(second).dot(normal), first.cross(offset).dot(normal));
    scaled / normal.length_squared()
}

#[inline]
fn on_segment(edge: Vec3, offset: Vec3) -> f32 {
    let along = offset.dot(edge) / edge.length_squared();
    if along > 0.0 { along.min(1.0) } else { 0.0 }
}

#[inline]
fn nearer(first: (Vec2, f32), second: (Vec2, f32)) -> (Vec2, f32) {
    if second.1 < first.1 { second } else { first }
}
