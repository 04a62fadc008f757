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
    /// Whether that won't do for strands, which then need those of `strands/stops.wgsl`.
    pub needs_stops: bool,
    values: Vec<Vec4>,
    pub images: Vec<Option<Image>>,
}

impl NetworkRow {
    /// `data` is the material's. `lacks_opacities` says whether any of its curves or points do.
    pub fn new(
        network: &Network,
        data: &Container,
        lacks_opacities: bool,
        textures: &Textures,
    ) -> Self {
        let mut stand_in = Surface::read(&Container::default(), textures);
        stand_in.problems.clone_from(&network.problems);
        let mut needs_stops = network.displaces;
        match network.opacity {
            Opacity::Constant(opacity) => stand_in.set_opacity(Some(opacity), network.threshold),
            Opacity::Primvar(name) if is_held_as_opacity(name, data) => {
                stand_in.set_opacity(None, network.threshold);
                // Only the network knows the fallback, and what instancers give.
                needs_stops |= lacks_opacities && name != primvars::DISPLAY_OPACITY.name();
            }
            _ => {
                stand_in.set_opacity(Some(1.0), 0.0);
                needs_stops = true;
            }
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
        Self { stand_in, needs_stops, values, images }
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
