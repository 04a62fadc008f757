//! The primvars that a shape holds for its materials.

use primrow_scene::schema::material;
use primrow_scene::{Container, Token};

/// The primvars that materials read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MaterialReads {
    pub uvs: Option<Token>,
    pub colors: Option<Token>,
    /// Texture coordinates beyond the one set that a shape holds.
    pub other_uvs: Option<Token>,
}

impl MaterialReads {
    pub(crate) fn of(material: &Container) -> Self {
        let diffuse = material.container(material::DIFFUSE_COLOR);
        let inputs = material.container(material::SURFACE).into_iter().flat_map(Container::iter);
        let inputs =
            diffuse.into_iter().chain(inputs.filter_map(|(_, input)| input.as_container()));

        let is_texture = |input: &&Container| input.source(material::FILE).is_some();
        let colors = diffuse
            .filter(|input| !is_texture(input))
            .and_then(|input| input.get(material::PRIMVAR));
        let uvs = inputs
            .filter(is_texture)
            .map(|input| input.get(material::PRIMVAR).unwrap_or(material::ST));
        let textures = uvs.map(|name| Self { uvs: Some(name), ..Self::default() });
        Self { colors, ..textures.collect() }
    }
}

/// The first to name a primvar wins.
impl FromIterator<Self> for MaterialReads {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::default(), |first, next| {
            let uvs = first.uvs.or(next.uvs);
            let other_uvs =
                first.other_uvs.or(next.uvs.filter(|_| next.uvs != uvs)).or(next.other_uvs);
            Self { uvs, colors: first.colors.or(next.colors), other_uvs }
        })
    }
}
