//! Makes a runtime.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::Setup;
use primrow::gpu::vk;
use primrow::render::{HairRenderer, Inventory};
use primrow::scene::Token;

use super::Lists;
use crate::arguments::{create, elements, given, sized, text};
use crate::error::Result;
use crate::{PrimrowDevice, PrimrowRuntime, PrimrowScene, PrimrowStatus};

/// How a runtime works. All zeros are the defaults.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PrimrowOptions {
    /// The bytes of new geometry that one frame may upload, or 0 for no limit.
    pub upload_budget: u64,
    /// Whether the previous frame's points are kept, for motion vectors.
    pub previous_points: bool,
}

/// The same, with all else that a host can ask for. All zeros are the defaults.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PrimrowSetup {
    /// The size of this struct.
    pub size: usize,
    /// The bytes of new geometry that one frame may upload, or 0 for no limit.
    pub upload_budget: u64,
    /// The names of primvars that every shape holds, beside those that its materials read.
    pub primvars: *const *const c_char,
    /// Their number.
    pub primvar_count: usize,
    /// `VkBufferUsageFlags` that the buffers get beside their own, as for ray tracing.
    pub buffer_usage: u32,
    /// How often subdivision surfaces are refined, unless they say so themselves.
    pub refine: u32,
    /// Whether the previous frame's points are kept, for motion vectors.
    pub previous_points: bool,
    /// Whether meshes with texture coordinates get tangents.
    pub tangents: bool,
    /// Whether each instance has an id and its previous row.
    pub instance_history: bool,
    /// Whether `primrow_runtime_changes` works.
    pub changes: bool,
    /// Whether `primrow_runtime_lights` and `primrow_runtime_cameras` work.
    pub inventory: bool,
    /// Whether `primrow_runtime_draw_hair` and `primrow_runtime_cast_hair_shadow` work.
    pub draws_hair: bool,
}

/// Makes a runtime, whose first frame loads the scene. Null `options` are the defaults.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_new(
    scene: Option<&PrimrowScene>,
    device: Option<&PrimrowDevice>,
    options: Option<&PrimrowOptions>,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowRuntime>>>>,
) -> PrimrowStatus {
    let PrimrowOptions { upload_budget, previous_points } = options.copied().unwrap_or_default();
    let setup = PrimrowSetup { upload_budget, previous_points, ..PrimrowSetup::default() };
    create(out, || setup.runtime(scene, device))
}

/// The same with a `setup`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_new_with(
    scene: Option<&PrimrowScene>,
    device: Option<&PrimrowDevice>,
    setup: *const PrimrowSetup,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowRuntime>>>>,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    create(out, || unsafe {
        let setup = sized(setup, "setup")?;
        let names = elements(setup.primvars, setup.primvar_count, "primvars")?.iter();
        let names = names.map(|&name| text(name, "primvars").map(Token::new));
        let names = names.collect::<Result<Vec<_>>>()?;
        let mut made = setup.runtime(scene, device)?;
        made.runtime.bridge_mut().keep_primvars(&names);
        Ok(made)
    })
}

impl PrimrowSetup {
    fn runtime(
        &self,
        scene: Option<&PrimrowScene>,
        device: Option<&PrimrowDevice>,
    ) -> Result<PrimrowRuntime> {
        let mut setup = Setup::default();
        setup.refine = self.refine;
        setup.options.upload_budget = Some(self.upload_budget).filter(|&bytes| bytes > 0);
        setup.options.gpu.buffer_usage = vk::BufferUsageFlags::from_raw(self.buffer_usage);
        setup.options.previous_points = self.previous_points;
        setup.options.tangents = self.tangents;
        setup.options.instance_history = self.instance_history;
        setup.options.changes = self.changes;

        let mut runtime =
            setup.runtime(given(scene, "scene")?.index(), &given(device, "device")?.0)?;
        if self.inventory {
            runtime.add_stage(Inventory::default())?;
        }
        if self.draws_hair {
            runtime.add_stage(HairRenderer::default())?;
        }
        Ok(PrimrowRuntime { frame: None, submitter: None, runtime, lists: Lists::default() })
    }
}
