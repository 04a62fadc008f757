//! Draws egui's meshes, with the scene's picture as one of their textures.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, ColorImage, ImageData, Rect, TextureId, TexturesDelta};
use primrow::gpu::{
    Address, Blend, CommandBuffer, Device, Frame, Gpu, GpuOptions, Image, ImageDesc, Pass,
    Pipeline, Raster, Resource, Result, Sampler, SamplerDesc, Target, TextureSet, vk,
};

use crate::worker::Pixels;

/// The texture that stands for the scene's picture.
pub const SCENE: TextureId = TextureId::User(0);

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// `Constants` of `painter.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Constants {
    scale: [f32; 2],
    vertices: Address,
}

pub struct Painter {
    gpu: Gpu,
    pipeline: Pipeline,
    sampler: Sampler,
    textures: HashMap<TextureId, (Image, TextureSet)>,
    /// egui sends patches, and an image is written whole.
    texels: HashMap<TextureId, Arc<ColorImage>>,
    /// Those that go once the frame is painted.
    freed: Vec<TextureId>,
    canvas: Option<Image>,
}

impl Painter {
    pub fn new(device: &Device) -> Result<Self> {
        let shader = primrow::shaders::compile("painter.wgsl", include_str!("painter.wgsl"));
        let mut raster = Raster::default();
        let mut sampler = SamplerDesc::default();
        raster.blend = Blend::Over;
        sampler.wrap = [vk::SamplerAddressMode::CLAMP_TO_EDGE; 2];
        Ok(Self {
            gpu: Gpu::new(device, GpuOptions::default())?,
            pipeline: Pipeline::new(&shader.expect("it is valid"), "corner", Some("paint"), raster),
            sampler: Sampler::new(device, sampler)?,
            textures: HashMap::new(),
            texels: HashMap::new(),
            freed: Vec::new(),
            canvas: None,
        })
    }

    pub fn take_textures(&mut self, delta: &TexturesDelta, scene: Option<Pixels>) -> Result<()> {
        for id in std::mem::replace(&mut self.freed, delta.free.iter().copied().collect()) {
            self.textures.remove(&id);
            self.texels.remove(&id);
        }
        for (&id, patches) in &delta.set {
            let texels = self.texels.entry(id).or_default();
            patches.iter().for_each(|patch| apply(patch, texels));
            let texels = texels.clone();
            self.write(
                id,
                texels.size.map(|side| side as u32),
                bytemuck::cast_slice(&texels.pixels),
            )?;
        }
        scene.map_or(Ok(()), |picture| self.write(SCENE, picture.size, &picture.color))
    }

    /// Records the meshes into a picture of `size` pixels, with `scale` of those to a point.
    pub fn paint(
        &mut self,
        commands: CommandBuffer,
        meshes: &[ClippedPrimitive],
        size: [u32; 2],
        scale: f32,
    ) -> Result<(Frame, Image)> {
        let canvas = match self.canvas.take().filter(|canvas| canvas.desc().size == size) {
            Some(canvas) => canvas,
            None => self.gpu.create_image(ImageDesc::target(size, FORMAT, 1))?,
        };
        let mut uploaded = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let vertices = self.gpu.upload(&mesh.vertices)?;
            let indices = self.gpu.upload(&mesh.indices)?;
            uploaded.push((*clip_rect * scale, mesh.texture_id, vertices, indices));
        }

        let mut frame = self.gpu.encode(commands)?;
        let colors = &[Target::clear(&canvas, [0.1, 0.1, 0.1, 1.0])];
        frame.render(&Pass { name: "panels", colors, depth: None }, |draws| {
            for (clip, id, vertices, indices) in &uploaded {
                let Some((_, textures)) = self.textures.get(id) else { continue };
                draws.bind(&self.pipeline, Some(textures))?;
                draws.push(&Constants {
                    scale: size.map(|side| 2.0 * scale / side as f32),
                    vertices: vertices.address(),
                })?;
                let (corner, sides) = scissor(*clip, size);
                draws.scissor(corner, sides);
                draws.draw_indexed(indices.address(), indices.words(), 0..1)?;
            }
            Ok(())
        })?;
        Ok((frame, self.canvas.insert(canvas).clone()))
    }

    fn write(&mut self, id: TextureId, size: [u32; 2], texels: &[u8]) -> Result<()> {
        if self.textures.get(&id).is_none_or(|(image, _)| image.desc().size != size) {
            let mut desc = ImageDesc::texture(size, FORMAT);
            desc.levels = 1;
            let image = self.gpu.create_image(desc)?;
            let resources =
                vec![Resource::Texture(image.clone()), Resource::Sampler(self.sampler.clone())];
            self.textures.insert(id, (image, TextureSet::new(self.gpu.device(), resources)?));
        }
        self.gpu.write_image(&self.textures[&id].0, 0, 0, texels)
    }
}

fn apply(patch: &ImageDelta, texels: &mut Arc<ColorImage>) {
    let ImageData::Color(new) = &patch.image;
    let Some([left, top]) = patch.pos else { return *texels = new.clone() };
    let ColorImage { size: [width, _], pixels, .. } = Arc::make_mut(texels);
    let new_rows = new.pixels.chunks(new.width().max(1));
    for (row, new) in pixels.chunks_mut(*width).skip(top).zip(new_rows) {
        row[left..][..new.len()].copy_from_slice(new);
    }
}

/// The corner and the size of the whole pixels of `clip` that lie in the picture.
fn scissor(clip: Rect, size: [u32; 2]) -> ([u16; 2], [u16; 2]) {
    let [min, max] = [clip.min, clip.max]
        .map(|corner| [0, 1].map(|axis| corner[axis].round().min(size[axis] as f32) as u16));
    (min, [0, 1].map(|axis| max[axis].saturating_sub(min[axis])))
}
