//! `primrow groom bind`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use primrow::glam::{DMat3, DMat4, DVec3, Vec3};
use primrow::groom::{self, Binding, Strands, Target};
use primrow::scene::schema::{hair, primvars, rig, types};
use primrow::scene::{Array, Container, DataSource, Field, Path, Value};

use super::input::{Carrier, Input, Placed};
use super::scene::{Hair, Original, Scene};
use super::{Shared, brief, positive, prim_path};
use crate::output::Outputs;
use crate::session;
use crate::terminal::{self, plain};

/// The most failed strands that the report lists.
const MAX_LISTED: usize = 20;

/// Binds a groom to meshes, and writes a scene with both
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow groom bind hair.tfx --target head.obj -o bound.usda
  primrow groom bind groom.usdc --target walk.usdc --mesh /Hero/Scalp --simulate -o shot.usda")]
pub struct Bind {
    /// The strands: a USD, .hair, .tfx or OBJ file
    groom: PathBuf,
    /// The meshes: a USD or OBJ file, which may be the groom's own
    #[arg(long, value_name = "SURFACE")]
    target: PathBuf,
    /// Curves to bind, or a prim above some; may be given several times [default: all]
    #[arg(long, value_name = "/Prim", value_parser = prim_path)]
    curves: Vec<Path>,
    /// Scales the groom first, if it is in other units than the meshes
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive)]
    scale: f64,
    /// Turns the groom about X first, if it has another up axis
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0)]
    #[arg(allow_hyphen_values = true, value_parser = session::time)]
    rotate_x: f64,
    #[command(flatten)]
    shared: Shared,
}

impl Bind {
    pub fn run(self) -> Result<()> {
        let groom = Input::open(&self.groom)?;
        let surface = Input::open(&self.target)?;
        let outputs = Outputs::sparing([&groom.files[..], &surface.files].concat());
        outputs.check([self.shared.output.clone()])?;
        let is_in_place =
            surface.is_usd() && self.groom.canonicalize()? == self.target.canonicalize()?;
        let all_curves = groom.find(types::BASIS_CURVES, &self.curves)?;
        let carriers = surface.carriers(&self.shared.mesh)?;

        let mut scene = Scene::new(&surface);
        let mut report = String::new();
        for curves in all_curves {
            let context = || format!("cannot bind {} of {}", curves.path, self.groom.display());
            let (mut hair, binding) = self.bind(&curves, &carriers).with_context(context)?;
            if !is_in_place {
                hair.path = scene.place(curves.path.name().as_str(), hair.targets[0]);
                hair.material = groom.material(&curves);
                warn_of_relationships(&curves);
            }
            let file = (!is_in_place).then_some(&*self.groom);
            hair.original = groom.is_usd().then(|| Original { curves: curves.clone(), file });
            describe(&mut report, &scene, &hair, &binding)?;
            warn(curves.path, &binding);
            scene.hair.push(hair);
        }
        scene.write(&outputs, &self.shared, Some(&groom))?;
        Ok(writeln!(io::stdout(), "{report}wrote {}", plain(self.shared.output.display()))?)
    }

    fn bind<'a>(&self, curves: &Placed, carriers: &'a [Carrier]) -> Result<(Hair<'a>, Binding)> {
        let strands = Strands::read(&curves.data, 0.0)?;
        ensure!(!strands.points().is_empty(), "it has no points; choose others with --curves");
        let fit = DMat4::from_rotation_x(self.rotate_x.to_radians());
        let world = fit * DMat4::from_scale(DVec3::splat(self.scale)) * curves.world;

        let target = |Carrier { prim, surface, .. }: &Carrier| {
            Target::new(surface.clone(), prim.data.clone(), prim.world)
        };
        let targets: Vec<_> = carriers.iter().map(target).collect();
        let binding = groom::bind(&strands, &curves.data, world, &targets)?;

        // Only the meshes that got a strand become targets.
        let mut used: Vec<_> = binding.anchors.iter().map(|anchor| anchor.target).collect();
        used.sort_unstable();
        used.dedup();
        let mut anchors = binding.anchors.clone();
        for anchor in &mut anchors {
            anchor.target = used.partition_point(|&target| target < anchor.target) as u32;
        }
        let targets: Vec<_> = used.iter().map(|&target| &carriers[target as usize]).collect();

        let to_rest: Vec<_> = targets.iter().map(|it| it.prim.world.inverse() * world).collect();
        let mut points = Vec::with_capacity(strands.points().len());
        let mut mended = Vec::new();
        for (strand, &anchor) in anchors.iter().enumerate() {
            let own = strands.strand(strand);
            let target = anchor.target as usize;
            let moved = |point: &Vec3| to_rest[target].transform_point3(point.as_dvec3()).as_vec3();
            if own.iter().all(|point| moved(point).is_finite()) {
                points.extend(own.iter().map(moved));
            } else {
                // One such point would keep the whole prim from being drawn.
                let root = targets[target].surface.position(anchor).unwrap_or_default();
                points.extend(own.iter().map(|_| root));
                mended.push(strand);
            }
        }
        if let Some(first) = mended.first() {
            terminal::note(format_args!(
                "warning: {}: {} strands, first strand {first}, have a point that is not finite, \
                 and are shrunk to nothing",
                curves.path,
                mended.len()
            ));
        }

        if matches!(curves.data.source(primvars::POINTS), Some(DataSource::Sampled(_))) {
            terminal::note(format_args!(
                "warning: {}: its points are animated, and only those at the start time are bound",
                curves.path
            ));
        }

        let data = carry_primvars(&curves.data, to_rest[0]).with(primvars::POINTS, points);
        let path = curves.path;
        let material = None;
        let original = None;
        Ok((Hair { path, data, targets, anchors, material, original }, binding))
    }
}

/// Takes widths and normals into the space that `matrix` leads to, where that changes them.
fn carry_primvars(data: &Container, matrix: DMat4) -> Container {
    let linear = DMat3::from_mat4(matrix);
    let mut data = data.clone();
    let scale = linear.determinant().abs().cbrt() as f32;
    let turn = linear.inverse().transpose();
    for primvar in [primvars::WIDTHS, primvars::NORMALS] {
        let at = primvar.locator().child(primvars::VALUE.name());
        let values: Value = match data.source(at).and_then(|source| source.get_at(0.0)) {
            Some(Value::Floats(widths)) if (scale - 1.0).abs() > 1e-6 => {
                widths.iter().map(|width| width * scale).collect::<Array<_>>().into()
            }
            Some(Value::Vec3s(normals)) if !linear.abs_diff_eq(DMat3::IDENTITY, 1e-9) => {
                let turned = |it: &Vec3| (turn * it.as_dvec3()).as_vec3().normalize_or(*it);
                normals.iter().map(turned).collect::<Array<_>>().into()
            }
            _ => continue,
        };
        data = data.with_source(at, values);
    }
    data
}

fn describe(out: &mut String, scene: &Scene<'_>, hair: &Hair<'_>, binding: &Binding) -> Result<()> {
    let distances = binding.distances();
    let [median, largest] = [distances.median, distances.largest].map(brief);
    writeln!(out, "{}", plain(scene.written(hair.path)))?;
    writeln!(out, "  strands  {}, bound by {}", hair.anchors.len(), binding.method)?;
    for (index, target) in (0..).zip(&hair.targets) {
        let count = hair.anchors.iter().filter(|anchor| anchor.target == index).count();
        writeln!(out, "  target   {} carries {count}", plain(scene.written(target.prim.path)))?;
    }
    writeln!(out, "  roots    {median} from the surface at the median, {largest} at most")?;

    let listed: Vec<_> = binding.failed.iter().take(MAX_LISTED).map(u32::to_string).collect();
    let more = if binding.failed.len() > MAX_LISTED { ", and more" } else { "" };
    Ok(match binding.failed.len() {
        0 => writeln!(out, "  failed   none"),
        count => writeln!(out, "  failed   {count}: strand {}{more}", listed.join(", ")),
    }?)
}

/// A reference brings no relationship that leads out of its prim.
fn warn_of_relationships(curves: &Placed) {
    let data = curves.data.without(hair::TARGET);
    let part = |field: Field<Container>| Some((field.name().to_string(), data.source(field)?));
    let mut pending = Vec::from_iter([hair::HAIR, rig::RIG].into_iter().filter_map(part));
    while let Some((name, source)) = pending.pop() {
        let children = source.as_container().into_iter().flat_map(Container::iter);
        pending.extend(children.map(|(child, source)| (format!("{name}:{child}"), source)));
        let targets = source.get_at::<Array<Path>>(0.0).unwrap_or_default();
        if let Some(target) = targets.iter().find(|target| !target.starts_with(curves.path)) {
            terminal::note(format_args!(
                "warning: {}: {name} leads to {target}, which is not brought along; set it again",
                curves.path
            ));
        }
    }
}

fn warn(path: Path, binding: &Binding) {
    for warning in binding.warnings() {
        terminal::note(format_args!("warning: {path}: {warning}"));
    }
    if let Some((scale, degrees)) = binding.misfit.and_then(|misfit| misfit.remedy) {
        let scale = if scale == 1.0 { String::new() } else { format!(" --scale {scale}") };
        let turn = if degrees == 0.0 { String::new() } else { format!(" --rotate-x {degrees}") };
        terminal::note(format_args!("to fit it, bind again with{scale}{turn}"));
    }
}
