//! The stage.

use glam::DVec3;
use primrow_bridge::{Bridge, Gprim, GroupId, Signature, geometry};
use primrow_gpu::{Block, Counters, GpuFuture, Image};
use primrow_runtime::{Error, Resolve, Result, Stage, Tables, Update};
use primrow_scene::Path;
use primrow_scene::schema::{globals, types};

use crate::draw::{Canvas, Looks, Shot, StrandJobs};
use crate::draw::{Entry, PassList};
use crate::lights_and_cameras::LightsAndCameras;
use crate::links::Links;
use crate::look::{Demand, Materials};
use crate::rows::{RowSet, Rows};
use crate::shutter::CameraSample;
use crate::{Camera, Extent, FramePass, Settings, View};

/// Draws the scene into an image in every frame in which the picture would change.
///
/// Add it after any deformers.
#[derive(Default)]
pub struct Renderer {
    /// What the next frame draws.
    pub settings: Settings,
    lights_and_cameras: LightsAndCameras,
    pub(crate) materials: Materials,
    /// What the next frame needs of the textures, where that is less than the settings imply.
    pub(crate) demand: Option<Demand>,
    pub(crate) looks: Looks,
    pub(crate) strands: StrandJobs,
    passes: PassList,
    pub(crate) canvas: Canvas,
    /// The instances, dirtied only by a new tint or slot.
    tints: Option<GroupId>,
    has_faded_rows: bool,
    is_z_up: bool,
    /// What [`View::Auto`] shows in a scene with no camera.
    pub(crate) framed: Option<Extent>,
    camera: Option<Camera>,
    /// The selection, the tables that it was looked up in, and the bits of its rows.
    selected: Option<(Vec<Path>, Tables, Block)>,
    /// The lights' collections, the tables that they were looked up in, and the bits of each row.
    linked: Option<(Links, Tables, Block)>,
    /// The part of a blurred picture that the next frame draws.
    sample: Option<CameraSample>,
    /// Whether the next frame only finds out if the picture is outdated.
    pub(crate) is_probing: bool,
    /// What the image shows, unless something has changed since.
    shown: Option<(Settings, Tables, GpuFuture)>,
}

impl Renderer {
    /// A renderer, for [`Runtime::add_stage`](primrow_runtime::Runtime::add_stage).
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The picture, as `R8G8B8A8_SRGB` with straight alpha. It can be sampled, blitted and read
    /// by work that follows the frame. It is replaced when the size changes, or the device does.
    pub fn color(&self) -> Option<&Image> {
        self.canvas.color()
    }

    /// The names of the passes that make a picture, in order. One with nothing to do is skipped.
    pub fn passes(&self) -> impl Iterator<Item = &'static str> {
        self.passes.0.iter().map(Entry::name)
    }

    /// Adds a pass of your own, right after the one called `after`. It is timed under its name.
    pub fn add_pass(
        &mut self,
        name: &'static str,
        after: &str,
        pass: impl FramePass,
    ) -> Result<()> {
        self.shown = None;
        self.passes.insert(name, after, Box::new(pass))
    }

    /// Takes out a pass that was added.
    pub fn remove_pass(&mut self, name: &str) -> Option<Box<dyn FramePass>> {
        self.shown = None;
        self.passes.remove(name)
    }

    /// Whether the last picture lacked a material's shader, so that a later frame will draw again.
    pub fn is_compiling(&self) -> bool {
        self.looks.lacks_shaders()
    }

    /// The camera of the last picture.
    pub fn camera(&self) -> Option<Camera> {
        self.camera
    }

    /// The scene's usable cameras as of the last frame, in the order of a traversal.
    pub fn cameras(&self) -> &[Path] {
        &self.lights_and_cameras.camera_paths
    }

    /// The scene's up axis.
    pub fn up(&self) -> DVec3 {
        if self.is_z_up { DVec3::Z } else { DVec3::Y }
    }

    /// The camera that the settings name, as of the last frame, unless the scene is to be framed.
    pub fn chosen_camera(&self) -> Option<Camera> {
        match self.settings.view {
            View::Auto => self.lights_and_cameras.camera(None),
            View::Prim(path) => self.lights_and_cameras.camera(Some(path)),
            View::Free(camera) => Some(camera),
        }
    }

    pub(crate) fn set_sample(&mut self, sample: Option<CameraSample>) {
        self.sample = sample;
        self.shown = None;
    }

    /// Whether the image shows the scene as of the last frame.
    pub(crate) fn is_current(&self) -> bool {
        self.shown.is_some()
    }

    fn find_camera(&mut self, cx: &Update<'_>) -> Result<Camera> {
        let camera = self.chosen_camera().unwrap_or_else(|| {
            let extent = self.framed.or_else(|| {
                Rows::new(cx.world, cx.bridge, cx.geometry).extent(|_| true, &Default::default())
            });
            self.framed = extent.filter(|_| self.framed.is_some() || !cx.geometry.is_loading());
            let extent = extent.unwrap_or(Extent { min: DVec3::NEG_ONE, max: DVec3::ONE });
            Camera::framing(extent, self.up(), self.settings.aspect())
        });
        let refusal = |cause| Error::Stage(format!("the camera can't be used: {cause}").into());
        camera.check().map(|()| camera).map_err(refusal)
    }

    /// Notes whether any row has a display opacity, and whether rows have changed places.
    fn follow_rows(&mut self, cx: &Resolve<'_>) {
        let Some(tints) = self.tints.map(|id| cx.bridge.group(id)) else { return };
        let instancers = cx.bridge.instancers();
        if tints.dirty().is_empty() && tints.left().is_empty() && instancers.dirty().is_empty() {
            return;
        }
        self.selected = None;
        self.linked = None;

        let opacity = |entity| cx.world.get::<Gprim>(entity)?.tint().opacity;
        let changed_instances =
            instancers.dirty().ranges(instancers.rows().len() as u32).into_iter().flatten();
        let changed_instances = changed_instances.map(|row| &instancers.rows()[row as usize]);
        self.has_faded_rows &= !(tints.entities().is_empty() && instancers.rows().is_empty());
        self.has_faded_rows = self.has_faded_rows
            || (tints.dirty_entities().filter_map(opacity))
                .chain(changed_instances.filter(|row| row.shape != 0).map(|row| row.opacity))
                .any(|opacity| opacity < 1.0);
    }

    fn select(&mut self, cx: &Update<'_>) -> Result<()> {
        let wanted = &self.settings.selection;
        let tables = cx.geometry.tables();
        self.selected.take_if(|(roots, known, _)| (&*roots, *known) != (wanted, tables));
        if self.selected.is_none() && !wanted.is_empty() {
            let bits = RowSet::beneath(wanted, cx.bridge, cx.geometry);
            self.selected = Some((wanted.clone(), tables, cx.frame.upload(&bits.0)?));
        }
        Ok(())
    }

    fn link(&mut self, cx: &Update<'_>) -> Result<()> {
        let wanted = &self.lights_and_cameras.lighting.links;
        let tables = cx.geometry.tables();
        self.linked.take_if(|(links, known, _)| (&*links, *known) != (wanted, tables));
        if self.linked.is_none() && !wanted.is_empty() {
            let bits = wanted.missed_by_rows(cx.bridge, cx.geometry);
            self.linked = Some((wanted.clone(), tables, cx.frame.upload(&bits)?));
        }
        Ok(())
    }

    /// Where the host can tell that the first light stands apart, it spares the picture six views that
    /// the device would find no use for.
    fn key_needs_cube(&self, cx: &Update<'_>) -> bool {
        let key = self.lights_and_cameras.lighting.lights.first();
        key.filter(|key| key.needs_cube_map()).is_some_and(|key| {
            let extent = Rows::new(cx.world, cx.bridge, cx.geometry).extent_if_quick();
            !extent.is_some_and(|extent| key.sees_in_one_map(extent))
        })
    }

    /// A frame that holds no work has changed nothing on the device, whichever stages it has.
    fn is_up_to_date(&self, cx: &Update<'_>) -> bool {
        self.shown.as_ref().is_some_and(|(settings, tables, future)| {
            (settings, *tables) == (&self.settings, cx.geometry.tables())
                && future.value().is_ok()
                && cx.frame.counters() == Counters::default()
        })
    }
}

impl Stage for Renderer {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        bridge.support(geometry::KINDS);
        bridge.support(&[types::POINT_INSTANCER]);
        self.tints =
            Some(bridge.add_group(Signature::DRAWN | Signature::SHAPE_ID, Signature::TINT));
        self.materials.register(bridge)?;
        self.strands.register(bridge);
        self.lights_and_cameras.register(bridge)
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let root = cx.scene.prim(Path::ROOT).map(|root| root.data.clone()).unwrap_or_default();
        let up = root.get(globals::UP_AXIS);
        let is_z_up = up.is_some_and(|axis| axis.as_str() == "Z");
        let has_new_up = std::mem::replace(&mut self.is_z_up, is_z_up) != is_z_up;
        if self.lights_and_cameras.follow(cx, &root)? || has_new_up {
            self.shown = None;
        }
        self.follow_rows(cx);

        let implied = if self.settings.paused { Demand::Warnings } else { Demand::Everything };
        // The other half is for geometry, the picture's own images and other programs.
        let budget = self.settings.texture_budget.unwrap_or(cx.gpu.device().memory_bytes() / 2);
        self.looks.hold_materials(cx, &mut self.materials);
        let regrouped = self.materials.follow(cx, self.demand.unwrap_or(implied), budget)?;
        self.looks.follow_with_strands(cx, &self.materials, &regrouped, &mut self.strands)
    }

    fn reads(&self) -> Signature {
        Signature::GEOMETRY | Signature::DEFORMED | Signature::TRANSFORM
    }

    fn update(&mut self, cx: &mut Update<'_>) -> Result<()> {
        if self.is_up_to_date(cx) && !self.is_compiling() {
            return Ok(());
        }
        self.shown = None;
        if self.settings.paused || self.is_probing || self.materials.is_loading() {
            return Ok(());
        }

        let camera = self.find_camera(cx)?;
        self.select(cx)?;
        self.link(cx)?;
        self.strands.sync(cx.frame, cx.bridge, cx.geometry.tables())?;
        let lighting = &self.lights_and_cameras.lighting;
        let shot = Shot {
            settings: &self.settings,
            camera: self.sample.map_or(camera, |sample| camera.through_lens(sample.lens)),
            is_hosted: false,
            earlier_samples: self.sample.map(|sample| sample.index),
            up: self.up(),
            lighting: (self.settings.scene_lights && !lighting.is_empty()).then_some(lighting),
            tables: cx.geometry.tables(),
            strands: &self.strands,
            has_faded_rows: self.has_faded_rows || camera.has_clipping_planes(),
            key_needs_cube: self.key_needs_cube(cx),
            links: self.linked.as_ref().map_or(0, |(.., bits)| bits.address()),
            selection: self.selected.as_ref().map_or(0, |(.., bits)| bits.address()),
        };
        if shot.is_one_color() && !self.passes.has_own() {
            self.canvas.clear(cx.frame, &shot)?;
        } else {
            self.canvas.draw(cx.frame, &mut self.looks, &mut self.passes, &shot)?;
        }

        self.camera = Some(camera);
        self.shown = Some((self.settings.clone(), shot.tables, cx.frame.future()));
        Ok(())
    }

    fn reset(&mut self) {
        self.lights_and_cameras.reset();
        self.materials.reset();
        self.strands.reset();
        self.passes.reset();
        self.linked = None;
        (self.looks, self.canvas, self.selected, self.shown) = Default::default();
    }
}
