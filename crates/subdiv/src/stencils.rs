//! Each refined point as a weighted sum.

use std::ops::{Add, Mul, Range};

use bytemuck::{Pod, Zeroable};

/// One part of a sum.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Term {
    /// A point of the level before. From [`Stencils::source_count`] up, it is instead one of this
    /// level's [`Stencils::face_points`].
    pub point: u32,
    /// Its share.
    pub weight: f32,
}

/// The sums that make one level's points from those of the level before.
///
/// Points on faces come first, and the others may use them. That keeps the table linear in the
/// size of the mesh, however many sides a face has.
#[derive(Clone, Debug)]
pub struct Stencils {
    starts: Vec<u32>,
    terms: Vec<Term>,
    face_points: Range<u32>,
}

impl Stencils {
    pub(crate) fn new(face_points: Range<u32>) -> Self {
        Self { starts: vec![0], terms: Vec::new(), face_points }
    }

    /// Adds a term to the sum that is being built.
    pub(crate) fn add(&mut self, point: u32, weight: f32) {
        if weight != 0.0 {
            self.terms.push(Term { point, weight });
        }
    }

    pub(crate) fn end_point(&mut self) {
        self.starts.push(self.terms.len() as u32);
    }

    /// The number of points of the level before.
    pub fn source_count(&self) -> u32 {
        self.face_points.start
    }

    /// The number of points that are made.
    pub fn point_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The points to make first. They use the level before alone.
    pub fn face_points(&self) -> Range<u32> {
        self.face_points.clone()
    }

    /// The first term of each point, and then the number of terms.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// The terms of all points.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// This level's values, in the precision `W`.
    ///
    /// # Panics
    /// If `source` has fewer than [`Stencils::source_count`] values.
    pub fn apply<T, W>(&self, source: &[T]) -> Vec<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<W, Output = T>,
        W: From<f32>,
    {
        let Range { start, end } = self.face_points;
        let mut made = vec![T::default(); self.point_count() as usize];
        for point in (start..end).chain(0..start).chain(end..self.point_count()) {
            let point = point as usize;
            let terms = &self.terms[self.starts[point] as usize..self.starts[point + 1] as usize];
            made[point] = terms.iter().fold(T::default(), |sum, term| {
                let values = if term.point < start { source } else { &made };
                sum + values[term.point as usize] * W::from(term.weight)
            });
        }
        made
    }
}
