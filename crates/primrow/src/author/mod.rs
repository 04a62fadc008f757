//! Writes USD layers: binds a groom to meshes, grows fur on them, and bakes what the deformers do.
//!
//! | To | Use | Needs a GPU |
//! | --- | --- | --- |
//! | Attach existing strands to meshes | [`Bind`] | No |
//! | Make new strands on meshes | [`Grow`] | No |
//! | Store deformed points, so that any USD program shows them | [`Bake`] | Yes |
//! | Keep overrides and variant choices | [`Edits`] | No |
//!
//! Each is a struct of settings whose `write` does the work and returns a report. Warnings and
//! progress go to a [`Monitor`] on the way. A layer appears whole or not at all, and never replaces
//! a file that it was made from. [`Outputs`] gives your own files the same guarantees.
//!
//! ```
//! use primrow::author::{Grow, Meshes};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [lawn, grass] = ["lawn.obj", "grass.usda"].map(|name| folder.path().join(name));
//! # std::fs::write(&lawn, "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n")?;
//! let mut grow = Grow::new(Meshes::of(lawn), 500);
//! grow.length = Some(0.1);
//! let report = grow.write(grass, &mut ())?;
//! assert_eq!(report.prims[0].strands, 500);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `examples/author.rs` binds a groom to a moving mesh and bakes the result.

mod bake;
mod edits;
mod error;
mod frames;
mod groom;
mod layer;
mod output;

use std::ops::ControlFlow;

use primrow_scene::Path;

pub use bake::{Bake, BakeReport};
pub use edits::Edits;
pub use error::{Error, Result, TargetError};
pub use frames::{Frames, FramesError};
pub use groom::{Bind, BindReport, BoundCurves, Density, Grow, GrowReport, GrownCurves, Meshes};
pub use layer::check_layer_name;
pub use output::{Draft, OutputError, Outputs};

/// Hears of warnings and progress while a layer is made. `()` ignores both.
pub trait Monitor {
    /// Something about `prim` could not be honoured. The message may quote the scene's own text.
    fn warn(&mut self, prim: Path, message: &str);

    /// A [`Bake`] has played `done` of its `total` frames. It is called before the first frame, and
    /// after each, and again while a simulation is on its way to one. `Break` ends the work with [`Error::Cancelled`], and nothing is written but the clips that
    /// are finished.
    fn progress(&mut self, done: u32, total: u32) -> ControlFlow<()> {
        _ = (done, total);
        ControlFlow::Continue(())
    }

    /// Asked when any layer is complete, before it takes its place. True ends the work with
    /// [`Error::Cancelled`], and nothing is written.
    fn is_cancelled(&mut self) -> bool {
        false
    }
}

impl Monitor for () {
    fn warn(&mut self, _: Path, _: &str) {}
}
