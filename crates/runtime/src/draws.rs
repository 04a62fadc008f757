//! What is drawn, read back from the buffers that are drawn.

use std::sync::Arc;

use bytemuck::Pod;
use glam::{DVec3, Vec2, Vec3};
use primrow_bridge::geometry::{Bounds, Primvar, Shape};
use primrow_bridge::{Gprim, InstanceRow, ShapeId};
use primrow_gpu::{Address, Readback, Submitter};
use primrow_scene::Path;

use crate::{Result, Runtime, ShapeKind, ShapeRow, Table, Triangles};

/// One visible instance of one gprim.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The gprim: an instance proxy beneath a native instance, and the prototype's own gprim
    /// beneath a point instancer.
    pub path: Path,
    /// Its transform and tint.
    pub row: InstanceRow,
    /// Its geometry, which instances share.
    pub shape: Arc<DrawnShape>,
}

/// The arrays of one shape, deformed, in the space of its rows. An absent one is empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawnShape {
    /// What joins the points.
    pub kind: ShapeKind,
    /// The box around the points.
    pub bounds: Bounds,
    /// The points.
    pub points: Vec<Vec3>,
    /// The previous frame's, if those are kept, and else the same.
    pub previous_points: Vec<Vec3>,
    /// The triangles of a mesh, by point.
    pub triangles: Vec<[u32; 3]>,
    /// The number of points in each curve.
    pub counts: Vec<u32>,
    /// The normals.
    pub normals: Vec<Vec3>,
    /// The texture coordinates.
    pub uvs: Vec<Vec2>,
    /// The colours.
    pub colors: Vec<Vec3>,
    /// The opacities.
    pub opacities: Vec<f32>,
    /// The widths.
    pub widths: Vec<f32>,
    /// The weights that a renderer can show.
    pub weights: Vec<f32>,
}

impl Draw {
    /// The points in world space.
    pub fn world_points(&self) -> impl ExactSizeIterator<Item = DVec3> {
        let world = self.row.transform();
        self.shape.points.iter().map(move |point| world.transform_point3(point.as_dvec3()))
    }

    /// The triangles, counter-clockwise from the front in world space, mirrored or not.
    pub fn world_triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        let mirrors = self.row.transform().matrix3.determinant() < 0.0;
        self.shape
            .triangles
            .iter()
            .map(move |&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] })
    }
}

impl Runtime {
    /// Queues a readback of one gprim's points as of the last frame, deformed if they are. They
    /// arrive with the next frame, ahead of its deformers. Hair lies in its target's space.
    pub fn read_points(&self, path: Path) -> Result<Option<Readback<Vec3>>> {
        let entity = self.bridge().prims().entity(path);
        let id = entity.and_then(|entity| self.world().get::<Gprim>(entity)?.shape_id());
        let row = id.map(|id| self.geometry().row(id)).filter(|row| row.points != 0);
        Ok(row.map(|row| self.gpu().read(row.points, row.point_count as usize)).transpose()?)
    }

    /// Reads back all that the last frame would draw, before culling. It copies the whole heap and
    /// waits for that, so it is for inspection and tests.
    pub fn read_draws(&self, submitter: &mut Submitter) -> Result<Vec<Draw>> {
        let words = self.gpu().read(0, self.gpu().usage().extent_bytes as usize / 4)?;
        submitter.run(self.gpu())?;
        let heap = Heap(words.get()?);
        let tables = self.geometry().tables();

        let read_shape = |(row, index): (&ShapeRow, u32)| {
            let id = ShapeId::new(index).filter(|_| row.points != 0)?;
            let shape = heap.shape(row, self.geometry().shape(id)?, self.geometry().triangles(id));
            Some(Arc::new(shape))
        };
        let shapes: Vec<_> = heap.table(tables.shapes).iter().zip(0..).map(read_shape).collect();

        let rows = self.with_paths([tables.instances, tables.instanced].map(|it| heap.table(it)));
        let draw = |(path, &row): (Path, &InstanceRow)| {
            Some(Draw { path, row, shape: shapes[row.shape as usize].clone()? })
        };
        Ok(rows.filter_map(draw).collect())
    }

    /// Pairs the rows of the two tables of instances with their gprims.
    pub(crate) fn with_paths<'a>(
        &'a self,
        [direct, instanced]: [&'a [InstanceRow]; 2],
    ) -> impl Iterator<Item = (Path, &'a InstanceRow)> {
        let prims = self.bridge().prims();
        let direct = self.bridge().instances().entities().iter().zip(direct);
        let direct = direct.filter_map(|(&entity, row)| Some((prims.path(entity)?, row)));
        direct.chain(self.bridge().instancers().paths().into_iter().zip(instanced))
    }
}

/// A copy of the whole heap.
struct Heap<'a>(&'a [u32]);

impl Heap<'_> {
    fn array<T: Pod>(&self, address: Address, len: usize) -> &[T] {
        let words = if address == 0 { 0 } else { len * size_of::<T>() / 4 };
        bytemuck::cast_slice(&self.0[address as usize..][..words])
    }

    fn table<T: Pod>(&self, table: Table) -> &[T] {
        self.array(table.address, table.len as usize)
    }

    fn primvar<T: Pod>(&self, address: Address, primvar: Option<&Primvar<T>>) -> Vec<T> {
        self.array(address, primvar.map_or(0, |primvar| primvar.values.len())).to_vec()
    }

    /// `shape` gives the lengths that rows don't hold.
    fn shape(&self, row: &ShapeRow, shape: &Shape, triangles: &[Triangles]) -> DrawnShape {
        let corners = shape.mesh().map_or(0, |mesh| mesh.faces.corner_points().len());
        let corner_points: &[u32] = self.array(row.corner_points, corners);
        let point = |vertex: u32| corner_points.get(vertex as usize).copied().unwrap_or(vertex);
        let triangles = triangles
            .iter()
            .flat_map(|part| self.array::<[u32; 3]>(part.indices, part.count as usize));
        let starts = shape.curves().map_or(0, |curves| curves.starts().len());
        let starts: &[u32] = self.array(row.curve_starts, starts);
        let deformed = self.array(row.deformed_bounds, 1).first().copied();

        let count = |shift| row.drawn_count::<f32>(shape, shift, None);
        let normals = if shape.mesh().is_some() { count(ShapeRow::NORMALS) } else { 0 };
        let colors = row.drawn_count(shape, ShapeRow::COLORS, shape.colors());
        let widths = row.drawn_count(shape, ShapeRow::WIDTHS, shape.widths());

        DrawnShape {
            kind: ShapeKind::of(shape),
            bounds: deformed.map_or(Bounds { min: row.min, max: row.max }, ShapeRow::decode_bounds),
            points: self.array(row.points, row.point_count as usize).to_vec(),
            previous_points: self.array(row.previous_points, row.point_count as usize).to_vec(),
            triangles: triangles.map(|triangle| triangle.map(point)).collect(),
            counts: starts.windows(2).map(|pair| pair[1] - pair[0]).collect(),
            normals: self.array(row.normals, normals).to_vec(),
            uvs: self.primvar(row.uvs, shape.uvs()),
            colors: self.array(row.colors, colors).to_vec(),
            opacities: self.primvar(row.opacities, shape.opacities()),
            widths: self.array(row.widths, widths).to_vec(),
            weights: self.array(row.weights, count(ShapeRow::WEIGHTS)).to_vec(),
        }
    }
}
