//! `bench blend`: a ramp that wipes a blend across a cloud of points.

use primrow::deform::Deform;
use primrow::glam::{Vec2, Vec3, vec2};
use primrow::gpu::Device;
use primrow::scene::schema::{prim, primvars, rig, types};
use primrow::scene::{Array, Edit, Path, Prim, RetainedScene, Token};
use serde::Serialize;

use crate::deforming::{Played, copy_ms};
use crate::{Machine, Result};

/// The least that a weighted blend moves for a point: it reads the point, the target's and a
/// weight, and writes the point. Making the weights moves 12 more, which the copy is spared.
const BYTES_PER_POINT: u64 = 40;

/// Medians over frames.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The points that are blended.
    pub points: u32,
    /// What a frame uploads.
    pub upload_bytes: u64,
    /// On the device: the weights, the blend and its bounds.
    pub deform_ms: f64,
    /// The part of that which makes the weights.
    pub weights_ms: f64,
    /// On the device: a plain copy that reads and writes 40 bytes in all for each point.
    pub copy_ms: f64,
    /// The whole frame, until the device has finished.
    pub frame_ms: f64,
}

/// Moves the keys of a smooth ramp in each frame.
pub fn measure(device: &Device, points: u32) -> Result<Report> {
    let side = points.isqrt() + 1;
    let uv = |index: u32| vec2((index % side) as f32, (index / side) as f32) / side as f32;
    let uvs: Array<Vec2> = (0..points).map(uv).collect();
    let cloud = |height: f32| {
        let all: Array<Vec3> = uvs.iter().map(|uv| uv.extend(height * uv.y)).collect();
        Prim::new(types::POINTS).with(primvars::POINTS, all)
    };

    let scene = RetainedScene::new();
    let path = Path::new("/Cloud");
    let goal = Path::new("/Goal");
    let data = cloud(0.0)
        .data
        .with(rig::DEFORMERS, [Token::new("blend:rise")])
        .with_source("primvars/st", primvars::primvar(uvs.clone(), primvars::VERTEX))
        .with_source("primrow/blend/rise/target", goal)
        .with_source("primrow/blend/rise/weights", Token::new("wipe"))
        .with_source("primrow/weights/wipe/interpolation", Token::new("smooth"))
        .with_source("primrow/weights/wipe/values", vec![0.0_f32, 1.0, 1.0, 0.0]);
    scene.edit(|edit| {
        edit.add(path, Prim { kind: types::POINTS, data });
        edit.add(goal, cloud(1.0).with(prim::VISIBILITY, false));
    });

    let wipe = |edit: &mut Edit<'_>, frame: u32| {
        let positions = [0.0, 0.3, 0.4, 0.7].map(|key: f32| key + 0.01 * frame as f32);
        edit.set_source(path, "primrow/weights/wipe/positions", positions.to_vec())
            .expect("the cloud was added");
    };
    let played = Played::measure(device, &scene, Deform::default(), wipe)?;
    Ok(Report {
        machine: Machine::new(device),
        points,
        upload_bytes: played.upload_bytes,
        deform_ms: played.deform_ms(),
        weights_ms: played.scope_ms("weights"),
        copy_ms: copy_ms(device, u64::from(points) * BYTES_PER_POINT / 2)?,
        frame_ms: played.frame_ms,
    })
}
