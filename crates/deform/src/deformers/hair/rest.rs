//! Where a target's points at rest come from.

use std::ops::Range;

use glam::{DMat4, Vec3};
use primrow_scene::schema::{hair, primvars, skel};
use primrow_scene::{Array, DataSource, Value};

use super::held;
use crate::compare::{is_animated, same, same_container};
use crate::contract::{Build, Skin, Upstream};
use crate::transforms;

/// All that decides a target's points at rest. It is quick to compare, unlike the points.
#[derive(Clone)]
pub(super) struct Rest {
    /// What to call the points in a message.
    pub name: &'static str,
    points: Option<DataSource>,
    /// The part of them that is this target's, if they are those of several.
    part: Option<Range<usize>>,
    /// The time code at which they are read, if not the start.
    time: Option<f64>,
    pose: Option<RestPose>,
    /// From the target's space to that of the points at rest.
    pub alignment: DMat4,
}

impl Rest {
    /// The rest of an authored binding.
    pub fn authored(index: usize, target: &Upstream<'_>, cx: &Build<'_>) -> Self {
        let all = cx.prim.data.get(hair::RESTS).filter(|all| !all.is_empty());
        let count = |index| cx.try_input(index).map_or(0, |it| it.authored.point_count() as usize);
        let part = all.as_ref().map(|all| {
            let start = (0..index).map(count).sum();
            // The last target takes what is left, so that an array of the wrong length is noticed.
            let is_last = index + 1 == cx.request.inputs.len();
            start..if is_last { all.len() } else { start + count(index) }
        });
        let own = cx.prim.data.get(hair::REST).filter(|_| cx.request.inputs.len() == 1);
        let named = |name, points: Option<Array<Vec3>>| {
            Some((name, Some(Value::Vec3s(points.filter(|points| !points.is_empty())?).into())))
        };
        let (name, points) = named("its part of hairProc:rests", all)
            .or_else(|| named("hairProc:rest", own))
            .or_else(|| named("primvars:rest", target.data.get(hair::TARGET_REST)))
            .unwrap_or_else(|| ("the start time", target.data.source(primvars::POINTS).cloned()));
        Self { name, points, part, time: None, pose: None, alignment: DMat4::IDENTITY }
    }

    /// The target as it stands at the time of binding, in the first target's space, which is what a
    /// groom with no binding is taken to fit.
    pub fn on_load(target: &Upstream<'_>, cx: &mut Build<'_>) -> Self {
        let time = held::bind_time(cx);
        let offset = held::bind_offset(cx);
        Self {
            name: if time.is_some() { "hairProc:bindTime" } else { "the start time" },
            points: target.data.source(primvars::POINTS).cloned(),
            part: None,
            time,
            pose: target.skin().map(|skin| {
                let to_target = cx.transform(skin.skeleton, target.path, offset);
                RestPose { skin, to_target, is_applied: true }
            }),
            alignment: cx.transform(target.path, cx.request.inputs[0], offset),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        let same_pose = match (&self.pose, &other.pose) {
            (Some(a), Some(b)) => a.is(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_pose
            && (&self.part, self.time) == (&other.part, other.time)
            && transforms::is_close(self.alignment, other.alignment)
            && same(self.points.as_ref(), other.points.as_ref())
    }

    /// Whether both are bound at one time, to a skin with the same weights or to none.
    pub fn has_rig_of(&self, other: &Self) -> bool {
        let weights = |it: &RestPose| it.skin.data.prim.without(skel::SKELETON);
        self.time == other.time
            && match (&self.pose, &other.pose) {
                (Some(a), Some(b)) => same_container(&weights(a), &weights(b)),
                (a, b) => a.is_none() && b.is_none(),
            }
    }

    pub fn is_finite(&self) -> bool {
        transforms::inverse(self.alignment).is_finite()
            && self.pose.as_ref().is_none_or(|pose| pose.to_target.is_finite())
    }

    /// Whether the target has joints or blend shapes with no time samples.
    pub fn is_posed_by_edits(&self) -> bool {
        let pose = self.pose.as_ref().and_then(|pose| pose.skin.data.skeleton.source(skel::POSE));
        pose.is_some_and(|pose| !is_animated(pose))
    }

    /// Takes edits of the skeleton's pose since `earlier` as motion, which leaves the rest as it was.
    pub fn keep_joints_of(&mut self, earlier: &Self) {
        let is_edited = self.is_posed_by_edits();
        if let (Some(pose), Some(earlier), true) = (&mut self.pose, &earlier.pose, is_edited) {
            pose.skin.data.skeleton = earlier.skin.data.skeleton.clone();
            pose.is_applied = earlier.is_applied;
        }
    }

    /// This rest without a pose that was set by edits.
    pub fn unposed(&self) -> Self {
        let is_applied = !self.is_posed_by_edits();
        Self { pose: self.pose.clone().map(|pose| RestPose { is_applied, ..pose }), ..self.clone() }
    }

    /// The points, in the target's own space.
    pub fn points(&self, offset: f64) -> Array<Vec3> {
        let points = self.points.as_ref().and_then(|source| source.get_at(offset));
        let points: Array<Vec3> = points.unwrap_or_default();
        if let Some(part) = self.part.clone() {
            return points.get(part).unwrap_or_default().into();
        }
        let pose = self.pose.as_ref().filter(|pose| pose.is_applied);
        pose.and_then(|pose| pose.apply(&points, offset)).unwrap_or(points)
    }
}

/// All that decides a target's skinned points at rest.
#[derive(Clone)]
struct RestPose {
    skin: Skin,
    /// From the skeleton's space to the target's.
    to_target: DMat4,
    /// False if the groom fits the target as that was modelled.
    is_applied: bool,
}

impl RestPose {
    fn is(&self, other: &Self) -> bool {
        self.is_applied == other.is_applied
            && same_container(&self.skin.data.skeleton, &other.skin.data.skeleton)
            && same_container(&self.skin.data.prim, &other.skin.data.prim)
            && transforms::is_close(self.to_target, other.to_target)
    }

    fn apply(&self, points: &[Vec3], offset: f64) -> Option<Array<Vec3>> {
        self.skin.binding.skin(points, &self.skin.data, self.to_target, offset)
    }
}
