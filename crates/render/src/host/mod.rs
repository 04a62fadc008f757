//! What a host says about its own picture, so that hair can be drawn into it.

mod error;
mod light;
mod pass;
mod view;

pub use self::error::HostError;
pub use self::light::{HostLight, HostShadowMap};
pub use self::pass::{HairMotion, HairPass};
pub use self::view::HostView;
pub(crate) use self::view::Lens;
