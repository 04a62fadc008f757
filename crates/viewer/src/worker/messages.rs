//! All that passes between the panels and the thread that has the scene.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use primrow::author::Edits;
use primrow::bridge::Warning;
use primrow::glam::DVec2;
use primrow::gpu::Timing;
use primrow::render::Camera;
use primrow::runtime::Stats;
use primrow::scene::{Locator, Path, Token, Value};
use primrow::usd::{AuthoredPrim, PrimArc};

use crate::Error;
use crate::display::Display;
use crate::survey::Survey;

pub type Overrides = HashMap<(Path, Locator), Value>;

/// What the panels ask to see. The worker skips to the latest.
#[derive(Clone, PartialEq)]
pub struct Wanted {
    pub time: f64,
    pub size: [u32; 2],
    pub pixels_per_point: f32,
    pub display: Display,
    pub selection: Vec<Path>,
    pub overrides: Overrides,
    /// The prim whose opinions show, and its materials.
    pub inspected: Option<(Path, Vec<Path>)>,
}

/// Something that reads the files of a scene again.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Reload,
    /// A reload of the files that the watcher has seen saved.
    Saved,
    Variant {
        prim: Path,
        set: Token,
        choice: Token,
    },
    Payload {
        prim: Path,
        is_loaded: bool,
    },
}

/// A move of the camera.
#[derive(Clone, Copy)]
pub enum Steer {
    /// By a drag, in points.
    Tumble(DVec2),
    /// By a drag, in pixels.
    Pan(DVec2),
    Zoom(f64),
    /// To fill the picture with the selection, or else with everything.
    Frame,
    LookThrough(Path),
    /// To a free camera, where the present one stands.
    Free,
}

pub enum Command {
    Want(Wanted),
    Change(Change),
    Steer(Steer),
    Pick { pixel: [u32; 2], toggles: bool },
    Screenshot,
    Save(PathBuf, Edits),
}

pub enum Event {
    /// Work that may take long has begun, or has ended.
    Step(Option<&'static str>),
    /// The files were read. It is the first event of a scene that opens.
    Surveyed(Arc<Survey>),
    Inspected(Inspection),
    Drawn(Box<Report>),
    Picked {
        path: Option<Path>,
        toggles: bool,
    },
    Screenshot(PathBuf),
    Saved(PathBuf, Edits),
    NotSaved(Error),
    /// The files could not be read again, and the scene is as it was.
    NotChanged(Error),
    Failed(Error),
    /// The scene did not open, and the worker has ended.
    Ended(Error),
}

/// What the files say of one prim.
pub struct Inspection {
    pub path: Path,
    pub prim: Option<AuthoredPrim>,
    pub arcs: Vec<PrimArc>,
    /// Those of its materials.
    pub shaders: Vec<(Path, AuthoredPrim)>,
}

/// How things stand after a frame.
#[derive(Clone, Default)]
pub struct Report {
    /// How many commands it follows.
    pub commands: u64,
    pub time: f64,
    /// The last time that all simulations have reached, and how far they have to go to `time`.
    pub reached: Option<f64>,
    pub frames_to_simulate: u64,
    pub is_compiling: bool,
    pub cameras: Vec<Path>,
    /// The scene's camera that the picture is taken with, unless the free one is.
    pub camera: Option<(Path, Camera)>,
    pub warnings: Arc<[Warning]>,
    /// Of the last frame that did any work.
    pub stats: Stats,
    pub timings: Vec<Timing>,
    pub device: String,
    pub heap_bytes: u64,
    pub device_bytes: u64,
}

/// A picture in sRGB, with four bytes to a pixel.
pub struct Pixels {
    pub size: [u32; 2],
    pub color: Vec<u8>,
}
