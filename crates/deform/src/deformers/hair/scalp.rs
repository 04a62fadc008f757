//! A target at rest. Grooms with the same one share its frames.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glam::{DMat4, Vec2};
use parking_lot::{Mutex, RwLock};
use primrow_bridge::geometry::Faces;
use primrow_groom::{Anchor, Surface};
use primrow_scene::Path;
use primrow_scene::schema::types;
use primrow_subdiv::Refinement;
use smallvec::SmallVec;

use super::error::TargetError;
use super::frames::Frames;
use super::rest::Rest;
use crate::contract::Upstream;
use crate::transforms;

pub(super) struct Scalp {
    /// The mesh as authored, which anchors refer to.
    pub cage: Surface,
    /// What the strands move with: the cage, or its refinement.
    pub surface: Surface,
    pub refinement: Option<Arc<Refinement>>,
    /// From the target's own space to that of the surfaces.
    pub alignment: DMat4,
    faces: Arc<Faces>,
    rest: RwLock<Rest>,
    pub frames: Mutex<Frames>,
}

/// The scalps in use, by target.
#[derive(Default)]
pub(super) struct Scalps(RwLock<HashMap<Path, Vec<Weak<Scalp>>>>);

impl Scalps {
    /// The scalp of `mesh` at `rest`.
    pub fn share(
        &self,
        mesh: &Upstream<'_>,
        rest: Rest,
        refinement: Option<&Arc<Refinement>>,
        rest_offset: f64,
    ) -> Result<Arc<Scalp>, TargetError> {
        let faces = mesh.authored.mesh().filter(|_| mesh.kind == types::MESH);
        let faces = &faces.ok_or(TargetError::NotMesh(mesh.kind))?.faces;
        let count = mesh.authored.point_count() as usize;

        let known = |all: &HashMap<Path, Vec<Weak<Scalp>>>| -> SmallVec<[_; 2]> {
            all.get(&mesh.path).into_iter().flatten().filter_map(Weak::upgrade).collect()
        };
        // Every groom of a herd comes here in every frame, so it compares outside the lock.
        let candidates = known(&self.0.read());
        let is_wanted = |scalp: &Arc<Scalp>| scalp.is(faces, count, &rest, refinement);
        if let Some(scalp) = candidates.into_iter().find(is_wanted) {
            // Equal arrays are then compared by address. Any one groom can see to that, so none waits.
            if let Some(mut own) = scalp.rest.try_write() {
                *own = rest;
            }
            return Ok(scalp);
        }

        // It is built under the lock, so that the grooms of one large scalp build it once.
        let mut all = self.0.write();
        if let Some(scalp) = known(&all).into_iter().find(is_wanted) {
            return Ok(scalp);
        }
        let scalp = Arc::new(Scalp::new(mesh, faces, rest, refinement, rest_offset)?);
        // Dead entries are swept out only when the map would grow, which keeps this linear.
        if all.len() == all.capacity() {
            all.retain(|_, scalps| scalps.iter().any(|scalp| scalp.strong_count() > 0));
        }
        let scalps = all.entry(mesh.path).or_default();
        scalps.retain(|scalp| scalp.strong_count() > 0);
        scalps.push(Arc::downgrade(&scalp));
        Ok(scalp)
    }

    /// Forgets all, along with their frames on the device.
    pub fn clear(&self) {
        self.0.write().clear();
    }
}

impl Scalp {
    fn new(
        mesh: &Upstream<'_>,
        faces: &Arc<Faces>,
        rest: Rest,
        refinement: Option<&Arc<Refinement>>,
        rest_offset: f64,
    ) -> Result<Self, TargetError> {
        let points = rest.points(rest_offset);
        let count = mesh.authored.point_count();
        if points.len() != count as usize {
            return Err(TargetError::RestCount { count, rest: rest.name, found: points.len() });
        }
        if !transforms::fits_single_precision(&transforms::inverse(rest.alignment)) {
            return Err(TargetError::NoVolume);
        }
        let cage = Surface::read_posed(mesh.data, 0.0, points)?;
        let cage = cage.transformed(rest.alignment);
        let surface = match refinement {
            Some(refinement) => refined(&cage, refinement)?,
            None => cage.clone(),
        };
        Ok(Self {
            frames: Mutex::new(Frames::new(&surface)),
            cage,
            surface,
            refinement: refinement.cloned(),
            alignment: rest.alignment,
            faces: faces.clone(),
            rest: RwLock::new(rest),
        })
    }

    /// The anchor on the surface that stands for one on the cage.
    pub fn on_surface(&self, anchor: Anchor) -> Option<Anchor> {
        let Some(refinement) = &self.refinement else { return Some(anchor) };
        let position = self.cage.position(anchor)?;
        let found = refinement.locate(anchor.face as usize, position, self.cage.points())?;
        // On a quad, the schema's `v` runs toward the second corner.
        let is_quad = refinement.face_size() == 4;
        let uv = if is_quad { Vec2::new(found.at.y, found.at.x) } else { found.at };
        Some(Anchor { face: found.face, subface: 0, uv, ..anchor })
    }

    fn is(
        &self,
        faces: &Faces,
        points: usize,
        rest: &Rest,
        refinement: Option<&Arc<Refinement>>,
    ) -> bool {
        let key = |faces: &Faces| (faces.starts().id(), faces.corner_points().id());
        (key(&self.faces), self.cage.points().len()) == (key(faces), points)
            && self.refinement.as_ref().map(Arc::as_ptr) == refinement.map(Arc::as_ptr)
            && self.rest.read().is(rest)
    }
}

fn refined(cage: &Surface, refinement: &Refinement) -> Result<Surface, primrow_groom::Error> {
    let counts = vec![refinement.face_size() as i32; refinement.face_count()];
    let indices = bytemuck::cast_slice(refinement.corner_points());
    Surface::new(refinement.vertex(cage.points()).into(), &counts, indices.into())
}
