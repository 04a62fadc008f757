//! Compiles pipelines on first use, for the page count and targets at hand.

use std::ffi::CString;

use ash::vk;
use foldhash::HashMap;
use primrow_shaders::{Entry, Stage};

use super::interface;
use super::{Blend, Kernel, Pipeline, PushConstants, Raster, find_entry};
use crate::descriptors::{ALL_STAGES, create_layout};
use crate::device::{MAX_PAGES, Owned};
use crate::{Device, Result};

/// The handles of a pipeline, which lives as long as its cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Compiled {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
}

/// What a pass draws to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Attachments {
    pub colors: Vec<vk::Format>,
    pub depth: vk::Format,
    pub samples: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    shader: u64,
    variant: usize,
    entries: [Option<&'static str>; 2],
    graphics: Option<(Raster, Attachments)>,
    /// One bit for each binding of group 1 that holds a storage image.
    storage: u64,
}

struct Layout {
    pipeline: Owned<vk::PipelineLayout>,
    _sets: [Owned<vk::DescriptorSetLayout>; 2],
}

pub(crate) struct Pipelines {
    device: Device,
    layouts: HashMap<Vec<vk::DescriptorType>, Layout>,
    pipelines: HashMap<Key, (Compiled, Owned<vk::Pipeline>)>,
}

/// One stage of a pipeline that is being created.
struct Module {
    module: Owned<vk::ShaderModule>,
    name: CString,
    stage: vk::ShaderStageFlags,
}

impl Pipelines {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), layouts: HashMap::default(), pipelines: HashMap::default() }
    }

    pub fn compute(
        &mut self,
        kernel: &Kernel,
        bindings: &[vk::DescriptorType],
        variant: usize,
    ) -> Result<Compiled> {
        let entries = [kernel.entry, None];
        let storage = storage_bits(bindings);
        let key = Key { shader: kernel.shader.hash, variant, entries, graphics: None, storage };
        self.get_or_create(key, bindings, |device, layout| {
            let module = Module::new(device, kernel.entry()?, bindings, variant)?;
            let info = vk::ComputePipelineCreateInfo::default().stage(module.info()).layout(layout);
            let cache = vk::PipelineCache::null();
            // SAFETY: the layout has the heap, the push constants and the kernel's own bindings.
            device.create(|raw| only(unsafe { raw.create_compute_pipelines(cache, &[info], None) }))
        })
    }

    pub fn graphics(
        &mut self,
        pipeline: &Pipeline,
        bindings: &[vk::DescriptorType],
        targets: &Attachments,
        variant: usize,
    ) -> Result<Compiled> {
        let Pipeline { shader, vertex, fragment, raster } = pipeline;
        let entries = [Some(*vertex), *fragment];
        let graphics = Some((*raster, targets.clone()));
        let storage = storage_bits(bindings);
        let key = Key { shader: shader.hash, variant, entries, graphics, storage };
        self.get_or_create(key, bindings, |device, layout| {
            let stages = [Stage::Vertex, Stage::Fragment].into_iter().zip(entries);
            let modules: Vec<_> = stages
                .filter(|(_, name)| name.is_some())
                .map(|(stage, name)| {
                    Module::new(device, find_entry(shader, stage, name)?, bindings, variant)
                })
                .collect::<Result<_>>()?;
            create_graphics(device, &modules, layout, raster, targets)
        })
    }

    fn get_or_create(
        &mut self,
        key: Key,
        bindings: &[vk::DescriptorType],
        create: impl FnOnce(&Device, vk::PipelineLayout) -> Result<Owned<vk::Pipeline>>,
    ) -> Result<Compiled> {
        if let Some((compiled, _)) = self.pipelines.get(&key) {
            return Ok(*compiled);
        }

        if !self.layouts.contains_key(bindings) {
            self.layouts.insert(bindings.to_vec(), Layout::new(&self.device, bindings)?);
        }
        let layout = self.layouts[bindings].pipeline.raw();
        let pipeline = create(&self.device, layout)?;
        let compiled = Compiled { pipeline: pipeline.raw(), layout };
        self.pipelines.insert(key, (compiled, pipeline));
        Ok(compiled)
    }
}

impl Layout {
    fn new(device: &Device, bindings: &[vk::DescriptorType]) -> Result<Self> {
        let pages = [vk::DescriptorType::STORAGE_BUFFER; MAX_PAGES as usize];
        let sets = [create_layout(device, &pages)?, create_layout(device, bindings)?];

        let handles = sets.each_ref().map(Owned::raw);
        let size = PushConstants::BYTES as u32;
        let constants = [vk::PushConstantRange { stage_flags: ALL_STAGES, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&handles[..if bindings.is_empty() { 1 } else { 2 }])
            .push_constant_ranges(&constants);
        // SAFETY: the set layouts are alive.
        let pipeline = device.create(|raw| unsafe { raw.create_pipeline_layout(&info, None) })?;
        Ok(Self { pipeline, _sets: sets })
    }
}

impl Module {
    fn new(
        device: &Device,
        entry: &Entry,
        bindings: &[vk::DescriptorType],
        variant: usize,
    ) -> Result<Self> {
        let (words, _) = entry.variants[variant].as_chunks();
        let code: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
        interface::check(device, &entry.name, &code, bindings)?;
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is naga's output for a validated module.
        let module = device.create(|raw| unsafe { raw.create_shader_module(&info, None) })?;

        let stage = match entry.stage {
            Stage::Compute => vk::ShaderStageFlags::COMPUTE,
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        };
        Ok(Self { module, name: CString::new(&*entry.name).unwrap_or_default(), stage })
    }

    fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::PipelineShaderStageCreateInfo::default();
        info.module(self.module.raw()).name(&self.name).stage(self.stage)
    }
}

fn storage_bits(bindings: &[vk::DescriptorType]) -> u64 {
    let is_storage = |&kind| u64::from(kind == vk::DescriptorType::STORAGE_IMAGE);
    bindings.iter().fold(0, |bits: u64, kind| bits.rotate_left(1) | is_storage(kind))
}

fn create_graphics(
    device: &Device,
    modules: &[Module],
    layout: vk::PipelineLayout,
    raster: &Raster,
    targets: &Attachments,
) -> Result<Owned<vk::Pipeline>> {
    let stages: Vec<_> = modules.iter().map(Module::info).collect();
    let vertices = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(raster.topology);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(raster.cull)
        .front_face(raster.front)
        .line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(targets.samples));
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_compare_op(raster.depth_test)
        .depth_write_enable(raster.depth_write);

    let has_fragment = modules.len() > 1;
    let blends = vec![blend_state(raster.blend, has_fragment); targets.colors.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&targets.colors)
        .depth_attachment_format(targets.depth);

    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .dynamic_state(&dynamic)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering);
    let cache = vk::PipelineCache::null();
    // SAFETY: the layout is made from the shader's own bindings, and all state is alive.
    device.create(|raw| only(unsafe { raw.create_graphics_pipelines(cache, &[info], None) }))
}

/// The outcome of creating one pipeline.
fn only(
    created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<vk::Pipeline, vk::Result> {
    created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
}

fn blend_state(blend: Blend, writes_color: bool) -> vk::PipelineColorBlendAttachmentState {
    use vk::{BlendFactor as Factor, ColorComponentFlags as Channels};
    let kept = match blend {
        Blend::Replace => Factor::ZERO,
        Blend::Over => Factor::ONE_MINUS_SRC_ALPHA,
        Blend::Add => Factor::ONE,
    };
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blend != Blend::Replace)
        .src_color_blend_factor(Factor::ONE)
        .src_alpha_blend_factor(Factor::ONE)
        .dst_color_blend_factor(kept)
        .dst_alpha_blend_factor(kept)
        .color_write_mask(if writes_color { Channels::RGBA } else { Channels::empty() })
}
