//! What hair stays out of.

use std::sync::Arc;

use glam::{DMat4, DVec3, DVec4};
use primrow_scene::schema::{hair, shape, sim, types};
use primrow_scene::{Container, Path, Token};

use super::distance_field::{DistanceField, DistanceFields};
use crate::contract::{Build, InputError, Run};
use crate::transforms;

/// Each costs every point of every guide a test in every step.
const MAX_OBSTACLES: usize = 32;

/// A prim to stay out of.
pub(super) struct Collider {
    /// Its index among the link's inputs.
    pub input: usize,
    /// The prim in whose space it lies.
    space: Path,
    form: Form,
}

enum Form {
    Sphere(Container),
    Capsule(Container),
    Mesh { field: Arc<DistanceField>, is_target: bool },
}

/// Why a collider is left out.
#[derive(Debug, thiserror::Error)]
enum ColliderError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("{0} is past the first {MAX_OBSTACLES}")]
    TooMany(Path),
    #[error("{0} is a {1}, not a Sphere, a Capsule or a Mesh")]
    Unsupported(Path, Token),
}

// A collider at one time, as the kernels read it.
primrow_shaders::record!(pub(super) struct Obstacle, "sim/collide.wgsl");

/// The prims that simulated curves with this data collide with, each once.
pub(super) fn paths(data: &Container) -> Vec<Path> {
    let targets =
        data.get(hair::TARGET).filter(|_| data.get(sim::COLLIDE_WITH_TARGET) != Some(false));
    let mut paths = Vec::new();
    for &path in [targets, data.get(sim::COLLIDERS)].iter().flatten().flat_map(|list| list.iter()) {
        // One more than the limit is kept, so that `gather` can warn of it.
        if !paths.contains(&path) && paths.len() <= MAX_OBSTACLES {
            paths.push(path);
        }
    }
    paths
}

/// The link's inputs as colliders. Those that can't be one are left out, with a warning.
pub(super) fn gather(fields: &DistanceFields, is_live: bool, cx: &mut Build<'_>) -> Vec<Collider> {
    let mut colliders = Vec::new();
    let targets = cx.prim.data.get(hair::TARGET).unwrap_or_default();
    for (input, &path) in cx.request.inputs.iter().enumerate() {
        let is_target = targets.contains(&path);
        match Collider::new(input, is_target, fields, is_live, cx) {
            Ok(collider) => {
                cx.transform(collider.space, Path::ROOT, 0.0);
                colliders.push(collider);
            }
            // The hair's own link reports a target that is missing.
            Err(_) if is_target && input < MAX_OBSTACLES => {}
            Err(cause) => cx.warn(format!("a collider is left out: {cause}")),
        }
    }
    colliders
}

impl Collider {
    fn new(
        input: usize,
        is_target: bool,
        fields: &DistanceFields,
        is_live: bool,
        cx: &Build<'_>,
    ) -> Result<Self, ColliderError> {
        let prim = cx.try_input(input)?;
        let form = match prim.kind {
            _ if input >= MAX_OBSTACLES => return Err(ColliderError::TooMany(prim.path)),
            types::SPHERE => Form::Sphere(prim.data.clone()),
            types::CAPSULE => Form::Capsule(prim.data.clone()),
            types::MESH => Form::Mesh { field: fields.share(&prim, is_live, cx), is_target },
            kind => return Err(ColliderError::Unsupported(prim.path, kind)),
        };
        Ok(Self { input, space: prim.space, form })
    }

    pub fn field(&self) -> Option<&DistanceField> {
        match &self.form {
            Form::Mesh { field, .. } => Some(field),
            _ => None,
        }
    }

    /// Says that the scene was edited, which may have changed the collider's form.
    pub fn outdate(&self, cx: &Build<'_>) {
        if let (Some(field), Ok(mesh)) = (self.field(), cx.try_input(self.input)) {
            field.outdate(mesh.authored.points().map(|points| points.id()));
        }
    }

    pub fn is_target(&self) -> bool {
        matches!(self.form, Form::Mesh { is_target: true, .. })
    }

    /// From its own space, in which a capsule lies along Z, to that of the prim at `space`.
    pub fn transform_to(&self, space: Path, offset: f64, cx: &Run<'_>) -> DMat4 {
        let [x, y, z, w] = [DVec4::X, DVec4::Y, DVec4::Z, DVec4::W];
        let axis = match &self.form {
            Form::Capsule(data) => data.get(shape::AXIS),
            _ => None,
        };
        let from_z = match axis {
            Some(shape::X) => DMat4::from_cols(y, z, x, w),
            Some(shape::Y) => DMat4::from_cols(z, x, y, w),
            _ => DMat4::IDENTITY,
        };
        cx.transform(self.space, space, offset) * from_z
    }

    /// Its size and its grid, `offset` time codes from now. It has no transform yet.
    pub fn obstacle(&self, offset: f64) -> Obstacle {
        let size = |data: &Container, field, default: f64| {
            data.get_at(field, offset).filter(|it: &f64| it.abs() < 1e15).unwrap_or(default).abs()
        };
        let (radius, height) = match &self.form {
            Form::Sphere(data) => (size(data, shape::RADIUS, 1.0), 0.0),
            Form::Capsule(data) => (size(data, shape::RADIUS, 0.5), size(data, shape::HEIGHT, 1.0)),
            Form::Mesh { .. } => (0.0, 0.0),
        };
        Obstacle {
            rows: Default::default(),
            radius: radius as f32,
            half_height: height as f32 / 2.0,
            grid: self.field().map_or(0, DistanceField::grid),
            is_target: self.is_target().into(),
        }
    }
}

impl Obstacle {
    /// This obstacle under `transform`, seen from `origin`. One with no volume has no gradient,
    /// which the kernels take as far away.
    pub fn at(self, transform: DMat4, origin: DVec3) -> Self {
        let to_own = transforms::inverse(DMat4::from_translation(-origin) * transform);
        let to_own = Some(to_own).filter(transforms::fits_single_precision).unwrap_or(DMat4::ZERO);
        Self { rows: transforms::rows(to_own).map(Into::into), ..self }
    }
}
