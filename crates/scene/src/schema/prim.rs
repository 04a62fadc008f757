//! What any prim may have.

use std::sync::Arc;

use glam::DMat4;

use crate::{Array, Path, Token};

schema! {
    fields {
        /// The transform relative to the parent. Default: identity.
        XFORM: DMat4 = "xform";
        /// Whether [`XFORM`] is relative to the world instead.
        RESET_XFORM_STACK: bool = "resetXformStack";
        /// False hides the prim and all beneath it.
        VISIBILITY: bool = "visibility";
        /// One of the tokens here. Where it is absent, the parent's holds.
        PURPOSE: Token = "purpose";
        /// The material of a gprim. Sources resolve inheritance, or leave it to
        /// [`Flattening`](crate::filter::Flattening).
        MATERIAL_BINDING: Path = "materialBinding";
        /// Whether a surface shows its back too.
        DOUBLE_SIDED: bool = "doubleSided";
        /// The applied API schemas, strongest first.
        API_SCHEMAS: Array<Token> = "apiSchemas";
        /// What the source had to leave out of this prim, one line for each.
        WARNINGS: Array<Arc<str>> = "warnings";
    }
    tokens {
        DEFAULT = "default";
        RENDER = "render";
        PROXY = "proxy";
        GUIDE = "guide";
    }
}
