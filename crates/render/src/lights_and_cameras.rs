//! The scene's cameras and lights.

use std::sync::Arc;

use bevy_ecs::component::Component;
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat3, Vec3};
use primrow_bridge::{
    Apply, Bridge, GroupId, Interest, Manager, Payload, PrimInfo, Priority, Pull, Signature,
    Transform, Visibility,
};
use primrow_runtime::{Resolve, Result};
use primrow_scene::schema::{camera, light, types};
use primrow_scene::{Container, Path, SceneView, Token};

use crate::cache::Cache;
use crate::camera::{Camera, CameraError};
use crate::look::{ColorSpace, DomeImages, Light, TextureError, TextureKey, emission};

/// The most lights that shine at once, domes aside. The brightest are kept.
pub const MAX_LIGHTS: usize = 16;

const KINDS: &[Token] = &[
    types::CAMERA,
    types::DISTANT_LIGHT,
    types::SPHERE_LIGHT,
    types::RECT_LIGHT,
    types::DOME_LIGHT,
];
const TOPIC: &str = "cameras and lights";

/// Why a light or a camera is not as the scene says.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("{0}, so the camera can't be used")]
    Camera(CameraError),
    #[error("instanced lights don't shine")]
    Instanced,
    #[error("the light's brightness is not finite, so it is left out")]
    NotFinite,
    #[error("only one dome can have an image, so this one is left out")]
    SecondDome,
    #[error("the texture {file} {cause}, so the dome is left out")]
    UnreadDome { file: String, cause: String },
    #[error("the texture {file} {cause}, so its last good image stays")]
    StaleDome { file: String, cause: String },
}

/// The data of a camera or a light.
#[derive(Component)]
struct LightOrCamera(Container);

struct LightAndCameraManager(Signature);

impl Manager for LightAndCameraManager {
    type Row = LightOrCamera;

    fn interest(&self) -> Interest {
        let locators = [camera::CAMERA.locator(), light::LIGHT.locator()];
        Interest::new(Priority::DEFORMERS, locators).only(KINDS)
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<LightOrCamera>) {
        pull.prims().for_each(|prim| payload.push(prim.entity, LightOrCamera(prim.data.clone())));
    }

    fn apply(&mut self, payload: Payload<LightOrCamera>, cx: &mut Apply<'_>) {
        cx.report(payload.entities(), self.0);
        cx.world.insert_batch(payload);
    }
}

type LoadedDome = Result<DomeImages, TextureError>;

/// The dome light that has an image.
pub(crate) struct Dome {
    pub images: Arc<LoadedDome>,
    key: TextureKey,
    pub axes: DMat3,
    pub color: Vec3,
}

/// All the scene's light.
#[derive(Default)]
pub(crate) struct Lighting {
    /// The key light, if any casts a shadow, comes first.
    pub lights: Vec<Light>,
    /// The sum of the domes that have no image.
    pub ambient: Vec3,
    pub dome: Option<Dome>,
}

impl Lighting {
    pub fn is_empty(&self) -> bool {
        self.lights.is_empty() && self.ambient == Vec3::ZERO && self.dome.is_none()
    }
}

#[derive(Default)]
pub(crate) struct LightsAndCameras {
    group: Option<GroupId>,
    pub cameras: HashMap<Path, Camera>,
    /// In the order of a traversal.
    pub camera_paths: Vec<Path>,
    pub lighting: Lighting,
    domes: Cache<TextureKey, LoadedDome>,
    /// Images that failed, held so that they aren't tried again in every frame.
    failed: Vec<Arc<LoadedDome>>,
}

impl LightsAndCameras {
    pub fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        let bit = bridge.bit::<LightOrCamera>()?;
        bridge.add_manager(LightAndCameraManager(bit))?;
        bridge.support(KINDS);
        self.group =
            Some(bridge.add_group(bit, bit | Signature::TRANSFORM | Signature::VISIBILITY));
        Ok(())
    }

    pub fn reset(&mut self) {
        *self = Self { group: self.group, ..Self::default() };
    }

    /// Reads all of them again if any changed, and says whether it did.
    pub fn follow(&mut self, cx: &mut Resolve<'_>) -> Result<bool> {
        let Some(group) = self.group.map(|id| cx.bridge.group(id)) else { return Ok(false) };
        if group.dirty().is_empty() && group.left().is_empty() {
            return Ok(false);
        }
        let mut query = cx.world.query::<(&PrimInfo, &LightOrCamera, &Transform, &Visibility)>();
        let mut all: Vec<_> = query.iter(cx.world).collect();
        all.sort_by_cached_key(|(info, ..)| info.path.to_string());

        let earlier = std::mem::take(&mut self.lighting).dome;
        let _held = std::mem::take(&mut self.failed);
        self.cameras.clear();
        for (info, LightOrCamera(data), transform, visibility) in all {
            let world = transform.world();
            let outcome = match info.kind {
                types::CAMERA if visibility.is_in_prototype() => Ok(()),
                types::CAMERA => Camera::read(data, *world)
                    .map(|camera| _ = self.cameras.insert(info.path, camera))
                    .map_err(Problem::Camera),
                _ if visibility.is_in_prototype() => Err(Problem::Instanced),
                _ if !visibility.is_visible() => Ok(()),
                types::DOME_LIGHT => self.add_dome(cx.gpu, data, world, earlier.as_ref())?,
                kind => self.add_light(Light::read(kind, data, world)),
            };
            let warning = outcome.err().map(|problem| problem.to_string());
            cx.bridge.warnings_mut().set(info.path, TOPIC, warning);
        }

        let excess = self.rank_lights();
        cx.bridge.warnings_mut().set(Path::ROOT, TOPIC, excess);
        self.order_cameras(cx.scene);
        Ok(true)
    }

    fn add_light(&mut self, light: Light) -> Result<(), Problem> {
        if !light.is_usable() {
            return Err(Problem::NotFinite);
        }
        self.lighting.lights.push(light);
        Ok(())
    }

    /// The inner error is a warning.
    fn add_dome(
        &mut self,
        gpu: &primrow_gpu::Gpu,
        data: &Container,
        world: &DAffine3,
        earlier: Option<&Dome>,
    ) -> Result<Result<(), Problem>> {
        let color = emission(types::DOME_LIGHT, data);
        if !color.is_finite() {
            return Ok(Err(Problem::NotFinite));
        }
        let Some(file) = data.get(light::TEXTURE_FILE) else {
            // An image that is missing has its warning, and white in its place would flood the scene.
            if data.get(light::HAS_TEXTURE) != Some(true) {
                self.lighting.ambient += color;
            }
            return Ok(Ok(()));
        };
        if self.lighting.dome.is_some() {
            return Ok(Err(Problem::SecondDome));
        }

        let key = TextureKey::new(&*file, ColorSpace::Auto);
        let loaded = self.domes.get_or_make(key.clone(), || DomeImages::load(gpu, &*file))?;
        let mut images = loaded.clone();
        let mut outcome = Ok(());
        if let Err(cause) = &*loaded {
            self.failed.push(loaded.clone());
            let file = file.name().to_owned();
            let cause = cause.to_string();
            let Some(last_good) = earlier.filter(|dome| dome.key.is_same_file(&key)) else {
                return Ok(Err(Problem::UnreadDome { file, cause }));
            };
            images = last_good.images.clone();
            outcome = Err(Problem::StaleDome { file, cause });
        }
        let DMat3 { x_axis, y_axis, z_axis } = world.matrix3;
        let [x, y, z] = [x_axis, y_axis, z_axis].map(|axis| axis.normalize_or_zero());
        self.lighting.dome = Some(Dome { images, key, axes: DMat3::from_cols(x, y, z), color });
        Ok(outcome)
    }

    /// Keeps the brightest lights, and says so if there were more.
    fn rank_lights(&mut self) -> Option<String> {
        let lights = &mut self.lighting.lights;
        let count = lights.len();
        lights.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        lights.truncate(MAX_LIGHTS);
        lights.sort_by_key(|light| !light.casts_shadow);
        (count > MAX_LIGHTS)
            .then(|| format!("only the {MAX_LIGHTS} brightest of {count} lights shine"))
    }

    fn order_cameras(&mut self, scene: &dyn SceneView) {
        let is_known = |path| self.cameras.contains_key(path);
        if self.camera_paths.len() == self.cameras.len() && self.camera_paths.iter().all(is_known) {
            return;
        }
        if self.cameras.len() < 2 {
            return self.camera_paths = self.cameras.keys().copied().collect();
        }

        let leads_to_one: HashSet<Path> = self.cameras.keys().flat_map(|p| p.ancestors()).collect();
        self.camera_paths.clear();
        let mut pending = vec![Path::ROOT];
        while let Some(path) = pending.pop() {
            self.camera_paths.extend(self.cameras.contains_key(&path).then_some(path));
            let children = scene.children(path).into_iter().rev();
            pending.extend(children.filter(|child| leads_to_one.contains(child)));
        }
    }
}
