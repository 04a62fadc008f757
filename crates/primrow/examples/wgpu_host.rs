//! A wgpu program draws a scene's meshes from primrow's buffers, and has primrow draw the hair into
//! its textures.
//!
//! ```sh
//! cargo run --release --features wgpu --example wgpu_host -- [FOLDER]
//! ```
#![allow(unsafe_code)]

use image::RgbaImage;
use primrow::glam::dcamera::rh::{proj::directx, view::look_at_mat4};
use primrow::glam::{DVec3, Vec3, vec3};
use primrow::gpu::{WgpuFrame, WgpuHost};
use primrow::render::{HairDrawing, HairPass, HairRenderer, HostLight, HostView};
use primrow::runtime::{Output, Outputs};
use primrow::scene::schema::types;
use primrow::scene::{Path, traverse};
use primrow::{OpenOptions, SceneFile, Setup, wgpu};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/tubes.usda");
const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth24PlusStencil8;

/// An instance row is read as a vertex buffer with one step for each instance. `CAMERA` is put first.
const SHADER: &str = "
    struct Surface { @builtin(position) clip: vec4f, @location(0) position: vec3f }

    @vertex
    fn project(
        @location(0) point: vec3f,
        @location(1) x: vec3f,
        @location(2) y: vec3f,
        @location(3) z: vec3f,
        @location(4) translation: vec3f,
    ) -> Surface {
        let position = mat3x3f(x, y, z) * point + translation;
        return Surface(CAMERA * vec4f(position, 1.0), position);
    }

    @fragment
    fn shade(surface: Surface) -> @location(0) vec4f {
        let normal = normalize(cross(dpdy(surface.position), dpdx(surface.position)));
        return vec4f(0.0, 0.0, 0.3 + 0.5 * saturate(dot(normal, vec3f(-0.4, 0.6, 0.7))), 1.0);
    }";

fn open() -> Result<WgpuHost> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::VULKAN;
    descriptor.flags = wgpu::InstanceFlags::DEBUG;
    descriptor.flags.set(wgpu::InstanceFlags::VALIDATION, cfg!(test));
    let instance = wgpu::Instance::new(descriptor);
    let adapter = futures::executor::block_on(instance.request_adapter(&Default::default()))?;
    Ok(WgpuHost::new(&adapter, &Default::default())?)
}

fn camera() -> HostView {
    let view = look_at_mat4(DVec3::new(0.0, 3.0, 12.0), DVec3::Y * 1.5, DVec3::Y);
    let mut view = HostView::new(view, directx::perspective(0.55, 2.0, 1.0, 50.0));
    view.y_up = true;
    view
}

/// Draws the scene at each of `times`. The width is a multiple of 64, as a copy of rows needs.
fn play(host: &mut WgpuHost, width: u32, times: &[f64]) -> Result<Vec<RgbaImage>> {
    let file = SceneFile::open(SCENE, &OpenOptions::default())?;
    let mut runtime = Setup::default().runtime(file.index(), host.device())?;
    runtime.add_stage(HairRenderer::default())?;
    let meshes: Vec<Path> = traverse(&*file.index().view(), Path::ROOT)
        .filter_map(|(path, prim)| (prim.kind == types::MESH).then_some(path))
        .collect();

    let canvas = Canvas::new(host.wgpu_device(), width);
    // SAFETY: the textures are of this device, and the call that draws into them lists them.
    let (color, depth) = unsafe { (host.image(&canvas.color)?, host.image(&canvas.depth)?) };
    let mut pass = HairPass::new(camera(), color, depth);
    pass.lights.push(HostLight::distant(vec3(0.4, -0.6, -0.7), Vec3::splat(3.0)));
    pass.sky = Vec3::splat(0.3);

    let mut pictures = Vec::new();
    for &time in times {
        file.set_time(time);
        let mut frame = host.frame(|commands| runtime.frame(commands))?;
        let outputs = runtime.outputs().ok_or("a recorded frame has outputs")?;
        canvas.draw(&mut frame, &outputs, &meshes)?;
        frame.record(&[&canvas.color, &canvas.depth], |frame| runtime.draw_hair(frame, &pass))?;
        frame.push(canvas.copy_out());
        frame.submit().ok_or("wgpu refused the frame")?;

        canvas.pixels.map_async(wgpu::MapMode::Read, .., drop);
        host.finish();
        let pixels = canvas.pixels.get_mapped_range(..)?.to_vec();
        canvas.pixels.unmap();
        pictures.push(RgbaImage::from_raw(width, width / 2, pixels).ok_or("too few pixels")?);
    }
    Ok(pictures)
}

/// What any wgpu program has.
struct Canvas {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
    color: wgpu::Texture,
    depth: wgpu::Texture,
    pixels: wgpu::Buffer,
}

impl Canvas {
    fn new(device: &wgpu::Device, width: u32) -> Self {
        use wgpu::TextureUsages as Usage;
        let texture = |format, usage| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height: width / 2, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: Usage::RENDER_ATTACHMENT | usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        };
        let pixels = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * width * (width / 2)),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        Self {
            device: device.clone(),
            pipeline: pipeline(device),
            color: texture(COLOR, Usage::COPY_SRC),
            // primrow reads the depth, to hide hair.
            depth: texture(DEPTH, Usage::TEXTURE_BINDING),
            pixels,
        }
    }

    fn draw(&self, frame: &mut WgpuFrame, outputs: &Outputs, meshes: &[Path]) -> Result<()> {
        let [color, depth] =
            [&self.color, &self.depth].map(|it| it.create_view(&Default::default()));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    ..Default::default()
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    ..Default::default()
                }),
                stencil_ops: Some(Default::default()),
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);

        let mut find = |output: Option<Output>| -> Result<_> {
            let segment = output.and_then(|it| it.segment()).ok_or("an array is missing")?;
            Ok((frame.buffer(segment)?, segment.offset..segment.offset + segment.size))
        };
        for &mesh in meshes {
            for (slot, output) in [(0, outputs.points(mesh)), (1, outputs.instance(mesh))] {
                let (buffer, range) = find(output)?;
                pass.set_vertex_buffer(slot, buffer.slice(range));
            }
            for indices in outputs.indices(mesh) {
                let count = indices.len;
                let (buffer, range) = find(Some(indices))?;
                pass.set_index_buffer(buffer.slice(range), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..count, 0, 0..1);
            }
        }
        drop(pass);
        frame.push(encoder.finish());
        Ok(())
    }

    fn copy_out(&self) -> wgpu::CommandBuffer {
        let bytes_per_row = Some(4 * self.color.width());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        let to = wgpu::TexelCopyBufferInfo { buffer: &self.pixels, layout };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(self.color.as_image_copy(), to, self.color.size());
        encoder.finish()
    }
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let clip = (camera().projection * camera().view).to_cols_array().map(|it| format!("{it:e}"));
    let source = format!("const CAMERA = mat4x4f({});{SHADER}", clip.join(", "));
    // Given text, wgpu's debug flag names WGSL in the SPIR-V, which Debian 12's layers reject.
    let parsed = naga::front::wgsl::parse_str(&source).expect("the shader is valid");
    let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(parsed));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });

    let vector = |(shader_location, offset)| wgpu::VertexAttribute {
        format: wgpu::VertexFormat::Float32x3,
        offset,
        shader_location,
    };
    let points = wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &[vector((0, 0))],
    };
    // The three axes of an `InstanceRow`, and the high part of its translation.
    let rows = wgpu::VertexBufferLayout {
        array_stride: 80,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &[(1, 0), (2, 16), (3, 32), (4, 44)].map(vector),
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(points), Some(rows)],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn main() -> Result<()> {
    let folder = std::path::PathBuf::from(std::env::args().nth(1).unwrap_or("out/wgpu".to_owned()));
    std::fs::create_dir_all(&folder)?;
    let times = [0.0, 12.0];
    for (time, picture) in times.iter().zip(play(&mut open()?, 960, &times)?) {
        let file = folder.join(format!("hair.{time:02}.png"));
        picture.save(&file)?;
        println!("{}", file.display());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use primrow::gpu::testing::TestDevice;
    use primrow::gpu::{Submitter, vk};
    use primrow::render::{Camera, Settings, View};
    use primrow::scene::schema::{mesh, primvars};
    use primrow::{Prim, Renderer, Rendering, RetainedScene};

    use super::*;

    /// wgpu passes the layers' messages to the log.
    struct Errors(Mutex<Vec<String>>);

    impl log::Log for Errors {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    /// Whether primrow's own renderer shows a mesh or hair at each pixel, on another device.
    fn is_hair_by_pixel(time: f64) -> Result<Vec<Option<bool>>> {
        let device = TestDevice::new();
        let mut submitter = Submitter::new(&device)?;
        let file = SceneFile::open(SCENE, &OpenOptions::default())?;
        let mut runtime = Setup::default().runtime(file.index(), &device)?;
        let mut settings = Settings::new([320, 160]);
        let eye = camera().view.inverse().w_axis.truncate();
        settings.view = View::Free(Camera::look_at(eye, DVec3::Y * 1.5, DVec3::Y, 0.55));
        settings.ids = true;
        settings.shadows = false;
        runtime.add_stage(Renderer::new(settings))?;
        file.set_time(time);
        let ids = runtime.capture(&mut submitter)?.wait(&submitter)?.ids.ok_or("no ids")?;
        Ok(ids.paths.iter().map(|path| path.map(|it| it.to_string().ends_with("Hair"))).collect())
    }

    /// The points of a triangle go in as a wgpu buffer, and come out in another.
    fn round_trip(host: &mut WgpuHost, points: [Vec3; 3]) -> Result<Vec<Vec3>> {
        let scene = RetainedScene::new();
        let triangle = Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, [3])
            .with(mesh::FACE_VERTEX_INDICES, [0, 1, 2])
            .with(primvars::POINTS, Vec3::AXES);
        scene.edit(|edit| edit.add("/Scalp", triangle));
        let mut runtime = Setup::default().runtime(scene, host.device())?;

        let device = host.wgpu_device().clone();
        let [given, read] =
            [wgpu::BufferUsages::COPY_SRC, wgpu::BufferUsages::MAP_READ].map(|it| {
                let usage = it | wgpu::BufferUsages::COPY_DST;
                device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size: 36,
                    usage,
                    mapped_at_creation: false,
                })
            });
        host.queue().write_buffer(&given, 0, bytemuck::cast_slice(&points));
        host.queue().submit([]);
        // SAFETY: it has been written, and outlives the frame.
        let vertices = unsafe { host.host_buffer(given.slice(..)) }?;
        primrow::deform::set_host_points(&mut runtime, "/Scalp".into(), vertices, 12)?;

        // A frame that is dropped loses nothing.
        drop(host.frame(|commands| runtime.frame(commands))?);
        let mut frame = host.frame(|commands| runtime.frame(commands))?;
        let output = runtime.outputs().and_then(|it| it.points("/Scalp".into())?.segment());
        let segment = output.ok_or("there are no points")?;
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&frame.buffer(segment)?, segment.offset, &read, 0, 36);
        frame.push(encoder.finish());
        frame.submit().ok_or("wgpu refused the frame")?;
        read.map_async(wgpu::MapMode::Read, .., drop);
        host.finish();
        Ok(bytemuck::pod_collect_to_vec(&read.get_mapped_range(..)?))
    }

    #[test]
    fn meshes_and_hair_show_where_primrow_draws_them_and_validation_is_silent() {
        static ERRORS: Errors = Errors(Mutex::new(Vec::new()));
        log::set_logger(&ERRORS).unwrap();
        log::set_max_level(log::LevelFilter::Error);
        let mut host = open().unwrap();

        // wgpu does without the layers if they are missing, so a reserved flag shows that they listen.
        let info = vk::SemaphoreCreateInfo::default().flags(vk::SemaphoreCreateFlags::from_raw(1));
        let raw = host.device().raw();
        // SAFETY: a driver ignores the flag, and nothing uses the semaphore.
        unsafe { raw.destroy_semaphore(raw.create_semaphore(&info, None).unwrap(), None) };
        assert!(ERRORS.0.lock().unwrap().drain(..).any(|it| it.contains("flags-zerobitmask")));

        let pictures = play(&mut host, 320, &[0.0, 12.0]).unwrap();
        let points = [Vec3::ZERO, Vec3::splat(2.0), Vec3::NEG_Y];
        assert_eq!(round_trip(&mut host, points).unwrap(), points);
        drop(host);
        assert_eq!(*ERRORS.0.lock().unwrap(), [""; 0]);

        // Meshes are pure blue, and hair is never so.
        let expected = is_hair_by_pixel(12.0).unwrap();
        let agreement = |picture: &RgbaImage, is_hair| {
            let pixels = picture.pixels().zip(&expected).filter(|(_, it)| **it == Some(is_hair));
            let agrees =
                |pixel: &image::Rgba<u8>| if is_hair { pixel[0] > 0 } else { pixel[2] > 60 };
            let outcomes: Vec<bool> = pixels.map(|(pixel, _)| agrees(pixel)).collect();
            assert!(outcomes.len() > 300, "{}", outcomes.len());
            outcomes.iter().filter(|&&it| it).count() as f64 / outcomes.len() as f64
        };
        let [hair, meshes] = [true, false].map(|is_hair| agreement(&pictures[1], is_hair));
        println!("{hair:.3} of hair, and {meshes:.3} of meshes");
        assert!(hair > 0.98 && meshes > 0.98, "{hair} of hair, and {meshes} of meshes");
        assert!(agreement(&pictures[0], true) < 0.9, "the hair has not moved");
    }
}
