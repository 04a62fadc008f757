//! Makes each mip level from the one before.

use std::sync::LazyLock;

use rayon::prelude::*;

/// Texels in one parallel task: some tenths of a millisecond.
const TASK: usize = 1 << 15;

/// Weights are counted in this many parts, as a device's are.
const WHOLE: u32 = 256;

/// Linear light is counted in this many steps: five for sRGB's smallest, and few enough that the
/// table stays in the processor's nearest cache.
const STEPS: usize = 1 << 14;

/// From codes to linear light, and back.
struct Curve {
    decode: [u16; 256],
    encode: Box<[u8; STEPS]>,
}

static SRGB: LazyLock<Curve> = LazyLock::new(|| Curve::new(srgb_to_linear));
static LINEAR: LazyLock<Curve> = LazyLock::new(|| Curve::new(|value| value));

impl Curve {
    fn new(to_linear: fn(f32) -> f32) -> Self {
        let light =
            |code: f32| (to_linear(code / 255.0).min(1.0) * (STEPS - 1) as f32).round() as u16;
        let mut encode = Box::new([0; STEPS]);
        for code in (1..=255).rev() {
            let from = light(f32::from(code) - 0.5);
            let to = light(f32::from(code) + 0.5);
            encode[usize::from(from)..=usize::from(to)].fill(code);
        }
        Self { decode: std::array::from_fn(|code| light(code as f32)), encode }
    }

    fn light(&self, code: u8) -> u32 {
        self.decode[usize::from(code)].into()
    }

    fn code(&self, light: u32) -> u8 {
        self.encode[light as usize % STEPS]
    }
}

pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    match value {
        ..=0.04045 => value / 12.92,
        _ => ((value + 0.055) / 1.055).powf(2.4),
    }
}

/// One mip level.
pub(super) struct Level {
    pub size: [u32; 2],
    /// Red, green, blue and alpha, in rows from the top.
    pub bytes: Vec<u8>,
}

impl Level {
    pub fn row(&self, y: usize) -> &[[u8; 4]] {
        let width = self.size[0] as usize;
        &self.bytes.as_chunks().0[y * width..][..width]
    }

    /// The next level, filtered bilinearly in linear light.
    pub fn halved(&self, is_srgb: bool) -> Self {
        let size = self.size.map(|side| (side / 2).max(1));
        let columns = Tap::all(self.size[0], size[0]);
        let rows = Tap::all(self.size[1], size[1]);
        let color = if is_srgb { &*SRGB } else { &*LINEAR };
        let is_even = self.size[0].is_multiple_of(2) && self.size[1].is_multiple_of(2);

        let mut bytes = vec![0; 4 * columns.len() * rows.len()];
        let lines = bytes.as_chunks_mut::<4>().0.par_chunks_mut(columns.len()).zip(rows);
        lines.with_min_len(TASK.div_ceil(columns.len())).for_each(|(line, down)| {
            let sources = down.sources.map(|y| self.row(y));
            match is_even {
                true => average(line, sources, color),
                false => interpolate(line, sources, &columns, &down, color),
            }
        });
        Self { size, bytes }
    }
}

/// What `interpolate` comes to where each texel lies amid four, at a fraction of its cost.
fn average(line: &mut [[u8; 4]], [upper, lower]: [&[[u8; 4]]; 2], color: &Curve) {
    let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
    for (texel, ([a, b], [c, d])) in line.iter_mut().zip(squares) {
        for i in 0..3 {
            let sum = color.light(a[i]) + color.light(b[i]) + color.light(c[i]) + color.light(d[i]);
            texel[i] = color.code((sum + 2) / 4);
        }
        let alpha = u32::from(a[3]) + u32::from(b[3]) + u32::from(c[3]) + u32::from(d[3]);
        texel[3] = ((alpha + 2) / 4) as u8;
    }
}

fn interpolate(
    line: &mut [[u8; 4]],
    [upper, lower]: [&[[u8; 4]]; 2],
    columns: &[Tap],
    down: &Tap,
    color: &Curve,
) {
    let curves = [color, color, color, &*LINEAR];
    for (texel, across) in line.iter_mut().zip(columns) {
        let [left, right] = across.sources;
        for (i, curve) in curves.iter().enumerate() {
            let along = |row: &[[u8; 4]]| {
                across.mix([curve.light(row[left][i]), curve.light(row[right][i])])
            };
            texel[i] = curve.code(down.mix([along(upper), along(lower)]) / (WHOLE * WHOLE));
        }
    }
}

/// The two texels along an axis that one of the next level lies between.
pub(super) struct Tap {
    pub sources: [usize; 2],
    /// That of the second: a half, unless the side is odd.
    weight: u32,
}

impl Tap {
    pub fn all(from: u32, to: u32) -> Vec<Self> {
        let tap = |index| {
            let center = (f64::from(index) + 0.5) * f64::from(from) / f64::from(to) - 0.5;
            let first = center as u32;
            Self {
                sources: [first, (first + 1).min(from - 1)].map(|source| source as usize),
                weight: (center.fract() * f64::from(WHOLE)).round() as u32,
            }
        };
        (0..to).map(tap).collect()
    }

    /// That of the second, from 0 to 1.
    pub fn share(&self) -> f32 {
        self.weight as f32 / WHOLE as f32
    }

    fn mix(&self, [first, second]: [u32; 2]) -> u32 {
        first * (WHOLE - self.weight) + second * self.weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_colour_stays_itself_at_any_size() {
        for code in 0..=255 {
            for is_srgb in [false, true] {
                for (size, bytes) in [([5, 1], 20), ([4, 2], 32)] {
                    let level = Level { size, bytes: vec![code; bytes] }.halved(is_srgb);
                    assert_eq!((level.size, level.bytes), ([2, 1], vec![code; 8]));
                }
            }
        }
    }

    #[test]
    fn colours_are_averaged_as_light_and_alpha_as_it_is() {
        let level = Level { size: [2, 2], bytes: [[0; 4], [254; 4]].concat().repeat(2) };
        assert_eq!(level.halved(true).bytes, [187, 187, 187, 127]);
        assert_eq!(level.halved(false).bytes, [127; 4]);
    }
}
