//! `UsdPreviewSurface`, as the numbers that shaders read.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};
use primrow_gpu::vk::SamplerAddressMode as Wrap;
use primrow_scene::schema::{material as fields, primvars};
use primrow_scene::{Asset, Container, DataSource, Locator, Token};
use primrow_shaders::{constant, record};

use super::texture::{ColorSpace, TextureKey, Textures};

/// The most textures that the built-in shaders read. Inputs that read one image in one way count once.
pub(crate) const MAPS: usize = 6;

const WORDS: usize = 20;
const DIFFUSE: usize = 0;
const OPACITY: usize = 3;
const NORMAL: usize = 12;

/// Each input with its default, in the order of `Inputs` in `render/material.wgsl`.
pub(super) const INPUTS: [(Locator, &[f32]); 12] = [
    (fields::DIFFUSE_COLOR.locator(), &[0.18; 3]),
    (fields::OPACITY.locator(), &[1.0]),
    (fields::EMISSIVE_COLOR.locator(), &[0.0; 3]),
    (fields::OCCLUSION.locator(), &[1.0]),
    (fields::SPECULAR_COLOR.locator(), &[0.0; 3]),
    (fields::METALLIC.locator(), &[0.0]),
    (fields::NORMAL.locator(), &[0.0, 0.0, 1.0]),
    (fields::ROUGHNESS.locator(), &[0.5]),
    (fields::CLEARCOAT.locator(), &[0.0]),
    (fields::CLEARCOAT_ROUGHNESS.locator(), &[0.01]),
    (fields::IOR.locator(), &[1.5]),
    (fields::OPACITY_THRESHOLD.locator(), &[0.0]),
];

const READS_COLORS: u32 = constant!(READS_COLORS, "render/material.wgsl");
const READS_TINT: u32 = constant!(READS_TINT, "render/material.wgsl");
const READS_OPACITY: u32 = constant!(READS_OPACITY, "render/material.wgsl");
const SPECULAR_WORKFLOW: u32 = constant!(SPECULAR_WORKFLOW, "render/material.wgsl");
const HAS_NORMAL_MAP: u32 = constant!(HAS_NORMAL_MAP, "render/material.wgsl");
const PRESENCE: u32 = constant!(PRESENCE, "render/material.wgsl");
const KEEPS_HIGHLIGHTS: u32 = constant!(KEEPS_HIGHLIGHTS, "render/material.wgsl");

record!(pub(crate) struct Inputs, "render/material.wgsl");
record!(pub(crate) struct MaterialRow, "render/material.wgsl");

impl Inputs {
    fn words(&mut self) -> &mut [f32; WORDS] {
        bytemuck::cast_mut(self)
    }
}

/// An image, and what lies beyond its edges.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Map {
    pub texture: TextureKey,
    pub wrap: [Wrap; 2],
}

/// A material, read.
pub(crate) struct Surface {
    pub row: MaterialRow,
    /// The diffuse colour's comes first, which is the one that curves and points read.
    pub maps: Vec<Map>,
    pub problems: Vec<String>,
}

impl Surface {
    /// The files that a material reads.
    pub fn files(data: &Container) -> impl Iterator<Item = (Arc<dyn Asset>, ColorSpace)> {
        INPUTS.iter().filter_map(|&(locator, _)| file_of(data.container(locator)?, locator))
    }

    /// The coordinates that its textures read, and whether any but the diffuse colour has one.
    pub fn texture_needs(data: &Container) -> Option<(Token, bool)> {
        let mut textures = textures_of(data).peekable();
        let coordinates = coordinates_of(textures.peek()?.1);
        Some((coordinates, textures.any(|(input, _)| input != fields::DIFFUSE_COLOR.locator())))
    }

    /// Whether the built-in shaders can draw a material on a mesh that has its coordinates.
    pub fn is_built_in(data: &Container) -> bool {
        let mut maps = Vec::new();
        let mut coordinates = None;
        for (input, _) in INPUTS {
            let Some(node) = data.container(input) else { continue };
            let Some((file, space)) = file_of(node, input) else {
                let shown = [
                    (fields::DIFFUSE_COLOR.locator(), Some(primvars::DISPLAY_COLOR.name())),
                    (fields::OPACITY.locator(), Some(primvars::DISPLAY_OPACITY.name())),
                    (input, None),
                ];
                if shown.contains(&(input, node.get(fields::PRIMVAR))) {
                    continue;
                }
                return false;
            };
            let own = coordinates_of(node);
            if !file.tiles().is_empty() || *coordinates.get_or_insert(own) != own {
                return false;
            }
            let map = (TextureKey::new(&*file, space), wrap_modes(node), uv_transform(node));
            if !maps.contains(&map) {
                maps.push(map);
            }
        }
        maps.len() <= MAPS && data.source(fields::NETWORK).is_none()
    }

    /// Reads a material that [is built in](Self::is_built_in). One with no surface shows display colour and opacity.
    pub fn read(data: &Container, textures: &Textures) -> Self {
        let mut surface =
            Self { row: MaterialRow::default(), maps: Vec::new(), problems: Vec::new() };
        if data.source(fields::SURFACE).is_none() {
            surface.row.flags = READS_COLORS | READS_TINT | READS_OPACITY;
        }
        if data.get(fields::USE_SPECULAR_WORKFLOW) == Some(true) {
            surface.row.flags |= SPECULAR_WORKFLOW;
        }
        surface.row.flags |= match data.get(fields::OPACITY_MODE) {
            Some(fields::PRESENCE) => PRESENCE,
            Some(fields::TRANSPARENT) => KEEPS_HIGHLIGHTS,
            _ => 0,
        };

        let mut word = 0;
        for (locator, default) in INPUTS {
            let input = Input { locator, word, len: default.len() };
            surface.row.bias.words()[word..][..input.len].copy_from_slice(default);
            match data.source(locator) {
                Some(DataSource::Container(node)) => surface.read_node(input, node, textures),
                Some(value) => surface.set(input, constant(value)),
                None => {}
            }
            word += input.len;
        }
        surface.row.maps = surface.maps.len() as u32;
        surface
    }

    /// Whether the material alone lets anything show through.
    pub fn is_translucent(&self) -> bool {
        let MaterialRow { bias, scale, .. } = &self.row;
        scale.opacity != 0.0 || bias.opacity < bias.threshold.max(1.0)
    }

    pub fn reads_opacity(&self) -> bool {
        self.row.flags & READS_OPACITY != 0
    }

    /// With no opacity of its own, it has the shape's.
    pub fn set_opacity(&mut self, opacity: Option<f32>, threshold: f32) {
        self.row.flags &= !READS_OPACITY;
        self.row.flags |= if opacity.is_none() { READS_OPACITY } else { 0 };
        self.row.bias.opacity = opacity.unwrap_or(1.0);
        self.row.bias.threshold = threshold;
    }

    fn set(&mut self, input: Input, value: Option<Vec4>) {
        if let Some(value) = value.filter(|value| value.is_finite()) {
            self.row.bias.words()[input.word..][..input.len]
                .copy_from_slice(&value.to_array()[..input.len]);
        }
    }

    fn read_node(&mut self, input: Input, node: &Container, textures: &Textures) {
        let fallback = node.get(fields::FALLBACK);
        let Some((file, space)) = file_of(node, input.locator) else {
            self.set(input, fallback);
            return self.read_primvar(input, node.get(fields::PRIMVAR));
        };

        let key = TextureKey::new(&*file, space);
        let texture = textures.get(&key);
        let outcome = if texture.error.is_some() && texture.image.is_none() {
            self.set(input, fallback.map(|value| Vec4::from(channels(node).map(|c| value[c]))));
            "its fallback is used"
        } else {
            self.read_texture(input, node, key);
            "its last good image stays"
        };
        if let Some(error) = &texture.error {
            self.warn(&*file, &format!("{error}, so {outcome}"));
        }
    }

    pub fn warn(&mut self, file: &dyn Asset, words: &str) {
        let problem = format!("the texture {} {words}", file.name());
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn read_primvar(&mut self, input: Input, name: Option<Token>) {
        self.row.flags |= match (input.word, name) {
            (DIFFUSE, Some(_)) => READS_COLORS | READS_TINT,
            (OPACITY, Some(_)) => READS_OPACITY,
            _ => 0,
        };
    }

    fn read_texture(&mut self, input: Input, node: &Container, texture: TextureKey) {
        let wrap = wrap_modes(node);
        let map = Map { texture, wrap };
        let transform = uv_transform(node);
        let mut known = self.maps.iter().zip(self.row.uv_transforms);
        let slot = known.position(|other| other == (&map, transform)).unwrap_or(self.maps.len());
        if slot == MAPS {
            return;
        }
        if slot == self.maps.len() {
            self.maps.push(map);
            self.row.uv_transforms[slot] = transform;
        }

        let scale = node.get(fields::SCALE).unwrap_or(Vec4::ONE);
        let bias = node.get(fields::BIAS).unwrap_or(Vec4::ZERO);
        for (word, channel) in (input.word..input.word + input.len).zip(channels(node)) {
            self.row.scale.words()[word] = scale[channel];
            self.row.bias.words()[word] = bias[channel];
            self.row.source[word] = (4 * slot + channel) as u32;
        }
        self.row.flags |= if input.word == NORMAL { HAS_NORMAL_MAP } else { 0 };
    }
}

/// Where one input lies, in the prim and in the row.
#[derive(Clone, Copy)]
struct Input {
    locator: Locator,
    word: usize,
    len: usize,
}

fn constant(value: &DataSource) -> Option<Vec4> {
    let triple = value.get_at::<Vec3>(0.0).map(|triple| triple.extend(1.0));
    triple.or_else(|| value.get_at(0.0)).or_else(|| value.get_at(0.0).map(Vec4::splat))
}

fn file_of(node: &Container, input: Locator) -> Option<(Arc<dyn Asset>, ColorSpace)> {
    let space = match node.get(fields::SOURCE_COLOR_SPACE) {
        Some(fields::RAW) => ColorSpace::Raw,
        Some(fields::SRGB) => ColorSpace::Srgb,
        _ if input == fields::NORMAL.locator() => ColorSpace::Raw,
        _ => ColorSpace::Auto,
    };
    Some((node.get(fields::FILE)?, space))
}

/// The channel that each word of an input reads.
fn channels(node: &Container) -> [usize; 4] {
    match node.get(fields::CHANNEL) {
        Some(fields::R) => [0; 4],
        Some(fields::G) => [1; 4],
        Some(fields::B) => [2; 4],
        Some(fields::A) => [3; 4],
        _ => [0, 1, 2, 3],
    }
}

/// The inputs that read a texture.
fn textures_of(data: &Container) -> impl Iterator<Item = (Locator, &Container)> {
    let inputs = INPUTS.iter().filter_map(|&(input, _)| Some((input, data.container(input)?)));
    inputs.filter(|(_, node)| node.source(fields::FILE).is_some())
}

fn coordinates_of(texture: &Container) -> Token {
    texture.get(fields::PRIMVAR).unwrap_or(fields::ST)
}

fn wrap_modes(texture: &Container) -> [Wrap; 2] {
    [fields::WRAP_S, fields::WRAP_T].map(|field| wrap_mode(texture.get(field)))
}

fn wrap_mode(name: Option<Token>) -> Wrap {
    match name {
        Some(fields::REPEAT) => Wrap::REPEAT,
        Some(fields::MIRROR) => Wrap::MIRRORED_REPEAT,
        Some(fields::CLAMP) => Wrap::CLAMP_TO_EDGE,
        _ => Wrap::CLAMP_TO_BORDER,
    }
}

fn uv_transform(node: &Container) -> [Vec2; 3] {
    let scale = node.get(fields::UV_SCALE).unwrap_or(Vec2::ONE);
    let angle = node.get(fields::UV_ROTATION).unwrap_or(0.0).to_radians();
    let translation = node.get(fields::UV_TRANSLATION).unwrap_or(Vec2::ZERO);
    Affine2::from_scale_angle_translation(scale, angle, translation)
        .to_cols_array_2d()
        .map(Vec2::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_are_listed_in_the_order_of_their_record() {
        let inputs = primrow_shaders::Layout::find("render/material.wgsl", "Inputs").unwrap();
        let mut word = 0;
        for ((_, default), (_, offset)) in INPUTS.iter().zip(inputs.fields) {
            assert_eq!(word * 4, *offset);
            word += default.len();
        }
        assert_eq!(word, WORDS);
    }
}
