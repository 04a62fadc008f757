//! `bench hair`: strands at random points on a bending scalp.

use std::ops::RangeInclusive;

use fastrand::Rng;
use primrow::deform::{Deform, Hair};
use primrow::glam::{Vec2, Vec3, vec2, vec3};
use primrow::gpu::Device;
use primrow::scene::schema::{curves, hair, mesh, primvars, types};
use primrow::scene::{Array, Edit, Path, Prim, RetainedScene};
use serde::Serialize;

use crate::deforming::{Played, copy_ms};
use crate::{Machine, PhaseTimes, Result};

/// The scalp's quads along and across: 100,000 in all.
const GRID: (i32, i32) = (400, 250);

/// The hair to measure.
#[derive(Clone, Debug)]
pub struct Fur {
    /// The strands of all grooms together.
    pub strands: u32,
    /// The points of each, chosen evenly.
    pub points: RangeInclusive<u32>,
    /// The prims that share the strands.
    pub grooms: u32,
}

/// Medians over frames.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The strands in all.
    pub strands: u32,
    /// The points in all.
    pub points: usize,
    /// The prims that they are in.
    pub grooms: u32,
    /// The dispatches in a frame.
    pub dispatches: u64,
    /// On the device: every pass of the hair, with its bounds.
    pub deform_ms: f64,
    /// On the device: a plain copy of the points.
    pub copy_ms: f64,
    /// On the device: the same passes with one thread for each strand.
    pub per_strand_ms: f64,
    /// The whole frame, with reading and uploading the scalp, until the device has finished.
    pub frame_ms: f64,
    /// The CPU's part of the frame, up to submitting it.
    pub cpu_ms: f64,
    /// The parts of that.
    pub phases: PhaseTimes,
}

/// Bends the scalp further in each frame, with smooth frames.
pub fn measure(device: &Device, fur: &Fur) -> Result<Report> {
    let scene = RetainedScene::new();
    let scalp = Path::new("/Scalp");
    let mut random = Rng::with_seed(1);
    let mut points = 0;
    scene.edit(|edit| {
        for index in 0..fur.grooms {
            let strands = fur.strands / fur.grooms + u32::from(index < fur.strands % fur.grooms);
            let groom = groom(scalp, strands, &fur.points, &mut random);
            points += groom.data.get(primvars::POINTS).map_or(0, |all| all.len());
            edit.add(Path::ROOT.child(&*format!("Hair{index}")), groom);
        }
        edit.add(scalp, sheet());
    });

    let bend = |edit: &mut Edit<'_>, frame| {
        edit.set(scalp, primvars::POINTS, bent(frame)).expect("the scalp was added");
    };
    let played = Played::measure(device, &scene, Deform::default(), bend)?;
    let by_strand = Deform::default().with(Hair::with_a_thread_per_strand());
    Ok(Report {
        machine: Machine::new(device),
        strands: fur.strands,
        points,
        grooms: fur.grooms,
        dispatches: played.dispatches,
        deform_ms: played.deform_ms(),
        copy_ms: copy_ms(device, 12 * points as u64)?,
        per_strand_ms: Played::measure(device, &scene, by_strand, bend)?.deform_ms(),
        frame_ms: played.frame_ms,
        cpu_ms: played.cpu_ms,
        phases: played.phases,
    })
}

fn flat(at: Vec2) -> Vec3 {
    vec3(at.x, 0.0, at.y) / GRID.0 as f32
}

fn bent(frame: u32) -> Array<Vec3> {
    let point = |index: i32| {
        let point = flat(vec2((index % (GRID.0 + 1)) as f32, (index / (GRID.0 + 1)) as f32));
        point.rotate_z(0.05 * frame as f32 * point.x)
    };
    (0..(GRID.0 + 1) * (GRID.1 + 1)).map(point).collect()
}

fn sheet() -> Prim {
    let quad = |face: i32| {
        let corner = face + face / GRID.0;
        [corner, corner + GRID.0 + 1, corner + GRID.0 + 2, corner + 1]
    };
    let faces = GRID.0 * GRID.1;
    Prim::new(types::MESH)
        .with(mesh::FACE_VERTEX_COUNTS, vec![4; faces as usize])
        .with(mesh::FACE_VERTEX_INDICES, (0..faces).flat_map(quad).collect::<Array<_>>())
        .with(primvars::POINTS, bent(0))
        .with(hair::TARGET_REST, bent(0))
}

fn groom(scalp: Path, strands: u32, lengths: &RangeInclusive<u32>, random: &mut Rng) -> Prim {
    let mut faces = vec![];
    let mut uvs = vec![];
    let mut counts = vec![];
    let mut points = vec![];
    for _ in 0..strands {
        let face = random.i32(0..GRID.0 * GRID.1);
        let uv = vec2(random.f32(), random.f32());
        let root = flat(vec2((face % GRID.0) as f32, (face / GRID.0) as f32) + uv);
        let count = random.u32(lengths.clone());
        points.extend((0..count).map(|index| root + Vec3::Y * 0.002 * index as f32));
        faces.push(face);
        uvs.push(uv);
        counts.push(count as i32);
    }
    Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(curves::CURVE_VERTEX_COUNTS, counts)
        .with(primvars::POINTS, points)
        .with(hair::TARGET, [scalp])
        .with(hair::PRIM, faces)
        .with(hair::PARAMUV, uvs)
}
