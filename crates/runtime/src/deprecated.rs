//! Released names that have been replaced. A field, `Tables::copies`, has to stay in its struct.

use crate::{Output, Outputs};

impl Outputs<'_> {
    /// The former name of [`Outputs::instanced`].
    #[deprecated = "use `instanced`"]
    pub fn copies(&self) -> Output {
        self.instanced()
    }
}
