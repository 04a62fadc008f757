//! The arrays of one shape.

use primrow_bridge::ShapeId;
use primrow_bridge::geometry::{Interpolation, Primvar, Shape};
use primrow_gpu::Address;
use primrow_scene::{Path, Token};

use super::{FLOATS, INDEX, Output, Outputs, POINT};
use crate::geometry::Coordinates;
use crate::{Geometry, ShapeRow};

/// The arrays of one shape as it is drawn, after all its deformers. An absent one is `None`.
pub struct ShapeOutputs<'a> {
    outputs: &'a Outputs<'a>,
    id: ShapeId,
    shape: &'a Shape,
    row: ShapeRow,
}

impl Outputs<'_> {
    /// The shape that [`InstanceRow::shape`](primrow_bridge::InstanceRow::shape) names.
    pub fn shape(&self, id: ShapeId) -> Option<ShapeOutputs<'_>> {
        let geometry = self.runtime.geometry();
        Some(ShapeOutputs { outputs: self, id, shape: geometry.shape(id)?, row: geometry.row(id) })
    }

    /// The shape of the gprim at `path`.
    pub fn shape_of(&self, path: Path) -> Option<ShapeOutputs<'_>> {
        self.shape(self.shape_id(path)?)
    }
}

impl ShapeOutputs<'_> {
    /// Its row in [`Outputs::shapes`]. Equal gprims that aren't deformed have one.
    pub fn id(&self) -> ShapeId {
        self.id
    }

    /// The points. Hair lies in its target's space.
    pub fn points(&self) -> Option<Output> {
        self.outputs.present(self.row.points, self.row.point_count, &POINT)
    }

    /// The same in the frame before, if those are [kept](crate::Options::previous_points).
    pub fn previous_points(&self) -> Option<Output> {
        self.outputs.present(self.row.previous_points, self.row.point_count, &POINT)
    }

    /// The `u32` indices of a mesh's triangles, each part with its material: a subset's, or else
    /// the mesh's. They index its points, unless it has [`corner_points`](Self::corner_points).
    pub fn subsets(&self) -> impl Iterator<Item = (Output, Option<Path>)> {
        self.geometry().triangles(self.id).iter().filter_map(|part| {
            Some((self.outputs.present(part.indices, part.count * 3, &INDEX)?, part.material))
        })
    }

    /// The material of all that no subset claims. There may be no such prim.
    pub fn material(&self) -> Option<Path> {
        self.shape.material()
    }

    /// The point of each corner, for a mesh whose primvars make its indices count corners.
    pub fn corner_points(&self) -> Option<Output> {
        self.outputs.present(self.row.corner_points, self.corners()?, &INDEX)
    }

    /// The face of each corner, likewise.
    pub fn corner_faces(&self) -> Option<Output> {
        self.outputs.present(self.row.corner_faces, self.corners()?, &INDEX)
    }

    /// The first point of each curve, and then the number of points.
    pub fn curve_starts(&self) -> Option<Output> {
        let starts = self.shape.curves()?.starts().len();
        self.outputs.present(self.row.curve_starts, starts as u32, &INDEX)
    }

    /// A mesh's normals, which follow its points. One with none is flat shaded.
    pub fn normals(&self) -> Option<Output> {
        self.shape.mesh()?;
        self.drawn::<f32>(self.row.normals, ShapeRow::NORMALS, None, 3)
    }

    /// A mesh's [tangents](crate::Options::tangents), one for each vertex that its indices count: the
    /// direction in which u grows, and the sign that turns `cross(normal, tangent)` the way v does.
    pub fn tangents(&self) -> Option<Output> {
        let by_corner = self.shape.mesh()?.by_corner;
        let interpolation =
            if by_corner { Interpolation::FaceVarying } else { Interpolation::Vertex };
        let len = self.row.value_count(self.shape, interpolation);
        self.numbers(self.geometry().tangents(self.id), len, 4, interpolation)
    }

    /// The texture coordinates that tangents follow: those that the materials' textures read first,
    /// or else, if tangents are asked for, the prim's first set.
    pub fn uvs(&self) -> Option<Output> {
        let uvs = Coordinates::of(self.shape)?;
        let address =
            uvs.named.map_or(self.row.uvs, |index| self.geometry().primvars(self.id)[index]);
        self.numbers(address, uvs.values.len(), 2, uvs.interpolation)
    }

    /// A display colour that varies, or the primvar that the material shows in its place. A
    /// constant one is in the instance's row.
    pub fn colors(&self) -> Option<Output> {
        self.drawn(self.row.colors, ShapeRow::COLORS, self.shape.colors(), 3)
    }

    /// The same for the opacity.
    pub fn opacities(&self) -> Option<Output> {
        self.drawn(self.row.opacities, ShapeRow::OPACITIES, self.shape.opacities(), 1)
    }

    /// The diameters of curves or points. With none, all are [`ShapeRow::max_width`].
    pub fn widths(&self) -> Option<Output> {
        self.drawn(self.row.widths, ShapeRow::WIDTHS, self.shape.widths(), 1)
    }

    /// A primvar that is [kept](primrow_bridge::Bridge::keep_primvars), as one to four `f32` a value.
    pub fn primvar(&self, name: Token) -> Option<Output> {
        let mut named = self.shape.primvars().iter().zip(self.geometry().primvars(self.id));
        let (primvar, &address) = named.find(|(primvar, _)| primvar.name == name)?;
        let size = primvar.size as usize;
        self.numbers(address, primvar.numbers.len() / size, size, primvar.interpolation)
    }

    fn geometry(&self) -> &Geometry {
        self.outputs.runtime.geometry()
    }

    fn corners(&self) -> Option<u32> {
        Some(self.shape.mesh()?.faces.corner_points().len() as u32)
    }

    fn drawn<T>(
        &self,
        address: Address,
        shift: u32,
        authored: Option<&Primvar<T>>,
        size: usize,
    ) -> Option<Output> {
        let len = self.row.drawn_count(self.shape, shift, authored);
        self.numbers(address, len, size, self.row.interpolation(shift))
    }

    fn numbers(
        &self,
        address: Address,
        len: usize,
        size: usize,
        interpolation: Interpolation,
    ) -> Option<Output> {
        let output = self.outputs.present(address, len as u32, FLOATS[size - 1])?;
        Some(Output { interpolation: Some(interpolation), ..output })
    }
}
