//! Strands as a prim.

use glam::Vec3;
use primrow_scene::schema::{curves, primvars, types};
use primrow_scene::{Container, Path, Prim, Token};

/// The width of strands whose file gives none, as a share of the groom's size: about 0.2 mm on a
/// head of hair.
const WIDTH_SHARE: f32 = 5e-4;

/// Polylines, with whatever else their file says.
#[derive(Default)]
pub struct Groom {
    pub counts: Vec<i32>,
    pub points: Vec<Vec3>,
    pub primvars: Vec<(Token, Container)>,
}

impl Groom {
    pub fn into_prims(self) -> Vec<(Path, Prim)> {
        vec![(Path::new("/Hair"), self.into_prim())]
    }

    pub fn into_prim(self) -> Prim {
        let finite = || self.points.iter().copied().filter(|point| point.is_finite());
        let bounds = finite().reduce(Vec3::min).zip(finite().reduce(Vec3::max));
        let size = bounds.map_or(0.0, |(low, high)| low.distance(high));
        let widths = primvars::primvar(vec![size * WIDTH_SHARE], primvars::CONSTANT);

        let mut prim = Prim::new(types::BASIS_CURVES)
            .with(curves::TYPE, curves::LINEAR)
            .with(curves::CURVE_VERTEX_COUNTS, self.counts)
            .with(primvars::POINTS, self.points)
            .with(primvars::WIDTHS, widths);
        for (name, primvar) in self.primvars {
            prim.data = prim.data.with_source(primvars::PRIMVARS.locator().child(name), primvar);
        }
        prim
    }
}
