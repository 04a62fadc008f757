//! An engine with a device, a pipeline and shaders of its own draws primrow's hair.
//!
//! All that concerns primrow is in this file. `vulkan.rs` and `canvas.rs` are the plain `ash` that
//! any engine has already.
//!
//! ```sh
//! cargo run --release --example host
//! ```
#![allow(unsafe_code)]

mod canvas;
mod vulkan;

use image::RgbaImage;
use primrow::gpu::{Access, CommandBuffer, Device, Features, HeapView, HostDevice};
use primrow::runtime::Outputs;
use primrow::scene::schema::types;
use primrow::scene::{Path, traverse};
use primrow::{OpenOptions, SceneFile, Setup};

use canvas::Canvas;
use vulkan::Vulkan;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/tubes.usda");

/// The vertices of the line strip that stands for one strand. `hair.wgsl` agrees.
const STRAND_VERTICES: u32 = 16;

/// Draws the scene's curves at each of `times`.
fn play(vulkan: &Vulkan, times: &[f64]) -> Result<Vec<RgbaImage>> {
    let instance = vulkan.instance.clone();
    let device = vulkan.device.clone();
    let host =
        HostDevice::new(instance, vulkan.adapter, device, Features::required(), vulkan.family);
    // SAFETY: `vulkan` outlives the device, and each frame is finished before it is retired.
    let device = unsafe { Device::from_host(host) }?;
    let file = SceneFile::open(SCENE, &OpenOptions::default())?;
    let mut runtime = Setup::default().runtime(file.index(), &device)?;
    let grooms: Vec<Path> = traverse(&*file.index().view(), Path::ROOT)
        .filter_map(|(path, prim)| (prim.kind == types::BASIS_CURVES).then_some(path))
        .collect();

    let wgsl = [primrow::shaders::HOST_WGSL, include_str!("hair.wgsl")].concat();
    let canvas = Canvas::new(vulkan, &wgsl, &HeapView::layout_bindings())?;

    let mut pictures = Vec::new();
    for (value, &time) in (1..).zip(times) {
        file.set_time(time);
        // SAFETY: the buffer is recording, and is submitted once if the frame is committed.
        let mut frame = runtime.frame(unsafe { CommandBuffer::from_raw(vulkan.begin()?) })?;
        frame.wait(&frame.future(), Access::DRAW)?;

        let outputs = runtime.outputs().ok_or("a recorded frame has outputs")?;
        let draws = grooms.iter().filter_map(|&groom| draw(&outputs, groom));
        canvas.record(outputs.heap().descriptor_set(), draws);

        vulkan.submit(value)?;
        frame.commit(value);

        // An engine would go on to its next frame here, and report what has finished by then.
        vulkan.wait(value)?;
        device.retire(value);
        pictures.push(canvas.picture()?);
    }
    Ok(pictures)
}

/// One line strip for each strand. The shader finds the rest from two addresses.
fn draw(outputs: &Outputs<'_>, groom: Path) -> Option<canvas::Draw> {
    Some(canvas::Draw {
        constants: [outputs.instance(groom)?.address, outputs.shapes().address],
        vertices: STRAND_VERTICES,
        instances: outputs.curve_starts(groom)?.len - 1,
    })
}

fn main() -> Result<()> {
    let vulkan = Vulkan::new(Features::required(), None)?;
    let times = [0.0, 12.0, 24.0, 36.0];
    std::fs::create_dir_all("out/host")?;
    for (time, picture) in times.iter().zip(play(&vulkan, &times)?) {
        let file = format!("out/host/hair.{time:02}.png");
        picture.save(&file)?;
        println!("{file}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use primrow::glam::DVec3;
    use primrow::gpu::{Submitter, testing::TestDevice};

    use super::*;

    /// The middle of each strand's last segment, by way of another device and a readback.
    fn ends(time: f64) -> Result<Vec<DVec3>> {
        let device = TestDevice::new();
        let file = SceneFile::open(SCENE, &OpenOptions::default())?;
        let mut submitter = Submitter::new(&device)?;
        let mut runtime = Setup::default().runtime(file.index(), &device)?;
        file.set_time(time);
        runtime.run(&mut submitter)?;

        let mut ends = Vec::new();
        for draw in runtime.read_draws(&mut submitter)? {
            let points = Vec::from_iter(draw.world_points());
            let mut end = 0;
            for count in &draw.shape.counts {
                end += *count as usize;
                ends.push(points[end - 2].midpoint(points[end - 1]));
            }
        }
        Ok(ends)
    }

    /// How many of the points have no hair within a pixel, seen as `hair.wgsl` sees them.
    fn misses(picture: &RgbaImage, points: &[DVec3]) -> usize {
        let is_hair = |x, y| picture.get_pixel_checked(x, y).is_some_and(|pixel| pixel[3] == 255);
        let is_missed = |point: &&DVec3| {
            let x = ((point.x + 6.0) * 80.0) as u32;
            let y = ((4.5 - point.y) * 80.0) as u32;
            !(0..9).any(|near| is_hair(x + near % 3 - 1, y + near / 3 - 1))
        };
        points.iter().filter(is_missed).count()
    }

    #[test]
    fn the_hair_is_drawn_where_it_is_deformed_to_and_validation_is_silent() {
        static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let vulkan = Vulkan::new(Features::required(), Some(&MESSAGES)).unwrap();
        let pictures = play(&vulkan, &[0.0, 12.0]).unwrap();
        drop(vulkan);
        assert_eq!(*MESSAGES.lock().unwrap(), [""; 0]);

        let at_rest = ends(0.0).unwrap();
        let moved = ends(12.0).unwrap();
        assert_eq!((misses(&pictures[0], &at_rest), misses(&pictures[1], &moved)), (0, 0));
        assert!(misses(&pictures[0], &moved) > 100);
    }
}
