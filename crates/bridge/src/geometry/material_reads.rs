//! The primvars that a shape holds for its materials.

use primrow_scene::read::network;
use primrow_scene::schema::{material, primvars};
use primrow_scene::{Container, Token};

/// The primvars that materials read. The default is that of no material.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct MaterialReads {
    /// The first set of texture coordinates.
    pub uvs: Option<Token>,
    /// What takes the place of the display colour, if no material shows that.
    pub colors: Option<Token>,
    /// The same for the display opacity, on curves and points.
    pub opacities: Option<Token>,
    /// All but `uvs` and the display's, each once.
    pub others: Vec<Token>,
    /// Whether something else shows where the display colour is missing.
    pub has_color_fallback: bool,
    pub displaces: bool,
    /// Whether it has a normal map or a stretched highlight.
    pub needs_tangent: bool,
}

impl MaterialReads {
    pub(crate) fn of(material: &Container) -> Self {
        let diffuse = material.container(material::DIFFUSE_COLOR);
        let inputs = material.container(material::SURFACE).into_iter().flat_map(Container::iter);
        let inputs =
            diffuse.into_iter().chain(inputs.filter_map(|(_, input)| input.as_container()));

        let is_texture = |input: &Container| input.source(material::FILE).is_some();
        let mut reads = Self::default();
        let mut names = Vec::new();
        for input in inputs {
            let name = input.get(material::PRIMVAR).or(is_texture(input).then_some(material::ST));
            reads.uvs = reads.uvs.or(name.filter(|_| is_texture(input)));
            reads.has_color_fallback |= name == Some(primvars::DISPLAY_COLOR.name())
                && input.source(material::FALLBACK).is_some();
            names.extend(name);
        }
        reads.needs_tangent = material.container(material::NORMAL).is_some_and(is_texture);
        if let Some(network) = material.container(material::NETWORK) {
            names = network::primvars(network);
            reads.has_color_fallback = names.contains(&primvars::DISPLAY_COLOR.name());
            reads.displaces = network.source(material::DISPLACEMENT_TERMINAL).is_some();
            let nodes = network.container(material::NODES).into_iter().flat_map(Container::iter);
            let mut nodes = nodes.filter_map(|(_, node)| node.as_container());
            reads.needs_tangent |= nodes.any(network::needs_tangent);
        }

        let stand_in = |input: Option<&Container>, display: Token| {
            let name = input.filter(|input| !is_texture(input))?.get(material::PRIMVAR);
            name.filter(|_| !names.contains(&display))
        };
        reads.colors = stand_in(diffuse, primvars::DISPLAY_COLOR.name());
        reads.opacities =
            stand_in(material.container(material::OPACITY), primvars::DISPLAY_OPACITY.name());
        names.into_iter().for_each(|name| reads.add(name));
        reads
    }

    fn add(&mut self, name: Token) {
        let display = [primvars::DISPLAY_COLOR.name(), primvars::DISPLAY_OPACITY.name()];
        if Some(name) != self.uvs && !display.contains(&name) && !self.others.contains(&name) {
            self.others.push(name);
        }
    }
}

/// For the materials of one shape.
impl FromIterator<Self> for MaterialReads {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        let join = |mut first: Self, next: Self| {
            first.uvs = first.uvs.or(next.uvs);
            first.colors = first.colors.filter(|_| first.colors == next.colors);
            first.has_color_fallback |= next.has_color_fallback;
            first.displaces |= next.displaces;
            first.needs_tangent |= next.needs_tangent;
            next.uvs.into_iter().chain(next.others).for_each(|name| first.add(name));
            first
        };
        all.into_iter().reduce(join).unwrap_or_default()
    }
}
