//! Where a prim's data lies, and which type it has.
//!
//! Each module is one schema: a set of [`Field`](crate::Field)s and of the tokens they take.
//! Names, defaults and meanings are USD's unless a field says otherwise. Matrices act on column
//! vectors, and so have the same bytes as USD's.
//!
//! A namespaced property that no schema here claims lies in nested containers: `studio:lod:bias`
//! is at `studio/lod/bias`. A relationship is an array of paths.

/// Declares a schema's fields and tokens. Their names must be listed in `token/known.rs`.
macro_rules! schema {
    (
        $(fields { $($(#[$field_doc:meta])+ $field:ident: $type:ty = $($name:literal)/+;)* })?
        $(tokens { $($(#[$token_doc:meta])* $token:ident = $text:literal;)* })?
    ) => {
        $($(
            $(#[$field_doc])+
            #[doc = concat!("\n\nAt `", $("/", $name,)+ "`.")]
            pub const $field: crate::Field<$type> =
                crate::Field::known(&[$(crate::Token::known($name)),+]);
        )*)?

        $($(
            $(#[$token_doc])*
            #[doc = concat!("\n\n`\"", $text, "\"`")]
            pub const $token: crate::Token = crate::Token::known($text);
        )*)?
    };
}

pub mod camera;
pub mod curves;
pub mod dependency;
pub mod globals;
pub mod hair;
pub mod instancer;
pub mod light;
pub mod material;
pub mod mesh;
pub mod nurbs;
pub mod prim;
pub mod primvars;
pub mod rig;
pub mod shape;
pub mod sim;
pub mod skel;
pub mod types;
pub mod weights;
