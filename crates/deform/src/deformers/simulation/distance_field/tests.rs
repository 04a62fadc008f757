//! The grid of a torus, against its kernels in double precision and against the exact distances.

use bytemuck::Pod;
use std::f64::consts::TAU;

use glam::{DVec3, IVec3, UVec3, Vec3, Vec4};
use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Gpu, GpuOptions, Submitter};
use primrow_runtime::Jobs;

use super::*;

const CENTRE: DVec3 = DVec3::new(3.0, -1.0, 0.5);
const RADII: [f64; 2] = [1.0, 0.4];

/// The quads around the ring, and around the tube.
const QUADS: [u32; 2] = [192, 96];

const PROBE: &str = r#"
#include "runtime/jobs.wgsl"
#include "sim/common.wgsl"
#include "sim/grid.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = find_job(group, lane);
    if job.index < job.count {
        let row = load_vec2u(job.row);
        let probe = row.y + 4u * job.index;
        store_aligned_vec4f(probe, grid_distance(row.x, load_vec3f(probe)));
    }
}"#;

/// The position and the normal at some fractions of the way around the ring and the tube.
fn on_torus(ring: f64, tube: f64) -> (DVec3, DVec3) {
    let out = DVec3::X.rotate_z(TAU * ring);
    let normal = out * (TAU * tube).cos() + DVec3::Z * (TAU * tube).sin();
    (CENTRE + out * RADII[0] + normal * RADII[1], normal)
}

struct Torus {
    points: Vec<Vec3>,
    samples: Vec<TrianglePoint>,
    origin: DVec3,
    cell: f64,
}

impl Torus {
    fn new() -> Self {
        let [rings, tubes] = QUADS;
        let cells = || (0..rings).flat_map(|ring| (0..tubes).map(move |tube| (ring, tube)));
        let share = |index: u32, count: u32| f64::from(index) / f64::from(count);
        let point = |(ring, tube)| on_torus(share(ring, rings), share(tube, tubes)).0.as_vec3();
        let halves = |(ring, tube): (u32, u32)| {
            let at = |(on, up): (u32, u32)| (ring + on) % rings * tubes + (tube + up) % tubes;
            [[(0, 0), (1, 0), (1, 1)].map(at), [(0, 0), (1, 1), (0, 1)].map(at)]
        };
        let points: Vec<_> = cells().map(point).collect();
        let samples = spread(&Vec::from_iter(cells().flat_map(halves)), &points);

        let reach = DVec3::new(RADII[0], RADII[0], 0.0) + RADII[1];
        let cell = 2.0 * reach.length() / RESOLUTION;
        Self { points, samples, origin: CENTRE - reach - 3.0 * cell, cell }
    }

    /// The grid's words, and what it says at each of the `probes`.
    fn on_device(&self, probes: &[Vec4]) -> Result<(Vec<u32>, Vec<Vec4>)> {
        let device = TestDevice::new();
        let gpu = Gpu::new(&device, GpuOptions::default())?;
        let blocks = [
            gpu.upload(&self.points)?,
            gpu.upload(&self.samples)?,
            gpu.upload(&EMPTY_BOUNDS)?,
            gpu.allocate(HEADER_WORDS + MAX_NODES)?,
            gpu.upload(probes)?,
        ];
        let [points, samples, bounds, grid, found] = blocks.each_ref().map(Block::address);
        let row = FieldJob { points, samples, bounds, grid, resolution: RESOLUTION as f32 };
        let kernels = DistanceFields::default();
        let probe = primrow_shaders::compile("probe", PROBE);

        dispatch(&gpu, &kernels.measure, measure(points, self.points.len() as u32, bounds))?;
        dispatch(&gpu, &kernels.clear, (row, MAX_NODES / 4))?;
        dispatch(&gpu, &kernels.splat, (row, self.samples.len() as u32 * REACH))?;
        dispatch(&gpu, &Kernel::new(&probe.unwrap()), ([grid, found], probes.len() as u32))?;

        let words = gpu.read::<u32>(grid, (HEADER_WORDS + MAX_NODES) as usize)?;
        let found = gpu.read::<Vec4>(found, probes.len())?;
        let mut submitter = Submitter::new(&device)?;
        submitter.run(&gpu)?;
        Ok((words.get()?.to_vec(), found.get()?.to_vec()))
    }

    /// Shows `visit` each node near each sample, with its distance from the sample and its height
    /// over the sample's plane, in cells.
    fn splat(&self, size: UVec3, mut visit: impl FnMut(usize, f64, f64)) {
        for sample in &self.samples {
            let [a, b, c] = sample.corners.map(|corner| self.points[corner as usize].as_dvec3());
            let weights = sample.weights().as_dvec2();
            let normal = (b - a).cross(c - a).normalize();
            let position =
                (a + (b - a) * weights.x + (c - a) * weights.y - self.origin) / self.cell;
            let first = (position - 3.6).ceil().as_ivec3().max(IVec3::ZERO).as_uvec3();
            let last = (position + 3.6).as_uvec3().min(size - 1);
            for z in first.z..=last.z {
                for y in first.y..=last.y {
                    for x in first.x..=last.x {
                        let offset = UVec3::new(x, y, z).as_dvec3() - position;
                        let node = x + size.x * (y + size.y * z);
                        visit(node as usize, offset.length(), offset.dot(normal));
                    }
                }
            }
        }
    }
}

fn dispatch<Row: Pod>(gpu: &Gpu, kernel: &Kernel, (row, threads): (Row, u32)) -> Result<()> {
    let mut jobs = Jobs::default();
    jobs.push(row, threads);
    jobs.dispatch(gpu, kernel)
}

#[test]
fn each_node_holds_its_height_over_the_nearest_sample() {
    const ROUNDING: f64 = 1e-3;
    let torus = Torus::new();
    let (words, _) = torus.on_device(&[Vec4::ZERO]).unwrap();
    let header = Vec4::from_slice(bytemuck::cast_slice(&words));
    let size = UVec3::from_slice(&words[4..]);
    assert!(header.as_dvec4().abs_diff_eq(torus.origin.extend(torus.cell), 1e-5), "{header}");
    assert_eq!(size, UVec3::new(73, 73, 26));
    let nodes = &words[HEADER_WORDS as usize..][..size.element_product() as usize];

    let mut nearest = vec![f64::INFINITY; nodes.len()];
    torus.splat(size, |node, distance, _| nearest[node] = nearest[node].min(distance));
    // Of samples that are equally near, the kernel may take any.
    let mut is_right = vec![false; nodes.len()];
    torus.splat(size, |node, distance, height| {
        let found = (f64::from(nodes[node] & 0xffff) - 32768.0) / 4096.0;
        is_right[node] |= distance < nearest[node] + ROUNDING && (found - height).abs() < ROUNDING;
    });
    for (node, &word) in nodes.iter().enumerate() {
        let beyond = nearest[node] - f64::from(REACH) / 2.0;
        let holds =
            if word == u32::MAX { beyond > -ROUNDING } else { is_right[node] && beyond < ROUNDING };
        assert!(holds, "node {node} holds {word:#x}, {} cells from a sample", nearest[node]);
    }
}

#[test]
fn the_grid_gives_the_exact_distance_and_way_out_near_the_surface_and_nothing_far_from_it() {
    let torus = Torus::new();
    let mut random = fastrand::Rng::with_seed(1);
    let near = |_| {
        let (position, normal) = on_torus(random.f64(), random.f64());
        let height = (3.0 * random.f64() - 1.5) * torus.cell;
        (position + normal * height, normal, height)
    };
    let near: Vec<_> = (0..4000).map(near).collect();
    let far = [CENTRE, CENTRE + DVec3::X * RADII[0], DVec3::ZERO, DVec3::NAN];
    let probes = near.iter().map(|it| it.0).chain(far).map(|point| point.as_vec3().extend(0.0));

    let (_, found) = torus.on_device(&Vec::from_iter(probes)).unwrap();
    // The tube's radius is 9.4 cells, so it lies 0.1 cells under a tangent plane 1.4 cells away.
    for (&(point, normal, height), found) in near.iter().zip(&found) {
        assert!(
            (f64::from(found.w) - height).abs() < 0.1 * torus.cell,
            "{found}, not {height} at {point}"
        );
        assert!(found.truncate().as_dvec3().angle_between(normal) < 0.1, "{found}, not {normal}");
    }
    assert!(found[near.len()..].iter().all(|found| found.w == 1e30));
}
