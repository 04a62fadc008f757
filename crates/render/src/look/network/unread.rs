//! The inputs of known nodes that would change the picture, and are not read.
//!
//! Those of light that travels inside a material are not among them: `docs/materials.md` says how the
//! surface model stands in for that.

use primrow_scene::read::network::{self, NodeKind};
use primrow_scene::{Container, DataSource, Token};

use super::term::{numbers_of, parse_default};

/// How a category starts; its inputs, each with the value at which it changes nothing; and the
/// weight without which none of them does, if there is one.
const UNREAD: [(&str, &str, &str); 15] = [
    ("", "layer= layerx= layery= layerz= framerange= retroreflective=0", ""),
    ("Maya", "mirrorU=0 mirrorV=0 stagger=0 noiseUV=0", ""),
    ("open_pbr_surface", "base_diffuse_roughness=0", ""),
    ("open_pbr_surface", "coat_roughness_anisotropy=0", "coat_weight"),
    ("standard_surface", "diffuse_roughness=0", ""),
    ("standard_surface", "coat_anisotropy=0", "coat"),
    ("standard_surface", "transmission_extra_roughness=0", "transmission"),
    ("surface_unlit", "transmission_color=1", "transmission"),
    ("oren_nayar_diffuse", "roughness=0", ""),
    ("burley_diffuse", "roughness=0", ""),
    ("generalized_schlick", "color82=1 color90=1 exponent=5", ""),
    ("chiang_hair", "tint_TT=1 tint_TRT=1 cuticle_angle=0.5", ""),
    ("normalmap", "space=tangent", ""),
    ("tangent", "index=0", ""),
    ("bitangent", "index=0", ""),
];

/// Those that a node authors.
pub(super) fn unread_inputs(node: &Container) -> impl Iterator<Item = &'static str> {
    let category = NodeKind::of(node).category;
    let differs =
        move |name, harmless| network::input(node, name).is_some_and(|it| !is(it, harmless));
    let applies = move |&(start, _, weight): &(&str, &str, &'static str)| {
        category.starts_with(start) && (weight.is_empty() || differs(weight, "0"))
    };
    let inputs = UNREAD.into_iter().filter(applies).flat_map(|it| it.1.split(' '));
    let inputs = inputs.filter_map(|input| input.split_once('='));
    inputs.filter(move |&(name, harmless)| differs(name, harmless)).map(|(name, _)| name)
}

/// An empty name is any value.
fn is(source: &DataSource, value: &str) -> bool {
    match numbers_of(source) {
        Some((numbers, _)) => numbers.truncate() == parse_default(value).0.truncate(),
        None => source.get_at::<Token>(0.0).is_some_and(|it| ["", value].contains(&it.as_str())),
    }
}
