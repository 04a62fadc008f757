//! The window of `primrow view`. It uses nothing but primrow's public API.
//!
//! ```no_run
//! let options = primrow_viewer::Options::new(|_file, _picture| Err("no screenshots".into()));
//! primrow_viewer::run("scene.usdz".as_ref(), options)?;
//! # Ok::<(), primrow_viewer::Error>(())
//! ```

mod app;
mod browser;
mod display;
mod document;
mod outline;
mod overlay;
mod painter;
mod panels;
mod playback;
mod proxies;
mod recent;
mod screen;
mod survey;
#[cfg(test)]
mod tests;
mod watcher;
mod worker;
mod workspace;

use std::path::{Path as FilePath, PathBuf};

use primrow::gpu::{DeviceOptions, InstanceOptions};
use primrow::render::Picture;
use primrow::scene::Path;
use primrow::{OpenOptions, Setup};
use winit::event_loop::EventLoop;

/// Writes a screenshot as a PNG file of the given name, or says why it can't.
pub type SavePicture = fn(&FilePath, &Picture) -> Result<(), String>;

/// How the viewer starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The time and the variants of the first file.
    pub open: OpenOptions,
    /// The first file's camera to look through.
    pub camera: Option<Path>,
    /// Whether every strand is drawn, however small its groom is in the picture.
    pub all_strands: bool,
    /// The device memory for textures, as in [`Settings`](primrow::render::Settings).
    pub texture_budget: Option<u64>,
    /// How each file's runtime is wired.
    pub setup: Setup,
    /// The device's index, or a part of its name.
    pub device: Option<String>,
    /// Whether Vulkan's validation layers run. Anything they say is an error on closing.
    pub validate: bool,
    /// The text file that lists the recent scenes. With none, they are forgotten on closing.
    pub recent_files: Option<PathBuf>,
    /// What saves screenshots.
    pub save_picture: SavePicture,
}

impl Options {
    /// The defaults.
    pub fn new(save_picture: SavePicture) -> Self {
        Self {
            open: OpenOptions::default(),
            camera: None,
            all_strands: false,
            texture_budget: None,
            setup: Setup::default(),
            device: None,
            validate: false,
            recent_files: None,
            save_picture,
        }
    }

    fn vulkan(&self) -> (InstanceOptions, DeviceOptions) {
        let mut instance = InstanceOptions::default();
        let mut device = DeviceOptions::default();
        instance.validation = self.validate;
        device.adapter.clone_from(&self.device);
        (instance, device)
    }
}

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the viewer ended. What fails once a scene shows is said in the window instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no display, or it refused a window.
    #[error("cannot open a window: {0}; `primrow render` draws to a file without one")]
    NoWindow(String),
    /// The file did not open.
    #[error(transparent)]
    Open(#[from] primrow::OpenError),
    /// The scene lacks the camera that was asked for.
    #[error("there is no camera {0} in the scene: leave it out, and choose one in the Camera menu")]
    NoCamera(Path),
    /// A frame failed.
    #[error(transparent)]
    Frame(#[from] primrow::runtime::Error),
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] primrow::gpu::Error),
    /// A screenshot could not be written.
    #[error("{0}")]
    Screenshot(String),
    /// The edits could not be written.
    #[error(transparent)]
    Save(#[from] primrow::author::Error),
    /// The scene is of a format that no layer can lie over.
    #[error("edits are saved as a layer over a USD scene, which {} is not", .0.display())]
    NoLayer(PathBuf),
    /// The system would not watch the scene's files.
    #[error("saves won't be noticed ({0}); Ctrl+R reloads")]
    Unwatched(String),
    /// The validation layers said this.
    #[error("validation failed: {}", .0.join("; "))]
    Validation(Vec<String>),
}

/// Shows `file` until the window is closed. Call it once, on the main thread.
pub fn run(file: &FilePath, options: Options) -> Result<()> {
    start(Some(file.into()), options)
}

/// As [`run`], with an empty window in which the user opens a file.
pub fn run_empty(options: Options) -> Result<()> {
    start(None, options)
}

fn start(file: Option<PathBuf>, options: Options) -> Result<()> {
    let no_display = |_| Error::NoWindow("there is no display".into());
    let events = EventLoop::with_user_event().build().map_err(no_display)?;
    let mut app = app::App::new(file, options, events.create_proxy());
    events.run_app(&mut app).map_err(|error| Error::NoWindow(error.to_string()))?;
    app.finish()
}
