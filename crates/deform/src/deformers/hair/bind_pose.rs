//! The pose in which a groom is bound on load.
//!
//! It is that of the start time, which a program that sets each pose as an edit overwrites. So it is
//! remembered: the joints always, and transforms and points too if the groom is live.

use bevy_ecs::entity::Entity;
use glam::{DMat4, Vec3};
use primrow_scene::schema::{mesh, primvars, sim, skel};
use primrow_scene::{Array, DataSource};

use super::error::Error;
use super::held;
use super::rest::Rest;
use crate::compare::same;
use crate::contract::{Build, Upstream};

/// The roots that decide which of two poses a groom fits.
const PROBES: usize = 32;

#[derive(Clone)]
pub(super) struct BindPose {
    /// From the curves' points to the first target's space.
    pub bind_transform: DMat4,
    pub rests: Vec<Rest>,
    targets: Vec<Identity>,
}

/// What tells a target from another, whatever its path and its pose.
#[derive(Clone)]
struct Identity {
    entity: Entity,
    topology: Option<DataSource>,
    point_count: u32,
}

impl Identity {
    fn of(target: &Upstream<'_>) -> Self {
        let topology = target.data.source(mesh::FACE_VERTEX_INDICES).cloned();
        Self { entity: target.chain.entity(), topology, point_count: target.authored.point_count() }
    }

    fn is(&self, other: &Self) -> bool {
        (self.entity, self.point_count) == (other.entity, other.point_count)
            && same(self.topology.as_ref(), other.topology.as_ref())
    }
}

impl BindPose {
    pub fn read(cx: &mut Build<'_>) -> Result<Self, Error> {
        let meshes = (0..cx.request.inputs.len()).map(|index| cx.try_input(index));
        let meshes: Vec<_> = meshes.collect::<Result<_, _>>()?;
        let mut pose = Self {
            bind_transform: cx.transform(cx.prim.path, cx.request.inputs[0], held::bind_offset(cx)),
            rests: meshes.iter().map(|mesh| Rest::on_load(mesh, cx)).collect(),
            targets: meshes.iter().map(Identity::of).collect(),
        };

        let is_live = cx.prim.data.get(sim::LIVE) == Some(true);
        match cx.memo.get::<Self>().filter(|old| old.is_of_same_groom(&pose)) {
            Some(old) if is_live && old.is_usable() => return Ok(old),
            Some(old) => {
                pose.rests
                    .iter_mut()
                    .zip(&old.rests)
                    .for_each(|(new, old)| new.keep_joints_of(old));
            }
            None if is_live || cx.is_late() => pose.choose_joints(cx),
            None => {}
        }
        // A skin that fails for a frame, as with a joint that is not finite, is still the same skin.
        let has_failed = |mesh: &Upstream<'_>| {
            mesh.data.source(skel::SKELETON).is_some() && mesh.skin().is_none()
        };
        if !meshes.iter().any(has_failed) {
            cx.memo.set(pose.clone());
        }
        Ok(pose)
    }

    fn is_of_same_groom(&self, other: &Self) -> bool {
        self.targets.len() == other.targets.len()
            && self.targets.iter().zip(&other.targets).all(|(a, b)| a.is(b))
            && self.rests.iter().zip(&other.rests).all(|(a, b)| a.has_rig_of(b))
    }

    /// A character that is spawned at a scale of nothing is bound once it has a size.
    fn is_usable(&self) -> bool {
        self.bind_transform.is_finite() && self.rests.iter().all(Rest::is_finite)
    }

    /// A character that is posed as it is spawned has mostly been groomed with no pose. So joints
    /// that were set by edits are left out if the roots then lie nearer.
    fn choose_joints(&mut self, cx: &Build<'_>) {
        if !self.rests.iter().any(Rest::is_posed_by_edits) {
            return;
        }
        let offset = held::bind_offset(cx);
        let Some(curves) = cx.prim.shape.curves() else { return };
        let points: Array<Vec3> = cx.prim.data.get_at(primvars::POINTS, offset).unwrap_or_default();
        let starts = curves.starts().iter().step_by(curves.starts().len() / PROBES + 1);
        let roots = starts.filter_map(|&start| points.get(start as usize));
        let roots =
            Vec::from_iter(roots.map(|it| self.bind_transform.transform_point3(it.as_dvec3())));

        let misfit = |rests: &[Rest]| -> f64 {
            let mut nearest = vec![f64::INFINITY; roots.len()];
            for rest in rests {
                for point in rest.points(offset).iter() {
                    let point = rest.alignment.transform_point3(point.as_dvec3());
                    for (nearest, root) in nearest.iter_mut().zip(&roots) {
                        *nearest = nearest.min(root.distance_squared(point));
                    }
                }
            }
            nearest.into_iter().map(f64::sqrt).sum()
        };
        let unposed = Vec::from_iter(self.rests.iter().map(Rest::unposed));
        if misfit(&unposed) < misfit(&self.rests) {
            self.rests = unposed;
        }
    }
}
