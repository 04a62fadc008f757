//! One instancer's own data, checked.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, Quat, Vec3};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{instancer as fields, primvars, types};
use primrow_scene::{Array, Container, Path, Token};

use crate::Tint;
use crate::geometry::{constant_tint, elements};
use crate::managers::transforms::usable;

/// A point instancer, or a native instance: an instancer of one.
#[derive(Clone, Debug)]
pub struct Instancer {
    tint: Tint,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Native(Path),
    Points(Arc<Points>),
}

/// Each array has an element for every instance, or is empty.
#[derive(Debug)]
struct Points {
    prototypes: Array<Path>,
    indices: Array<i32>,
    ids: Array<i32>,
    mask: Array<bool>,
    transforms: Array<DMat4>,
    positions: Array<Vec3>,
    orientations: Array<Quat>,
    scales: Array<Vec3>,
    colors: Array<Vec3>,
    opacities: Array<f32>,
}

/// Why the instances of a point instancer are not drawn.
#[derive(Debug, thiserror::Error)]
pub(super) enum InstancerError {
    #[error("there are {0} protoIndices but no positions")]
    NoPositions(usize),
    #[error("protoIndices holds {index}, but there are {known} prototypes")]
    NoPrototype { index: i32, known: usize },
    #[error("{name} has {found} elements, but protoIndices has {count}")]
    Length { name: &'static str, found: usize, count: usize },
    #[error("{name}[{index}] is not finite")]
    NotFinite { name: &'static str, index: usize },
}

impl Instancer {
    /// The instancer that a prim is, if any; or why its instances can't be drawn.
    pub(super) fn read(kind: Token, data: &Container) -> Result<Option<Self>, InstancerError> {
        let kind = match data.get(fields::INSTANCE_OF) {
            Some(prototype) => Kind::Native(prototype),
            None if kind == types::POINT_INSTANCER => Kind::Points(Arc::new(Points::read(data)?)),
            None => return Ok(None),
        };
        Ok(Some(Self { tint: constant_tint(data), kind }))
    }

    pub(super) fn prototypes(&self) -> &[Path] {
        match &self.kind {
            Kind::Native(prototype) => std::slice::from_ref(prototype),
            Kind::Points(points) => &points.prototypes,
        }
    }

    pub(super) fn is_native(&self) -> bool {
        matches!(self.kind, Kind::Native(_))
    }

    /// The number of instances, masked or not.
    pub(super) fn len(&self) -> usize {
        match &self.kind {
            Kind::Native(_) => 1,
            Kind::Points(points) => points.indices.len(),
        }
    }

    /// Which of the prototypes an instance shows, unless it is masked.
    #[inline]
    pub(super) fn prototype_of(&self, instance: usize) -> Option<usize> {
        match &self.kind {
            Kind::Native(_) => Some(0),
            Kind::Points(points) => (points.mask.get(instance) != Some(&false))
                .then(|| points.indices[instance] as usize),
        }
    }

    /// What tells an instance from the others as time passes.
    pub(super) fn id_of(&self, instance: usize) -> u64 {
        let Kind::Points(points) = &self.kind else { return 0 };
        // Readers clamp an id that needs more than 32 bits, and so lose it.
        let id = points.ids.get(instance).filter(|id| ![i32::MIN, i32::MAX].contains(id));
        id.map_or(instance as u64, |&id| 1 << 32 | u64::from(id as u32))
    }

    /// The transform and tint of an instance, given the instancer's own transform.
    #[inline]
    pub(super) fn place(&self, instance: usize, own: &DAffine3) -> (DAffine3, Tint) {
        let Kind::Points(points) = &self.kind else { return (*own, self.tint) };
        let color = points.colors.get(instance).copied();
        let tint = Tint { color, opacity: points.opacities.get(instance).copied() };
        (*own * points.transform(instance), tint.or(self.tint))
    }
}

impl Points {
    fn read(data: &Container) -> Result<Self, InstancerError> {
        let indices = data.get(fields::PROTO_INDICES).unwrap_or_default();
        let count = indices.len();
        let points = Self {
            prototypes: data.get(fields::PROTOTYPES).unwrap_or_default(),
            ids: data.get(fields::IDS).filter(|ids| ids.len() == count).unwrap_or_default(),
            mask: column(data.get(fields::MASK), "mask", count, |_| true)?,
            transforms: column(data.get(fields::TRANSFORMS), "transforms", count, |&m| {
                usable(m).is_some()
            })?,
            positions: column(data.get(fields::POSITIONS), "positions", count, |v| v.is_finite())?,
            orientations: column(data.get(fields::ORIENTATIONS), "orientations", count, |q| {
                q.is_finite()
            })?,
            scales: column(data.get(fields::SCALES), "scales", count, |v| v.is_finite())?,
            colors: per_instance(data.container(primvars::DISPLAY_COLOR), count),
            opacities: per_instance(data.container(primvars::DISPLAY_OPACITY), count),
            indices,
        };

        if count > 0 && points.positions.is_empty() && points.transforms.is_empty() {
            return Err(InstancerError::NoPositions(count));
        }
        let known = points.prototypes.len();
        match points.indices.iter().find(|&&index| index as usize >= known) {
            Some(&index) => Err(InstancerError::NoPrototype { index, known }),
            None => Ok(points),
        }
    }

    #[inline]
    fn transform(&self, instance: usize) -> DAffine3 {
        if let Some(&matrix) = self.transforms.get(instance) {
            return DAffine3::from_mat4(matrix);
        }
        let scale = self.scales.get(instance).map_or(DVec3::ONE, |scale| scale.as_dvec3());
        // USD uses a quaternion as it is, unit or not.
        let rotation =
            self.orientations.get(instance).map_or(DQuat::IDENTITY, |rotation| rotation.as_dquat());
        DAffine3::from_scale_rotation_translation(
            scale,
            rotation,
            self.positions[instance].as_dvec3(),
        )
    }
}

fn column<T>(
    values: Option<Array<T>>,
    name: &'static str,
    count: usize,
    is_finite: impl Fn(&T) -> bool,
) -> Result<Array<T>, InstancerError> {
    let values = values.filter(|_| count > 0).unwrap_or_default();
    if !values.is_empty() && values.len() != count {
        return Err(InstancerError::Length { name, found: values.len(), count });
    }
    match values.iter().position(|value| !is_finite(value)) {
        Some(index) => Err(InstancerError::NotFinite { name, index }),
        None => Ok(values),
    }
}

fn per_instance<T: crate::geometry::Element>(
    primvar: Option<&Container>,
    count: usize,
) -> Array<T> {
    let varying = primvar.filter(|primvar| {
        primvar.get(primvars::INTERPOLATION).is_some_and(|name| name != primvars::CONSTANT)
    });
    let values = varying.and_then(|primvar| elements::<T>(PrimvarReader::new(primvar)).ok());
    values.filter(|values| values.len() >= count).unwrap_or_default()
}
