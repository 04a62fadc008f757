//! The CPU reference: glowing strands and cards, point-sampled on a fine grid and blended in order.

use primrow::glam::{DVec2, DVec3, DVec4, Vec3};
use primrow::render::Camera;

/// Samples across a pixel.
const GRID: u32 = 4;

/// A strand that emits its colour, with a width for each point. One of a single point is a disc.
#[derive(Clone)]
pub struct Strand {
    pub points: Vec<Vec3>,
    pub widths: Vec<f32>,
    pub color: Vec3,
    pub opacity: f32,
}

/// A rectangle that faces +Z and emits its colour.
#[derive(Clone, Copy)]
pub struct Card {
    pub min: DVec2,
    pub max: DVec2,
    pub z: f64,
    pub color: Vec3,
    pub opacity: f32,
}

struct Fragment {
    sample: u32,
    depth: f32,
    /// Which strand or card.
    owner: u16,
}

/// A point of a strand, in samples.
#[derive(Clone, Copy)]
struct Projected {
    place: DVec2,
    /// That of clip space, which is linear in the picture and greater for what is nearer.
    depth: f64,
    radius: f64,
}

/// Premultiplied light and alpha for each pixel, from the top row down.
pub fn render(strands: &[Strand], cards: &[Card], camera: &Camera, size: [u32; 2]) -> Vec<DVec4> {
    let grid = size.map(|side| side * GRID);
    let mut fragments = Vec::new();
    for (owner, strand) in (0..).zip(strands) {
        sample_strand(strand, camera, grid, |sample, depth| {
            fragments.push(Fragment { sample, depth, owner })
        });
    }
    for (owner, card) in (strands.len() as u16..).zip(cards) {
        sample_card(card, camera, grid, |sample, depth| {
            fragments.push(Fragment { sample, depth, owner })
        });
    }
    let looks = strands.iter().map(|it| (it.color, it.opacity));
    let looks: Vec<_> = looks.chain(cards.iter().map(|it| (it.color, it.opacity))).collect();

    fragments
        .sort_unstable_by_key(|it| u64::from(it.sample) << 32 | u64::from(!it.depth.to_bits()));
    let mut pixels = vec![DVec4::ZERO; (size[0] * size[1]) as usize];
    for layers in fragments.chunk_by(|a, b| a.sample == b.sample) {
        let mut sum = DVec4::ZERO;
        for (index, layer) in layers.iter().enumerate() {
            // A strand's segments overlap at their joints, where it still counts once.
            if layers[..index].iter().all(|nearer| nearer.owner != layer.owner) {
                // Opacity leaves emission at its full strength on a mesh, but not on a strand.
                let (color, opacity) = looks[usize::from(layer.owner)];
                let strength = if usize::from(layer.owner) < strands.len() { opacity } else { 1.0 };
                sum += (color * strength).extend(opacity).as_dvec4() * (1.0 - sum.w);
            }
        }
        let [x, y] = [layers[0].sample % grid[0], layers[0].sample / grid[0]].map(|it| it / GRID);
        pixels[(y * size[0] + x) as usize] += sum / f64::from(GRID * GRID);
    }
    pixels
}

/// Each row and column of a pixel's samples is shifted, or a line along an axis would alias.
fn sample_place(x: u32, y: u32) -> DVec2 {
    let shift = |other: u32| (f64::from(other % GRID) + 0.5) / f64::from(GRID);
    DVec2::new(f64::from(x) + shift(y), f64::from(y) + shift(x))
}

fn sample_card(card: &Card, camera: &Camera, grid: [u32; 2], mut emit: impl FnMut(u32, f32)) {
    let corner = |corner: DVec2| project(corner.extend(card.z), 0.0, camera, grid);
    let [one, other] = [card.min, card.max].map(corner);
    let low = one.place.min(other.place);
    let high = one.place.max(other.place);
    for (x, y) in samples_around(low, high, grid) {
        let place = sample_place(x, y);
        if place.cmpge(low).all() && place.cmplt(high).all() {
            emit(y * grid[0] + x, one.depth as f32);
        }
    }
}

fn sample_strand(strand: &Strand, camera: &Camera, grid: [u32; 2], mut emit: impl FnMut(u32, f32)) {
    let last = strand.points.len() - 1;
    let depth = |point: DVec3| (camera.transform.translation - point).dot(camera.axes().z_axis);
    for index in 0..last.max(1) {
        let ends = [index, last.min(index + 1)];
        let [a, b] = ends.map(|it| strand.points[it].as_dvec3().extend(strand.widths[it].into()));
        let clearance = [a, b].map(|end| depth(end.truncate()) - camera.near);
        if clearance.iter().all(|&it| it < 0.0) {
            continue;
        }
        let on_near_plane = a.lerp(b, clearance[0] / (clearance[0] - clearance[1]));
        let visible = |end, clearance| if clearance < 0.0 { on_near_plane } else { end };
        let [a, b] = [visible(a, clearance[0]), visible(b, clearance[1])]
            .map(|end: DVec4| project(end.truncate(), end.w, camera, grid));

        // Joints are round, and ends are square.
        let is_cut = [index == 0 || clearance[0] < 0.0, index + 1 == last || clearance[1] < 0.0];
        let way = b.place - a.place;
        let reach = a.radius.max(b.radius);
        for (x, y) in
            samples_around(a.place.min(b.place) - reach, a.place.max(b.place) + reach, grid)
        {
            let offset = sample_place(x, y) - a.place;
            let along = if last == 0 { 0.5 } else { offset.dot(way) / way.length_squared() };
            let t = along.clamp(0.0, 1.0);
            let is_beyond = along < 0.0 && is_cut[0] || along > 1.0 && is_cut[1];
            if !is_beyond && offset.distance(way * t) < a.radius + (b.radius - a.radius) * t {
                emit(y * grid[0] + x, (a.depth + (b.depth - a.depth) * t) as f32);
            }
        }
    }
}

fn project(point: DVec3, width: f64, camera: &Camera, grid: [u32; 2]) -> Projected {
    let size = DVec2::from(grid.map(f64::from));
    let to_samples = |point: DVec3| {
        let clip = camera.clip(grid).project_point3(point - camera.transform.translation);
        ((clip.truncate() * DVec2::new(0.5, -0.5) + 0.5) * size, clip.z)
    };
    let (place, depth) = to_samples(point);
    let (side, _) = to_samples(point + camera.axes().x_axis * width / 2.0);
    Projected { place, depth, radius: place.distance(side) }
}

fn samples_around(low: DVec2, high: DVec2, grid: [u32; 2]) -> impl Iterator<Item = (u32, u32)> {
    let columns = low.x as u32..(high.x as u32).saturating_add(1).min(grid[0]);
    let rows = low.y as u32..(high.y as u32).saturating_add(1).min(grid[1]);
    rows.flat_map(move |y| columns.clone().map(move |x| (x, y)))
}
