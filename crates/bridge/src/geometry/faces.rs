//! The topology of meshes.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::Vec3;
use primrow_scene::schema::mesh as fields;
use primrow_scene::{Array, Container, Path};
use smallvec::SmallVec;

use super::concave::{self, Concave};
use super::primvar::Layout;
use super::triangulate::fan;
use super::{Content, Interpolation, ShapeError};

/// A mesh's topology as the scene gives it.
#[derive(Clone, Debug, Default)]
pub(super) struct Authored {
    pub(super) counts: Array<i32>,
    pub(super) indices: Array<i32>,
    holes: Array<i32>,
    left_handed: bool,
    subsets: Vec<(Path, Array<i32>)>,
}

impl Authored {
    pub(super) fn new(counts: Array<i32>, indices: Array<i32>) -> Self {
        Self { counts, indices, ..Self::default() }
    }

    pub(super) fn read(data: &Container) -> Self {
        let bound =
            |s: &Container| s.get(fields::SUBSET_MATERIAL).zip(s.get(fields::SUBSET_INDICES));
        Self {
            counts: data.get(fields::FACE_VERTEX_COUNTS).unwrap_or_default(),
            indices: data.get(fields::FACE_VERTEX_INDICES).unwrap_or_default(),
            holes: data.get(fields::HOLE_INDICES).unwrap_or_default(),
            left_handed: data.get(fields::ORIENTATION) == Some(fields::LEFT_HANDED),
            subsets: data.get(fields::SUBSETS).iter().flatten().filter_map(bound).collect(),
        }
    }
}

impl PartialEq for Authored {
    fn eq(&self, other: &Self) -> bool {
        // Comparing two `Arc`s of slices reads them even if they are one.
        let same = |a: &Array<i32>, b: &Array<i32>| Arc::ptr_eq(a, b) || a == b;
        let mut subsets = self.subsets.iter().zip(&other.subsets);
        same(&self.counts, &other.counts)
            && same(&self.indices, &other.indices)
            && same(&self.holes, &other.holes)
            && self.left_handed == other.left_handed
            && self.subsets.len() == other.subsets.len()
            && subsets.all(|(a, b)| a.0 == b.0 && same(&a.1, &b.1))
    }
}

type Submeshes = SmallVec<[Submesh; 1]>;

/// The triangles of a mesh with concave faces, and all that they depend on beside its topology.
#[derive(Debug)]
struct Triangulation {
    concave: Vec<Concave>,
    by_corner: bool,
    submeshes: Submeshes,
}

/// Marks a face that belongs to no submesh.
const HOLE: u32 = u32::MAX;

/// Which points make which face. Prims and frames with equal topology share one.
#[derive(Debug)]
pub struct Faces {
    pub(super) authored: Authored,
    starts: Content<u32>,
    corner_points: Content<u32>,
    /// One more than the greatest index.
    pub(super) points_needed: usize,
    /// The submesh of each face: 0, or one more than its subset. Empty if all are 0.
    submesh_of: Vec<u32>,
    /// Whether a hole or a subset names a face that there isn't.
    pub(super) has_strays: bool,
    /// What holds while no face is concave: by point, and by corner.
    convex: [OnceLock<Submeshes>; 2],
    /// The latest other one. Faces mostly stay concave in the same way while their points move.
    latest: Mutex<Option<Arc<Triangulation>>>,
    corner_faces: OnceLock<Content<u32>>,
}

impl PartialEq for Faces {
    fn eq(&self, other: &Self) -> bool {
        self.authored == other.authored
    }
}

/// The running sum of `counts`, from 0.
pub(super) fn starts(counts: &[i32], attribute: &'static str) -> Result<Content<u32>, ShapeError> {
    if let Some(&count) = counts.iter().find(|&&count| count < 0) {
        return Err(ShapeError::NegativeCount { attribute, count });
    }
    let total: u64 = counts.iter().map(|&count| count as u64).sum();
    if total > i32::MAX as u64 {
        return Err(ShapeError::CountOverflow { attribute, total });
    }
    let mut sum = 0;
    let running = [0].iter().chain(counts).map(|&count| {
        sum += count as u32;
        sum
    });
    Ok(Content::new(running.collect::<Array<u32>>()))
}

impl Faces {
    pub(super) fn new(authored: Authored) -> Result<Self, ShapeError> {
        let starts = starts(&authored.counts, "faceVertexCounts")?;
        let corners = starts[starts.len() - 1] as usize;
        let found = authored.indices.len();
        if corners != found {
            return Err(ShapeError::CornerCount { corners, found });
        }
        if let Some(&index) = authored.indices.iter().find(|&&index| index < 0) {
            return Err(ShapeError::NegativeIndex(index));
        }
        let corner_points: Array<u32> =
            authored.indices.iter().map(|&index| index as u32).collect();

        let mut submesh_of = Vec::new();
        let mut has_strays = false;
        let subsets = authored.subsets.iter().map(|subset| &subset.1).zip(1..);
        for (faces, submesh) in subsets.chain([(&authored.holes, HOLE)]) {
            for &face in faces.iter() {
                submesh_of.resize(authored.counts.len(), 0);
                match submesh_of.get_mut(face as usize) {
                    Some(place) => *place = submesh,
                    None => has_strays = true,
                }
            }
        }

        Ok(Self {
            points_needed: corner_points.iter().max().map_or(0, |&last| last as usize + 1),
            corner_points: Content::new(corner_points),
            authored,
            starts,
            submesh_of,
            has_strays,
            convex: Default::default(),
            latest: Mutex::default(),
            corner_faces: OnceLock::new(),
        })
    }

    /// The first corner of each face, and then the number of corners.
    pub fn starts(&self) -> &Content<u32> {
        &self.starts
    }

    /// The corners of each face. A face may have fewer than three.
    #[inline]
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// The point at each corner.
    pub fn corner_points(&self) -> &Content<u32> {
        &self.corner_points
    }

    /// The face of each corner.
    pub fn corner_faces(&self) -> &Content<u32> {
        self.corner_faces.get_or_init(|| {
            let faces =
                self.ranges().zip(0..).flat_map(|(corners, face)| corners.map(move |_| face));
            Content::new(faces.collect::<Vec<u32>>())
        })
    }

    /// Whether corners run clockwise, seen from the front.
    pub fn is_left_handed(&self) -> bool {
        self.authored.left_handed
    }

    pub(super) fn subset_materials(&self) -> impl Iterator<Item = Path> {
        self.authored.subsets.iter().map(|subset| subset.0)
    }

    pub(super) fn layout(&self, points: usize) -> Layout {
        use Interpolation::{Constant, FaceVarying, Uniform, Vertex};
        let faces = self.ranges().len();
        let corners = self.corner_points.len();
        [
            (Constant, 1),
            (Uniform, faces),
            (Vertex, points),
            (Vertex, points),
            (FaceVarying, corners),
        ]
    }

    /// The triangles for these points. Where the points aren't known, faces count as convex.
    pub(super) fn submeshes(&self, points: Option<&[Vec3]>, by_corner: bool) -> Submeshes {
        let find = |points| concave::find(&self.starts, &self.corner_points, points);
        let concave = points.map(find).unwrap_or_default();
        if concave.is_empty() {
            let convex = &self.convex[usize::from(by_corner)];
            return convex.get_or_init(|| self.split(&[], by_corner)).clone();
        }

        // Prims that share these faces are read in parallel, so none holds the lock while it works.
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().clone();
        if let Some(known) = known.filter(|it| it.by_corner == by_corner && it.concave == concave) {
            return known.submeshes.clone();
        }
        let submeshes = self.split(&concave, by_corner);
        let kept = Triangulation { concave, by_corner, submeshes: submeshes.clone() };
        *latest() = Some(Arc::new(kept));
        submeshes
    }

    fn split(&self, concave: &[Concave], by_corner: bool) -> Submeshes {
        let mut concave = concave.iter().peekable();
        let mut lists = vec![Vec::new(); 1 + self.authored.subsets.len()];
        if self.submesh_of.is_empty() {
            lists[0].reserve(self.corner_points.len().saturating_sub(2 * self.ranges().len()));
        }
        for (index, corners) in self.ranges().enumerate() {
            let exception = concave.next_if(|concave| concave.face == index);
            let submesh = self.submesh_of.get(index).copied().unwrap_or(0);
            let Some(list) = lists.get_mut(submesh as usize) else { continue };

            let first = corners.start as u32;
            let face = &self.corner_points[corners];
            let vertex =
                |corner: u32| if by_corner { first + corner } else { face[corner as usize] };
            let push = |[a, b, c]: [u32; 3]| {
                list.push(if self.is_left_handed() { [a, c, b] } else { [a, b, c] }.map(vertex));
            };
            match exception {
                Some(concave) => concave.triangles.iter().copied().for_each(push),
                None => fan(face.len()).for_each(push),
            }
        }

        let materials = [None].into_iter().chain(self.subset_materials().map(Some));
        let filled = materials.zip(lists).filter(|(_, list)| !list.is_empty());
        filled.map(|(material, list)| Submesh { material, triangles: Content::new(list) }).collect()
    }
}

/// The triangles of a mesh that have one material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Submesh {
    /// The subset's own material. With none, [`Shape::material`](super::Shape::material) holds.
    pub material: Option<Path>,
    /// Counter-clockwise from the front. They index corners or points, as
    /// [`Mesh::by_corner`](super::Mesh::by_corner) says.
    pub triangles: Content<[u32; 3]>,
}
