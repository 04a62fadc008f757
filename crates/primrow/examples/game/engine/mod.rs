//! A forward renderer with skinning, a shadow map and a temporal filter. It knows nothing of primrow.

mod pipelines;
mod resources;

use ash::vk::{self, BufferUsageFlags as Usage, Format, ImageLayout as Layout};
use image::RgbaImage;
use primrow::glam::dcamera::rh::{proj::directx, view::look_at_mat4};
use primrow::glam::{DMat4, DVec2, DVec3, Mat4, Vec2, Vec3, vec3};

use self::pipelines::Pipelines;
use self::resources::Buffer;
pub use self::resources::Target;
use crate::{Result, Vulkan};

pub const SUN_DIRECTION: Vec3 = vec3(0.62, -0.64, -0.45);
pub const SUN: Vec3 = vec3(4.0, 3.7, 3.2);
pub const LAMP_POSITION: Vec3 = vec3(1.9, 1.1, -0.2);
pub const LAMP: Vec3 = vec3(2.5, 1.5, 0.7);
pub const SKY: Vec3 = vec3(0.3, 0.38, 0.52);
pub const GROUND: Vec3 = vec3(0.12, 0.14, 0.07);

/// A skinned vertex: its position, its normal, and its position in the frame before.
pub const VERTEX_BYTES: u32 = 48;

const MAX_INSTANCES: u64 = 32;
const BYTES_OF_FRAME: u64 = 64 << 10;

pub struct Mesh {
    pub points: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// Those of the second joint.
    pub weights: Vec<f32>,
    pub indices: Vec<i32>,
}

#[derive(Clone, Copy)]
pub struct Instance {
    /// Its place and its joints, in this frame and the one before.
    pub poses: [(Mat4, [Mat4; 2]); 2],
    pub color: Vec3,
}

/// Depth is reversed.
#[derive(Clone, Copy, Default)]
pub struct Camera {
    pub view: DMat4,
    /// With the jitter.
    pub projection: DMat4,
    /// In pixels, right and down.
    pub jitter: Vec2,
}

impl Camera {
    pub fn of_sun() -> Self {
        Self {
            view: look_at_mat4(SUN_DIRECTION.as_dvec3() * -6.0, DVec3::ZERO, DVec3::Y),
            projection: directx::orthographic(-3.0, 3.0, -3.0, 3.0, 12.0, 1.0),
            jitter: Vec2::ZERO,
        }
    }

    fn at(eye: DVec3, size: [u32; 2], frame: u32) -> Self {
        let size = DVec2::from(size.map(f64::from));
        // Roberts' sequence covers a pixel evenly.
        let jitter = (DVec2::new(0.754_878, 0.569_840) * f64::from(frame)).fract() - 0.5;
        let shift = DMat4::from_translation((jitter * DVec2::new(2.0, -2.0) / size).extend(0.0));
        Self {
            view: look_at_mat4(eye, DVec3::Y * 0.3, DVec3::Y),
            projection: shift * directx::perspective_infinite_reverse(0.65, size.x / size.y, 0.1),
            jitter: jitter.as_vec2(),
        }
    }

    fn clip(&self) -> [f32; 16] {
        (self.projection * self.view).as_mat4().to_cols_array()
    }
}

pub struct Engine<'a> {
    pub vulkan: &'a Vulkan,
    pub color: Target<'a>,
    pub depth: Target<'a>,
    pub motion: Target<'a>,
    pub shadow_map: Target<'a>,
    pub camera: Camera,
    pub previous_camera: Camera,
    pipelines: Pipelines<'a>,
    /// `Frame` of `engine.wgsl`.
    frame: Buffer<'a>,
    indices: Buffer<'a>,
    skinned: Buffer<'a>,
    /// The picture, for the host to read.
    pixels: Buffer<'a>,
    _rest_and_history: [Buffer<'a>; 2],
    vertex_count: u32,
    index_count: u32,
    instance_count: u32,
    pictures: u32,
}

impl<'a> Engine<'a> {
    pub fn new(vulkan: &'a Vulkan, mesh: &Mesh, size: [u32; 2]) -> Result<Self> {
        let vertices = mesh.points.len() as u64;
        let pixel_count = u64::from(size[0] * size[1]);
        let frame = Buffer::shared(vulkan, BYTES_OF_FRAME, Usage::STORAGE_BUFFER)?;
        let pixels = Buffer::shared(vulkan, 4 * pixel_count, Usage::STORAGE_BUFFER)?;
        let history = Buffer::on_device(vulkan, 2 * 16 * pixel_count, Usage::STORAGE_BUFFER)?;
        // primrow copies from the skinned vertices.
        let usage = Usage::STORAGE_BUFFER | Usage::VERTEX_BUFFER | Usage::TRANSFER_SRC;
        let bytes = MAX_INSTANCES * vertices * u64::from(VERTEX_BYTES);
        let skinned = Buffer::on_device(vulkan, bytes, usage)?;

        let indices = Buffer::shared(vulkan, 4 * mesh.indices.len() as u64, Usage::INDEX_BUFFER)?;
        indices.write(&mesh.indices)?;
        let rest = Buffer::shared(vulkan, 32 * vertices, Usage::STORAGE_BUFFER)?;
        let vertex = |index: usize| {
            [mesh.points[index].extend(mesh.weights[index]), mesh.normals[index].extend(0.0)]
        };
        rest.write(&Vec::from_iter((0..mesh.points.len()).map(vertex)))?;

        let color = Target::new(vulkan, size, Format::R16G16B16A16_SFLOAT)?;
        let motion = Target::new(vulkan, size, Format::R16G16_SFLOAT)?;
        let depth = Target::new(vulkan, size, Format::D32_SFLOAT)?;
        let side = size[0].next_power_of_two().min(2048);
        let shadow_map = Target::new(vulkan, [side; 2], Format::D32_SFLOAT)?;
        let buffers = [&frame, &rest, &skinned, &history, &pixels];
        Ok(Self {
            vulkan,
            pipelines: Pipelines::new(vulkan, buffers, [&shadow_map, &color, &motion])?,
            color,
            depth,
            motion,
            shadow_map,
            camera: Camera::default(),
            previous_camera: Camera::default(),
            frame,
            indices,
            skinned,
            pixels,
            _rest_and_history: [rest, history],
            vertex_count: vertices as u32,
            index_count: mesh.indices.len() as u32,
            instance_count: 0,
            pictures: 0,
        })
    }

    /// Begins the command buffer, and records the skinning of every instance.
    pub fn begin(&mut self, eye: DVec3, instances: &[Instance]) -> Result<vk::CommandBuffer> {
        if instances.len() as u64 > MAX_INSTANCES {
            return Err(format!("the engine draws at most {MAX_INSTANCES} instances").into());
        }
        let camera = Camera::at(eye, self.color.size, self.pictures);
        self.previous_camera = if self.pictures == 0 { camera } else { self.camera };
        self.camera = camera;
        self.instance_count = instances.len() as u32;

        let mut floats =
            [camera, self.previous_camera, Camera::of_sun()].map(|it| it.clip()).concat();
        for vector in [SUN_DIRECTION.normalize(), SUN, LAMP_POSITION, LAMP, SKY, GROUND] {
            floats.extend(vector.extend(0.0).to_array());
        }
        floats.extend((camera.jitter - self.previous_camera.jitter).to_array());
        floats.extend([self.pictures, self.vertex_count].map(f32::from_bits));
        for Instance { poses, color } in instances {
            let matrices = poses.iter().flat_map(|(place, [low, high])| [place, low, high]);
            floats.extend(matrices.flat_map(Mat4::to_cols_array));
            floats.extend(color.extend(1.0).to_array());
        }
        self.frame.write(&floats)?;

        let commands = self.vulkan.begin()?;
        self.dispatch(self.pipelines.skin, [self.vertex_count, self.instance_count]);
        Ok(commands)
    }

    /// The buffer, the offset and the size of an instance's skinned vertices.
    pub fn skinned(&self, instance: usize) -> (vk::Buffer, u64, u64) {
        let bytes = u64::from(self.vertex_count * VERTEX_BYTES);
        (self.skinned.raw, instance as u64 * bytes, bytes)
    }

    pub fn draw_shadow_map(&self) {
        self.draw(self.pipelines.shadow, &[], &self.shadow_map);
    }

    pub fn draw_scene(&self) {
        self.shadow_map.transition(Layout::SHADER_READ_ONLY_OPTIMAL);
        let sky = (1.6 * SKY).extend(1.0).to_array();
        self.draw(
            self.pipelines.scene,
            &[(&self.color, sky), (&self.motion, [0.0; 4])],
            &self.depth,
        );
    }

    /// Blends the frame with those before it along the motion vectors, and makes the picture.
    pub fn filter(&mut self) {
        self.color.transition(Layout::SHADER_READ_ONLY_OPTIMAL);
        self.motion.transition(Layout::SHADER_READ_ONLY_OPTIMAL);
        self.dispatch(self.pipelines.filter, self.color.size);
        self.pictures += 1;
    }

    /// That of the last frame, which has finished.
    pub fn picture(&self) -> Result<RgbaImage> {
        let [width, height] = self.color.size;
        Ok(RgbaImage::from_raw(width, height, self.pixels.read()?)
            .ok_or("the picture is cut short")?)
    }

    /// Whatever follows sees what it writes.
    fn dispatch(&self, pipeline: vk::Pipeline, [across, down]: [u32; 2]) {
        use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
        let Vulkan { device, commands, .. } = self.vulkan;
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(Stage::COMPUTE_SHADER)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(Stage::ALL_COMMANDS | Stage::HOST)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        self.pipelines.bind(vk::PipelineBindPoint::COMPUTE, pipeline);
        // SAFETY: the buffer is recording, outside a pass.
        unsafe {
            device.cmd_dispatch(*commands, across.div_ceil(64), down, 1);
            let info = vk::DependencyInfo::default().memory_barriers(&barriers);
            device.cmd_pipeline_barrier2(*commands, &info);
        }
    }

    /// Clears the targets, and draws every instance.
    fn draw(&self, pipeline: vk::Pipeline, colors: &[(&Target, [f32; 4])], depth: &Target) {
        let cleared = |target: &Target, layout, float32| {
            target.transition(layout);
            vk::RenderingAttachmentInfo::default()
                .image_view(target.view)
                .image_layout(layout)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32 } })
        };
        let color = |&(target, value)| cleared(target, Layout::COLOR_ATTACHMENT_OPTIMAL, value);
        let colors: Vec<_> = colors.iter().map(color).collect();
        let [width, height] = depth.size;
        let depth = cleared(depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, [0.0; 4]);
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let pass = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&colors)
            .depth_attachment(&depth);
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32);

        let Vulkan { device, commands, .. } = self.vulkan;
        // SAFETY: the buffer is recording, and the pipeline is made for such targets.
        unsafe {
            device.cmd_begin_rendering(*commands, &pass);
            self.pipelines.bind(vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_set_viewport(*commands, 0, &[viewport.max_depth(1.0)]);
            device.cmd_set_scissor(*commands, 0, &[area]);
            device.cmd_bind_vertex_buffers(*commands, 0, &[self.skinned.raw], &[0]);
            device.cmd_bind_index_buffer(*commands, self.indices.raw, 0, vk::IndexType::UINT32);
            for instance in 0..self.instance_count {
                let first_vertex = (instance * self.vertex_count) as i32;
                device.cmd_draw_indexed(*commands, self.index_count, 1, 0, first_vertex, instance);
            }
            device.cmd_end_rendering(*commands);
        }
    }
}
