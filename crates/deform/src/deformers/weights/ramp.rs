//! Ramps of values and of colours.

use glam::Vec3;
use primrow_scene::Container;
use primrow_scene::schema::weights;

use super::error::Error;

/// What a ramp does between two keys.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Between {
    Step,
    Linear,
    /// A cubic with the keys' slopes.
    Cubic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Key {
    position: f32,
    value: Vec3,
    slope: Vec3,
}

// A piece of a ramp: a cubic in `(position - origin) * scale`.
primrow_shaders::record!(pub(super) struct Segment, "rig/source.wgsl");

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ramp {
    /// At least one, in order.
    keys: Vec<Key>,
    between: Between,
}

impl Ramp {
    pub fn read(map: &Container, is_color: bool, offset: f64) -> Result<Self, Error> {
        let positions = map.get_at(weights::POSITIONS, offset).unwrap_or_default();
        let (name, values): (_, Vec<Vec3>) = match is_color {
            true => ("colors", map.get_at(weights::COLORS, offset).unwrap_or_default().to_vec()),
            false => (
                "values",
                map.get_at(weights::VALUES, offset)
                    .iter()
                    .flat_map(|all| all.iter().copied().map(Vec3::splat))
                    .collect(),
            ),
        };
        if positions.is_empty() || positions.len() != values.len() {
            return Err(Error::RampLength {
                positions: positions.len(),
                values: values.len(),
                name,
            });
        }
        let key = |(&position, value)| Key { position, value, slope: Vec3::ZERO };
        let mut keys: Vec<Key> = positions.iter().zip(values).map(key).collect();
        if !keys.iter().all(|key| key.position.is_finite() && key.value.is_finite()) {
            return Err(Error::RampNotFinite);
        }
        keys.sort_by(|a, b| a.position.total_cmp(&b.position));

        let between = match map.get_at(weights::INTERPOLATION, offset).unwrap_or(weights::LINEAR) {
            weights::STEP => Between::Step,
            weights::LINEAR => Between::Linear,
            weights::SMOOTH => Between::Cubic,
            weights::SPLINE => {
                keys.chunk_by_mut(|a, b| a.position < b.position).for_each(set_slopes);
                Between::Cubic
            }
            other => return Err(Error::UnknownInterpolation(other)),
        };
        Ok(Self { keys, between })
    }

    /// The segments of one `part` of the colours, which cover all positions.
    pub fn segments(&self, part: impl Fn(Vec3) -> f32) -> Vec<Segment> {
        let flat = |start, end, key: &Key| Segment {
            start,
            end,
            origin: 0.0,
            scale: 0.0,
            terms: [part(key.value), 0.0, 0.0, 0.0],
        };
        let between = |[a, b]: &[Key; 2]| {
            let from = part(a.value);
            let width = b.position - a.position;
            let rise = part(b.value) - from;
            let leave = part(a.slope) * width;
            let arrive = part(b.slope) * width;
            let terms = match self.between {
                Between::Step => [from, 0.0, 0.0, 0.0],
                Between::Linear => [from, rise, 0.0, 0.0],
                // The cubic Hermite curve, in powers of the parameter.
                Between::Cubic => {
                    [from, leave, 3.0 * rise - 2.0 * leave - arrive, leave + arrive - 2.0 * rise]
                }
            };
            let step = flat(a.position, b.position, a);
            let is_smooth = width.is_normal() && terms.iter().all(|term| term.is_finite());
            if is_smooth {
                Segment { origin: a.position, scale: width.recip(), terms, ..step }
            } else {
                step
            }
        };
        let first = &self.keys[0];
        let last = &self.keys[self.keys.len() - 1];
        let before = [flat(f32::MIN, first.position, first)].into_iter();
        before
            .chain(self.keys.array_windows().map(between))
            .chain([flat(last.position, f32::MAX, last)])
            .collect()
    }
}

/// The slopes of Fritsch and Butland (1984). The spline never overshoots a key, so a stretch
/// between two zeros is exactly zero.
fn set_slopes(keys: &mut [Key]) {
    let widths: Vec<f32> = keys.array_windows().map(|[a, b]| b.position - a.position).collect();
    for part in 0..3 {
        let rises = keys.array_windows().map(|[a, b]| b.value[part] - a.value[part]);
        let spans: Vec<(f32, f32)> =
            rises.zip(&widths).map(|(rise, &width)| (width, rise / width)).collect();
        for (index, key) in keys.iter_mut().enumerate() {
            let slope = match spans[..] {
                [] => 0.0,
                [(_, only)] => only,
                [near, far, ..] if index == 0 => end_slope(near, far),
                [.., far, near] if index == spans.len() => end_slope(near, far),
                _ => inner_slope(spans[index - 1], spans[index]),
            };
            key.slope[part] = if slope.is_finite() { slope } else { 0.0 };
        }
    }
}

/// Each span is its width and its mean slope. This is their weighted harmonic mean, and it is
/// level at a peak or a trough.
fn inner_slope((before, a): (f32, f32), (after, b): (f32, f32)) -> f32 {
    let wa = 2.0 * after + before;
    let wb = after + 2.0 * before;
    if a * b > 0.0 { (wa + wb) / (wa / a + wb / b) } else { 0.0 }
}

/// The slope of the parabola through the last three keys. It is held between 0 and three times the
/// near span's, which keeps that span monotonic (Fritsch and Carlson, 1980).
fn end_slope((near, a): (f32, f32), (far, b): (f32, f32)) -> f32 {
    let parabola = ((2.0 * near + far) * a - near * b) / (near + far);
    parabola.max((3.0 * a).min(0.0)).min((3.0 * a).max(0.0))
}
