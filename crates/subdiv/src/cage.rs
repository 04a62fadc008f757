//! A mesh before refinement.

use crate::Error;

/// The greatest level, which is also that of USD's highest complexity.
pub const MAX_LEVEL: u32 = 8;

/// The most faces that a refined mesh may have. Its stencils then take about 1 GB.
pub const MAX_FACES: usize = 1 << 24;

/// How faces are split and points smoothed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// Any faces become quads.
    #[default]
    CatmullClark,
    /// Triangles become triangles.
    Loop,
    /// Any faces become quads, and nothing is smoothed.
    Bilinear,
}

/// USD's `interpolateBoundary`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Boundary {
    /// Faces that touch the boundary are holes.
    None,
    /// Boundary edges are sharp.
    EdgeOnly,
    /// So are the points that belong to one face.
    #[default]
    EdgeAndCorner,
}

/// The topology of a mesh and its tags, laid out as in USD. A sharpness of 10 or more is infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cage<'a> {
    /// The number of points.
    pub point_count: usize,
    /// The number of corners of each face. A face with fewer than three is left out.
    pub counts: &'a [i32],
    /// The point at each corner.
    pub indices: &'a [i32],
    /// The scheme.
    pub scheme: Scheme,
    /// What happens at the boundary.
    pub boundary: Boundary,
    /// Whether Catmull-Clark takes the rule for triangles that USD calls `smooth`.
    pub smooth_triangles: bool,
    /// The points along all creases. A pair that is no edge is ignored.
    pub crease_indices: &'a [i32],
    /// The number of points of each crease.
    pub crease_lengths: &'a [i32],
    /// One for each crease, or for each of their edges.
    pub crease_sharpnesses: &'a [f32],
    /// The sharp points.
    pub corner_indices: &'a [i32],
    /// One for each of those.
    pub corner_sharpnesses: &'a [f32],
    /// The faces that shape the surface but are not drawn. One that there isn't is ignored.
    pub holes: &'a [i32],
}

impl<'a> Cage<'a> {
    /// A Catmull-Clark mesh with no tags.
    pub fn new(point_count: usize, counts: &'a [i32], indices: &'a [i32]) -> Self {
        Self { point_count, counts, indices, ..Self::default() }
    }

    /// The greatest level, up to [`MAX_LEVEL`], that makes at most [`MAX_FACES`] faces.
    pub fn max_level(&self) -> u32 {
        let first =
            if self.scheme == Scheme::Loop { 4 * self.counts.len() } else { self.indices.len() };
        let fits = |level: &u32| (first as u64) << (2 * (level - 1)) <= MAX_FACES as u64;
        (1..=MAX_LEVEL).take_while(fits).count() as u32
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if total(self.counts) != Some(self.indices.len()) {
            return Err(Error::Length("faceVertexCounts", "faceVertexIndices"));
        }
        if total(self.crease_lengths) != Some(self.crease_indices.len()) {
            return Err(Error::Length("creaseLengths", "creaseIndices"));
        }
        let lengths = [self.crease_lengths.len(), self.crease_pairs().count()];
        if !lengths.contains(&self.crease_sharpnesses.len()) {
            return Err(Error::Length("creaseSharpnesses", "creaseLengths"));
        }
        if self.corner_sharpnesses.len() != self.corner_indices.len() {
            return Err(Error::Length("cornerSharpnesses", "cornerIndices"));
        }
        check_indices("faceVertexIndices", self.indices, self.point_count)?;
        check_indices("creaseIndices", self.crease_indices, self.point_count)?;
        check_indices("cornerIndices", self.corner_indices, self.point_count)?;

        match self.counts.iter().position(|&count| count > 3) {
            Some(face) if self.scheme == Scheme::Loop => Err(Error::NotTriangle(face)),
            _ => Ok(()),
        }
    }

    /// The two points and the sharpness of each creased edge.
    pub(crate) fn creased_edges(&self) -> impl Iterator<Item = ([u32; 2], f32)> {
        let by_crease = self.crease_sharpnesses.len() == self.crease_lengths.len();
        self.crease_pairs().enumerate().map(move |(edge, (crease, points))| {
            (points, self.crease_sharpnesses[if by_crease { crease } else { edge }])
        })
    }

    fn crease_pairs(&self) -> impl Iterator<Item = (usize, [u32; 2])> {
        runs(self.crease_lengths, self.crease_indices).enumerate().flat_map(|(crease, points)| {
            points.windows(2).map(move |pair| (crease, [pair[0] as u32, pair[1] as u32]))
        })
    }
}

/// `items` cut into runs of these lengths, which add up to no more than there are.
pub(crate) fn runs<'a, T>(lengths: &'a [i32], mut items: &'a [T]) -> impl Iterator<Item = &'a [T]> {
    lengths.iter().filter_map(move |&length| items.split_off(..length as usize))
}

pub(crate) fn check_indices(name: &'static str, indices: &[i32], len: usize) -> Result<(), Error> {
    match indices.iter().find(|&&index| index as usize >= len) {
        Some(&index) => Err(Error::Index(name, index)),
        None => Ok(()),
    }
}

fn total(counts: &[i32]) -> Option<usize> {
    counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count.try_into().ok()?))
}
