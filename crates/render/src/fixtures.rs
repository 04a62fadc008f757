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

use crate::Camera;
use crate::cache::Cache;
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
const NOT_FINITE: &str = "the light's brightness is not finite, so it is left out";

/// The data of a camera or a light.
#[derive(Component)]
struct Fixture(Container);

struct FixtureManager(Signature);

impl Manager for FixtureManager {
    type Row = Fixture;

    fn interest(&self) -> Interest {
        let locators = [camera::CAMERA.locator(), light::LIGHT.locator()];
        Interest::new(Priority::DEFORMERS, locators).only(KINDS)
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Fixture>) {
        pull.prims().for_each(|prim| payload.push(prim.entity, Fixture(prim.data.clone())));
    }

    fn apply(&mut self, payload: Payload<Fixture>, cx: &mut Apply<'_>) {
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
pub(crate) struct Fixtures {
    group: Option<GroupId>,
    pub cameras: HashMap<Path, Camera>,
    /// In the order of a traversal.
    pub camera_paths: Vec<Path>,
    pub lighting: Lighting,
    domes: Cache<TextureKey, LoadedDome>,
    /// Images that failed, held so that they aren't tried again in every frame.
    failed: Vec<Arc<LoadedDome>>,
}

impl Fixtures {
    pub fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        let bit = bridge.bit::<Fixture>()?;
        bridge.add_manager(FixtureManager(bit))?;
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
        let mut query = cx.world.query::<(&PrimInfo, &Fixture, &Transform, &Visibility)>();
        let mut all: Vec<_> = query.iter(cx.world).collect();
        all.sort_by_cached_key(|(info, ..)| info.path.to_string());

        let earlier = std::mem::take(&mut self.lighting).dome;
        let _held = std::mem::take(&mut self.failed);
        self.cameras.clear();
        for (info, Fixture(data), transform, visibility) in all {
            let world = transform.world();
            let outcome = match info.kind {
                types::CAMERA if visibility.is_in_prototype() => Ok(()),
                types::CAMERA => Camera::read(data, *world)
                    .map(|camera| _ = self.cameras.insert(info.path, camera))
                    .map_err(|cause| format!("{cause}, so the camera can't be used")),
                _ if visibility.is_in_prototype() => Err("instanced lights don't shine".to_owned()),
                _ if !visibility.is_visible() => Ok(()),
                types::DOME_LIGHT => self.add_dome(cx.gpu, data, world, earlier.as_ref())?,
                kind => self.add_light(Light::read(kind, data, world)),
            };
            cx.bridge.warnings_mut().set(info.path, TOPIC, outcome.err());
        }

        let excess = self.rank_lights();
        cx.bridge.warnings_mut().set(Path::ROOT, TOPIC, excess);
        self.order_cameras(cx.scene);
        Ok(true)
    }

    fn add_light(&mut self, light: Light) -> Result<(), String> {
        if !light.is_usable() {
            return Err(NOT_FINITE.to_owned());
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
    ) -> Result<Result<(), String>> {
        let color = emission(types::DOME_LIGHT, data);
        if !color.is_finite() {
            return Ok(Err(NOT_FINITE.to_owned()));
        }
        let Some(file) = data.get(light::TEXTURE_FILE) else {
            self.lighting.ambient += color;
            return Ok(Ok(()));
        };
        if self.lighting.dome.is_some() {
            return Ok(Err("only one dome can have an image, so this one is left out".to_owned()));
        }

        let key = TextureKey::new(&*file, ColorSpace::Auto);
        let loaded = self.domes.get_or_make(key.clone(), || DomeImages::load(gpu, &*file))?;
        let mut images = loaded.clone();
        let mut outcome = Ok(());
        if let Err(cause) = &*loaded {
            self.failed.push(loaded.clone());
            let problem = format!("the texture {} {cause}", file.name());
            let Some(last_good) = earlier.filter(|dome| dome.key.is_same_file(&key)) else {
                self.lighting.ambient += color;
                return Ok(Err(format!("{problem}, so the dome is plain")));
            };
            images = last_good.images.clone();
            outcome = Err(format!("{problem}, so its last good image stays"));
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
