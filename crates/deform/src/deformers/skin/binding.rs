//! What ties a prim's points to joints and blend shapes, checked and laid out by point.

use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::Vec3;
use parking_lot::Mutex;
use primrow_bridge::geometry::{Content, ContentId};
use primrow_scene::schema::skel;
use primrow_scene::{Array, Container, DataSource};

use super::error::{BlendShapeError, Error};
use crate::compare::{same, same_array};
use crate::shared::upload::Upload;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Influence {
    /// One more than the skeleton's joint; 0 is a joint that moves nothing.
    pub joint: u32,
    pub weight: f32,
}

/// How far one shape moves one point.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Offset {
    pub vector: Vec3,
    pub shape: u32,
}

/// A blend shape with its in-betweens.
pub(super) struct BlendShape {
    /// Its index among the animation's weights.
    pub index: Option<usize>,
    /// The weights at which shapes are reached, rising. At 0 there is no shape.
    pub keys: Vec<(f32, Option<u32>)>,
}

pub(super) struct Binding {
    source: Source,
    pub point_count: u32,
    pub influences: Upload<Influence>,
    /// The influences of each point, and from one point's to the next's: 0 if they are shared.
    pub influence_count: u32,
    pub influence_stride: u32,
    /// The joints that the skeleton must have.
    pub joint_count: usize,
    /// For each point, where its offsets start, and then where the last ends. Empty with no shapes.
    pub offset_starts: Upload<u32>,
    pub offsets: Upload<Offset>,
    pub blend_shapes: Vec<BlendShape>,
    pub shape_count: usize,
}

struct Source {
    indices: Array<i32>,
    weights: Array<f32>,
    influences: i64,
    shapes: Option<DataSource>,
}

impl Source {
    fn read(data: &Container) -> Self {
        Self {
            indices: data.get(skel::JOINT_INDICES).unwrap_or_default(),
            weights: data.get(skel::JOINT_WEIGHTS).unwrap_or_default(),
            influences: data.get(skel::INFLUENCES).unwrap_or(1),
            shapes: data.source(skel::BLEND_SHAPES).cloned(),
        }
    }

    /// The number of influences of each point, and their stride.
    fn layout(&self, points: u32) -> Result<(u32, u32), Error> {
        let indices = self.indices.len();
        let weights = self.weights.len();
        let each = self.influences;
        if indices != weights {
            return Err(Error::WeightCount { indices, weights });
        }
        if !self.weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::WeightNotFinite);
        }
        match indices as i64 {
            0 => Ok((0, 0)),
            all if all == each => Ok((each as u32, 0)),
            all if Some(all) == each.checked_mul(points.into()) => Ok((each as u32, each as u32)),
            _ => Err(Error::IndexCount { indices, each, points }),
        }
    }
}

/// Whether `data` may give another binding at another time.
pub(super) fn is_sampled(data: &Container) -> bool {
    [skel::JOINT_INDICES.locator(), skel::JOINT_WEIGHTS.locator(), skel::INFLUENCES.locator()]
        .into_iter()
        .any(|field| matches!(data.source(field), Some(DataSource::Sampled(_))))
}

/// The bindings in use, by their joints and weights. The characters of a crowd have a few between
/// them, and each is checked and uploaded once.
#[derive(Default)]
pub(super) struct Bindings(Mutex<HashMap<[ContentId; 2], Weak<Binding>>>);

impl Bindings {
    pub fn share(&self, data: &Container, point_count: u32) -> Result<Arc<Binding>, Error> {
        let Source { indices, weights, .. } = Source::read(data);
        let key = [Content::new(indices).id(), Content::new(weights).id()];
        // Links are built in parallel, so none holds the lock while it compares or reads.
        let known = self.0.lock().get(&key).and_then(Weak::upgrade);
        if let Some(known) = known.filter(|known| known.holds(data, point_count)) {
            return Ok(known);
        }

        let binding = Arc::new(Binding::read(data, point_count)?);
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|_, binding| binding.strong_count() > 0);
        }
        let rival = all.get(&key).and_then(Weak::upgrade);
        if let Some(rival) = rival.filter(|rival| rival.holds(data, point_count)) {
            return Ok(rival);
        }
        all.insert(key, Arc::downgrade(&binding));
        Ok(binding)
    }

    /// Forgets all, along with their arrays on the device.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Binding {
    fn read(data: &Container, point_count: u32) -> Result<Self, Error> {
        let source = Source::read(data);
        let (influence_count, influence_stride) = source.layout(point_count)?;
        let influence = |(&joint, &weight): (&i32, &f32)| Influence {
            joint: u32::try_from(joint).map_or(0, |joint| joint + 1),
            weight,
        };
        let influences: Array<_> =
            source.indices.iter().zip(&*source.weights).map(influence).collect();

        let mut shapes = Shapes { point_count, offsets: Vec::new(), count: 0 };
        let authored = data.get(skel::BLEND_SHAPES).unwrap_or_default();
        let blend_shape = |(index, shape)| {
            shapes.add_blend_shape(shape).map_err(|cause| Error::BlendShape(index, cause))
        };
        let blend_shapes =
            authored.iter().enumerate().map(blend_shape).collect::<Result<_, _>>()?;
        let shape_count = shapes.count as usize;
        let (offset_starts, offsets) = shapes.by_point();

        Ok(Self {
            source,
            point_count,
            joint_count: influences.iter().map(|each| each.joint).max().unwrap_or(0) as usize,
            influences: Upload::new(influences),
            influence_count,
            influence_stride,
            offset_starts: Upload::new(offset_starts),
            offsets: Upload::new(offsets),
            blend_shapes,
            shape_count,
        })
    }

    /// Whether reading `data` would give this binding.
    pub fn holds(&self, data: &Container, point_count: u32) -> bool {
        let old = &self.source;
        let new = Source::read(data);
        (self.point_count, old.influences) == (point_count, new.influences)
            && same_array(&old.indices, &new.indices)
            && same_array(&old.weights, &new.weights)
            && same(old.shapes.as_ref(), new.shapes.as_ref())
    }

    pub fn has_joints(&self) -> bool {
        self.influence_count > 0
    }
}

/// The offsets of all shapes so far, each with its point.
struct Shapes {
    point_count: u32,
    offsets: Vec<(u32, Offset)>,
    count: u32,
}

impl Shapes {
    fn add_blend_shape(&mut self, shape: &Container) -> Result<BlendShape, BlendShapeError> {
        let points = shape.get(skel::POINT_INDICES).unwrap_or_default();
        if let Some(&point) = points.iter().find(|&&point| point as u32 >= self.point_count) {
            return Err(BlendShapeError::UnknownPoint { point, count: self.point_count });
        }

        let mut keys = vec![(0.0, None), (1.0, Some(self.add(shape, &points)?))];
        for inbetween in shape.get(skel::INBETWEENS).unwrap_or_default() {
            let is_new = |weight: &f32| keys.iter().all(|key| (key.0 - weight).abs() > 1e-6);
            if let Some(weight) = inbetween.get(skel::WEIGHT).filter(|w| w.is_finite() && is_new(w))
            {
                keys.push((weight, Some(self.add(&inbetween, &points)?)));
            }
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(BlendShape { index: shape.get(skel::CHANNEL).and_then(|i| i.try_into().ok()), keys })
    }

    fn add(&mut self, shape: &Container, points: &[i32]) -> Result<u32, BlendShapeError> {
        let vectors = shape.get(skel::OFFSETS).unwrap_or_default();
        let expected = if points.is_empty() { self.point_count as usize } else { points.len() };
        if !vectors.is_empty() && vectors.len() != expected {
            return Err(BlendShapeError::OffsetCount { offsets: vectors.len(), points: expected });
        }
        if !vectors.iter().all(|vector| vector.is_finite()) {
            return Err(BlendShapeError::NotFinite);
        }

        let shape = self.count;
        self.count += 1;
        for (index, &vector) in vectors.iter().enumerate().filter(|(_, v)| **v != Vec3::ZERO) {
            let point = points.get(index).map_or(index as u32, |&point| point as u32);
            self.offsets.push((point, Offset { vector, shape }));
        }
        Ok(shape)
    }

    fn by_point(mut self) -> (Vec<u32>, Vec<Offset>) {
        if self.offsets.is_empty() {
            return Default::default();
        }
        self.offsets.sort_by_key(|entry| entry.0);
        let start = |point| self.offsets.partition_point(|entry| entry.0 < point) as u32;
        let starts = (0..=self.point_count).map(start).collect();
        (starts, self.offsets.into_iter().map(|entry| entry.1).collect())
    }
}
