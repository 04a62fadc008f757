//! Grows fur on meshes.

use std::collections::HashMap;
use std::path::Path as FilePath;

use glam::Vec3;
use primrow_groom::{Anchor, Primvar, Style, scatter};
use primrow_scene::schema::primvars::{CONSTANT, UNIFORM, VERTEX, primvar};
use primrow_scene::schema::{curves, globals, mesh, prim, primvars, shape};
use primrow_scene::{Array, Container, Path, Value};

use super::density::{Density, Map};
use super::input::{Input, TargetMesh};
use super::writer::{Hair, SceneWriter};
use super::{Meshes, require, require_color, require_size};
use crate::author::error::{Error, Result};
use crate::author::{Monitor, layer};

/// More points make a text layer of several gigabytes.
const MAX_POINTS: u64 = 50_000_000;

/// The colour of fur on a mesh that has none.
const CHESTNUT: Vec3 = Vec3::new(0.45, 0.2, 0.07);

/// Grows fur on meshes, and writes a scene in which it follows them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grow {
    /// The meshes to grow on.
    pub meshes: Meshes,
    /// The number of strands on all meshes together, which share them by area and density.
    pub strands: u32,
    /// The same seed grows the same fur.
    pub seed: u64,
    /// Where fur grows.
    pub density: Density,
    /// The mean length, in the scene's units. The default goes by the size of the meshes.
    pub length: Option<f64>,
    /// The width at the root. The default is enough to cover the meshes.
    pub width: Option<f64>,
    /// The control points of each strand, from 2 to 1024.
    pub points: u32,
    /// How far strands bend downward, from 0 to 1.
    pub droop: f32,
    /// How far strands stray from each other, from 0 to 1.
    pub frizz: f32,
    /// How far tips gather into tufts, from 0 to 1.
    pub clump: f32,
    /// A linear colour. The default is the mesh's material or colour at each root.
    pub color: Option<Vec3>,
    /// Whether the fur swings under gravity and motion.
    pub simulate: bool,
}

/// What a [`Grow`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GrowReport {
    /// A curves prim for each material of each mesh that got any strands.
    pub prims: Vec<GrownCurves>,
    /// The mean length of the strands.
    pub length: f32,
    /// Their width at the root.
    pub width: f32,
}

/// One curves prim that was grown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GrownCurves {
    /// Its path in the new scene.
    pub path: Path,
    /// The path of its mesh in the new scene.
    pub target: Path,
    /// The number of its strands.
    pub strands: usize,
}

impl Grow {
    /// Soft fur of this many strands, spread evenly.
    pub fn new(meshes: Meshes, strands: u32) -> Self {
        Self {
            meshes,
            strands,
            seed: 0,
            density: Density::Even,
            length: None,
            width: None,
            points: 5,
            droop: 0.4,
            frizz: 0.25,
            clump: 0.5,
            color: None,
            simulate: false,
        }
    }

    /// Grows the fur, and writes the layer `output`.
    pub fn write(
        &self,
        output: impl AsRef<FilePath>,
        monitor: &mut dyn Monitor,
    ) -> Result<GrowReport> {
        self.check_settings()?;
        let output = output.as_ref();
        let surface = self.meshes.open(None)?;
        let mut inputs = surface.files.clone();
        if let Density::Image(file) = &self.density {
            inputs.push(file.clone());
        }
        let outputs = layer::guard(output, inputs)?;
        let targets = surface.targets(&self.meshes.prims, monitor)?;
        let map = Map::open(&self.density)?;

        // The area that each mesh has in the world, and the part of it that the map covers.
        let mut area = 0.0;
        let mut covered = Vec::new();
        for target in &targets {
            let own = target.surface.transformed(target.prim.world).area();
            area += own;
            covered.push(f64::from(own * map.on(target)?.mean(target)?));
        }
        let counts = apportion(self.strands, &covered).ok_or(Error::NoDensity)?;
        let style = self.style(&surface, area);

        let mut scene = SceneWriter::new(&self.meshes, &surface, self.simulate);
        let mut prims = Vec::new();
        for (target, count) in targets.iter().zip(counts).filter(|&(_, count)| count > 0) {
            let mesh = target.prim.path;
            let density = map.on(target)?;
            let anchors = scatter(&target.surface, count, self.seed, |at| density.at(at))
                .map_err(|cause| Error::Grow { mesh, cause })?;

            for (material, anchors) in self.by_material(&target.prim.data, anchors) {
                let path = scene.free_path("Fur", target);
                prims.push(GrownCurves {
                    path: scene.written(path),
                    target: scene.written(mesh),
                    strands: anchors.len(),
                });
                scene.hair.push(self.grow(path, target, material, anchors, style.clone()));
            }
        }
        scene.write(&outputs, output, None, monitor)?;
        Ok(GrowReport { prims, length: style.length, width: style.width })
    }

    fn check_settings(&self) -> Result<()> {
        require("strands", self.strands > 0, "1 or more")?;
        require("points", (2..=1024).contains(&self.points), "from 2 to 1024")?;
        require_size("length", self.length)?;
        require_size("width", self.width)?;
        require_size("meters_per_unit", self.meshes.meters_per_unit)?;
        let is_share = |share: f32| (0.0..=1.0).contains(&share);
        for (name, share) in [("droop", self.droop), ("frizz", self.frizz), ("clump", self.clump)] {
            require(name, is_share(share), "a number from 0 to 1")?;
        }
        require_color(self.color)?;

        let points = u64::from(self.strands) * u64::from(self.points);
        if points > MAX_POINTS {
            return Err(Error::TooManyPoints { points, limit: MAX_POINTS });
        }
        Ok(())
    }

    /// The style, in world space.
    fn style(&self, surface: &Input, area: f32) -> Style {
        let up_axis = surface.prim(Path::ROOT).and_then(|root| root.data.get(globals::UP_AXIS));
        let up = if up_axis == Some(shape::Z) { Vec3::Z } else { Vec3::Y };
        let mut style = Style::fur(area, self.strands as usize);
        style.length = self.length.map_or(style.length, |length| length as f32);
        style.width = self.width.map_or(style.width, |width| width as f32);
        style.seed = self.seed;
        style.points = self.points as usize;
        style.droop = -2.0 * self.droop * up;
        style.frizz = self.frizz;
        style.clump = self.clump;
        style
    }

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
            let material = subset.get(mesh::SUBSET_MATERIAL);
            of_face.extend(faces.iter().map(|&face| (face as u32, material)));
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
        target: &'a TargetMesh,
        material: Option<Path>,
        anchors: Vec<Anchor>,
        mut style: Style,
    ) -> Hair<'a> {
        let mesh = &target.prim.data;
        let surface = &target.surface;
        // Strands are grown in the mesh's own space, so the style is taken there.
        let to_own = target.prim.world.inverse();
        let scale = to_own.determinant().abs().cbrt() as f32;
        let down = to_own.transform_vector3(style.droop.as_dvec3()).normalize_or_zero().as_vec3();
        style.length *= scale;
        style.width *= scale;
        style.droop = down * style.droop.length();
        let fur = primrow_groom::grow(surface, &anchors, &style);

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
        Hair {
            path,
            data,
            targets: vec![target],
            anchors,
            material,
            has_own_color: false,
            follows_triangles: false,
            original: None,
        }
    }
}

/// Splits `total` in proportion to `weights`, unless they are all zero.
fn apportion(total: u32, weights: &[f64]) -> Option<Vec<usize>> {
    let sum: f64 = weights.iter().sum();
    // Rounding the running sum, and not each part, makes the parts add up to the total exactly.
    let mut running = 0.0;
    let mut given = 0;
    let part = |weight: &f64| {
        running += weight;
        let due = (running / sum * f64::from(total)).round() as usize;
        due.saturating_sub(std::mem::replace(&mut given, due))
    };
    (sum > 0.0).then(|| weights.iter().map(part).collect())
}
