//! The rows that are curves or points.
//!
//! They are listed in the order of their paths. Rows themselves lie in the order in which prims came
//! and went, and a job's number decides ties in depth and a detail of its level of detail, so a
//! picture would otherwise depend on the frames before it.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_bridge::{Bridge, GroupId, RowReader, ShapeId, Signature};
use primrow_gpu::{Block, Gpu, Result};
use primrow_runtime::{Resolve, Table, Tables};
use primrow_scene::Path;

use super::stops::{StopNeeds, Stops};

#[derive(Default)]
pub(crate) struct StrandJobs {
    /// The instances, dirtied only by a new shape or slot.
    group: Option<GroupId>,
    /// Those that are curves or points, each with its shape.
    entities: HashMap<Entity, u32>,
    /// The same in order, each with the path that it was sorted by. None if they have changed.
    sorted: Option<Vec<(Entity, Path)>>,
    /// The shape of each instanced row that is curves or points.
    instanced: HashMap<u32, u32>,
    sorted_instanced: Option<Vec<u32>>,
    /// What the list was made of: the rows of the instances, and the lengths of the two tables.
    listed: Option<(Vec<u32>, [u32; 2])>,
    rows: Vec<u32>,
    list: Block,
    stops: Stops,
}

impl StrandJobs {
    pub fn register(&mut self, bridge: &mut Bridge) {
        let members = Signature::DRAWN | Signature::SHAPE_ID;
        self.group = Some(bridge.add_group(members, Signature::SHAPE_ID));
    }

    pub fn reset(&mut self) {
        *self = Self { group: self.group, ..Self::default() };
    }

    pub fn table(&self) -> Table {
        Table { address: self.list.address(), len: self.rows.len() as u32 }
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    pub fn stops(&self) -> &Stops {
        &self.stops
    }

    /// Finds the rows that have stops, if `any` may. `needs` says what those of a shape take.
    pub(in crate::draw) fn follow_stops(
        &mut self,
        bridge: &mut Bridge,
        any: bool,
        needs: impl Fn(u32) -> Option<StopNeeds>,
    ) {
        let shapes = self.entities.values().chain(self.instanced.values()).take_while(|_| any);
        self.stops.follow(bridge, shapes.filter_map(|&shape| Some((shape, needs(shape)?))));
    }

    /// Follows the rows that changed, or with `everything` all of them.
    pub fn follow(&mut self, cx: &Resolve<'_>, everything: bool) {
        let bridge = &*cx.bridge;
        let Some(group) = self.group.map(|id| bridge.group(id)) else { return };
        let is_strands = |shape| {
            let shape = ShapeId::new(shape).and_then(|id| bridge.shapes().get(id));
            shape.is_some_and(|shape| shape.mesh().is_none())
        };

        let mut has_changed = false;
        for entity in group.left() {
            has_changed |= self.entities.remove(entity).is_some();
        }
        let all = group.entities().iter().copied().take_while(|_| everything);
        if let Some(reader) = RowReader::shared(cx.world, bridge.prims()) {
            for entity in group.dirty_entities().chain(all) {
                let shape = reader.row(entity).shape;
                has_changed |= match is_strands(shape) {
                    true => self.entities.insert(entity, shape).is_none(),
                    false => self.entities.remove(&entity).is_some(),
                };
            }
        }
        self.sorted.take_if(|_| has_changed);

        let rows = bridge.instancers().rows();
        let len = rows.len() as u32;
        let dirty = bridge.instancers().dirty().ranges(len).into_iter().flatten();
        let mut has_changed = false;
        for row in dirty.chain((0..len).take_while(|_| everything)) {
            let shape = rows[row as usize].shape;
            has_changed |= match is_strands(shape) {
                true => self.instanced.insert(row, shape) != Some(shape),
                false => self.instanced.remove(&row).is_some(),
            };
        }
        self.sorted_instanced.take_if(|_| has_changed);
    }

    /// Uploads the list, if it has changed, and makes room for the stops.
    pub fn sync(&mut self, gpu: &Gpu, bridge: &Bridge, tables: Tables) -> Result<()> {
        self.sync_list(gpu, bridge, tables)?;
        let own_rows = tables.instances.len;
        let shape_of = |row: u32| match row.checked_sub(own_rows) {
            Some(row) => self.instanced.get(&row),
            None => self.entities.get(&bridge.instances().entities()[row as usize]),
        };
        let rows = self.rows.iter().map(|&row| (row, shape_of(row).copied().unwrap_or(0)));
        self.stops.sync(gpu, rows, own_rows + tables.instanced.len)
    }

    fn sync_list(&mut self, gpu: &Gpu, bridge: &Bridge, tables: Tables) -> Result<()> {
        let path_of = |entity| bridge.prims().path(entity).unwrap_or(Path::ROOT);
        self.sorted.take_if(|sorted| sorted.iter().any(|&(entity, path)| path_of(entity) != path));
        let sorted = self.sorted.get_or_insert_with(|| {
            let mut all: Vec<_> = self.entities.keys().map(|&it| (it, path_of(it))).collect();
            all.sort_by_cached_key(|(_, path)| path.to_string());
            all
        });

        // Under an upload budget the tables may not hold every row yet.
        let lengths = [tables.instances.len, tables.instanced.len];
        let slots = sorted.iter().filter_map(|&(entity, _)| bridge.instances().slot(entity));
        let own = (slots.filter(|&slot| slot < lengths[0]).collect(), lengths);
        if self.listed.as_ref() == Some(&own) && self.sorted_instanced.is_some() {
            return Ok(());
        }

        let instanced =
            self.sorted_instanced.get_or_insert_with(|| sort_instanced(&self.instanced, bridge));
        let instanced =
            instanced.iter().filter(|&&row| row < lengths[1]).map(|row| lengths[0] + row);
        self.rows = own.0.iter().copied().chain(instanced).collect();
        self.list = gpu.upload(&self.rows)?;
        self.listed = Some(own);
        Ok(())
    }
}

fn sort_instanced(instanced: &HashMap<u32, u32>, bridge: &Bridge) -> Vec<u32> {
    if instanced.is_empty() {
        return Vec::new();
    }
    let paths = bridge.instancers().paths();
    let mut by_path = HashMap::<Path, Vec<u32>>::default();
    for (row, &path) in (0..).zip(&paths).filter(|(row, _)| instanced.contains_key(row)) {
        by_path.entry(path).or_default().push(row);
    }
    let mut runs: Vec<_> = by_path.into_iter().collect();
    runs.sort_by_cached_key(|(path, _)| path.to_string());
    runs.into_iter().flat_map(|(_, rows)| rows).collect()
}
