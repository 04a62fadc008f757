//! A scene, resident on a device, and its frames.

mod deformed;
mod hair;
mod inventory;
mod outputs;
mod readback;
mod render;
mod setup;
mod shapes;

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use primrow::Runtime;
use primrow::deform::{clear_host_points, set_host_points};
use primrow::gpu::vk::{self, Handle};
use primrow::gpu::{CommandBuffer, Frame, HostBuffer, QueueKind, Submitter};

pub use self::deformed::*;
pub use self::hair::*;
pub use self::inventory::*;
pub use self::outputs::*;
pub use self::readback::*;
pub use self::render::*;
pub use self::setup::*;
pub use self::shapes::*;
use crate::arguments::{free, given, prim_path};
use crate::device::handle;
use crate::error::{Result, guard, misuse};
use crate::lists::{List, Pointers};
use crate::{PrimrowDevice, PrimrowStatus};

/// Keeps one scene resident, and deformed, on one device.
pub struct PrimrowRuntime {
    /// Recorded, and not yet committed or cancelled.
    frame: Option<Frame>,
    submitter: Option<Submitter>,
    runtime: Runtime,
    lists: Lists,
}

/// The last list of each kind.
#[derive(Default)]
struct Lists {
    outputs: Vec<PrimrowOutput>,
    draws: List<PrimrowDraw>,
    deformed: List<PrimrowDeformed>,
    warnings: List<PrimrowWarning>,
    shape: Pointers<PrimrowShapeArray>,
    changes: List<PrimrowChanges>,
    lights: Pointers<PrimrowLight>,
    cameras: Pointers<PrimrowCamera>,
    pixels: Vec<u8>,
}

/// A frame's `VkCommandBuffer`s, one for each queue, in the order in which they run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowCommands {
    /// For the uploads, or null.
    pub transfer: *mut c_void,
    /// For the deformers, or null.
    pub compute: *mut c_void,
    /// For the rest, on the queue that both draws and computes.
    pub main: *mut c_void,
}

/// Frees a runtime, and the lists that it has given.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_free(runtime: Option<Box<PrimrowRuntime>>) {
    free(runtime);
}

/// Has the next frame take a prim's points from `bytes` of the host's own `VkBuffer`, and hair follow
/// them. There is a vertex for each point, every `stride` bytes, which starts with three `float`s.
///
/// The buffer is a source of transfers, is written before that frame's commands, and lives until the
/// next frame to be committed has finished. The points hold until the next call. A `buffer` of 0 gives
/// the prim its own back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_set_points(
    runtime: Option<&mut PrimrowRuntime>,
    path: *const c_char,
    buffer: u64,
    offset: u64,
    bytes: u64,
    stride: u32,
) -> PrimrowStatus {
    guard(|| {
        let runtime = &mut given(runtime, "runtime")?.between_frames()?.runtime;
        // SAFETY: the caller's promise.
        let path = unsafe { prim_path(path) }?;
        if buffer == 0 {
            return Ok(clear_host_points(runtime, path)?);
        }
        // SAFETY: as above.
        let vertices = unsafe { HostBuffer::new(vk::Buffer::from_raw(buffer), offset, bytes) };
        Ok(set_host_points(runtime, path, vertices, stride)?)
    })
}

/// Records and submits a frame, on a device from `primrow_device_open`, without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_step(runtime: Option<&mut PrimrowRuntime>) -> PrimrowStatus {
    guard(|| {
        let (runtime, submitter) = given(runtime, "runtime")?.with_submitter()?;
        runtime.run(submitter)?;
        Ok(())
    })
}

/// Records a frame into the host's `VkCommandBuffer`, which is recording, outside a render pass.
///
/// Submit that once and commit the frame, or never submit it and cancel the frame. After an error
/// there is no frame, and the command buffer may not be submitted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_record(
    runtime: Option<&mut PrimrowRuntime>,
    command_buffer: *mut c_void,
) -> PrimrowStatus {
    let mut commands =
        PrimrowCommands { transfer: null_mut(), compute: null_mut(), main: command_buffer };
    // SAFETY: the caller's promise.
    unsafe { primrow_runtime_record_queues(runtime, Some(&mut commands)) }
}

/// The same for separate queues, whose families the device was lent with.
///
/// A buffer that is given no work is set to null. Submit the others in order, each with a semaphore
/// wait for the one before, and the first with a wait for all earlier use of primrow's buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_record_queues(
    runtime: Option<&mut PrimrowRuntime>,
    commands: Option<&mut PrimrowCommands>,
) -> PrimrowStatus {
    guard(|| {
        let this = given(runtime, "runtime")?.between_frames()?;
        let PrimrowCommands { transfer, compute, main } = given(commands, "commands")?;
        let sides = [(QueueKind::Transfer, transfer), (QueueKind::Compute, compute)];
        // SAFETY: the caller's promise.
        let lent = unsafe {
            let mut lent = CommandBuffer::from_raw(handle(*main, "command_buffer")?);
            for (queue, raw) in sides.iter().filter(|(_, raw)| !raw.is_null()) {
                lent = lent.with(*queue, handle(**raw, "command_buffer")?);
            }
            lent
        };

        let frame = this.frame.insert(this.runtime.frame(lent)?);
        for (queue, raw) in sides {
            if frame.parts().all(|(used, _)| used != queue) {
                *raw = null_mut();
            }
        }
        Ok(())
    })
}

/// Declares the recorded frame submitted, to finish at `value`. A device's values rise from 1 up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_commit(
    runtime: Option<&mut PrimrowRuntime>,
    value: u64,
) -> PrimrowStatus {
    guard(|| given(runtime, "runtime")?.take_frame().map(|frame| frame.commit(value)))
}

/// Gives up the recorded frame. Its changes go with the next one.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_cancel(runtime: Option<&mut PrimrowRuntime>) -> PrimrowStatus {
    guard(|| given(runtime, "runtime")?.take_frame().map(drop))
}

/// Whether the next frame would differ from the last: the scene changed, or is still loading.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_has_changes(runtime: Option<&PrimrowRuntime>) -> bool {
    runtime.is_some_and(|this| this.runtime.has_changes())
}

/// Moves to another device, as after one is lost. The next frame uploads everything to it.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_move(
    runtime: Option<&mut PrimrowRuntime>,
    device: Option<&PrimrowDevice>,
) -> PrimrowStatus {
    guard(|| {
        let this = given(runtime, "runtime")?.between_frames()?;
        this.runtime.move_to(&given(device, "device")?.0)?;
        this.submitter = None;
        Ok(())
    })
}

impl PrimrowRuntime {
    fn with_submitter(&mut self) -> Result<(&mut Runtime, &mut Submitter)> {
        let Self { runtime, submitter, .. } = self.between_frames()?;
        let made = submitter.take().map_or_else(|| Submitter::new(runtime.gpu().device()), Ok)?;
        Ok((runtime, submitter.insert(made)))
    }

    fn between_frames(&mut self) -> Result<&mut Self> {
        match self.frame {
            Some(_) => Err(misuse("commit or cancel the recorded frame first")),
            None => Ok(self),
        }
    }

    fn take_frame(&mut self) -> Result<Frame> {
        self.frame.take().ok_or_else(|| misuse("no frame is recorded"))
    }
}
