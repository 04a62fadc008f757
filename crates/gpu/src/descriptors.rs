//! Descriptor sets: the heap's, and those of textures.

use ash::vk;
use primrow_shaders::{Binding, Shader};

use crate::device::Owned;
use crate::error::ensure;
use crate::{Device, Image, Result, Sampler};

/// The stages that see every descriptor and push constant.
pub(crate) const ALL_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

/// A descriptor set in a pool of its own. It is written once, so no frame sees it change.
pub(crate) struct DescriptorSet {
    pub raw: vk::DescriptorSet,
    pub layout: Owned<vk::DescriptorSetLayout>,
    _pool: Owned<vk::DescriptorPool>,
}

/// One descriptor of each of `types`, from binding 0 up.
pub(crate) fn describe_bindings(
    types: &[vk::DescriptorType],
) -> Vec<vk::DescriptorSetLayoutBinding<'static>> {
    let describe = |(binding, &kind)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(ALL_STAGES)
    };
    (0..).zip(types).map(describe).collect()
}

/// A layout of such bindings.
pub(crate) fn create_layout(
    device: &Device,
    types: &[vk::DescriptorType],
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let bindings = describe_bindings(types);
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the bindings are distinct.
    device.create(|raw| unsafe { raw.create_descriptor_set_layout(&info, None) })
}

impl DescriptorSet {
    /// A set whose bindings, from 0 up, get the type and the one descriptor of each of `writes`.
    pub fn new(device: &Device, mut writes: Vec<vk::WriteDescriptorSet>) -> Result<Self> {
        let types: Vec<_> = writes.iter().map(|write| write.descriptor_type).collect();
        let layout = create_layout(device, &types)?;
        let sizes: Vec<_> =
            types.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);

        // SAFETY: the pool fits the layout, which fits the writes, whose objects are alive.
        unsafe {
            let pool = device.create(|raw| raw.create_descriptor_pool(&pool, None))?;
            let layouts = [layout.raw()];
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.raw())
                .set_layouts(&layouts);
            let raw = device.raw().allocate_descriptor_sets(&info)?[0];

            for (binding, write) in (0..).zip(&mut writes) {
                write.dst_set = raw;
                write.dst_binding = binding;
            }
            device.raw().update_descriptor_sets(&writes, &[]);
            Ok(Self { raw, layout, _pool: pool })
        }
    }
}

/// One binding of a [`TextureSet`].
#[derive(Clone)]
#[non_exhaustive]
pub enum Resource {
    /// An image with the `SAMPLED` usage.
    Texture(Image),
    /// A sampler.
    Sampler(Sampler),
    /// An image with the `STORAGE` usage, for a `texture_storage_2d` of its format in a kernel.
    Storage(Image),
}

/// The textures and samplers of a shader's group 1. It keeps them alive.
pub struct TextureSet {
    pub(crate) set: DescriptorSet,
    pub(crate) types: Vec<vk::DescriptorType>,
    resources: Vec<Resource>,
}

impl TextureSet {
    /// Binds `resources` in order, from binding 0.
    pub fn new(device: &Device, resources: Vec<Resource>) -> Result<Self> {
        ensure!(!resources.is_empty(), "a texture set needs a texture or a sampler");

        let mut descriptors = Vec::new();
        for resource in &resources {
            let descriptor = vk::DescriptorImageInfo::default();
            descriptors.push([match resource {
                Resource::Sampler(sampler) => descriptor.sampler(sampler.raw()),
                Resource::Texture(image) => {
                    image.require(vk::ImageUsageFlags::SAMPLED)?;
                    descriptor.image_view(image.view()).image_layout(image.layout())
                }
                Resource::Storage(image) => {
                    image.require(vk::ImageUsageFlags::STORAGE)?;
                    descriptor.image_view(image.view()).image_layout(Image::LAYOUT)
                }
            }]);
        }

        let types: Vec<_> = resources.iter().map(Resource::descriptor_type).collect();
        let writes = types.iter().zip(&descriptors).map(|(&kind, descriptor)| {
            vk::WriteDescriptorSet::default().descriptor_type(kind).image_info(descriptor)
        });
        Ok(Self { set: DescriptorSet::new(device, writes.collect())?, types, resources })
    }

    /// The descriptor types of `set`, if it is one that `shader` can be given.
    pub(crate) fn types_for<'a>(
        set: Option<&'a Self>,
        shader: &Shader,
    ) -> Result<&'a [vk::DescriptorType]> {
        let given = set.iter().flat_map(|set| &set.resources).map(Resource::binding);
        let fits = given.eq(shader.bindings.iter().copied());
        ensure!(fits, "{} needs a texture set of {:?}", shader.name, shader.bindings);
        Ok(set.map_or(&[], |set| &set.types))
    }
}

impl Resource {
    fn binding(&self) -> Binding {
        match self {
            Self::Texture(_) | Self::Storage(_) => Binding::Texture,
            Self::Sampler(_) => Binding::Sampler,
        }
    }

    fn descriptor_type(&self) -> vk::DescriptorType {
        match self {
            Self::Texture(_) => vk::DescriptorType::SAMPLED_IMAGE,
            Self::Sampler(_) => vk::DescriptorType::SAMPLER,
            Self::Storage(_) => vk::DescriptorType::STORAGE_IMAGE,
        }
    }
}
