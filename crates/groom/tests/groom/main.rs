//! Tests of binding, growing and guides.

mod bind;
mod grow;
mod guides;

use glam::{Vec3, vec3};
use primrow_groom::{Strands, Surface};

/// `side` × `side` quads over the unit square of XZ, facing +Y, at the heights given.
fn grid(side: i32, height: impl Fn(f32, f32) -> f32) -> Surface {
    let along = |i: i32| i as f32 / side as f32;
    let places = (0..=side).flat_map(|x| (0..=side).map(move |z| (along(x), along(z))));
    let points = places.map(|(x, z)| vec3(x, height(x, z), z)).collect();
    let firsts = (0..side).flat_map(|x| (0..side).map(move |z| x * (side + 1) + z));
    let indices = firsts.flat_map(|i| [i, i + 1, i + side + 2, i + side + 1]).collect();
    Surface::new(points, &vec![4; (side * side) as usize], indices).unwrap()
}

fn hills(x: f32, z: f32) -> f32 {
    0.1 * (7.0 * x).sin() * (5.0 * z).cos()
}

/// A short upright strand on each root.
fn stubble(roots: &[Vec3]) -> Strands {
    let points = roots.iter().flat_map(|&root| [root, root + Vec3::Y * 0.1]).collect();
    Strands::new(points, &vec![2; roots.len()]).unwrap()
}
