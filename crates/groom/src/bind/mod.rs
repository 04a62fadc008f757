//! Finds the anchor of each strand.

mod misfit;
mod nearest;
mod root_uv;
mod skin_prim;

use std::fmt;

use glam::DMat4;
use primrow_scene::Container;
use rayon::prelude::*;

use crate::{Anchor, Error, Strands, Surface};
pub use misfit::Misfit;
use nearest::Nearest;

/// A mesh to bind to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// Its surface, in the pose that the groom fits.
    pub surface: Surface,
    /// The prim's data, for its texture coordinates.
    pub data: Container,
    /// From the surface's space to the world.
    pub world: DMat4,
}

impl Target {
    /// The mesh that has `data`, and whose `surface` stands at `world`.
    pub fn new(surface: Surface, data: Container, world: DMat4) -> Self {
        Self { surface, data, world }
    }
}

/// How anchors were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// From Houdini's `skinprim` and `skinprimuv`.
    SkinPrim,
    /// From Blender's `surface_uv_coordinate` or Unreal's `groom_root_uv`.
    RootUv,
    /// At the point of the targets that is nearest each root.
    Nearest,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SkinPrim => "skinprim",
            Self::RootUv => "root UV",
            Self::Nearest => "nearest point",
        })
    }
}

/// An anchor for each strand, and how well they fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// One for each strand. All are valid, those of failed strands too.
    pub anchors: Vec<Anchor>,
    /// How far each root stands from its anchor, in the world; zero for a strand with no root.
    pub root_distances: Vec<f32>,
    /// How the anchors were found.
    pub method: Method,
    /// The strands that the method could not bind, in order. They are bound by nearest point,
    /// or to the first face if they have no finite root.
    pub failed: Vec<u32>,
    /// A method that the groom has data for, but which does not fit these targets.
    pub rejected: Option<Method>,
    /// What is wrong, if the groom does not sit on its targets.
    pub misfit: Option<Misfit>,
    /// Whether the root UVs were read as `(u, 1 - v)`, since that is where the roots stand.
    pub is_v_inverted: bool,
    /// The distance that a tenth of the roots exceed, if it is suspiciously great.
    stray_distance: Option<f32>,
}

/// How far roots stand from their anchors.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Distances {
    /// Half of them are no farther than this.
    pub median: f32,
    /// The farthest.
    pub largest: f32,
}

impl Binding {
    /// A summary of the [`root_distances`](Self::root_distances).
    pub fn distances(&self) -> Distances {
        let largest = self.root_distances.iter().copied().fold(0.0, f32::max);
        Distances { median: median(self.root_distances.clone()), largest }
    }

    /// What the user should know, one line for each problem.
    pub fn warnings(&self) -> Vec<String> {
        let rejected = self.rejected.map(|method| {
            format!(
                "the groom's {method} data does not fit its target, so it is bound by nearest \
                 point; check that it was groomed on this mesh"
            )
        });
        let failed = self.failed.first().map(|first| {
            let count = self.failed.len();
            let total = self.anchors.len();
            let method = self.method;
            let outcome = match method {
                Method::Nearest => "they have no finite root; delete them",
                _ => "they follow the nearest point instead",
            };
            format!(
                "{count} of {total} strands, first strand {first}, could not be bound by \
                 {method}: {outcome}"
            )
        });
        let misfit = self.misfit.map(|misfit| misfit.to_string());
        let stray = self.stray_distance.map(|distance| {
            format!(
                "a tenth of the roots stand over {distance:.3} from the surface; check that the \
                 groom and its target are in the same pose, or bind them at another time"
            )
        });
        [misfit.or(stray), rejected, failed].into_iter().flatten().collect()
    }
}

/// Binds the strands of a curves prim, whose transform is `world`, by the best data that it has.
///
/// That is `skinprim`, else a root UV, else the nearest point. `curves` is the prim's data.
pub fn bind(
    strands: &Strands,
    curves: &Container,
    world: DMat4,
    targets: &[Target],
) -> Result<Binding, Error> {
    // Measuring from a target keeps single precision enough far from the origin.
    let origin = targets.first().ok_or(Error::NoArea)?.world.w_axis.truncate();
    let recentre = DMat4::from_translation(-origin);
    let strands = strands.transformed(recentre * world);
    let recentred = |target: &Target| target.surface.transformed(recentre * target.world);
    let surfaces: Vec<_> = targets.iter().map(recentred).collect();
    let nearest = Nearest::new(&surfaces)?;

    let by_skin_prim = || {
        let found = skin_prim::find(&strands, curves, &surfaces)?;
        Some(complete(&strands, &nearest, Method::SkinPrim, found))
    };
    let by_uv = || {
        let (found, is_v_inverted) = root_uv::find(&strands, curves, &surfaces, targets)?;
        Some(Binding { is_v_inverted, ..complete(&strands, &nearest, Method::RootUv, found) })
    };
    let Some(authored) = by_skin_prim().or_else(by_uv) else {
        return Ok(by_nearest_point(&strands, &nearest));
    };

    let mostly_failed = authored.failed.len() * 2 > strands.len();
    if authored.misfit.is_none() && !mostly_failed {
        return Ok(authored);
    }

    // Data made for another mesh, or another UV set, scatters the anchors though the groom fits.
    let fallback = by_nearest_point(&strands, &nearest);
    if fallback.misfit.is_none() || mostly_failed {
        return Ok(Binding { rejected: Some(authored.method), ..fallback });
    }
    Ok(authored)
}

/// Binds each strand to the point of `surfaces` that is nearest its root. All are in one space.
pub fn bind_nearest(strands: &Strands, surfaces: &[Surface]) -> Result<Binding, Error> {
    Ok(by_nearest_point(strands, &Nearest::new(surfaces)?))
}

fn by_nearest_point(strands: &Strands, nearest: &Nearest<'_>) -> Binding {
    let mut binding = complete(strands, nearest, Method::Nearest, vec![None; strands.len()]);
    binding.failed.retain(|&strand| strands.root(strand as usize).is_none());
    binding
}

/// Binds by nearest point the strands that `method` found no anchor for.
fn complete(
    strands: &Strands,
    nearest: &Nearest<'_>,
    method: Method,
    found: Vec<Option<Anchor>>,
) -> Binding {
    let measure = |(strand, anchor): (usize, &Option<Anchor>)| {
        anchor.map_or(0.0, |anchor| root_distance(strands, strand, nearest.surfaces, anchor))
    };
    let failed: Vec<_> = (0..found.len() as u32).filter(|&s| found[s as usize].is_none()).collect();
    let mut root_distances: Vec<_> = found.par_iter().enumerate().map(measure).collect();
    let any_anchor = nearest.any_anchor();
    let mut anchors: Vec<_> = found.into_iter().map(|found| found.unwrap_or(any_anchor)).collect();

    for (strand, anchor, distance) in nearest.find(strands, &failed) {
        anchors[strand as usize] = anchor;
        root_distances[strand as usize] = distance;
    }

    let misfit = Misfit::diagnose(strands, nearest, median(root_distances.clone()));
    let stray_distance = misfit::stray_distance(strands, &root_distances);
    Binding {
        anchors,
        root_distances,
        method,
        failed,
        rejected: None,
        misfit,
        is_v_inverted: false,
        stray_distance,
    }
}

fn root_distance(strands: &Strands, strand: usize, surfaces: &[Surface], anchor: Anchor) -> f32 {
    let ends = strands.root(strand).zip(surfaces[anchor.target as usize].position(anchor));
    ends.map_or(0.0, |(root, position)| root.distance(position))
}

/// Of several anchors that a strand's data could mean, the one nearest its root.
fn nearest_candidate(
    strands: &Strands,
    strand: usize,
    surfaces: &[Surface],
    candidates: impl IntoIterator<Item = Anchor>,
) -> Option<Anchor> {
    let distance = |&anchor: &Anchor| root_distance(strands, strand, surfaces, anchor);
    candidates.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn median(mut values: Vec<f32>) -> f32 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by(count / 2, f32::total_cmp).1,
    }
}
