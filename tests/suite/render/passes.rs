//! Passes of a user's own.

use primrow::gpu::Kernel;
use primrow::render::{FrameImage, FramePass, PassContext, Renderer};
use primrow::{Setup, runtime};

use super::{Studio, card, flat};

/// Divides the light by eight.
struct Dim(Kernel);

impl Dim {
    fn new() -> Self {
        let wgsl = "@group(1) @binding(0) var color: texture_storage_2d<rgba16float, read_write>;
            @compute @workgroup_size(64)
            fn main(@builtin(global_invocation_id) id: vec3u) {
                let pixel = vec2u(thread_index(id) % 64u, thread_index(id) / 64u);
                textureStore(color, pixel, textureLoad(color, pixel) * vec4f(vec3f(0.125), 1.0));
            }";
        Self(Kernel::new(&primrow::shaders::compile("dim.wgsl", wgsl).unwrap()))
    }
}

impl FramePass for Dim {
    fn writes(&self) -> &[FrameImage] {
        &[FrameImage::Color]
    }

    fn record(&mut self, cx: &mut PassContext<'_>) -> runtime::Result<()> {
        cx.for_each_pixel(&self.0, &0_u32)
    }
}

#[test]
fn a_pass_sees_light_above_one_and_can_be_taken_out_again() {
    let sky = "def DomeLight \"Sky\" {\nfloat inputs:intensity = 4\n}\n".to_owned();
    let white = "color3f[] primvars:displayColor = [(1, 1, 1)]";
    let mut studio = Studio::new();
    let file = studio.open(&(sky + &card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, white)));
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    assert_eq!(studio.capture(&mut runtime).pixel(32, 32), [255; 4]);

    runtime.stage_mut::<Renderer>().unwrap().add_pass("dim", "transparent", Dim::new()).unwrap();
    runtime.gpu().set_timing(true);
    let dimmed = studio.capture(&mut runtime).light(32, 32).y;
    assert!((0.47..0.52).contains(&dimmed), "{dimmed}");
    let timed: Vec<_> = runtime.gpu().take_timings().unwrap().iter().map(|it| it.name).collect();
    assert!(timed.ends_with(&["resolve", "dim", "display"]), "{timed:?}");

    assert!(runtime.stage_mut::<Renderer>().unwrap().remove_pass("dim").is_some());
    assert_eq!(studio.capture(&mut runtime).pixel(32, 32), [255; 4]);
}

#[test]
fn without_such_a_pass_an_edge_far_above_white_is_still_smooth() {
    let sky = "def DomeLight \"Sky\" {\nfloat inputs:intensity = 100\n}\n".to_owned();
    let mut settings = flat();
    settings.background = Some(primrow::glam::Vec3::ZERO);
    let shot =
        Studio::new().shoot(&(sky + &card("Card", [0.0, 0.0, 32.5, 64.0], 0.0, "")), settings);
    assert!((shot.light(32, 32).y - 0.5).abs() < 0.01, "{}", shot.light(32, 32));
}

#[test]
fn a_pass_in_a_place_that_cant_serve_it_is_refused() {
    let mut renderer = Renderer::default();
    let before: Vec<_> = renderer.passes().collect();
    for (name, after, cause) in [
        ("dim", "bloom", "can't follow bloom: choose from fit, "),
        ("dim", "opaque", "between resolve and display"),
        ("dim", "display", "between resolve and display"),
        ("resolve", "resolve", "exists already"),
    ] {
        let error = renderer.add_pass(name, after, Dim::new()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(renderer.remove_pass("opaque").is_none() && renderer.passes().eq(before));
}
