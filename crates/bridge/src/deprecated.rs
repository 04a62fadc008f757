//! Released names that have been replaced.

use crate::{Bridge, Instancers, MAX_INSTANCES};

/// The former name of [`Instancers`].
#[deprecated = "use `Instancers`"]
pub type Copies = Instancers;

/// The former name of [`MAX_INSTANCES`].
#[deprecated = "use `MAX_INSTANCES`"]
pub const MAX_COPIES: u64 = MAX_INSTANCES;

impl Bridge {
    /// The former name of [`Bridge::instancers`].
    #[deprecated = "use `instancers`"]
    pub fn copies(&self) -> &Instancers {
        self.instancers()
    }
}
