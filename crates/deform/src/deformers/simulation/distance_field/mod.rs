//! The signed distance of a mesh, on a grid. Grooms that collide with the same mesh share it.

#[cfg(test)]
mod tests;

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glam::Vec3;
use parking_lot::{Mutex, MutexGuard};
use primrow_bridge::geometry::{Bounds, ContentId};
use primrow_gpu::{Address, Block, Kernel, Result};
use primrow_runtime::{EMPTY_BOUNDS, measure};
use primrow_scene::schema::{mesh, primvars};
use primrow_scene::{DataSource, Path};
use primrow_shaders::runtime::MEASURE;
use primrow_shaders::sim::FIELD;

use crate::compare::same;
use crate::contract::{Build, Points, Run, Upstream};
use crate::shared::surface_points::{self, TrianglePoint};

/// The cells on the diagonal of a mesh's box. On a bust that is 6 mm a cell, which shows the ears.
const RESOLUTION: f64 = 96.0;

/// A cube has the most nodes for its diagonal: `RESOLUTION` / √3, and the border, on each side.
const MAX_NODES: u32 = 64 * 64 * 64;

/// The samples in a cell's worth of area. Each reaches 38 cells' worth, so the mesh may stretch.
const DENSITY: f64 = 1.5;

/// The cells across the ball of nodes that a sample writes.
const REACH: u32 = primrow_shaders::constant!(REACH, "sim/field.wgsl");

/// The words of a `Grid` of `sim/grid.wgsl`, which come before its nodes.
const HEADER_WORDS: u32 = 8;

primrow_shaders::record!(struct FieldJob, "sim/field.wgsl");

pub(super) struct DistanceField {
    /// The mesh's topology and its points, as authored.
    sources: [Option<DataSource>; 2],
    point_count: u32,
    samples: Vec<TrianglePoint>,
    /// Whether the mesh keeps its shape, however it moves.
    is_rigid: bool,
    /// Whether other meshes with the same points may use it, so that it can follow no edit.
    is_shared: bool,
    device: Mutex<Resident>,
}

#[derive(Default)]
struct Resident {
    /// The samples, the box and the grid.
    blocks: Option<[Block; 3]>,
    /// The time that the grid shows.
    time: Option<f64>,
    /// The mesh's authored points as of the last edit.
    points: Option<ContentId>,
}

/// What finds a field.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Mesh(Path),
    /// The points of a rigid mesh. A field lies in its mesh's space, so a herd shares one.
    Points(ContentId),
}

/// The fields in use, and the kernels that build them.
pub(super) struct DistanceFields {
    known: Mutex<HashMap<Key, Weak<DistanceField>>>,
    measure: Kernel,
    clear: Kernel,
    splat: Kernel,
}

impl Default for DistanceFields {
    fn default() -> Self {
        let [clear, splat] = ["clear", "splat"].map(|entry| Kernel::named(&FIELD, entry));
        Self { known: Mutex::default(), measure: Kernel::new(&MEASURE), clear, splat }
    }
}

impl DistanceFields {
    /// The field of `mesh`. A live simulation keeps its samples while the points are edited.
    pub fn share(&self, mesh: &Upstream<'_>, is_live: bool, cx: &Build<'_>) -> Arc<DistanceField> {
        let locators = [mesh::MESH.locator(), primvars::POINTS.locator()];
        let sources = locators.map(|at| mesh.data.source(at).cloned());
        let has_links = cx.links_of(mesh.path).next().is_some();
        let is_rigid = !has_links && !matches!(sources[1], Some(DataSource::Sampled(_)));
        let point_count = mesh.authored.point_count();
        let holds = |field: &Arc<DistanceField>| {
            let is_same = |i: usize| same(field.sources[i].as_ref(), sources[i].as_ref());
            (field.point_count, field.is_rigid) == (point_count, is_rigid)
                && is_same(0)
                && ((is_live && !field.is_shared) || is_same(1))
        };
        let own = self.known.lock().get(&Key::Mesh(mesh.path)).and_then(Weak::upgrade);
        if let Some(field) = own.filter(holds) {
            return field;
        }

        let points = mesh.authored.points().filter(|_| is_rigid && !is_live);
        let keys = [Some(Key::Mesh(mesh.path)), points.map(|points| Key::Points(points.id()))];
        let find = |known: &HashMap<_, Weak<_>>| {
            keys.iter().flatten().find_map(|key| known.get(key)?.upgrade().filter(holds))
        };

        let mut known = self.known.lock();
        let field = find(&known).unwrap_or_else(|| {
            // Sampling may run other builds on this thread, so the lock is not held meanwhile.
            let samples = MutexGuard::unlocked(&mut known, || sample(mesh, cx));
            let sources = sources.clone();
            let is_shared = points.is_some();
            let device = Mutex::default();
            let field =
                DistanceField { sources, point_count, samples, is_rigid, is_shared, device };
            find(&known).unwrap_or_else(|| Arc::new(field))
        });
        for key in [keys[0], keys[1].filter(|_| field.is_shared)].into_iter().flatten() {
            if known.len() == known.capacity() && !known.contains_key(&key) {
                known.retain(|_, field| field.strong_count() > 0);
            }
            known.insert(key, Arc::downgrade(&field));
        }
        field
    }

    /// Brings each field to `time`, given its mesh's points at that time.
    pub fn build(
        &self,
        wanted: &[(&DistanceField, &Points)],
        time: f64,
        cx: &mut Run<'_>,
    ) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let _scope = cx.gpu.scope("distance fields")?;
        let mut boxes = Vec::new();
        let mut clears = Vec::new();
        let mut splats = Vec::new();
        for (field, points) in wanted.iter().filter(|(field, _)| !field.shows(time)) {
            let gpu = cx.gpu;
            let mut device = field.device.lock();
            device.time = Some(time);
            let blocks = match &mut device.blocks {
                Some(blocks) => blocks,
                none => none.insert([
                    gpu.upload(&field.samples)?,
                    gpu.allocate(EMPTY_BOUNDS.len() as u32)?,
                    gpu.allocate(HEADER_WORDS + MAX_NODES)?,
                ]),
            };
            let [samples, bounds, grid] = blocks.each_ref().map(Block::address);
            gpu.copy(cx.table(&EMPTY_BOUNDS)?, bounds, EMPTY_BOUNDS.len() as u32)?;

            let points = points.cage;
            let resolution = RESOLUTION as f32;
            let row = FieldJob { points, samples, bounds, grid, resolution };
            boxes.push(measure(points, field.point_count, bounds));
            clears.push((row, MAX_NODES / 4));
            splats.push((row, field.samples.len() as u32 * REACH));
        }
        cx.dispatch(&self.measure, &boxes)?;
        cx.dispatch(&self.clear, &clears)?;
        cx.dispatch(&self.splat, &splats)
    }
}

impl DistanceField {
    /// Whether the grid shows the mesh at `time`.
    pub fn shows(&self, time: f64) -> bool {
        self.device.lock().time.is_some_and(|shown| self.is_rigid || shown == time)
    }

    /// Says that the scene was edited, and that these are the mesh's authored points now.
    pub fn outdate(&self, points: Option<ContentId>) {
        let mut device = self.device.lock();
        if std::mem::replace(&mut device.points, points) != points || !self.is_rigid {
            device.time = None;
        }
    }

    /// The address of the grid, once it is built.
    pub fn grid(&self) -> Address {
        self.device.lock().blocks.as_ref().map_or(0, |[.., grid]| grid.address())
    }
}

fn sample(mesh: &Upstream<'_>, cx: &Build<'_>) -> Vec<TrianglePoint> {
    let points = surface_points::points_at_start(mesh, cx);
    spread(&surface_points::triangles(mesh, &points, cx), &points)
}

fn spread(triangles: &[[u32; 3]], points: &[Vec3]) -> Vec<TrianglePoint> {
    let areas = surface_points::areas(triangles, points);
    let diagonal = Bounds::of(points).map_or(0.0, |it| it.min.distance(it.max));
    let cells = areas.iter().sum::<f64>() * (RESOLUTION / f64::from(diagonal)).powi(2);
    surface_points::spread(
        triangles,
        &areas,
        ((cells * DENSITY) as usize).min(MAX_NODES as usize),
        0,
    )
}
