//! A skeleton's pose.

use glam::{DMat4, DQuat, Quat, Vec3};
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
        for ((parent, channel), rest) in
            self.parents.iter().zip(&self.channels).zip(self.rest.iter())
        {
            let local = animated
                .as_ref()
                .zip(*channel)
                .map_or(*rest, |(animated, channel)| animated[channel]);
            joints.push(parent.map_or(local, |parent| joints[parent] * local));
        }
        joints
            .iter()
            .zip(&self.inverse_bind)
            .map(|(joint, inverse_bind)| *joint * *inverse_bind)
            .collect()
    }

    /// As in USD, an animation moves no joint unless it has all three arrays, whole.
    pub fn animated(&self, time: f64) -> Option<Vec<DMat4>> {
        let [translations, rotations, scales] = &self.animation;
        let translations: Array<Vec3> = translations.get(time)?;
        let rotations: Array<Quat> = rotations.get(time)?;
        let scales: Array<Vec3> = scales.get(time)?;

        let local = |channel: usize| {
            let rotation = rotation_matrix(rotations[channel].as_dquat());
            DMat4::from_translation(translations[channel].into())
                * rotation
                * DMat4::from_diagonal(scales[channel].as_dvec3().extend(1.0))
        };
        let is_whole =
            [translations.len(), rotations.len(), scales.len()] == [self.channel_count; 3];
        is_whole.then(|| (0..self.channel_count).map(local).collect())
    }
}

/// USD does not normalise first, and a file's rounding shows through a long chain of joints.
fn rotation_matrix(turn: DQuat) -> DMat4 {
    let length_squared = turn.length_squared();
    if length_squared == 0.0 || !length_squared.is_finite() {
        return DMat4::IDENTITY;
    }
    DMat4::IDENTITY + (DMat4::from_quat(turn.normalize()) - DMat4::IDENTITY) * length_squared
}
