//! The scene's shapes and instances, resident in the heap.

pub(crate) mod boxes;
mod deformed;
mod history;
mod instances;
mod normals;
mod overlay;
mod pool;
mod resident;
mod row;
mod tangents;

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_ecs::world::World;
use primrow_bridge::geometry::{Faces, Shape};
use primrow_bridge::{Bridge, DirtySet, ShapeId, Shapes, Signature};
use primrow_gpu::{Address, Block, Gpu};

use self::deformed::Finishing;
pub use self::deformed::Redirect;
use self::instances::Instances;
pub use self::overlay::{Overlay, Varying};
use self::pool::Pool;
use self::resident::Resident;
pub use self::resident::Triangles;
pub use self::row::{ShapeKind, ShapeRow};
pub(crate) use self::tangents::Coordinates;
use self::tangents::TangentPass;
use crate::{Jobs, Mirror, Options, Result, Table};

/// The least budget, which lets a row or a word through in every frame.
const MIN_BUDGET: u64 = 256;

/// The tables that a renderer draws from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tables {
    /// A [`ShapeRow`] for each [`ShapeId`], and an empty one at index 0.
    pub shapes: Table,
    /// An [`InstanceRow`](primrow_bridge::InstanceRow) for each slot of [`Bridge::instances`].
    pub instances: Table,
    /// One for each row of [`Bridge::instancers`].
    pub instanced: Table,
    /// The former name of [`instanced`](Self::instanced).
    #[deprecated = "use `instanced`"]
    pub copies: Table,
}

/// Every shape of the scene, drawn or not, and every instance that is drawn.
///
/// Equal arrays are stored once. Addresses hold until the shape [changes](Self::changed) or is
/// [redirected](Self::redirect).
pub struct Geometry {
    gpu: Gpu,
    budget: Option<u64>,
    keeps_previous: bool,
    frame: u32,
    pool: Pool,
    /// By shape id.
    residents: Vec<Option<Resident>>,
    /// New shapes that wait for the budget, and some that have gone or arrived since.
    waiting: VecDeque<ShapeId>,
    /// Replaced shapes, whose arrays may serve their successors or be their previous points.
    retired: Vec<Resident>,
    /// The shapes whose previous points are not their points.
    moving: Vec<ShapeId>,
    changed: DirtySet,
    /// The shapes that deformers wrote in this frame, if anything needs to know.
    deformed: Option<DirtySet>,
    dirty_rows: DirtySet,
    rows: Mirror<ShapeRow>,
    instances: Instances,
    finishing: Finishing,
    tangents: Option<TangentPass>,
    /// Whether a shape was given an overlay in this frame.
    is_overlaid: bool,
}

impl Geometry {
    pub(crate) fn new(gpu: &Gpu, options: &Options) -> Self {
        Self {
            gpu: gpu.clone(),
            budget: options.upload_budget.map(|budget| budget.max(MIN_BUDGET)),
            keeps_previous: options.previous_points,
            frame: 0,
            pool: Pool::default(),
            residents: Vec::new(),
            waiting: VecDeque::new(),
            retired: Vec::new(),
            moving: Vec::new(),
            changed: DirtySet::default(),
            deformed: (options.changes || options.tangents).then(DirtySet::default),
            dirty_rows: DirtySet::default(),
            rows: Mirror::default(),
            instances: Instances::new(options),
            finishing: Finishing::new(),
            tangents: options.tangents.then(TangentPass::new),
            is_overlaid: false,
        }
    }

    /// The tables. That of the shapes is brought up to date between resolve and update.
    pub fn tables(&self) -> Tables {
        let instances = self.instances.own.rows();
        let instanced = self.instances.instanced.rows();
        #[expect(deprecated, reason = "the field stays equal to the one that replaces it")]
        Tables { shapes: self.rows.table(), instances, instanced, copies: instanced }
    }

    /// The shapes that came, changed or went in this frame, by index. A redirect is no change.
    pub fn changed(&self) -> &DirtySet {
        &self.changed
    }

    /// The shape with this id, once all of it is on the device.
    pub fn shape(&self, id: ShapeId) -> Option<&Arc<Shape>> {
        self.whole(id).map(|resident| &resident.shape)
    }

    /// The row of a shape, or an empty one.
    pub fn row(&self, id: ShapeId) -> ShapeRow {
        self.whole(id).map(Resident::row).unwrap_or_default()
    }

    /// The triangles of a mesh.
    pub fn triangles(&self, id: ShapeId) -> &[Triangles] {
        self.whole(id).map_or(&[], |resident| &resident.triangles)
    }

    /// Where each of [`Shape::primvars`] is.
    pub fn primvars(&self, id: ShapeId) -> &[Address] {
        self.whole(id).map_or(&[], |resident| &resident.primvars)
    }

    /// The row of a shape as if nothing deformed it, for a deformer to read from.
    ///
    /// If the shape was waiting for the upload budget, it goes at once.
    #[inline]
    pub fn authored(&mut self, id: ShapeId) -> Result<ShapeRow> {
        Ok(self.require(id)?.authored)
    }

    /// Where a shape's points are, deformed if they have been. It too ends any waiting.
    pub fn points(&mut self, id: ShapeId) -> Result<Address> {
        Ok(self.require(id)?.row().points)
    }

    /// The table that `fan_normal` of `runtime/fan.wgsl` reads, for a mesh of `points` points.
    pub fn fans(&mut self, faces: &Faces, points: u32) -> Result<Arc<Block>> {
        self.finishing.normals.fans_of(&self.gpu, faces, points)
    }

    /// Whether anything waits for the upload budget.
    pub fn is_loading(&self) -> bool {
        !self.waiting.is_empty() || self.instances.is_loading
    }

    pub(crate) fn instances(&self) -> &Instances {
        &self.instances
    }

    pub(crate) fn tangents(&self, id: ShapeId) -> Address {
        let tangents = self.whole(id).and_then(|resident| resident.tangents.as_ref());
        tangents.map_or(0, |tangents| tangents.values.address())
    }

    /// The shapes that deformers wrote in this frame, if tangents or changes are asked for.
    pub(crate) fn deformed(&self) -> impl Iterator<Item = ShapeId> {
        self.deformed.iter().flat_map(|set| self.ids_in(set))
    }

    pub(crate) fn ids_in(&self, set: &DirtySet) -> impl Iterator<Item = ShapeId> + use<> {
        set.ranges(self.residents.len() as u32).into_iter().flatten().filter_map(ShapeId::new)
    }

    /// Follows the bridge's dirty sets, and says what that writes.
    pub(crate) fn follow(&mut self, bridge: &Bridge, world: &mut World) -> Result<Signature> {
        self.frame = self.frame.wrapping_add(1);
        self.changed.clear();
        self.deformed.iter_mut().for_each(DirtySet::clear);
        self.forget_previous_points();

        let mut budget = self.budget.unwrap_or(u64::MAX);
        let moved = self.instances.follow(&self.gpu, bridge, world, &mut budget)?;
        self.replace_shapes(bridge.shapes())?;
        self.load_waiting(&mut budget)?;

        let placement = Signature::TRANSFORM | Signature::SPACE | Signature::INSTANCER;
        let instances = placement | Signature::DRAWN | Signature::SHAPE_ID | Signature::TINT;
        Ok(if moved { instances } else { Signature::NONE })
    }

    /// Completes what the deformers began, uploads the rows, and says what all that writes.
    pub(crate) fn finish(&mut self) -> Result<Signature> {
        let deformed = self.finishing.run(&self.gpu, &mut self.residents)?;
        let deformed = deformed | std::mem::take(&mut self.is_overlaid);
        self.update_tangents()?;
        if !self.keeps_previous {
            self.release_retired();
        }

        let residents = &self.residents;
        let row = |id: u32| residents[id as usize].as_ref().map(Resident::row).unwrap_or_default();
        let reshaped = self.rows.sync(&self.gpu, residents.len() as u32, &self.dirty_rows, row)?;
        self.dirty_rows.clear();

        Ok(match (deformed, reshaped) {
            (true, _) => Signature::GEOMETRY | Signature::DEFORMED,
            (false, true) => Signature::GEOMETRY,
            (false, false) => Signature::NONE,
        })
    }

    /// Queues the tangents of all that is new or has moved. Its points and normals are queued already.
    fn update_tangents(&mut self) -> Result<()> {
        let Some(mut pass) = self.tangents.take() else { return Ok(()) };
        let moved = self.deformed().filter(|id| !self.changed.contains(id.index()));
        let stale: Vec<_> = self.ids_in(&self.changed).chain(moved).collect();
        let mut jobs = Jobs::default();
        for id in stale {
            let resident = self.residents[id.index() as usize].as_mut();
            let Some(resident) = resident.filter(|it| it.row().points != 0) else { continue };
            if resident.tangents.is_none() {
                resident.tangents = pass.prepare(&self.gpu, &resident.shape)?.map(Box::new);
            }
            if let Some(tangents) = &resident.tangents {
                tangents.add_job(&mut jobs, &resident.shape, &resident.row());
            }
        }
        // After an error all of this is made anew, so the pass need not come back then.
        Ok(jobs.dispatch(&self.gpu, &self.tangents.insert(pass).kernel)?)
    }

    fn replace_shapes(&mut self, shapes: &Shapes) -> Result<()> {
        self.residents.resize_with(shapes.table_len() as usize, || None);
        // Ids change hands, so what each succeeds is looked up before any is replaced.
        let succession: Vec<(ShapeId, Option<ShapeRow>)> = shapes
            .dirty()
            .map(|id| (id, shapes.predecessor(id).and_then(|old| Some(self.whole(old)?.row()))))
            .collect();

        let mut normals = Jobs::default();
        for (id, predecessor) in succession {
            let index = id.index() as usize;
            self.retired.extend(self.residents[index].take());
            self.mark_changed(id);
            let Some(shape) = shapes.get(id) else { continue };

            let may_wait = self.budget.is_some() && predecessor.is_none();
            let mut budget = if may_wait { 0 } else { u64::MAX };
            // A shape that waits has no points on the device yet to compute normals from.
            let shading = match may_wait {
                true => None,
                false => self.finishing.normals.prepare_deferred(&self.gpu, shape)?,
            };
            let mut resident =
                Resident::hold(shape, shading, &self.gpu, &mut self.pool, &mut budget)?;
            if let Some(shading) = &resident.shading {
                shading.add_job(&mut normals, &resident.authored, resident.authored.points);
            }
            match self.budget {
                None => resident.is_whole = true,
                Some(_) if may_wait => self.waiting.push_back(id),
                Some(_) => resident.send(&self.gpu, &mut self.pool, &mut budget)?,
            }
            match predecessor.filter(|old| old.point_count == shape.point_count()) {
                Some(old) if self.keeps_previous => {
                    resident.previous_points = old.points;
                    self.moving.push(id);
                }
                _ => resident.born = self.frame,
            }
            self.residents[index] = Some(resident);
        }
        // It comes before the deformers, which may read the authored normals.
        Ok(normals.dispatch(&self.gpu, &self.finishing.normals.kernel)?)
    }

    fn load_waiting(&mut self, budget: &mut u64) -> Result<()> {
        while let Some(&id) = self.waiting.front() {
            if !self.load(id, budget)? {
                break;
            }
            self.waiting.pop_front();
        }
        Ok(())
    }

    /// Sends more of a shape, and says whether nothing of it is left to send.
    fn load(&mut self, id: ShapeId, budget: &mut u64) -> Result<bool> {
        let resident = self.residents.get_mut(id.index() as usize).and_then(Option::as_mut);
        let Some(resident) = resident.filter(|resident| !resident.is_whole) else {
            return Ok(true);
        };
        resident.send(&self.gpu, &mut self.pool, budget)?;
        resident.born = self.frame;
        let is_whole = resident.is_whole;
        if is_whole {
            self.mark_changed(id);
        }
        Ok(is_whole)
    }

    #[inline]
    fn require(&mut self, id: ShapeId) -> Result<&mut Resident> {
        self.load(id, &mut { u64::MAX })?;
        let resident = self.residents.get_mut(id.index() as usize).and_then(Option::as_mut);
        Ok(resident.ok_or_else(|| primrow_gpu::Error::Misuse(format!("no prim has {id:?}")))?)
    }

    fn whole(&self, id: ShapeId) -> Option<&Resident> {
        self.residents.get(id.index() as usize)?.as_ref().filter(|resident| resident.is_whole)
    }

    fn mark_changed(&mut self, id: ShapeId) {
        self.changed.insert(id.index());
        self.dirty_rows.insert(id.index());
    }

    fn mark_deformed(&mut self, id: ShapeId) {
        if let Some(deformed) = &mut self.deformed {
            deformed.insert(id.index());
        }
    }

    fn forget_previous_points(&mut self) {
        for id in self.moving.drain(..) {
            if let Some(resident) = &mut self.residents[id.index() as usize] {
                resident.previous_points = 0;
                self.dirty_rows.insert(id.index());
            }
        }
        self.release_retired();
    }

    fn release_retired(&mut self) {
        if !self.retired.is_empty() {
            for resident in std::mem::take(&mut self.retired) {
                resident.release(&self.gpu, &mut self.pool);
            }
            self.finishing.normals.forget_unused();
            self.tangents.iter_mut().for_each(TangentPass::forget_unused);
        }
    }
}
