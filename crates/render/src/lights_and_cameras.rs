//! The scene's cameras and lights.

use std::sync::Arc;

use bevy_ecs::component::Component;
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat3};
use primrow_bridge::{
    Apply, Bridge, GroupId, Interest, Manager, Payload, PrimInfo, Priority, Pull, Signature,
    Transform, Visibility,
};
use primrow_gpu::Gpu;
use primrow_runtime::{Resolve, Result};
use primrow_scene::schema::{camera, globals, light, types};
use primrow_scene::{Container, Path, SceneView, Token};

use crate::cache::Cache;
use crate::camera::{Camera, CameraError};
use crate::lighting::{Dome, Lighting, LoadedDome};
use crate::links::MAX_LINKS;
use crate::look::{ColorSpace, DomeImages, Light, TextureKey, emission, unread_inputs, weights};

/// The most instances of lights that are looked at, to find the brightest.
pub(crate) const MAX_INSTANCED: usize = 1 << 16;

const KINDS: &[Token] = &[
    types::CAMERA,
    types::DISTANT_LIGHT,
    types::SPHERE_LIGHT,
    types::RECT_LIGHT,
    types::DISK_LIGHT,
    types::CYLINDER_LIGHT,
    types::DOME_LIGHT,
];
const TOPIC: &str = "cameras and lights";
const SETTINGS_TOPIC: &str = "render settings";

/// Why a light or a camera is not as the scene says.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("{0}, so the camera can't be used")]
    Camera(CameraError),
    #[error("the picture ignores its {}", .0.join(", "))]
    Unread(Vec<&'static str>),
    #[error("a dome inside an instance doesn't shine; move it out")]
    InstancedDome,
    #[error(
        "the scene has more than {MAX_INSTANCED} instances of lights, and the rest don't shine"
    )]
    TooManyInstances,
    #[error("lights have more than {MAX_LINKS} different links, so this one's are ignored")]
    TooManyLinks,
    #[error("the light's brightness or shape is not finite, so it is left out")]
    NotFinite,
    #[error("only one dome can have an image, so this one is left out")]
    SecondDome,
    #[error("the texture {file} {cause}, so the dome is left out")]
    UnreadDome { file: String, cause: String },
    #[error("the texture {file} {cause}, so its last good image stays")]
    StaleDome { file: String, cause: String },
}

impl Problem {
    fn unread(names: Vec<&'static str>) -> Result<(), Self> {
        if names.is_empty() { Ok(()) } else { Err(Self::Unread(names)) }
    }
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

/// What the scene's render settings say about the camera.
#[derive(Clone, Copy, Default, PartialEq)]
struct RenderSettings {
    camera: Option<Path>,
    disables_depth_of_field: bool,
    disables_motion_blur: bool,
}

impl RenderSettings {
    fn read(root: &Container) -> Self {
        Self {
            camera: root.get(globals::CAMERA),
            disables_depth_of_field: root.get(globals::DISABLE_DEPTH_OF_FIELD) == Some(true),
            disables_motion_blur: root.get(globals::DISABLE_MOTION_BLUR) == Some(true),
        }
    }
}

#[derive(Default)]
pub(crate) struct LightsAndCameras {
    /// The lights and cameras, and the instancers that may place lights.
    groups: Option<[GroupId; 2]>,
    has_instanced_lights: bool,
    settings: RenderSettings,
    cameras: HashMap<Path, Camera>,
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
        let placement = Signature::TRANSFORM | Signature::VISIBILITY;
        self.groups =
            Some([bit, Signature::INSTANCER].map(|it| bridge.add_group(it, it | placement)));
        Ok(())
    }

    pub fn reset(&mut self) {
        *self = Self { groups: self.groups, ..Self::default() };
    }

    /// The camera at `path`, or else that of the render settings, or else the first.
    pub fn camera(&self, path: Option<Path>) -> Option<Camera> {
        let choices = [path, self.settings.camera, self.camera_paths.first().copied()];
        let mut camera = *choices.iter().flatten().find_map(|path| self.cameras.get(path))?;
        if self.settings.disables_depth_of_field {
            camera.lens_radius = 0.0;
        }
        if self.settings.disables_motion_blur {
            camera.shutter = [0.0; 2];
        }
        Some(camera)
    }

    /// Reads all of them again if any changed, and says whether anything did. `root` is the data of
    /// the scene's root.
    pub fn follow(&mut self, cx: &mut Resolve<'_>, root: &Container) -> Result<bool> {
        let Some(groups) = self.groups else { return Ok(false) };
        let [has_edits, have_instancers_changed] = groups
            .map(|id| cx.bridge.group(id))
            .map(|group| !group.dirty().is_empty() || !group.left().is_empty());
        let settings = RenderSettings::read(root);
        if has_edits || (have_instancers_changed && self.has_instanced_lights) {
            self.read_all(cx)?;
        } else if settings == self.settings {
            return Ok(false);
        }

        self.settings = settings;
        let lost = settings.camera.filter(|path| !self.cameras.contains_key(path));
        let warning =
            lost.map(|path| format!("the render settings name {path}, which is no usable camera"));
        cx.bridge.warnings_mut().set(Path::ROOT, SETTINGS_TOPIC, warning);
        Ok(true)
    }

    fn read_all(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let mut query = cx.world.query::<(&PrimInfo, &LightOrCamera, &Transform, &Visibility)>();
        let mut all: Vec<_> = query.iter(cx.world).collect();
        all.sort_by_cached_key(|(info, ..)| info.path.to_string());

        self.has_instanced_lights = all.iter().any(|(info, .., visibility)| {
            info.kind != types::CAMERA && visibility.is_in_prototype()
        });
        let mut instances = HashMap::<Path, Vec<DAffine3>>::default();
        let mut cut_short = None;
        if self.has_instanced_lights {
            let mut placed = cx.bridge.instancers().lights(MAX_INSTANCED + 1);
            cut_short = placed.get(MAX_INSTANCED).map(|(path, _)| *path);
            placed.truncate(MAX_INSTANCED);
            placed.into_iter().for_each(|(path, it)| instances.entry(path).or_default().push(it));
        }

        let earlier = std::mem::take(&mut self.lighting).dome;
        let _held = std::mem::take(&mut self.failed);
        self.cameras.clear();
        for (info, LightOrCamera(data), transform, visibility) in all {
            let world = transform.world();
            let places = match visibility.is_in_prototype() {
                true => instances.get(&info.path).map_or(&[][..], Vec::as_slice),
                false if visibility.is_visible() => std::slice::from_ref(world),
                false => &[],
            };
            let unread = || Problem::unread(unread_inputs(info.kind, data));
            let outcome = match info.kind {
                types::CAMERA if visibility.is_in_prototype() => Ok(()),
                types::CAMERA => self.add_camera(info.path, data, world),
                _ if places.is_empty() => Ok(()),
                types::DOME_LIGHT if visibility.is_in_prototype() => Err(Problem::InstancedDome),
                types::DOME_LIGHT => {
                    self.add_dome(cx.gpu, data, world, earlier.as_ref())?.and_then(|()| unread())
                }
                kind => self.add_lights(kind, data, places).and_then(|()| unread()),
            };
            let excess = (cut_short == Some(info.path)).then_some(Problem::TooManyInstances);
            let warning = excess.or(outcome.err()).map(|problem| problem.to_string());
            cx.bridge.warnings_mut().set(info.path, TOPIC, warning);
        }

        let excess = self.lighting.rank();
        cx.bridge.warnings_mut().set(Path::ROOT, TOPIC, excess);
        self.order_cameras(cx.scene);
        Ok(())
    }

    fn add_camera(
        &mut self,
        path: Path,
        data: &Container,
        world: &DAffine3,
    ) -> Result<(), Problem> {
        let (camera, unread) = Camera::read(data, *world).map_err(Problem::Camera)?;
        self.cameras.insert(path, camera);
        Problem::unread(unread)
    }

    /// Adds a light at each of its places.
    fn add_lights(
        &mut self,
        kind: Token,
        data: &Container,
        places: &[DAffine3],
    ) -> Result<(), Problem> {
        let [link, shadow_link] = [light::LIGHT_LINK, light::SHADOW_LINK]
            .map(|field| self.lighting.links.bit(data.container(field)));
        let links = link.zip(shadow_link);
        let mut outcome = links.map(drop).ok_or(Problem::TooManyLinks);
        for world in places {
            let mut light = Light::read(kind, data, world);
            (light.link, light.shadow_link) = links.unwrap_or_default();
            match light.is_usable() {
                true => self.lighting.lights.push(light),
                false => outcome = Err(Problem::NotFinite),
            }
        }
        outcome
    }

    /// The inner error is a warning.
    fn add_dome(
        &mut self,
        gpu: &Gpu,
        data: &Container,
        world: &DAffine3,
        earlier: Option<&Dome>,
    ) -> Result<Result<(), Problem>> {
        let color = emission(types::DOME_LIGHT, data);
        let [diffuse, specular] = weights(data);
        if !(color * diffuse * specular).is_finite() {
            return Ok(Err(Problem::NotFinite));
        }
        let Some(file) = data.get(light::TEXTURE_FILE) else {
            // An image that is missing has its warning, and white in its place would flood the scene.
            if data.get(light::HAS_TEXTURE) != Some(true) {
                let ambient = &mut self.lighting.ambient;
                ambient.color += color;
                ambient.matte += color * diffuse;
                ambient.gloss += color * specular;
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
        let axes = DMat3::from_cols(x, y, z);
        let bit = self.lighting.links.bit(data.container(light::LIGHT_LINK));
        let link = bit.unwrap_or(0);
        self.lighting.dome = Some(Dome { images, key, axes, color, diffuse, specular, link });
        Ok(outcome.and(bit.map(drop).ok_or(Problem::TooManyLinks)))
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
