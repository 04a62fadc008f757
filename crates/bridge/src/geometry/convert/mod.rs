//! Gprims that are drawn as another kind, rewritten as the data of a mesh or of `BasisCurves`.

mod cubic;
mod nurbs;
mod resample;

use primrow_scene::schema::curves::HERMITE_CURVES;
use primrow_scene::schema::nurbs::{NURBS_CURVES, NURBS_PATCH};
use primrow_scene::schema::types;
use primrow_scene::{Container, Prim, Token};

use super::ShapeError;

/// The prim to read in place of this one, if it needs rewriting.
pub(super) fn converted(kind: Token, data: &Container) -> Result<Option<Prim>, ShapeError> {
    let curves = |data| Prim { kind: types::BASIS_CURVES, data };
    Ok(match kind {
        types::BASIS_CURVES => cubic::with_pinned_ends(data).map(curves),
        HERMITE_CURVES => Some(curves(cubic::hermite_as_bezier(data)?)),
        NURBS_CURVES => Some(curves(nurbs::curves_as_lines(data)?)),
        NURBS_PATCH => Some(Prim { kind: types::MESH, data: nurbs::patch_as_mesh(data)? }),
        _ => None,
    })
}
