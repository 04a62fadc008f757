//! What is drawn, with counts in place of its arrays.

use primrow_bridge::geometry::Bounds;
use primrow_bridge::{InstanceRow, ShapeId};
use primrow_gpu::Submitter;
use primrow_scene::Path;

use crate::{Result, Runtime, ShapeKind, ShapeRow};

/// A [`Draw`](crate::Draw) without its arrays.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawSummary {
    /// The gprim, as in a `Draw`.
    pub path: Path,
    /// Its transform and tint.
    pub row: InstanceRow,
    /// What joins the points.
    pub kind: ShapeKind,
    /// The box around the points, deformed if they are, in the space of the row.
    pub bounds: Bounds,
    /// The number of points.
    pub points: usize,
    /// The number of triangles.
    pub triangles: usize,
    /// The number of curves.
    pub curves: usize,
}

impl Runtime {
    /// Lists what [`read_draws`](Self::read_draws) does, but reads back only the tables and the
    /// bounds of deformed shapes. It waits for the device.
    pub fn read_draw_summaries(&self, submitter: &mut Submitter) -> Result<Vec<DrawSummary>> {
        let gpu = self.gpu();
        let tables = self.geometry().tables();
        let shapes = gpu.read::<ShapeRow>(tables.shapes.address, tables.shapes.len as usize)?;
        let [direct, instanced] = [tables.instances, tables.instanced]
            .map(|table| gpu.read::<InstanceRow>(table.address, table.len as usize));
        let instance_rows = [direct?, instanced?];
        submitter.run(gpu)?;

        // Only the shapes' rows say where their deformed bounds lie, so those take a second trip.
        let shapes = shapes.get()?;
        let read_bounds = |row: &ShapeRow| {
            (row.deformed_bounds != 0).then(|| gpu.read(row.deformed_bounds, 1)).transpose()
        };
        let deformed_bounds = shapes.iter().map(read_bounds).collect::<Result<Vec<_>, _>>()?;
        submitter.run(gpu)?;

        let mut summaries = Vec::new();
        for (path, &row) in self.with_paths([instance_rows[0].get()?, instance_rows[1].get()?]) {
            let index = row.shape as usize;
            let Some(id) = ShapeId::new(row.shape) else { continue };
            let Some(shape) = self.geometry().shape(id).filter(|_| shapes[index].points != 0)
            else {
                continue;
            };
            let ShapeRow { min, max, point_count, .. } = shapes[index];
            let bounds = match &deformed_bounds[index] {
                Some(words) => ShapeRow::decode_bounds(words.get()?[0]),
                None => Bounds { min, max },
            };
            summaries.push(DrawSummary {
                path,
                row,
                kind: ShapeKind::of(shape),
                bounds,
                points: point_count as usize,
                triangles: self.geometry().triangles(id).iter().map(|it| it.count as usize).sum(),
                curves: shape.curves().map_or(0, |it| it.starts().len().saturating_sub(1)),
            });
        }
        Ok(summaries)
    }
}
