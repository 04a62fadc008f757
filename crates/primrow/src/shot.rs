//! Finished pictures of a scene.

use std::ops::{ControlFlow, RangeInclusive};

use glam::{DAffine3, DVec3};
use primrow_bridge::Warning;
use primrow_deform::{Deform, seek};
use primrow_gpu::Submitter;
use primrow_render::{Camera, Capture, Extent, Renderer, Rendering, View};
use primrow_runtime::Runtime;
use primrow_scene::Path;
use primrow_scene::schema::globals;

use crate::SceneFile;

/// How many times are looked at, so that a view takes in all of a scene's motion.
const FRAMING_SAMPLES: u32 = 9;

/// How many sides of a scene are looked at, so that none is cut off in a turntable. What lies
/// between two of them reaches 0.1% further, which is well within the margin.
const ORBIT_SAMPLES: u32 = 72;

/// The time codes from one picture to the next past which simulations go there in pieces.
const LONG_STEP: f64 = 32.0;

/// The most cameras that a message lists.
const MAX_LISTED: usize = 10;

/// Takes the pictures that `primrow render` writes, with a runtime's [`Renderer`] and its settings.
///
/// Beyond a plain [capture](Rendering::capture), simulations reach a distant time in pieces, the
/// camera blurs, and a camera that is missing is an error. A scene with no camera is framed through
/// its whole range of time, so that a picture doesn't depend on which others are taken.
///
/// A shot remembers the scene's cameras and bounds. After any change but of time, make a new one.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use primrow::render::Settings;
/// use primrow::scene::schema::types;
/// use primrow::{Device, Prim, Renderer, RetainedScene, SceneFile, Setup, Shot, Submitter};
///
/// let scene = RetainedScene::new();
/// scene.edit(|edit| edit.add("/Box", Prim::new(types::CUBE)));
/// let file = SceneFile::from(scene);
/// let device = Device::open(None)?;
/// let mut submitter = Submitter::new(&device)?;
/// let mut runtime = Setup::default().runtime(file.index(), &device)?;
/// runtime.add_stage(Renderer::new(Settings::new([32, 32])))?;
///
/// let mut shot = Shot::default();
/// shot.turntable = Some(90.0);
/// let go_on = &mut |_| ControlFlow::Continue(());
/// let picture = shot.capture(&file, &mut runtime, &mut submitter, go_on)?.wait(&submitter)?;
/// assert_eq!(picture.size, [32, 32]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// The frames that make a picture with depth of field or motion blur: at first 16.
    pub blur_samples: u32,
    /// Degrees of an orbit round the scene as it is now, counter-clockwise from above. A camera that
    /// the settings name is swung round; otherwise the scene is framed.
    pub turntable: Option<f64>,
    /// The time and the view of the last picture.
    last: Option<(f64, View)>,
    /// The box around the scene at one time.
    pose: Option<(f64, Option<Extent>)>,
    /// The box around it at all times, once that is measured.
    motion: Option<Option<Extent>>,
}

/// Why no picture was taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShotError {
    /// A frame failed.
    #[error(transparent)]
    Frame(#[from] primrow_runtime::Error),
    /// The view names a prim that is no camera.
    #[error("there is no camera {path}: {}", choices(cameras))]
    #[non_exhaustive]
    NoCamera {
        /// The path that was asked for.
        path: Path,
        /// The scene's cameras.
        cameras: Vec<Path>,
    },
    /// The view names a prim with which something is wrong.
    #[error("{0}")]
    BadCamera(Warning),
    /// The scene's render settings ask for a size that no picture can have.
    #[error(
        "the render settings' resolution {}x{} is ignored; each side must be from 1 to {}",
        .0[0], .0[1], Shot::MAX_SIDE
    )]
    Resolution([f32; 2]),
    /// The caller asked to stop.
    #[error("the picture was cancelled")]
    Cancelled,
}

impl From<primrow_gpu::Error> for ShotError {
    fn from(error: primrow_gpu::Error) -> Self {
        Self::Frame(error.into())
    }
}

type Result<T, E = ShotError> = std::result::Result<T, E>;

impl Default for Shot {
    fn default() -> Self {
        Self { blur_samples: 16, turntable: None, last: None, pose: None, motion: None }
    }
}

impl Shot {
    /// The most pixels along a side of a picture, which every desktop device can draw.
    pub const MAX_SIDE: u32 = 16_384;

    /// The size that the scene's render settings ask for, if they do.
    pub fn resolution(file: &SceneFile) -> Result<Option<[u32; 2]>> {
        let root = file.index().view().prim(Path::ROOT).map(|root| root.data.clone());
        let Some(size) = root.and_then(|root| root.get(globals::RESOLUTION)) else {
            return Ok(None);
        };
        let sides = size.as_uvec2().to_array();
        match sides.iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            true => Ok(Some(sides)),
            false => Err(ShotError::Resolution(size.into())),
        }
    }

    /// Draws `file`, which `runtime` observes, at its current time, and starts bringing that back.
    ///
    /// While simulations are on their way there, `progress` is told the frames that they have left.
    /// `Break` ends the work with [`ShotError::Cancelled`].
    pub fn capture(
        &mut self,
        file: &SceneFile,
        runtime: &mut Runtime,
        submitter: &mut Submitter,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Capture> {
        let time = file.timeline().time;
        let view = runtime.render_settings()?.view;
        let mut last = self.last.take().filter(|&(_, known)| known == view).map(|(time, _)| time);
        if last.is_none() {
            unsimulated_extent(runtime, submitter)?;
            check_camera(runtime, view)?;
        }

        let has_no_camera = renderer(runtime).chosen_camera().is_none();
        if has_no_camera && self.turntable.is_none() && self.motion.is_none() {
            let motion = extent_of_motion(file, runtime, submitter);
            file.set_time(time);
            self.motion = Some(motion?);
            last = None;
        }

        // A scene that was empty at each of those times is framed as it is in each picture.
        let frames_pose = self.turntable.is_some() || (has_no_camera && self.motion == Some(None));
        let lacks_pose = frames_pose && self.pose.is_none_or(|(known, _)| known != time);
        // A blurred picture is several frames, so simulations go the long way before it.
        if lacks_pose || last.is_none_or(|last| (time - last).abs() > LONG_STEP) {
            let waiting = |left| progress(left).continue_value().ok_or(ShotError::Cancelled);
            self.pose = Some((time, seek(runtime, submitter, extent, waiting)?));
        }

        let camera = self.own_camera(renderer(runtime));
        runtime.render_settings()?.view = camera.map_or(view, View::Free);
        let mut set_time = |offset| file.set_time(time + offset);
        let capture = runtime.capture_blurred(submitter, self.blur_samples, &mut set_time);
        runtime.render_settings()?.view = view;
        self.last = Some((time, view));
        Ok(capture?)
    }

    /// The camera that stands in for that of the settings.
    fn own_camera(&self, renderer: &Renderer) -> Option<Camera> {
        let pose = self.pose.and_then(|(_, extent)| extent);
        let chosen = renderer.chosen_camera();
        let up = renderer.up();
        let aspect = renderer.settings.aspect();
        let Some(degrees) = self.turntable else {
            let extent = self.motion.flatten().or(pose).filter(|_| chosen.is_none());
            return extent.map(|extent| Camera::framing(extent, up, aspect));
        };

        let extent = pose?;
        let first = chosen.filter(|_| renderer.settings.view != View::Auto).unwrap_or_else(|| {
            let mut camera = framing_all_sides(extent, up, aspect);
            // The scene's lights were set for its own camera.
            camera.exposure = chosen.map_or(0.0, |it| it.exposure);
            camera
        });
        Some(orbited(first, extent.center(), up, degrees))
    }
}

fn renderer(runtime: &Runtime) -> &Renderer {
    runtime.stage().expect("its settings were read")
}

fn check_camera(runtime: &Runtime, view: View) -> Result<()> {
    let cameras = renderer(runtime).cameras();
    match view {
        View::Prim(path) if !cameras.contains(&path) => {
            let warning = runtime.bridge().warnings().list().into_iter().find(|it| it.path == path);
            let missing = || ShotError::NoCamera { path, cameras: cameras.to_vec() };
            Err(warning.map_or_else(missing, ShotError::BadCamera))
        }
        _ => Ok(()),
    }
}

fn choices(cameras: &[Path]) -> String {
    match Vec::from_iter(cameras.iter().take(MAX_LISTED).map(Path::to_string)) {
        names if names.is_empty() => "the scene has none".into(),
        names => format!("choose from {}", names.join(", ")),
    }
}

fn extent(runtime: &mut Runtime, submitter: &mut Submitter) -> Result<Option<Extent>> {
    Ok(runtime.extent(submitter, &[Path::ROOT])?)
}

/// With hair as it is styled. Otherwise one picture would cost the simulation of the whole range.
fn unsimulated_extent(runtime: &mut Runtime, submitter: &mut Submitter) -> Result<Option<Extent>> {
    let suspend = |runtime: &mut Runtime, is_suspended| {
        if let Some(deform) = runtime.stage_mut::<Deform>() {
            deform.suspend_simulation(is_suspended);
        }
    };
    suspend(runtime, true);
    let extent = extent(runtime, submitter);
    suspend(runtime, false);
    extent
}

/// The box around the scene at times spread over its range. It leaves the scene at one of them.
fn extent_of_motion(
    file: &SceneFile,
    runtime: &mut Runtime,
    submitter: &mut Submitter,
) -> Result<Option<Extent>> {
    let (first, last) = range_of_motion(file).into_inner();
    let share = |index| f64::from(index) / f64::from(FRAMING_SAMPLES - 1);
    let mut times: Vec<_> =
        (0..FRAMING_SAMPLES).map(|index| first + (last - first) * share(index)).collect();
    times.dedup();
    // Hair that is simulated already stays so until the time changes.
    if first == file.timeline().time {
        times.reverse();
    }

    let mut all = None;
    for time in times {
        file.set_time(time);
        let more = unsimulated_extent(runtime, submitter)?;
        all = all.into_iter().chain(more).reduce(Extent::union);
    }
    Ok(all)
}

/// The range that the scene names, or else that of its time samples.
fn range_of_motion(file: &SceneFile) -> RangeInclusive<f64> {
    let timeline = file.timeline();
    #[cfg(feature = "usd")]
    if timeline.start >= timeline.end
        && let Some(range) = file.usd().and_then(|scene| scene.animated_range())
    {
        return range;
    }
    timeline.start..=timeline.end.max(timeline.start)
}

/// The usual view of `extent`, from as far as its widest side calls for.
fn framing_all_sides(extent: Extent, up: DVec3, aspect: f64) -> Camera {
    let center = extent.center();
    let front = Camera::framing(extent, up, aspect);
    let fitted = |index| {
        let degrees = 360.0 * f64::from(index) / f64::from(ORBIT_SAMPLES);
        let side = orbited(front, center, up, degrees).fitted_to(extent, aspect);
        orbited(side, center, up, -degrees)
    };
    let distance = |camera: &Camera| camera.transform.translation.distance(center);
    let farthest =
        (0..ORBIT_SAMPLES).map(fitted).max_by(|a, b| distance(a).total_cmp(&distance(b)));
    farthest.unwrap_or(front)
}

fn orbited(mut camera: Camera, center: DVec3, up: DVec3, degrees: f64) -> Camera {
    let rotation = DAffine3::from_axis_angle(up, degrees.to_radians());
    camera.transform.translation -= center;
    camera.transform = DAffine3::from_translation(center) * rotation * camera.transform;
    camera
}
