//! The engine's one pipeline, which draws line strips, and the image that it draws them in.

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use image::RgbaImage;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::{Result, Vulkan};

const SIZE: vk::Extent2D = vk::Extent2D { width: 960, height: 480 };
const BYTES: u64 = SIZE.width as u64 * SIZE.height as u64 * 4;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_SRGB;
const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub struct Draw {
    pub constants: [u32; 2],
    pub vertices: u32,
    pub instances: u32,
}

pub struct Canvas<'a> {
    vulkan: &'a Vulkan,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    image: vk::Image,
    view: vk::ImageView,
    /// The host's copy of the image.
    buffer: vk::Buffer,
    memory: [vk::DeviceMemory; 2],
}

impl<'a> Canvas<'a> {
    /// `wgsl` has the entry points `project` and `shade`, and reads one set with these `bindings`.
    pub fn new(
        vulkan: &'a Vulkan,
        wgsl: &str,
        bindings: &[vk::DescriptorSetLayoutBinding],
    ) -> Result<Self> {
        let device = &vulkan.device;
        // SAFETY: each object is made from those before it.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
            let sets = [device.create_descriptor_set_layout(&info, None)?];
            let constants = [vk::PushConstantRange::default()
                .stage_flags(vk::ShaderStageFlags::ALL_GRAPHICS)
                .size(8)];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&constants);
            let layout = device.create_pipeline_layout(&info, None)?;
            let pipeline = create_pipeline(device, layout, wgsl)?;

            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(FORMAT)
                .extent(SIZE.into())
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
            let image = device.create_image(&info, None)?;
            let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::TRANSFER_DST);
            let buffer = device.create_buffer(&info.size(BYTES), None)?;

            use vk::MemoryPropertyFlags as Memory;
            let memory = [
                vulkan
                    .allocate(device.get_image_memory_requirements(image), Memory::DEVICE_LOCAL)?,
                vulkan.allocate(
                    device.get_buffer_memory_requirements(buffer),
                    Memory::HOST_COHERENT,
                )?,
            ];
            device.bind_image_memory(image, memory[0], 0)?;
            device.bind_buffer_memory(buffer, memory[1], 0)?;

            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(COLOR);
            let view = device.create_image_view(&info, None)?;
            Ok(Self { vulkan, set_layout: sets[0], layout, pipeline, image, view, buffer, memory })
        }
    }

    /// Records the draws, and a copy of their picture for the host.
    pub fn record(&self, set: vk::DescriptorSet, draws: impl Iterator<Item = Draw>) {
        let device = &self.vulkan.device;
        let commands = self.vulkan.commands;
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(Layout::GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let pass = vk::RenderingInfo::default().render_area(SIZE.into()).layer_count(1);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR.aspect_mask);
        let copy = vk::BufferImageCopy::default()
            .image_subresource(layers.layer_count(1))
            .image_extent(SIZE.into());

        // SAFETY: the buffer is recording, and the set lasts until its frame has finished.
        unsafe {
            self.barrier(Layout::UNDEFINED, Stage::COLOR_ATTACHMENT_OUTPUT, Access::MEMORY_WRITE);
            device.cmd_begin_rendering(commands, &pass.color_attachments(&attachments));
            let graphics = vk::PipelineBindPoint::GRAPHICS;
            let stages = vk::ShaderStageFlags::ALL_GRAPHICS;
            device.cmd_bind_pipeline(commands, graphics, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, graphics, self.layout, 0, &[set], &[]);
            for draw in draws {
                let constants = draw.constants.map(u32::to_ne_bytes);
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    stages,
                    0,
                    constants.as_flattened(),
                );
                device.cmd_draw(commands, draw.vertices, draw.instances, 0, 0);
            }
            device.cmd_end_rendering(commands);

            self.barrier(
                Layout::GENERAL,
                Stage::ALL_TRANSFER,
                Access::TRANSFER_READ | Access::TRANSFER_WRITE,
            );
            device.cmd_copy_image_to_buffer(
                commands,
                self.image,
                Layout::GENERAL,
                self.buffer,
                &[copy],
            );
            self.barrier(Layout::GENERAL, Stage::HOST, Access::HOST_READ);
        }
    }

    /// The picture of the last frame, which has finished.
    pub fn picture(&self) -> Result<RgbaImage> {
        let device = &self.vulkan.device;
        // SAFETY: the memory is coherent, and holds `BYTES` that the device has written.
        let pixels = unsafe {
            let mapped = device.map_memory(self.memory[1], 0, BYTES, Default::default())?;
            let pixels = std::slice::from_raw_parts(mapped.cast::<u8>(), BYTES as usize).to_vec();
            device.unmap_memory(self.memory[1]);
            pixels
        };
        Ok(RgbaImage::from_raw(SIZE.width, SIZE.height, pixels)
            .ok_or("the picture is cut short")?)
    }

    /// Orders all earlier writes before the given access, and leaves the image `GENERAL`.
    unsafe fn barrier(&self, from: Layout, stage: Stage, access: Access) {
        let memory = [vk::MemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(stage)
            .dst_access_mask(access)];
        let images = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(stage)
            .dst_access_mask(access)
            .old_layout(from)
            .new_layout(Layout::GENERAL)
            .image(self.image)
            .subresource_range(COLOR)];
        let info =
            vk::DependencyInfo::default().memory_barriers(&memory).image_memory_barriers(&images);
        // SAFETY: the caller's buffer is recording, outside a pass.
        unsafe { self.vulkan.device.cmd_pipeline_barrier2(self.vulkan.commands, &info) };
    }
}

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: every frame was waited for.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_image_view(self.view, None);
            device.destroy_image(self.image, None);
            device.destroy_buffer(self.buffer, None);
            self.memory.into_iter().for_each(|memory| device.free_memory(memory, None));
        }
    }
}

fn create_pipeline(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    wgsl: &str,
) -> Result<vk::Pipeline> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let types =
        Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES).validate(&module)?;
    let spirv = naga::back::spv::write_vec(&module, &types, &Default::default(), None)?;
    // SAFETY: naga writes valid SPIR-V.
    let shader = unsafe {
        device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&spirv), None)
    }?;

    let stages =
        [(vk::ShaderStageFlags::VERTEX, c"project"), (vk::ShaderStageFlags::FRAGMENT, c"shade")]
            .map(|(stage, name)| {
                vk::PipelineShaderStageCreateInfo::default().stage(stage).module(shader).name(name)
            });
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::LINE_STRIP);
    let viewports = [vk::Viewport::default()
        .width(SIZE.width as f32)
        .height(SIZE.height as f32)
        .max_depth(1.0)];
    let scissors = [SIZE.into()];
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let masks = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
    let mut formats =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut formats);

    // SAFETY: everything that the description points to is alive, and is not needed afterwards.
    unsafe {
        let made = device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        device.destroy_shader_module(shader, None);
        Ok(made.map_err(|(_, error)| error)?[0])
    }
}
