//! Pictures, and their settings.

use std::collections::HashMap;

use primrow::glam::DVec3;
use primrow::render::{Camera, Rendering, Settings, ToneMap, View};
use primrow::scene::schema::{globals, shape};
use primrow::{Path, SceneFile, Shot};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::error::{failed, of_shot, refused};
use crate::options::{Warning, finite, prim, within};
use crate::session::{Resident, Session};
use crate::work::Interrupt;

/// The arguments of `Scene.render`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    size: Option<[i64; 2]>,
    camera: Option<String>,
    /// The eye, the target, and the degrees from top to bottom.
    look_at: Option<([f64; 3], [f64; 3], f64)>,
    turntable: Option<f64>,
    transparent: bool,
    linear: bool,
    samples: i64,
    blur_samples: i64,
    shadows: bool,
    all_strands: bool,
    default_lights: bool,
    exposure: f64,
    tone_map: String,
}

/// An array, which Python gets as a `bytearray`.
pub struct Packed<T>(pub Vec<T>);

impl<'py, T: bytemuck::Pod> IntoPyObject<'py> for Packed<T> {
    type Target = PyByteArray;
    type Output = Bound<'py, PyByteArray>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.0);
        // Unlike `new`, this raises `MemoryError`.
        PyByteArray::new_with(py, bytes.len(), |room| {
            room.copy_from_slice(bytes);
            Ok(())
        })
    }
}

#[derive(IntoPyObject)]
pub struct Picture {
    size: [u32; 2],
    color: Packed<u8>,
    linear: Option<Packed<f32>>,
    depth: Packed<f32>,
    ids: Packed<u32>,
    paths: HashMap<u32, String>,
    /// All of the scene's, if they have changed since the last picture.
    warnings: Vec<Warning>,
}

impl Request {
    pub fn render(&self, session: &mut Session, interrupt: &Interrupt) -> PyResult<Picture> {
        let mut warnings = Vec::new();
        let settings = self.settings(&session.file, &mut warnings)?;
        session.shot.blur_samples = within("blur_samples", self.blur_samples, [1, 4096])?;
        session.shot.turntable = self.turntable.map(|it| finite("turntable", it)).transpose()?;

        let (resident, file, shot) = session.resident()?;
        let Resident { runtime, submitter, told } = &mut *resident;
        *runtime.render_settings().map_err(failed)? = settings;
        let capture = shot.capture(file, runtime, submitter, &mut |_| interrupt.flow());
        let picture = capture.map_err(of_shot)?.wait(submitter).map_err(failed)?;

        // Nobody would hear of the warnings.
        interrupt.check()?;
        let version = runtime.bridge().warnings().version();
        if std::mem::replace(told, version) != version {
            warnings.extend(resident.warnings());
        }
        let hits = picture.ids.expect("they were asked for");
        let (ids, paths) = numbered(&hits.paths);
        Ok(Picture {
            size: picture.size,
            color: Packed(picture.color),
            linear: picture.linear.map(Packed),
            depth: Packed(hits.depths),
            ids: Packed(ids),
            paths,
            warnings,
        })
    }

    fn settings(&self, file: &SceneFile, warnings: &mut Vec<Warning>) -> PyResult<Settings> {
        let mut settings = Settings::default();
        let side = |side| within("each side of size", side, [1, Shot::MAX_SIDE]);
        match self.size.ok_or_else(|| Shot::resolution(file)) {
            Ok([width, height]) => settings.size = [side(width)?, side(height)?],
            Err(Ok(own)) => settings.size = own.unwrap_or(settings.size),
            Err(Err(error)) => warnings.push((Path::ROOT.to_string(), error.to_string())),
        }
        settings.view = self.view(file)?;
        settings.background.take_if(|_| self.transparent);
        settings.samples = within("samples", self.samples, [4, 16])?;
        settings.shadows = self.shadows;
        settings.all_strands = self.all_strands;
        settings.scene_lights = !self.default_lights;
        settings.exposure = finite("exposure", self.exposure)?;
        settings.tone_map = match &*self.tone_map {
            "none" => ToneMap::None,
            "agx" => ToneMap::Agx,
            "pbr-neutral" => ToneMap::PbrNeutral,
            _ => return Err(refused("tone_map must be \"none\", \"agx\" or \"pbr-neutral\"")),
        };
        settings.linear = self.linear;
        settings.ids = true;
        settings.paused = true;
        Ok(settings)
    }

    fn view(&self, file: &SceneFile) -> PyResult<View> {
        let Some((eye, target, degrees)) = self.look_at else {
            return self.camera.as_deref().map_or(Ok(View::Auto), |it| prim(it).map(View::Prim));
        };
        let [eye, target] = [eye, target].map(DVec3::from);
        if !(eye.distance(target).is_normal() && degrees > 0.0 && degrees < 180.0) {
            return Err(refused(
                "a camera needs an eye and a target that differ, and a fov between 0 and 180",
            ));
        }
        let axis =
            file.index().view().prim(Path::ROOT).and_then(|it| it.data.get(globals::UP_AXIS));
        let up = if axis == Some(shape::Z) { DVec3::Z } else { DVec3::Y };
        Ok(View::Free(Camera::look_at(eye, target, up, degrees.to_radians())))
    }
}

/// The id of each pixel, and the path of each id. The background has the root's, which is 0.
fn numbered(pixels: &[Option<Path>]) -> (Vec<u32>, HashMap<u32, String>) {
    let id = |path: Path| path.index() as u32;
    let mut paths = HashMap::new();
    for path in pixels.chunk_by(PartialEq::eq).filter_map(|run| run[0]) {
        paths.entry(id(path)).or_insert_with(|| path.to_string());
    }
    (pixels.iter().map(|pixel| id(pixel.unwrap_or(Path::ROOT))).collect(), paths)
}
