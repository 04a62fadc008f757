//! Values that USD computes from one attribute or several.

mod motion;
mod pose;
mod transform;

use foldhash::HashSet;
use glam::DMat4;
use primrow_scene::{Array, Token, Value};

pub use motion::{InstanceArray, Motion};
pub use pose::{Joint, Pose, Rig};
pub use transform::{Transform, XformOp};

use super::{Signal, Spans};
use crate::datum::Datum;
use crate::names::NAMES;

#[derive(PartialEq)]
pub enum Formula {
    /// The time itself.
    Time,
    Attribute(Signal),
    /// From a `visibility` token to a flag.
    Visibility(Signal),
    Transform(Transform),
    /// The points of a gprim, or one array of a point instancer, that has velocities.
    Motion(std::sync::Arc<Motion>, InstanceArray),
    /// Which instances are shown, from their `protoIndices`, `ids` and `invisibleIds`, and from
    /// the ids that are never shown.
    Mask(Box<[Signal; 3]>, Vec<i64>),
    Pose(Box<Pose>),
}

impl Formula {
    pub fn signals(&self) -> impl Iterator<Item = &Signal> {
        let (signals, ops): (&[Signal], &[_]) = match self {
            Self::Time => (&[], &[]),
            Self::Attribute(signal) | Self::Visibility(signal) => {
                (std::slice::from_ref(signal), &[])
            }
            Self::Transform(transform) => (&[], &transform.0),
            Self::Motion(motion, _) => (&motion.signals, &[]),
            Self::Mask(signals, _) => (&signals[..], &[]),
            Self::Pose(pose) => (&pose.animation, &[]),
        };
        signals.iter().chain(ops.iter().map(|(_, signal)| signal))
    }

    /// Velocities move points on before the first sample and after the last.
    fn never_rests(&self) -> bool {
        matches!(self, Self::Time | Self::Motion(..))
    }

    pub fn varies(&self) -> bool {
        self.never_rests() || self.signals().any(Signal::varies)
    }

    pub fn changes(&self) -> Spans {
        Spans::new(match self.never_rests() {
            true => vec![(f64::NEG_INFINITY, f64::INFINITY)],
            false => self.signals().flat_map(Signal::changes).collect(),
        })
    }

    pub fn value(&self, time: f64) -> Option<Value> {
        match self {
            Self::Time => Some(time.into()),
            Self::Attribute(signal) => signal.at(time).into_owned().into_value(),
            Self::Visibility(signal) => {
                Some((signal.get::<Token>(time) != Some(NAMES.invisible)).into())
            }
            Self::Transform(transform) => Some(transform.at(time).into()),
            Self::Motion(motion, array) => motion.at(*array, time),
            Self::Mask(signals, inactive) => Some(mask(signals, inactive, time).into()),
            Self::Pose(pose) => Some(pose.skinning_transforms(time).into()),
        }
    }

    #[inline]
    pub fn matrix(&self, time: f64) -> Option<DMat4> {
        match self {
            Self::Transform(transform) => Some(transform.at(time)),
            Self::Attribute(signal) => signal.matrix(time),
            _ => None,
        }
    }
}

fn mask([indices, ids, invisible]: &[Signal; 3], inactive: &[i64], time: f64) -> Array<bool> {
    let longs = |signal: &Signal| match &*signal.held_at(time) {
        Datum::Longs(longs) => Some(longs.clone()),
        Datum::Value(Value::Ints(ints)) => Some(ints.iter().copied().map(i64::from).collect()),
        _ => None,
    };
    let hidden: HashSet<i64> =
        longs(invisible).unwrap_or_default().iter().chain(inactive).copied().collect();
    if hidden.is_empty() {
        return Array::default();
    }
    match longs(ids).filter(|ids| !ids.is_empty()) {
        Some(ids) => ids.iter().map(|id| !hidden.contains(id)).collect(),
        None => (0..indices.get::<Array<i32>>(time).unwrap_or_default().len() as i64)
            .map(|id| !hidden.contains(&id))
            .collect(),
    }
}
