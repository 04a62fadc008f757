//! Gprims as checked, GPU-ready arrays.
//!
//! Every index in a [`Shape`] is in range, every number is finite, and every primvar is long
//! enough for its interpolation.

mod concave;
mod content;
mod convert;
mod curves;
mod error;
mod faces;
mod implicit;
mod material_reads;
mod moved;
mod named_primvar;
mod normals;
mod primvar;
mod reader;
mod seen;
mod shape;
mod triangulate;

pub use content::{Content, ContentId};
pub use curves::{Basis, Curves, Wrap};
use error::{PrimvarError, ShapeError};
pub use faces::{Faces, Submesh};
pub(crate) use material_reads::MaterialReads;
pub(crate) use moved::is_only_moved;
pub use named_primvar::NamedPrimvar;
pub(crate) use named_primvar::numbers;
pub use normals::{fans, smooth_normals};
use primrow_scene::schema::{self, types};
use primrow_scene::{Locator, Token};
pub(crate) use primvar::{Element, constant_tint, elements};
pub use primvar::{Interpolation, Primvar};

pub use reader::{MAX_POINTS, ShapeReader};
pub(crate) use seen::SeenByAll;
pub use shape::{Bounds, Mesh, Normals, Shape, ShapeRead, Topology};

/// The prim types that have a [`Shape`].
pub const KINDS: &[Token] = &[
    types::MESH,
    types::BASIS_CURVES,
    types::POINTS,
    types::CUBE,
    types::SPHERE,
    types::CYLINDER,
    types::CONE,
    types::CAPSULE,
    types::CYLINDER_1,
    types::CAPSULE_1,
    types::PLANE,
    schema::curves::HERMITE_CURVES,
    schema::nurbs::NURBS_CURVES,
    schema::nurbs::NURBS_PATCH,
];

/// All that a [`Shape`] and a tint are read from.
#[doc(hidden)]
pub const LOCATORS: [Locator; 7] = [
    schema::primvars::PRIMVARS.locator(),
    schema::mesh::MESH.locator(),
    schema::curves::CURVES.locator(),
    schema::nurbs::NURBS.locator(),
    schema::shape::SHAPE.locator(),
    schema::prim::DOUBLE_SIDED.locator(),
    schema::prim::MATERIAL_BINDING.locator(),
];
