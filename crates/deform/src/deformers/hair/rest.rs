//! Where a target's points at rest come from.

use glam::{DMat4, Vec3};
use primrow_scene::schema::{hair, primvars};
use primrow_scene::{Array, DataSource, Value};

use crate::compare::{same, same_container};
use crate::contract::{Build, Skin, Upstream};
use crate::transforms;

/// All that decides a target's points at rest. It is quick to compare, unlike the points.
#[derive(Clone)]
pub(super) struct Rest {
    /// What to call the points in a message.
    pub name: &'static str,
    /// They are read at the start time.
    points: Option<DataSource>,
    pose: Option<StartPose>,
    /// From the target's space to that of the points at rest.
    pub alignment: DMat4,
}

impl Rest {
    /// The rest of an authored binding.
    pub fn authored(target: &Upstream<'_>, cx: &Build<'_>) -> Self {
        let own = cx.prim.data.get(hair::REST).filter(|_| cx.request.inputs.len() == 1);
        let named = |name, points: Option<Array<Vec3>>| {
            Some((name, Some(Value::Vec3s(points.filter(|points| !points.is_empty())?).into())))
        };
        let (name, points) = named("hairProc:rest", own)
            .or_else(|| named("primvars:rest", target.data.get(hair::TARGET_REST)))
            .unwrap_or_else(|| ("the start time", target.data.source(primvars::POINTS).cloned()));
        Self { name, points, pose: None, alignment: DMat4::IDENTITY }
    }

    /// The target as it stands at the start time, in the first target's space, which is what a
    /// groom with no binding is taken to fit.
    pub fn at_start(target: &Upstream<'_>, cx: &mut Build<'_>) -> Self {
        Self {
            name: "the start time",
            points: target.data.source(primvars::POINTS).cloned(),
            pose: target.skin().map(|skin| {
                let to_target = cx.transform(skin.skeleton, target.path, cx.start_offset());
                StartPose { skin, to_target }
            }),
            alignment: cx.transform(target.path, cx.request.inputs[0], cx.start_offset()),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        let same_pose = match (&self.pose, &other.pose) {
            (Some(a), Some(b)) => a.is(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_pose
            && transforms::is_close(self.alignment, other.alignment)
            && same(self.points.as_ref(), other.points.as_ref())
    }

    /// The points, in the target's own space.
    pub fn points(&self, start_offset: f64) -> Array<Vec3> {
        let points = self.points.as_ref().and_then(|source| source.get_at(start_offset));
        let points: Array<Vec3> = points.unwrap_or_default();
        self.pose.as_ref().and_then(|pose| pose.apply(&points, start_offset)).unwrap_or(points)
    }
}

/// All that decides a target's skinned points at the start time.
#[derive(Clone)]
struct StartPose {
    skin: Skin,
    /// From the skeleton's space to the target's.
    to_target: DMat4,
}

impl StartPose {
    fn is(&self, other: &Self) -> bool {
        same_container(&self.skin.data.skeleton, &other.skin.data.skeleton)
            && same_container(&self.skin.data.prim, &other.skin.data.prim)
            && transforms::is_close(self.to_target, other.to_target)
    }

    fn apply(&self, points: &[Vec3], start_offset: f64) -> Option<Array<Vec3>> {
        self.skin.binding.skin(points, &self.skin.data, self.to_target, start_offset)
    }
}
