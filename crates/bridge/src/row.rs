//! One drawn copy of one shape, as a GPU reads it.

use bevy_ecs::entity::Entity;
use bevy_ecs::query::QueryState;
use bevy_ecs::world::World;
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat3, Vec3};

use crate::{Deformed, Gprim, Prims, ShapeId, Tint, Transform};

/// What USD's viewers show for a gprim with no colour.
const DEFAULT_COLOR: Vec3 = Vec3::splat(0.5);

/// One drawn copy of one shape.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct InstanceRow {
    /// The world transform's first column.
    pub x_axis: Vec3,
    /// The index of the [`ShapeId`]. A row with 0 is a gap, and draws nothing.
    pub shape: u32,
    /// The second column.
    pub y_axis: Vec3,
    /// The display opacity, unless the shape has its own.
    pub opacity: f32,
    /// The third column.
    pub z_axis: Vec3,
    /// The translation, rounded.
    pub high: Vec3,
    /// What rounding left. Subtracting the camera's position from each part keeps far scenes still.
    pub low: Vec3,
    /// The display colour, unless the shape has its own.
    pub color: Vec3,
}

impl InstanceRow {
    #[inline]
    pub(crate) fn new(world: &DAffine3, shape: ShapeId, tint: Tint) -> Self {
        let high = world.translation.as_vec3();
        Self {
            x_axis: world.matrix3.x_axis.as_vec3(),
            y_axis: world.matrix3.y_axis.as_vec3(),
            z_axis: world.matrix3.z_axis.as_vec3(),
            high,
            low: (world.translation - high.as_dvec3()).as_vec3(),
            shape: shape.index(),
            color: tint.color.unwrap_or(DEFAULT_COLOR),
            opacity: tint.opacity.unwrap_or(1.0),
        }
    }

    /// The world transform that the row holds.
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(
            Mat3::from_cols(self.x_axis, self.y_axis, self.z_axis).as_dmat3(),
            self.high.as_dvec3() + self.low.as_dvec3(),
        )
    }
}

type RowParts = (&'static Transform, &'static Gprim, Option<&'static Deformed>);

/// Makes the rows of [`Bridge::instances`](crate::Bridge::instances), from any thread.
pub struct RowReader<'a> {
    world: &'a World,
    prims: &'a Prims,
    query: QueryState<RowParts>,
}

impl<'a> RowReader<'a> {
    /// A reader of `world` as it stands.
    pub fn new(world: &'a mut World, prims: &'a Prims) -> Self {
        Self { query: world.query(), world, prims }
    }

    /// The same from a shared world, once [`new`](Self::new) has been called on it.
    pub fn shared(world: &'a World, prims: &'a Prims) -> Option<Self> {
        Some(Self { query: world.try_query()?, world, prims })
    }

    /// The row of a gprim, or a gap for any other entity.
    #[inline]
    pub fn row(&self, entity: Entity) -> InstanceRow {
        self.assemble(self.query.get_manual(self.world, entity).ok())
    }

    /// Writes the row of each entity. For scattered ones this is quicker than one at a time.
    pub fn fill(&self, entities: impl Iterator<Item = Entity>, rows: &mut [InstanceRow]) {
        // With a loop for each step, the cache misses overlap.
        let mut all = Vec::with_capacity(rows.len());
        entities.for_each(|entity| all.push(entity));
        let find = |&entity| self.query.get_manual(self.world, entity).ok();
        let parts: Vec<_> = all.iter().map(find).collect();
        rows.iter_mut().zip(parts).for_each(|(row, parts)| *row = self.assemble(parts));
    }

    #[inline]
    fn assemble(&self, parts: Option<(&Transform, &Gprim, Option<&Deformed>)>) -> InstanceRow {
        let Some((own, gprim, deformed)) = parts else { return InstanceRow::default() };
        let space =
            deformed.and_then(|deformed| self.world.get(self.prims.entity(deformed.space?)?));
        let row = |id| InstanceRow::new(space.unwrap_or(own).world(), id, gprim.tint());
        gprim.shape_id().map(row).unwrap_or_default()
    }
}
