//! Where the refined surface has an edge or a tip, across which normals are not shared.

use crate::Refinement;
use crate::base::root;
use crate::level::{SHARP, with_previous};

impl Refinement {
    /// For each refined corner, one that stands for all the corners at its point with which it is
    /// smooth. None if no crease or corner of the cage is still sharp at this level.
    pub fn sectors(&self) -> Option<Vec<u32>> {
        let scheme = self.stays_sharp.then_some(self.rules.scheme)?;
        let first = self.base.child(scheme);
        let level = self.levels()[1..].iter().fold(first, |level, _| level.child(scheme));

        let mut sectors: Vec<usize> = (0..level.corner_points.len()).collect();
        // An edge that is not sharp has two faces, which run along it in opposite ways.
        let mut other_sides = vec![None; level.edge_points.len()];
        for (start, end) in level.faces().flat_map(with_previous) {
            let edge = level.corner_edges[start] as usize;
            let other = other_sides[edge].replace([end, start]);
            let smooth = other.filter(|_| level.edge_sharpness[edge] < SHARP);
            for (own, other) in [start, end].into_iter().zip(smooth.into_iter().flatten()) {
                if level.point_sharpness[level.corner_points[own] as usize] < SHARP {
                    let [own, other] = [own, other].map(|corner| root(&mut sectors, corner));
                    sectors[own] = other;
                }
            }
        }
        Some((0..sectors.len()).map(|corner| root(&mut sectors, corner) as u32).collect())
    }
}
