//! Which shaders draw each style of mesh in each pass. None is compiled until it draws something.

use primrow_gpu::{Blend, Pipeline, Raster, vk};
use primrow_shaders::Shader;
use primrow_shaders::render::MESH;

/// Which shaders draw a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Style {
    Plain,
    /// An opaque mesh with textures, or with a network.
    Textured,
    /// A mesh that something shows through.
    Translucent,
    /// Kernels draw these three, which have a bin for its textures and its network alone.
    Curves,
    Ribbons,
    Points,
}

impl Style {
    pub fn is_mesh(self) -> bool {
        !matches!(self, Self::Curves | Self::Ribbons | Self::Points)
    }

    pub fn is_translucent(self) -> bool {
        self == Self::Translucent
    }
}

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

const STEPS: [Step; 8] = [
    Step::Shadow,
    Step::Depth,
    Step::Opaque,
    Step::Cover,
    Step::Occlude,
    Step::Gather,
    Step::GatherAmongStrands,
    Step::Identify,
];

/// The built-in pipeline of a style, if the step draws it.
pub(super) fn pipeline(step: Step, style: Style, has_basic_lighting: bool) -> Option<Pipeline> {
    let (vertex, fragment) = entries(step, style)?;
    let fragment = fragment.map(|name| match name {
        "shade_plain" if has_basic_lighting => "shade_plain_basic",
        "shade_textured" if has_basic_lighting => "shade_textured_basic",
        "gather" if has_basic_lighting => "gather_basic",
        "gather_among_strands" if has_basic_lighting => "gather_among_strands_basic",
        _ => name,
    });
    Some(Pipeline::new(&MESH, vertex, fragment, raster(step)))
}

/// The pipelines of a network's shader, for the steps in which the built-in ones won't do.
pub(super) fn network_pipelines(shader: &Shader, displaces: bool) -> Vec<(Step, Style, Pipeline)> {
    const VERTEX: &str = "network_vertex";
    let pipeline = |step, style| {
        let fragment = match entries(step, style)?.1 {
            None | Some("identify_opaque") if !displaces => return None,
            None => None,
            Some("shade_textured") => Some("network_opaque"),
            Some("cast_shadow") => Some("network_cast_shadow"),
            Some("gather") => Some("network_gather"),
            Some("gather_among_strands") => Some("network_gather_among_strands"),
            Some("cover") => Some("network_cover"),
            Some("occlude") => Some("network_occlude"),
            Some(_) => Some("network_identify"),
        };
        // A pipeline keeps a copy of its shader, so it gets only its own entry points.
        let own =
            shader.entries.iter().filter(|it| it.name == VERTEX || Some(&*it.name) == fragment);
        let shader = Shader {
            name: shader.name.clone(),
            hash: shader.hash,
            bindings: shader.bindings.clone(),
            entries: own.cloned().collect(),
        };
        Some((step, style, Pipeline::new(&shader, VERTEX, fragment, raster(step))))
    };
    let both = |step| [Style::Textured, Style::Translucent].map(|style| pipeline(step, style));
    STEPS.into_iter().flat_map(both).flatten().collect()
}

/// The vertex and the fragment shader of `render/mesh.wgsl`.
fn entries(step: Step, style: Style) -> Option<(&'static str, Option<&'static str>)> {
    use Step::{Cover, Depth, Gather, GatherAmongStrands, Identify, Occlude, Opaque, Shadow};
    use Style::{Plain, Textured, Translucent};

    Some(match (step, style) {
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
    })
}

fn raster(step: Step) -> Raster {
    let mut raster = Raster::default();
    raster.blend = match step {
        Step::Cover => Blend::Over,
        Step::Gather | Step::GatherAmongStrands => Blend::Add,
        _ => Blend::Replace,
    };
    raster.depth_test = vk::CompareOp::GREATER_OR_EQUAL;
    raster.depth_write = raster.blend == Blend::Replace;
    raster
}
