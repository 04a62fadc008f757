//! The calls by which a host hands over points that it has deformed.

use primrow_gpu::{Error, HostBuffer};
use primrow_runtime::{Result, Runtime};
use primrow_scene::Path;

use crate::deformers::host_points::{Given, HostPoints, POINT_BYTES};
use crate::stage::Deform;

/// Has the next frame take the points of the prim at `path` from the host's own `vertices`, in
/// place of its authored or skinned ones. Hair and all other deformers follow them, on the device.
///
/// There is a vertex for each of the prim's points, in their order, every `stride` bytes. Each starts
/// with three `f32`, in the prim's own space. The frame copies them, and they hold until the next
/// call: make one in each frame in which they move, and after a frame has failed.
///
/// A wrong number of vertices, or a path with no mesh, curves or points, gets a warning.
pub fn set_host_points(
    runtime: &mut Runtime,
    path: Path,
    vertices: HostBuffer,
    stride: u32,
) -> Result<()> {
    if stride < POINT_BYTES || !stride.is_multiple_of(4) {
        let rule = "it must be at least 12, and a multiple of 4";
        return Err(Error::Misuse(format!("the stride for {path} is {stride}, but {rule}")).into());
    }
    let device = runtime.gpu().device().raw().handle();
    let given = Given { vertices, stride, device, is_unread: true };
    Deform::of(runtime)?.host_inputs.write().insert(path, given);
    runtime.bridge_mut().pull_again(vec![path], [HostPoints::locator()]);
    Ok(())
}

/// Gives a prim its own points back after [`set_host_points`]. A prim that is removed needs no call.
pub fn clear_host_points(runtime: &mut Runtime, path: Path) -> Result<()> {
    if Deform::of(runtime)?.host_inputs.write().remove(&path).is_some() {
        runtime.bridge_mut().pull_again(vec![path], [HostPoints::locator()]);
    }
    Ok(())
}
