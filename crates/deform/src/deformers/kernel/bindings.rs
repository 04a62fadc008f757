//! What one prim gives a kernel: its inputs, its parameters and its output.

use std::sync::Arc;

use primrow_bridge::geometry::Content;
use primrow_gpu::{Address, Result};
use primrow_scene::schema::{primvars, rig};
use primrow_scene::{Container, DataSource, Token};

use super::error::Error;
use super::interface::{Interface, Output, Type, identifier};
use crate::contract::{Channel, Points, Run, Upstream, listed};
use crate::shared::fans::Fans;
use crate::shared::point_input::PointInput;
use crate::shared::strength::Strength;
use crate::shared::upload::Upload;

primrow_shaders::record!(pub(super) struct KernelRow, "rig/kernel.wgsl");

pub(super) struct Bindings {
    pub output: Output,
    output_name: Token,
    strength: Strength,
    inputs: Vec<PointInput>,
    fans: Option<Fans>,
    /// The first point of each curve. Any other prim counts as one curve.
    starts: (Content<u32>, Arc<Upload<u32>>),
    params: Vec<Param>,
}

struct Param {
    name: Token,
    source: DataSource,
    kind: Type,
    words: Vec<u32>,
}

impl Bindings {
    pub fn read(
        properties: &Container,
        prim: &Upstream<'_>,
        old: Option<&Self>,
    ) -> Result<(Self, Interface), Error> {
        let points = Token::new("points");
        let output_name = listed::name(properties, rig::OUTPUT).unwrap_or(points);
        let output = match output_name {
            name if name == points => Output::Points,
            name if name == primvars::DISPLAY_COLOR.name() => Output::Colors,
            name => identifier(name).map(|_| Output::Weights)?,
        };

        let mut names = properties.get(rig::INPUTS).unwrap_or_default().to_vec();
        names.sort_by_key(|name| name.as_str());
        names.dedup();
        let fans = Fans::of(prim.shape, old.and_then(|old| old.fans.as_ref()))
            .filter(|_| names.contains(&primvars::NORMALS.name()));
        names.retain(|&name| {
            name != points && !(fans.is_some() && name == primvars::NORMALS.name())
        });
        let read =
            |(slot, &name)| PointInput::read(prim, name, old.and_then(|old| old.inputs.get(slot)));
        let inputs: Vec<PointInput> =
            names.iter().enumerate().map(read).collect::<Result<_, _>>()?;

        let starts = prim.shape.curves().map_or_else(
            || Content::new([0, prim.shape.point_count()]),
            |curves| curves.starts().clone(),
        );
        let kept = old.map(|old| old.starts.clone()).filter(|old| old.0 == starts);
        let starts =
            kept.unwrap_or_else(|| (starts.clone(), Arc::new(Upload::new(starts.array().clone()))));

        let params = read_params(properties)?;
        let typed = |name: Token, kind| Ok::<_, Error>((identifier(name)?, kind));
        let typed_input =
            |(&name, input): (_, &PointInput)| typed(name, Type::Floats(input.values.width));
        let typed_param = |param: &Param| typed(param.name, param.kind);
        let interface = Interface {
            output,
            inputs: names.iter().zip(&inputs).map(typed_input).collect::<Result<_, _>>()?,
            has_surface_normals: fans.is_some(),
            params: params.iter().map(typed_param).collect::<Result<_, _>>()?,
        };
        let strength = Strength::read(properties, rig::ENVELOPE)?;
        Ok((Self { output, output_name, strength, inputs, fans, starts, params }, interface))
    }

    /// Whether two with one interface give the same results.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.output_name, &self.fans, &self.starts.0)
            == (other.output_name, &other.fans, &other.starts.0)
            && self.strength.is_same(&other.strength)
            && self.inputs.iter().zip(&other.inputs).all(|(a, b)| Arc::ptr_eq(&a.values, &b.values))
            && self.params.iter().zip(&other.params).all(|(a, b)| a.words == b.words)
    }

    /// The channel that is written, and the words of each of its values, unless points are.
    pub fn channel(&self) -> Option<(Channel, u32)> {
        match self.output {
            Output::Points => None,
            Output::Colors => Some((Channel::Colors, 3)),
            Output::Weights => Some((Channel::Named(self.output_name), 1)),
        }
    }

    pub fn row(
        &mut self,
        input: &Points,
        output: Address,
        time: f32,
        cx: &mut Run<'_>,
    ) -> Result<KernelRow> {
        let mut table: Vec<u32> =
            self.inputs.iter().map(|input| input.address(cx)).collect::<Result<_>>()?;
        for Param { source, kind, words, .. } in &self.params {
            let sampled = source.value(cx.offset()).and_then(|value| Type::of(&value));
            // The kernel was compiled for one type, so a sample of another is of no use.
            let sampled = sampled.filter(|(sampled_kind, _)| sampled_kind == kind);
            table.extend(sampled.as_ref().map_or(words, |(_, words)| words));
        }
        let (envelope, weights) =
            self.strength.at(cx.offset(), input, input.count).unwrap_or_default();
        Ok(KernelRow {
            input: input.address,
            output,
            weights,
            envelope,
            count: input.count,
            time,
            fans: self.fans.as_mut().map_or(Ok(0), |fans| fans.address(cx))?,
            side: self.fans.as_ref().map_or(1.0, Fans::side),
            starts: self.starts.1.address(cx.gpu)?,
            curves: self.starts.0.len() as u32 - 1,
            table: cx.table(&table)?,
        })
    }
}

/// In order of name, so that prims which list them differently share one compiled kernel.
fn read_params(properties: &Container) -> Result<Vec<Param>, Error> {
    let read = |(name, source): (Token, &DataSource)| {
        let typed = source.value(0.0).and_then(|value| Type::of(&value));
        let (kind, words) = typed.ok_or(Error::Parameter(name))?;
        Ok(Param { name, source: source.clone(), kind, words })
    };
    let all = properties.container(rig::PARAMS).into_iter().flat_map(Container::iter);
    let mut params: Vec<Param> = all.map(read).collect::<Result<_, Error>>()?;
    params.sort_by_key(|param| param.name.as_str());
    Ok(params)
}
