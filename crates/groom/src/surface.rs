//! A mesh that hair is bound to, and anchors on it.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DMat4, Vec2, Vec3};
use primrow_scene::schema::{mesh, primvars};
use primrow_scene::{Array, Container};

use crate::strands::{starts, transform};
use crate::{Error, closest};

/// Where a strand is attached: one row of the hair schema's binding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Anchor {
    /// Which of the targets: `hairProc:targetIndex`.
    pub target: u32,
    /// Which face of it: `hairProc:prim`.
    pub face: u32,
    /// On a face of five or more corners, `k` picks corners 0, `k`+1, `k`+2: `hairProc:subface`.
    pub subface: u32,
    /// Where on that triangle or quad: `hairProc:paramuv`.
    pub uv: Vec2,
}

/// The corners that an [`Anchor`] blends. A triangle repeats its last one, with no weight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Corners {
    /// Their indices among the mesh's points.
    pub points: [u32; 4],
    /// Their indices in `faceVertexIndices`, and so in a face-varying primvar.
    pub face_vertices: [u32; 4],
    /// Their weights, which add up to 1.
    pub weights: [f32; 4],
}

impl Corners {
    /// The weighted sum of a value at each point.
    pub fn blend(&self, values: &[Vec3]) -> Vec3 {
        (0..4).map(|i| values[self.points[i] as usize] * self.weights[i]).sum()
    }
}

/// A mesh whose indices are known to be in range, and its points finite. Cloning shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    points: Array<Vec3>,
    indices: Array<i32>,
    starts: Arc<[u32]>,
    left_handed: bool,
}

/// Triangle `fan` of a face has its corners 0, `fan`+1 and `fan`+2.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    pub face: u32,
    pub fan: u32,
}

impl Surface {
    /// A right-handed mesh. Faces of fewer than three corners are kept, but take no strand.
    pub fn new(points: Array<Vec3>, counts: &[i32], indices: Array<i32>) -> Result<Self, Error> {
        let starts = starts(counts, indices.len()).ok_or(Error::Counts {
            counts: "faceVertexCounts",
            counted: "faceVertexIndices",
            length: indices.len(),
        })?;
        let is_missing = |index: &&i32| !usize::try_from(**index).is_ok_and(|i| i < points.len());
        if let Some(&index) = indices.iter().find(is_missing) {
            return Err(Error::Index { index, points: points.len() });
        }
        if let Some(point) = points.iter().position(|point| !point.is_finite()) {
            return Err(Error::NotFinite(point));
        }
        Ok(Self { points, indices, starts: starts.into(), left_handed: false })
    }

    /// The surface of a `Mesh` prim, `offset` time codes from now.
    pub fn read(data: &Container, offset: f64) -> Result<Self, Error> {
        let points = data.get_at(primvars::POINTS, offset).unwrap_or_default();
        Self::read_posed(data, offset, points)
    }

    /// The same with other points, such as those at rest or after skinning.
    pub fn read_posed(data: &Container, offset: f64, points: Array<Vec3>) -> Result<Self, Error> {
        let counts = data.get_at(mesh::FACE_VERTEX_COUNTS, offset).unwrap_or_default();
        let indices = data.get_at(mesh::FACE_VERTEX_INDICES, offset).unwrap_or_default();
        let left_handed = data.get(mesh::ORIENTATION) == Some(mesh::LEFT_HANDED);
        Ok(Self { left_handed, ..Self::new(points, &counts, indices)? })
    }

    /// This surface in another space. A mirrored one keeps its front.
    #[must_use]
    pub fn transformed(&self, matrix: DMat4) -> Self {
        let left_handed = self.left_handed != (matrix.determinant() < 0.0);
        Self { points: transform(&self.points, matrix), left_handed, ..self.clone() }
    }

    /// The points.
    pub fn points(&self) -> &Array<Vec3> {
        &self.points
    }

    /// The number of faces.
    pub fn face_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The points of a face, in order; none where there is no such face.
    pub fn face(&self, face: u32) -> &[i32] {
        match self.starts.get(face as usize..face as usize + 2) {
            Some(&[start, end]) => &self.indices[start as usize..end as usize],
            _ => &[],
        }
    }

    /// What `anchor` blends; none if its face or subface does not exist, or its `uv` is not finite.
    pub fn corners(&self, anchor: Anchor) -> Option<Corners> {
        let Vec2 { x: u, y: v } = anchor.uv.is_finite().then_some(anchor.uv)?;
        let triangle = |k: u32| ([0, k + 1, k + 2, k + 2], [1.0 - u - v, u, v, 0.0]);
        let (corners, weights) = match self.face(anchor.face).len() {
            0..=2 => return None,
            3 => triangle(0),
            4 => ([0, 1, 2, 3], [(1.0 - u) * (1.0 - v), (1.0 - u) * v, u * v, u * (1.0 - v)]),
            count if (anchor.subface as usize) < count - 2 => triangle(anchor.subface),
            _ => return None,
        };

        let face_vertices = corners.map(|corner| self.starts[anchor.face as usize] + corner);
        let points = face_vertices.map(|corner| self.point_at(corner));
        Some(Corners { points, face_vertices, weights })
    }

    /// Where `anchor` lies, if it has [`corners`](Self::corners).
    pub fn position(&self, anchor: Anchor) -> Option<Vec3> {
        Some(self.corners(anchor)?.blend(&self.points))
    }

    /// The area of all faces.
    pub fn area(&self) -> f32 {
        let areas = self.triangles().map(|triangle| self.area_vector(triangle).length());
        areas.map(f64::from).sum::<f64>() as f32
    }

    /// A unit normal at each point, toward the front; zero where no face gives one.
    ///
    /// Points at the same position get the same normal, so that seams do not show.
    pub fn normals(&self) -> Vec<Vec3> {
        // Adding zero turns -0 into 0.
        let key = |point: Vec3| (point + 0.0).to_array().map(f32::to_bits);
        let mut sums = HashMap::<_, Vec3>::default();
        for triangle in self.triangles() {
            let area = self.area_vector(triangle);
            for point in self.triangle_points(triangle) {
                *sums.entry(key(point)).or_default() += area;
            }
        }
        let sum = |&point| sums.get(&key(point)).copied().unwrap_or_default();
        self.points.iter().map(sum).map(Vec3::normalize_or_zero).collect()
    }

    pub(crate) fn face_vertex_count(&self) -> usize {
        self.indices.len()
    }

    pub(crate) fn point_at(&self, face_vertex: u32) -> u32 {
        self.indices[face_vertex as usize] as u32
    }

    /// The triangles that have an area.
    pub(crate) fn triangles(&self) -> impl Iterator<Item = Triangle> {
        (0..self.face_count() as u32).flat_map(|face| self.face_triangles(face))
    }

    pub(crate) fn face_triangles(&self, face: u32) -> impl Iterator<Item = Triangle> {
        let count = self.face(face).len().saturating_sub(2) as u32;
        let fan = (0..count).map(move |fan| Triangle { face, fan });
        fan.filter(|&triangle| self.area_vector(triangle).length().is_normal())
    }

    pub(crate) fn face_vertices(&self, triangle: Triangle) -> [u32; 3] {
        let start = self.starts[triangle.face as usize];
        [start, start + triangle.fan + 1, start + triangle.fan + 2]
    }

    pub(crate) fn triangle_points(&self, triangle: Triangle) -> [Vec3; 3] {
        self.face_vertices(triangle).map(|corner| self.points[self.point_at(corner) as usize])
    }

    /// The triangle's normal toward the front, as long as its area.
    pub(crate) fn area_vector(&self, triangle: Triangle) -> Vec3 {
        let [a, b, c] = self.triangle_points(triangle);
        (b - a).cross(c - a) * if self.left_handed { -0.5 } else { 0.5 }
    }

    /// The anchor nearest `point` on the triangle, or on the quad that it is half of.
    pub(crate) fn anchor_near(&self, triangle: Triangle, point: Vec3) -> Anchor {
        self.anchor_where(triangle, point, |corner| self.points[self.point_at(corner) as usize])
    }

    /// The same, in a space where each face vertex stands at `position`.
    pub(crate) fn anchor_where(
        &self,
        triangle: Triangle,
        point: Vec3,
        position: impl Fn(u32) -> Vec3,
    ) -> Anchor {
        let Triangle { face, fan } = triangle;
        let (on_triangle, _) =
            closest::on_triangle(self.face_vertices(triangle).map(&position), point);
        if self.face(face).len() != 4 {
            return Anchor { target: 0, face, subface: fan, uv: on_triangle };
        }

        let Vec2 { x: second, y: third } = on_triangle;
        // The triangle's barycentric weights as coordinates on the quad: exact on a parallelogram.
        let guess = match fan {
            0 => Vec2::new(third, second + third),
            _ => Vec2::new(second + third, second),
        };
        let quad = [0, 1, 2, 3].map(|corner| position(self.starts[face as usize] + corner));
        Anchor { target: 0, face, subface: 0, uv: closest::on_quad(quad, point, guess) }
    }
}
