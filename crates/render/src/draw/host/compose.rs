//! The draws of `host/compose.wgsl`.

use primrow_gpu::vk::CompareOp;
use primrow_gpu::{Blend, Frame, Image, Pass, Pipeline, Raster, Result, Target};
use primrow_shaders::host::COMPOSE;

use crate::draw::globals::Scene;
use crate::host::Lens;

/// A fragment shader, and how what it gives is tested and written.
struct Draw {
    fragment: &'static str,
    /// Whether it reaches the host's samples that lie behind its depth, or all the others.
    is_in_front: bool,
    writes_depth: bool,
    blend: Blend,
}

const OVER_FAR: Draw =
    Draw { fragment: "blend_over_far", is_in_front: true, writes_depth: false, blend: Blend::Over };
const OVER_NEAR: Draw = Draw { fragment: "blend_over_near", is_in_front: false, ..OVER_FAR };
const DEPTH: Draw = Draw { fragment: "write_depth", writes_depth: true, ..OVER_FAR };
const MOTION: Draw = Draw { fragment: "write_motion", blend: Blend::Replace, ..OVER_FAR };
const SHADOW: Draw = Draw { fragment: "write_shadow", writes_depth: true, ..MOTION };

pub(super) fn write_motion(
    frame: &mut Frame,
    scene: &Scene,
    lens: &Lens,
    [motion, depth]: [&Image; 2],
) -> Result<()> {
    record(frame, scene, lens, (Some(motion), depth), [MOTION])
}

pub(super) fn blend(
    frame: &mut Frame,
    scene: &Scene,
    lens: &Lens,
    [color, depth]: [&Image; 2],
    writes_depth: bool,
) -> Result<()> {
    let draws =
        [Some(OVER_FAR), (scene.samples > 1).then_some(OVER_NEAR), writes_depth.then_some(DEPTH)];
    record(frame, scene, lens, (Some(color), depth), draws.into_iter().flatten())
}

pub(super) fn write_shadow(
    frame: &mut Frame,
    scene: &Scene,
    lens: &Lens,
    map: &Image,
) -> Result<()> {
    record(frame, scene, lens, (None, map), [SHADOW])
}

fn record(
    frame: &mut Frame,
    scene: &Scene,
    lens: &Lens,
    (color, depth): (Option<&Image>, &Image),
    list: impl IntoIterator<Item = Draw>,
) -> Result<()> {
    let color = color.map(Target::load);
    let pass = Pass { name: "hair", colors: color.as_slice(), depth: Some(Target::load(depth)) };
    frame.render_using(&pass, &[], |draws| {
        list.into_iter().try_for_each(|draw| {
            draws.bind(&draw.pipeline(lens), None)?;
            draws.push(scene)?;
            draws.draw(0..3, 0..1)
        })
    })
}

impl Draw {
    fn pipeline(&self, lens: &Lens) -> Pipeline {
        let mut raster = Raster::default();
        raster.blend = self.blend;
        raster.depth_write = self.writes_depth;
        raster.depth_test = match (self.is_in_front, lens.is_reversed) {
            (true, true) => CompareOp::GREATER_OR_EQUAL,
            (true, false) => CompareOp::LESS_OR_EQUAL,
            (false, true) => CompareOp::LESS,
            (false, false) => CompareOp::GREATER,
        };
        Pipeline::new(&COMPOSE, "corner", Some(self.fragment), raster)
    }
}
