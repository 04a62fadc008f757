//! The scene's lights and cameras, placed in the world.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::Runtime;
use primrow::glam::DMat4;
use primrow::render::Inventory;

use crate::arguments::{given, lend};
use crate::error::{Result, misuse};
use crate::{PrimrowRuntime, PrimrowStatus};

/// One light that shines, or one instance of one. `primrow_reader_fields` gives its other inputs.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowLight {
    /// The size of this struct.
    pub size: usize,
    /// The prim.
    pub path: *const c_char,
    /// Its USD type, such as "SphereLight".
    pub kind: *const c_char,
    /// To the world, laid out as `PRIMROW_TYPE_MATRIX`. It shines down its -Z axis.
    pub matrix: [f64; 16],
    /// Its irradiance: everywhere if it is distant, and else at a distance of 1. A dome's radiance.
    pub color: [f32; 3],
    /// What multiplies it in diffuse reflection.
    pub diffuse: f32,
    /// The same in specular reflection.
    pub specular: f32,
    /// That of a disk with its outline's area.
    pub radius: f32,
    /// The angles from its axis, in radians, at which it starts to fade and has faded.
    pub cone: [f32; 2],
    /// Whether it casts shadows.
    pub casts_shadow: bool,
}

/// One usable camera.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowCamera {
    /// The size of this struct.
    pub size: usize,
    /// The prim.
    pub path: *const c_char,
    /// To the world, laid out as `PRIMROW_TYPE_MATRIX`. It looks down its -Z axis, with +Y up.
    pub matrix: [f64; 16],
    /// The window's width and height: in scene units if orthographic, else at a distance of 1.
    pub window: [f64; 2],
    /// How far the window's centre is from the axis, in the same measure.
    pub shift: [f64; 2],
    /// The distances of the near and the far plane.
    pub range: [f64; 2],
    /// In stops.
    pub exposure: f64,
    /// In scene units. With 0, everything is sharp.
    pub lens_radius: f64,
    /// The depth at which things are sharp.
    pub focus_distance: f64,
    /// When the shutter opens and closes, in time codes from the frame.
    pub shutter: [f64; 2],
    /// Whether rays are parallel.
    pub orthographic: bool,
}

/// Lists the lights of the last frame, on a runtime with `inventory`, until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_lights(
    runtime: Option<&mut PrimrowRuntime>,
    out: Option<&mut MaybeUninit<*const *const PrimrowLight>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        let lights = inventory(&this.runtime)?.lights().to_vec();
        Ok(this.lists.lights.replace(lights, |light, kept| PrimrowLight {
            size: size_of::<PrimrowLight>(),
            path: kept.text(light.path),
            kind: kept.text(light.kind),
            matrix: DMat4::from(light.transform).to_cols_array(),
            color: light.color.into(),
            diffuse: light.diffuse,
            specular: light.specular,
            radius: light.radius,
            cone: light.cone,
            casts_shadow: light.casts_shadow,
        }))
    })
}

/// The same for the cameras.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_cameras(
    runtime: Option<&mut PrimrowRuntime>,
    out: Option<&mut MaybeUninit<*const *const PrimrowCamera>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        let cameras = inventory(&this.runtime)?.cameras().to_vec();
        Ok(this.lists.cameras.replace(cameras, |(path, camera), kept| PrimrowCamera {
            size: size_of::<PrimrowCamera>(),
            path: kept.text(path),
            matrix: DMat4::from_mat3_translation(camera.axes(), camera.transform.translation)
                .to_cols_array(),
            window: camera.window.into(),
            shift: camera.shift.into(),
            range: [camera.near, camera.far],
            exposure: camera.exposure,
            lens_radius: camera.lens_radius,
            focus_distance: camera.focus_distance,
            shutter: camera.shutter,
            orthographic: camera.orthographic,
        }))
    })
}

fn inventory(runtime: &Runtime) -> Result<&Inventory> {
    runtime.stage().ok_or_else(|| misuse("the runtime was set up without `inventory`"))
}
