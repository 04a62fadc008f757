//! The built-in managers.

mod drivers;
mod gprims;
mod instancers;
mod materials;
mod notes;
mod shapes;
mod transforms;
mod visibility;

pub(crate) use drivers::Drivers;
pub use gprims::Gprim;
pub(crate) use gprims::Gprims;
pub use instancers::{Instancers, MAX_INSTANCES};
pub use materials::Material;
pub(crate) use materials::Materials;
pub(crate) use notes::Notes;
pub use shapes::{Deformed, Shapes};
pub use transforms::Transform;
pub(crate) use transforms::Transforms;
pub(crate) use visibility::Visibilities;
pub use visibility::{Purpose, Purposes, Visibility};
