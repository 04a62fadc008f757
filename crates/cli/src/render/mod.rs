//! `primrow render`.

mod animation;
mod burn_in;
mod darkness;
mod files;
mod movie;
mod parallel;
mod pattern;
mod sequence;
pub mod still;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use primrow::author::{Frames, Outputs};
use primrow::render::{Renderer, Settings, ToneMap, View};
use primrow::scene::Path;
use primrow::scene::schema::globals;
use primrow::{SceneFile, Shot};

use self::animation::Plan;
use self::files::Files;
use self::pattern::Pattern;
use self::sequence::Sequence;
use crate::flags::{SceneFlags, TextureFlags};
use crate::parse;
use crate::session::Session;
use crate::terminal::{note, progress_bar};

/// Renders without a window
#[derive(Args)]
#[command(after_help = "\
Examples:
  primrow render scene.usdz
  primrow render scene.usdc --time 12 --camera /Shot/Camera --size 1920x1080 -o still.png
  primrow render scene.usdc --frames 1:48 -o frames/f.####.png --depth frames/z.####.pfm
  primrow render scene.usdc --frames 1:48:2 --size 480x480 -o spin.gif
  primrow render scene.usdc --turntable 120 --burn-in -o turn.mp4")]
pub struct Render {
    /// A USD, Alembic, glTF, .mtlx, .hair, .tfx or OBJ file
    file: PathBuf,
    /// A .png, a .gif, an .exr of linear light, or an .mp4 through ffmpeg. Runs of # become the
    /// frame number; with none, frames make one animation [default: FILE.png, or FILE.####.png]
    #[arg(short, long, value_name = "OUT.png", value_parser = Pattern::parser(&["png", "apng", "gif", "exr", "mp4"]))]
    output: Option<Pattern>,
    /// The time code [default: the scene's start]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse::finite)]
    time: Option<f64>,
    /// A range of time codes; both ends count
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true, conflicts_with = "time")]
    frames: Option<Frames>,
    /// Frames 1 to N of one orbit round the scene, as it is at --time
    #[arg(long, value_name = "N", conflicts_with = "frames", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    turntable: Option<u32>,
    /// Draws a name and the frame number along the bottom of each picture [default: FILE's name]
    #[arg(long, value_name = "NAME", require_equals = true)]
    burn_in: Option<Option<String>>,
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
        let color = self.output.clone().unwrap_or_else(|| self.default_output());
        self.check_format(&color)?;

        let first = self.frames.map(|frames| frames.time(0)).or(self.time);
        let mut session = Session::open(&self.file, &self.scene, first)?;
        let timeline = session.file.timeline();
        let (frames, seconds) = match (self.turntable, self.frames) {
            (Some(count), _) => (Frames::new(1.0..=count.into(), 1.0)?, 1.0 / rate(&session.file)),
            (None, Some(frames)) => (frames, frames.step().abs() / timeline.rate),
            (None, None) => (Frames::one(first.unwrap_or(timeline.start)), 1.0 / timeline.rate),
        };

        let mut settings = self.picture.settings(&session.file);
        settings.linear = color.is("exr");
        settings.ids = self.depth.is_some() || self.ids.is_some();
        let file_name = || self.file.file_name().unwrap_or_default().to_string_lossy().into();
        let files = Files {
            color,
            depth: self.depth,
            ids: self.ids,
            burn_in: self.burn_in.map(|name| name.unwrap_or_else(file_name)),
            plan: Plan { size: settings.size, count: frames.count(), seconds },
        };
        let outputs = Outputs::protecting(session.file.files());
        files.check(&outputs, frames)?;
        session.runtime.add_stage(Renderer::new(settings))?;

        let mut shot = Shot::default();
        shot.blur_samples = self.picture.blur_samples;
        shot.turntable = self.turntable.map(|_| 0.0);
        let progress = progress_bar(frames.count());
        let mut sequence = Sequence::new(&mut session, frames, shot, &progress);
        files.write(&outputs, &mut sequence, &progress)?;
        sequence.finish()
    }

    fn default_output(&self) -> Pattern {
        let is_range = self.frames.is_some() || self.turntable.is_some();
        let suffix = if is_range { ".####.png" } else { ".png" };
        Pattern::after(&self.file.file_stem().unwrap_or_default().to_string_lossy(), suffix)
    }

    /// Refuses what the format of `color` can't hold, before the scene is read.
    fn check_format(&self, color: &Pattern) -> Result<()> {
        if color.is("exr") && self.picture.tone_map != ToneMapName::None {
            bail!("an .exr holds linear light: leave out --tone-map, or write a .png");
        }
        if color.is("exr") && self.burn_in.is_some() {
            bail!("an .exr holds the scene's light alone: leave out --burn-in, or write a .png");
        }
        if !color.is("mp4") {
            return Ok(());
        }
        if color.is_numbered() {
            bail!("an .mp4 holds all the frames: take the # out of its name");
        }
        if self.picture.transparent {
            bail!("an .mp4 has no alpha: leave out --transparent, or write a .png");
        }
        movie::find_ffmpeg()
    }
}

/// The size that the scene's render settings ask for, if a picture can have it.
fn resolution(file: &SceneFile) -> Option<[u32; 2]> {
    let warn = |error: &_| note(format_args!("warning: /: {error}"));
    Shot::resolution(file).inspect_err(warn).unwrap_or_default()
}

/// The frames a second at which the scene is meant to be played.
fn rate(file: &SceneFile) -> f64 {
    let root = file.index().view().prim(Path::ROOT).map(|root| root.data.clone());
    root.and_then(|root| root.get(globals::FRAMES_PER_SECOND)).unwrap_or(24.0)
}
