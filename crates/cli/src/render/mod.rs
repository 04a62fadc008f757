//! `primrow render`.

mod animation;
mod darkness;
mod pattern;
mod sequence;
pub mod still;

use std::io::{self, Write};
use std::path::{Path as FilePath, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use primrow::SceneFile;
use primrow::author::{Frames, Outputs};
use primrow::render::{Camera, Picture, Renderer, Rendering, Settings, ToneMap, View};
use primrow::scene::Path;
use primrow::scene::schema::globals;

use self::pattern::Pattern;
use self::sequence::Sequence;
use crate::flags::{SceneFlags, TextureFlags};
use crate::parse;
use crate::session::Session;
use crate::terminal::{note, plain, progress_bar};

/// How many frames of a sequence are looked at, so that the camera takes in all of its motion.
const FRAMING_SAMPLES: u32 = 9;

/// Renders without a window
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow render scene.usdz
  primrow render scene.usdc --time 12 --camera /Shot/Camera --size 1920x1080 -o still.png
  primrow render scene.usdc --frames 1:48 -o frames/f.####.png --depth frames/z.####.pfm
  primrow render scene.usdc --frames 1:48:2 --size 480x480 -o spin.gif")]
pub struct Render {
    /// A USD, Alembic, glTF, .mtlx, .hair, .tfx or OBJ file
    file: PathBuf,
    /// A .png, a .gif, or an .exr of linear light. Runs of # become the frame number; with none,
    /// frames make one animation [default: FILE.png, or FILE.####.png]
    #[arg(short, long, value_name = "OUT.png", value_parser = Pattern::parser(&["png", "apng", "gif", "exr"]))]
    output: Option<Pattern>,
    /// The time code [default: the scene's start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse::finite)]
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
    /// Width and height, in pixels [default: the render settings' resolution, or else 1280x720]
    #[arg(long, value_name = "WxH", value_parser = parse::size)]
    size: Option<[u32; 2]>,
    /// A camera of the scene [default: the render settings', its first, or a view of everything]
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
    /// Stops to add to the camera's exposure
    #[arg(long, value_name = "STOPS", default_value = "0", allow_hyphen_values = true, value_parser = parse::finite)]
    exposure: f64,
    /// How bright light is fitted to the display
    #[arg(long, value_name = "NAME", default_value = "none")]
    tone_map: ToneMapName,
    /// The frames that make a picture with depth of field or motion blur; 1 turns both off
    #[arg(long, value_name = "N", default_value = "16", value_parser = clap::value_parser!(u32).range(1..=4096))]
    blur_samples: u32,
    #[command(flatten)]
    textures: TextureFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ToneMapName {
    None,
    Agx,
    #[value(alias = "neutral")]
    PbrNeutral,
}

impl PictureFlags {
    fn settings(&self, file: &SceneFile) -> Settings {
        let mut settings = Settings::default();
        settings.size = self.size.or_else(|| resolution(file)).unwrap_or(settings.size);
        settings.exposure = self.exposure;
        settings.tone_map = match self.tone_map {
            ToneMapName::None => ToneMap::None,
            ToneMapName::Agx => ToneMap::Agx,
            ToneMapName::PbrNeutral => ToneMap::PbrNeutral,
        };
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
        let outputs = Outputs::protecting(session.file.files());
        self.check_outputs(&outputs, &color, frames)?;

        let mut settings = self.picture.settings(&session.file);
        let size = settings.size;
        settings.linear = color.is("exr");
        settings.ids = self.depth.is_some() || self.ids.is_some();
        session.runtime.add_stage(Renderer::new(settings))?;
        choose_camera(&mut session, frames)?;

        let progress = progress_bar(frames.count());
        let mut palette = still::Palette::default();
        let mut sequence =
            Sequence::new(&mut session, frames, self.picture.blur_samples, &progress);
        let mut pictures = sequence.by_ref().map(|frame| {
            let (time, picture) = frame?;
            self.write_aovs(&outputs, time, &picture, &mut palette, &progress)?;
            Ok((time, picture))
        });

        if frames.count() > 1 && !color.is_numbered() {
            let file = color.at(0.0);
            let seconds = frames.step().abs() / timeline.rate;
            let plan = animation::Plan { size, count: frames.count(), seconds };
            let pictures = pictures.map(|frame: Result<_>| Ok(frame?.1));
            outputs.write(&file, |out| match color.is("gif") {
                true => plan.write_gif(out, pictures),
                false => plan.write_png(out, pictures),
            })?;
            announce(&file, &progress)?;
            return sequence.finish();
        }
        pictures.try_for_each(|frame: Result<_>| {
            let (time, picture) = frame?;
            let plan = animation::Plan { size: picture.size, count: 1, seconds: 0.0 };
            outputs.write(&color.at(time), |out| match color.is("gif") {
                true => plan.write_gif(out, [Ok(picture)]),
                false if color.is("exr") => still::write_linear(out, &picture),
                false => still::write_color(out, &picture, frames.count() > 1),
            })?;
            announce(&color.at(time), &progress)
        })?;
        sequence.finish()
    }

    fn default_output(&self) -> Pattern {
        let suffix = if self.frames.is_some() { ".####.png" } else { ".png" };
        Pattern::after(&self.file.file_stem().unwrap_or_default().to_string_lossy(), suffix)
    }

    fn check_outputs(&self, outputs: &Outputs, color: &Pattern, frames: Frames) -> Result<()> {
        let aovs = || self.depth.iter().chain(&self.ids);
        let mut stills = aovs().chain(color.is("exr").then_some(color));
        if let Some(still) = stills.find(|still| frames.count() > 1 && !still.is_numbered()) {
            bail!("{} would hold one frame only: put # in its name", still.at(0.0).display());
        }
        if color.is("exr") && self.picture.tone_map != ToneMapName::None {
            bail!("an .exr holds linear light: leave out --tone-map, or write a .png");
        }
        let names = [color].into_iter().chain(aovs()).flat_map(|pattern| {
            // An animation is one file for all frames.
            let files = if pattern.is_numbered() { frames.count() } else { 1 };
            (0..files).map(move |index| pattern.at(frames.time(index)))
        });
        Ok(outputs.check(names)?)
    }

    /// Writes the depth and the prim ids, where they were asked for.
    fn write_aovs(
        &self,
        outputs: &Outputs,
        time: f64,
        picture: &Picture,
        palette: &mut still::Palette,
        progress: &ProgressBar,
    ) -> Result<()> {
        let Some(ids) = &picture.ids else { return Ok(()) };
        let size = picture.size;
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

/// The size that the scene's render settings ask for, if a picture can have it.
fn resolution(file: &SceneFile) -> Option<[u32; 2]> {
    let size = file.index().view().prim(Path::ROOT)?.data.get(globals::RESOLUTION)?;
    let sides = size.as_uvec2().to_array();
    let is_usable = sides.iter().all(|side| (1..=parse::MAX_SIDE).contains(side));
    if !is_usable {
        note(format_args!(
            "warning: /: the render settings' resolution {}x{} is ignored; each side must be from 1 to {}",
            size.x,
            size.y,
            parse::MAX_SIDE,
        ));
    }
    is_usable.then_some(sides)
}

/// Checks the camera that was asked for. With none in the scene, frames all of its motion.
fn choose_camera(session: &mut Session, frames: Frames) -> Result<()> {
    let measure = |session: &mut Session| {
        session.seek(|runtime, submitter| runtime.extent(submitter, &[Path::ROOT]))
    };
    let mut extent = measure(session)?;
    let runtime = &session.runtime;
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

    for time in spread(frames, FRAMING_SAMPLES).skip(1) {
        session.file.set_time(time);
        let more = measure(session)?;
        extent = extent.into_iter().chain(more).reduce(|one, other| one.union(other));
    }
    let settings = session.runtime.render_settings()?;
    if let Some(extent) = extent {
        settings.view = View::Free(Camera::framing(extent, up, settings.aspect()));
    }
    Ok(())
}

/// At most `most` of the times, evenly spread from the first to the last.
fn spread(frames: Frames, most: u32) -> impl Iterator<Item = f64> {
    let last = frames.count() - 1;
    let intervals = last.min(most - 1);
    (0..=intervals).map(move |index| frames.time(index * last / intervals.max(1)))
}

/// Names a finished file on standard output. Rendering goes on when nobody reads that any more.
fn announce(file: &FilePath, progress: &ProgressBar) -> Result<()> {
    match progress.suspend(|| writeln!(io::stdout(), "{}", plain(file.display()))) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
