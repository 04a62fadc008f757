//! The normals of a refined mesh that has sharp creases or corners: one for each corner of a face.

use primrow_bridge::geometry::Interpolation;
use primrow_gpu::Result;
use primrow_runtime::{Overlay, Varying};
use primrow_subdiv::Refinement;

use super::SubdivisionLink;
use crate::contract::{Channel, Job, Run, to_gpu_error};

primrow_shaders::record!(pub(super) struct CreaseRow, "rig/creases.wgsl");

/// The `sectors` of `rig/creases.wgsl`, unless the surface is smooth all over.
pub(super) fn table(refinement: &Refinement) -> Option<Vec<u32>> {
    let sectors = refinement.sectors()?;
    let points = refinement.corner_points();
    let mut corners: Vec<usize> = (0..points.len()).collect();
    corners.sort_by_key(|&corner| sectors[corner]);

    // The table starts with a word for each corner, which says where its sector lies.
    let mut words = vec![0; points.len()];
    let size = refinement.face_size();
    for sector in corners.chunk_by(|&a, &b| sectors[a] == sectors[b]) {
        let start = words.len() as u32;
        words.extend([points[sector[0]], start + 2 + 2 * sector.len() as u32]);
        for &corner in sector {
            words[corner] = start;
            let face = &points[corner - corner % size..];
            words.extend([size - 1, 1].map(|step| face[(corner + step) % size]));
        }
    }
    Some(words)
}

/// Has the job's normals drawn, and returns the work that makes them; none if it needs none.
pub(super) fn shade(
    job: &mut Job<'_, SubdivisionLink>,
    cx: &mut Run<'_>,
) -> Result<Option<(CreaseRow, u32)>> {
    let SubdivisionLink { refined, made, .. } = &*job.link;
    let (Some(shape), Some(sectors), Some(mesh)) =
        (job.shape, refined.sectors(), made.shape.mesh())
    else {
        // A mesh that has lost its creases must not go on showing their normals.
        job.channels.retain(|(channel, _)| *channel != Channel::Normals);
        return Ok(None);
    };
    let sectors = sectors.address(cx.gpu)?;
    let corners = mesh.faces.corner_points().len() as u32;
    let side = if mesh.faces.is_left_handed() { -1.0 } else { 1.0 };
    let normals = job.output_for(Channel::Normals, 3 * corners, cx)?;

    // Only a rigged prim has a later link that draws its channels.
    let mut overlay = Overlay::default();
    overlay.normals = Some(Varying { address: normals, interpolation: Interpolation::FaceVarying });
    cx.geometry.overlay(shape, overlay).map_err(to_gpu_error)?;
    Ok(Some((CreaseRow { points: job.output, sectors, normals, side }, corners)))
}
