//! Hair, drawn into the host's images.

use primrow::Runtime;
use primrow::glam::DMat4;
use primrow::gpu::vk::{self, Handle};
use primrow::gpu::{Frame, HostImage, ImageDesc};
use primrow::render::{HairDrawing, HairMotion, HairPass, HostLight, HostShadowMap, HostView};

use crate::arguments::{given, sized, sized_elements};
use crate::error::{Result, guard, misuse};
use crate::{PrimrowRuntime, PrimrowStatus};

/// One layer of a host's two-dimensional image, which belongs to the main queue's family and outlives
/// the frame.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowImage {
    /// The size of this struct.
    pub size: usize,
    /// The `VkImage`.
    pub image: u64,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Its `VkFormat`.
    pub format: i32,
    /// Its `VkImageUsageFlags`.
    pub usage: u32,
    /// The `VkImageLayout` in which primrow finds it and leaves it.
    pub layout: i32,
    /// The samples in a pixel. 0 stands for 1.
    pub samples: u32,
    /// The layer, such as a cascade or a face of a cube.
    pub layer: u32,
}

/// The matrices with which a host draws an image, laid out as `PRIMROW_TYPE_MATRIX`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowView {
    /// The size of this struct.
    pub size: usize,
    /// From the world to the eye's space.
    pub view: [f64; 16],
    /// From there to clip space, jitter included.
    pub projection: [f64; 16],
    /// The pixels by which the jitter moves the picture, right and down.
    pub jitter: [f32; 2],
    /// Whether depth runs from 1 at the near plane to 0.
    pub reversed_depth: bool,
    /// Whether clip space has +Y at the top of the image, as with a viewport of negative height.
    pub y_up: bool,
}

/// A depth image that the host has drawn from a light.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowShadowMap {
    /// The size of this struct.
    pub size: usize,
    /// It can be sampled, and is an attachment too if hair casts into it.
    pub image: *const PrimrowImage,
    /// What it was drawn with.
    pub view: *const PrimrowView,
}

/// One of the host's lights.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowHostLight {
    /// The size of this struct.
    pub size: usize,
    /// Where it is, unless it is distant.
    pub position: [f64; 3],
    /// Which way its light travels, if it is distant or has a cone.
    pub direction: [f32; 3],
    /// Linear irradiance: everywhere if it is distant, and else at a distance of 1.
    pub color: [f32; 3],
    /// The angles from its direction between which it fades, in radians. Zeros stand for no cone.
    pub cone: [f32; 2],
    /// Its size, which widens its highlights.
    pub radius: f32,
    /// Whether it is a sun.
    pub is_distant: bool,
    /// Whether hair doesn't shade hair under it. At most 16 lights may leave this false.
    pub no_self_shadows: bool,
    /// The shadows of the host's scene. A point takes the first map that covers it.
    pub shadow_maps: *const PrimrowShadowMap,
    /// Their number.
    pub shadow_map_count: usize,
}

/// What hair is drawn into, and under what light. Past `depth`, all zeros are the defaults.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowHairPass {
    /// The size of this struct.
    pub size: usize,
    /// What the images were drawn with.
    pub view: *const PrimrowView,
    /// A colour attachment, over which hair's linear light is blended.
    pub color: *const PrimrowImage,
    /// The opaque scene's depth: an attachment that can be sampled.
    pub depth: *const PrimrowImage,
    /// For motion vectors, or null. They need `previous_points` and `instance_history`.
    pub motion: *const PrimrowImage,
    /// With `motion`, the view in the frame before.
    pub previous_view: *const PrimrowView,
    /// What is written for a step of the image's whole width and height. Zeros stand for 1.
    pub motion_scale: [f32; 2],
    /// The lights.
    pub lights: *const PrimrowHostLight,
    /// Their number.
    pub light_count: usize,
    /// The ambient light from above.
    pub sky: [f32; 3],
    /// That from below.
    pub ground: [f32; 3],
    /// Which way is above. Zeros stand for +Y.
    pub up: [f32; 3],
    /// The share of a pixel that hair must cover to write its depth and motion. 0 stands for half.
    pub solid_coverage: f32,
    /// Whether hair leaves the depth as it is.
    pub keeps_depth: bool,
    /// Whether hair doesn't shade hair at all.
    pub no_self_shadows: bool,
    /// Whether every strand is drawn, however small its groom is in the picture.
    pub all_strands: bool,
}

/// Draws the hair over the host's opaque scene, on a runtime with `draws_hair`.
///
/// It records into the open frame's main command buffer, outside a render pass, with its own barriers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_draw_hair(
    runtime: Option<&mut PrimrowRuntime>,
    pass: *const PrimrowHairPass,
) -> PrimrowStatus {
    guard(|| {
        let (runtime, frame) = given(runtime, "runtime")?.in_frame()?;
        // SAFETY: the caller's promise.
        let pass = unsafe { sized(pass, "pass")?.read() }?;
        Ok(runtime.draw_hair(frame, &pass)?)
    })
}

/// Adds the hair to a shadow map that holds the host's own casters already, in the same way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_cast_hair_shadow(
    runtime: Option<&mut PrimrowRuntime>,
    map: *const PrimrowShadowMap,
) -> PrimrowStatus {
    guard(|| {
        let (runtime, frame) = given(runtime, "runtime")?.in_frame()?;
        // SAFETY: the caller's promise.
        let map = unsafe { sized(map, "map")?.read() }?;
        Ok(runtime.cast_hair_shadow(frame, &map)?)
    })
}

impl PrimrowRuntime {
    fn in_frame(&mut self) -> Result<(&mut Runtime, &mut Frame)> {
        let frame = self.frame.as_mut().ok_or_else(|| misuse("no frame is recorded"))?;
        Ok((&mut self.runtime, frame))
    }
}

impl PrimrowHairPass {
    unsafe fn read(&self) -> Result<HairPass> {
        // SAFETY: its pointers are null or valid, as the header says of all.
        let mut pass = unsafe {
            let color = image(self.color, "color")?;
            let mut pass =
                HairPass::new(view(self.view, "view")?, color, image(self.depth, "depth")?);
            let lights = sized_elements(self.lights, self.light_count, "lights")?;
            pass.lights = lights.iter().map(|light| light.read()).collect::<Result<_>>()?;
            if !self.motion.is_null() {
                let previous = view(self.previous_view, "previous_view")?;
                pass.motion = Some(HairMotion::new(image(self.motion, "motion")?, previous));
            }
            pass
        };
        if let Some(motion) = pass.motion.as_mut().filter(|_| self.motion_scale != [0.0; 2]) {
            motion.scale = self.motion_scale.into();
        }
        if self.up != [0.0; 3] {
            pass.up = self.up.into();
        }
        if self.solid_coverage != 0.0 {
            pass.solid_coverage = self.solid_coverage;
        }
        pass.sky = self.sky.into();
        pass.ground = self.ground.into();
        pass.writes_depth = !self.keeps_depth;
        pass.self_shadows = !self.no_self_shadows;
        pass.all_strands = self.all_strands;
        Ok(pass)
    }
}

impl PrimrowHostLight {
    unsafe fn read(&self) -> Result<HostLight> {
        let position = self.position.into();
        let direction = self.direction.into();
        let color = self.color.into();
        let mut light = match self.is_distant {
            true => HostLight::distant(direction, color),
            false if self.cone == [0.0; 2] => HostLight::point(position, color),
            false => HostLight::spot(position, direction, self.cone, color),
        };
        light.radius = self.radius;
        light.self_shadows = !self.no_self_shadows;
        // SAFETY: its pointers are null or valid, as the header says of all.
        light.shadow_maps = unsafe {
            let maps = sized_elements(self.shadow_maps, self.shadow_map_count, "shadow_maps")?;
            maps.iter().map(|map| map.read()).collect::<Result<_>>()?
        };
        Ok(light)
    }
}

impl PrimrowShadowMap {
    unsafe fn read(&self) -> Result<HostShadowMap> {
        // SAFETY: its pointers are null or valid, as the header says of all.
        unsafe { Ok(HostShadowMap::new(image(self.image, "image")?, view(self.view, "view")?)) }
    }
}

unsafe fn view(pointer: *const PrimrowView, name: &str) -> Result<HostView> {
    // SAFETY: the caller's promise.
    let given = unsafe { sized(pointer, name) }?;
    let [view, projection] = [&given.view, &given.projection].map(DMat4::from_cols_array);
    let mut view = HostView::new(view, projection);
    view.jitter = given.jitter.into();
    view.reversed_depth = given.reversed_depth;
    view.y_up = given.y_up;
    Ok(view)
}

unsafe fn image(pointer: *const PrimrowImage, name: &str) -> Result<HostImage> {
    // SAFETY: the caller's promise.
    let given = unsafe { sized(pointer, name) }?;
    let format = vk::Format::from_raw(given.format);
    let mut desc = ImageDesc::target([given.width, given.height], format, given.samples.max(1));
    desc.usage = vk::ImageUsageFlags::from_raw(given.usage);
    desc.layers = (given.layer > 0).then(|| given.layer.saturating_add(1));
    let layout = vk::ImageLayout::from_raw(given.layout);
    // SAFETY: `PrimrowImage` asks the same of the host.
    Ok(unsafe { HostImage::new(vk::Image::from_raw(given.image), desc, layout) }
        .with_layer(given.layer))
}
