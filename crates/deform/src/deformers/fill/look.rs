//! The widths and colours of filled strands, blended from their guides' as the points are.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, pod_collect_to_vec};
use glam::{Vec2, Vec3, Vec4};
use primrow_bridge::geometry::{Curves, Interpolation, NamedPrimvar, Primvar, Shape};
use primrow_scene::schema::primvars::{self, CONSTANT, UNIFORM, VARYING, VERTEX};
use primrow_scene::{Container, Path, Token, Value};
use rayon::prelude::*;

use crate::shared::surface_points::TrianglePoint;

/// All of a shape that is drawn, but for its points and its topology.
#[derive(PartialEq)]
pub(super) struct Look {
    widths: Option<Primvar<f32>>,
    colors: Option<Primvar<Vec3>>,
    opacities: Option<Primvar<f32>>,
    uvs: Option<Primvar<Vec2>>,
    uvs_name: Option<Token>,
    primvars: Vec<NamedPrimvar>,
    material: Option<Path>,
}

impl Look {
    pub fn of(shape: &Shape) -> Self {
        Self {
            widths: shape.widths().cloned(),
            colors: shape.colors().cloned(),
            opacities: shape.opacities().cloned(),
            uvs: shape.uvs().cloned(),
            uvs_name: shape.uvs_name(),
            primvars: shape.primvars().to_vec(),
            material: shape.material(),
        }
    }

    /// The primvars of `strands` of `points` points each.
    pub fn blend(&self, guides: &Curves, strands: &[TrianglePoint], points: u32) -> Container {
        let blender = Blender { guides, strands, points };
        let mut made = vec![
            (primvars::WIDTHS.name(), blender.primvar(&self.widths)),
            (primvars::DISPLAY_COLOR.name(), blender.primvar(&self.colors)),
            (primvars::DISPLAY_OPACITY.name(), blender.primvar(&self.opacities)),
        ];

        made.extend(self.uvs_name.map(|name| (name, blender.primvar(&self.uvs))));
        for primvar in &self.primvars {
            if made.iter().all(|(name, _)| *name != primvar.source) {
                made.push((primvar.source, blender.named(primvar)));
            }
        }
        let made = made.into_iter().filter_map(|(name, primvar)| Some((name, primvar?.into())));
        Container::default().with(primvars::PRIMVARS, made.collect::<Container>())
    }
}

trait Blendable:
    Pod + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self>
{
}
impl Blendable for f32 {}
impl Blendable for Vec2 {}
impl Blendable for Vec3 {}
impl Blendable for Vec4 {}

struct Blender<'a> {
    guides: &'a Curves,
    strands: &'a [TrianglePoint],
    points: u32,
}

impl Blender<'_> {
    fn named(&self, primvar: &NamedPrimvar) -> Option<Container> {
        let NamedPrimvar { numbers, interpolation, .. } = primvar;
        match primvar.size {
            2 => self.blended::<Vec2>(&pod_collect_to_vec(numbers), *interpolation),
            3 => self.blended::<Vec3>(&pod_collect_to_vec(numbers), *interpolation),
            4 => self.blended::<Vec4>(&pod_collect_to_vec(numbers), *interpolation),
            _ => self.blended::<f32>(numbers, *interpolation),
        }
    }

    fn primvar<T: Blendable>(&self, primvar: &Option<Primvar<T>>) -> Option<Container>
    where
        Vec<T>: Into<Value>,
    {
        let Primvar { values, interpolation, .. } = primvar.as_ref()?;
        self.blended(values, *interpolation)
    }

    fn blended<T: Blendable>(&self, values: &[T], interpolation: Interpolation) -> Option<Container>
    where
        Vec<T>: Into<Value>,
    {
        let (values, interpolation) = match interpolation {
            Interpolation::Constant => (values[..1].to_vec(), CONSTANT),
            Interpolation::Uniform => (self.values(values, |_| 1), UNIFORM),
            Interpolation::Vertex => (self.values(values, |points| points), VERTEX),
            _ => (self.values(values, |points| self.guides.varying(points)), VARYING),
        };
        Some(primvars::primvar(values, interpolation))
    }

    /// `size` says how many values a curve has, given its points.
    fn values<T: Blendable>(&self, mut values: &[T], size: impl Fn(u32) -> u32) -> Vec<T> {
        let count = (size(self.points) as usize).max(1);
        let mut guides = Vec::new();
        for range in self.guides.ranges() {
            let own = values.split_off(..size(range.len() as u32) as usize).unwrap_or_default();
            guides.extend((0..count).map(|index| resample(own, index, count)));
        }

        let mut blended = vec![T::zeroed(); self.strands.len() * count];
        blended.par_chunks_mut(count).zip(self.strands).for_each(|(own, strand)| {
            let Vec2 { x, y } = strand.weights();
            for (index, value) in own.iter_mut().enumerate() {
                let [a, b, c] = strand.corners.map(|guide| guides[guide as usize * count + index]);
                *value = a + (b - a) * x + (c - a) * y;
            }
        });
        blended
    }
}

/// Value `index` of `count` that are spaced evenly along `values`.
fn resample<T: Blendable>(values: &[T], index: usize, count: usize) -> T {
    let Some(last) = values.len().checked_sub(1) else { return T::zeroed() };
    let position = (index * last) as f32 / (count - 1).max(1) as f32;
    let [before, after] = [0, 1].map(|next| values[(position as usize + next).min(last)]);
    before + (after - before) * position.fract()
}
