//! Values at the corners of faces, such as texture coordinates.
//!
//! They are refined as a mesh of their own, whose boundaries are the seams.

use std::ops::{Add, Mul};

use foldhash::HashMap;

use crate::base::{Base, Star};
use crate::cage::check_indices;
use crate::level::INFINITE;
use crate::lists::Lists;
use crate::masks::Rules;
use crate::refinement::{apply, refine};
use crate::{Error, Refinement, Stencils};

/// USD's `faceVaryingLinearInterpolation`: where values are not smoothed. Each adds to the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linear {
    /// Nowhere.
    None,
    /// At values that belong to one face.
    CornersOnly,
    /// Where three or more regions meet.
    #[default]
    CornersPlus1,
    /// Where a seam ends, and across from a corner.
    CornersPlus2,
    /// Along all seams and boundaries.
    Boundaries,
    /// Everywhere.
    All,
}

/// How the face-varying values with one set of indices are refined.
#[derive(Clone, Debug)]
pub struct FaceVarying {
    /// The authored value of each point of the values' own mesh.
    sources: Vec<u32>,
    levels: Vec<Stencils>,
    indices: Vec<u32>,
}

impl FaceVarying {
    /// The refined value at each refined corner.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The refined values.
    ///
    /// # Panics
    /// If there are fewer `values` than [`Refinement::face_varying`] was told.
    pub fn values<T>(&self, values: &[T]) -> Vec<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
    {
        let at_points: Vec<T> = self.sources.iter().map(|&value| values[value as usize]).collect();
        apply(&self.levels, &at_points)
    }
}

impl Refinement {
    /// Prepares to refine `value_count` values, of which `indices` picks one for each corner of the
    /// cage. Corners at one point are joined only if their indices are equal.
    pub fn face_varying(
        &self,
        indices: &[i32],
        value_count: usize,
        linear: Linear,
    ) -> Result<FaceVarying, Error> {
        if self.cage_starts.last().is_some_and(|&corners| indices.len() < corners as usize) {
            return Err(Error::Length("a face-varying primvar", "faceVertexIndices"));
        }
        check_indices("a face-varying primvar's indices", indices, value_count)?;

        let faces =
            self.cage_starts.windows(2).map(|pair| &indices[pair[0] as usize..pair[1] as usize]);
        let kept = faces.filter(|face| face.len() >= 3).flatten();
        let mut ids = HashMap::default();
        let mut points = Vec::new();
        let mut sources = Vec::new();
        let corners = kept.zip(&self.base.corner_points).map(|(&value, &point)| {
            *ids.entry((point, value)).or_insert_with(|| {
                points.push(point);
                sources.push(value as u32);
                points.len() as u32 - 1
            })
        });
        let corners = corners.collect();

        let mut mesh = Base::new(points.len(), self.base.starts.clone(), corners);
        self.sharpen_seams(&mut mesh, &points, linear);
        let rules = Rules { linear: self.rules.linear || linear == Linear::All, ..self.rules };
        let (levels, indices) = refine(&mesh.level, rules, self.levels().len() as u32);
        Ok(FaceVarying { sources, levels, indices })
    }

    /// Gives the values' `mesh` its sharpness. `points` has the cage's point under each value.
    fn sharpen_seams(&self, mesh: &mut Base, points: &[u32], linear: Linear) {
        for (&own, &edge) in mesh.level.corner_edges.iter().zip(&self.base.corner_edges) {
            mesh.level.edge_sharpness[own as usize] = self.base.edge_sharpness[edge as usize];
        }
        for (sharpness, &point) in mesh.level.point_sharpness.iter_mut().zip(points) {
            *sharpness = self.base.point_sharpness[point as usize];
        }
        mesh.sharpen(linear >= Linear::CornersOnly);

        // The third sharpest edge at a value on a seam is the sharpest crease inside its region.
        let edges = mesh.level.edges_of_points();
        let creases = (0..points.len()).map(|value| {
            let mut all: Vec<f32> =
                edges[value].iter().map(|&e| mesh.level.edge_sharpness[e as usize]).collect();
            all.sort_by(|a, b| b.total_cmp(a));
            all.get(2).copied().unwrap_or(0.0)
        });
        let regions: Vec<Region> =
            mesh.stars.iter().zip(creases).map(|(&star, crease)| Region { star, crease }).collect();

        let values_at = Lists::group(self.stars.len(), points.iter().copied().zip(0..));
        for (point, &star) in self.stars.iter().enumerate() {
            let values = &values_at[point];
            let meeting: Vec<Region> =
                values.iter().map(|&value| regions[value as usize]).collect();
            for (index, &value) in values.iter().enumerate() {
                let sharpness = &mut mesh.level.point_sharpness[value as usize];
                *sharpness = sharpness.max(seam_sharpness(star, &meeting, index, linear));
            }
        }
    }
}

/// The faces around a point that share a value there.
#[derive(Clone, Copy)]
struct Region {
    star: Star,
    crease: f32,
}

/// The sharpness that `linear` gives region `index` of those that meet at a point of the cage.
fn seam_sharpness(point: Star, regions: &[Region], index: usize, linear: Linear) -> f32 {
    let own = regions[index];
    let is_on_seam = own.star.boundary_edges > 0;
    let is_split = regions.len() > 1 || own.star.boundary_edges > point.boundary_edges;
    if (is_on_seam && linear >= Linear::Boundaries) || (is_split && !point.is_manifold()) {
        return INFINITE;
    }
    match regions {
        _ if linear < Linear::CornersPlus1 => 0.0,
        [_] if linear == Linear::CornersPlus2 && is_split => INFINITE,
        [_] => 0.0,
        [_, _] => {
            let other = regions[1 - index];
            let faces_corner = linear == Linear::CornersPlus2 && other.star.faces == 1;
            if faces_corner || !other.star.is_manifold() || other.crease >= INFINITE {
                INFINITE
            } else if own.crease == 0.0 {
                other.crease
            } else {
                0.0
            }
        }
        _ => INFINITE,
    }
}
