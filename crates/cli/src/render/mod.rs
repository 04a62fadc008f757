//! `primrow render`.

mod animation;
mod frames;
mod reel;
pub mod still;

use std::io::{self, Write};
use std::path::{Path as FilePath, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use primrow::render::{Camera, Picture, Renderer, Rendering, Settings, View};
use primrow::scene::Path;

pub use self::frames::Frames;
use self::frames::Pattern;
use self::reel::Reel;
use crate::output::Outputs;
use crate::session::{self, SceneFlags, Session};
use crate::terminal::plain;

/// The most pixels along a side of a picture, which every desktop device can draw.
const MAX_SIDE: u32 = 16_384;

/// How many frames of a sequence are looked at, so that the camera takes in all of its motion.
const FRAMING_SAMPLES: u32 = 9;

/// Renders without a window
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow render scene.usdz
  primrow render scene.usdc --time 12 --camera /Shot/Camera --size 1920x1080 -o still.png
  primrow render scene.usdc --frames 1:48 -o frames/f.####.png --depth frames/z.####.pfm
  primrow render scene.usdc --frames 1:48:2 --size 480x480 -o turn.gif")]
pub struct Render {
    /// A USD, .hair, .tfx or OBJ file
    file: PathBuf,
    /// A .png or .gif. Runs of # become the frame number; with none, frames make one animation
    /// [default: FILE.png, or FILE.####.png]
    #[arg(short, long, value_name = "OUT.png", value_parser = Pattern::parser(&["png", "apng", "gif"]))]
    output: Option<Pattern>,
    /// The time code [default: the scene's start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = session::time)]
    time: Option<f64>,
    /// A range of time codes; both ends count
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true, conflicts_with = "time")]
    frames: Option<Frames>,
    /// Also writes each pixel's depth: in scene units to a .pfm, or as 16-bit grey to a .png
    #[arg(long, value_name = "OUT.pfm", value_parser = Pattern::parser(&["pfm", "png"]))]
    depth: Option<Pattern>,
    /// Also writes each pixel's prim, as a colour that the file's legend names
    #[arg(long, value_name = "OUT.png", value_parser = Pattern::parser(&["png"]))]
    ids: Option<Pattern>,
    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Picture")]
struct PictureFlags {
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// A camera of the scene [default: its first, or else a view of everything]
    #[arg(long, value_name = "PATH")]
    camera: Option<String>,
    /// Leaves the background transparent
    #[arg(long)]
    transparent: bool,
    /// Shows weight maps as colours, from blue at 0 to red at 1
    #[arg(long)]
    show_weights: bool,
    /// Samples of meshes in each pixel, as far as the device has them; 4 is the least
    #[arg(long, value_name = "N", default_value = "4", value_parser = clap::value_parser!(u32).range(4..=16))]
    samples: u32,
    /// Turns off all shadows
    #[arg(long)]
    no_shadows: bool,
    /// Draws every strand, however small its groom is in the picture
    #[arg(long)]
    all_strands: bool,
    /// Uses the default lights, which follow the camera, instead of the scene's
    #[arg(long)]
    default_lights: bool,
    #[command(flatten)]
    textures: TextureFlags,
}

#[derive(Args)]
pub struct TextureFlags {
    /// The device memory for textures, in units of 2^20 bytes. Past it they are compressed, and
    /// then made smaller [default: half of the device's]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    texture_budget: Option<u32>,
}

impl TextureFlags {
    /// In bytes.
    pub fn budget(&self) -> Option<u64> {
        self.texture_budget.map(|mebibytes| u64::from(mebibytes) << 20)
    }
}

impl PictureFlags {
    fn settings(&self) -> Settings {
        let mut settings = Settings::new(self.size);
        settings.view = self.camera.as_deref().map_or(View::Auto, |path| View::Prim(path.into()));
        settings.background.take_if(|_| self.transparent);
        settings.show_weights = self.show_weights;
        settings.samples = self.samples;
        settings.shadows = !self.no_shadows;
        settings.all_strands = self.all_strands;
        settings.scene_lights = !self.default_lights;
        settings.texture_budget = self.textures.budget();
        settings
    }
}

impl Render {
    pub fn run(self) -> Result<()> {
        let first = self.frames.map(|frames| frames.time(0)).or(self.time);
        let mut session = Session::open(&self.file, &self.scene, first)?;
        let timeline = session.file.timeline();
        let frames = self.frames.unwrap_or(Frames::one(first.unwrap_or(timeline.start)));
        let color = self.output.clone().unwrap_or_else(|| self.default_output());
        let outputs = Outputs::sparing(session.file.files());
        self.check_outputs(&outputs, &color, frames)?;

        let mut settings = self.picture.settings();
        settings.ids = self.depth.is_some() || self.ids.is_some();
        session.runtime.add_stage(Renderer::new(settings))?;
        choose_camera(&mut session, frames)?;

        let progress = progress_bar(frames.count());
        let mut palette = still::Palette::default();
        let mut pictures = Reel::new(&mut session, frames, &progress).map(|shot| {
            let (time, picture) = shot?;
            self.write_layers(&outputs, time, &picture, &mut palette, &progress)?;
            Ok((time, picture))
        });

        if frames.count() > 1 && !color.is_numbered() {
            let file = color.at(0.0);
            let seconds = frames.step().abs() / timeline.rate;
            let plan = animation::Plan { size: self.picture.size, count: frames.count(), seconds };
            let pictures = pictures.map(|shot: Result<_>| Ok(shot?.1));
            outputs.write(&file, |out| match color.is("gif") {
                true => plan.write_gif(out, pictures),
                false => plan.write_png(out, pictures),
            })?;
            return announce(&file, &progress);
        }
        pictures.try_for_each(|shot: Result<_>| {
            let (time, picture) = shot?;
            let plan = animation::Plan { size: picture.size, count: 1, seconds: 0.0 };
            outputs.write(&color.at(time), |out| match color.is("gif") {
                true => plan.write_gif(out, [Ok(picture)]),
                false => still::write_color(out, &picture, frames.count() > 1),
            })?;
            announce(&color.at(time), &progress)
        })
    }

    fn default_output(&self) -> Pattern {
        let suffix = if self.frames.is_some() { ".####.png" } else { ".png" };
        Pattern::after(&self.file.file_stem().unwrap_or_default().to_string_lossy(), suffix)
    }

    fn check_outputs(&self, outputs: &Outputs, color: &Pattern, frames: Frames) -> Result<()> {
        let layers = || self.depth.iter().chain(&self.ids);
        if let Some(layer) = layers().find(|layer| frames.count() > 1 && !layer.is_numbered()) {
            bail!("{} would hold one frame only: put # in its name", layer.at(0.0).display());
        }
        outputs.check([color].into_iter().chain(layers()).flat_map(|pattern| {
            // An animation is one file for all frames.
            let files = if pattern.is_numbered() { frames.count() } else { 1 };
            (0..files).map(move |index| pattern.at(frames.time(index)))
        }))
    }

    fn write_layers(
        &self,
        outputs: &Outputs,
        time: f64,
        picture: &Picture,
        palette: &mut still::Palette,
        progress: &ProgressBar,
    ) -> Result<()> {
        let (Some(ids), size) = (&picture.ids, picture.size) else { return Ok(()) };
        if let Some(pattern) = &self.depth {
            outputs.write(&pattern.at(time), |out| match pattern.is("pfm") {
                true => still::write_exact_depth(out, size, &ids.depths),
                false => still::write_grey_depth(out, size, &ids.depths),
            })?;
            announce(&pattern.at(time), progress)?;
        }
        if let Some(pattern) = &self.ids {
            outputs.write(&pattern.at(time), |out| palette.write_ids(out, size, &ids.paths))?;
            announce(&pattern.at(time), progress)?;
        }
        Ok(())
    }
}

/// Checks the camera that was asked for. With none in the scene, frames all of its motion.
fn choose_camera(session: &mut Session, frames: Frames) -> Result<()> {
    let Session { file, runtime, submitter, .. } = session;
    let mut extent = runtime.extent(submitter, &[Path::ROOT])?;
    let renderer = runtime.stage::<Renderer>().expect("it was added");
    let cameras = renderer.cameras();
    let up = renderer.up();

    match renderer.settings.view {
        View::Prim(path) if !cameras.contains(&path) => {
            let warnings = runtime.bridge().warnings().list();
            let names: Vec<_> = cameras.iter().take(10).map(Path::to_string).collect();
            match warnings.iter().find(|warning| warning.path == path) {
                Some(warning) => bail!("{warning}"),
                None if names.is_empty() => bail!("there is no camera {path}: the scene has none"),
                None => bail!("there is no camera {path}: choose from {}", names.join(", ")),
            }
        }
        _ if !cameras.is_empty() => return Ok(()),
        _ => {}
    }

    for time in frames.spread(FRAMING_SAMPLES).skip(1) {
        file.set_time(time);
        let more = runtime.extent(submitter, &[Path::ROOT])?;
        extent = extent.into_iter().chain(more).reduce(|one, other| one.union(other));
    }
    let settings = runtime.render_settings()?;
    if let Some(extent) = extent {
        settings.view = View::Free(Camera::framing(extent, up, settings.aspect()));
    }
    Ok(())
}

/// A bar on standard error, if that is a terminal and there are several frames.
pub fn progress_bar(frames: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left");
    let bar = if frames > 1 { ProgressBar::new(frames.into()) } else { ProgressBar::hidden() };
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

/// Names a finished file on standard output. Rendering goes on when nobody reads that any more.
fn announce(file: &FilePath, progress: &ProgressBar) -> Result<()> {
    match progress.suspend(|| writeln!(io::stdout(), "{}", plain(file.display()))) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Parses the size of a picture.
pub fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or_else(|| format!("write it as 1920x1080, with each side from 1 to {MAX_SIDE}"))
}
