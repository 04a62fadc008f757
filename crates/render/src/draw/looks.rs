//! How each shape is drawn: its parts, each with a material and a bin.

use std::sync::Arc;

use foldhash::HashSet;
use primrow_bridge::geometry::{Basis, ContentId, Shape, Topology, Wrap};
use primrow_bridge::{DirtySet, ShapeId};
use primrow_gpu::{Block, Gpu};
use primrow_runtime::{Geometry, Mirror, Resolve, Result, Table, Triangles};
use primrow_scene::Path;
use primrow_shaders::record;
use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::bins::Bins;
use super::pipelines::Style;
use super::solid::is_solid;
use super::strands::{Groom, StopNeeds, StrandJobs};
use crate::cache::Cache;
use crate::look::{Materials, User};

record!(struct PartRow, "render/rows.wgsl");
record!(struct LookRow, "render/rows.wgsl");
record!(struct PrimvarRow, "material/point.wgsl");

/// Occlusion culling of one view costs an H200 about 0.7 ms. A block of cubes wins that back from
/// about this many triangles on.
const LEAST_TRIANGLES: u64 = 3 << 19;
/// Each of its phases records every bin's call again. This allows them some microseconds in all.
const TRIANGLES_PER_BIN: u64 = 1 << 13;
/// Fewer meshes than this seldom hide one another whole.
const LEAST_ROWS: u32 = 16;

/// The fewest shapes that one thread examines: some tens of microseconds, if they are cubes.
const SOLIDS_TASK: usize = 64;

/// What the row's `table` points to.
enum Held {
    Parts { _table: Box<Block> },
    Groom(Arc<Groom>),
}

#[derive(Default)]
struct Look {
    row: LookRow,
    /// Each part's material and bin.
    parts: SmallVec<[(Path, u32); 1]>,
    /// What those materials are held as.
    user: User,
    held: Option<Held>,
    /// What the row's `primvars` points to.
    _primvars: Option<Box<Block>>,
    needs_stops: bool,
    is_flat: bool,
    may_be_solid: bool,
    triangles: u32,
    /// None for an id that has no shape.
    is_mesh: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Looks {
    /// By shape id.
    looks: Vec<Look>,
    rows: Mirror<LookRow>,
    pub(super) bins: Bins,
    grooms: Cache<(ContentId, Basis, Wrap), Groom>,
    /// How many shapes have no thickness, as floors have none.
    pub(super) flat_shapes: usize,
    /// How many are drawn without their back faces.
    pub(super) solid_shapes: u32,
    /// The shapes that changed since solids were last looked for, which only a large scene repays.
    unexamined: DirtySet,
    /// How many are curves or points whose network gives them their opacity or displacement.
    shapes_with_stops: usize,
    /// How many shapes there are, and the triangles of them all.
    shapes: u64,
    triangles: u64,
    /// Whether meshes count as no shape, so that their materials are never read.
    skips_meshes: bool,
}

impl Looks {
    pub fn without_meshes() -> Self {
        Self { skips_meshes: true, ..Self::default() }
    }

    pub(super) fn table(&self) -> Table {
        self.rows.table()
    }

    pub fn has_strands(&self) -> bool {
        self.bins.any(|style| !style.is_mesh())
    }

    /// Whether the last picture showed display colours for want of a shader.
    pub fn lacks_shaders(&self) -> bool {
        self.bins.any(|_| true) && self.bins.lacks_shaders()
    }

    /// Whether this many rows are enough to draw for culling what is hidden to pay.
    pub(super) fn is_large(&self, rows: u32) -> bool {
        // The host doesn't count the rows of each shape, so it takes them to be average.
        let triangles = u64::from(rows) * (self.triangles / self.shapes.max(1));
        let bins = self.bins.iter().count() as u64;
        rows >= LEAST_ROWS && triangles >= LEAST_TRIANGLES + TRIANGLES_PER_BIN * bins
    }

    /// The curves or the points of a shape.
    pub fn strands(&self, shape: u32) -> u32 {
        match self.looks.get(shape as usize).and_then(|look| look.held.as_ref()) {
            Some(Held::Groom(groom)) => groom.strands,
            _ => 0,
        }
    }

    /// What a shape's stops take, if it has any.
    fn stop_needs(&self, shape: u32) -> Option<StopNeeds> {
        let look = self.looks.get(shape as usize).filter(|look| look.needs_stops)?;
        let Some(Held::Groom(groom)) = &look.held else { return None };
        Some(StopNeeds {
            bin: look.row.first.bin,
            segments: groom.segments,
            is_points: groom.is_points,
        })
    }

    /// Tells `materials` which of them the shapes that changed use now.
    pub fn hold_materials(&mut self, cx: &mut Resolve<'_>, materials: &mut Materials) {
        let len = cx.bridge.shapes().table_len();
        self.looks.resize_with(len as usize, Look::default);

        // All is held before anything is released, so that no material is read twice.
        for id in ids(cx.geometry.changed(), len).filter(|&id| !self.skips(cx.geometry, id)) {
            let user = cx.geometry.shape(id).map(|shape| user_of(shape)).unwrap_or_default();
            material_paths(cx.geometry, id).for_each(|path| materials.hold(path, user));
        }
        for id in ids(cx.geometry.changed(), len) {
            let Look { parts, user, .. } = &self.looks[id.index() as usize];
            parts.iter().for_each(|&(path, _)| materials.release(path, *user, cx.bridge));
        }
    }

    /// As [`follow`](Self::follow), and then has `strands` follow its rows.
    pub fn follow_with_strands(
        &mut self,
        cx: &mut Resolve<'_>,
        materials: &Materials,
        regrouped: &HashSet<Path>,
        strands: &mut StrandJobs,
    ) -> Result<()> {
        // A scene of meshes alone is spared the search through its rows.
        let had_strands = self.has_strands();
        let has_kinds_changed = self.follow(cx, materials, regrouped)?;
        if self.has_strands() {
            strands.follow(cx, has_kinds_changed || !had_strands);
        }
        // This comes before a reset, which would forget a warning that is to be taken back.
        strands.follow_stops(cx.bridge, self.shapes_with_stops > 0, |shape| self.stop_needs(shape));
        if had_strands && !self.has_strands() {
            strands.reset();
        }
        Ok(())
    }

    fn skips(&self, geometry: &Geometry, id: ShapeId) -> bool {
        self.skips_meshes && geometry.shape(id).is_some_and(|shape| shape.mesh().is_some())
    }

    /// Follows the shapes that changed, and those whose material is among `regrouped`. Says whether
    /// any id has gone straight from a mesh to strands or back, which no row shows.
    fn follow(
        &mut self,
        cx: &Resolve<'_>,
        materials: &Materials,
        regrouped: &HashSet<Path>,
    ) -> Result<bool> {
        let len = self.looks.len() as u32;
        let mut dirty = cx.geometry.changed();
        let mut widened = DirtySet::default();
        if !regrouped.is_empty() {
            for (index, look) in (0..).zip(&self.looks) {
                let mut paths = look.parts.iter().map(|(path, _)| path);
                if dirty.contains(index) || paths.any(|path| regrouped.contains(path)) {
                    widened.insert(index);
                }
            }
            dirty = &widened;
        }

        let mut has_kinds_changed = false;
        for id in ids(dirty, len) {
            let mut new = self.build(cx.gpu, cx.geometry, id, materials)?;
            new.add_primvars(cx, id, materials)?;
            self.flat_shapes += usize::from(new.is_flat);
            self.shapes_with_stops += usize::from(new.needs_stops);
            self.shapes += u64::from(new.is_mesh.is_some());
            self.triangles += u64::from(new.triangles);
            self.unexamined.insert(id.index());
            let is_mesh = new.is_mesh;
            let old = std::mem::replace(&mut self.looks[id.index() as usize], new);
            has_kinds_changed |= old.is_mesh.zip(is_mesh).is_some_and(|(old, new)| old != new);
            self.flat_shapes -= usize::from(old.is_flat);
            self.shapes_with_stops -= usize::from(old.needs_stops);
            self.shapes -= u64::from(old.is_mesh.is_some());
            self.triangles -= u64::from(old.triangles);
            self.solid_shapes -= old.row.is_solid;
            old.parts.iter().for_each(|&(_, bin)| self.bins.leave(bin));
        }
        let tables = cx.geometry.tables();
        if self.is_large(tables.instances.len + tables.instanced.len) {
            widened = self.find_solids(cx.geometry);
            dirty = &widened;
        }
        self.rows.sync(cx.gpu, len, dirty, |id| self.looks[id as usize].row)?;
        Ok(has_kinds_changed)
    }

    /// Marks the solids among the shapes that wait to be examined, and returns all of those.
    fn find_solids(&mut self, geometry: &Geometry) -> DirtySet {
        let examined = std::mem::take(&mut self.unexamined);
        let shapes: Vec<_> = ids(&examined, self.looks.len() as u32)
            .filter(|id| self.looks[id.index() as usize].may_be_solid)
            .filter_map(|id| Some((id, geometry.shape(id)?)))
            .collect();
        let solids = shapes.into_par_iter().with_min_len(SOLIDS_TASK).filter(|it| is_solid(it.1));
        for (id, _) in solids.collect::<Vec<_>>() {
            self.looks[id.index() as usize].row.is_solid = 1;
            self.solid_shapes += 1;
        }
        examined
    }

    fn build(
        &mut self,
        gpu: &Gpu,
        geometry: &Geometry,
        id: ShapeId,
        materials: &Materials,
    ) -> Result<Look> {
        let Some(shape) = geometry.shape(id) else { return Ok(Look::default()) };
        let groom = match shape.topology() {
            Topology::Mesh(_) if self.skips_meshes => {
                return Ok(Look { is_mesh: Some(true), ..Look::default() });
            }
            Topology::Mesh(_) => {
                return self.build_mesh(gpu, shape, geometry.triangles(id), materials);
            }
            Topology::Points => Arc::new(Groom::of_points(gpu, shape.point_count())?),
            Topology::Curves(curves) => {
                let key = (curves.starts().id(), curves.basis(), curves.wrap());
                self.grooms.get_or_make(key, || Groom::of_curves(gpu, curves))?
            }
        };
        let path = shape.material().unwrap_or(Path::ROOT);
        let used = materials.get(path);
        let style = match shape.curves() {
            Some(_) if shape.ribbon_normals().is_some() => Style::Ribbons,
            Some(_) => Style::Curves,
            None => Style::Points,
        };
        let bin = self.bins.join(style, 0, used.maps.as_ref(), gpu);
        let first = PartRow { bin, material: used.row.address(), ..PartRow::default() };
        Ok(Look {
            row: LookRow { first, table: groom.address(), ..LookRow::default() },
            parts: smallvec![(path, bin)],
            held: Some(Held::Groom(groom)),
            needs_stops: used.needs_stops,
            is_mesh: Some(false),
            ..Look::default()
        })
    }

    fn build_mesh(
        &mut self,
        gpu: &Gpu,
        shape: &Shape,
        triangles: &[Triangles],
        materials: &Materials,
    ) -> Result<Look> {
        let is_flat = shape.bounds().min.cmpeq(shape.bounds().max).any();
        let mut look = Look { is_flat, is_mesh: Some(true), ..Look::default() };
        let mut rows = SmallVec::<[PartRow; 4]>::new();
        let mut is_opaque = true;
        for part in triangles {
            let path = part.material.unwrap_or(Path::ROOT);
            let used = materials.get(path);
            let style = match &used.maps {
                _ if used.is_translucent => Style::Translucent,
                _ if used.reads_opacity && shape.opacities().is_some() => Style::Translucent,
                Some(_) => Style::Textured,
                None => Style::Plain,
            };
            is_opaque &= !style.is_translucent();
            let page = part.indices / gpu.page_words();
            let first_index = part.indices % gpu.page_words();
            let bin = self.bins.join(style, page, used.maps.as_ref(), gpu);
            rows.push(PartRow {
                first_index,
                vertices: 3 * part.count,
                bin,
                material: used.row.address(),
            });
            look.parts.push((path, bin));
            look.triangles += part.count;
        }

        let corners = shape.mesh().filter(|mesh| mesh.by_corner).map(|it| it.faces.corner_points());
        let vertices = corners.map_or(shape.point_count(), |corners| corners.len() as u32);
        look.row.shift = u32::BITS - (vertices.max(1) - 1).leading_zeros();
        look.row.first = rows.first().copied().unwrap_or_default();
        look.row.parts = rows.len() as u32;
        look.may_be_solid = is_opaque && !is_flat;
        if rows.len() > 1 {
            let block = gpu.upload(&rows)?;
            look.row.table = block.address();
            look.held = Some(Held::Parts { _table: Box::new(block) });
        }
        Ok(look)
    }
}

impl Look {
    /// Lists the shape's primvars for its networks, if it has any that read them.
    fn add_primvars(&mut self, cx: &Resolve<'_>, id: ShapeId, materials: &Materials) -> Result<()> {
        let Some(shape) = cx.geometry.shape(id) else { return Ok(()) };
        self.user = user_of(shape);
        self.row.lacks_color = shape.lacks_color().into();
        if self.parts.iter().all(|&(path, _)| materials.get(path).primvars().is_empty()) {
            return Ok(());
        }

        let row = |name, values, size, interpolation| {
            Some(PrimvarRow { key: materials.primvar_key(name)?, values, size, interpolation })
        };
        let named = shape.primvars().iter().zip(cx.geometry.primvars(id));
        let named =
            named.map(|(it, &values)| row(it.name, values, it.size, it.interpolation as u32));
        let uvs = shape.uvs_name().zip(shape.uvs());
        let uvs =
            uvs.map(|(name, it)| row(name, cx.geometry.row(id).uvs, 2, it.interpolation as u32));
        let rows: Vec<_> = named.chain(uvs).flatten().chain([PrimvarRow::default()]).collect();
        let block = cx.gpu.upload(&rows)?;
        self.row.primvars = block.address();
        self._primvars = Some(Box::new(block));
        Ok(())
    }
}

fn user_of(shape: &Shape) -> User {
    let is_strands = shape.mesh().is_none();
    User {
        is_strands,
        uvs_name: shape.uvs_name(),
        lacks_color: shape.lacks_color(),
        lacks_opacities: is_strands && shape.opacities().is_none(),
    }
}

fn ids(set: &DirtySet, len: u32) -> impl Iterator<Item = ShapeId> + use<> {
    set.ranges(len).into_iter().flatten().filter_map(ShapeId::new)
}

/// The material of each part of a shape.
fn material_paths(geometry: &Geometry, id: ShapeId) -> impl Iterator<Item = Path> {
    let strip = geometry.shape(id).filter(|shape| shape.mesh().is_none());
    let parts = geometry.triangles(id).iter().map(|part| part.material);
    parts.chain(strip.map(|shape| shape.material())).map(|path| path.unwrap_or(Path::ROOT))
}
