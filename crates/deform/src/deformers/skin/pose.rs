//! A skeleton at one time, as one prim sees it.

use glam::{DMat4, DVec3, DVec4, Vec3, Vec4};
use primrow_bridge::geometry::Content;
use primrow_scene::Array;
use primrow_scene::schema::skel;

use super::binding::{Binding, BlendShape};
use super::error::Error;
use crate::contract::{SkinBinding, SkinData};
use crate::transforms::{fits_single_precision, rows};

pub(super) struct Pose {
    pub shape_weights: Vec<f32>,
    /// From the prim's points to the output, short of `shift`, as the [`rows`] of each.
    pub joints: Content<[Vec4; 3]>,
    /// It is added once, whatever a point's weights add up to.
    pub shift: DVec3,
}

impl Pose {
    /// `to_space` leads from the skeleton's space to that of the output. The joints take the memory
    /// of `spare` ones, since freeing what another thread allocated is slow.
    pub fn read(
        binding: &Binding,
        SkinData { skeleton, prim }: &SkinData,
        to_space: DMat4,
        offset: f64,
        spare: Option<Content<[Vec4; 3]>>,
    ) -> Result<Self, Error> {
        let mut shape_weights = vec![0.0; binding.shape_count];
        let weights = skeleton.get_at(skel::BLEND_SHAPE_WEIGHTS, offset).unwrap_or_default();
        for blend_shape in &binding.blend_shapes {
            let weight = blend_shape.index.and_then(|index| weights.get(index));
            blend_shape.spread(weight.copied().unwrap_or(0.0), &mut shape_weights);
        }
        if !shape_weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::ShapeWeightNotFinite);
        }
        if !binding.has_joints() {
            return Ok(Self { shape_weights, joints: Content::new([]), shift: DVec3::ZERO });
        }

        let all = skeleton.get_at(skel::SKINNING_TRANSFORMS, offset).unwrap_or_default();
        let used = all.get(..binding.joint_count).ok_or_else(|| Error::UnknownJoint {
            joint: binding.joint_count - 1,
            count: all.len(),
        })?;
        let bind = prim.get_at(skel::GEOM_BIND_TRANSFORM, offset).unwrap_or_default();
        // A point's weights need not add up to 1, so the translation is kept out of the joints.
        let axes = DMat4 { w_axis: DVec4::W, ..to_space };
        // Most characters are bound where they stand, which spares two products for each joint.
        let is_identity = axes == DMat4::IDENTITY && bind == DMat4::IDENTITY;
        let to_rows = |&joint: &DMat4| rows(if is_identity { joint } else { axes * joint * bind });
        // Joint 0 moves nothing. It stands for a negative index.
        let posed = [DMat4::IDENTITY].iter().chain(used).map(to_rows);
        let mut joints = spare.map(|spare| spare.array().clone()).unwrap_or_default();
        match Array::get_mut(&mut joints).filter(|room| room.len() == used.len() + 1) {
            Some(room) => room.iter_mut().zip(posed).for_each(|(joint, rows)| *joint = rows),
            None => joints = posed.collect(),
        }
        // Zero times anything that isn't finite is NaN, which no sum loses.
        let poison: Vec4 = joints.iter().map(|&[x, y, z]| x * 0.0 + y * 0.0 + z * 0.0).sum();
        if !poison.is_finite() || !fits_single_precision(&to_space) {
            return Err(Error::TransformNotFinite);
        }
        Ok(Self { shape_weights, joints: Content::new(joints), shift: to_space.w_axis.truncate() })
    }

    /// Reads the current pose in place of this one, and says whether it differs.
    pub fn follow(
        self,
        binding: &Binding,
        data: &SkinData,
        to_space: DMat4,
    ) -> Result<(Self, bool), Error> {
        let Self { shape_weights, joints, shift } = self;
        let before = (&shape_weights, joints.id(), shift);
        let now = Self::read(binding, data, to_space, 0.0, Some(joints))?;
        let differs = before != (&now.shape_weights, now.joints.id(), now.shift);
        Ok((now, differs))
    }

    /// What `deform/skin.wgsl` does, in double precision.
    fn apply(&self, binding: &Binding, points: &[Vec3]) -> Array<Vec3> {
        let skin = |(index, point): (usize, &Vec3)| {
            let mut point = point.as_dvec3();
            if let Some(&[start, end]) = binding.offset_starts.get(index..index + 2) {
                for offset in &binding.offsets[start as usize..end as usize] {
                    let weight = self.shape_weights[offset.shape as usize];
                    point += offset.vector.as_dvec3() * f64::from(weight);
                }
            }
            if !binding.has_joints() {
                return point.as_vec3();
            }

            let first = index * binding.influence_stride as usize;
            let influences = binding.influences[first..][..binding.influence_count as usize].iter();
            let moved = influences.map(|each| {
                let joint = self.joints[each.joint as usize];
                let moved = joint.map(|row| row.as_dvec4().dot(point.extend(1.0)));
                DVec3::from_array(moved) * f64::from(each.weight)
            });
            (moved.sum::<DVec3>() + self.shift).as_vec3()
        };
        points.iter().enumerate().map(skin).collect()
    }
}

impl SkinBinding for Binding {
    fn skin(
        &self,
        points: &[Vec3],
        data: &SkinData,
        to_output: DMat4,
        offset: f64,
    ) -> Option<Array<Vec3>> {
        let pose = Pose::read(self, data, to_output, offset, None).ok()?;
        (points.len() == self.point_count as usize).then(|| pose.apply(self, points))
    }
}

impl BlendShape {
    /// Shares `weight` between the two nearest keys. Beyond the ends, the last two go on.
    fn spread(&self, weight: f32, shape_weights: &mut [f32]) {
        let upper = self.keys.partition_point(|key| key.0 <= weight).clamp(1, self.keys.len() - 1);
        let low = self.keys[upper - 1];
        let high = self.keys[upper];
        let along = (weight - low.0) / (high.0 - low.0);
        for (shape, share) in [(low.1, 1.0 - along), (high.1, along)] {
            if let Some(shape) = shape {
                shape_weights[shape as usize] = share;
            }
        }
    }
}
