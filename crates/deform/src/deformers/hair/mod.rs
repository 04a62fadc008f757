//! `HairProceduralAPI`: strands that move with meshes.

mod bind_pose;
mod binding;
mod error;
mod frames;
mod held;
mod rest;
mod roots;
mod run;
mod scalp;
mod widths;

use std::sync::Arc;

use glam::DMat4;
use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{hair, rig};
use primrow_scene::{LocatorSet, Path};
use primrow_shaders::deform::{HAIR_POINTS, SCALP};

use crate::contract::{Attachment, Build, Deformer, Exports, Job, Order, Request, RestTarget, Run};
use crate::shared::hair_schema;
use crate::transforms;
use bind_pose::BindPose;
use binding::Binding;
use error::Error;
use held::Held;
use rest::Rest;
use scalp::{Scalp, Scalps};

/// The deformer of curves that have a `hairProc:target`.
///
/// The hair lies in the space of its first target, so a target that only moves costs no dispatch.
pub struct Hair {
    scalps: Scalps,
    faces: Kernel,
    vertices: Kernel,
    strands: Kernel,
    is_by_strand: bool,
}

impl Default for Hair {
    fn default() -> Self {
        Self {
            scalps: Scalps::default(),
            faces: Kernel::named(&SCALP, "faces"),
            vertices: Kernel::named(&SCALP, "vertices"),
            strands: Kernel::named(&HAIR_POINTS, "main"),
            is_by_strand: false,
        }
    }
}

impl Hair {
    /// The same deformer with one thread for each strand, which benchmarks compare the default to.
    pub fn with_a_thread_per_strand() -> Self {
        Self {
            strands: Kernel::named(&HAIR_POINTS, "by_strand"),
            is_by_strand: true,
            ..Self::default()
        }
    }
}

/// One groom.
pub struct HairLink {
    binding: Binding,
    targets: Vec<Target>,
    /// From the curves' points to the targets' rest space.
    bind_transform: DMat4,
    is_smooth: bool,
    scaled: Option<widths::Scaled>,
    held: Option<Held>,
}

impl Exports for HairLink {
    fn attachment(&self) -> Option<Attachment<'_>> {
        let targets = self.targets.iter().map(|Target { path, scalp, .. }| RestTarget {
            path: *path,
            surface: &scalp.cage,
            alignment: scalp.alignment,
        });
        Some(Attachment { anchors: &self.binding.anchors, targets: targets.collect() })
    }
}

/// One mesh that a groom is bound to.
struct Target {
    path: Path,
    /// The prim in whose space its deformed points lie.
    space: Path,
    scalp: Arc<Scalp>,
    transforms: TargetTransforms,
}

/// The matrices on either side of a target's frames. With one target, both are the identity.
#[derive(Clone, Copy, PartialEq)]
struct TargetTransforms {
    /// From the target's deformed points to the space of those at rest.
    to_rest_space: DMat4,
    /// From there to the first target's space.
    to_output: DMat4,
}

/// The prims whose spaces a target's points pass through.
struct Spaces {
    /// The one in whose space the deformed points lie.
    deformed: Path,
    target: Path,
    /// The first target, in whose space the hair lies.
    output: Path,
}

impl Deformer for Hair {
    type Link = HairLink;

    fn locators(&self) -> LocatorSet {
        [hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        let targets = hair_schema::targets(prim);
        requests.extend(targets.map(|targets| Request::new(Order::HAIR).reading(&targets)));
    }

    fn build(&self, previous: Option<HairLink>, cx: &mut Build<'_>) -> Result<HairLink, String> {
        self.bind(previous, cx).map_err(|cause| format!("the hair is drawn undeformed: {cause}"))
    }

    fn run(&self, jobs: &mut [Job<'_, HairLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        self.rotate_frames(jobs, cx)?;
        self.transform_strands(jobs, cx)?;
        Ok(cx.gpu.future())
    }

    fn reset(&self) {
        self.scalps.clear();
    }

    fn exports(link: &HairLink) -> Option<&dyn Exports> {
        Some(link)
    }
}

impl Hair {
    fn bind(&self, mut previous: Option<HairLink>, cx: &mut Build<'_>) -> Result<HairLink, Error> {
        let data = cx.prim.data;
        let first = cx.request.inputs[0];
        let count = cx.request.inputs.len();
        let is_authored = data.get(hair::PRIM).is_some_and(|faces| !faces.is_empty());
        let on_load = (!is_authored).then(|| BindPose::read(cx)).transpose()?;
        let target =
            |index: usize| self.target(index, on_load.as_ref().map(|pose| &pose.rests[index]), cx);
        let targets: Vec<_> = (0..count).map(target).collect::<Result<_, _>>()?;

        let bind_transform = match on_load {
            None => data.get(hair::BIND_TRANSFORM).unwrap_or_default(),
            Some(pose) => pose.bind_transform,
        };
        if !transforms::fits_single_precision(&bind_transform) {
            return Err(Error::BindTransform(first));
        }
        let is_smooth = match data.get(hair::FRAME_MODE) {
            None | Some(hair::SMOOTH) => true,
            Some(hair::FACE) => false,
            Some(mode) => {
                cx.warn(format!(
                    "hairProc:frameMode is {mode:?}, not smooth or face; it is smooth"
                ));
                true
            }
        };

        let scaled = previous.as_mut().and_then(|old| old.scaled.take());
        let scaled = widths::scale(scaled, bind_transform, cx);
        let held = previous.as_mut().and_then(|old| old.held.take());
        let held = if is_authored { None } else { Held::read(held, cx) };
        let held_points = held.as_ref().and_then(|held| held.points.as_ref()).map(|it| &it.0);
        let source = binding::Source::read(is_authored, &targets, held_points, bind_transform, cx)?;
        let binding = match previous.filter(|old| old.binding.source.is(&source)) {
            Some(old) => {
                let of_target = |target: &Target| target.transforms;
                if old.targets.iter().map(of_target).eq(targets.iter().map(of_target))
                    && transforms::is_close(old.bind_transform, bind_transform)
                    && old.is_smooth == is_smooth
                {
                    cx.unchanged();
                }
                Binding { source, ..old.binding }
            }
            None => Binding::new(source, cx)?,
        };
        binding.warnings.iter().for_each(|warning| cx.warn(warning));
        cx.set_space(first);
        cx.grow_bounds();
        Ok(HairLink { binding, targets, bind_transform, is_smooth, scaled, held })
    }

    /// `on_load` is the target's rest, unless the binding is authored.
    fn target(
        &self,
        index: usize,
        on_load: Option<&Rest>,
        cx: &mut Build<'_>,
    ) -> Result<Target, Error> {
        let mesh = cx.try_input(index)?;
        let path = mesh.path;
        let space = mesh.space;
        let first = cx.request.inputs[0];
        let rest = on_load.cloned().unwrap_or_else(|| Rest::authored(index, &mesh, cx));
        let offset = if on_load.is_none() { cx.start_offset() } else { held::bind_offset(cx) };
        let follows = cx.prim.data.get(rig::HAIR_FOLLOW_REFINED) != Some(false);
        let refinement = mesh.refinement().filter(|_| follows);
        let scalp = self.scalps.share(&mesh, rest, refinement, offset);
        let scalp = scalp.map_err(|cause| Error::Target(path, cause))?;

        let between = |from, to| cx.transform(from, to, 0.0);
        let spaces = Spaces { deformed: space, target: path, output: first };
        let transforms = TargetTransforms::new(spaces, scalp.alignment, between);
        Ok(Target { path, space, scalp, transforms })
    }
}

impl TargetTransforms {
    /// `alignment` leads from the target's own space to that of its points at rest.
    fn new(
        Spaces { deformed, target, output }: Spaces,
        alignment: DMat4,
        mut between: impl FnMut(Path, Path) -> DMat4,
    ) -> Self {
        // A space that is scaled to nothing can't be entered, and shows nothing either way.
        let mut between = |from, to| {
            let matrix = (from != to).then(|| between(from, to));
            matrix.filter(transforms::fits_single_precision).unwrap_or_default()
        };
        Self {
            to_rest_space: alignment * between(deformed, target),
            to_output: between(target, output) * alignment.inverse(),
        }
    }
}
