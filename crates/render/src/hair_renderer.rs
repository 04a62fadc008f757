//! The stage that draws hair into a host's picture.

use primrow_bridge::{Bridge, Signature, geometry};
use primrow_gpu::{Address, Frame};
use primrow_runtime::{Resolve, Result, Runtime, Stage, Tables, Update};
use primrow_scene::schema::types;

use crate::draw::{HostCanvas, HostScene, Looks, StrandJobs};
use crate::look::{Demand, Materials};
use crate::{HairPass, HostError, HostShadowMap};

/// Keeps the scene's curves and points ready for [`HairDrawing`], with their materials.
///
/// Add it after any deformers. By itself it draws nothing, and it leaves meshes to the host.
pub struct HairRenderer {
    /// As [`Settings::texture_budget`](crate::Settings::texture_budget).
    pub texture_budget: Option<u64>,
    /// Whether a call waits for the shaders of new material networks, as it does at first. If not,
    /// other threads compile them, and display colours show meanwhile.
    pub waits_for_shaders: bool,
    materials: Materials,
    looks: Looks,
    strands: StrandJobs,
    tables: Tables,
    canvas: HostCanvas,
}

/// Draws a runtime's curves and points into a host's images. The runtime needs a [`HairRenderer`].
///
/// Each call records into the runtime's open frame, after the host's own commands so far, and may
/// be made any number of times. The command buffer is outside a render pass. A call orders itself
/// with all earlier and later uses of the images, and leaves them in the layouts that it found. It
/// changes the bound pipelines, sets, push constants, viewport and scissor.
pub trait HairDrawing: sealed::Sealed {
    /// Adds the hair to a shadow map that holds the host's own casters already.
    ///
    /// Partial coverage is dithered, for the host's filter to smooth. For the rest of this frame,
    /// [`draw_hair`](Self::draw_hair) sees the map as it was before, so hair isn't shaded twice.
    fn cast_hair_shadow(&mut self, frame: &mut Frame, map: &HostShadowMap) -> Result<()>;

    /// Draws the hair over the host's opaque scene.
    fn draw_hair(&mut self, frame: &mut Frame, pass: &HairPass) -> Result<()>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for primrow_runtime::Runtime {}
}

impl HairDrawing for Runtime {
    fn cast_hair_shadow(&mut self, frame: &mut Frame, map: &HostShadowMap) -> Result<()> {
        let (canvas, scene) = parts(self)?;
        canvas.cast(frame, scene, map)?;
        Ok(frame.flush()?)
    }

    fn draw_hair(&mut self, frame: &mut Frame, pass: &HairPass) -> Result<()> {
        let previous_rows = pass.motion.map(|_| previous_rows(self).ok_or(HostError::NoHistory));
        let previous_rows = previous_rows.transpose()?;
        let (canvas, scene) = parts(self)?;
        canvas.draw(frame, scene, pass, previous_rows)?;
        Ok(frame.flush()?)
    }
}

/// The two tables of instances as they were in the frame before, if that and its points are kept.
fn previous_rows(runtime: &Runtime) -> Option<[Address; 2]> {
    let outputs = runtime.outputs().filter(|_| runtime.options().previous_points)?;
    Some([outputs.previous_instances()?.address, outputs.previous_instanced()?.address])
}

fn parts(runtime: &mut Runtime) -> Result<(&mut HostCanvas, HostScene<'_>), HostError> {
    let stage = runtime.stage_mut::<HairRenderer>().ok_or(HostError::NoRenderer)?;
    let scene = HostScene {
        tables: stage.tables,
        strands: &stage.strands,
        looks: &mut stage.looks,
        waits_for_shaders: stage.waits_for_shaders,
    };
    Ok((&mut stage.canvas, scene))
}

impl Default for HairRenderer {
    fn default() -> Self {
        Self {
            texture_budget: None,
            waits_for_shaders: true,
            materials: Materials::default(),
            looks: Looks::without_meshes(),
            strands: StrandJobs::default(),
            tables: Tables::default(),
            canvas: HostCanvas::default(),
        }
    }
}

impl Stage for HairRenderer {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        bridge.support(geometry::KINDS);
        bridge.support(&[types::POINT_INSTANCER]);
        self.strands.register(bridge);
        self.materials.register(bridge)
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let budget = self.texture_budget.unwrap_or(cx.gpu.device().memory_bytes() / 2);
        self.looks.hold_materials(cx, &mut self.materials);
        let regrouped = self.materials.follow(cx, Demand::Everything, budget)?;
        self.looks.follow_with_strands(cx, &self.materials, &regrouped, &mut self.strands)
    }

    fn reads(&self) -> Signature {
        Signature::GEOMETRY | Signature::DEFORMED | Signature::TRANSFORM
    }

    fn update(&mut self, cx: &mut Update<'_>) -> Result<()> {
        self.tables = cx.geometry.tables();
        self.canvas.begin_frame();
        Ok(self.strands.sync(cx.frame, cx.bridge, self.tables)?)
    }

    fn reset(&mut self) {
        self.materials.reset();
        self.strands.reset();
        self.looks = Looks::without_meshes();
        self.canvas = HostCanvas::default();
    }
}
