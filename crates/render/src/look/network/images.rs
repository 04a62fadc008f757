//! How a node reads its image: the sampler and the colour space.

use glam::Vec2;
use primrow_gpu::SamplerDesc;
use primrow_gpu::vk::{Filter, SamplerAddressMode as Wrap};
use primrow_scene::read::color_space::ColorSpace as NamedSpace;
use primrow_scene::read::network::{self, NodeKind};
use primrow_scene::schema::material as fields;
use primrow_scene::{Container, Token};

use crate::look::texture::ColorSpace;

/// The node's sampler; and for each axis 1 if its default shows beyond the image, and else 0.
pub(super) fn sampler_of(node: &Container) -> (SamplerDesc, Vec2) {
    let is_usd = node.get(fields::ID).is_some_and(|id| id.as_str() == "UsdUVTexture");
    let token = |name| network::value::<Token>(node, name).map(Token::as_str);
    let modes = [["wrapS", "uaddressmode"], ["wrapT", "vaddressmode"]];
    let modes = modes.map(|[usd, materialx]| token(usd).or_else(|| token(materialx)));

    let mut desc = SamplerDesc::default();
    desc.wrap = modes.map(|mode| match mode {
        Some("clamp" | "constant") => Wrap::CLAMP_TO_EDGE,
        Some("mirror") => Wrap::MIRRORED_REPEAT,
        Some("repeat" | "periodic") => Wrap::REPEAT,
        Some("black") => Wrap::CLAMP_TO_BORDER,
        _ if is_usd => Wrap::CLAMP_TO_BORDER,
        _ => Wrap::REPEAT,
    });
    if token("filtertype") == Some("closest") {
        desc.filter = Filter::NEAREST;
    }
    (desc, modes.map(|mode| f32::from(mode == Some("constant"))).into())
}

/// How the file is decoded, and what is left for the shader to convert. `named` is the colour space
/// of its input, and `is_normal` says whether it holds the normals of a `UsdPreviewSurface`.
pub(super) fn color_space_of(
    node: &Container,
    named: Option<NamedSpace>,
    is_normal: bool,
) -> (ColorSpace, Option<NamedSpace>) {
    let kind = NodeKind::of(node);
    let is_color = kind.type_name.starts_with("color")
        || ["UsdUVTexture", "gltf_colorimage"].contains(&kind.category);
    match (network::value(node, "sourceColorSpace"), named) {
        (Some(fields::RAW), _) => (ColorSpace::Raw, None),
        (Some(fields::SRGB), _) => (ColorSpace::Srgb, None),
        _ if !is_color => (ColorSpace::Raw, None),
        (_, Some(space)) => {
            let decoded = if space.is_srgb { ColorSpace::Srgb } else { ColorSpace::Raw };
            let rest = NamedSpace { is_srgb: false, ..space };
            (decoded, Some(rest).filter(|&rest| rest != NamedSpace::LINEAR))
        }
        _ if is_normal => (ColorSpace::Raw, None),
        _ => (ColorSpace::Auto, None),
    }
}
