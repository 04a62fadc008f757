//! How the time to bind by nearest point grows with the groom and its scalp.

use std::f32::consts::TAU;
use std::time::Instant;

use glam::vec3;
use primrow_groom::{Strands, Style, Surface, bind_nearest, grow, scatter};

const RUNS: usize = 9;

/// A furry ring of about `faces` quads, with its strands in no order.
fn furry_ring(faces: usize, strands: usize) -> (Surface, Strands) {
    let side = (faces as f32).sqrt().ceil() as i32;
    let cells = || (0..side).flat_map(|i| (0..side).map(move |j| (i, j)));
    let points = cells().map(|(i, j)| {
        let around = TAU * i as f32 / side as f32;
        let across = TAU * j as f32 / side as f32;
        vec3(2.0 + across.cos(), across.sin(), 0.0).rotate_y(around)
    });
    let corners = cells().flat_map(|(i, j)| [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)]);
    let indices = corners.map(|(i, j)| i % side * side + j % side).collect();

    let counts = vec![4; (side * side) as usize];
    let surface = Surface::new(points.collect(), &counts, indices).expect("a valid ring");
    let anchors = scatter(&surface, strands, 0, |_| 1.0).expect("the ring has an area");
    let fur = grow(&surface, &anchors, &Style::fur(surface.area(), strands));
    (surface, fur.strands)
}

fn main() {
    let sizes = [(10_000, 100_000), (100_000, 1_000_000)];
    let scenes = sizes.map(|(faces, strands)| furry_ring(faces, strands));

    // The sizes take turns, so that other work on the machine slows both alike.
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for ((surface, strands), times) in scenes.iter().zip(&mut times) {
            let start = Instant::now();
            let binding = bind_nearest(strands, std::slice::from_ref(surface));
            times.push(start.elapsed());
            assert!(binding.is_ok_and(|binding| binding.distances().largest < 1e-4));
        }
    }

    let medians = times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    for ((faces, strands), median) in sizes.into_iter().zip(medians) {
        println!("{strands:>9} strands on {faces:>7} faces: {median:.1?}");
    }
    println!("ratio: {:.1}", medians[1].div_duration_f64(medians[0]));
}
