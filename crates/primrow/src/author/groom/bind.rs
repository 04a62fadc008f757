//! Binds the strands of a file to meshes.

use std::path::{Path as FilePath, PathBuf};

use glam::{DMat4, DVec3, Vec3};
use primrow_groom::{Anchor, Binding, Strands, Target};
use primrow_scene::schema::curves::CURVE_VERTEX_COUNTS;
use primrow_scene::schema::{hair, primvars, rig, skel, types};
use primrow_scene::{Array, Container, DataSource, Field, Path};

use super::input::{Gprim, Input, TargetMesh};
use super::writer::{Hair, Original, SceneWriter};
use super::{Meshes, look, require, require_color, require_size};
use crate::OpenOptions;
use crate::author::error::{Error, Result};
use crate::author::{Monitor, layer};

/// Binds a groom to meshes, and writes a scene in which it follows them.
///
/// Each strand is bound by the best data that the groom has: Houdini's `skinprim`, else a root UV,
/// else the nearest point. The meshes are taken as they are drawn at one time, or in their bind pose
/// if the groom fits that better. From then on the binding alone moves the hair.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bind {
    /// The strands: a file of any format that has curves, which may be that of the meshes.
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
    /// The time code at which both files are taken. The default is the start of each.
    pub time: Option<f64>,
    /// A linear colour that replaces the groom's own colours and material.
    pub color: Option<Vec3>,
    /// A width, in the units of the meshes, for the widest point. The strands keep their taper.
    pub width: Option<f64>,
    /// Whether curves that the meshes' file has with the same strands are switched off.
    pub replace: bool,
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
    /// The time code of the pose that it fits; none if that is the meshes' own before skinning.
    pub posed_at: Option<f64>,
}

impl Bind {
    /// Binds all the curves that the file `groom` draws, where they stand.
    pub fn new(groom: impl Into<PathBuf>, meshes: Meshes) -> Self {
        let groom = groom.into();
        Self {
            groom,
            curves: Vec::new(),
            meshes,
            scale: 1.0,
            rotate_x: 0.0,
            simulate: false,
            time: None,
            color: None,
            width: None,
            replace: false,
        }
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
        require("time", self.time.is_none_or(f64::is_finite), "a finite number")?;
        require_size("width", self.width)?;
        require_color(self.color)?;

        let output = output.as_ref();
        let surface = self.meshes.open(self.time)?;
        let groom = match surface.is_file(&self.groom) {
            true => self.meshes.open(self.time)?,
            false => {
                Input::open(&self.groom, &OpenOptions { time: self.time, ..Default::default() })?
            }
        };
        let outputs = layer::guard(output, [&groom.files[..], &surface.files].concat())?;
        // Curves that lie in the sublayer already are overridden where they are.
        let is_in_place = surface.is_usd() && surface.is_file(&self.groom);
        let all_curves = groom.find(types::BASIS_CURVES, &self.curves)?;
        let meshes = surface.targets(&self.meshes.prims, monitor)?;
        let posed: Vec<_> = meshes.iter().map(|mesh| surface.posed(mesh)).collect();
        let mut poses = vec![Pose { meshes: &meshes, time: None }];
        if meshes.iter().zip(&posed).any(|(a, b)| a.surface.points() != b.surface.points()) {
            poses.push(Pose { meshes: &posed, time: Some(surface.time) });
        }

        let mut scene = SceneWriter::new(&self.meshes, &surface, self.simulate);
        let mut prims = Vec::new();
        for curves in all_curves {
            let (mut hair, binding, posed_at) = self.bind(&curves, &poses, monitor)?;
            hair.has_own_color = self.color.is_some();
            if !is_in_place {
                hair.path = scene.free_path(curves.path.name().as_str(), hair.targets[0]);
                hair.material = groom.material(&curves, monitor).filter(|_| self.color.is_none());
                warn_of_relationships(&curves, monitor);
                if is_animated(&curves) {
                    let message = format!(
                        "its points are animated, and only those at time {} are bound",
                        groom.time
                    );
                    monitor.warn(curves.path, &message);
                }
                self.handle_duplicates(&curves, &surface, &mut scene, monitor);
            }
            binding.warnings().iter().for_each(|warning| monitor.warn(curves.path, warning));

            let file = (!is_in_place).then_some(&*self.groom);
            hair.original = groom.is_usd().then_some(Original { curves, file });
            prims.push(BoundCurves::new(&scene, &hair, binding, posed_at));
            scene.hair.push(hair);
        }
        scene.write(&outputs, output, Some(&groom), monitor)?;
        Ok(BindReport { prims })
    }

    /// A character is often exported with its hair, and that would be drawn beside the new one.
    fn handle_duplicates(
        &self,
        curves: &Gprim,
        surface: &Input,
        scene: &mut SceneWriter<'_>,
        monitor: &mut dyn Monitor,
    ) {
        let counts = |prim: &Gprim| prim.data.get(CURVE_VERTEX_COUNTS);
        // Of another format only the meshes are copied.
        let drawn = surface.drawn(types::BASIS_CURVES).into_iter().filter(|_| surface.is_usd());
        for duplicate in drawn.filter(|other| counts(other) == counts(curves)) {
            if self.replace {
                scene.inactive.push(duplicate.path);
            } else {
                let message = format!(
                    "the target's file draws the same strands at {}, so the groom shows twice; \
                     bind again with `replace`",
                    duplicate.path
                );
                monitor.warn(curves.path, &message);
            }
        }
    }

    fn bind<'a>(
        &self,
        curves: &Gprim,
        poses: &[Pose<'a>],
        monitor: &mut dyn Monitor,
    ) -> Result<(Hair<'a>, Binding, Option<f64>)> {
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
        let mut fits = Vec::new();
        for pose in poses {
            let candidates: Vec<_> = pose.meshes.iter().map(as_target).collect();
            let binding = primrow_groom::bind(&strands, &curves.data, world, &candidates);
            fits.push((binding.map_err(cannot_bind)?, pose));
        }
        let total = |binding: &Binding| binding.root_distances.iter().sum::<f32>();
        let best = fits.into_iter().min_by(|a, b| total(&a.0).total_cmp(&total(&b.0)));
        let (mut binding, pose) = best.expect("the meshes have a pose");
        let targets = keep_used(pose.meshes, &mut binding.anchors);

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

        let mut data = look::transformed(&curves.data, to_rest[0]).with(primvars::POINTS, points);
        if binding.is_v_inverted {
            data = look::with_inverted_v(&data);
        }
        if let Some(color) = self.color {
            data = data
                .with(primvars::DISPLAY_COLOR, primvars::primvar(vec![color], primvars::CONSTANT));
        }
        if let Some(width) = self.width {
            let to_world = targets[0].prim.world.determinant().abs().cbrt();
            data = look::with_width(&data, (width / to_world) as f32);
        }
        // Blender moves each root with a triangle, and the hair of its rigs is to stay where it was.
        let is_from_blender = curves.data.source("primvars/surface_uv_coordinate").is_some();
        let is_rigged = targets.iter().any(|it| it.prim.data.source(skel::SKELETON).is_some());
        let follows_triangles = is_animated(curves) || (is_from_blender && is_rigged);
        let anchors = binding.anchors.clone();
        let hair = Hair {
            path,
            data,
            targets,
            anchors,
            material: None,
            has_own_color: false,
            follows_triangles,
            original: None,
        };
        Ok((hair, binding, pose.time))
    }
}

/// The meshes in one shape that a groom may have been styled on.
struct Pose<'a> {
    meshes: &'a [TargetMesh],
    /// None before skinning.
    time: Option<f64>,
}

fn is_animated(curves: &Gprim) -> bool {
    matches!(curves.data.source(primvars::POINTS), Some(DataSource::Sampled(_)))
}

impl BoundCurves {
    fn new(
        scene: &SceneWriter<'_>,
        hair: &Hair<'_>,
        binding: Binding,
        posed_at: Option<f64>,
    ) -> Self {
        let paths = hair.targets.iter().map(|target| scene.written(target.prim.path));
        let mut targets: Vec<_> = paths.map(|path| (path, 0)).collect();
        for anchor in &hair.anchors {
            targets[anchor.target as usize].1 += 1;
        }
        Self { path: scene.written(hair.path), targets, binding, posed_at }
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
