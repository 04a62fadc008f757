//! Subdivision surfaces: stencils are built once for each topology, and applied on the device.

mod budget;
mod creases;
mod error;
mod shape;
mod topology;

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::Shape;
use primrow_gpu::{Address, GpuFuture, Kernel, Result};
use primrow_scene::schema::{mesh, primvars, rig, types};
use primrow_scene::{Container, Locator, LocatorSet};
use primrow_subdiv::{MAX_LEVEL, Refinement};

use self::budget::{Budget, Share};
use self::error::Error;
use self::topology::{Key, Refined, Topology};
use crate::compare::{same, same_container};
use crate::contract::{Build, Channel, Deformer, Exports, Job, Order, Request, Run, Scratch};
use crate::shared::map_uses::{self, MapUse};

/// The deformer that draws Catmull-Clark, Loop and bilinear meshes refined.
///
/// By default it refines only those that have a `primrow:refineLevel`.
pub struct Subdivision {
    level: u32,
    kernel: Kernel,
    normals: Kernel,
    /// Meshes with one topology share its stencils, on the host and on the device.
    shared: Mutex<HashMap<(Key, u32), Weak<Refined>>>,
    budget: Budget,
}

impl Default for Subdivision {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Subdivision {
    /// The greatest level.
    pub const MAX_LEVEL: u32 = MAX_LEVEL;

    /// Refines each mesh that has no level of its own `level` times, or as often as stays within
    /// [`Self::MAX_LEVEL`] and 16,777,216 faces.
    pub fn new(level: u32) -> Self {
        Self {
            level,
            kernel: Kernel::new(&primrow_shaders::rig::STENCILS),
            normals: Kernel::new(&primrow_shaders::rig::CREASES),
            shared: Mutex::default(),
            budget: Budget::default(),
        }
    }
}

/// One refined mesh.
pub struct SubdivisionLink {
    refined: Arc<Refined>,
    cage: MeshData,
    /// What is drawn.
    made: MeshData,
    /// The weights that a renderer shows on request, which are refined with the points.
    shown: Option<Channel>,
    share: Option<Share>,
}

/// A shape, and the data that it was read from.
struct MeshData {
    shape: Arc<Shape>,
    data: Container,
}

impl Exports for SubdivisionLink {
    fn refinement(&self) -> Option<&Arc<Refinement>> {
        self.refined.get()
    }
}

primrow_shaders::record!(struct StencilRow, "rig/stencils.wgsl");

/// The work of one level of all meshes.
#[derive(Default)]
struct Passes {
    /// These go first, because the others' stencils use them.
    face_points: Vec<(StencilRow, u32)>,
    other_points: Vec<(StencilRow, u32)>,
}

/// An array with a value for each point, on the cage and at the last level.
struct PointArray {
    coarse: Address,
    fine: Address,
    /// The numbers in a value.
    width: u32,
}

impl Deformer for Subdivision {
    type Link = SubdivisionLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        if prim.kind == types::MESH
            && self.level_of(prim.data) > 0
            && prim.data.get(mesh::SUBDIVISION_SCHEME) != Some(mesh::NONE)
        {
            requests.push(Request::new(Order::SUBDIVISION));
        }
    }

    fn build(
        &self,
        previous: Option<SubdivisionLink>,
        cx: &mut Build<'_>,
    ) -> Result<SubdivisionLink, String> {
        self.refine(previous, cx).map_err(|cause| format!("the mesh is drawn unrefined: {cause}"))
    }

    fn run(&self, jobs: &mut [Job<'_, SubdivisionLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut levels = Vec::new();
        let mut held = Vec::new();
        let mut normals = Vec::new();
        for job in jobs {
            let mut arrays =
                vec![PointArray { coarse: job.input.address, fine: job.output, width: 3 }];
            let drawn = [job.link.shown.map(|shown| (shown, 1)), Some((Channel::Colors, 3))];
            let is_drawn = job.shape.is_some();
            for (channel, width) in drawn.into_iter().flatten().filter(|_| is_drawn) {
                if let Some(coarse) = job.input.find(channel) {
                    let fine = job.output_for(channel, width * job.count, cx)?;
                    arrays.push(PointArray { coarse, fine, width });
                }
            }
            for array in arrays {
                plan(&job.link.refined, array, &mut levels, &mut held, cx)?;
            }
            normals.extend(creases::shade(job, cx)?);
        }
        let _scope = cx.gpu.scope("subdivision")?;
        for passes in &levels {
            cx.dispatch(&self.kernel, &passes.face_points)?;
            cx.dispatch(&self.kernel, &passes.other_points)?;
        }
        cx.dispatch(&self.normals, &normals)?;
        Ok(cx.gpu.future())
    }

    fn reset(&self) {
        self.shared.lock().clear();
    }

    fn exports(link: &SubdivisionLink) -> Option<&dyn Exports> {
        Some(link)
    }
}

/// Adds the work that refines one array.
fn plan(
    refined: &Refined,
    PointArray { coarse, fine, width }: PointArray,
    levels: &mut Vec<Passes>,
    held: &mut Vec<Scratch>,
    cx: &mut Run<'_>,
) -> Result<()> {
    let all = refined.get().map_or(&[][..], |refinement| refinement.levels());
    levels.resize_with(levels.len().max(all.len()), Passes::default);
    let mut source = coarse;
    for (level, (stencils, [starts, terms])) in all.iter().zip(refined.tables(cx.gpu)?).enumerate()
    {
        let count = stencils.point_count();
        let faces = stencils.face_points();
        let output = if level + 1 == all.len() {
            fine
        } else {
            held.push_mut(cx.scratch(width * count)?).address()
        };
        let source_count = stencils.source_count();
        let on_faces = faces.len() as u32;
        let row = StencilRow {
            starts,
            terms,
            source,
            source_count,
            output,
            gap: 0,
            gap_length: faces.start,
            width,
        };
        // The points on faces lie in the middle. Each pass skips what the other makes.
        levels[level].face_points.extend((on_faces > 0).then_some((row, on_faces)));
        levels[level]
            .other_points
            .push((StencilRow { gap: faces.start, gap_length: on_faces, ..row }, count - on_faces));
        source = output;
    }
    Ok(())
}

impl Subdivision {
    fn level_of(&self, data: &Container) -> u32 {
        data.get(rig::REFINE_LEVEL)
            .map_or(self.level, |level| level.clamp(0, u32::MAX.into()) as u32)
    }

    fn refine(
        &self,
        mut previous: Option<SubdivisionLink>,
        cx: &mut Build<'_>,
    ) -> Result<SubdivisionLink, Error> {
        let data = cx.prim.data;
        let cage = cx.prim.authored;
        if cx.prim.shape.point_count() != cage.point_count() {
            return Err(Error::OtherTopology);
        }
        let topology = Topology::read(data, cage)?;
        let wanted = self.level_of(data);
        let level = wanted.min(topology.cage().max_level());
        if level < wanted {
            let limit = Error::PastLimit;
            if level == 0 {
                return Err(limit);
            }
            cx.warn(format!("the mesh is refined {level} times, not {wanted}: {limit}"));
        }

        let old_share = previous.as_mut().and_then(|old| old.share.take());
        let take = |_| self.budget.take(old_share, topology.refined_faces(level));
        let share = data.get(rig::REFINE_LEVEL).map(take).transpose()?;

        let refined = self.share(&topology, level);
        let refinement = refined.build(&topology, level)?;
        let shown = map_uses::shown(data).map(MapUse::channel);
        let previous = previous.filter(|old| Arc::ptr_eq(&old.refined, &refined));
        if previous.as_ref().is_some_and(|old| old.shown == shown) {
            cx.unchanged();
        }
        let cage = MeshData { shape: cage.clone(), data: data.clone() };
        let made = match previous.filter(|old| old.cage.refines_like(&cage)) {
            Some(old) => old.made,
            None => shape::refined(&cage, refinement, refined.sectors().is_some(), cx.scene)?,
        };
        cx.set_shape(made.shape.clone(), made.data.clone());
        Ok(SubdivisionLink { refined, cage, made, shown, share })
    }

    fn share(&self, topology: &Topology, level: u32) -> Arc<Refined> {
        let mut shared = self.shared.lock();
        if shared.len() == shared.capacity() {
            shared.retain(|_, refined| refined.strong_count() > 0);
        }
        let entry = shared.entry((topology.key(), level)).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let refined = Arc::default();
            *entry = Arc::downgrade(&refined);
            refined
        })
    }
}

impl MeshData {
    /// Whether two cages of one topology give the same refined shape, wherever their points are.
    fn refines_like(&self, other: &Self) -> bool {
        let rule = mesh::FACE_VARYING_LINEAR_INTERPOLATION;
        let points = Locator::from_names(&primvars::POINTS.locator().names()[..2]);
        let other_primvars =
            |data: &Container| data.without(points).get(primvars::PRIMVARS).unwrap_or_default();
        same(self.data.source(rule), other.data.source(rule))
            && same_container(&other_primvars(&self.data), &other_primvars(&other.data))
            && shape::look_alike(&self.shape, &other.shape)
    }
}
