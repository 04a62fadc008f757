//! How textures are made to fit their budget.

use primrow_gpu::vk::Format;
use primrow_scene::read::image_file::{Header, Precision};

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
    pub storage: Storage,
}

/// How the four channels of a texel are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Bc7,
    Byte,
    Short,
    Half,
    Float,
}

impl Storage {
    pub fn of(format: Format) -> Self {
        let all = [Self::Bc7, Self::Short, Self::Half, Self::Float];
        let is_it = |it: &Self| it.format(true) == format || it.format(false) == format;
        all.into_iter().find(is_it).unwrap_or(Self::Byte)
    }

    /// Only formats of 8 bits can be sRGB. The others are given linear numbers.
    pub fn format(self, is_srgb: bool) -> Format {
        match self {
            Self::Bc7 if is_srgb => Format::BC7_SRGB_BLOCK,
            Self::Bc7 => Format::BC7_UNORM_BLOCK,
            Self::Byte if is_srgb => Format::R8G8B8A8_SRGB,
            Self::Byte => Format::R8G8B8A8_UNORM,
            Self::Short => Format::R16G16B16A16_UNORM,
            Self::Half => Format::R16G16B16A16_SFLOAT,
            Self::Float => Format::R32G32B32A32_SFLOAT,
        }
    }
}

impl Quality {
    pub const FULL: Self = Self { is_compressed: false, max_side: MAX_TEXTURE_SIZE };

    /// The best at which these images fit in `budget` bytes, or else the worst there is.
    ///
    /// It depends on nothing else, so a picture doesn't depend on the order of loading.
    pub fn fitting(files: &[Header], budget: u64, can_compress: bool) -> Self {
        let sides = (0..=MAX_TEXTURE_SIZE.ilog2()).rev().map(|power| 1 << power);
        let reduced = sides.map(|max_side| Self { is_compressed: can_compress, max_side });
        let fitting = [Self::FULL].into_iter().chain(reduced).find(|it| it.bytes(files) <= budget);
        fitting.unwrap_or(Self { is_compressed: false, max_side: 1 })
    }

    pub fn bytes(self, files: &[Header]) -> u64 {
        files.iter().map(|&file| self.layout(file).bytes()).sum()
    }

    pub fn layout(self, file: Header) -> Layout {
        let fits = |size: &[u32; 2]| size[0].max(size[1]) <= self.max_side;
        let is_large = file.size[0].min(file.size[1]) >= LEAST_COMPRESSED_SIDE;
        let is_compressed = self.is_compressed && is_large;
        let storage = match file.precision {
            Precision::Byte | Precision::Short if is_compressed => Storage::Bc7,
            Precision::Byte => Storage::Byte,
            Precision::Short => Storage::Short,
            // BC7 would clip floats to 1.
            Precision::Float if !is_compressed => Storage::Float,
            Precision::Half | Precision::Float => Storage::Half,
        };
        Layout { size: levels(file.size).find(fits).unwrap_or([1, 1]), storage }
    }
}

impl Layout {
    /// Those of all levels.
    pub fn bytes(self) -> u64 {
        let bytes = |[width, height]: [u32; 2]| match self.storage {
            Storage::Bc7 => u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4)) * 16,
            Storage::Byte => u64::from(width) * u64::from(height) * 4,
            Storage::Short | Storage::Half => u64::from(width) * u64::from(height) * 8,
            Storage::Float => u64::from(width) * u64::from(height) * 16,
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
        let files = sizes.map(|size| Header { size, precision: Precision::Byte, is_srgb: true });
        let layouts = |mebibytes: u64, can_compress| {
            let quality = Quality::fitting(&files, mebibytes << 20, can_compress);
            files.map(|it| quality.layout(it)).map(|it| (it.size[0], it.storage == Storage::Bc7))
        };
        assert_eq!(layouts(23, true), [(4096, false), (512, false), (256, false)]);
        assert_eq!(layouts(22, true), [(4096, true), (512, true), (256, false)]);
        assert_eq!(layouts(22, false), [(2048, false), (512, false), (256, false)]);
        assert_eq!(layouts(1, true), [(1024, true), (512, true), (256, false)]);
        assert_eq!(layouts(0, true), [(1, false); 3]);
    }

    #[test]
    fn wide_texels_count_in_full_and_floats_stay_floats() {
        let files = [Precision::Short, Precision::Half, Precision::Float].map(|precision| Header {
            size: [1024; 2],
            precision,
            is_srgb: false,
        });
        let storages = |mebibytes: u64| {
            let quality = Quality::fitting(&files, mebibytes << 20, true);
            files.map(|file| quality.layout(file).storage)
        };
        assert_eq!(storages(43), [Storage::Short, Storage::Half, Storage::Float]);
        assert_eq!(storages(42), [Storage::Bc7, Storage::Half, Storage::Half]);
    }
}
