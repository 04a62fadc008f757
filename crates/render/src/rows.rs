//! The rows that are drawn, as the host sees them: those of gprims, and then those of instancers.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use foldhash::{HashMap, HashSet};
use primrow_bridge::geometry::Bounds;
use primrow_bridge::{Bridge, InstanceRow, RowReader, ShapeId};
use primrow_runtime::Geometry;
use primrow_scene::Path;
use rayon::prelude::*;

use crate::Extent;

/// Rows in one parallel task: some tenths of a millisecond.
pub(crate) const TASK: usize = 4096;

pub(crate) struct Rows<'a> {
    /// There is one whenever there are instances.
    reader: Option<RowReader<'a>>,
    instances: &'a [Entity],
    instanced: &'a [InstanceRow],
    geometry: &'a Geometry,
}

impl<'a> Rows<'a> {
    pub fn new(world: &'a World, bridge: &'a Bridge, geometry: &'a Geometry) -> Self {
        let tables = geometry.tables();
        Self {
            reader: RowReader::shared(world, bridge.prims()),
            instances: &bridge.instances().entities()[..tables.instances.len as usize],
            instanced: &bridge.instancers().rows()[..tables.instanced.len as usize],
            geometry,
        }
    }

    /// The box around the `chosen` rows. Shapes that aren't among `deformed` count as authored.
    pub fn extent(
        &self,
        chosen: impl Fn(usize) -> bool + Sync,
        deformed: &HashMap<ShapeId, Bounds>,
    ) -> Option<Extent> {
        let extent = |row| {
            let instance = self.row(row);
            let id = ShapeId::new(instance.shape)?;
            let authored = self.geometry.shape(id)?.bounds();
            let bounds = deformed.get(&id).copied().unwrap_or(authored);
            let extent = Extent::around(&instance, bounds, self.geometry.row(id).max_width);
            (extent.min + extent.max).is_finite().then_some(extent)
        };
        self.indices().filter(|&row| chosen(row)).filter_map(extent).reduce_with(Extent::union)
    }

    /// The box around all rows, if they are few, and the host knows where all their points are.
    pub fn extent_if_quick(&self) -> Option<Extent> {
        let count = self.instances.len() + self.instanced.len();
        let is_as_authored = |row| {
            let Some(id) = ShapeId::new(self.row(row).shape) else { return true };
            let is_displaced = self.geometry.shape(id).is_some_and(|shape| shape.is_displaced());
            !is_displaced && self.geometry.row(id).deformed_bounds == 0
        };
        let is_quick = count <= TASK && (0..count).all(is_as_authored);
        is_quick.then(|| self.extent(|_| true, &HashMap::default()))?
    }

    fn indices(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.instances.len() + self.instanced.len()).into_par_iter().with_min_len(TASK)
    }

    pub fn row(&self, row: usize) -> InstanceRow {
        match self.instances.get(row) {
            Some(&entity) => self.reader.as_ref().map(|it| it.row(entity)).unwrap_or_default(),
            None => self.instanced[row - self.instances.len()],
        }
    }
}

/// The gprim of each row; the root for a free row.
pub(crate) fn paths(bridge: &Bridge, geometry: &Geometry) -> Vec<Path> {
    let tables = geometry.tables();
    let instances = &bridge.instances().entities()[..tables.instances.len as usize];
    let own = instances.iter().map(|&entity| bridge.prims().path(entity).unwrap_or(Path::ROOT));
    own.chain(bridge.instancers().paths().into_iter().take(tables.instanced.len as usize)).collect()
}

/// One bit for each row.
pub(crate) struct RowSet(pub Vec<u32>);

impl RowSet {
    /// The rows whose gprim lies at or beneath any of `roots`.
    pub fn beneath(roots: &[Path], bridge: &Bridge, geometry: &Geometry) -> Self {
        let roots: HashSet<Path> = roots.iter().copied().collect();
        let is_chosen = |path: &Path| path.ancestors().any(|above| roots.contains(&above));
        let word = |paths: &[Path]| {
            paths.iter().rev().fold(0, |word, path| word << 1 | u32::from(is_chosen(path)))
        };
        Self(paths(bridge, geometry).par_chunks(32).with_min_len(TASK / 32).map(word).collect())
    }

    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 32] >> (row % 32) & 1 == 1
    }
}
