//! Binds the strands of a file to meshes.

use std::path::{Path as FilePath, PathBuf};

use glam::{DMat3, DMat4, DVec3, Vec3};
use primrow_groom::{Anchor, Binding, Strands, Target};
use primrow_scene::schema::{hair, primvars, rig, types};
use primrow_scene::{Array, Container, DataSource, Field, Path, Value};

use super::input::{Gprim, Input, TargetMesh};
use super::writer::{Hair, Original, SceneWriter};
use super::{Meshes, require, require_size};
use crate::author::error::{Error, Result};
use crate::author::{Monitor, layer};

/// Binds a groom to meshes, and writes a scene in which it follows them.
///
/// Each strand is bound by the best data that the groom has: Houdini's `skinprim`, else a root UV,
/// else the nearest point. Both files are taken as they stand at their start time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bind {
    /// The strands: a USD, `.hair`, `.tfx` or OBJ file, which may be that of the meshes.
    pub groom: PathBuf,
    /// Curves of that file, or prims above some. With none, all that are drawn are taken.
    pub curves: Vec<Path>,
    /// The meshes to bind to.
    pub meshes: Meshes,
    /// Scales the groom first, if it is in other units than the meshes.
    pub scale: f64,
    /// Rotates the groom about X first, in degrees, if it has another up axis.
    pub rotate_x: f64,
    /// Whether the hair swings under gravity and motion.
    pub simulate: bool,
}

/// What a [`Bind`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BindReport {
    /// Each curves prim of the groom.
    pub prims: Vec<BoundCurves>,
}

/// One curves prim that was bound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoundCurves {
    /// Its path in the new scene.
    pub path: Path,
    /// The path in the new scene of each mesh that got any of its strands, and their number.
    pub targets: Vec<(Path, usize)>,
    /// How the strands were bound, and how well they fit. Its anchors index `targets`.
    pub binding: Binding,
}

impl Bind {
    /// Binds all the curves that the file `groom` draws, where they stand.
    pub fn new(groom: impl Into<PathBuf>, meshes: Meshes) -> Self {
        let groom = groom.into();
        Self { groom, curves: Vec::new(), meshes, scale: 1.0, rotate_x: 0.0, simulate: false }
    }

    /// Binds the groom, and writes the layer `output`.
    pub fn write(
        &self,
        output: impl AsRef<FilePath>,
        monitor: &mut dyn Monitor,
    ) -> Result<BindReport> {
        require_size("scale", Some(self.scale))?;
        require_size("meters_per_unit", self.meshes.meters_per_unit)?;
        require("rotate_x", self.rotate_x.is_finite(), "a finite number")?;

        let output = output.as_ref();
        let groom = Input::open(&self.groom)?;
        let surface = Input::open(&self.meshes.file)?;
        let outputs = layer::guard(output, [&groom.files[..], &surface.files].concat())?;
        // Curves that lie in the sublayer already are overridden where they are.
        let is_in_place = surface.is_usd() && groom.is_same_file(&surface);
        let all_curves = groom.find(types::BASIS_CURVES, &self.curves)?;
        let meshes = surface.targets(&self.meshes.prims, monitor)?;

        let mut scene = SceneWriter::new(&self.meshes, &surface, self.simulate);
        let mut prims = Vec::new();
        for curves in all_curves {
            let (mut hair, binding) = self.bind(&curves, &meshes, monitor)?;
            if !is_in_place {
                hair.path = scene.free_path(curves.path.name().as_str(), hair.targets[0]);
                hair.material = groom.material(&curves, monitor);
                warn_of_relationships(&curves, monitor);
            }
            binding.warnings().iter().for_each(|warning| monitor.warn(curves.path, warning));

            let file = (!is_in_place).then_some(&*self.groom);
            hair.original = groom.is_usd().then_some(Original { curves, file });
            prims.push(BoundCurves::new(&scene, &hair, binding));
            scene.hair.push(hair);
        }
        scene.write(&outputs, output, Some(&groom))?;
        Ok(BindReport { prims })
    }

    fn bind<'a>(
        &self,
        curves: &Gprim,
        meshes: &'a [TargetMesh],
        monitor: &mut dyn Monitor,
    ) -> Result<(Hair<'a>, Binding)> {
        let path = curves.path;
        let cannot_bind = |cause| Error::Bind { file: self.groom.clone(), curves: path, cause };
        let strands = Strands::read(&curves.data, 0.0).map_err(cannot_bind)?;
        if strands.points().is_empty() {
            return Err(Error::NoPoints { file: self.groom.clone(), curves: path });
        }
        let rotation = DMat4::from_rotation_x(self.rotate_x.to_radians());
        let world = rotation * DMat4::from_scale(DVec3::splat(self.scale)) * curves.world;

        let as_target = |TargetMesh { prim, surface, .. }: &TargetMesh| {
            Target::new(surface.clone(), prim.data.clone(), prim.world)
        };
        let candidates: Vec<_> = meshes.iter().map(as_target).collect();
        let mut binding =
            primrow_groom::bind(&strands, &curves.data, world, &candidates).map_err(cannot_bind)?;
        let targets = keep_used(meshes, &mut binding.anchors);

        let to_rest: Vec<_> = targets.iter().map(|it| it.prim.world.inverse() * world).collect();
        let mut points = Vec::with_capacity(strands.points().len());
        let mut collapsed = Vec::new();
        for (strand, &anchor) in binding.anchors.iter().enumerate() {
            let own = strands.strand(strand);
            let target = anchor.target as usize;
            let at_rest =
                |point: &Vec3| to_rest[target].transform_point3(point.as_dvec3()).as_vec3();
            if own.iter().all(|point| at_rest(point).is_finite()) {
                points.extend(own.iter().map(at_rest));
            } else {
                // One such point would keep the whole prim from being drawn.
                let root = targets[target].surface.position(anchor).unwrap_or_default();
                points.extend(own.iter().map(|_| root));
                collapsed.push(strand);
            }
        }
        if let Some(first) = collapsed.first() {
            let message = format!(
                "{} strands, first strand {first}, have a point that is not finite, and are \
                 shrunk to nothing",
                collapsed.len()
            );
            monitor.warn(path, &message);
        }
        if matches!(curves.data.source(primvars::POINTS), Some(DataSource::Sampled(_))) {
            monitor
                .warn(path, "its points are animated, and only those at the start time are bound");
        }

        let data = transform_primvars(&curves.data, to_rest[0]).with(primvars::POINTS, points);
        let anchors = binding.anchors.clone();
        Ok((Hair { path, data, targets, anchors, material: None, original: None }, binding))
    }
}

impl BoundCurves {
    fn new(scene: &SceneWriter<'_>, hair: &Hair<'_>, binding: Binding) -> Self {
        let paths = hair.targets.iter().map(|target| scene.written(target.prim.path));
        let mut targets: Vec<_> = paths.map(|path| (path, 0)).collect();
        for anchor in &hair.anchors {
            targets[anchor.target as usize].1 += 1;
        }
        Self { path: scene.written(hair.path), targets, binding }
    }
}

/// The meshes that got a strand. The anchors are renumbered to index those.
fn keep_used<'a>(meshes: &'a [TargetMesh], anchors: &mut [Anchor]) -> Vec<&'a TargetMesh> {
    let mut used: Vec<_> = anchors.iter().map(|anchor| anchor.target).collect();
    used.sort_unstable();
    used.dedup();
    for anchor in anchors {
        anchor.target = used.partition_point(|&target| target < anchor.target) as u32;
    }
    used.iter().map(|&target| &meshes[target as usize]).collect()
}

/// Takes widths and normals into the space that `matrix` leads to, where that changes them.
fn transform_primvars(data: &Container, matrix: DMat4) -> Container {
    let linear = DMat3::from_mat4(matrix);
    let mut data = data.clone();
    // A width has no direction, so it takes the geometric mean of the three scales.
    let scale = linear.determinant().abs().cbrt() as f32;
    let normal_matrix = linear.inverse().transpose();
    for primvar in [primvars::WIDTHS, primvars::NORMALS] {
        let at = primvar.locator().child(primvars::VALUE.name());
        let values: Value = match data.source(at).and_then(|source| source.get_at(0.0)) {
            Some(Value::Floats(widths)) if (scale - 1.0).abs() > 1e-6 => {
                widths.iter().map(|width| width * scale).collect::<Array<_>>().into()
            }
            Some(Value::Vec3s(normals)) if !linear.abs_diff_eq(DMat3::IDENTITY, 1e-9) => {
                let transform =
                    |it: &Vec3| (normal_matrix * it.as_dvec3()).as_vec3().normalize_or(*it);
                normals.iter().map(transform).collect::<Array<_>>().into()
            }
            _ => continue,
        };
        data = data.with_source(at, values);
    }
    data
}

/// A reference brings no relationship that leads out of its prim.
fn warn_of_relationships(curves: &Gprim, monitor: &mut dyn Monitor) {
    let data = curves.data.without(hair::TARGET);
    let part = |field: Field<Container>| Some((field.name().to_string(), data.source(field)?));
    let mut pending = Vec::from_iter([hair::HAIR, rig::RIG].into_iter().filter_map(part));
    while let Some((name, source)) = pending.pop() {
        let children = source.as_container().into_iter().flat_map(Container::iter);
        pending.extend(children.map(|(child, source)| (format!("{name}:{child}"), source)));
        let targets = source.get_at::<Array<Path>>(0.0).unwrap_or_default();
        if let Some(target) = targets.iter().find(|target| !target.starts_with(curves.path)) {
            let message =
                format!("{name} leads to {target}, which is not brought along; set it again");
            monitor.warn(curves.path, &message);
        }
    }
}
