//! The anchor of each strand: as authored, or found on load.

use std::sync::Arc;

use glam::{DMat4, Vec2, Vec3};
use primrow_bridge::geometry::Content;
use primrow_groom::{Anchor, Strands};
use primrow_scene::schema::{hair, primvars};
use primrow_scene::{Array, Container, Path};

use super::error::Error;
use super::roots::{Fit, Roots};
use super::scalp::Scalp;
use super::{Target, held};
use crate::compare::{same, same_array};
use crate::contract::Build;
use crate::transforms;

/// The most roots that decide which surface a groom was styled on.
const SAMPLE: usize = 4096;

pub(super) struct Binding {
    pub source: Source,
    pub anchors: Array<Anchor>,
    pub roots: Roots,
    pub warnings: Vec<String>,
}

/// All that decides a binding.
pub(super) struct Source {
    starts: Content<u32>,
    scalps: Vec<Arc<Scalp>>,
    method: Method,
    follows_triangles: bool,
    /// On a refined target: the curves' points, and the way from them to its rest space.
    style: Option<(Content<Vec3>, DMat4)>,
}

enum Method {
    Authored(Authored),
    /// With the data of the curves, and then of each target.
    OnLoad {
        data: Vec<Container>,
        bind_transform: Box<DMat4>,
    },
}

/// The arrays of the schema, with an entry for each strand. The last two may be empty.
struct Authored {
    faces: Array<i32>,
    uvs: Array<Vec2>,
    targets: Array<i32>,
    subfaces: Array<i32>,
}

impl Source {
    pub fn read(
        is_authored: bool,
        targets: &[Target],
        held_points: Option<&Content<Vec3>>,
        bind_transform: DMat4,
        cx: &Build<'_>,
    ) -> Result<Self, Error> {
        let data = cx.prim.data;
        let method = if is_authored {
            Method::Authored(Authored {
                faces: data.get(hair::PRIM).unwrap_or_default(),
                uvs: data.get(hair::PARAMUV).unwrap_or_default(),
                targets: data.get(hair::TARGET_INDEX).unwrap_or_default(),
                subfaces: data.get(hair::SUBFACE).unwrap_or_default(),
            })
        } else {
            let meshes = (0..targets.len()).map(|index| Ok(cx.try_input(index)?.data.clone()));
            let data =
                [Ok(data.clone())].into_iter().chain(meshes).collect::<Result<_, Error>>()?;
            Method::OnLoad { data, bind_transform: Box::new(bind_transform) }
        };
        let starts = cx.prim.shape.curves().ok_or(Error::NotCurves)?.starts().clone();
        let scalps: Vec<_> = targets.iter().map(|target| target.scalp.clone()).collect();
        let is_refined = scalps.iter().any(|scalp| scalp.refinement.is_some());
        let points = held_points.or(cx.prim.shape.points()).filter(|_| is_refined);
        let style = points.map(|points| (points.clone(), bind_transform));
        let follows_triangles = data.get(hair::FOLLOW_TRIANGLES).unwrap_or(held_points.is_some());
        Ok(Self { starts, scalps, method, follows_triangles, style })
    }

    pub fn is_authored(&self) -> bool {
        matches!(self.method, Method::Authored(_))
    }

    /// Whether the groom was styled on the refined surface, since its roots are nearer that than
    /// the cage. If not, its strands have to move from one to the other.
    fn fits_refined(&self, anchors: &[Anchor]) -> bool {
        let Some((points, to_rest)) = &self.style else { return true };
        // How much nearer a root is to the refined surface than to the cage.
        let lead = |(&anchor, &start): (&Anchor, &u32)| {
            let scalp = self.scalps.get(anchor.target as usize)?;
            let root = to_rest.transform_point3(points.get(start as usize)?.as_dvec3());
            let coarse = scalp.cage.position(anchor)?;
            let fine = scalp.surface.position(scalp.on_surface(anchor)?)?;
            Some(root.distance(coarse.into()) - root.distance(fine.into()))
        };
        let sample = anchors.iter().zip(self.starts.iter()).step_by(anchors.len() / SAMPLE + 1);
        sample.filter_map(lead).sum::<f64>() > 0.0
    }

    pub fn is(&self, other: &Self) -> bool {
        use Method::OnLoad;
        let same_primvars = |(a, b): (&Container, &Container)| {
            same(a.source(primvars::PRIMVARS), b.source(primvars::PRIMVARS))
        };
        // The scalp stands for a target's points, which a program may move in every frame.
        let same_but_for_motion = |(a, b): (&Container, &Container)| {
            let still =
                |data: &Container| data.without(primvars::POINTS).without(primvars::NORMALS);
            a.is(b) || same_primvars((&still(a), &still(b)))
        };
        let mut styles = self.style.iter().zip(&other.style);
        self.starts == other.starts
            && self.follows_triangles == other.follows_triangles
            && styles.all(|(a, b)| a.0 == b.0 && transforms::is_close(a.1, b.1))
            && self.scalps.iter().map(Arc::as_ptr).eq(other.scalps.iter().map(Arc::as_ptr))
            && match (&self.method, &other.method) {
                (Method::Authored(a), Method::Authored(b)) => a.is(b),
                (OnLoad { data, bind_transform }, OnLoad { data: d, bind_transform: b }) => {
                    transforms::is_close(**bind_transform, **b)
                        && same_primvars((&data[0], &d[0]))
                        && data.iter().zip(d).skip(1).all(same_but_for_motion)
                }
                _ => false,
            }
    }
}

impl Binding {
    pub fn new(source: Source, cx: &mut Build<'_>) -> Result<Self, Error> {
        let count = source.starts.len() - 1;
        let (anchors, warnings) = match &source.method {
            Method::Authored(authored) => (authored.anchors(count)?, Vec::new()),
            Method::OnLoad { data, bind_transform } => {
                let found = on_load(data, **bind_transform, &source.scalps, cx)?;
                if found.anchors.len() != count {
                    return Err(Error::StrandCount { now: count, at_start: found.anchors.len() });
                }
                let warnings = found.warnings();
                (found.anchors, warnings)
            }
        };
        let Source { starts, scalps, .. } = &source;
        let fit = Fit {
            is_on_refined: source.fits_refined(&anchors),
            follows_triangles: source.follows_triangles,
        };
        let roots = Roots::new(starts, &anchors, scalps, fit, &cx.request.inputs)?;
        Ok(Self { source, anchors: anchors.into(), roots, warnings })
    }
}

impl Authored {
    fn is(&self, other: &Self) -> bool {
        same_array(&self.faces, &other.faces)
            && same_array(&self.uvs, &other.uvs)
            && same_array(&self.targets, &other.targets)
            && same_array(&self.subfaces, &other.subfaces)
    }

    fn anchors(&self, count: usize) -> Result<Vec<Anchor>, Error> {
        let Self { faces, uvs, targets, subfaces } = self;
        let optional = |values: &[i32]| if values.is_empty() { count } else { values.len() };
        let lengths = [
            ("prim", faces.len()),
            ("paramuv", uvs.len()),
            ("targetIndex", optional(targets)),
            ("subface", optional(subfaces)),
        ];
        if let Some((name, length)) = lengths.into_iter().find(|&(_, length)| length != count) {
            return Err(Error::Length { name, length, strands: count });
        }

        // A negative index becomes one that nothing has.
        let at =
            |values: &[i32], strand: usize| values.get(strand).map_or(0, |&value| value as u32);
        let anchor = |strand| Anchor {
            target: at(targets, strand),
            face: at(faces, strand),
            subface: at(subfaces, strand),
            uv: uvs[strand],
        };
        Ok((0..count).map(anchor).collect())
    }
}

fn on_load(
    data: &[Container],
    bind_transform: DMat4,
    scalps: &[Arc<Scalp>],
    cx: &mut Build<'_>,
) -> Result<primrow_groom::Binding, Error> {
    let offset = held::bind_offset(cx);
    let world = cx.transform(cx.request.inputs[0], Path::ROOT, offset);
    let target = |(scalp, data): (&Arc<Scalp>, &Container)| {
        primrow_groom::Target::new(scalp.cage.clone(), data.clone(), world)
    };
    let targets: Vec<_> = scalps.iter().zip(&data[1..]).map(target).collect();

    let strands = Strands::read(&data[0], offset)?;
    Ok(primrow_groom::bind(&strands, &data[0], world * bind_transform, &targets)?)
}
