//! Whole pictures, brought to the host.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::render::{Settings, View};
use primrow::{Renderer, Rendering};

use crate::arguments::{given, lend, prim_path, sized};
use crate::error::misuse;
use crate::{PrimrowRuntime, PrimrowStatus};

/// What to render. Past the height, all zeros are the defaults.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowRenderSettings {
    /// The size of this struct.
    pub size: usize,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The path of a camera. Null takes the scene's own, or else frames the scene.
    pub camera: *const c_char,
    /// Stops that are added to the camera's exposure.
    pub exposure: f64,
    /// Whether the background is left clear.
    pub transparent: bool,
    /// Whether shadows are left out.
    pub no_shadows: bool,
    /// Whether every strand is drawn, however small its groom is in the picture.
    pub all_strands: bool,
}

/// Runs a frame, draws it and waits for the picture, on a device from `primrow_device_open`.
///
/// It gives four bytes a pixel, from the top left: sRGB and alpha, not premultiplied. They last until
/// this is called again. The first call uploads the scene again, with its textures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_render(
    runtime: Option<&mut PrimrowRuntime>,
    settings: *const PrimrowRenderSettings,
    out: Option<&mut MaybeUninit<*const u8>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        // SAFETY: the caller's promise.
        let asked = unsafe { sized(settings, "settings") }?;
        // SAFETY: as above.
        let camera =
            (!asked.camera.is_null()).then(|| unsafe { prim_path(asked.camera) }).transpose()?;
        if asked.width == 0 || asked.height == 0 || !asked.exposure.is_finite() {
            return Err(misuse("a picture needs a width, a height and a finite exposure"));
        }
        let mut settings = Settings::new([asked.width, asked.height]);
        settings.view = camera.map_or(View::Auto, View::Prim);
        settings.exposure = asked.exposure;
        settings.background = settings.background.filter(|_| !asked.transparent);
        settings.shadows = !asked.no_shadows;
        settings.all_strands = asked.all_strands;
        // Other frames only follow the scene. A capture draws all the same.
        settings.paused = true;

        let (runtime, submitter) = this.with_submitter()?;
        match runtime.stage::<Renderer>() {
            Some(_) => *runtime.render_settings()? = settings,
            None => runtime.add_stage(Renderer::new(settings))?,
        }
        let picture = runtime.capture(submitter)?.wait(submitter)?;
        let cameras = runtime.stage().map_or(&[][..], Renderer::cameras);
        if let Some(camera) = camera.filter(|camera| !cameras.contains(camera)) {
            return Err(misuse(format_args!("{camera} is no usable camera")));
        }
        this.lists.pixels = picture.color;
        Ok(&this.lists.pixels)
    })
}
