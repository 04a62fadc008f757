//! The nodes that read something outside the network: primvars and images.

use std::sync::Arc;

use glam::Vec4;
use primrow_gpu::SamplerDesc;
use primrow_gpu::vk::SamplerAddressMode as Wrap;
use primrow_scene::read::network::{self, NodeKind};
use primrow_scene::schema::primvars::{DISPLAY_COLOR, DISPLAY_OPACITY};
use primrow_scene::{Asset, Token};

use super::{Node, Result, Translator};
use crate::look::network::definition::{Definition, node};
use crate::look::network::images::{color_space_of, sampler_of};
use crate::look::network::term::Term;
use crate::look::network::{ImageRead, MAX_PRIMVARS};
use crate::look::texture::ColorSpace;

pub(super) const PRIMVAR: &str = "primvar";

/// With those that all materials bind, this makes the 16 that every device allows.
const MAX_SAMPLERS: usize = 8;

/// One definition serves all nodes that give a primvar.
pub(super) fn primvar_definition(kind: NodeKind) -> Option<&'static Definition> {
    const DEFINITION: Definition = node(PRIMVAR, "fallback=0 default=0", "");
    let readers =
        ["UsdPrimvarReader", "geompropvalue", "geompropvalueuniform", "texcoord", "geomcolor"];
    (readers.contains(&kind.category) && kind.size <= 4).then_some(&DEFINITION)
}

impl<'a> Translator<'a> {
    pub(super) fn primvar_node(&mut self, node: &mut Node<'a>) -> Result<Term> {
        let is_usd = node.kind.category == "UsdPrimvarReader";
        let input = if is_usd { "fallback" } else { "default" };
        let fallback = self.input(node, input)?;
        let Some(name) = network::primvar_of(node.data) else { return Ok(fallback) };

        let code = if name == DISPLAY_OPACITY.name() {
            "here.display.aaaa".to_owned()
        } else if name == DISPLAY_COLOR.name() {
            let color = "vec4f(shown(here.display.rgb), here.display.a)";
            let is_there = "(here.primvars.found & HAS_DISPLAY_COLOR) != 0u";
            match network::input(node.data, input) {
                Some(_) => format!("select({}, {color}, {is_there})", fallback.code),
                None => color.to_owned(),
            }
        } else {
            self.primvar(name, &fallback.code)
        };
        let size = node.kind.size;
        let code = if size == 1 { format!("vec4f({code}.x)") } else { code };
        Ok(Term { primvar: Some(name), ..Term::numbers(self.variable("let", &code), size) })
    }

    pub(super) fn first_coordinates(&mut self) -> String {
        self.primvar(network::texcoord(0), "vec4f()")
    }

    fn primvar(&mut self, name: Token, fallback: &str) -> String {
        let names = &mut self.network.primvars;
        let index = names.iter().position(|&known| known == name).unwrap_or(names.len());
        if index == MAX_PRIMVARS {
            self.warn(format_args!(
                "the primvar {name} is past the limit of {MAX_PRIMVARS} in a material, so its \
                 fallback is used"
            ));
            return fallback.to_owned();
        }
        if index == names.len() {
            names.push(name);
        }
        format!("select({fallback}, here.primvars.values[{index}], has_primvar({index}u))")
    }

    /// A variable with the texel of the file at `input`. That of its name and `_found` says whether
    /// there is one.
    pub(super) fn image(&mut self, node: &mut Node<'a>, input: &'static str) -> Result<Term> {
        let mut files = node.definition.defaults().filter(|(_, default)| *default == "@file");
        let position = files.position(|(name, _)| name == input).unwrap_or(0);
        let place =
            self.differentiated(|it| it.expand(node, node.definition.coordinates[position]))?;
        let place = self.variable("let", &place);
        let texel = self.variable("var", "vec4f()");
        self.body += &format!("    var {texel}_found = false;\n");

        if let Some(file) = network::value(node.data, input) {
            let named = self.color_space(node, input);
            let (space, rest) = color_space_of(node.data, named, self.is_in_normal);
            self.sample(node, &file, space, &place, &texel);
            if let Some(rest) = rest {
                let first = self.network.values.len();
                let columns = rest.to_rec709.to_cols_array_2d();
                self.network.values.extend(columns.map(|[x, y, z]| Vec4::new(x, y, z, rest.gamma)));
                self.body += &format!("    {texel} = to_rec709({texel}, {first}u);\n");
            }
        }
        Ok(Term { coordinates: Some(place), ..Term::numbers(texel, 4) })
    }

    /// The input of a `blur`, with its images read from coarser mip levels.
    pub(super) fn blurred(&mut self, node: &mut Node<'a>) -> Result<Term> {
        let size = self.input(node, "size")?;
        let outer = self.blur.as_deref().unwrap_or("0.0");
        let sum = format!("{outer} + {}.x", size.code);
        let sum = self.variable("let", &sum);
        let outer = self.blur.replace(sum);
        let term = self.input(node, "in");
        self.blur = outer;

        let term = term?;
        let is_pattern = term.coordinates.is_none() && term.constant.is_none();
        if is_pattern && size.constant != Some(Vec4::ZERO) {
            self.warn(format_args!("{} blurs only images, so its input stays sharp", node.name));
        }
        Ok(term)
    }

    /// Derivatives are taken before any branch, and before the coordinates are cut into tiles.
    fn sample(
        &mut self,
        node: &Node<'a>,
        file: &Arc<dyn Asset>,
        space: ColorSpace,
        place: &str,
        texel: &str,
    ) {
        let steps = match &self.blur {
            Some(size) => format!("blurred({}, {size})", self.steps(place)),
            None => self.steps(place),
        };
        let steps = self.variable("let", &steps);
        let (mut desc, ends) = sampler_of(node.data);
        let read = |this: &mut Self, file, desc, condition: &str, at: &str, then: &str| {
            let Some(image) = this.bind(file, space) else { return };
            let sampler = this.sampler(desc, node.name);
            let flag = this.load(this.network.images[image].flag);
            this.body += &format!(
                "    if is_set({flag}) && {condition} {{
        {texel} = read_image(image_{image}, sampler_{sampler}, {at}, {steps});
        {texel}_found = true;{then}
    }}\n"
            );
        };
        let uv = format!("{place}.xy");
        if file.tiles().is_empty() {
            let ends = self.value((ends.extend(0.0).extend(0.0), 2)).code;
            return read(self, file, desc, &format!("is_on_image({uv}, {ends}.xy)"), &uv, "");
        }

        desc.wrap = [Wrap::CLAMP_TO_EDGE; 2];
        let nearest = self.variable("var", &format!("tile_margin({steps})"));
        for (number, tile) in file.tiles() {
            let index = number.saturating_sub(1001);
            let corner = Vec4::new((index % 10) as f32, (index / 10) as f32, 0.0, 0.0);
            let corner = self.value((corner, 2)).code + ".xy";
            let away = self.variable("let", &format!("distance_to_tile({uv}, {corner})"));
            let is_nearest = format!("{away} <= {nearest}");
            let at = format!("{uv} - {corner}");
            read(self, tile, desc, &is_nearest, &at, &format!(" {nearest} = {away};"));
        }
    }

    /// The number of a sampler's binding.
    fn sampler(&mut self, desc: SamplerDesc, node: Token) -> usize {
        let samplers = &mut self.network.samplers;
        let index = samplers.iter().position(|&known| known == desc).unwrap_or(samplers.len());
        if index == MAX_SAMPLERS {
            self.warn(format_args!(
                "{node} is past the limit of {MAX_SAMPLERS} ways to wrap in a material, and wraps \
                 as the first image does"
            ));
            return 0;
        }
        if index == samplers.len() {
            samplers.push(desc);
        }
        index
    }

    /// The number of a file's binding, if there is room for it.
    fn bind(&mut self, file: &Arc<dyn Asset>, space: ColorSpace) -> Option<usize> {
        let images = &mut self.network.images;
        let known = images.iter().position(|it| *it.file == **file && it.space == space);
        if known.is_some() {
            return known;
        }
        if images.len() == self.max_images {
            let limit = self.max_images;
            self.warn(format_args!(
                "it has more than {limit} textures and tiles, so the rest use their fallback"
            ));
            return None;
        }
        images.push(ImageRead { file: file.clone(), space, flag: self.network.values.len() });
        self.network.values.push(Vec4::ZERO);
        Some(images.len() - 1)
    }
}
