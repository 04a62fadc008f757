//! Widths are drawn in the target's space, so they are scaled on the way there as the points are.

use std::sync::Arc;

use glam::DMat4;
use primrow_bridge::geometry::{Shape, ShapeReader};
use primrow_scene::DataSource;
use primrow_scene::schema::primvars;

use crate::contract::Build;
use crate::transforms;

/// The shape of a groom whose bind transform has a scale.
pub(super) struct Scaled {
    authored: Arc<Shape>,
    bind_transform: DMat4,
    widths: DataSource,
    shape: Arc<Shape>,
}

/// Gives the link that shape, if it needs one.
pub(super) fn scale(
    previous: Option<Scaled>,
    bind_transform: DMat4,
    cx: &mut Build<'_>,
) -> Option<Scaled> {
    let authored = cx.prim.shape;
    let data = cx.prim.shape_data();
    let holds = |old: &Scaled| {
        Arc::ptr_eq(&old.authored, authored)
            && transforms::is_close(old.bind_transform, bind_transform)
    };
    let scaled = previous.filter(holds).or_else(|| {
        let data = transforms::with_scaled_widths(data, bind_transform)?;
        let kind = cx.prim.kind;
        let count = authored.point_count() as usize;
        let names = authored.primvars().iter().map(|primvar| primvar.name);
        let shape =
            ShapeReader::new(cx.scene).keeping(names).read_generated(kind, &data, count).shape?;
        let widths = data.source(primvars::WIDTHS)?.clone();
        Some(Scaled { authored: authored.clone(), bind_transform, widths, shape })
    })?;
    cx.set_shape(scaled.shape.clone(), data.with_source(primvars::WIDTHS, scaled.widths.clone()));
    Some(scaled)
}
