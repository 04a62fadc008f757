//! One gprim's geometry.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

use super::{Content, ContentId, Curves, Faces, MaterialReads, NamedPrimvar, Primvar, Submesh};
use crate::Tint;

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least corner.
    pub min: Vec3,
    /// The greatest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The least box around `points`, if there are any and all are finite.
    pub fn of(points: &[Vec3]) -> Option<Self> {
        let first = *points.first()?;
        // Four points fill three vectors, in which each lane always holds the same axis.
        let lanes = |four: [Vec3; 4]| bytemuck::cast::<_, [[f32; 4]; 3]>(four).map(Vec4::from);
        let mut min = lanes([first; 4]);
        let mut max = min;
        // Zero times anything that isn't finite is NaN, which no sum loses.
        let mut poison = Vec4::ZERO;
        let mut grow = |four: [Vec3; 4]| {
            let [a, b, c] = lanes(four);
            min = [min[0].min(a), min[1].min(b), min[2].min(c)];
            max = [max[0].max(a), max[1].max(b), max[2].max(c)];
            poison += a * 0.0 + b * 0.0 + c * 0.0;
        };
        let (fours, rest) = points.as_chunks();
        fours.iter().for_each(|&four| grow(four));
        rest.iter().for_each(|&point| grow([point; 4]));

        let fold = |lanes: [Vec4; 3], pick: fn(Vec3, Vec3) -> Vec3| {
            bytemuck::cast::<_, [Vec3; 4]>(lanes).into_iter().fold(first, pick)
        };
        poison.is_finite().then(|| Self { min: fold(min, Vec3::min), max: fold(max, Vec3::max) })
    }
}

/// How a mesh is shaded.
#[derive(Clone, Debug, PartialEq)]
pub enum Normals {
    /// Each triangle by its own plane.
    Flat,
    /// By [`smooth_normals`](super::smooth_normals): one for each point.
    Smooth(Content<Vec3>),
    /// As the scene says.
    Authored(Primvar<Vec3>),
}

/// A triangulated mesh.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The faces as authored, holes among them.
    pub faces: Arc<Faces>,
    /// The faces that are drawn. There may be none.
    pub submeshes: SmallVec<[Submesh; 1]>,
    /// Whether the triangles index corners, as uniform and face-varying primvars need, instead of
    /// points, which lets triangles share their vertices.
    pub by_corner: bool,
    /// The normals.
    pub normals: Normals,
    /// Whether the back shows too.
    pub double_sided: bool,
}

/// What joins a shape's points.
#[derive(Clone, Debug, PartialEq)]
pub enum Topology {
    /// Faces. Implicit shapes are meshes too.
    Mesh(Mesh),
    /// Curves through or near them.
    Curves(Arc<Curves>),
    /// Nothing: each is a dot.
    Points,
}

/// A gprim's geometry at one time, in its own space. It never changes: an edit makes a new one.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) parts: Parts,
    id: Option<ContentId>,
    pub(crate) reads: MaterialReads,
}

/// What reading a gprim gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShapeRead {
    /// The geometry, unless it is empty or unusable.
    pub shape: Option<Arc<Shape>>,
    /// The display colour and opacity, where they don't vary.
    pub tint: Tint,
    /// What was wrong, each with what was done about it.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Parts {
    pub(super) topology: Topology,
    pub(super) point_count: u32,
    pub(super) points: Option<Content<Vec3>>,
    pub(super) bounds: Bounds,
    pub(super) widths: Option<Primvar<f32>>,
    pub(super) ribbon_normals: Option<Primvar<Vec3>>,
    pub(super) colors: Option<Primvar<Vec3>>,
    pub(super) opacities: Option<Primvar<f32>>,
    pub(super) uvs: Option<Primvar<Vec2>>,
    pub(super) uvs_name: Option<Token>,
    pub(super) lacks_color: bool,
    pub(super) is_displaced: bool,
    pub(super) primvars: Vec<NamedPrimvar>,
    pub(super) material: Option<Path>,
}

impl Shape {
    pub(super) fn new(parts: Parts, reads: MaterialReads) -> Self {
        Self { id: parts.content_id(), parts, reads }
    }

    /// What joins the points.
    pub fn topology(&self) -> &Topology {
        &self.parts.topology
    }

    /// The topology, if it is a mesh.
    pub fn mesh(&self) -> Option<&Mesh> {
        match self.topology() {
            Topology::Mesh(mesh) => Some(mesh),
            _ => None,
        }
    }

    /// The topology, if it is curves.
    pub fn curves(&self) -> Option<&Arc<Curves>> {
        match self.topology() {
            Topology::Curves(curves) => Some(curves),
            _ => None,
        }
    }

    /// The number of points, which is at least one.
    pub fn point_count(&self) -> u32 {
        self.parts.point_count
    }

    /// The points, unless they [exist only on the device](super::ShapeReader::read_generated).
    pub fn points(&self) -> Option<&Content<Vec3>> {
        self.parts.points.as_ref()
    }

    /// The box around the points, widths aside.
    pub fn bounds(&self) -> Bounds {
        self.parts.bounds
    }

    /// The diameters of curves or points. With none, the [default](Self::default_width) holds.
    pub fn widths(&self) -> Option<&Primvar<f32>> {
        self.parts.widths.as_ref()
    }

    /// The width of what has no [`widths`](Self::widths): 1 for points, and for curves a thousandth
    /// of the diagonal of their bounds.
    pub fn default_width(&self) -> f32 {
        let Bounds { min, max } = self.bounds();
        if self.curves().is_some() { (min * 1e-3).distance(max * 1e-3).min(f32::MAX) } else { 1.0 }
    }

    /// The normals of curves, which make them flat ribbons.
    pub fn ribbon_normals(&self) -> Option<&Primvar<Vec3>> {
        self.parts.ribbon_normals.as_ref()
    }

    /// The primvar that its materials read as their diffuse colour, else a display colour that varies.
    pub fn colors(&self) -> Option<&Primvar<Vec3>> {
        self.parts.colors.as_ref()
    }

    /// A display opacity that varies, or the primvar that the material of curves or points reads
    /// as its opacity.
    pub fn opacities(&self) -> Option<&Primvar<f32>> {
        self.parts.opacities.as_ref()
    }

    /// The first set of coordinates that the materials' textures read.
    pub fn uvs(&self) -> Option<&Primvar<Vec2>> {
        self.parts.uvs.as_ref()
    }

    /// The name of those coordinates, even if the prim lacks them.
    pub fn uvs_name(&self) -> Option<Token> {
        self.parts.uvs_name
    }

    /// Whether a material has a fallback for the display colour, and the prim has none of its own.
    pub fn lacks_color(&self) -> bool {
        self.parts.lacks_color
    }

    /// Whether a material displaces it as it is drawn.
    pub fn is_displaced(&self) -> bool {
        self.parts.is_displaced
    }

    /// The other primvars that the materials read, but for the display colour and opacity; and
    /// then those that are [kept](crate::Bridge::keep_primvars).
    pub fn primvars(&self) -> &[NamedPrimvar] {
        &self.parts.primvars
    }

    /// The material of all that no subset claims. There may be no such prim.
    pub fn material(&self) -> Option<Path> {
        self.parts.material
    }

    pub(crate) fn materials(&self) -> impl Iterator<Item = Path> {
        let subsets = self.mesh().into_iter().flat_map(|mesh| mesh.faces.subset_materials());
        self.material().into_iter().chain(subsets)
    }

    /// Equal for equal shapes; none where the points aren't known.
    pub(crate) fn content_id(&self) -> Option<ContentId> {
        self.id
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        let same = if self.id.is_some() { self.id == other.id } else { self.parts == other.parts };
        same && self.reads == other.reads
    }
}

impl Parts {
    fn content_id(&self) -> Option<ContentId> {
        let path_key = |path: Option<Path>| path.map_or(u64::MAX, |path| path.index() as u64);
        let mut key = SmallVec::<[u64; 40]>::from_slice(&self.points.as_ref()?.id().0);
        key.push(path_key(self.material));
        key.extend(primvar_key(self.widths.as_ref()));
        key.extend(primvar_key(self.ribbon_normals.as_ref()));
        key.extend(primvar_key(self.colors.as_ref()));
        key.extend(primvar_key(self.opacities.as_ref()));
        key.extend(primvar_key(self.uvs.as_ref()));
        key.push(self.uvs_name.map_or(0, name_key));
        key.push(self.is_displaced.into());
        key.push((self.primvars.len() as u64) << 1 | u64::from(self.lacks_color));
        for primvar in &self.primvars {
            key.extend(primvar.numbers.id().0);
            key.push(name_key(primvar.name));
            key.extend([primvar.size.into(), primvar.interpolation as u64]);
        }

        match &self.topology {
            Topology::Points => {}
            Topology::Curves(curves) => {
                key.extend(curves.starts().id().0);
                key.extend([curves.basis() as u64, curves.wrap() as u64]);
            }
            Topology::Mesh(mesh) => {
                key.extend(mesh.faces.starts().id().0);
                key.extend(mesh.faces.corner_points().id().0);
                key.extend([mesh.double_sided, mesh.faces.is_left_handed()].map(u64::from));
                key.extend(match &mesh.normals {
                    Normals::Flat => [0; 3],
                    Normals::Smooth(_) => [1; 3],
                    Normals::Authored(normals) => primvar_key(Some(normals)),
                });
                for submesh in &mesh.submeshes {
                    key.push(path_key(submesh.material));
                    key.extend(submesh.triangles.id().0);
                }
            }
        }
        Some(ContentId::of(&key))
    }
}

/// A name is stored once and for good, so its address stands for it.
fn name_key(name: Token) -> u64 {
    name.as_str().as_ptr().addr() as u64
}

fn primvar_key<T: bytemuck::Pod>(primvar: Option<&Primvar<T>>) -> [u64; 3] {
    primvar.map_or([0; 3], |primvar| {
        let [low, high] = primvar.values.id().0;
        [low, high, primvar.interpolation as u64]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_coordinate_of_each_point_counts_for_the_bounds() {
        for len in 2..12 {
            for (index, axis) in (0..len).flat_map(|index| [0, 1, 2].map(|axis| (index, axis))) {
                let with = |value: f32| {
                    let mut points = vec![Vec3::ZERO; len];
                    points[index][axis] = value;
                    Bounds::of(&points).map(|bounds| [bounds.min, bounds.max])
                };
                assert_eq!(with(1.0), Some([Vec3::ZERO, Vec3::AXES[axis]]));
                assert_eq!(with(-1.0), Some([-Vec3::AXES[axis], Vec3::ZERO]));
                assert_eq!([with(f32::NAN), with(f32::INFINITY)], [None; 2]);
            }
        }
    }
}
