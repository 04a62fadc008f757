//! Points that the host deforms itself, in a buffer of its own.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::RwLock;
use primrow_bridge::PulledPrim;
use primrow_gpu::{Address, Block, Gpu, GpuFuture, HostBuffer, Kernel, Result, vk};
use primrow_scene::schema::globals;
use primrow_scene::{Locator, LocatorSet, Path};

use crate::contract::{Build, Deformer, Job, Order, Request, Run};

/// The bytes of a point.
pub(crate) const POINT_BYTES: u32 = 12;

primrow_shaders::record!(struct HostPointsJob, "deform/host_points.wgsl");

/// What the host last gave for a prim.
#[derive(Clone, Copy)]
pub(crate) struct Given {
    pub vertices: HostBuffer,
    /// In bytes.
    pub stride: u32,
    /// That of the buffer. The runtime may move to another before its next frame.
    pub device: vk::Device,
    /// Whether the next frame is to read it. No later one may.
    pub is_unread: bool,
}

/// The prims whose points come from the host.
pub(crate) type Inputs = Arc<RwLock<HashMap<Path, Given>>>;

/// The deformer of those prims.
pub(crate) struct HostPoints {
    inputs: Inputs,
    kernel: Kernel,
}

/// One prim's last two poses, between which earlier times are sampled.
#[derive(Default)]
pub(crate) struct HostLink {
    count: u32,
    earlier: Option<Pose>,
    later: Option<Pose>,
}

/// A copy of the host's vertices.
struct Pose {
    vertices: Block,
    /// In words.
    stride: u32,
    time: f64,
}

impl HostPoints {
    pub fn new(inputs: Inputs) -> Self {
        Self { inputs, kernel: Kernel::new(&primrow_shaders::deform::HOST_POINTS) }
    }

    /// Where no prim has data. Dirtying it has the chains alone look at a prim again.
    pub fn locator() -> Locator {
        Locator::new("hostPoints")
    }
}

impl Deformer for HostPoints {
    type Link = HostLink;

    fn locators(&self) -> LocatorSet {
        [Self::locator()].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        // A new prim doesn't inherit what was given for an earlier one at its path.
        if self.inputs.read().get(&prim.path).is_some_and(|it| it.is_unread || !prim.is_new) {
            requests.push(Request::new(Order::HOST_POINTS));
        }
    }

    fn build(&self, previous: Option<HostLink>, cx: &mut Build<'_>) -> Result<HostLink, String> {
        let path = cx.prim.path;
        let count = cx.prim.shape.point_count();
        let given = self.inputs.read().get(&path).copied();
        if let Some(Given { vertices, stride, .. }) = given {
            // The last vertex may lack what follows its point.
            let found = (vertices.bytes() + u64::from(stride - POINT_BYTES)) / u64::from(stride);
            if found != u64::from(count) {
                return Err(format!(
                    "the host's buffer holds {found} points but the prim has {count}, so it is ignored"
                ));
            }
        }

        let previous = previous.filter(|old| old.count == count);
        if previous.is_some() && !given.is_some_and(|given| given.is_unread) {
            cx.unchanged();
        }
        if cx.prim.space != path {
            cx.set_space(path);
        }
        Ok(HostLink { count, ..previous.unwrap_or_default() })
    }

    fn run(&self, jobs: &mut [Job<'_, HostLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let now = cx.scene.prim(Path::ROOT).and_then(|root| root.data.get(globals::TIME));
        let now = now.filter(|time| time.is_finite()).unwrap_or(0.0);
        let mut work = Vec::with_capacity(jobs.len());
        for job in jobs {
            if let Some(given) = self.inputs.write().get_mut(&job.path)
                && std::mem::take(&mut given.is_unread)
                && given.device == cx.gpu.device().raw().handle()
            {
                job.link.read(given, now, cx.gpu)?;
            }
            let past = (cx.offset() < 0.0).then_some(now + cx.offset());
            work.push((job.link.row(job.input.address, job.output, past), job.count));
        }
        cx.dispatch(&self.kernel, &work)?;
        Ok(cx.gpu.future())
    }
}

impl HostLink {
    fn read(&mut self, given: &Given, now: f64, gpu: &Gpu) -> Result<()> {
        let stride = given.stride / 4;
        let words = stride.saturating_mul(self.count - 1).saturating_add(POINT_BYTES / 4);
        let vertices = gpu.import(given.vertices, words)?;
        let replaced = self.later.replace(Pose { vertices, stride, time: now });
        // A second pose at one time corrects the first.
        let earlier = replaced.filter(|pose| pose.time != now).or(self.earlier.take());
        self.earlier = earlier.filter(|pose| pose.time < now);
        Ok(())
    }

    /// The job for the latest pose, or for a time in the `past`.
    fn row(&self, input: Address, output: Address, past: Option<f64>) -> HostPointsJob {
        // With no pose, as after the heap was lost, the points pass through.
        let mut row =
            HostPointsJob { input, output, later: input, later_stride: 3, ..Default::default() };
        let Some(later) = &self.later else { return row };
        row.later = later.vertices.address();
        row.later_stride = later.stride;

        if let Some((earlier, time)) = self.earlier.as_ref().zip(past) {
            row.earlier = earlier.vertices.address();
            row.earlier_stride = earlier.stride;
            row.share = ((later.time - time) / (later.time - earlier.time)).clamp(0.0, 1.0) as f32;
        }
        row
    }
}
