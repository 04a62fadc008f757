//! A scene's materials, lights and cameras as data, for a host that shades by itself.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};
use primrow_bridge::{
    Apply, Bridge, Group, GroupId, Interest, Manager, Material, Payload, PrimInfo, Priority, Pull,
    Signature, Transform, Visibility,
};
use primrow_runtime::{Resolve, Result, Stage};
use primrow_scene::schema::{camera, light, types};
use primrow_scene::{Container, Path, Token};

use crate::Camera;
use crate::lights_and_cameras::MAX_INSTANCED;
use crate::look::{Light, emission, weights};

const TOPIC: &str = "inventory";

/// A stage that lists materials, lights and cameras as of the last frame. It draws nothing, reads
/// no image and uses no device memory, and it needs no [`Renderer`](crate::Renderer).
#[derive(Default)]
pub struct Inventory {
    groups: Option<Groups>,
    materials: HashMap<Path, Container>,
    material_paths: HashMap<Entity, Path>,
    lights: Vec<LightData>,
    cameras: Vec<(Path, Camera)>,
    has_instanced_lights: bool,
    changed: Vec<Path>,
}

#[derive(Clone, Copy)]
struct Groups {
    materials: GroupId,
    lights_and_cameras: GroupId,
    instancers: GroupId,
}

/// One light that shines, or one instance of one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightData {
    /// The prim. An instance has its prototype's.
    pub path: Path,
    /// One of [`types::LIGHTS`].
    pub kind: Token,
    /// To the world. A light that has a direction shines down its -Z axis.
    pub transform: DAffine3,
    /// The irradiance on a surface that faces it, with its exposure, temperature and size allowed
    /// for: everywhere for a distant light, and else at a distance of 1. A dome's is its radiance.
    pub color: Vec3,
    /// What multiplies it in diffuse reflection.
    pub diffuse: f32,
    /// The same in specular reflection.
    pub specular: f32,
    /// That of a disk with its outline's area, in the world. It is 0 for distant lights and domes.
    pub radius: f32,
    /// The angles from its axis, in radians, at which it starts to fade and has faded. Those of a
    /// light with no cone exceed π.
    pub cone: [f32; 2],
    /// Whether it casts shadows.
    pub casts_shadow: bool,
    /// All its inputs, to read with the fields of [`schema::light`](light).
    pub data: Container,
}

impl Inventory {
    /// The material at `path`, to read with the fields of
    /// [`schema::material`](primrow_scene::schema::material).
    pub fn material(&self, path: Path) -> Option<&Container> {
        self.materials.get(&path)
    }

    /// Every material, in no order.
    pub fn materials(&self) -> impl Iterator<Item = (Path, &Container)> {
        self.materials.iter().map(|(&path, data)| (path, data))
    }

    /// The visible lights, in order of path.
    pub fn lights(&self) -> &[LightData] {
        &self.lights
    }

    /// The usable cameras, in order of path.
    pub fn cameras(&self) -> &[(Path, Camera)] {
        &self.cameras
    }

    /// The materials, lights and cameras that came, changed or went in the last frame, each once.
    /// A material may be listed though it is the same.
    pub fn changed(&self) -> &[Path] {
        &self.changed
    }

    fn follow_materials(&mut self, group: &Group, cx: &Resolve<'_>) {
        for entity in group.left().iter().copied().chain(group.dirty_entities()) {
            if let Some(path) = self.material_paths.remove(&entity) {
                self.materials.remove(&path);
                self.changed.push(path);
            }
        }
        for entity in group.dirty_entities() {
            let Some(path) = cx.bridge.prims().path(entity) else { continue };
            let Some(Material { data, .. }) = cx.world.get(entity) else { continue };
            self.material_paths.insert(entity, path);
            self.materials.insert(path, data.clone());
            self.changed.push(path);
        }
    }

    /// Reads all of them again, and returns their problems.
    fn read_lights_and_cameras(
        &mut self,
        group: &Group,
        cx: &Resolve<'_>,
    ) -> Vec<(Path, Option<String>)> {
        let parts = |&entity: &Entity| {
            let entity = cx.world.get_entity(entity).ok()?;
            Some((
                entity.get::<PrimInfo>()?,
                entity.get::<Transform>()?,
                entity.get::<Visibility>()?,
            ))
        };
        let mut all: Vec<_> = group.entities().iter().filter_map(parts).collect();
        all.sort_by_cached_key(|(info, ..)| info.path.to_string());
        self.has_instanced_lights = all.iter().any(|(.., visibility)| visibility.is_in_prototype());
        let mut instances = HashMap::<Path, Vec<DAffine3>>::default();
        let mut cut_short = None;
        if self.has_instanced_lights {
            let placed = cx.bridge.instancers().lights(MAX_INSTANCED + 1);
            cut_short = placed.get(MAX_INSTANCED).map(|(path, _)| *path);
            for (path, transform) in placed.into_iter().take(MAX_INSTANCED) {
                instances.entry(path).or_default().push(transform);
            }
        }

        let old_lights = std::mem::take(&mut self.lights);
        let old_cameras = std::mem::take(&mut self.cameras);
        let mut problems = Vec::new();
        for (&PrimInfo { path, kind, .. }, transform, visibility) in all {
            let data = &cx.scene.prim(path).unwrap_or_default().data;
            let places = match visibility.is_in_prototype() {
                true => instances.remove(&path).unwrap_or_default(),
                false if kind == types::CAMERA || visibility.is_visible() => {
                    vec![*transform.world()]
                }
                false => Vec::new(),
            };
            let mut problem = (cut_short == Some(path))
                .then(|| format!("only the first {MAX_INSTANCED} instances of lights are listed"));
            for place in places {
                problem = self.add(path, kind, data, place).err().or(problem);
            }
            problems.push((path, problem));
        }
        self.changed.extend(differing(&old_lights, &self.lights, |light| light.path));
        self.changed.extend(differing(&old_cameras, &self.cameras, |camera| camera.0));
        problems
    }

    /// The error is a warning.
    fn add(
        &mut self,
        path: Path,
        kind: Token,
        data: &Container,
        transform: DAffine3,
    ) -> Result<(), String> {
        if kind == types::CAMERA {
            let read = Camera::read(data, transform);
            let (camera, _) =
                read.map_err(|cause| format!("{cause}, so the camera is not listed"))?;
            self.cameras.push((path, camera));
            return Ok(());
        }
        let light = Light::read(kind, data, &transform);
        if !light.is_usable() {
            return Err("the light's brightness or shape is not finite, so it is not listed".into());
        }
        let row = light.row(DVec3::ZERO, 0..0);
        let is_dome = kind == types::DOME_LIGHT;
        let [diffuse, specular] = weights(data);
        self.lights.push(LightData {
            path,
            kind,
            transform,
            color: if is_dome { emission(kind, data) } else { row.color },
            diffuse,
            specular,
            radius: if is_dome { 0.0 } else { row.radius },
            cone: row.shaping.cone.into(),
            casts_shadow: light.casts_shadow,
            data: data.clone(),
        });
        Ok(())
    }
}

impl Stage for Inventory {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        let bit = bridge.bit::<Self>()?;
        bridge.add_manager(Watcher(bit))?;
        let placement = Signature::TRANSFORM | Signature::VISIBILITY;
        self.groups = Some(Groups {
            materials: bridge.add_group(Signature::MATERIAL, Signature::MATERIAL),
            lights_and_cameras: bridge.add_group(bit, bit | placement),
            instancers: bridge.add_group(Signature::INSTANCER, Signature::INSTANCER | placement),
        });
        Ok(())
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let Some(groups) = self.groups else { return Ok(()) };
        self.changed.clear();
        self.follow_materials(cx.bridge.group(groups.materials), cx);

        let has_news = |id| {
            let group = cx.bridge.group(id);
            !group.dirty().is_empty() || !group.left().is_empty()
        };
        if has_news(groups.lights_and_cameras)
            || (self.has_instanced_lights && has_news(groups.instancers))
        {
            let group = cx.bridge.group(groups.lights_and_cameras);
            for (path, problem) in self.read_lights_and_cameras(group, cx) {
                cx.bridge.warnings_mut().set(path, TOPIC, problem);
            }
        }
        self.changed.sort_unstable_by_key(|path| path.index());
        self.changed.dedup();
        Ok(())
    }

    /// The frame that failed may have held changes, so all is new in the next.
    fn reset(&mut self) {
        *self = Self { groups: self.groups, ..Self::default() };
    }
}

/// Reports lights and cameras whose data changed.
struct Watcher(Signature);

impl Manager for Watcher {
    type Row = ();

    fn interest(&self) -> Interest {
        let kinds = [types::LIGHTS, &[types::CAMERA]].concat();
        Interest::new(Priority::DEFORMERS, [camera::CAMERA, light::LIGHT])
            .only(&kinds)
            .without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<()>) {
        pull.prims().for_each(|prim| payload.push(prim.entity, ()));
    }

    fn apply(&mut self, payload: Payload<()>, cx: &mut Apply<'_>) {
        cx.report(payload.entities(), self.0);
    }
}

/// The paths whose entries differ between two lists, in each of which a path's are together.
fn differing<T: PartialEq>(old: &[T], new: &[T], path: impl Fn(&T) -> Path) -> Vec<Path> {
    let is_same = |a: &T, b: &T| path(a) == path(b);
    let mut old: HashMap<_, _> = old.chunk_by(is_same).map(|run| (path(&run[0]), run)).collect();
    let changed = new.chunk_by(is_same).filter(|&run| old.remove(&path(&run[0])) != Some(run));
    let changed: Vec<_> = changed.map(|run| path(&run[0])).collect();
    changed.into_iter().chain(old.into_keys()).collect()
}
