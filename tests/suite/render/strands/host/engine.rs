//! A host whose whole scene is one wall.
#![allow(unsafe_code)]

use std::sync::Arc;

use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::gpu::vk::{Format, ImageUsageFlags};
use primrow::gpu::{Frame, HostImage, Image, ImageDesc, Pass, Pipeline, Raster, Readback, Target};
use primrow::render::{HairDrawing, HairPass, HairRenderer, HostView};
use primrow::scene::RetainedScene;
use primrow::shaders::Shader;
use primrow::{Runtime, Setup};

use crate::render::Studio;

/// It draws a rectangle of clip space at one depth, in black.
const WALL: &str = "
    struct Wall { corners: vec4f, depth: f32 }
    var<immediate> wall: Wall;

    @vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        let is_far = (vec2u(0x32u, 0x2cu) >> vec2u(index)) % 2u == vec2u(1u);
        return vec4f(select(wall.corners.xy, wall.corners.zw, is_far), wall.depth, 1.0);
    }

    @fragment fn black() -> @location(0) vec4f {
        return vec4f(0.0);
    }";

/// All of the image left of a share of its width, as far away as a point.
#[derive(Clone, Copy)]
pub struct Wall {
    pub right: f32,
    pub through: DVec3,
}

pub struct Engine {
    pub runtime: Runtime,
    wall: Shader,
    pub studio: Studio,
}

/// An open frame with cleared targets.
pub struct Drawing {
    pub frame: Frame,
    pub pass: HairPass,
    pub color: Image,
    pub depth: Image,
}

pub fn lent(image: &Image) -> HostImage {
    // SAFETY: primrow's own images never leave this layout, and outlive the frames that use them.
    unsafe { HostImage::new(image.raw(), *image.desc(), Image::LAYOUT) }
}

/// Where a point lies in a view's clip space.
pub fn project(view: &HostView, point: DVec3) -> DVec3 {
    (view.projection * view.view).project_point3(point)
}

/// An eye that looks down -Z at the origin.
pub fn from_front(distance: f64) -> DMat4 {
    DMat4::from_translation(DVec3::NEG_Z * distance)
}

impl Engine {
    pub fn new(scene: &Arc<RetainedScene>) -> Self {
        let studio = Studio::new();
        let mut setup = Setup::default();
        setup.options.previous_points = true;
        setup.options.instance_history = true;
        let mut runtime = setup.runtime(scene.clone(), &studio.device).unwrap();
        runtime.add_stage(HairRenderer::default()).unwrap();
        Self { runtime, wall: primrow::shaders::compile("wall", WALL).unwrap(), studio }
    }

    pub fn image(&self, size: [u32; 2], format: Format, samples: u32) -> Image {
        let mut desc = ImageDesc::target(size, format, samples);
        desc.usage |= ImageUsageFlags::SAMPLED;
        self.runtime.gpu().create_image(desc).unwrap()
    }

    /// With floats for targets, and white light from all round.
    pub fn begin(&mut self, view: HostView, size: [u32; 2], wall: Option<Wall>) -> Drawing {
        let formats = [Format::R32G32B32A32_SFLOAT, Format::D32_SFLOAT];
        let mut drawing = self.begin_with(view, formats.map(|it| self.image(size, it, 1)), wall);
        drawing.pass.sky = Vec3::ONE;
        drawing.pass.ground = Vec3::ONE;
        drawing.pass.self_shadows = false;
        drawing
    }

    pub fn begin_with(
        &mut self,
        view: HostView,
        images: [Image; 2],
        wall: Option<Wall>,
    ) -> Drawing {
        let [color, depth] = images;
        let mut frame = self.runtime.frame(self.studio.submitter.begin().unwrap()).unwrap();
        self.draw(&mut frame, &view, Some(&color), &depth, wall);
        Drawing { frame, pass: HairPass::new(view, lent(&color), lent(&depth)), color, depth }
    }

    /// Clears the images, and draws the wall.
    pub fn draw(
        &self,
        frame: &mut Frame,
        view: &HostView,
        color: Option<&Image>,
        depth: &Image,
        wall: Option<Wall>,
    ) {
        let color = color.map(|image| Target::clear(image, [0.0; 4]));
        let depth = Some(Target::clear_depth(depth, if view.reversed_depth { 0.0 } else { 1.0 }));
        let mut raster = Raster::default();
        raster.depth_test = primrow::gpu::vk::CompareOp::ALWAYS;
        let pipeline = Pipeline::new(&self.wall, "corner", color.map(|_| "black"), raster);
        let pass = Pass { name: "wall", colors: color.as_slice(), depth };
        let outcome = frame.render(&pass, |draws| {
            let Some(Wall { right, through }) = wall else { return Ok(()) };
            draws.bind(&pipeline, None)?;
            draws.push(&[-1.0, -1.0, 2.0 * right - 1.0, 1.0, project(view, through).z as f32])?;
            draws.draw(0..6, 0..1)
        });
        outcome.unwrap();
    }

    /// Draws the hair, and returns the bytes of some images afterwards.
    pub fn finish<const N: usize>(&mut self, mut it: Drawing, images: [&Image; N]) -> [Vec<u8>; N] {
        self.runtime.draw_hair(&mut it.frame, &it.pass).unwrap();
        self.read(it.frame, images)
    }

    /// The same, for the colour of [`begin`](Self::begin).
    pub fn colors(&mut self, drawing: Drawing) -> Vec<[f32; 4]> {
        let color = drawing.color.clone();
        let [bytes] = self.finish(drawing, [&color]);
        floats(&bytes).as_chunks().0.to_vec()
    }

    pub fn read<const N: usize>(&mut self, frame: Frame, images: [&Image; N]) -> [Vec<u8>; N] {
        let reads: [Readback<u8>; N] = images.map(|image| frame.read_image(image).unwrap());
        self.studio.submitter.submit(frame).unwrap();
        self.studio.submitter.finish().unwrap();
        reads.map(|read| read.get().unwrap().to_vec())
    }
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()
}
