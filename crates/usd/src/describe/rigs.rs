//! The joints of skeletons, worked out once for all that have the same arrays.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DMat4};
use primrow_scene::{Array, Token};

use crate::compose::PrimView;
use crate::time::{Joint, Rig};

#[derive(Debug, thiserror::Error)]
pub enum SkeletonError {
    #[error("the joint {0} comes before its parent")]
    JointOrder(Token),
    #[error("there are {found} {name} for {needed} joints")]
    Count { name: &'static str, found: usize, needed: usize },
}

struct Arrays {
    joints: Array<Token>,
    animated: Array<Token>,
    rest: Array<DMat4>,
    bind: Array<DMat4>,
}

/// By the addresses of their arrays, which are held so that no others can take those.
#[derive(Default)]
pub struct Rigs(HashMap<[usize; 4], (Arrays, Arc<Rig>)>);

impl Rigs {
    pub fn of(
        &mut self,
        skeleton: &PrimView<'_>,
        animation: Option<&PrimView<'_>>,
    ) -> Result<Arc<Rig>, SkeletonError> {
        let arrays = Arrays {
            joints: skeleton.uniform("joints").unwrap_or_default(),
            animated: animation.and_then(|it| it.uniform("joints")).unwrap_or_default(),
            rest: skeleton.uniform("restTransforms").unwrap_or_default(),
            bind: skeleton.uniform("bindTransforms").unwrap_or_default(),
        };
        let Arrays { joints, animated, rest, bind } = &arrays;
        let key = [address(joints), address(animated), address(rest), address(bind)];
        if let Some((_, rig)) = self.0.get(&key) {
            return Ok(rig.clone());
        }
        let rig = Arc::new(rig(&arrays)?);
        self.0.insert(key, (arrays, rig.clone()));
        Ok(rig)
    }
}

fn address<T>(array: &[T]) -> usize {
    if array.is_empty() { 0 } else { array.as_ptr().addr() }
}

fn rig(Arrays { joints, animated, rest, bind }: &Arrays) -> Result<Rig, SkeletonError> {
    let places: HashMap<&str, usize> = joints.iter().map(|joint| joint.as_str()).zip(0..).collect();
    let parent = |joint: &Token| {
        let path = joint.as_str();
        path.rmatch_indices('/').find_map(|(end, _)| places.get(&path[..end]).copied())
    };
    let parents: Vec<Option<usize>> = joints.iter().map(parent).collect();
    if let Some(joint) = (0..joints.len()).find(|&joint| parents[joint] > Some(joint)) {
        return Err(SkeletonError::JointOrder(joints[joint]));
    }

    let channels = places_in(joints, animated);
    let needed = joints.len();
    let has_rest = rest.len() == needed;
    if !has_rest && channels.iter().any(Option::is_none) {
        return Err(SkeletonError::Count { name: "restTransforms", found: rest.len(), needed });
    }
    if bind.len() != needed {
        return Err(SkeletonError::Count { name: "bindTransforms", found: bind.len(), needed });
    }

    let inverse =
        |bind: DMat4| if bind.determinant() == 0.0 { DMat4::IDENTITY } else { bind.inverse() };
    let joint = |index: usize| Joint {
        parent: parents[index],
        channel: channels[index],
        rest: if has_rest { DAffine3::from_mat4(rest[index]) } else { DAffine3::IDENTITY },
        inverse_bind: DAffine3::from_mat4(inverse(bind[index])),
    };
    Ok(Rig { joints: (0..needed).map(joint).collect(), channel_count: animated.len() })
}

/// The place of each of `names` in `order`.
pub fn places_in(names: &[Token], order: &[Token]) -> Vec<Option<usize>> {
    let places: HashMap<Token, usize> = order.iter().copied().zip(0..).collect();
    names.iter().map(|name| places.get(name).copied()).collect()
}
