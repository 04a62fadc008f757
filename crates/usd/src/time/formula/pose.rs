//! A skeleton's pose.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DMat4, DQuat, Quat, Vec3};
use primrow_scene::{Array, Value};

use crate::datum::Datum;
use crate::time::Signal;

/// A skeleton, and how an animation's arrays drive it. The characters of a crowd share one, which
/// so stays in the processor's cache.
#[derive(PartialEq)]
pub struct Rig {
    /// Parents come before their children.
    pub joints: Vec<Joint>,
    pub channel_count: usize,
}

#[derive(PartialEq)]
pub struct Joint {
    pub parent: Option<usize>,
    /// Its place in the animation's arrays, if it is animated.
    pub channel: Option<usize>,
    /// Relative to the parent.
    pub rest: DAffine3,
    pub inverse_bind: DAffine3,
}

#[derive(PartialEq)]
pub struct Pose {
    pub rig: Arc<Rig>,
    /// Translations, rotations and scales.
    pub animation: [Signal; 3],
}

impl Pose {
    pub fn skinning_transforms(&self, time: f64) -> Array<DMat4> {
        // Borrowed, since threads that count references to one cycle's arrays wait for each other.
        let arrays = self.animation.each_ref().map(|signal| signal.at(time));
        let channels = Channels::of(&arrays).filter(|it| it.are_whole(self.rig.channel_count));
        let mut posed: Vec<DAffine3> = Vec::with_capacity(self.rig.joints.len());
        let pose = |joint: &Joint| {
            let channel = channels.as_ref().zip(joint.channel);
            let local = channel.map_or(joint.rest, |(channels, index)| channels.local(index));
            let transform = joint.parent.map_or(local, |parent| posed[parent] * local);
            posed.push(transform);
            DMat4::from(transform * joint.inverse_bind)
        };
        self.rig.joints.iter().map(pose).collect()
    }
}

/// An animation at one time. As in USD, it moves no joint unless it has all three arrays, whole.
struct Channels<'a> {
    translations: &'a [Vec3],
    rotations: &'a [Quat],
    scales: &'a [Vec3],
}

impl<'a> Channels<'a> {
    fn of(arrays: &'a [Cow<'_, Datum>; 3]) -> Option<Self> {
        use {Datum::Value as Any, Value::Quats, Value::Vec3s};
        match arrays.each_ref().map(|array| &**array) {
            [Any(Vec3s(translations)), Any(Quats(rotations)), Any(Vec3s(scales))] => {
                Some(Self { translations, rotations, scales })
            }
            _ => None,
        }
    }

    fn are_whole(&self, count: usize) -> bool {
        [self.translations.len(), self.rotations.len(), self.scales.len()] == [count; 3]
    }

    #[inline]
    fn local(&self, channel: usize) -> DAffine3 {
        // USD does not normalise first, and a file's rounding shows through a long chain.
        let rotation = Some(self.rotations[channel]).filter(|rotation| rotation.is_finite());
        let axes = DMat3::from_quat(rotation.map_or(DQuat::IDENTITY, Quat::as_dquat));
        let scaled = axes.mul_diagonal_scale(self.scales[channel].as_dvec3());
        DAffine3::from_mat3_translation(scaled, self.translations[channel].into())
    }
}
