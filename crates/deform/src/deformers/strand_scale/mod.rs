//! `hairProc:lengthScale` and `hairProc:widthScale`, each by a map's weight at the root.

use std::iter::repeat_n;
use std::sync::Arc;

use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::{Curves, Interpolation, Primvar, Shape};
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{hair, rig, types};
use primrow_scene::{Field, LocatorSet};
use primrow_shaders::rig::STRANDS;

use crate::contract::{
    Build, Channel, Deformer, Exports, Job, Order, Request, Run, StrandEffect, Widths, listed,
};
use crate::shared::strength::Strength;
use crate::shared::upload::Upload;

/// One of the two scales.
struct Scale {
    field: Field<f32>,
    effect: StrandEffect,
    order: Order,
}

/// Lengths come after the simulation, which a wipe then doesn't disturb, and before guides make
/// other strands.
const LENGTH: Scale = Scale {
    field: rig::HAIR_LENGTH_SCALE,
    effect: StrandEffect::Length,
    order: Order(Order::SIMULATION.0 + 500),
};

/// Widths are those of the strands that are drawn, so they come after a fill.
const WIDTH: Scale = Scale {
    field: rig::HAIR_WIDTH_SCALE,
    effect: StrandEffect::Width,
    order: Order(Order::GUIDES.0 + 500),
};

/// The greatest scale, which keeps points and widths finite.
const MAX_SCALE: f32 = 1000.0;

pub(crate) struct StrandScale {
    lengths: Kernel,
    widths: Kernel,
}

impl Default for StrandScale {
    fn default() -> Self {
        Self {
            lengths: Kernel::named(&STRANDS, "lengths"),
            widths: Kernel::named(&STRANDS, "widths"),
        }
    }
}

pub(crate) struct ScaleLink {
    strength: Strength,
    curves: Arc<Curves>,
    /// The strand of each point or width.
    owners: Upload<u32>,
    scaled: Scaled,
}

enum Scaled {
    Points {
        starts: Upload<u32>,
    },
    Widths {
        authored: Option<Primvar<f32>>,
        values: Upload<f32>,
        interpolation: Interpolation,
        greatest: f32,
    },
}

primrow_shaders::record!(struct StrandRow, "rig/strands.wgsl");

impl Exports for ScaleLink {
    fn widths(&self, curves: &Arc<Curves>) -> Option<Widths> {
        let Scaled::Widths { interpolation, greatest, .. } = self.scaled else { return None };
        let greatest = greatest * self.strength.now.max(1.0);
        (self.curves == *curves).then_some(Widths { interpolation, greatest })
    }
}

impl ScaleLink {
    fn of_points(strength: Strength, curves: Arc<Curves>) -> Self {
        let owners = owners(&curves, |points| points);
        Self {
            strength,
            owners,
            scaled: Scaled::Points { starts: Upload::new(curves.starts().array().clone()) },
            curves,
        }
    }

    fn of_widths(strength: Strength, curves: Arc<Curves>, shape: &Shape) -> Self {
        let authored = shape.widths().cloned();
        let interpolation = authored.as_ref().map(|widths| widths.interpolation);
        let (owners, interpolation) = match interpolation.unwrap_or(Interpolation::Constant) {
            Interpolation::Constant | Interpolation::Uniform => {
                (owners(&curves, |_| 1), Interpolation::Uniform)
            }
            Interpolation::Vertex => (owners(&curves, |points| points), Interpolation::Vertex),
            varying => (owners(&curves, |points| curves.varying(points)), varying),
        };
        let values = match &authored {
            Some(widths) if widths.interpolation != Interpolation::Constant => {
                widths.values.array().clone()
            }
            one => vec![
                one.as_ref().map_or(shape.default_width(), |widths| widths.values[0]);
                owners.len()
            ]
            .into(),
        };
        let greatest = values.iter().fold(0.0, |max, width| width.abs().max(max));
        let scaled =
            Scaled::Widths { authored, values: Upload::new(values), interpolation, greatest };
        Self { strength, curves, owners, scaled }
    }
}

fn owners(curves: &Curves, count: impl Fn(u32) -> u32) -> Upload<u32> {
    let owners = curves
        .ranges()
        .zip(0..)
        .flat_map(|(points, strand)| repeat_n(strand, count(points.len() as u32) as usize));
    Upload::new(owners.collect::<Vec<u32>>())
}

impl Deformer for StrandScale {
    type Link = ScaleLink;

    fn locators(&self) -> LocatorSet {
        [hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        for Scale { field, order, .. } in [LENGTH, WIDTH] {
            if prim.kind == types::BASIS_CURVES && prim.data.source(field).is_some() {
                requests.push(Request::new(order).named(field.name()));
            }
        }
    }

    fn build(&self, previous: Option<ScaleLink>, cx: &mut Build<'_>) -> Result<ScaleLink, String> {
        let is_width = cx.request.name == rig::HAIR_WIDTH_SCALE.name();
        let Scale { field, effect, .. } = if is_width { WIDTH } else { LENGTH };
        let data = cx.prim.data;
        let weights =
            listed::name(data, effect.map_field()).map(|_| Channel::StrandWeights(effect));
        let strength = Strength::read_with(data, field, weights).ok();
        let strength = strength.filter(|strength| (0.0..=MAX_SCALE).contains(&strength.now));
        let strength = strength.ok_or_else(|| {
            format!("hairProc:{} is ignored: it must be from 0 to {MAX_SCALE}", field.name())
        })?;
        let curves = cx.prim.shape.curves().ok_or("it is not curves")?;
        let widths = cx.prim.shape.widths();
        if is_width {
            cx.keep_points();
        }

        let fits = |old: &ScaleLink| match &old.scaled {
            Scaled::Points { .. } => old.curves == *curves,
            Scaled::Widths { authored, .. } => old.curves == *curves && authored.as_ref() == widths,
        };
        Ok(match previous.filter(fits) {
            Some(old) => {
                if old.strength.is_same(&strength) {
                    cx.unchanged();
                }
                ScaleLink { strength, ..old }
            }
            None if is_width => ScaleLink::of_widths(strength, curves.clone(), cx.prim.shape),
            None => ScaleLink::of_points(strength, curves.clone()),
        })
    }

    fn run(&self, jobs: &mut [Job<'_, ScaleLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut lengths = Vec::new();
        let mut widths = Vec::new();
        for job in jobs {
            let strands = job.link.curves.ranges().len() as u32;
            let (scale, weights) =
                job.link.strength.at(cx.offset(), &job.input, strands).unwrap_or((1.0, 0));
            let owners = job.link.owners.address(cx.gpu)?;
            let count = job.link.owners.len() as u32;
            let input = job.input.address;
            let output = job.output;
            let scale = scale.clamp(0.0, MAX_SCALE);
            let row = StrandRow { input, output, owners, starts: 0, weights, scale };
            match &job.link.scaled {
                Scaled::Points { starts } => {
                    lengths.push((StrandRow { starts: starts.address(cx.gpu)?, ..row }, count))
                }
                Scaled::Widths { .. } if cx.is_sample() => {}
                Scaled::Widths { values, .. } => {
                    let input = values.address(cx.gpu)?;
                    let output = job.output_for(Channel::Widths, count, cx)?;
                    widths.push((StrandRow { input, output, ..row }, count));
                }
            }
        }
        cx.dispatch(&self.lengths, &lengths)?;
        cx.dispatch(&self.widths, &widths)?;
        Ok(cx.gpu.future())
    }

    fn exports(link: &ScaleLink) -> Option<&dyn Exports> {
        Some(link)
    }
}
