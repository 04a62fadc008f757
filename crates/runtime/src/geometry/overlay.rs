//! Primvars that deformers make, in place of the authored ones.

use primrow_bridge::ShapeId;
use primrow_bridge::geometry::Interpolation;
use primrow_gpu::Address;

use super::{Geometry, ShapeRow};
use crate::Result;

/// An array in the heap, with as many values as its interpolation calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    /// Where it starts.
    pub address: Address,
    /// What each value belongs to. For a mesh's colours and weights: constant or vertex.
    pub interpolation: Interpolation,
}

/// The arrays that are drawn in place of a shape's own. By default there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overlay {
    /// Colours, as three `f32` each.
    pub colors: Option<Varying>,
    /// A mesh's normals, in place of authored ones of the same interpolation, which may be any.
    pub normals: Option<Varying>,
    /// Widths, and a number that none exceeds.
    pub widths: Option<(Varying, f32)>,
    /// What a renderer shows when it is asked for weights: one `f32` for each point or curve.
    pub weights: Option<Varying>,
}

impl Overlay {
    pub(super) fn show_in(&self, row: &mut ShapeRow) {
        let widths = self.widths.map(|widths| widths.0);
        let fields = [
            (self.normals, &mut row.normals, ShapeRow::NORMALS),
            (self.colors, &mut row.colors, ShapeRow::COLORS),
            (widths, &mut row.widths, ShapeRow::WIDTHS),
            (self.weights, &mut row.weights, ShapeRow::WEIGHTS),
        ];
        for (array, field, shift) in fields {
            if let Some(Varying { address, interpolation }) = array {
                *field = address;
                row.flags = row.flags & !(15 << shift) | (interpolation as u32) << shift;
            }
        }
        row.max_width = self.widths.map_or(row.max_width, |widths| widths.1);
    }
}

impl Geometry {
    /// Draws a [`Deformed`](primrow_bridge::Deformed) prim's shape with other primvars, until the
    /// next call or until the shape changes. The caller keeps their memory for that long.
    ///
    /// Call it in each frame in which their values change.
    pub fn overlay(&mut self, id: ShapeId, overlay: Overlay) -> Result<()> {
        let resident = self.require(id)?;
        let before = resident.overlay.take().map_or_else(Overlay::default, |old| *old);
        resident.overlay = (overlay != Overlay::default()).then(|| Box::new(overlay));
        self.is_overlaid |= overlay != Overlay::default();
        if overlay != before || overlay != Overlay::default() {
            self.mark_deformed(id);
        }
        if overlay != before {
            self.dirty_rows.insert(id.index());
        }
        Ok(())
    }
}
