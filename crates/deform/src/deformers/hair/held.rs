//! Curves whose own animation already follows their targets.
//!
//! Blender exports the hair of a rigged character as it stands in each frame. Binding such curves
//! and playing them too would deform them twice, so they are held as they are when they are bound.

use glam::Vec3;
use primrow_bridge::geometry::{Bounds, Content};
use primrow_scene::schema::{globals, hair, primvars};
use primrow_scene::{Array, DataSource, Path};

use crate::contract::Build;
use crate::shared::upload::Upload;

/// The samples that are looked at for moving roots, spread evenly over all.
const PROBES: usize = 8;

/// A root that moves by this share of the groom's size has moved by more than rounding.
const STILL: f32 = 1e-4;

/// What is known of a groom's animated points.
pub(super) struct Held {
    source: DataSource,
    time: Option<f64>,
    /// The points when they are bound; none if their animation is left to play.
    pub points: Option<(Content<Vec3>, Upload<Vec3>)>,
}

/// The time at which a groom with no binding is bound, less the current time.
pub(super) fn bind_offset(cx: &Build<'_>) -> f64 {
    let now = || cx.scene.prim(Path::ROOT)?.data.get(globals::TIME);
    bind_time(cx).map_or(cx.start_offset(), |time| time - now().unwrap_or(0.0))
}

pub(super) fn bind_time(cx: &Build<'_>) -> Option<f64> {
    cx.prim.data.get(hair::BIND_TIME).filter(|time| time.abs() < 1e15)
}

impl Held {
    /// None unless the points are animated. Those whose roots stand still are animated in rest
    /// space, and go on playing unless `hairProc:bindTime` is authored.
    pub fn read(previous: Option<Self>, cx: &Build<'_>) -> Option<Self> {
        let source = cx.prim.data.source(primvars::POINTS);
        let source = source.filter(|it| matches!(it, DataSource::Sampled(_)))?;
        let time = bind_time(cx);
        let count = cx.prim.shape.point_count() as usize;
        let fits = |old: &Self| old.points.as_ref().is_none_or(|it| it.0.len() == count);
        if let Some(old) = previous.filter(|old| old.source == *source && old.time == time)
            && fits(&old)
        {
            return Some(old);
        }

        let starts = cx.prim.shape.curves()?.starts();
        let points: Array<Vec3> = source.get_at(bind_offset(cx))?;
        let is_usable = points.len() == count && points.iter().all(|point| point.is_finite());
        let is_held = is_usable && (time.is_some() || roots_move(source, &points, starts));
        let points = is_held.then(|| (Content::new(points.clone()), Upload::new(points)));
        Some(Self { source: source.clone(), time, points })
    }
}

fn roots_move(source: &DataSource, bound: &[Vec3], starts: &[u32]) -> bool {
    let size = Bounds::of(bound).map_or(0.0, |it| it.min.distance(it.max));
    let offsets = source.sample_offsets(-1e9..=1e9);
    let probes = offsets.iter().rev().step_by(offsets.len().div_ceil(PROBES).max(1));
    probes.filter_map(|&offset| source.get_at::<Array<Vec3>>(offset)).any(|points| {
        let pair = |&root: &u32| bound.get(root as usize).zip(points.get(root as usize));
        starts.iter().filter_map(pair).any(|(a, b)| a.distance(*b) > STILL * size)
    })
}
