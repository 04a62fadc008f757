//! Points that deformers write, and the normals and bounds that follow them.

use glam::Vec3;
use primrow_bridge::ShapeId;
use primrow_bridge::geometry::Bounds;
use primrow_gpu::{Address, Block, Gpu, Kernel};

use super::boxes::{self, Boxes};
use super::normals::NormalPass;
use super::resident::DeformedArrays;
use super::{Geometry, Resident, ShapeRow};
use crate::{Jobs, Result};

/// Where a deformer writes in this frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Redirect {
    /// Room for all of the shape's points, 16-byte aligned and padded. Write every one.
    pub points: Address,
    /// The box around them, which starts empty: see [`Geometry::redirect_with_bounds`].
    pub bounds: Address,
}

impl Geometry {
    /// Gives a [`Deformed`](primrow_bridge::Deformed) prim's shape new points, for the caller to
    /// write with work that it queues in this resolve. Normals and bounds follow by themselves.
    ///
    /// Call it in each frame in which the points change. They are drawn until the shape changes,
    /// which it does when the prim's `GEOMETRY` or `DEFORMED` is reported.
    pub fn redirect(&mut self, id: ShapeId) -> Result<Address> {
        Ok(self.begin_output(id, false)?.points)
    }

    /// As [`redirect`](Self::redirect), for a deformer that knows a box around its points without
    /// reading them again. Its kernels call `grow_bounds` of `runtime/bounds.wgsl`.
    pub fn redirect_with_bounds(&mut self, id: ShapeId) -> Result<Redirect> {
        self.begin_output(id, true)
    }

    fn begin_output(&mut self, id: ShapeId, grows_bounds: bool) -> Result<Redirect> {
        self.require(id)?;
        let resident = self.residents[id.index() as usize].as_mut().expect("it was just required");
        let mut has_new_row = resident.output.is_none();
        if self.keeps_previous && resident.born != self.frame && resident.previous_points == 0 {
            resident.previous_points = resident.row().points;
            self.moving.push(id);
        }

        let allocate = || self.gpu.allocate_for::<Vec3>(resident.shape.point_count() as usize);
        let output = match &mut resident.output {
            Some(output) => output,
            none => none.insert(Box::new(DeformedArrays {
                points: allocate()?,
                spare: Block::default(),
                bounds: self.finishing.boxes.allocate(&self.gpu)?,
                shading: self.finishing.normals.prepare(&self.gpu, &resident.shape)?,
                pending: None,
            })),
        };
        if output.points.address() == resident.previous_points {
            if output.spare.words() == 0 {
                output.spare = allocate()?;
            }
            std::mem::swap(&mut output.points, &mut output.spare);
            has_new_row = true;
        }
        if output.pending.replace(grows_bounds).is_none() {
            self.finishing.to_empty.push(output.bounds.address);
            self.finishing.redirected.push(id);
        }

        let redirect = Redirect { points: output.points.address(), bounds: output.bounds.address };
        if has_new_row {
            self.dirty_rows.insert(id.index());
        }
        self.mark_deformed(id);
        Ok(redirect)
    }
}

impl ShapeRow {
    /// The box that the eight words at [`deformed_bounds`](Self::deformed_bounds) stand for.
    pub fn decode_bounds(words: [u32; 8]) -> Bounds {
        let number =
            |word: u32| f32::from_bits(if word >> 31 == 1 { word ^ 1 << 31 } else { !word });
        let corner = |first: usize| Vec3::from_array([0, 1, 2].map(|i| number(words[first + i])));
        Bounds { min: corner(0), max: corner(4) }
    }
}

/// The two dispatches that all deformed shapes share.
pub(super) struct Finishing {
    redirected: Vec<ShapeId>,
    /// Their boxes.
    to_empty: Vec<Address>,
    boxes: Boxes,
    pub normals: NormalPass,
    measure: Kernel,
}

impl Finishing {
    pub fn new() -> Self {
        Self {
            redirected: Vec::new(),
            to_empty: Vec::new(),
            boxes: Boxes::default(),
            normals: NormalPass::new(),
            measure: Kernel::new(&primrow_shaders::runtime::MEASURE),
        }
    }

    /// Queues the normals and bounds of what was redirected, and says whether anything was.
    pub fn run(&mut self, gpu: &Gpu, residents: &mut [Option<Resident>]) -> Result<bool> {
        if self.redirected.is_empty() {
            return Ok(false);
        }
        boxes::empty(gpu, &std::mem::take(&mut self.to_empty))?;
        let mut normals = Jobs::default();
        let mut boxes = Jobs::default();
        for id in self.redirected.drain(..) {
            let Some(Resident { authored, output: Some(output), .. }) =
                &mut residents[id.index() as usize]
            else {
                continue;
            };
            let points = output.points.address();
            let count = authored.point_count;
            if let Some(shading) = &output.shading {
                shading.add_job(&mut normals, authored, points);
            }
            if output.pending.take() == Some(false) {
                let (job, threads) = boxes::measure(points, count, output.bounds.address);
                boxes.push(job, threads);
            }
        }
        let _scope = gpu.scope("normals and bounds")?;
        normals.dispatch(gpu, &self.normals.kernel)?;
        boxes.dispatch(gpu, &self.measure)?;
        Ok(true)
    }
}
