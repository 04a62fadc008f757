//! The faces and vertices of a scalp that need a frame, laid out for `deform/scalp.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DQuat, DVec3};
use primrow_gpu::{Block, Gpu, Result};
use primrow_groom::Surface;

/// `LEAST_SINE` of `deform/scalp.wgsl`.
const LEAST_SINE: f64 = 1e-6;

primrow_shaders::record!(pub(super) struct ScalpJob, "deform/scalp.wgsl");

primrow_shaders::record!(struct UsedFace, "deform/scalp.wgsl");

primrow_shaders::record!(struct UsedVertex, "deform/scalp.wgsl");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Neighbour {
    face: u32,
    weight: f32,
}

/// A face at one of its vertices.
struct Touch {
    vertex: u32,
    face: u32,
    /// Twice the face's area at rest.
    area: f64,
}

/// The frames that a scalp's grooms need.
pub(super) struct Frames {
    /// Whether a strand has stood on each vertex's faces. It is not cleared when a groom leaves.
    is_used: Vec<bool>,
    resident: Option<Resident>,
}

pub(super) struct Resident {
    /// It lacks the points and their matrix.
    pub job: ScalpJob,
    pub face_count: u32,
    pub vertex_count: u32,
    _blocks: [Block; 5],
}

impl Frames {
    pub fn new(surface: &Surface) -> Self {
        Self { is_used: vec![false; surface.points().len()], resident: None }
    }

    /// Adds the corners that an anchor blends.
    pub fn require(&mut self, corners: [u32; 4]) {
        for vertex in corners {
            if !std::mem::replace(&mut self.is_used[vertex as usize], true) {
                self.resident = None;
            }
        }
    }

    pub fn resident(&mut self, surface: &Surface, gpu: &Gpu) -> Result<&Resident> {
        let resident = match self.resident.take() {
            Some(resident) => resident,
            None => self.upload(surface, gpu)?,
        };
        Ok(self.resident.insert(resident))
    }

    fn upload(&self, surface: &Surface, gpu: &Gpu) -> Result<Resident> {
        let (faces, touches) = self.used_faces(surface);
        let (vertices, around) = self.used_vertices(touches);
        let blocks = [
            gpu.upload(&faces)?,
            gpu.upload(&vertices)?,
            gpu.upload(&around)?,
            gpu.allocate_for::<[f32; 4]>(surface.face_count())?,
            gpu.allocate_for::<[f32; 8]>(surface.points().len())?,
        ];
        let face_count = faces.len() as u32;
        let vertex_count = vertices.len() as u32;
        let [used_faces, used_vertices, around, faces, vertices] =
            blocks.each_ref().map(Block::address);
        let job =
            ScalpJob { used_faces, used_vertices, around, faces, vertices, ..Zeroable::zeroed() };
        Ok(Resident { job, face_count, vertex_count, _blocks: blocks })
    }

    /// The faces around the used vertices, and where those that weigh anything touch them.
    fn used_faces(&self, surface: &Surface) -> (Vec<UsedFace>, Vec<Touch>) {
        let mut faces = Vec::new();
        let mut touches = Vec::new();
        let is_used = |vertex: &&i32| self.is_used[**vertex as usize];
        for face in 0..surface.face_count() as u32 {
            let vertices = surface.face(face);
            let &[a, b, c, ..] = vertices else { continue };
            if vertices.iter().find(is_used).is_none() {
                continue;
            }

            let point = |vertex: i32| surface.points()[vertex as usize].as_dvec3();
            let frame = frame([a, b, c].map(point));
            let from_rest = frame.map_or([0.0; 4], |frame| frame.inverse().as_quat().to_array());
            faces.push(UsedFace { corners: [a as u32, b as u32, c as u32], face, from_rest });

            let arm = |vertex: i32| point(vertex) - point(a);
            let fan = vertices.windows(2).map(|pair| arm(pair[0]).cross(arm(pair[1])));
            let area = fan.sum::<DVec3>().length();
            if frame.is_some() && area > 0.0 {
                let touch = |&vertex| Touch { vertex: vertex as u32, face, area };
                touches.extend(vertices.iter().filter(is_used).map(touch));
            }
        }
        (faces, touches)
    }

    fn used_vertices(&self, mut touches: Vec<Touch>) -> (Vec<UsedVertex>, Vec<Neighbour>) {
        // The kernel takes the sign of each quaternion from a vertex's lowest-numbered face.
        touches.sort_unstable_by_key(|touch| (touch.vertex, touch.face));
        let mut vertices = Vec::new();
        let mut around = Vec::new();
        for vertex in (0..self.is_used.len() as u32).filter(|&v| self.is_used[v as usize]) {
            let first = around.len();
            let own = || touches[first..].iter().take_while(|touch| touch.vertex == vertex);
            // Shares of the whole stay in range whatever the units.
            let whole: f64 = own().map(|touch| touch.area).sum();
            around.extend(own().map(|&Touch { face, area, .. }| Neighbour {
                face,
                weight: (area / whole) as f32,
            }));
            let first = first as u32;
            let end = around.len() as u32;
            vertices.push(UsedVertex { vertex, first, end, unused: 0 });
        }
        (vertices, around)
    }
}

/// The frame of a face's first three corners, unless they are degenerate.
fn frame([p0, p1, p2]: [DVec3; 3]) -> Option<DQuat> {
    let z = (p2 - p0).normalize_or_zero();
    let normal = (p1 - p0).normalize_or_zero().cross(z);
    let y = (normal.length() > LEAST_SINE).then(|| normal.normalize())?;
    Some(DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)))
}
