//! Which shaders draw each style of mesh in each pass. None is compiled until it draws something.

use primrow_gpu::{Blend, Pipeline, Raster, vk};
use primrow_shaders::render::MESH;

use super::bins::Style;

/// A pass over the bins. The four after `Opaque` are those of `render/blend.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Shadow,
    Depth,
    Opaque,
    Cover,
    Occlude,
    Gather,
    GatherAmongStrands,
    Identify,
}

/// The pipeline of a style, if the step draws it.
pub(super) fn pipeline(step: Step, style: Style) -> Option<Pipeline> {
    use Step::{Cover, Depth, Gather, GatherAmongStrands, Identify, Occlude, Opaque, Shadow};
    use Style::{Plain, Textured, Translucent};

    let (vertex, fragment) = match (step, style) {
        (Shadow | Depth, Plain | Textured) => ("outline", None),
        (Shadow, Translucent) => ("full", Some("cast_shadow")),
        (Opaque, Plain) => ("plain", Some("shade_plain")),
        (Opaque, Textured) => ("full", Some("shade_textured")),
        (Gather, Translucent) => ("full", Some("gather")),
        (GatherAmongStrands, Translucent) => ("full", Some("gather_among_strands")),
        (Cover, Translucent) => ("full", Some("cover")),
        (Occlude, Translucent) => ("full", Some("occlude")),
        (Identify, Plain | Textured) => ("full", Some("identify_opaque")),
        (Identify, Translucent) => ("full", Some("identify")),
        _ => return None,
    };
    let mut raster = Raster::default();
    raster.blend = match step {
        Cover => Blend::Over,
        Gather | GatherAmongStrands => Blend::Add,
        _ => Blend::Replace,
    };
    raster.depth_test = vk::CompareOp::GREATER_OR_EQUAL;
    raster.depth_write = raster.blend == Blend::Replace;
    Some(Pipeline::new(&MESH, vertex, fragment, raster))
}
