//! Compresses to BC7, in which 4×4 texels take 16 bytes.
//!
//! It runs while a scene loads, so it searches nothing: a block's colours are fitted to their
//! principal axis, in one of two modes. The Khronos Data Format Specification gives their bits.
//!
//! That is 30 times as fast as the quickest setting of `block_compression`, which the tests compare
//! it with. Four blocks are fitted at once, one in each lane of a `Vec4`.

use glam::{BVec4A, UVec4, Vec4};
use rayon::prelude::*;

use super::mips::Level;

/// Blocks in one parallel task: some tenths of a millisecond.
const TASK: usize = 8192;

/// Colours that lie within this many codes of each other are all within one code of mode 5's four
/// steps. That mode also has pure black, which an opaque block of mode 6 lacks.
const FLAT: f32 = 6.0;

/// A float this large has no fraction, so adding it rounds into the lowest bits.
const ROUND: f32 = (1 << 23) as f32;

/// One value for each texel, by rows.
type Texels = [Vec4; 16];
type Color = [Vec4; 3];

pub(super) fn compress(level: &Level) -> Vec<u8> {
    let [width, height] = level.size.map(|side| side as usize);
    let across = width.div_ceil(4);
    let mut bytes = vec![0; 16 * across * height.div_ceil(4)];
    let lines = bytes.as_chunks_mut::<16>().0.par_chunks_mut(across).enumerate();
    lines.with_min_len(TASK.div_ceil(across)).for_each(|(down, line)| {
        for (blocks, left) in line.chunks_mut(4).zip((0..width).step_by(16)) {
            let texels = gather(level, left, 4 * down);
            for (block, bits) in blocks.iter_mut().zip(encode(&texels)) {
                *block = bits.to_le_bytes();
            }
        }
    });
    bytes
}

/// Four blocks side by side. Where they overhang the image, they repeat its last texels.
fn gather(level: &Level, left: usize, top: usize) -> [UVec4; 16] {
    let mut texels = [UVec4::ZERO; 16];
    for y in 0..4 {
        let rest = &level.row((top + y).min(level.size[1] as usize - 1))[left..];
        let padded;
        let row: &[[u8; 4]; 16] = match rest.first_chunk() {
            Some(row) => row,
            None => {
                padded = std::array::from_fn(|x| rest[x.min(rest.len() - 1)]);
                &padded
            }
        };
        for x in 0..4 {
            let texel = |block: usize| u32::from_le_bytes(row[4 * block + x]);
            texels[4 * y + x] = UVec4::new(texel(0), texel(1), texel(2), texel(3));
        }
    }
    texels
}

fn encode(texels: &[UVec4; 16]) -> [u128; 4] {
    let colors = [channel(texels, 0), channel(texels, 8), channel(texels, 16)];
    let ends = principal_segment(&colors);
    let is_opaque = texels.iter().fold(UVec4::MAX, |all, &texel| all & texel) >> 24_u32;
    let is_opaque = is_opaque.as_ivec4().as_vec4().cmpeq(Vec4::splat(255.0));
    let lengths = difference(&ends[1], &ends[0]);
    let longest = lengths[0].abs().max(lengths[1].abs()).max(lengths[2].abs());

    // Mode 6 has sixteen steps between two opaque colours. Mode 5 has four, and four for alpha.
    let is_mode_6 = is_opaque & longest.cmpgt(Vec4::splat(FLAT));
    let codes = [quantize(&ends[0], is_mode_6), quantize(&ends[1], is_mode_6)];
    let from = expand(&codes[0], is_mode_6);
    let way = difference(&expand(&codes[1], is_mode_6), &from);
    let shares = project(&colors, &from, &scaled(&way, dot(&way, &way).max(Vec4::ONE).recip()));
    let steps = pack_steps(&shares, Vec4::select(is_mode_6, Vec4::splat(16.0), Vec4::splat(4.0)));

    let mut alphas = [Vec4::splat(255.0); 2];
    let mut alpha_steps = [Vec4::ZERO; 4];
    if !is_opaque.all() {
        let mut alpha = channel(texels, 24);
        alphas = range(&alpha);
        let scale = (alphas[1] - alphas[0]).max(Vec4::ONE).recip();
        alpha.iter_mut().for_each(|value| *value = (*value - alphas[0]) * scale);
        alpha_steps = pack_steps(&alpha, Vec4::splat(4.0));
    }

    let mut blocks = [0; 4];
    for (lane, block) in blocks.iter_mut().enumerate() {
        // The ends of each channel lie side by side, in 7 bits each.
        let spaced =
            |[r, g, b]: &Color| whole(r[lane]) | whole(g[lane]) << 14 | whole(b[lane]) << 28;
        let ends = [spaced(&codes[0]), spaced(&codes[1])];
        *block = if is_mode_6.test(lane) {
            let (ends, indices) = anchored::<4>(ends, 7, &steps, lane);
            // The mode; the colours; both alphas and both ends' lowest bits, all set; the indices.
            1 << 6 | ends << 7 | 0xffff << 49 | indices << 65
        } else {
            let (ends, indices) = anchored::<2>(ends, 7, &steps, lane);
            let alphas = [whole(alphas[0][lane]), whole(alphas[1][lane])];
            let (alphas, alpha_indices) = anchored::<2>(alphas, 8, &alpha_steps, lane);
            // Two bits after the mode swap no channels.
            1 << 5 | ends << 8 | alphas << 50 | indices << 66 | alpha_indices << 97
        };
    }
    blocks
}

fn channel(texels: &[UVec4; 16], shift: u32) -> Texels {
    let mut values = [Vec4::ZERO; 16];
    for (value, &texel) in values.iter_mut().zip(texels) {
        *value = (texel >> shift & 255).as_ivec4().as_vec4();
    }
    values
}

/// The ends of the colours' spread along the axis in which they vary most.
fn principal_segment(colors: &[Texels; 3]) -> [Color; 2] {
    // These sums are of whole numbers, and small enough to be exact.
    let mut sum = [Vec4::ZERO; 3];
    let mut products = [[Vec4::ZERO; 3]; 3];
    for ((&r, &g), &b) in colors[0].iter().zip(&colors[1]).zip(&colors[2]) {
        let color = [r, g, b];
        for i in 0..3 {
            sum[i] += color[i];
            for j in 0..=i {
                products[i][j] += color[i] * color[j];
            }
        }
    }
    let mean = scaled(&sum, Vec4::splat(1.0 / 16.0));
    let column = |i: usize| rgb(|j| products[i.max(j)][i.min(j)] - sum[i] * mean[j]);
    let covariance = [column(0), column(1), column(2)];

    // Power iteration, from the channel that varies most, which can't lie across the axis. The
    // scale keeps the square of its length within a float.
    let mut axis = covariance[0];
    let mut variance = covariance[0][0];
    for (i, column) in covariance.iter().enumerate().skip(1) {
        axis = rgb(|j| Vec4::select(column[i].cmpgt(variance), column[j], axis[j]));
        variance = variance.max(column[i]);
    }
    let scale = variance.max(Vec4::ONE).recip();
    for _ in 0..2 {
        axis = rgb(|i| dot(&covariance[i], &axis) * scale);
    }

    let [least, most] = range(&project(colors, &mean, &axis));
    let step = scaled(&axis, dot(&axis, &axis).max(Vec4::splat(1e-12)).recip());
    let end = |far: Vec4| rgb(|i| (mean[i] + step[i] * far).clamp(Vec4::ZERO, Vec4::splat(255.0)));
    [end(least), end(most)]
}

/// The 7 bits of each channel of an end. In mode 6 the eighth is set, so that alpha can be 255.
fn quantize(end: &Color, is_mode_6: BVec4A) -> Color {
    rgb(|i| rounded(Vec4::select(is_mode_6, end[i] * 0.5 - 0.499, end[i] * (127.0 / 255.0))))
}

/// What the decoder makes of those. In mode 5 it repeats the highest bit.
fn expand(codes: &Color, is_mode_6: BVec4A) -> Color {
    let is_odd = |code: Vec4| is_mode_6 | code.cmpge(Vec4::splat(64.0));
    rgb(|i| codes[i] * 2.0 + Vec4::select(is_odd(codes[i]), Vec4::ONE, Vec4::ZERO))
}

/// Rounds each share to one of `count` steps. Those of a row are the digits of one number.
fn pack_steps(shares: &Texels, count: Vec4) -> [Vec4; 4] {
    let mut rows = [Vec4::ZERO; 4];
    for (row, shares) in rows.iter_mut().zip(shares.as_chunks::<4>().0) {
        for share in shares.iter().rev() {
            *row = *row * count + rounded(share.clamp(Vec4::ZERO, Vec4::ONE) * (count - 1.0));
        }
    }
    rows
}

/// The bits of one lane's two ends, `shift` apart, and of its steps, which are `WIDTH` bits wide.
/// The first step has one fewer: its highest is made zero by swapping the ends.
fn anchored<const WIDTH: u32>(
    [from, to]: [u64; 2],
    shift: u32,
    rows: &[Vec4; 4],
    lane: usize,
) -> (u128, u128) {
    let steps = rows.iter().rev().fold(0, |steps, row| steps << (4 * WIDTH) | whole(row[lane]));
    // All ones, or none. A branch would be mispredicted for every other block.
    let swap = (steps >> (WIDTH - 1) & 1).wrapping_neg();
    let flip = (from ^ to) & swap;
    let steps = steps ^ swap >> (64 - 16 * WIDTH);
    let first = steps & ((1 << (WIDTH - 1)) - 1);
    (((from ^ flip) | (to ^ flip) << shift).into(), (steps >> WIDTH << (WIDTH - 1) | first).into())
}

fn project([r, g, b]: &[Texels; 3], origin: &Color, axis: &Color) -> Texels {
    let offset = dot(origin, axis);
    let mut distances = [Vec4::ZERO; 16];
    for (index, distance) in distances.iter_mut().enumerate() {
        *distance = dot(&[r[index], g[index], b[index]], axis) - offset;
    }
    distances
}

fn range(values: &Texels) -> [Vec4; 2] {
    values.iter().fold([values[0]; 2], |[least, most], &it| [least.min(it), most.max(it)])
}

/// Unlike `array::from_fn` and `map`, this is always inlined, on which the speed depends.
#[inline(always)]
fn rgb(channel: impl Fn(usize) -> Vec4) -> Color {
    [channel(0), channel(1), channel(2)]
}

fn dot(one: &Color, other: &Color) -> Vec4 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

fn difference(one: &Color, other: &Color) -> Color {
    rgb(|i| one[i] - other[i])
}

fn scaled(color: &Color, scale: Vec4) -> Color {
    rgb(|i| color[i] * scale)
}

fn rounded(value: Vec4) -> Vec4 {
    // Half as much again, so that a value just below zero has no room for a fraction either.
    value + 1.5 * ROUND - 1.5 * ROUND
}

/// A whole number below 65,536. A cast would check its range, at several times the cost.
fn whole(value: f32) -> u64 {
    u64::from((value + ROUND).to_bits() as u16)
}

#[cfg(test)]
mod tests {
    use block_compression::{BC7Settings, CompressionVariant, decode, encode};

    use super::*;

    const SIDE: u32 = 64;
    const REFERENCE: CompressionVariant = CompressionVariant::BC7(BC7Settings::opaque_ultra_fast());

    fn image(mut texel: impl FnMut(u8, u8) -> [u8; 4]) -> Level {
        let bytes = (0..SIDE * SIDE).flat_map(|at| texel((at % SIDE) as u8, (at / SIDE) as u8));
        Level { size: [SIDE; 2], bytes: bytes.collect() }
    }

    /// How far each byte is off, once someone else's decoder has read the blocks.
    fn errors(level: &Level, blocks: &[u8]) -> Vec<u8> {
        let mut bytes = vec![0; level.bytes.len()];
        decode::decompress_blocks_as_rgba8(REFERENCE, SIDE, SIDE, blocks, &mut bytes);
        bytes.iter().zip(&level.bytes).map(|(found, wanted)| found.abs_diff(*wanted)).collect()
    }

    fn worst(level: &Level) -> Option<u8> {
        errors(level, &compress(level)).into_iter().max()
    }

    #[test]
    fn black_white_and_the_edges_of_a_cut_out_are_exact() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert_eq!(worst(&image(|_, _| [0, 0, 0, 255])), Some(0));
        assert_eq!(worst(&image(|_, _| [255, 255, 255, 255 * rng.u8(0..2)])), Some(0));
    }

    #[test]
    fn ramps_and_edges_between_two_colours_are_within_two_codes() {
        let mut rng = fastrand::Rng::with_seed(2);
        let ramp = image(|x, _| [4 * x, 255 - 4 * x, 77, 255]);
        let fade = image(|x, y| [4 * x, 2 * x, 200, 4 * y]);
        let edges = image(|_, _| [[250, 10, 90, 255], [20, 240, 90, 255]][rng.usize(0..2)]);
        for level in [ramp, fade, edges] {
            assert!(worst(&level) <= Some(2), "{:?}", worst(&level));
        }
    }

    #[test]
    fn grain_is_about_as_good_as_from_an_encoder_that_refines_its_ends() {
        let mut rng = fastrand::Rng::with_seed(3);
        let level = image(|x, y| {
            let shade = rng.u8(..60);
            [2 * x + shade + rng.u8(..12), 2 * y + shade, shade + rng.u8(..12), 255]
        });
        let mut reference = vec![0; (SIDE * SIDE) as usize];
        encode::compress_rgba8(REFERENCE, &level.bytes, &mut reference, SIDE, SIDE, 4 * SIDE);
        let [own, reference] = [compress(&level), reference].map(|blocks| {
            errors(&level, &blocks).iter().map(|&error| f64::from(error).powi(2)).sum::<f64>()
        });
        assert!(own < 1.1 * reference, "{own} beside {reference}");
    }
}
