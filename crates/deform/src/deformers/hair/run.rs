//! The three dispatches that all grooms share: faces, vertices and strands.

use std::sync::Arc;

use foldhash::HashSet;
use glam::DMat4;
use primrow_gpu::{Address, Result};
use primrow_runtime::Jobs;
use primrow_scene::schema::hair;

use super::frames::ScalpJob;
use super::{Hair, HairLink, Spaces, Target, TargetTransforms};
use crate::contract::{Job, Run};
use crate::transforms;

primrow_shaders::record!(struct HairJob, "deform/strand_transform.wgsl");

primrow_shaders::record!(struct TargetRow, "deform/strand_transform.wgsl");

impl Hair {
    /// Works out how each face and vertex in use has rotated since rest, once for each scalp.
    pub(super) fn rotate_frames(&self, jobs: &[Job<'_, HairLink>], cx: &mut Run<'_>) -> Result<()> {
        let mut seen = HashSet::default();
        let mut faces = Vec::new();
        let mut vertices = Vec::new();
        for job in jobs {
            for (target, points) in job.link.targets.iter().zip(&job.inputs) {
                if seen.insert(Arc::as_ptr(&target.scalp)) {
                    let to_rest_space = job.link.transforms_of(target, cx).to_rest_space;
                    let mut frames = target.scalp.frames.lock();
                    let resident = frames.resident(&target.scalp.surface, cx.gpu)?;
                    let mut row: ScalpJob = resident.job;
                    let is_refined = target.scalp.refinement.is_some();
                    row.points = if is_refined { points.address } else { points.cage };
                    row.to_rest_space = matrix(to_rest_space, cx)?;
                    faces.push((row, resident.face_count));
                    vertices.push((row, resident.vertex_count));
                }
            }
        }
        cx.dispatch(&self.faces, &faces)?;
        cx.dispatch(&self.vertices, &vertices)
    }

    /// Moves each strand rigidly with its anchor.
    pub(super) fn transform_strands(
        &self,
        jobs: &mut [Job<'_, HairLink>],
        cx: &mut Run<'_>,
    ) -> Result<()> {
        let mut targets = Vec::new();
        for job in jobs.iter() {
            for target in &job.link.targets {
                let to_output = matrix(job.link.transforms_of(target, cx).to_output, cx)?;
                let mut frames = target.scalp.frames.lock();
                let ScalpJob { faces, vertices, .. } =
                    frames.resident(&target.scalp.surface, cx.gpu)?.job;
                targets.push(TargetRow { faces, vertices, to_output, unused: 0 });
            }
        }

        // One table holds the targets of all grooms, and this address walks along it.
        let mut targets = cx.table(&targets)?;
        let mut work = Vec::new();
        for job in jobs {
            let bind = matrix(bind_transform(job, cx.offset()), cx)?;
            let is_smooth = job.link.is_smooth.into();
            let input = match job.link.held.as_ref().and_then(|held| held.points.as_ref()) {
                Some((_, points)) => points.address(cx.gpu)?,
                None => job.input.address,
            };
            let resident = job.link.binding.roots.resident(cx.gpu)?;
            let row = HairJob {
                input,
                output: job.output,
                bounds: job.bounds,
                roots: resident.roots.address(),
                marks: resident.marks.address(),
                tiles: resident.tiles.address(),
                targets,
                bind,
                is_smooth,
                unused: [0; 3],
            };
            let by_tile = resident.tile_count * Jobs::<HairJob>::GROUP;
            work.push((row, if self.is_by_strand { resident.strand_count } else { by_tile }));
            targets += (job.link.targets.len() * size_of::<TargetRow>() / 4) as u32;
        }
        cx.dispatch(&self.strands, &work)
    }
}

impl HairLink {
    fn transforms_of(&self, target: &Target, cx: &Run<'_>) -> TargetTransforms {
        if cx.offset() == 0.0 {
            return target.transforms;
        }
        let output = self.targets[0].path;
        let spaces = Spaces { deformed: target.space, target: target.path, output };
        TargetTransforms::new(spaces, target.scalp.alignment, |from, to| {
            cx.transform(from, to, cx.offset())
        })
    }
}

fn bind_transform(job: &Job<'_, HairLink>, offset: f64) -> DMat4 {
    let is_sampled = offset != 0.0 && job.link.binding.source.is_authored();
    let sampled = is_sampled.then(|| job.data.get_at(hair::BIND_TRANSFORM, offset)).flatten();
    sampled.filter(transforms::fits_single_precision).unwrap_or(job.link.bind_transform)
}

/// The address of a matrix, which is null for the identity.
fn matrix(matrix: DMat4, cx: &mut Run<'_>) -> Result<Address> {
    let is_identity = transforms::is_close(DMat4::IDENTITY, matrix);
    if is_identity { Ok(0) } else { cx.table(&transforms::rows(matrix)) }
}
