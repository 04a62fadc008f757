//! The four pipelines of `engine.wgsl`, and the one descriptor set that they share.

use std::ffi::CStr;

use ash::vk::{self, DescriptorType, Format, ShaderStageFlags as Stage};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::VERTEX_BYTES;
use super::resources::{Buffer, Target};
use crate::{Result, Vulkan};

pub struct Pipelines<'a> {
    vulkan: &'a Vulkan,
    pub skin: vk::Pipeline,
    pub shadow: vk::Pipeline,
    pub scene: vk::Pipeline,
    pub filter: vk::Pipeline,
    layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    modules: Vec<vk::ShaderModule>,
}

impl<'a> Pipelines<'a> {
    /// The buffers and then the images are those of the shader, in order.
    pub fn new(vulkan: &'a Vulkan, buffers: [&Buffer; 5], images: [&Target; 3]) -> Result<Self> {
        // What is still null when this fails is harmless to destroy.
        let mut it = Self {
            vulkan,
            skin: vk::Pipeline::null(),
            shadow: vk::Pipeline::null(),
            scene: vk::Pipeline::null(),
            filter: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            pool: vk::DescriptorPool::null(),
            set: vk::DescriptorSet::null(),
            modules: Vec::new(),
        };
        it.create_set(buffers, images)?;
        let [_, color, motion] = images;
        it.skin = it.compute(c"skin")?;
        it.filter = it.compute(c"filter_over_time")?;
        it.shadow = it.graphics(&[c"from_sun"], &[])?;
        it.scene = it.graphics(&[c"from_camera", c"shade"], &[color.format, motion.format])?;
        Ok(it)
    }

    pub fn bind(&self, point: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
        let Vulkan { device, commands, .. } = self.vulkan;
        // SAFETY: the buffer is recording, and every pipeline has this layout.
        unsafe {
            device.cmd_bind_pipeline(*commands, point, pipeline);
            device.cmd_bind_descriptor_sets(*commands, point, self.layout, 0, &[self.set], &[]);
        }
    }

    fn create_set(&mut self, buffers: [&Buffer; 5], images: [&Target; 3]) -> Result<()> {
        let buffers = buffers
            .map(|it| [vk::DescriptorBufferInfo::default().buffer(it.raw).range(vk::WHOLE_SIZE)]);
        let image = vk::DescriptorImageInfo::default();
        let image = image.image_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        let images = images.map(|it| [image.image_view(it.view)]);
        let write = |kind| vk::WriteDescriptorSet::default().descriptor_type(kind);
        let buffers =
            buffers.iter().map(|it| write(DescriptorType::STORAGE_BUFFER).buffer_info(it));
        let images = images.iter().map(|it| write(DescriptorType::SAMPLED_IMAGE).image_info(it));
        let mut writes: Vec<_> = buffers.chain(images).collect();

        let mut bindings = Vec::new();
        let mut sizes = Vec::new();
        for (index, write) in (0..).zip(&mut writes) {
            write.dst_binding = index;
            let ty = write.descriptor_type;
            let binding = vk::DescriptorSetLayoutBinding::default().binding(index);
            bindings.push(binding.descriptor_type(ty).descriptor_count(1).stage_flags(Stage::ALL));
            sizes.push(vk::DescriptorPoolSize { ty, descriptor_count: 1 });
        }

        let device = &self.vulkan.device;
        // SAFETY: the pool fits the layout, which fits the writes.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            self.set_layout = device.create_descriptor_set_layout(&info, None)?;
            let sets = [self.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            self.layout = device.create_pipeline_layout(&info, None)?;
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            self.pool = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pool);
            self.set = device.allocate_descriptor_sets(&info.set_layouts(&sets))?[0];
            writes.iter_mut().for_each(|write| write.dst_set = self.set);
            device.update_descriptor_sets(&writes, &[]);
        }
        Ok(())
    }

    /// A module of one entry point.
    fn stage(&mut self, name: &'static CStr) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let module = naga::front::wgsl::parse_str(include_str!("engine.wgsl"))?;
        let types =
            Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let entry_point = name.to_str()?.to_owned();
        let entry = module.entry_points.iter().find(|entry| entry.name == entry_point);
        let shader_stage = entry.ok_or("the shader lacks an entry point")?.stage;
        let only = naga::back::spv::PipelineOptions { shader_stage, entry_point };
        let code = naga::back::spv::write_vec(&module, &types, &Default::default(), Some(&only))?;

        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: naga writes valid SPIR-V.
        let module = unsafe { self.vulkan.device.create_shader_module(&info, None) }?;
        self.modules.push(module);
        let stage = match shader_stage {
            naga::ShaderStage::Vertex => Stage::VERTEX,
            naga::ShaderStage::Fragment => Stage::FRAGMENT,
            _ => Stage::COMPUTE,
        };
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name))
    }

    fn compute(&mut self, name: &'static CStr) -> Result<vk::Pipeline> {
        let info = vk::ComputePipelineCreateInfo::default().stage(self.stage(name)?);
        let infos = [info.layout(self.layout)];
        let cache = vk::PipelineCache::null();
        // SAFETY: the layout has the shader's bindings.
        let made = unsafe { self.vulkan.device.create_compute_pipelines(cache, &infos, None) };
        Ok(made.map_err(|(_, error)| error)?[0])
    }

    fn graphics(&mut self, names: &[&'static CStr], colors: &[Format]) -> Result<vk::Pipeline> {
        let stages: Vec<_> = names.iter().map(|name| self.stage(name)).collect::<Result<_>>()?;
        let buffers = [vk::VertexInputBindingDescription::default().stride(VERTEX_BYTES)];
        let attributes = [0, 1, 2].map(|location| {
            let attribute = vk::VertexInputAttributeDescription::default().location(location);
            attribute.format(Format::R32G32B32A32_SFLOAT).offset(16 * location)
        });
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let topology = vk::PrimitiveTopology::TRIANGLE_LIST;
        let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::GREATER);
        let blend = vk::PipelineColorBlendAttachmentState::default();
        let blends = vec![blend.color_write_mask(vk::ColorComponentFlags::RGBA); colors.len()];
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(colors)
            .depth_attachment_format(Format::D32_SFLOAT);

        let info = vk::GraphicsPipelineCreateInfo {
            p_input_assembly_state: &vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(topology),
            p_viewport_state: &vk::PipelineViewportStateCreateInfo::default()
                .viewport_count(1)
                .scissor_count(1),
            p_rasterization_state: &vk::PipelineRasterizationStateCreateInfo::default()
                .line_width(1.0),
            p_multisample_state: &vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            p_color_blend_state: &vk::PipelineColorBlendStateCreateInfo::default()
                .attachments(&blends),
            p_dynamic_state: &vk::PipelineDynamicStateCreateInfo::default()
                .dynamic_states(&dynamic),
            layout: self.layout,
            ..Default::default()
        };
        let info = info.stages(&stages).vertex_input_state(&input).depth_stencil_state(&depth);
        let infos = [info.push_next(&mut formats)];
        let cache = vk::PipelineCache::null();
        // SAFETY: the states above are borrowed in a `let`, so they live until the function ends.
        let made = unsafe { self.vulkan.device.create_graphics_pipelines(cache, &infos, None) };
        Ok(made.map_err(|(_, error)| error)?[0])
    }
}

impl Drop for Pipelines<'_> {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: every frame was waited for.
        unsafe {
            for pipeline in [self.skin, self.shadow, self.scene, self.filter] {
                device.destroy_pipeline(pipeline, None);
            }
            self.modules.iter().for_each(|&module| device.destroy_shader_module(module, None));
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_pool(self.pool, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
