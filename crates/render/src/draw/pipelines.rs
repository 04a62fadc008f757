//! Which shaders draw each style in each pass. None is compiled until something is drawn with it.

use primrow_gpu::{Blend, Pipeline, Raster, vk};
use primrow_shaders::render::{CURVES, MESH, POINTS};

use super::bins::Style;

/// A pass over the bins. The three after `Opaque` are those of `render/blend.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    WideShadow,
    CloseShadow,
    Opaque,
    Cover,
    Occlude,
    Gather,
    Identify,
}

/// The pipeline of a style, if the step draws it.
pub(super) fn pipeline(step: Step, style: Style) -> Option<Pipeline> {
    use Step::{CloseShadow, Cover, Gather, Identify, Occlude, Opaque, WideShadow};
    use Style::{Curves, Plain, Points, Textured, Translucent};

    let (vertex, fragment) = match (step, style) {
        (WideShadow | CloseShadow, Plain | Textured) => ("outline", None),
        (WideShadow, Translucent) | (CloseShadow, Translucent | Points) => {
            ("full", Some("cast_shadow"))
        }
        (CloseShadow, Curves) => ("full", None),
        (Opaque, Plain) => ("plain", Some("shade_plain")),
        (Opaque, Textured) | (Gather, Translucent | Curves | Points) => ("full", Some("gather")),
        (Cover, Translucent | Curves | Points) => ("full", Some("cover")),
        (Occlude, Translucent | Curves | Points) => ("full", Some("occlude")),
        (Identify, Plain | Textured) => ("full", Some("identify_opaque")),
        (Identify, _) => ("full", Some("identify")),
        _ => return None,
    };
    let (shader, topology) = match style {
        Plain | Textured | Translucent => (&MESH, vk::PrimitiveTopology::TRIANGLE_LIST),
        Curves => (&CURVES, vk::PrimitiveTopology::TRIANGLE_STRIP),
        Points => (&POINTS, vk::PrimitiveTopology::TRIANGLE_STRIP),
    };
    let mut raster = Raster::default();
    raster.topology = topology;
    raster.blend = match step {
        Cover => Blend::Over,
        Gather => Blend::Add,
        _ => Blend::Replace,
    };
    raster.depth_test = vk::CompareOp::GREATER_OR_EQUAL;
    raster.depth_write = raster.blend == Blend::Replace;
    Some(Pipeline::new(shader, vertex, fragment, raster))
}
