//! `primrow view`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use primrow::author::Outputs;
use primrow::render::Picture;
use primrow_viewer::Options;

use crate::flags::{SceneFlags, TextureFlags};
use crate::parse;
use crate::render::still::write_color;

/// Opens the interactive viewer
#[derive(clap::Args)]
#[command(after_help = "\
Drag to orbit, drag with the middle button to pan, and scroll to zoom. Click to select, F to frame
the selection, W for a wireframe, Space to play, and Ctrl+S to save your edits as a layer. The scene
reloads whenever one of its files is saved.

Examples:
  primrow view scene.usdz
  primrow view shot.usdc --camera /Shot/Camera --time 1001")]
pub struct View {
    /// A USD, Alembic, glTF, .mtlx, .hair, .tfx or OBJ file [default: an empty window]
    file: Option<PathBuf>,
    /// The time code to start at [default: the scene's start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse::finite)]
    time: Option<f64>,
    /// A camera of the scene [default: its first, or else a view of everything]
    #[arg(long, value_name = "PATH")]
    camera: Option<String>,
    /// Draws every strand, however small its groom is in the picture
    #[arg(long)]
    all_strands: bool,
    #[command(flatten)]
    textures: TextureFlags,
    /// Runs under Vulkan's validation layers, and fails on closing if they said anything
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    scene: SceneFlags,
}

impl View {
    pub fn run(self) -> Result<()> {
        let mut options = Options::new(save_picture);
        options.open = self.scene.open_options(self.time);
        options.setup = self.scene.setup();
        options.camera = self.camera.as_deref().map(Into::into);
        options.all_strands = self.all_strands;
        options.texture_budget = self.textures.budget();
        options.device = self.scene.device.device;
        options.validate = self.validate;
        options.recent_files = state_folder().map(|folder| folder.join("primrow/recent.txt"));
        Ok(match &self.file {
            Some(file) => primrow_viewer::run(file, options),
            None => primrow_viewer::run_empty(options),
        }?)
    }
}

/// Where this system has programs keep what they remember between runs.
fn state_folder() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let at_home = |folder| Some(std::env::home_dir()?.join(folder));
    if cfg!(windows) {
        named("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        at_home("Library/Application Support")
    } else {
        named("XDG_STATE_HOME").or_else(|| at_home(".local/state"))
    }
}

fn save_picture(file: &Path, picture: &Picture) -> Result<(), String> {
    // The viewer may have opened other scenes since, so it is given no file to replace.
    Outputs::replacing_nothing()
        .write(file, |out| write_color(out, picture, false))
        .map_err(|error| error.to_string())
}
