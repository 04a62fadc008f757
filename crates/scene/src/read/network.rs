//! What the nodes of a material's network are, and which primvars they read.

use crate::schema::material::{ID, INPUTS, NODES};
use crate::schema::primvars::DISPLAY_COLOR;
use crate::{Container, DataSource, FromSource, Token};

/// The most nodes in one network. Production materials have up to some hundreds.
pub const MAX_NODES: usize = 1024;

/// MaterialX's types, and those of USD's primvar readers, with the numbers in each. Closures have none.
/// The first that a name starts with counts.
const TYPES: [(&str, usize); 22] = [
    ("float2", 2),
    ("float3", 3),
    ("float4", 4),
    ("float", 1),
    ("integer", 1),
    ("boolean", 1),
    ("vector2", 2),
    ("vector3", 3),
    ("vector4", 4),
    ("color3", 3),
    ("color4", 4),
    ("matrix33", 9),
    ("matrix44", 16),
    ("surfaceshader", 0),
    ("displacementshader", 0),
    ("multioutput", 4),
    ("BSDF", 0),
    ("EDF", 0),
    ("bsdf", 0),
    ("edf", 0),
    ("string", 1),
    ("filename", 1),
];

const SURFACES: [&str; 7] = [
    "UsdPreviewSurface",
    "open_pbr_surface",
    "standard_surface",
    "gltf_pbr",
    "surface",
    "surface_unlit",
    "mix",
];

/// What reads the first texture coordinates unless told otherwise, by how its category starts.
const READS_TEXCOORD: [&str; 26] = [
    "image",
    "tiled",
    "gltf_image",
    "gltf_colorimage",
    "gltf_normalmap",
    "ramp",
    "split",
    "noise2d",
    "fractal2d",
    "cellnoise2d",
    "worleynoise2d",
    "unifiednoise2d",
    "checkerboard",
    "line",
    "circle",
    "grid",
    "crosshatch",
    "cloverleaf",
    "hexagon",
    "gltf_iridescence_thickness",
    "normalmap",
    "heighttonormal",
    "bump",
    "tangent",
    "bitangent",
    "hextiled",
];

/// A node's id, taken apart: `ND_add_color3FA` is the category `add` with the type `color3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeKind {
    /// What the node does.
    pub category: &'static str,
    /// The last type in the id, which is mostly that of the output. It may be empty.
    pub type_name: &'static str,
    /// The numbers in that type.
    pub size: usize,
}

impl NodeKind {
    /// The kind of a node.
    pub fn of(node: &Container) -> Self {
        Self::named(node.get(ID).unwrap_or_default())
    }

    /// The kind that an id names.
    pub fn named(id: Token) -> Self {
        let id = id.as_str();
        let name = id.strip_prefix("ND_").unwrap_or(id);
        let mut kind = Self { category: name, type_name: "", size: 4 };
        // Types and version numbers follow the category, each after an underscore.
        while let Some((rest, last)) = kind.category.rsplit_once('_') {
            let known = TYPES.iter().find(|(name, _)| last.starts_with(name));
            let is_version = last.bytes().all(|byte| byte.is_ascii_digit());
            if known.is_none() && !is_version {
                break;
            }
            if let Some(&(type_name, size)) = known.filter(|_| kind.type_name.is_empty()) {
                kind.type_name = type_name;
                kind.size = size;
            }
            kind.category = rest;
        }
        if kind.category.starts_with("UsdPrimvarReader") {
            kind.category = "UsdPrimvarReader";
        }
        kind
    }

    /// Whether it is a surface that can be drawn.
    pub fn is_surface(self) -> bool {
        SURFACES.contains(&self.category) && (self.category != "mix" || self.size == 0)
    }
}

/// An input of a node: a value or a connection.
pub fn input<'a>(node: &'a Container, name: &str) -> Option<&'a DataSource> {
    let mut inputs = node.container(INPUTS)?.iter();
    inputs.find(|(own, _)| own.as_str() == name).map(|(_, source)| source)
}

/// The current value of an input that is not connected.
pub fn value<T: FromSource>(node: &Container, name: &str) -> Option<T> {
    input(node, name)?.get_at(0.0)
}

/// The name that stands for a set of texture coordinates, whatever a gprim calls it.
pub fn texcoord(index: i64) -> Token {
    Token::new(&format!("texcoord:{index}"))
}

/// The set that a name from [`texcoord`] stands for.
pub fn texcoord_index(name: Token) -> Option<u32> {
    name.as_str().strip_prefix("texcoord:")?.parse().ok()
}

/// The primvar that a node gives, if it is one that gives a primvar.
pub fn primvar_of(node: &Container) -> Option<Token> {
    let name = match NodeKind::of(node).category {
        "UsdPrimvarReader" => value(node, "varname")?,
        "geompropvalue" | "geompropvalueuniform" => value(node, "geomprop")?,
        "texcoord" => texcoord(value(node, "index").unwrap_or(0)),
        "geomcolor" => match value(node, "index").unwrap_or(0_i64) {
            0 => DISPLAY_COLOR.name(),
            index => Token::new(&format!("displayColor{index}")),
        },
        _ => return None,
    };
    Some(name).filter(|&name| name != Token::EMPTY)
}

/// The primvars that a network reads, each once.
pub fn primvars(network: &Container) -> Vec<Token> {
    let nodes = network.container(NODES).into_iter().flat_map(Container::iter).take(MAX_NODES);
    let mut names = Vec::new();
    for node in nodes.filter_map(|(_, node)| node.as_container()) {
        for name in primvar_of(node).into_iter().chain(implied_coordinates(node)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

/// The texture coordinates that a node reads with no connection to them.
fn implied_coordinates(node: &Container) -> Option<Token> {
    let category = NodeKind::of(node).category;
    let is_connected = |name| input(node, name).is_some_and(|it| it.as_container().is_some());
    if category == "UsdUVTexture" {
        return (!is_connected("st")).then(|| texcoord(0));
    }
    let has_default = READS_TEXCOORD.iter().any(|start| category.starts_with(start));
    (needs_tangent(node) || (has_default && !is_connected("texcoord"))).then(|| texcoord(0))
}

/// Whether a node shows which way the tangent runs, as a normal map or a stretched highlight does.
pub fn needs_tangent(node: &Container) -> bool {
    let is_anisotropic = |(name, source): (Token, &DataSource)| {
        name.as_str().contains("anisotropy") && *source != DataSource::from(0.0)
    };
    NodeKind::of(node).category.ends_with("normalmap")
        || node.container(INPUTS).is_some_and(|inputs| inputs.iter().any(is_anisotropic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_apart_into_its_category_and_its_last_type() {
        for (id, category, type_name) in [
            ("ND_add_color3FA", "add", "color3"),
            ("ND_convert_color4_vector2", "convert", "vector2"),
            ("ND_standard_surface_surfaceshader_100", "standard_surface", "surfaceshader"),
            ("ND_gltf_image_float_float_1_0", "gltf_image", "float"),
            ("ND_chiang_hair_absorption_from_color", "chiang_hair_absorption_from_color", ""),
            ("ND_multiply_bsdfC", "multiply", "bsdf"),
            ("ND_UsdUVTexture_23", "UsdUVTexture", ""),
            ("UsdPrimvarReader_float3", "UsdPrimvarReader", "float3"),
            ("UsdPrimvarReader_normal", "UsdPrimvarReader", ""),
        ] {
            let kind = NodeKind::named(id.into());
            assert_eq!((kind.category, kind.type_name), (category, type_name));
        }
    }
}
