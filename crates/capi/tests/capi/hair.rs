//! Hair on a scalp that the host moves, drawn into the host's images.

use primrow::glam::DMat4;
use primrow::gpu::testing::TestDevice;
use primrow::gpu::vk::{self, Format, Handle};
use primrow::gpu::{Features, Gpu, GpuOptions, Image, ImageDesc, Pass, Submitter, Target, ash};

use super::hosts::{describe, pointer};
use super::*;

const SIDE: u32 = 8;

fn lent(image: &Image) -> PrimrowImage {
    PrimrowImage {
        image: image.raw().as_raw(),
        width: SIDE,
        height: SIDE,
        format: image.desc().format.as_raw(),
        usage: image.desc().usage.as_raw(),
        layout: vk::ImageLayout::GENERAL.as_raw(),
        ..blank()
    }
}

/// A thick strand that covers the second and third columns of a view of the unit box.
fn one_strand() -> Pushed {
    let mut pushed = Pushed::new();
    pushed.add(c"/Hair", c"BasisCurves");
    let points = [[-0.5_f32, -2.0, 0.5], [-0.5, 2.0, 0.5]];
    let linear = [c"linear".as_ptr()];
    let linear = PrimrowValue { is_array: false, ..array(PRIMROW_TYPE_TOKEN, &linear) };
    ok(pushed.set(c"/Hair", c"primvars/points/value", array(PRIMROW_TYPE_VEC3, &points)));
    ok(pushed.set(c"/Hair", c"primvars/widths/value", array(PRIMROW_TYPE_FLOAT, &[0.5_f32])));
    ok(pushed.set(c"/Hair", c"basisCurves/curveVertexCounts", array(PRIMROW_TYPE_INT, &[2])));
    ok(pushed.set(c"/Hair", c"basisCurves/type", linear));
    ok(pushed.set(c"/Hair", c"hairProc/target", array(PRIMROW_TYPE_PATH, &[c"/Scalp".as_ptr()])));
    ok(pushed.apply());
    pushed
}

#[test]
fn hair_follows_the_hosts_points_into_its_colour_depth_and_shadow_map() {
    let host = TestDevice::new();
    let entry = unsafe { ash::Entry::load() }.unwrap();
    let mut features = Features::required();
    let handles = describe(&host, &entry, &mut features);
    let device = make(|out| unsafe { primrow_device_borrow(Some(&handles), out) });
    let setup = PrimrowSetup { draws_hair: true, ..blank() };
    let scene = one_strand().scene;
    let mut runtime =
        make(|out| unsafe { primrow_runtime_new_with(Some(&scene), Some(&device), &setup, out) });

    // A heap of its own stands in for the host's buffer and images.
    let own = Gpu::new(&host, GpuOptions::default()).unwrap();
    let mut submitter = Submitter::new(&host).unwrap();
    let moved = own.upload(&TRIANGLE.map(|[x, y, z]| [x + 1.0, y, z])).unwrap();
    let [color, depth, shadow] = [Format::R8G8B8A8_UNORM, Format::D32_SFLOAT, Format::D32_SFLOAT]
        .map(|format| own.create_image(ImageDesc::target([SIDE; 2], format, 1)).unwrap());
    let mut frame = own.encode(submitter.begin().unwrap()).unwrap();
    for depth in [&depth, &shadow] {
        let colors = &[Target::clear(&color, [0.0; 4])];
        let pass = Pass { name: "clear", colors, depth: Some(Target::clear_depth(depth, 1.0)) };
        frame.render(&pass, |_| Ok(())).unwrap();
    }

    let identity = DMat4::IDENTITY.to_cols_array();
    let view = PrimrowView { view: identity, projection: identity, ..blank() };
    let images = [&color, &depth, &shadow].map(lent);
    let map = PrimrowShadowMap { image: &images[2], view: &view, ..blank() };
    let sun = PrimrowHostLight {
        is_distant: true,
        direction: [0.0, 0.0, 1.0],
        color: [9.0, 0.0, 0.0],
        no_self_shadows: true,
        shadow_maps: &map,
        shadow_map_count: 1,
        ..blank()
    };
    let pass = PrimrowHairPass {
        view: &view,
        color: &images[0],
        depth: &images[1],
        lights: &sun,
        light_count: 1,
        no_self_shadows: true,
        ..blank()
    };
    refused(unsafe { primrow_runtime_draw_hair(Some(&mut runtime), &pass) }, "no frame");

    let at = frame.heap().segments(moved.address(), 9).next().unwrap();
    let mut set_points = |stride| unsafe {
        primrow_runtime_set_points(
            Some(&mut runtime),
            c"/Scalp".as_ptr(),
            at.buffer.as_raw(),
            at.offset,
            at.size,
            stride,
        )
    };
    refused(set_points(10), "stride");
    ok(set_points(12));
    ok(unsafe { primrow_runtime_record(Some(&mut runtime), pointer(frame.command_buffer())) });
    let swapped = PrimrowHairPass { color: pass.depth, ..pass };
    refused(unsafe { primrow_runtime_draw_hair(Some(&mut runtime), &swapped) }, "colour image");
    ok(unsafe { primrow_runtime_cast_hair_shadow(Some(&mut runtime), &map) });
    ok(unsafe { primrow_runtime_draw_hair(Some(&mut runtime), &pass) });

    let texels = [&color, &depth, &shadow].map(|image| frame.read_image(image).unwrap());
    ok(unsafe { primrow_runtime_commit(Some(&mut runtime), submitter.submit(frame).unwrap()) });
    submitter.finish().unwrap();
    let [color, depth, shadow] = texels.each_ref().map(|it| it.get().unwrap().as_chunks::<4>().0);
    let [left, right] = [2, 6].map(|column| (4 * SIDE + column) as usize);
    assert!(color[left] == [0; 4] && color[right][0] > 20 && color[right][1] == 0, "{color:?}");
    for depths in [depth, shadow] {
        let [left, right] = [left, right].map(|index| f32::from_ne_bytes(depths[index]));
        assert!(left == 1.0 && (0.2..0.8).contains(&right), "{left} and {right}");
    }
}
