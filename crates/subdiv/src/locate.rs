//! From a point on the cage to the same point on the refined faces.

use glam::{Mat2, Vec2, Vec3};

use crate::{Refinement, Scheme};

/// Newton's method settles on any convex quad in fewer steps than this.
const NEWTON_STEPS: usize = 8;

/// A point on a face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    /// The face.
    pub face: u32,
    /// From its first corner: `x` runs toward the second, and `y` toward the last.
    pub at: Vec2,
}

impl Refinement {
    /// The refined point that stands for `position`, which lies on `face` of the cage when that has
    /// these `points`. None if there is no such face.
    ///
    /// # Panics
    /// If the cage has more points than `points`.
    pub fn locate(&self, face: usize, position: Vec3, points: &[Vec3]) -> Option<SurfacePoint> {
        let first = self.children(face).next()?;
        // At the first level there is a face for each corner, or four for each of Loop's triangles.
        let before = first as usize >> (2 * (self.levels().len() - 1));
        let start = if self.rules.scheme == Scheme::Loop { before / 4 * 3 } else { before };
        let sides = self.cage_starts[face + 1] - self.cage_starts[face];
        let corners = &self.base.corner_points[start..][..sides as usize];
        let corner = |k: usize| points[corners[k % corners.len()] as usize];

        let (mut child, mut at) = match (self.rules.scheme, corners.len()) {
            (Scheme::Loop, _) => {
                let [a, b, c] = [0, 1, 2].map(corner);
                split_triangle(solve(b - a, c - a, position - a).unwrap_or_default())
            }
            (_, 4) => split_quad(on_quad([0, 1, 2, 3].map(corner), position).0),
            (_, sides) => {
                let center = (0..sides).map(corner).sum::<Vec3>() / sides as f32;
                let on_child = |k: usize| {
                    let [own, ahead, behind] = [k, k + 1, k + sides - 1].map(corner);
                    (
                        k as u32,
                        on_quad([own, own.midpoint(ahead), center, own.midpoint(behind)], position),
                    )
                };
                let (child, (at, _)) =
                    (0..sides).map(on_child).min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
                (child, at)
            }
        };
        let split = if self.rules.scheme == Scheme::Loop { split_triangle } else { split_quad };
        for _ in 1..self.levels().len() {
            let (part, inside) = split(at);
            child = 4 * child + part;
            at = inside;
        }
        Some(SurfacePoint { face: first + child, at })
    }
}

fn split_quad(at: Vec2) -> (u32, Vec2) {
    let right = at.x > 0.5;
    let top = at.y > 0.5;
    let child = [[0, 1], [3, 2]][usize::from(top)][usize::from(right)];
    (child, 2.0 * at - Vec2::new(right.into(), top.into()))
}

fn split_triangle(at: Vec2) -> (u32, Vec2) {
    match at {
        Vec2 { x: 0.5.., .. } => (1, 2.0 * at - Vec2::X),
        Vec2 { y: 0.5.., .. } => (2, 2.0 * at - Vec2::Y),
        Vec2 { x, y } if x + y <= 0.5 => (0, 2.0 * at),
        _ => (3, 1.0 - 2.0 * at),
    }
}

/// The coordinates on a bilinear quad that are nearest `position`, and the squared distance.
fn on_quad([a, b, c, d]: [Vec3; 4], position: Vec3) -> (Vec2, f32) {
    let miss = |at: Vec2| position - a.lerp(b, at.x).lerp(d.lerp(c, at.x), at.y);
    let mut at = Vec2::splat(0.5);
    for _ in 0..NEWTON_STEPS {
        let Some(step) = solve((b - a).lerp(c - d, at.y), (d - a).lerp(c - b, at.x), miss(at))
        else {
            break;
        };
        at = (at + step).clamp(Vec2::ZERO, Vec2::ONE);
    }
    (at, miss(at).length_squared())
}

/// The amounts of `x` and `y` that come nearest to `goal`, by the normal equations.
fn solve(x: Vec3, y: Vec3, goal: Vec3) -> Option<Vec2> {
    // The determinant has the fourth power of the size, which would leave the range of `f32`.
    let scale = (x.length() + y.length()).recip();
    let [x, y, goal] = [x, y, goal].map(|vector| vector * scale);
    let normal = Mat2::from_cols_array(&[x.dot(x), x.dot(y), x.dot(y), y.dot(y)]);
    Some(normal.inverse() * Vec2::new(x.dot(goal), y.dot(goal))).filter(|step| step.is_finite())
}
