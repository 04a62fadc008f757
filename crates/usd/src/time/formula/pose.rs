//! A skeleton's pose.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DMat4, DQuat, Quat, Vec3};
use primrow_scene::Array;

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
        let animated = self.animated(time);
        let mut posed: Vec<DAffine3> = Vec::with_capacity(self.rig.joints.len());
        let pose = |joint: &Joint| {
            let channel = animated.as_ref().zip(joint.channel);
            let local = channel.map_or(joint.rest, |(local, index)| local(index));
            let transform = joint.parent.map_or(local, |parent| posed[parent] * local);
            posed.push(transform);
            DMat4::from(transform * joint.inverse_bind)
        };
        self.rig.joints.iter().map(pose).collect()
    }

    /// The local transform of each channel. As in USD, an animation moves no joint unless it has
    /// all three arrays, whole.
    fn animated(&self, time: f64) -> Option<impl Fn(usize) -> DAffine3> {
        let [translations, rotations, scales] = &self.animation;
        let translations: Array<Vec3> = translations.get(time)?;
        let rotations: Array<Quat> = rotations.get(time)?;
        let scales: Array<Vec3> = scales.get(time)?;
        let lengths = [translations.len(), rotations.len(), scales.len()];
        (lengths == [self.rig.channel_count; 3]).then_some(move |channel: usize| {
            // USD does not normalise first, and a file's rounding shows through a long chain.
            let rotation = Some(rotations[channel]).filter(|rotation| rotation.is_finite());
            let axes = DMat3::from_quat(rotation.map_or(DQuat::IDENTITY, Quat::as_dquat));
            let scaled = axes.mul_diagonal_scale(scales[channel].as_dvec3());
            DAffine3::from_mat3_translation(scaled, translations[channel].into())
        })
    }
}
