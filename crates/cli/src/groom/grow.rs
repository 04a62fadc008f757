//! `primrow groom grow`.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use primrow::glam::Vec3;
use primrow::groom::{self, Anchor, Primvar, Style};
use primrow::scene::schema::primvars::{CONSTANT, UNIFORM, VERTEX, primvar};
use primrow::scene::schema::{curves, globals, mesh, prim, primvars, shape};
use primrow::scene::{Array, Container, Path, Value};

use super::density::Map;
use super::input::{Carrier, Input};
use super::scene::{Hair, Scene};
use super::{Shared, brief, positive};
use crate::output::Outputs;
use crate::terminal::plain;

/// More points make a text layer of several gigabytes.
const MAX_POINTS: u64 = 50_000_000;

/// The colour of fur on a mesh that has none.
const CHESTNUT: Vec3 = Vec3::new(0.45, 0.2, 0.07);

/// Grows fur on meshes, and writes a scene with both
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow groom grow fox.usdz --strands 100000 -o furry.usda
  primrow groom grow head.obj --strands 20000 --density beard.png --length 0.03 -o beard.usda")]
pub struct Grow {
    /// The meshes: a USD or OBJ file
    surface: PathBuf,
    /// The number of strands
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    strands: u32,
    /// The same seed grows the same fur
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    look: Look,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Look")]
struct Look {
    /// Where fur grows, from 0 to 1: a primvar's name, or a PNG or JPEG over the mesh's UVs
    #[arg(long, value_name = "MAP")]
    density: Option<PathBuf>,
    /// The mean length, in the scene's units [default: by the size of the meshes]
    #[arg(long, value_parser = positive)]
    length: Option<f64>,
    /// The width at the root [default: enough to cover the meshes]
    #[arg(long, value_parser = positive)]
    width: Option<f64>,
    /// The control points of each strand
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(2..=1024))]
    points: u32,
    /// How far strands bend downward, from 0 to 1
    #[arg(long, default_value_t = 0.4, value_parser = share)]
    droop: f32,
    /// How far strands stray from each other, from 0 to 1
    #[arg(long, default_value_t = 0.25, value_parser = share)]
    frizz: f32,
    /// How far tips gather into tufts, from 0 to 1
    #[arg(long, default_value_t = 0.5, value_parser = share)]
    clump: f32,
    /// A linear colour [default: the mesh's material or colour at each root]
    #[arg(long, value_name = "R,G,B", value_parser = color)]
    color: Option<Vec3>,
}

impl Grow {
    pub fn run(self) -> Result<()> {
        let points = u64::from(self.strands) * u64::from(self.look.points);
        ensure!(
            points <= MAX_POINTS,
            "that makes {points} points, past the limit of {MAX_POINTS}: grow fewer --strands"
        );
        let surface = Input::open(&self.surface)?;
        let inputs = [&surface.files[..], self.look.density.as_slice()].concat();
        let outputs = Outputs::sparing(inputs);
        outputs.check([self.shared.output.clone()])?;
        let carriers = surface.carriers(&self.shared.mesh)?;
        let map = Map::open(self.look.density.as_deref())?;

        // The area that each mesh has in the world, and the part of it that the map covers.
        let mut area = 0.0;
        let mut covered = Vec::new();
        for carrier in &carriers {
            let own = carrier.surface.transformed(carrier.prim.world).area();
            area += own;
            covered.push(f64::from(own * map.on(carrier)?.mean(carrier)?));
        }
        let total: f64 = covered.iter().sum();
        (total > 0.0).then_some(()).context(groom::Error::NoDensity)?;
        let style = self.style(&surface, area);

        let mut scene = Scene::new(&surface);
        let mut report = String::new();
        let mut so_far = 0.0;
        let mut grown = 0;
        for (carrier, covered) in carriers.iter().zip(covered) {
            so_far += covered;
            let count = (so_far / total * f64::from(self.strands)).round() as usize - grown;
            if count == 0 {
                continue;
            }
            grown += count;
            let density = map.on(carrier)?;
            let anchors = groom::scatter(&carrier.surface, count, self.seed, |at| density.at(at))
                .with_context(|| format!("cannot grow fur on {}", carrier.prim.path))?;

            for (material, anchors) in self.look.by_material(&carrier.prim.data, anchors) {
                let path = scene.place("Fur", carrier);
                let [fur, mesh] = [path, carrier.prim.path].map(|path| plain(scene.written(path)));
                writeln!(report, "{fur}: {} strands on {mesh}", anchors.len())?;
                scene.hair.push(self.look.grow(path, carrier, material, anchors, style.clone()));
            }
        }
        scene.write(&outputs, &self.shared, None)?;

        let [length, width] = [style.length, style.width].map(brief);
        let file = plain(self.shared.output.display());
        Ok(writeln!(io::stdout(), "{report}length {length}, width {width}\nwrote {file}")?)
    }

    /// The style, in the world.
    fn style(&self, surface: &Input, area: f32) -> Style {
        let look = &self.look;
        let mut style = Style::fur(area, self.strands as usize);
        let up_axis = surface.prim(Path::ROOT).and_then(|root| root.data.get(globals::UP_AXIS));
        let up = if up_axis == Some(shape::Z) { Vec3::Z } else { Vec3::Y };
        style.length = look.length.map_or(style.length, |length| length as f32);
        style.width = look.width.map_or(style.width, |width| width as f32);
        (style.seed, style.points) = (self.seed, look.points as usize);
        (style.droop, style.frizz, style.clump) = (-2.0 * look.droop * up, look.frizz, look.clump);
        style
    }
}

impl Look {
    /// The anchors under each material of a mesh, since curves can have only one.
    fn by_material(
        &self,
        mesh: &Container,
        anchors: Vec<Anchor>,
    ) -> Vec<(Option<Path>, Vec<Anchor>)> {
        if self.color.is_some() {
            return vec![(None, anchors)];
        }
        let mut of_face = HashMap::new();
        for subset in mesh.get(mesh::SUBSETS).unwrap_or_default().iter() {
            let faces = subset.get(mesh::SUBSET_INDICES).unwrap_or_default();
            of_face
                .extend(faces.iter().map(|&face| (face as u32, subset.get(mesh::SUBSET_MATERIAL))));
        }
        let own = mesh.get(prim::MATERIAL_BINDING);
        let mut groups = Vec::<(_, Vec<_>)>::new();
        for anchor in anchors {
            let material = of_face.get(&anchor.face).copied().unwrap_or(own);
            match groups.iter_mut().find(|group| group.0 == material) {
                Some(group) => group.1.push(anchor),
                None => groups.push((material, vec![anchor])),
            }
        }
        groups
    }

    fn grow<'a>(
        &self,
        path: Path,
        carrier: &'a Carrier,
        material: Option<Path>,
        anchors: Vec<Anchor>,
        mut style: Style,
    ) -> Hair<'a> {
        let mesh = &carrier.prim.data;
        let surface = &carrier.surface;
        let to_own = carrier.prim.world.inverse();
        let scale = to_own.determinant().abs().cbrt() as f32;
        let down = to_own.transform_vector3(style.droop.as_dvec3()).normalize_or_zero().as_vec3();
        (style.length, style.width) = (style.length * scale, style.width * scale);
        style.droop = down * style.droop.length();
        let fur = groom::grow(surface, &anchors, &style);

        let at_roots = |primvar: Primvar| anchors.iter().map(move |&anchor| primvar.at(anchor));
        let skin_colors = Primvar::read(surface, mesh, primvars::DISPLAY_COLOR.name());
        let colors = match (self.color, skin_colors) {
            (None, Some(colors)) => {
                let mut colors: Vec<_> = at_roots(colors).collect();
                if colors.iter().all(|color| color.abs_diff_eq(colors[0], 1e-5)) {
                    colors.truncate(1);
                }
                colors
            }
            (color, _) => vec![color.unwrap_or(CHESTNUT)],
        };
        let interpolation = if colors.len() == 1 { CONSTANT } else { UNIFORM };
        let mut data = Container::default()
            .with(curves::TYPE, curves::CUBIC)
            .with(curves::BASIS, curves::CATMULL_ROM)
            .with(curves::WRAP, curves::PINNED)
            .with(curves::CURVE_VERTEX_COUNTS, fur.strands.counts())
            .with(primvars::POINTS, fur.strands.points().clone())
            .with(primvars::WIDTHS, primvar(fur.widths, VERTEX))
            .with(primvars::DISPLAY_COLOR, primvar(colors, interpolation));

        // With the mesh's texture coordinates, its material colours each strand as its root.
        let all = mesh.container(primvars::PRIMVARS).filter(|_| material.is_some());
        for (name, source) in all.into_iter().flat_map(Container::iter) {
            let values = source.as_container().and_then(|it| it.get(primvars::VALUE));
            if let (Some(Value::Vec2s(_)), Some(uvs)) = (values, Primvar::read(surface, mesh, name))
            {
                let uvs: Array<_> = at_roots(uvs).map(Vec3::truncate).collect();
                let at = primvars::PRIMVARS.locator().child(name);
                data = data.with_source(at, primvar(uvs, UNIFORM));
            }
        }
        Hair { path, data, targets: vec![carrier], anchors, material, original: None }
    }
}

fn share(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| "it is not a number from 0 to 1".into())
}

fn color(text: &str) -> Result<Vec3, String> {
    let parts: Result<Vec<_>, _> = text.split(',').map(|part| share(part.trim())).collect();
    let parts = parts.ok().and_then(|parts| <[f32; 3]>::try_from(parts).ok());
    parts.map(Vec3::from).ok_or_else(|| "write three numbers from 0 to 1, as 0.4,0.2,0.1".into())
}
