//! A generated scene: cube meshes in three levels, each with its own transform and colour.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fastrand::Rng;
use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::scene::schema::{mesh, prim, primvars, types};
use primrow::scene::{Array, DataSource, Path, Prim, RetainedScene, Sampled, Value};

/// The cubes that share a parent.
const GROUP: u32 = 1000;

const CORNERS: [i32; 24] = [0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5];

/// A block of unit cubes, two units apart.
#[derive(Clone, Copy, Debug)]
pub struct Cubes {
    /// Their number.
    pub count: u32,
    /// Whether each has points of its own.
    pub distinct: bool,
}

impl Cubes {
    /// The prim above all.
    pub const ROOT: &str = "/World";

    /// The cubes along each edge of the block.
    pub fn side(self) -> u32 {
        f64::from(self.count).cbrt().ceil() as u32
    }

    /// The cubes with their paths.
    pub fn prims(self) -> Vec<(Path, Prim)> {
        self.prims_with(|position| DMat4::from_translation(position).into())
    }

    /// A scene of the cubes, with their transforms as functions of time, and the means to move them.
    pub fn animated(self) -> (Arc<RetainedScene>, Stirrer) {
        let scene = RetainedScene::new();
        let clock = Arc::new(AtomicU32::new(0));
        let sway =
            |position| DataSource::Sampled(Arc::new(Sway { position, clock: clock.clone() }));
        let prims = self.prims_with(sway);
        let paths = prims.iter().map(|entry| entry.0).collect();
        scene.edit(|edit| prims.into_iter().for_each(|(path, prim)| edit.add(path, prim)));
        (scene.clone(), Stirrer { scene, clock, paths, rng: Rng::with_seed(1) })
    }

    fn prims_with(self, transform: impl Fn(DVec3) -> DataSource) -> Vec<(Path, Prim)> {
        let mut rng = Rng::with_seed(0);
        let corner = |i: u32| Vec3::from_array([1, 2, 4].map(|bit| (i & bit).min(1) as f32 - 0.5));
        let template = Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, vec![4; 6])
            .with(mesh::FACE_VERTEX_INDICES, &CORNERS[..])
            .with(mesh::SUBDIVISION_SCHEME, mesh::NONE)
            .with(primvars::POINTS, (0..8).map(corner).collect::<Array<Vec3>>());

        let root = Path::new(Self::ROOT);
        let side = self.side();
        let cube = |index: u32| {
            let path =
                root.child(&*format!("g{}", index / GROUP)).child(&*format!("c{}", index % GROUP));
            let position = [index % side, index / side % side, index / side / side].map(f64::from);
            let color = vec![Vec3::new(rng.f32(), rng.f32(), rng.f32())];
            let mut prim = template
                .clone()
                .with(primvars::DISPLAY_COLOR, primvars::primvar(color, primvars::CONSTANT));
            if self.distinct {
                let points = (0..8).map(|i| corner(i) * (1.0 + 0.2 * rng.f32()));
                prim = prim.with(primvars::POINTS, points.collect::<Array<Vec3>>());
            }
            prim.data =
                prim.data.with_source(prim::XFORM, transform(2.0 * DVec3::from_array(position)));
            (path, prim)
        };
        (0..self.count).map(cube).collect()
    }
}

/// Moves a fresh, seeded choice of cubes in each frame.
pub struct Stirrer {
    scene: Arc<RetainedScene>,
    clock: Arc<AtomicU32>,
    paths: Vec<Path>,
    rng: Rng,
}

impl Stirrer {
    /// The next `count` cubes to move, in no order.
    pub fn choose(&mut self, count: u32) -> Array<Path> {
        let count = self.paths.len().min(count as usize);
        for index in 0..count {
            let other = self.rng.usize(index..self.paths.len());
            self.paths.swap(index, other);
        }
        self.paths[..count].into()
    }

    /// Advances the time, and dirties the transforms of `paths`.
    pub fn stir(&self, paths: Array<Path>) {
        self.clock.fetch_add(1, Ordering::Relaxed);
        self.scene.edit(|edit| edit.dirty(paths, [prim::XFORM].into()));
    }
}

struct Sway {
    position: DVec3,
    clock: Arc<AtomicU32>,
}

impl Sampled for Sway {
    fn value(&self, offset: f64) -> Option<Value> {
        self.matrix(offset).map(Value::from)
    }

    fn matrix(&self, offset: f64) -> Option<DMat4> {
        let time = f64::from(self.clock.load(Ordering::Relaxed)) + offset;
        Some(DMat4::from_translation(self.position + DVec3::Y * (time / 64.0).fract() / 2.0))
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        vec![*interval.start(), *interval.end()]
    }
}
