//! Binding, growing and baking. Each returns its report with the warnings that came on the way.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use primrow::Path;
use primrow::author::{self, Density, Frames, Monitor};
use primrow::glam::Vec3;
use pyo3::prelude::*;

use crate::error::{of_authoring, refused};
use crate::options::{Opening, Residence, Variant, Warning, prims, variants};
use crate::work::{self, Interrupt};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Meshes {
    file: PathBuf,
    prims: Vec<String>,
    colliders: Vec<String>,
    variants: Vec<Variant>,
    meters_per_unit: Option<f64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Bind {
    groom: PathBuf,
    curves: Vec<String>,
    scale: f64,
    rotate_x: f64,
    time: Option<f64>,
    color: Option<[f32; 3]>,
    width: Option<f64>,
    replace: bool,
    simulate: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Grow {
    strands: i64,
    seed: u64,
    density_primvar: Option<String>,
    density_image: Option<PathBuf>,
    length: Option<f64>,
    width: Option<f64>,
    points: i64,
    droop: f32,
    frizz: f32,
    clump: f32,
    color: Option<[f32; 3]>,
    simulate: bool,
}

/// The fields of `primrow.BoundCurves`.
type BoundCurves = (String, HashMap<String, usize>, String, Vec<u32>, f32, f32);

/// The fields of `primrow.GrownCurves`.
type GrownCurves = (String, String, usize);

/// The fields of `primrow.Baked`.
type Baked = (usize, Vec<f64>);

#[pyfunction]
pub fn bind(
    py: Python<'_>,
    output: PathBuf,
    meshes: Meshes,
    settings: Bind,
) -> PyResult<(Vec<BoundCurves>, Vec<Warning>)> {
    let mut bind = author::Bind::new(settings.groom, meshes.checked()?);
    bind.curves = prims(&settings.curves)?;
    bind.scale = settings.scale;
    bind.rotate_x = settings.rotate_x;
    bind.time = settings.time;
    bind.color = settings.color.map(Vec3::from);
    bind.width = settings.width;
    bind.replace = settings.replace;
    bind.simulate = settings.simulate;
    work::run(py, move |interrupt| {
        let (report, mut warnings) = monitored(interrupt, |it| bind.write(output, it))?;
        warnings.extend(report.prims.iter().filter_map(remedy));
        Ok((report.prims.into_iter().map(described).collect(), warnings))
    })
}

#[pyfunction]
pub fn grow(
    py: Python<'_>,
    output: PathBuf,
    meshes: Meshes,
    settings: Grow,
) -> PyResult<(Vec<GrownCurves>, Vec<Warning>)> {
    // The library refuses both ends of the range, and says what it takes.
    let count = |number: i64| number.clamp(0, u32::MAX.into()) as u32;
    let mut grow = author::Grow::new(meshes.checked()?, count(settings.strands));
    grow.seed = settings.seed;
    grow.density = match (settings.density_primvar, settings.density_image) {
        (Some(name), _) => Density::Primvar(name.trim_start_matches("primvars:").into()),
        (None, image) => image.map_or(Density::Even, Density::Image),
    };
    grow.length = settings.length;
    grow.width = settings.width;
    grow.points = count(settings.points);
    grow.droop = settings.droop;
    grow.frizz = settings.frizz;
    grow.clump = settings.clump;
    grow.color = settings.color.map(Vec3::from);
    grow.simulate = settings.simulate;
    let (report, warnings) =
        work::run(py, move |stop| monitored(stop, |it| grow.write(output, it)))?;
    let prims =
        report.prims.iter().map(|it| (it.path.to_string(), it.target.to_string(), it.strands));
    Ok((prims.collect(), warnings))
}

#[pyfunction]
pub fn bake(
    py: Python<'_>,
    output: PathBuf,
    opening: Opening,
    residence: Residence,
    frames: Option<[f64; 3]>,
) -> PyResult<(Baked, Vec<Warning>)> {
    let frames = frames.map(|[first, last, step]| Frames::new(first..=last, step)).transpose();
    let frames = frames.map_err(|cause| match cause {
        author::FramesError::Malformed => refused("frames must be finite numbers"),
        _ => refused(format!("cannot bake those frames: {cause}")),
    })?;
    let setup = residence.setup()?;
    let options = opening.options()?;
    let open = move |_: &_| author::Bake::open(opening.file, &options).map_err(of_authoring);
    let mut bake = work::run(py, open)?;
    bake.frames = frames;
    bake.setup = setup;
    let (report, warnings) = work::run_on_device(py, move |interrupt| {
        let device = residence.open_device()?;
        monitored(interrupt, |it| bake.write(output, &device, it))
    })?;
    Ok(((report.prims, report.frames.times().collect()), warnings))
}

impl Meshes {
    fn checked(self) -> PyResult<author::Meshes> {
        let mut meshes = author::Meshes::of(self.file);
        meshes.prims = prims(&self.prims)?;
        meshes.colliders = prims(&self.colliders)?;
        meshes.variants = variants(&self.variants)?;
        meshes.meters_per_unit = self.meters_per_unit;
        Ok(meshes)
    }
}

fn described(curves: author::BoundCurves) -> BoundCurves {
    let author::BoundCurves { path, targets, binding, .. } = curves;
    let targets = targets.iter().map(|(mesh, strands)| (mesh.to_string(), *strands)).collect();
    let distances = binding.distances();
    let method = binding.method.to_string();
    (path.to_string(), targets, method, binding.failed, distances.median, distances.largest)
}

/// Names the arguments that would put a groom on its targets, if it is off them and any would.
fn remedy(curves: &author::BoundCurves) -> Option<Warning> {
    let (scale, degrees) = curves.binding.misfit?.remedy?;
    let message = format!("to fit it, bind again with scale={scale}, rotate_x={degrees}");
    Some((curves.path.to_string(), message))
}

struct Listener<'a> {
    interrupt: &'a Interrupt,
    warnings: Vec<Warning>,
}

impl Monitor for Listener<'_> {
    fn warn(&mut self, prim: Path, message: &str) {
        self.warnings.push((prim.to_string(), message.into()));
    }

    fn progress(&mut self, _: u32, _: u32) -> ControlFlow<()> {
        self.interrupt.flow()
    }

    fn is_cancelled(&mut self) -> bool {
        self.interrupt.has_come()
    }
}

fn monitored<T>(
    interrupt: &Interrupt,
    write: impl FnOnce(&mut dyn Monitor) -> author::Result<T>,
) -> PyResult<(T, Vec<Warning>)> {
    let mut listener = Listener { interrupt, warnings: Vec::new() };
    let report = write(&mut listener).map_err(of_authoring)?;
    Ok((report, listener.warnings))
}
