//! The second step: from a coordinate to a weight or a colour, whenever that changes.

use std::sync::Arc;

use glam::{Affine2, Mat2, UVec2, Vec2, Vec3};
use primrow_gpu::{Address, Result};
use primrow_scene::schema::weights;
use primrow_scene::{Container, Field, Token};

use super::error::Error;
use super::ramp::Ramp;
use super::texture::{Texture, frame_of, pattern};
use crate::contract::Run;
use crate::shared::values::Values;

/// Both are in the order of their numbers in `rig/source.wgsl`.
const WRAPS: [Token; 4] = [weights::CLAMP, weights::REPEAT, weights::MIRROR, weights::BLACK];
const CHANNELS: [Token; 5] =
    [weights::LUMINANCE, weights::RED, weights::GREEN, weights::BLUE, weights::ALPHA];

#[derive(Clone)]
pub(super) enum Data {
    Ramp(Ramp),
    Texture(Arc<Texture>),
    /// A value for each site, which needs no coordinate.
    Primvar(Token, Arc<Values>),
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ramp(a), Self::Ramp(b)) => a == b,
            (Self::Texture(a), Self::Texture(b)) => Arc::ptr_eq(a, b),
            (Self::Primvar(_, a), Self::Primvar(_, b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// A map's source at one time.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    pub data: Data,
    /// A ramp reads `x` of the result.
    uv_transform: Affine2,
    wrap: u32,
    channel: u32,
    gain: f32,
    bias: f32,
}

primrow_shaders::record!(pub(super) struct SourceRow, "rig/source.wgsl");

/// What a source reads and writes for each site.
pub(super) struct Arrays {
    pub coordinates: Address,
    pub output: Address,
    /// 1 for a weight, and 3 for a colour.
    pub output_width: u32,
}

/// The primvar that `map` takes its values from, if it has that source.
pub(super) fn primvar_of(map: &Container) -> Option<Token> {
    (map.get(weights::SOURCE) == Some(weights::FROM_PRIMVAR))
        .then(|| map.get(weights::PRIMVAR).unwrap_or_default())
}

/// Whether `map` shows an image sequence at the scene's own time.
pub(super) fn follows_time(map: &Container) -> bool {
    map.source(weights::FRAME).is_none()
        && map.get(weights::FILE).is_some_and(|file| pattern(&*file).is_some())
}

impl Data {
    /// A ramp or a texture, `offset` time codes from now, which is at `time`.
    pub fn read(
        map: &Container,
        offset: f64,
        time: f64,
        previous: Option<&Self>,
    ) -> Result<Self, Error> {
        match map.get(weights::SOURCE).unwrap_or(weights::RAMP) {
            weights::RAMP => Ramp::read(map, false, offset).map(Self::Ramp),
            weights::COLOR_RAMP => Ramp::read(map, true, offset).map(Self::Ramp),
            weights::TEXTURE => {
                let file = map.get_at(weights::FILE, offset).ok_or(Error::NoFile)?;
                let file =
                    frame_of(file, map.get_at(weights::FRAME, offset).unwrap_or(time + offset))?;
                Ok(Self::Texture(match previous {
                    Some(Self::Texture(old)) if *old.file == *file => old.clone(),
                    _ => Arc::new(Texture::load(file)?),
                }))
            }
            other => Err(Error::UnknownSource(other)),
        }
    }
}

impl Source {
    pub fn read(map: &Container, offset: f64, data: Data) -> Result<Self, Error> {
        let choice = |field: Field<Token>, choices: &'static [Token]| {
            let Some(found) = map.get_at(field, offset) else { return Ok(0) };
            let index = choices.iter().position(|&one| one == found);
            index.ok_or(Error::UnknownChoice { name: field.name(), found, choices })
        };
        let wrap = choice(weights::WRAP, &WRAPS)? as u32;
        let channel = choice(weights::CHANNEL, &CHANNELS)? as u32;

        let mut uv_transform = Affine2::from_scale_angle_translation(
            map.get_at(weights::SCALE, offset).unwrap_or(Vec2::ONE),
            map.get_at(weights::ROTATE, offset).unwrap_or(0.0).to_radians(),
            map.get_at(weights::TRANSLATE, offset).unwrap_or(Vec2::ZERO),
        );
        if let Data::Ramp(_) = data {
            // The chosen axis becomes `x`.
            let axis = Vec2::AXES[choice(weights::AXIS, &[weights::U, weights::V])?];
            uv_transform =
                Affine2::from_mat2(Mat2::from_cols(axis, Vec2::ZERO).transpose()) * uv_transform;
        }
        let gain = map.get_at(weights::GAIN, offset).unwrap_or(1.0);
        let bias = map.get_at(weights::BIAS, offset).unwrap_or(0.0);
        if !(uv_transform.is_finite() && gain.is_finite() && bias.is_finite()) {
            return Err(Error::NotFinite);
        }
        Ok(Self { data, uv_transform, wrap, channel, gain, bias })
    }

    /// Whether the kernel `ramp_weights` makes its weights. A ramp's alpha is always 1.
    pub fn is_quick_ramp(&self) -> bool {
        matches!(self.data, Data::Ramp(_)) && CHANNELS[self.channel as usize] != weights::ALPHA
    }

    /// The channel of a colour, as `rig/source.wgsl` takes it.
    fn weight_of(&self, color: Vec3) -> f32 {
        match self.channel as usize {
            // Rec. 709's luminance, written about green so that grey is its own exactly.
            0 => color.y + 0.2126 * (color.x - color.y) + 0.0722 * (color.z - color.y),
            part => color[part - 1],
        }
    }

    /// The work that writes a weight or a colour for each site.
    pub fn row(
        &self,
        Arrays { coordinates, output, output_width }: Arrays,
        cx: &mut Run<'_>,
    ) -> Result<SourceRow> {
        let (kind, data, size, depth) = match &self.data {
            Data::Ramp(ramp) => {
                let parts: Vec<_> = match output_width == 1 && self.is_quick_ramp() {
                    true => vec![ramp.segments(|color| self.weight_of(color))],
                    false => (0..3).map(|part| ramp.segments(|color| color[part])).collect(),
                };
                (0, cx.table(&parts.concat())?, UVec2::new(parts[0].len() as u32, 0), 0)
            }
            Data::Texture(image) => (1, image.texels.address(cx.gpu)?, image.size, image.depth),
            Data::Primvar(_, values) => {
                (2, values.numbers.address(cx.gpu)?, UVec2::ZERO, values.width as u32)
            }
        };
        let Self { uv_transform, wrap, channel, gain, bias, .. } = *self;
        Ok(SourceRow {
            coordinates,
            output,
            output_width,
            kind,
            turn: uv_transform.matrix2.to_cols_array(),
            shift: uv_transform.translation,
            gain,
            bias,
            data,
            size: size.into(),
            depth,
            wrap,
            channel,
            padding: [0; 2],
        })
    }
}
