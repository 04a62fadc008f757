//! Why a groom or a surface is refused.

/// Why a groom or a surface is refused. The caller knows, and adds, which prim it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An array of counts has a negative entry, or does not add up to what it counts.
    #[error("{counts} does not add up to the {length} entries of {counted}; export it again")]
    Counts {
        /// The name of the counts.
        counts: &'static str,
        /// The name of what they count.
        counted: &'static str,
        /// How many of those there are.
        length: usize,
    },
    /// A face names a point that does not exist.
    #[error("faceVertexIndices holds {index}, but there are {points} points; export it again")]
    Index {
        /// The first such index.
        index: i32,
        /// The number of points.
        points: usize,
    },
    /// A point of a surface is infinite or not a number.
    #[error("point {0} is not a finite number; mend or delete it")]
    NotFinite(usize),
    /// No face can take a strand.
    #[error("the surface has no face with an area; choose another mesh")]
    NoArea,
    /// The density is zero, or close to it, all over the surface.
    #[error("the density is zero nearly everywhere; make it 1 where hair should be thickest")]
    NoDensity,
}
