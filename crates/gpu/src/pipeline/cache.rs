//! Compiles pipelines on first use, for the page count and targets at hand.

use std::ffi::CString;
use std::thread::{self, JoinHandle};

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
    /// Those that other threads are making, or have made.
    preparing: HashMap<Key, JoinHandle<Result<Owned<vk::Pipeline>>>>,
}

/// The most threads that make pipelines at once, which leaves cores for the frames.
const MAX_PREPARING: usize = 2;

/// One stage of a pipeline that is being created.
struct Module {
    module: Owned<vk::ShaderModule>,
    name: CString,
    stage: vk::ShaderStageFlags,
}

impl Pipelines {
    pub fn new(device: &Device) -> Self {
        let (layouts, pipelines, preparing) = Default::default();
        Self { device: device.clone(), layouts, pipelines, preparing }
    }

    pub fn compute(
        &mut self,
        kernel: &Kernel,
        bindings: &[vk::DescriptorType],
        variant: usize,
    ) -> Result<Compiled> {
        self.get_or_create(Key::compute(kernel, bindings, variant), bindings, |device, layout| {
            compile_kernel(device, layout, kernel, bindings, variant)
        })
    }

    pub fn graphics(
        &mut self,
        pipeline: &Pipeline,
        bindings: &[vk::DescriptorType],
        targets: &Attachments,
        variant: usize,
    ) -> Result<Compiled> {
        let key = Key::graphics(pipeline, bindings, targets, variant);
        self.get_or_create(key, bindings, |device, layout| {
            compile_pipeline(device, layout, pipeline, bindings, targets, variant)
        })
    }

    /// Whether [`compute`](Self::compute) would return at once. If not, a thread works toward that.
    pub fn prepare_compute(
        &mut self,
        kernel: &Kernel,
        bindings: &[vk::DescriptorType],
        variant: usize,
    ) -> Result<bool> {
        self.prepare(Key::compute(kernel, bindings, variant), bindings, || {
            let kernel = kernel.clone();
            let bindings = bindings.to_vec();
            move |device: &Device, layout| {
                compile_kernel(device, layout, &kernel, &bindings, variant)
            }
        })
    }

    /// The same for [`graphics`](Self::graphics).
    pub fn prepare_graphics(
        &mut self,
        pipeline: &Pipeline,
        bindings: &[vk::DescriptorType],
        targets: &Attachments,
        variant: usize,
    ) -> Result<bool> {
        self.prepare(Key::graphics(pipeline, bindings, targets, variant), bindings, || {
            let pipeline = pipeline.clone();
            let bindings = bindings.to_vec();
            let targets = targets.clone();
            move |device: &Device, layout| {
                compile_pipeline(device, layout, &pipeline, &bindings, &targets, variant)
            }
        })
    }

    /// `job` is called only if a thread starts, since it copies the shader.
    fn prepare<Job>(
        &mut self,
        key: Key,
        bindings: &[vk::DescriptorType],
        job: impl FnOnce() -> Job,
    ) -> Result<bool>
    where
        Job: FnOnce(&Device, vk::PipelineLayout) -> Result<Owned<vk::Pipeline>> + Send + 'static,
    {
        if self.pipelines.contains_key(&key) {
            return Ok(true);
        }
        if let Some(thread) = self.preparing.get(&key) {
            return Ok(thread.is_finished());
        }
        if self.preparing.values().filter(|thread| !thread.is_finished()).count() >= MAX_PREPARING {
            return Ok(false);
        }
        let layout = self.layout(bindings)?;
        let device = self.device.clone();
        let job = job();
        // With no thread to be had, the caller makes the pipeline by using it.
        let Ok(thread) = thread::Builder::new().spawn(move || job(&device, layout)) else {
            return Ok(true);
        };
        self.preparing.insert(key, thread);
        Ok(false)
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
        let layout = self.layout(bindings)?;
        let prepared = self.preparing.remove(&key).and_then(|thread| thread.join().ok());
        let pipeline = prepared.unwrap_or_else(|| create(&self.device, layout))?;
        let compiled = Compiled { pipeline: pipeline.raw(), layout };
        self.pipelines.insert(key, (compiled, pipeline));
        Ok(compiled)
    }

    fn layout(&mut self, bindings: &[vk::DescriptorType]) -> Result<vk::PipelineLayout> {
        if !self.layouts.contains_key(bindings) {
            self.layouts.insert(bindings.to_vec(), Layout::new(&self.device, bindings)?);
        }
        Ok(self.layouts[bindings].pipeline.raw())
    }
}

/// The threads use the layouts.
impl Drop for Pipelines {
    fn drop(&mut self) {
        self.preparing.drain().for_each(|(_, thread)| drop(thread.join()));
    }
}

impl Key {
    fn compute(kernel: &Kernel, bindings: &[vk::DescriptorType], variant: usize) -> Self {
        let entries = [kernel.entry, None];
        let storage = storage_bits(bindings);
        Self { shader: kernel.shader.hash, variant, entries, graphics: None, storage }
    }

    fn graphics(
        pipeline: &Pipeline,
        bindings: &[vk::DescriptorType],
        targets: &Attachments,
        variant: usize,
    ) -> Self {
        let entries = [Some(pipeline.vertex), pipeline.fragment];
        let graphics = Some((pipeline.raster, targets.clone()));
        let storage = storage_bits(bindings);
        Self { shader: pipeline.shader.hash, variant, entries, graphics, storage }
    }
}

fn compile_kernel(
    device: &Device,
    layout: vk::PipelineLayout,
    kernel: &Kernel,
    bindings: &[vk::DescriptorType],
    variant: usize,
) -> Result<Owned<vk::Pipeline>> {
    let module = Module::new(device, kernel.entry()?, bindings, variant)?;
    let info = vk::ComputePipelineCreateInfo::default().stage(module.info()).layout(layout);
    let cache = vk::PipelineCache::null();
    // SAFETY: the layout has the heap, the push constants and the kernel's own bindings.
    device.create(|raw| only(unsafe { raw.create_compute_pipelines(cache, &[info], None) }))
}

fn compile_pipeline(
    device: &Device,
    layout: vk::PipelineLayout,
    pipeline: &Pipeline,
    bindings: &[vk::DescriptorType],
    targets: &Attachments,
    variant: usize,
) -> Result<Owned<vk::Pipeline>> {
    let Pipeline { shader, vertex, fragment, raster } = pipeline;
    let stages = [(Stage::Vertex, Some(*vertex)), (Stage::Fragment, *fragment)];
    let modules: Vec<_> = stages
        .into_iter()
        .filter(|(_, name)| name.is_some())
        .map(|(stage, name)| {
            Module::new(device, find_entry(shader, stage, name)?, bindings, variant)
        })
        .collect::<Result<_>>()?;
    create_graphics(device, &modules, layout, raster, targets)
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
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
        vk::DynamicState::VIEWPORT,
        vk::DynamicState::SCISSOR,
        vk::DynamicState::CULL_MODE,
    ]);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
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
