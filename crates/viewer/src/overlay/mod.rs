//! Lines over the renderer's picture: wireframes, bounds, skeletons, guides and colliders.

mod edges;
mod skeletons;
mod strokes;

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};
use primrow::glam::{DVec2, Vec3};
use primrow::gpu::{
    Address, Blend, Frame, Image, Pass, Pipeline, Raster, Resource, Target, TextureSet,
};
use primrow::render::{Camera, FrameImage, FramePass, PassContext, Renderer};
use primrow::runtime::Result;
use primrow::scene::Path;
use primrow::{Runtime, SceneFile};

use self::edges::EdgeCache;
use self::skeletons::Skeletons;
use self::strokes::Strokes;
use crate::display::{Display, Shading};
use crate::survey::Survey;

const PASS: &str = "depths for lines";

static PIPELINE: LazyLock<Pipeline> = LazyLock::new(|| {
    let shader = primrow::shaders::compile("lines.wgsl", include_str!("lines.wgsl"));
    let mut raster = Raster::default();
    raster.blend = Blend::Over;
    Pipeline::new(&shader.expect("it is valid"), "corner", Some("paint"), raster)
});

/// `Constants` of `lines.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Constants {
    across: [f32; 4],
    up: [f32; 4],
    forward: Vec3,
    near: f32,
    eye_high: Vec3,
    far: f32,
    eye_low: Vec3,
    pixel: f32,
    size: [f32; 2],
    pixels_per_point: f32,
    is_orthographic: u32,
    shapes: Address,
    strokes: Address,
}

/// What the lines are made from.
pub struct Subject<'a> {
    pub runtime: &'a Runtime,
    pub file: &'a SceneFile,
    pub survey: &'a Survey,
    pub display: &'a Display,
    pub selection: &'a [Path],
    pub pixels_per_point: f32,
}

/// A pass that only has the renderer make its image of ids and depths, and keeps that.
#[derive(Clone, Default)]
struct Depths(Arc<Mutex<Option<Image>>>);

impl Depths {
    fn image(&self) -> MutexGuard<'_, Option<Image>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FramePass for Depths {
    fn reads(&self) -> &[FrameImage] {
        &[FrameImage::Ids]
    }

    fn writes(&self) -> &[FrameImage] {
        &[]
    }

    fn record(&mut self, cx: &mut PassContext<'_>) -> Result<()> {
        *self.image() = cx.reads.first().cloned();
        Ok(())
    }

    fn reset(&mut self) {
        *self.image() = None;
    }
}

#[derive(Default)]
pub struct Overlay {
    /// While the renderer has the pass.
    depths: Option<Depths>,
    edges: EdgeCache,
    skeletons: Skeletons,
    /// They last while only the camera moves.
    strokes: Option<Strokes>,
    canvas: Option<Image>,
}

impl Overlay {
    /// Gives the renderer the pass that lines need, or takes it away.
    pub fn connect(&mut self, renderer: &mut Renderer, has_lines: bool) -> Result<()> {
        if has_lines && self.depths.is_none() {
            renderer.add_pass(PASS, "display", self.depths.insert(Depths::default()).clone())?;
        } else if !has_lines && self.depths.is_some() {
            renderer.remove_pass(PASS);
            *self = Self::default();
        }
        Ok(())
    }

    /// The scene, the selection or the choice of lines has changed.
    pub fn invalidate(&mut self) {
        self.strokes = None;
    }

    pub fn is_stale(&self) -> bool {
        self.depths.is_some() && self.strokes.is_none()
    }

    /// The files were read again.
    pub fn forget_skeletons(&mut self) {
        self.skeletons = Skeletons::default();
        self.invalidate();
    }

    /// Drops all that it has made on the device.
    pub fn reset(&mut self) {
        *self = Self { depths: self.depths.take(), ..Self::default() };
    }

    /// The picture of the frame that the runtime has just recorded, with any lines over it.
    pub fn draw(&mut self, frame: &mut Frame, subject: &Subject<'_>) -> Result<Option<Image>> {
        let Some(renderer) = subject.runtime.stage::<Renderer>() else { return Ok(None) };
        let Some((picture, camera)) = renderer.color().zip(renderer.camera()) else {
            return Ok(None);
        };
        let Some(depths) = self.depths.as_ref().and_then(|depths| depths.image().clone()) else {
            return Ok(Some(picture.clone()));
        };
        let strokes = match &mut self.strokes {
            Some(strokes) => strokes,
            none => none.insert(Strokes::new(subject, &mut self.edges, &mut self.skeletons)?),
        };

        // The renderer's picture stays clean, so that other lines need no new one.
        let canvas = match self.canvas.take().filter(|canvas| canvas.desc() == picture.desc()) {
            Some(canvas) => canvas,
            None => frame.create_image(*picture.desc())?,
        };
        let target = if subject.display.shading == Shading::Wireframe {
            let background = renderer.settings.background.unwrap_or_default();
            Target::clear(&canvas, background.extend(1.0).into())
        } else {
            frame.blit(picture, &canvas)?;
            Target::load(&canvas)
        };

        let textures = TextureSet::new(frame.device(), vec![Resource::Texture(depths)])?;
        let constants = Constants::new(camera, picture.desc().size, subject, strokes.address());
        frame.render(&Pass { name: "lines", colors: &[target], depth: None }, |draws| {
            draws.bind(&PIPELINE, Some(&textures))?;
            draws.push(&constants)?;
            let mut runs = strokes.runs.iter();
            runs.try_for_each(|(edges, strokes)| draws.draw(0..6 * edges, strokes.clone()))
        })?;
        Ok(Some(self.canvas.insert(canvas).clone()))
    }
}

impl Constants {
    fn new(camera: Camera, size: [u32; 2], subject: &Subject<'_>, strokes: Address) -> Self {
        let clip = camera.clip(size);
        let eye = camera.transform.translation;
        let [from, to] = [DVec2::ZERO, DVec2::X].map(|pixel| {
            let (origin, direction) = camera.ray(pixel, size);
            origin - eye + direction
        });
        Self {
            across: clip.row(0).as_vec4().into(),
            up: clip.row(1).as_vec4().into(),
            forward: -camera.axes().z_axis.as_vec3(),
            near: if camera.orthographic { camera.near } else { camera.near.max(1e-6) } as f32,
            eye_high: eye.as_vec3(),
            far: camera.far.min(f32::MAX.into()) as f32,
            eye_low: (eye - eye.as_vec3().as_dvec3()).as_vec3(),
            pixel: from.distance(to) as f32,
            size: size.map(|side| side as f32),
            pixels_per_point: subject.pixels_per_point,
            is_orthographic: camera.orthographic.into(),
            shapes: subject.runtime.geometry().tables().shapes.address,
            strokes,
        }
    }
}
