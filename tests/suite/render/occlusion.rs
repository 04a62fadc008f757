//! Occlusion culling changes no bit of a picture.

use fastrand::Rng;
use primrow::glam::DVec3;
use primrow::render::{Camera, Rendering, Settings, View};
use primrow::{Runtime, Setup};

use super::{Shot, Studio, card};

/// Far out, where floats are coarse.
const CENTER: DVec3 = DVec3::new(3e6, 0.0, 0.0);

/// A heap of boxes from specks to slabs with a wall through it, around `CENTER`. Balls out of sight make the
/// scene large enough to be culled, and cost the tests nothing.
fn heap(more: &str) -> String {
    let mut rng = Rng::with_seed(5);
    let mut list = |make: &dyn Fn(&mut Rng) -> String| {
        (0..3000).map(|_| make(&mut rng)).collect::<Vec<_>>().join(", ")
    };
    let positions =
        list(&|rng| format!("{:?}", <(_, _, _)>::from([(); 3].map(|()| rng.f32() * 20.0 - 10.0))));
    let scales = list(&|rng| {
        let size = rng.f32().powi(3) * 1.5 + 0.005;
        format!("{:?}", <(_, _, _)>::from([(); 3].map(|()| size * (0.2 + rng.f32()))))
    });
    let orientations = list(&|rng| {
        let (sin, cos) = (rng.f32() * 3.0).sin_cos();
        format!("({cos}, {}, {}, 0)", 0.6 * sin, 0.8 * sin)
    });
    let colors = list(&|rng| format!("({}, {}, {})", rng.f32(), rng.f32(), rng.f32()));
    format!(
        r#"def Xform "Heap" {{
            double3 xformOp:translate = ({}, 0, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
            def PointInstancer "Boxes" {{
                point3f[] positions = [{positions}]
                float3[] scales = [{scales}]
                quath[] orientations = [{orientations}]
                color3f[] primvars:displayColor = [{colors}] (interpolation = "vertex")
                int[] protoIndices = {:?}
                rel prototypes = </Heap/Boxes/Box>
                def Cube "Box" {{}}
            }}
            {}
            {more}
        }}
        def PointInstancer "Ballast" {{
            point3f[] positions = [{}]
            int[] protoIndices = {:?}
            rel prototypes = </Ballast/Ball>
            def Sphere "Ball" {{}}
        }}"#,
        CENTER.x,
        [0; 3000],
        card("Wall", [-40.0, -40.0, 0.0, 40.0], 3.0, ""),
        [format!("({}, -9000, 0)", CENTER.x).as_str(); 9000].join(", "),
        [0; 9000],
    )
}

/// From outside the heap, from within it, and with parallel rays.
fn cameras() -> [Camera; 3] {
    let from = |eye: [f64; 3], fov| {
        let mut camera = Camera::look_at(CENTER + DVec3::from(eye), CENTER, DVec3::Y, fov);
        camera.far = 200.0;
        camera
    };
    let mut parallel = from([-20.0, -9.0, -30.0], 1.0);
    parallel.orthographic = true;
    parallel.window = [30.0; 2].into();
    [from([14.0, 8.0, 40.0], 0.7), from([6.0, 1.0, 9.5], 1.4), parallel]
}

fn open(studio: &Studio, more: &str) -> Runtime {
    let mut settings = Settings::new([101, 67]);
    settings.ids = true;
    studio.runtime(&Setup::default(), &studio.open(&heap(more)), settings)
}

/// With the number of kernels that it took.
fn shoot(studio: &mut Studio, runtime: &mut Runtime, camera: Camera, culls: bool) -> (Shot, u64) {
    let settings = runtime.render_settings().unwrap();
    settings.view = View::Free(camera);
    settings.occlusion_culling = culls;
    (studio.capture(runtime), runtime.stats().device.dispatches)
}

fn assert_culling_changes_nothing(more: &str, cameras: &[Camera]) {
    let mut studio = Studio::new();
    let mut runtime = open(&studio, more);
    for (index, &camera) in cameras.iter().enumerate() {
        let (whole, few) = shoot(&mut studio, &mut runtime, camera, false);
        let (culled, many) = shoot(&mut studio, &mut runtime, camera, true);
        assert!(many > few + 30, "the scene is too small to be culled");
        let paths = &whole.picture.ids.as_ref().unwrap().paths;
        assert!(paths.iter().filter(|&&path| path == Some("/Heap/Boxes/Box".into())).count() > 500);
        assert!(whole.picture.ids == culled.picture.ids, "the ids of camera {index}");
        assert!(whole.picture.color == culled.picture.color, "the colours of camera {index}");
    }
}

#[test]
fn colours_shadows_and_ids_are_those_of_drawing_everything() {
    assert_culling_changes_nothing("", &cameras());
}

#[test]
fn so_they_are_through_glass_and_among_strands() {
    let glass =
        card("Glass", [-4.0, -30.0, 8.0, 30.0], 7.0, "float[] primvars:displayOpacity = [0.4]");
    let hair = r#"def BasisCurves "Hair" {
        uniform token type = "linear"
        int[] curveVertexCounts = [2]
        point3f[] points = [(-9, -9, 14), (9, 9, 9)]
        float[] widths = [0.5] (interpolation = "constant")
    }"#;
    assert_culling_changes_nothing(&(glass + hair), &cameras()[..1]);
}

#[test]
fn surfaces_that_coincide_show_the_same_whatever_frame_came_before() {
    let decal = |name, left: f64, color| {
        let color = format!("color3f[] primvars:displayColor = [{color}]");
        card(name, [left, -3.0, left + 6.0, 3.0], 13.0, &color)
    };
    let decals = decal("Red", 0.0, "(1, 0, 0)") + &decal("Green", 3.0, "(0, 1, 0)");
    let mut studio = Studio::new();
    let [outside, within, behind] = cameras();
    let mut runtime = open(&studio, &decals);
    let (fresh, _) = shoot(&mut studio, &mut runtime, outside, true);
    for earlier in [within, behind] {
        shoot(&mut studio, &mut runtime, earlier, true);
        assert!(shoot(&mut studio, &mut runtime, outside, true).0.picture == fresh.picture);
    }
}

#[test]
fn back_faces_are_left_out_only_where_they_are_hidden() {
    let placed = |prim: &str, x: f64, scale: &str, more: &str| {
        format!(
            r#"def {prim} {{
                double3 xformOp:translate = ({x}, 0, 15)
                float3 xformOp:scale = ({scale})
                uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
                {more}
            }}
            "#
        )
    };
    let tetrahedron = |faces: &str| {
        format!(
            "int[] faceVertexCounts = {:?}
            int[] faceVertexIndices = [{faces}]
            point3f[] points = [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]",
            vec![3; faces.split(',').count() / 3]
        )
    };
    let more = placed("Cube \"Mirrored\"", -6.0, "-2, 2, 2", "")
        + &placed("Mesh \"Open\"", 0.0, "2, 2, 2", &tetrahedron("0, 1, 2, 1, 3, 2, 0, 2, 3"))
        + &placed(
            "Mesh \"Inverted\"",
            5.0,
            "2, 2, 2",
            &tetrahedron("0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3"),
        )
        + &placed("Cube \"Room\"", 0.0, "60, 60, 60", "");
    let large = heap(&more);
    // Without its ballast the scene is too small for any face to be left out.
    let small = large.replace("\"Ballast\"", "\"Ballast\" (active = false)");

    let mut studio = Studio::new();
    let mut settings = Settings::new([101, 67]);
    settings.shadows = false;
    let mut runtimes = [large, small]
        .map(|layer| studio.runtime(&Setup::default(), &studio.open(&layer), settings.clone()));
    for camera in cameras() {
        let [large, small] = runtimes.each_mut().map(|runtime| {
            let (shot, _) = shoot(&mut studio, runtime, camera, false);
            (shot.image(), runtime.stats().device.draws)
        });
        assert!(large.1 > small.1, "no lane is drawn without its back faces");
        primrow_tests::assert_alike("back_faces", &large.0, &small.0, super::SAME);
    }
}
