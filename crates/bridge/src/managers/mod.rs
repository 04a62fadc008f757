//! The built-in managers.

mod copies;
mod gprims;
mod materials;
mod notes;
mod shapes;
mod transforms;
mod visibility;

pub use copies::{Copies, MAX_COPIES};
pub(crate) use gprims::is_only_moved;
pub use gprims::{Gprim, Tint};
pub use materials::Material;
pub(crate) use notes::Notes;
pub use shapes::{Deformed, ShapeId, Shapes};
pub use transforms::Transform;
pub(crate) use visibility::Visibilities;
pub use visibility::{Purpose, Purposes, Visibility};

use crate::{Bridge, Error};

pub(crate) fn add_built_in(bridge: &mut Bridge) -> Result<(), Error> {
    bridge.add_manager(Notes::default())?;
    bridge.add_manager(transforms::Transforms::default())?;
    bridge.add_manager(Visibilities::default())?;
    bridge.add_manager(gprims::Gprims::default())?;
    bridge.add_manager(Shapes::default())?;
    bridge.add_manager(Copies::default())?;
    bridge.add_manager(materials::Materials::default())
}
