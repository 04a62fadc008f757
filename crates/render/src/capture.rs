//! Brings pictures, picks and bounds to the host.

use foldhash::HashMap;
use glam::{DVec2, DVec3};
use half::f16;
use primrow_bridge::ShapeId;
use primrow_gpu::{Frame, Readback, Submitter};
use primrow_runtime::{Error, Result, Runtime, ShapeRow};
use primrow_scene::Path;

use crate::look::Demand;
use crate::rows::{self, RowSet, Rows};
use crate::shutter::CameraSample;
use crate::{Extent, Renderer, Settings};

/// A finished picture. Its rows run from the top down.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// Width and height.
    pub size: [u32; 2],
    /// Red, green, blue and alpha for each pixel: sRGB, not premultiplied.
    pub color: Vec<u8>,
    /// Present if [`Settings::ids`] was set.
    pub ids: Option<Ids>,
    /// Present if [`Settings::linear`] was set: red, green, blue and alpha, premultiplied, exposed
    /// and not tone mapped. They have the precision of half floats.
    pub linear: Option<Vec<f32>>,
}

/// What lies at the centre of each pixel. Hair counts as a pixel wide at least.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ids {
    /// The gprim. Beneath a point instancer, it is the prototype's.
    pub paths: Vec<Option<Path>>,
    /// The distance along the camera's axis, in scene units; infinite for the background.
    pub depths: Vec<f32>,
}

/// What a pixel shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The gprim, as in [`Ids::paths`].
    pub path: Path,
    /// The outermost instancer or native instance, if one drew it.
    pub instancer: Option<Path>,
    /// The point, in the world.
    pub position: DVec3,
}

/// How many curves and points a picture has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StrandCounts {
    /// Those of every visible instance, in view or not.
    pub strands: u64,
    /// Those that were drawn for the camera, after culling and the level of detail.
    pub drawn: u64,
}

/// A picture that the device is working on. More frames may run meanwhile.
pub struct Capture {
    size: [u32; 2],
    color: Readback<u8>,
    linear: Option<Readback<u8>>,
    /// With the path of each row as it was in that frame.
    ids: Option<(Readback<u8>, Vec<Path>)>,
}

impl Capture {
    /// Waits for the picture.
    pub fn wait(self, submitter: &Submitter) -> Result<Picture> {
        submitter.wait(self.color.future())?;
        let ids = match &self.ids {
            Some((texels, paths)) => {
                let read = |hit: Option<(usize, f32)>| match hit {
                    Some((row, depth)) => (Some(paths[row]), depth),
                    None => (None, f32::INFINITY),
                };
                let (paths, depths) = hits(texels.get()?).map(read).unzip();
                Some(Ids { paths, depths })
            }
            None => None,
        };
        let floats = |bytes: &[u8]| {
            bytes.as_chunks().0.iter().map(|&half| f16::from_ne_bytes(half).to_f32()).collect()
        };
        let linear = self.linear.as_ref().map(|texels| texels.get().map(floats)).transpose()?;
        Ok(Picture { size: self.size, color: self.color.get()?.to_vec(), ids, linear })
    }
}

/// The row and the depth in each texel of the image of ids.
fn hits(texels: &[u8]) -> impl Iterator<Item = Option<(usize, f32)>> {
    texels.as_chunks::<8>().0.iter().map(|&texel| {
        let [id, depth]: [u32; 2] = bytemuck::cast(texel);
        Some(((id as usize).checked_sub(1)?, f32::from_bits(depth)))
    })
}

/// What a [`Runtime`] with a [`Renderer`] can do. Each call runs a frame of its own.
pub trait Rendering: sealed::Sealed {
    /// The renderer's settings, to change.
    fn render_settings(&mut self) -> Result<&mut Settings>;

    /// Draws, and starts bringing the picture back. Where many textures are yet to be loaded, it
    /// first runs frames that upload a part of them each, which bounds the host memory that takes.
    fn capture(&mut self, submitter: &mut Submitter) -> Result<Capture>;

    /// As [`capture`](Self::capture), with the camera's depth of field and motion blur. If it has
    /// either, the picture is the mean of `samples` frames; ids and depths stay sharp.
    ///
    /// `seek` sets the scene's time to so many time codes after the frame's. It is last given 0.
    fn capture_blurred(
        &mut self,
        submitter: &mut Submitter,
        samples: u32,
        seek: &mut dyn FnMut(f64),
    ) -> Result<Capture>;

    /// Finds what shows at a pixel, counted from the top left. It waits for the device.
    fn pick(&mut self, submitter: &mut Submitter, pixel: [u32; 2]) -> Result<Option<Hit>>;

    /// The box around all that is drawn at or beneath `roots`, deformed as it is. It waits for
    /// the device, and draws nothing.
    fn extent(&mut self, submitter: &mut Submitter, roots: &[Path]) -> Result<Option<Extent>>;

    /// Draws, and counts the strands. It waits for the device.
    fn count_strands(&mut self, submitter: &mut Submitter) -> Result<StrandCounts>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for primrow_runtime::Runtime {}
}

impl Rendering for Runtime {
    fn render_settings(&mut self) -> Result<&mut Settings> {
        Ok(&mut renderer(self)?.settings)
    }

    fn capture(&mut self, submitter: &mut Submitter) -> Result<Capture> {
        frame_deformed_scene(self, submitter)?;
        let frame = with_settings(self, finished, |it| draw(it, submitter))?;
        let renderer = renderer(self)?;
        let size = renderer.settings.size;
        let color = frame.read_image(renderer.color().expect("a frame that isn't paused draws"))?;
        let ids = renderer.canvas.ids().filter(|_| renderer.settings.ids);
        let ids = ids.map(|image| frame.read_image(image)).transpose()?;
        let linear = renderer.canvas.linear().map(|image| frame.read_image(image)).transpose()?;
        submitter.submit(frame)?;

        let ids = ids.map(|texels| (texels, rows::paths(self.bridge(), self.geometry())));
        Ok(Capture { size, color, linear, ids })
    }

    fn capture_blurred(
        &mut self,
        submitter: &mut Submitter,
        samples: u32,
        seek: &mut dyn FnMut(f64),
    ) -> Result<Capture> {
        let sharp = self.capture(submitter)?;
        let camera = renderer(self)?.camera().expect("a picture was taken");
        let [open, close] = camera.shutter;
        let moment = |sample: CameraSample| open + (close - open) * sample.moment;
        if samples < 2 || !(camera.has_depth_of_field() || open < close) {
            return Ok(sharp);
        }
        if !camera.has_depth_of_field() {
            let moves =
                changes_at_any(self, submitter, CameraSample::all(samples).map(moment), seek);
            if !moves.as_ref().is_ok_and(|&moves| moves) {
                seek(0.0);
                return moves.map(|_| sharp);
            }
        }

        let expose = |runtime: &mut Runtime| {
            let mut last = None;
            for sample in CameraSample::all(samples) {
                if open < close {
                    seek(moment(sample));
                }
                renderer(runtime)?.set_sample(Some(sample));
                if sample.index + 1 < samples {
                    let frame = draw(runtime, submitter)?;
                    submitter.submit(frame)?;
                } else {
                    last = Some(runtime.capture(submitter)?);
                }
            }
            Ok(last.expect("there are samples"))
        };
        let without_ids =
            |settings: &mut Settings| (settings.paused, settings.ids) = (false, false);
        let blurred = with_settings(self, without_ids, expose);
        seek(0.0);
        renderer(self)?.set_sample(None);
        Ok(Capture { ids: sharp.ids, ..blurred? })
    }

    fn pick(&mut self, submitter: &mut Submitter, [x, y]: [u32; 2]) -> Result<Option<Hit>> {
        let size = self.render_settings()?.size;
        if x >= size[0] || y >= size[1] {
            return Ok(None);
        }
        let with_ids = |settings: &mut Settings| (settings.paused, settings.ids) = (false, true);
        with_settings(self, with_ids, |runtime| runtime.run(submitter))?;
        let renderer = renderer(self)?;
        let drawn = renderer.canvas.ids().cloned().zip(renderer.camera());
        let (image, camera) = drawn.expect("the frame was asked for ids");
        let texels = self.gpu().read_image(&image)?;
        submitter.run(self.gpu())?;

        let pixel = y as usize * size[0] as usize + x as usize;
        let Some((row, depth)) = hits(&texels.get()?[8 * pixel..]).next().flatten() else {
            return Ok(None);
        };
        let (origin, direction) = camera.ray(DVec2::new(x.into(), y.into()) + 0.5, size);
        let position = origin + direction * f64::from(depth);
        Ok(source(self, row).map(|(path, instancer)| Hit { path, instancer, position }))
    }

    fn extent(&mut self, submitter: &mut Submitter, roots: &[Path]) -> Result<Option<Extent>> {
        let run =
            |runtime: &mut Runtime| with_demand(runtime, Demand::Nothing, |it| it.run(submitter));
        with_settings(self, |it| it.paused = true, run)?;
        let bridge = self.bridge();
        let geometry = self.geometry();

        let mut boxes = Vec::new();
        for id in (1..geometry.tables().shapes.len).filter_map(ShapeId::new) {
            match geometry.row(id).deformed_bounds {
                0 => {}
                address => boxes.push((id, self.gpu().read::<[u32; 8]>(address, 1)?)),
            }
        }
        submitter.run(self.gpu())?;
        let mut deformed = HashMap::default();
        for (id, words) in boxes {
            deformed.insert(id, ShapeRow::decode_bounds(words.get()?[0]));
        }

        let chosen = (roots != [Path::ROOT]).then(|| RowSet::beneath(roots, bridge, geometry));
        let is_chosen = |row| chosen.as_ref().is_none_or(|chosen| chosen.contains(row));
        Ok(Rows::new(self.world(), bridge, geometry).extent(is_chosen, &deformed))
    }

    fn count_strands(&mut self, submitter: &mut Submitter) -> Result<StrandCounts> {
        with_settings(self, |it| it.paused = false, |runtime| runtime.run(submitter))?;
        let Some(renderer) = self.stage::<Renderer>() else { return Ok(StrandCounts::default()) };
        let Some(counter) = renderer.canvas.strands_drawn() else {
            return Ok(StrandCounts::default());
        };
        let drawn = self.gpu().read::<u32>(counter, 1)?;
        submitter.run(self.gpu())?;

        let rows = Rows::new(self.world(), self.bridge(), self.geometry());
        let count = |&row: &u32| u64::from(renderer.looks.strands(rows.row(row as usize).shape));
        let strands = renderer.strands.rows().iter().map(count).sum();
        Ok(StrandCounts { strands, drawn: drawn.get()?[0].into() })
    }
}

fn renderer(runtime: &mut Runtime) -> Result<&mut Renderer> {
    let missing = || Error::Stage("the runtime has no renderer: add one with add_stage".into());
    runtime.stage_mut().ok_or_else(missing)
}

/// The settings of a picture that lacks nothing.
fn finished(settings: &mut Settings) {
    settings.paused = false;
    settings.waits_for_shaders = true;
}

/// Whether the picture just taken would differ at any of these offsets in time. It draws nothing.
fn changes_at_any(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    offsets: impl Iterator<Item = f64>,
    seek: &mut dyn FnMut(f64),
) -> Result<bool> {
    let probe = |runtime: &mut Runtime| {
        for offset in offsets {
            seek(offset);
            with_demand(runtime, Demand::Batch, |it| it.run(submitter))?;
            if !renderer(runtime)?.is_current() {
                return Ok(true);
            }
        }
        Ok(false)
    };
    renderer(runtime)?.is_probing = true;
    let changes = with_settings(runtime, finished, probe);
    renderer(runtime)?.is_probing = false;
    changes
}

/// Runs `work` under changed settings, and puts them back.
fn with_settings<T>(
    runtime: &mut Runtime,
    change: impl FnOnce(&mut Settings),
    work: impl FnOnce(&mut Runtime) -> Result<T>,
) -> Result<T> {
    let settings = runtime.render_settings()?;
    let original = settings.clone();
    change(settings);
    let outcome = work(runtime);
    *runtime.render_settings()? = original;
    outcome
}

/// Runs `work` with no more of the textures read than `demand` says.
fn with_demand<T>(
    runtime: &mut Runtime,
    demand: Demand,
    work: impl FnOnce(&mut Runtime) -> Result<T>,
) -> Result<T> {
    renderer(runtime)?.demand = Some(demand);
    let outcome = work(runtime);
    renderer(runtime)?.demand = None;
    outcome
}

/// Records a frame that draws, after as many as it takes to load the textures a batch at a time.
fn draw(runtime: &mut Runtime, submitter: &mut Submitter) -> Result<Frame> {
    loop {
        let frame = with_demand(runtime, Demand::Batch, |it| it.frame(submitter.begin()?))?;
        if !renderer(runtime)?.materials.is_loading() {
            return Ok(frame);
        }
        submitter.submit(frame)?;
    }
}

/// A frame can't wait for the device, so by itself it frames the authored points.
fn frame_deformed_scene(runtime: &mut Runtime, submitter: &mut Submitter) -> Result<()> {
    let is_unframed = |it: &Renderer| it.framed.is_none() && it.chosen_camera().is_none();
    if is_unframed(renderer(runtime)?) {
        renderer(runtime)?.framed = runtime.extent(submitter, &[Path::ROOT])?;
    }
    Ok(())
}

/// The gprim of a row, and its instancer.
fn source(runtime: &Runtime, row: usize) -> Option<(Path, Option<Path>)> {
    let bridge = runtime.bridge();
    let prims = runtime.bridge().prims();
    match row.checked_sub(runtime.geometry().tables().instances.len as usize) {
        None => Some((prims.path(bridge.instances().entities()[row])?, None)),
        Some(row) => {
            let (instancer, path) = bridge.instancers().source(row as u32)?;
            Some((path, prims.path(instancer)))
        }
    }
}
