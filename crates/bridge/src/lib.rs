//! Keeps a `bevy_ecs` world equal to a scene, a batch at a time.
//!
//! 1. [`Bridge::produce`] folds the scene's notices, gives each prim an entity, and lets every
//!    [`Manager`] pull what changed into a typed [`Payload`], in parallel.
//! 2. [`Bridge::apply`] hands each manager its payloads, in priority order.
//! 3. Managers report what they changed as a [`Signature`], which marks slots dirty in each
//!    [`Group`] that watches those bits.
//!
//! Whoever mirrors the world then reads the dirty sets, and calls [`Bridge::clear_dirty`].

mod apply;
mod bridge;
mod columns;
mod deprecated;
mod dirty;
pub mod geometry;
mod group;
mod inherit;
mod links;
mod manager;
mod managers;
mod observer;
mod payload;
mod prims;
mod produce;
mod pull;
mod query;
mod row;
mod row_reader;
mod shape_id;
mod signature;
mod spawn;
mod tasks;
mod tint;
mod warnings;

pub use apply::Apply;
pub use bridge::{Batch, Bridge};
#[allow(deprecated)]
pub use deprecated::{Copies, MAX_COPIES};
pub use dirty::DirtySet;
pub use group::{Group, GroupId};
pub use links::Links;
pub use manager::{Interest, Manager, Priority};
pub use managers::{
    Deformed, Gprim, Instancers, MAX_INSTANCES, Material, Purpose, Purposes, Shapes, Transform,
    Visibility,
};
pub use payload::Payload;
pub use prims::{PrimInfo, Prims};
pub use pull::{Pull, PulledPrim};
pub use row::InstanceRow;
pub use row_reader::RowReader;
pub use shape_id::ShapeId;
pub use signature::Signature;
#[doc(hidden)]
pub use tasks::work_along;
pub use tint::Tint;
pub use warnings::{Warning, Warnings};

/// Why something could not be registered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A signature has 256 bits, and all are taken.
    #[error("no signature bit is left for {0}: all 256 are taken")]
    TooManyComponents(&'static str),
    /// A bridge takes 64 managers.
    #[error("there is no room for the manager {0}: a bridge takes 64")]
    TooManyManagers(&'static str),
}
