//! A skeleton's pose.

use glam::{DMat3, DMat4, DQuat, Quat, Vec3};
use primrow_scene::Array;

use crate::time::Signal;

/// Every list but `animation` has one item for each joint.
#[derive(PartialEq)]
pub struct Pose {
    /// Each is earlier in the list than its child.
    pub parents: Vec<Option<usize>>,
    /// Relative to the parent.
    pub rest: Array<DMat4>,
    pub inverse_bind: Vec<DMat4>,
    /// The joint's place in the animation's arrays, if it is animated.
    pub channels: Vec<Option<usize>>,
    pub channel_count: usize,
    /// Translations, rotations and scales.
    pub animation: [Signal; 3],
}

impl Pose {
    pub fn skinning_transforms(&self, time: f64) -> Array<DMat4> {
        let animated = self.animated(time);
        let mut joints: Vec<DMat4> = Vec::with_capacity(self.parents.len());
        for (joint, parent) in self.parents.iter().enumerate() {
            let channel = animated.as_ref().zip(self.channels[joint]);
            let local = channel.map_or_else(|| self.rest[joint], |(local, index)| local(index));
            joints.push(parent.map_or(local, |parent| joints[parent] * local));
        }
        let pairs = joints.iter().zip(&self.inverse_bind);
        pairs.map(|(joint, inverse_bind)| *joint * *inverse_bind).collect()
    }

    /// The local transform of each channel. As in USD, an animation moves no joint unless it has
    /// all three arrays, whole.
    fn animated(&self, time: f64) -> Option<impl Fn(usize) -> DMat4> {
        let [translations, rotations, scales] = &self.animation;
        let translations: Array<Vec3> = translations.get(time)?;
        let rotations: Array<Quat> = rotations.get(time)?;
        let scales: Array<Vec3> = scales.get(time)?;
        let lengths = [translations.len(), rotations.len(), scales.len()];
        (lengths == [self.channel_count; 3]).then_some(move |channel: usize| {
            // USD does not normalise first, and a file's rounding shows through a long chain.
            let rotation = Some(rotations[channel]).filter(|rotation| rotation.is_finite());
            let axes = DMat3::from_quat(rotation.map_or(DQuat::IDENTITY, Quat::as_dquat));
            let scaled = axes.mul_diagonal_scale(scales[channel].as_dvec3());
            DMat4::from_mat3_translation(scaled, translations[channel].into())
        })
    }
}
