//! How each shape is drawn: its parts, each with a material and a bin.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use primrow_bridge::geometry::{Basis, ContentId, Shape, Topology, Wrap};
use primrow_bridge::{DirtySet, ShapeId};
use primrow_gpu::{Address, Block, Gpu};
use primrow_runtime::{Geometry, Mirror, Resolve, Result, Table, Triangles};
use primrow_scene::Path;
use smallvec::{SmallVec, smallvec};

use super::bins::{Bins, Style};
use super::stations::Stations;
use crate::cache::Cache;
use crate::look::Materials;

const VERTICES_PER_POINT: u32 = 8;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct PartRow {
    first_index: u32,
    vertices: u32,
    bin: u32,
    material: Address,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct LookRow {
    first: PartRow,
    table: Address,
    parts: u32,
    shift: u32,
    steps: u32,
}

/// What the row's `table` points to.
#[expect(dead_code, reason = "they are held so that the device can read them")]
enum Held {
    Parts(Box<Block>),
    Stations(Arc<Stations>),
}

#[derive(Default)]
struct Look {
    row: LookRow,
    /// Each part's material and bin.
    parts: SmallVec<[(Path, u32); 1]>,
    held: Option<Held>,
    is_flat: bool,
}

#[derive(Default)]
pub(crate) struct Looks {
    /// By shape id.
    looks: Vec<Look>,
    rows: Mirror<LookRow>,
    pub(super) bins: Bins,
    stations: Cache<(ContentId, Basis, Wrap), Stations>,
    /// How many shapes have no thickness, as floors have none.
    pub(super) flat_shapes: usize,
}

impl Looks {
    pub(super) fn table(&self) -> Table {
        self.rows.table()
    }

    /// Follows the shapes and the materials that changed.
    pub fn follow(&mut self, cx: &mut Resolve<'_>, materials: &mut Materials) -> Result<()> {
        let len = cx.bridge.shapes().table_len();
        self.looks.resize_with(len as usize, Look::default);
        let ids = |set: &DirtySet| set.ranges(len).into_iter().flatten().filter_map(ShapeId::new);

        // All is held before anything is released, so that no texture loads twice.
        for id in ids(cx.geometry.changed()) {
            material_paths(cx.geometry, id).for_each(|path| materials.hold(path));
        }
        let mut everything = DirtySet::default();
        if materials.follow(cx)? {
            everything.insert_all();
        }
        let changed = cx.geometry.changed();
        let dirty = if everything.is_empty() { changed } else { &everything };

        let mut released = Vec::new();
        for id in ids(dirty) {
            let new = self.build(cx.gpu, cx.geometry, id, materials)?;
            self.flat_shapes += usize::from(new.is_flat);
            let old = std::mem::replace(&mut self.looks[id.index() as usize], new);
            self.flat_shapes -= usize::from(old.is_flat);
            old.parts.iter().for_each(|&(_, bin)| self.bins.leave(bin));
            if changed.contains(id.index()) {
                released.extend(old.parts.iter().map(|&(path, _)| path));
            }
        }
        released.into_iter().for_each(|path| materials.release(path, cx.bridge));
        self.rows.sync(cx.gpu, len, dirty, |id| self.looks[id as usize].row).map(drop)
    }

    fn build(
        &mut self,
        gpu: &Gpu,
        geometry: &Geometry,
        id: ShapeId,
        materials: &Materials,
    ) -> Result<Look> {
        let Some(shape) = geometry.shape(id) else { return Ok(Look::default()) };
        let mut strip = |style, vertices| {
            let path = shape.material().unwrap_or(Path::ROOT);
            let used = materials.get(path);
            let bin = self.bins.join(style, 0, used.maps.as_ref(), gpu);
            let first = PartRow { first_index: 0, vertices, bin, material: used.row.address() };
            let row = LookRow { first, parts: 1, ..LookRow::default() };
            Look { row, parts: smallvec![(path, bin)], ..Look::default() }
        };

        match shape.topology() {
            Topology::Points => Ok(strip(Style::Points, shape.point_count() * VERTICES_PER_POINT)),
            Topology::Curves(curves) => {
                let key = (curves.starts().id(), curves.basis(), curves.wrap());
                let stations = self.stations.get_or_make(key, || Stations::new(gpu, curves))?;
                let mut look = strip(Style::Curves, 2 * stations.count);
                (look.row.table, look.row.steps) = (stations.table.address(), stations.steps);
                Ok(Look { held: Some(Held::Stations(stations)), ..look })
            }
            Topology::Mesh(_) => self.build_mesh(gpu, shape, geometry.triangles(id), materials),
        }
    }

    fn build_mesh(
        &mut self,
        gpu: &Gpu,
        shape: &Shape,
        triangles: &[Triangles],
        materials: &Materials,
    ) -> Result<Look> {
        let is_flat = shape.bounds().min.cmpeq(shape.bounds().max).any();
        let mut look = Look { is_flat, ..Look::default() };
        let mut rows = SmallVec::<[PartRow; 4]>::new();
        for part in triangles {
            let path = part.material.unwrap_or(Path::ROOT);
            let used = materials.get(path);
            let style = match &used.maps {
                _ if used.is_translucent => Style::Translucent,
                _ if used.reads_opacity && shape.opacities().is_some() => Style::Translucent,
                Some(_) => Style::Textured,
                None => Style::Plain,
            };
            let (page, first_index) =
                (part.indices / gpu.page_words(), part.indices % gpu.page_words());
            let bin = self.bins.join(style, page, used.maps.as_ref(), gpu);
            rows.push(PartRow {
                first_index,
                vertices: 3 * part.count,
                bin,
                material: used.row.address(),
            });
            look.parts.push((path, bin));
        }

        let corners = shape.mesh().filter(|mesh| mesh.by_corner).map(|it| it.faces.corner_points());
        let vertices = corners.map_or(shape.point_count(), |corners| corners.len() as u32);
        look.row.shift = u32::BITS - (vertices.max(1) - 1).leading_zeros();
        look.row.first = rows.first().copied().unwrap_or_default();
        look.row.parts = rows.len() as u32;
        if rows.len() > 1 {
            let block = gpu.upload(&rows)?;
            look.row.table = block.address();
            look.held = Some(Held::Parts(Box::new(block)));
        }
        Ok(look)
    }
}

/// The material of each part of a shape.
fn material_paths(geometry: &Geometry, id: ShapeId) -> impl Iterator<Item = Path> {
    let strip = geometry.shape(id).filter(|shape| shape.mesh().is_none());
    let parts = geometry.triangles(id).iter().map(|part| part.material);
    parts.chain(strip.map(|shape| shape.material())).map(|path| path.unwrap_or(Path::ROOT))
}

#[cfg(test)]
mod tests {
    use primrow_shaders::assert_layout;

    use super::*;

    #[test]
    fn rows_are_laid_out_as_the_shaders_read_them() {
        assert_layout!(PartRow { first_index, vertices, bin, material }, "render/rows.wgsl");
        assert_layout!(LookRow { first, table, parts, shift, steps }, "render/rows.wgsl");
    }
}
