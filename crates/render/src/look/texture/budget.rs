//! How textures are made to fit their budget.

use super::MAX_TEXTURE_SIZE;

/// An image with a side shorter than this is never compressed. It is likely a palette or a ramp,
/// whose neighbouring texels have nothing in common, and it takes little memory.
const LEAST_COMPRESSED_SIDE: u32 = 128;

/// What every texture gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Quality {
    pub is_compressed: bool,
    /// Mip levels with a longer side are dropped.
    pub max_side: u32,
}

/// How one texture is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    /// That of the first level that is kept.
    pub size: [u32; 2],
    pub is_compressed: bool,
}

impl Quality {
    pub const FULL: Self = Self { is_compressed: false, max_side: MAX_TEXTURE_SIZE };

    /// The best at which images of these sizes fit in `budget` bytes, or else the worst there is.
    ///
    /// It depends on nothing else, so a picture doesn't depend on the order of loading.
    pub fn fitting(sizes: &[[u32; 2]], budget: u64, can_compress: bool) -> Self {
        let sides = (0..=MAX_TEXTURE_SIZE.ilog2()).rev().map(|power| 1 << power);
        let reduced = sides.map(|max_side| Self { is_compressed: can_compress, max_side });
        let fitting = [Self::FULL].into_iter().chain(reduced).find(|it| it.bytes(sizes) <= budget);
        fitting.unwrap_or(Self { is_compressed: false, max_side: 1 })
    }

    pub fn bytes(self, sizes: &[[u32; 2]]) -> u64 {
        sizes.iter().map(|&size| self.layout(size).bytes()).sum()
    }

    pub fn layout(self, full: [u32; 2]) -> Layout {
        let fits = |size: &[u32; 2]| size[0].max(size[1]) <= self.max_side;
        Layout {
            size: levels(full).find(fits).unwrap_or([1, 1]),
            is_compressed: self.is_compressed && full[0].min(full[1]) >= LEAST_COMPRESSED_SIDE,
        }
    }
}

impl Layout {
    /// Those of all levels.
    pub fn bytes(self) -> u64 {
        let bytes = |[width, height]: [u32; 2]| match self.is_compressed {
            true => u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4)) * 16,
            false => u64::from(width) * u64::from(height) * 4,
        };
        levels(self.size).map(bytes).sum()
    }
}

/// The size of each mip level.
fn levels(size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let count = size[0].max(size[1]).max(1).ilog2() + 1;
    (0..count).map(move |level| size.map(|side| (side >> level).max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compression_comes_first_and_then_the_largest_lose_levels() {
        let sizes = [[4096, 1024], [512, 512], [256, 4]];
        let layouts = |mebibytes: u64, can_compress| {
            let quality = Quality::fitting(&sizes, mebibytes << 20, can_compress);
            sizes.map(|size| quality.layout(size)).map(|it| (it.size[0], it.is_compressed))
        };
        assert_eq!(layouts(23, true), [(4096, false), (512, false), (256, false)]);
        assert_eq!(layouts(22, true), [(4096, true), (512, true), (256, false)]);
        assert_eq!(layouts(22, false), [(2048, false), (512, false), (256, false)]);
        assert_eq!(layouts(1, true), [(1024, true), (512, true), (256, false)]);
        assert_eq!(layouts(0, true), [(1, false); 3]);
    }
}
