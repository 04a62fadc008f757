//! The row of a material that has a shader of its own, as `material/point.wgsl` lays it out.

use glam::Vec4;
use primrow_gpu::{Address, Image};
use primrow_scene::schema::{material as fields, primvars};
use primrow_scene::{Container, Token};

use super::network::{MAX_PRIMVARS, Network, Opacity};
use super::surface::Surface;
use super::texture::{TextureKey, Textures};

pub(super) struct NetworkRow {
    /// What draws until the shader is compiled, and gives strands their opacity.
    pub stand_in: Surface,
    values: Vec<Vec4>,
    pub images: Vec<Option<Image>>,
}

impl NetworkRow {
    /// `data` is the material's. `has_strands` says whether curves or points use it.
    pub fn new(
        network: &Network,
        data: &Container,
        has_strands: bool,
        textures: &Textures,
    ) -> Self {
        let mut stand_in = Surface::read(&Container::default(), textures);
        stand_in.problems.clone_from(&network.problems);
        match network.opacity {
            Opacity::Constant(opacity) => stand_in.set_opacity(Some(opacity), network.threshold),
            Opacity::Primvar(name) if is_held_as_opacity(name, data) => {
                stand_in.set_opacity(None, network.threshold);
            }
            _ => {
                stand_in.set_opacity(Some(1.0), 0.0);
                let problem = "curves and points take their opacity from a value or straight from \
                               a primvar, so they are opaque";
                stand_in.problems.extend(has_strands.then(|| problem.to_owned()));
            }
        }
        if has_strands && network.displaces {
            stand_in.problems.push("curves and points are not displaced".to_owned());
        }

        let mut values = network.values.clone();
        let mut images = Vec::new();
        for read in &network.images {
            let texture = textures.get(&TextureKey::new(&*read.file, read.space));
            values[read.flag] = Vec4::splat(texture.image.is_some().into());
            images.push(texture.image.clone());
            if let Some(error) = &texture.error {
                let outcome = match texture.image {
                    Some(_) => "its last good image stays",
                    None => "its fallback is used",
                };
                stand_in.warn(&*read.file, &format!("{error}, so {outcome}"));
            }
        }
        Self { stand_in, values, images }
    }

    /// `keys` are those of the network's primvars.
    pub fn words(&self, mut keys: Vec<Address>) -> Vec<u32> {
        keys.resize(MAX_PRIMVARS, 0);
        let row = bytemuck::cast_slice(std::slice::from_ref(&self.stand_in.row));
        [row, &keys, bytemuck::cast_slice(&self.values)].concat()
    }
}

/// Whether curves and points hold this primvar where their rasterizer looks for opacities.
fn is_held_as_opacity(name: Token, data: &Container) -> bool {
    let plain = data.container(fields::OPACITY).and_then(|input| input.get(fields::PRIMVAR));
    name == primvars::DISPLAY_OPACITY.name() || plain == Some(name)
}
