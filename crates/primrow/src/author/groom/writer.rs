//! Writes a scene of bound hair and its targets.

use std::collections::HashSet;
use std::path::Path as FilePath;

use glam::DMat4;
use primrow_groom::Anchor;
use primrow_scene::schema::{globals, hair, prim, primvars, sim, types};
use primrow_scene::{Container, DataSource, Field, Path};
use primrow_usd::write::{LayerWriter, Metadata};

use super::Meshes;
use super::input::{Gprim, Input, TargetMesh};
use crate::author::Monitor;
use crate::author::error::Result;
use crate::author::layer::{self, Layer};
use crate::author::output::Outputs;

/// The root of a scene whose meshes come from another format than USD.
const WORLD: &str = "World";

/// What new hair is simulated with, unless it has settings of its own. The schema's defaults are
/// zero, so that scenes which lack these attributes keep their motion.
const DYNAMICS: [(Field<f64>, f32); 5] = [
    (sim::HOLD_STYLE, 1.0),
    (sim::TWIST, 0.1),
    (sim::VOLUME, 1.0),
    (sim::SELF_FRICTION, 5.0),
    (sim::FRICTION, 0.3),
];

/// Bound curves, ready to write.
pub struct Hair<'a> {
    pub path: Path,
    /// Its topology and primvars. Each strand lies in the rest space of its own target.
    pub data: Container,
    pub targets: Vec<&'a TargetMesh>,
    pub anchors: Vec<Anchor>,
    pub material: Option<Path>,
    /// Whether its display colour is to show, whatever material it came with or inherits.
    pub has_own_color: bool,
    pub follows_triangles: bool,
    /// The curves as they are in a USD file, of which only what differs is written.
    pub original: Option<Original<'a>>,
}

pub struct Original<'a> {
    pub curves: Gprim,
    /// Their file, unless it is the surface's. They and their material are then references to it,
    /// which bring even what primrow doesn't read.
    pub file: Option<&'a FilePath>,
}

/// A USD file of meshes becomes a sublayer, and so keeps its animation and its materials. The
/// meshes of another format are copied.
pub struct SceneWriter<'a> {
    meshes: &'a Meshes,
    /// The file of the meshes.
    surface: &'a Input,
    is_simulated: bool,
    taken: HashSet<Path>,
    pub hair: Vec<Hair<'a>>,
    /// Prims of the surface's file to switch off.
    pub inactive: Vec<Path>,
}

impl<'a> SceneWriter<'a> {
    pub fn new(meshes: &'a Meshes, surface: &'a Input, is_simulated: bool) -> Self {
        Self {
            meshes,
            surface,
            is_simulated,
            taken: HashSet::new(),
            hair: Vec::new(),
            inactive: Vec::new(),
        }
    }

    /// A free path for hair on `target`, in the same root prim, so that a reference brings both.
    pub fn free_path(&mut self, name: &str, target: &TargetMesh) -> Path {
        let root = target.prim.path.ancestors().skip(1).find(|path| path.depth() == 1);
        let is_group = |path: &Path| {
            self.surface.prim(*path).is_some_and(|it| types::STRUCTURAL.contains(&it.kind))
        };
        let parent = root.filter(is_group).unwrap_or(Path::ROOT);

        let mut path = parent.child(name);
        for number in 2.. {
            if self.surface.prim(path).is_none() && self.taken.insert(path) {
                break;
            }
            path = parent.child(format!("{name}_{number}").as_str());
        }
        path
    }

    /// Where a prim of the surface's file, or hair from [`free_path`](Self::free_path), is in the result.
    pub fn written(&self, path: Path) -> Path {
        let root = if self.surface.is_usd() { Path::ROOT } else { Path::new(WORLD) };
        path.rebased(Path::ROOT, root).unwrap_or(path)
    }

    /// Writes the scene, in the units of the first of the surface and `groom` that is USD.
    pub fn write(
        &self,
        outputs: &Outputs,
        output: &FilePath,
        groom: Option<&Input>,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let first_usd = [self.surface].into_iter().chain(groom).find(|input| input.is_usd());
        let mut settings = match first_usd.and_then(|input| input.prim(Path::ROOT)) {
            Some(root) => root.data,
            None => {
                Container::default().with(globals::METERS_PER_UNIT, 1.0).with(globals::UP_AXIS, "Y")
            }
        };
        if let Some(size) = self.meshes.meters_per_unit {
            settings = settings.with(globals::METERS_PER_UNIT, size);
        }
        let base = self.surface.is_usd().then_some(&*self.surface.file);
        if base.is_none() {
            settings = settings.with(globals::DEFAULT_PRIM, WORLD);
        }

        let mut layer = Layer::create(outputs, output, &settings, base)?;
        if base.is_none() {
            layer.def("Xform", Path::new(WORLD), Metadata::NONE);
            for mesh in self.surface.find(types::MESH, &[])? {
                layer::write_mesh(&mut layer, self.written(mesh.path), &mesh.data, |it| {
                    self.written(it)
                });
            }
            for (index, material) in self.surface.drawn(types::MATERIAL).iter().enumerate() {
                let path = self.written(material.path);
                if index == 0 {
                    layer.def("Scope", path.parent().unwrap_or_default(), Metadata::NONE);
                }
                layer::write_material(&mut layer, path, &material.data)?;
            }
        }

        for (path, set, choice) in &self.meshes.variants {
            let of_prim = self.meshes.variants.iter().filter(|it| it.0 == *path && it.1 != *set);
            let mut all = Vec::from_iter(of_prim.map(|it| (&*it.1, &*it.2)));
            all.push((set, choice));
            layer.over_metadata.insert(*path, Metadata::new().variants(&all));
        }
        for &path in &self.inactive {
            layer.over_metadata.insert(path, Metadata::new().set("active", false));
        }
        let overs = layer.over_metadata.keys().map(|&path| (path, None));
        let mut prims = Vec::from_iter(self.hair.iter().map(|it| (it.path, Some(it))).chain(overs));
        prims.sort_by_cached_key(|(path, _)| layer::in_order(*path));
        for (path, hair) in prims {
            match hair {
                Some(hair) => self.write_hair(&mut layer, hair)?,
                None => _ = layer.enter(path),
            }
        }
        layer.finish(monitor)
    }

    fn write_hair(&self, layer: &mut Layer<'_>, hair: &Hair<'_>) -> Result<()> {
        let mut schemas = vec!["HairProceduralAPI"];
        schemas.extend(self.is_simulated.then_some("HairSimulationAPI"));
        let has_binding = hair.material.is_some() || hair.has_own_color;
        schemas.extend(has_binding.then_some("MaterialBindingAPI"));
        let mut metadata = Metadata::new().prepend("apiSchemas", &schemas);
        let path = self.written(hair.path);
        let original = hair.original.as_ref();
        let referenced = original.and_then(|it| Some((it.file?, it.curves.path)));
        if let Some((file, curves)) = referenced {
            metadata = layer.referring(metadata, file, curves)?;
        }
        let writer = layer.def("BasisCurves", path, &metadata);
        match original {
            Some(original) => {
                let changed = layer::changed(&hair.data, &original.beneath(), true);
                changed.iter().for_each(|attribute| attribute.write(writer));
            }
            None => layer::write_gprim(writer, &hair.data),
        }
        self.write_transform(writer, hair);

        // A material in the groom's own file comes along as a child of the curves.
        let beneath_curves = |material: Path| path.child(material.name());
        if let Some(material) = hair.material {
            let bound = if referenced.is_some() {
                beneath_curves(material)
            } else {
                self.written(material)
            };
            writer.relationship("material:binding", &[&bound.to_string()]);
        } else if hair.has_own_color {
            writer.relationship("material:binding", &[]);
        }

        self.write_paths(writer, "hairProc:target", hair.targets.iter().map(|it| it.prim.path));
        write_binding(writer, hair, hair.data.source(hair::HAIR).is_some());
        if self.is_simulated {
            writer.attribute("bool", "hairProc:sim:enabled", true);
            for (field, value) in DYNAMICS.into_iter().filter(|it| hair.data.source(it.0).is_none())
            {
                writer.attribute("float", &format!("hairProc:sim:{}", field.name()), value);
            }
        }
        if !self.meshes.colliders.is_empty() {
            self.write_paths(
                writer,
                "hairProc:sim:colliders",
                self.meshes.colliders.iter().copied(),
            );
        }
        if let (Some((file, _)), Some(material)) = (referenced, hair.material) {
            let reference = layer.referring(Metadata::new(), file, material)?;
            layer.def("Material", beneath_curves(material), &reference);
        }
        Ok(())
    }

    /// Writes a relationship to prims of the surface's file.
    fn write_paths(&self, writer: &mut LayerWriter, name: &str, paths: impl Iterator<Item = Path>) {
        let paths = Vec::from_iter(paths.map(|path| self.written(path).to_string()));
        writer.relationship(name, &Vec::from_iter(paths.iter().map(String::as_str)));
    }

    /// With this, a program that doesn't know the schema shows the hair where it was bound.
    fn write_transform(&self, writer: &mut LayerWriter, hair: &Hair<'_>) {
        let parent = self.surface.world(hair.path.parent().unwrap_or_default());
        let transform = parent.inverse() * hair.targets[0].prim.world;
        let has_transform = transform.is_finite() && !transform.abs_diff_eq(DMat4::IDENTITY, 1e-12);
        if has_transform {
            writer.attribute("matrix4d", "xformOp:transform", transform);
        }
        // An empty order hides the transform that the curves came with.
        if has_transform || hair.data.source(prim::XFORM).is_some() {
            let order = Vec::from_iter(has_transform.then_some("xformOp:transform"));
            writer.attribute("uniform token[]", "xformOpOrder", order);
        }
    }
}

impl Original<'_> {
    /// The data that shows through. A constant primvar may be inherited, and a reference brings
    /// nothing from above its prim.
    fn beneath(&self) -> Container {
        let data = &self.curves.data;
        let all = data.container(primvars::PRIMVARS).filter(|_| self.file.is_some());
        let may_be_lost = |primvar: &Container| {
            primvar.get(primvars::INTERPOLATION) == Some(primvars::CONSTANT)
                && matches!(primvar.source(primvars::VALUE), Some(DataSource::Value(_)))
        };
        let lost = all.into_iter().flat_map(Container::iter).filter(|(name, it)| {
            *name != primvars::WIDTHS.name()
                && *name != primvars::NORMALS.name()
                && it.as_container().is_some_and(may_be_lost)
        });
        lost.fold(data.clone(), |data, (name, _)| {
            data.without(primvars::PRIMVARS.locator().child(name))
        })
    }
}

/// Defaults are left out, unless there may be an older binding beneath to hide.
fn write_binding(writer: &mut LayerWriter, hair: &Hair<'_>, hides: bool) {
    let column = |of: fn(&Anchor) -> u32| Vec::from_iter(hair.anchors.iter().map(of));
    writer.attribute("int[]", "hairProc:prim", column(|anchor| anchor.face));
    let uvs: Vec<_> = hair.anchors.iter().map(|anchor| anchor.uv).collect();
    writer.attribute("float2[]", "hairProc:paramuv", uvs);

    for (name, column) in [
        ("hairProc:targetIndex", column(|anchor| anchor.target)),
        ("hairProc:subface", column(|anchor| anchor.subface)),
    ] {
        if hides || column.iter().any(|&entry| entry != 0) {
            writer.attribute("int[]", name, column);
        }
    }
    if hair.follows_triangles {
        writer.attribute("uniform bool", "hairProc:followTriangles", true);
    }
    let has_own_rest = hair.targets.iter().any(|it| it.has_own_rest);
    let is_alone = hair.targets.len() == 1;
    for (name, applies) in [("hairProc:rest", is_alone), ("hairProc:rests", !is_alone)] {
        let targets = hair.targets.iter().filter(|_| has_own_rest && applies);
        let points = Vec::from_iter(targets.flat_map(|it| it.surface.points().iter()));
        if hides || !points.is_empty() {
            writer.attribute("float3[]", name, points);
        }
    }
    if hides {
        writer.attribute("matrix4d", "hairProc:bindTransform", DMat4::IDENTITY);
    }
}
