//! Users' kernels: what they can read and write, and what is refused.

use glam::{DVec3, Vec3, vec3};
use primrow_deform::{Deform, Kernels, read_deformed};
use primrow_runtime::Options;
use primrow_scene::schema::primvars;
use primrow_scene::{Prim, Token};

use crate::rigs::*;
use crate::scenes::*;
use crate::session::{Session, assert_close, widen};

const LIFT: &str = "fn deform(i: u32) -> vec3f { return in_points(i) + vec3f(0, 1, 0); }";

fn allowing() -> Session {
    Session::with(
        Deform::default().with(Kernels::default().allowing_files(true)),
        Options::default(),
    )
}

fn running(prim: Prim, wgsl: &str) -> Prim {
    let file = stored("k.wgsl", &[("k.wgsl", wgsl.as_bytes())]);
    prim.deformers(&["kernel:k"]).set("primrow:kernel:k:file", file)
}

fn inputs(names: &[&str]) -> Vec<Token> {
    names.iter().map(|&name| Token::new(name)).collect()
}

#[test]
fn a_kernel_reads_its_inputs_parameters_and_time_and_matches_its_reference() {
    let wgsl = "fn deform(i: u32) -> vec3f {
        let wave = sin(in_phase(i) + time_code() * params.speed);
        return in_points(i) + in_normals(i) * wave + params.shift * f32(params.times);
    }";
    let mut session = allowing();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let triangle = running(mesh_of(&[vec![0, 1, 2]]).with(primvars::POINTS, corners), wgsl)
        .vertex("phase", vec![0.0_f32, 0.5, 1.0])
        .set("primrow:kernel:k:inputs", inputs(&["phase", "normals"]))
        .set("primrow:kernel:k:params:speed", 0.25)
        .set("primrow:kernel:k:params:shift", vec3(1.0, 2.0, 3.0))
        .set("primrow:kernel:k:params:times", 2_i64)
        .set("primrow:kernel:k:envelope", 0.5);
    session.add("/A", triangle.clone());
    session.add("/B", triangle);
    let reference = |time: f64| {
        let wave = |index: usize| DVec3::Z * (index as f64 / 2.0 + time / 4.0).sin();
        [0, 1, 2]
            .map(|index| corners[index].as_dvec3() + (wave(index) + DVec3::new(2., 4., 6.)) / 2.0)
    };
    session.frame();
    for time in [1.0, 3.0] {
        session.set_time(time);
        assert_eq!(session.frame().dispatches, 3, "the kernel, the normals and the bounds");
        assert_close(&session.points("/B"), &reference(time), 1e-3);
    }
    let later = read_deformed(&mut session.runtime, &mut session.submitter, 0.5).unwrap();
    assert_close(&widen(&later[0].points), &reference(3.5), 1e-3);
}

#[test]
fn a_kernel_on_curves_knows_each_points_curve_and_can_write_colours() {
    let wgsl =
        "fn deform(i: u32) -> vec3f { return vec3f(vec2f(curve_points(i)), f32(point_count())); }";
    let mut session = allowing();
    let curves = running(strands_of(vec![Vec3::X; 5], vec![2, 3], &[]), wgsl);
    session.add("/Curves", curves.token("primrow:kernel:k:output", "displayColor"));
    let shape = session.draw("/Curves").shape;
    assert_eq!(
        *shape.colors,
        [[vec3(0., 2., 5.)].repeat(2), [vec3(2., 5., 5.)].repeat(3)].concat()
    );
    assert_eq!(*shape.points, [Vec3::X; 5]);
}

#[test]
fn a_kernel_can_write_the_weights_of_a_later_deformer() {
    let gauge = running(
        gauge(&[Vec3::X, Vec3::X * 3.0]),
        "fn deform(i: u32) -> f32 { return in_points(i).x / 4.0; }",
    );
    let gauge =
        gauge.deformers(&["kernel:k", "displace:rise"]).token("primrow:kernel:k:output", "w");
    let mut session = allowing();
    assert_eq!(session.weigh(gauge.clone()), [0.25, 0.75]);
    assert_eq!(session.warnings(), [""; 0]);

    assert_eq!(session.weigh(gauge.deformers(&["displace:rise", "kernel:k"])), [0.0; 2]);
    session.assert_warns("/Gauge", "the weight map \"w\" is zero everywhere");
}

#[test]
fn a_scenes_kernels_need_permission_and_the_programs_do_not() {
    let kernels = Kernels::default().with_source("lift", LIFT);
    let mut session = Session::with(Deform::default().with(kernels), Options::default());
    session.add("/Dot", running(cloud(&[Vec3::ZERO]), LIFT));
    assert_eq!(session.points("/Dot"), [DVec3::ZERO]);
    session.assert_warns("/Dot", "--allow-kernels");

    session.set("/Dot", "primrow/kernel/k/id", Token::new("lift"));
    assert_eq!(session.points("/Dot"), [DVec3::Y]);
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn wild_indices_endless_loops_and_numbers_that_are_not_finite_do_no_harm() {
    let wgsl = "fn deform(i: u32) -> vec3f {
        var own = array(vec3f(7.0), vec3f(8.0));
        var sum = 0.0;
        while i == 2u { sum += 1.0; }
        if i == 3u { return vec3f(bitcast<f32>(0x7f800000u + i)); }
        return select(in_points(4000000000u), own[i * 1000u], i == 1u) + sum;
    }";
    let mut session = allowing();
    let rest = [0.0, 1.0, 2.0, 3.0].map(Vec3::splat);
    session.add("/Dots", running(cloud(&rest), wgsl));
    assert_eq!(*session.draw("/Dots").shape.points, [3.0, 8.0, 2.0, 3.0].map(Vec3::splat));
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn long_chains_compile_up_to_their_limits_and_are_refused_beyond() {
    let mut session = allowing();
    let chains = [
        ("a = -", "- ", "-a;", 2040),
        ("a = a", ".xyz", ";", 2040),
        ("", "if i > 1u {} else ", "{}", 512),
    ];
    for (start, link, end, most) in chains {
        for count in [most, 6 * most] {
            let body = [start, " ", &link.repeat(count), end].concat();
            let wgsl =
                format!("fn deform(i: u32) -> vec3f {{ var a = vec3f(1); {body} return a; }}");
            session.add("/Dot", running(cloud(&[Vec3::X]), &wgsl));
            let expected = if count == most { DVec3::ONE } else { DVec3::X };
            assert_eq!(
                session.points("/Dot"),
                [expected],
                "{count} of {link}: {:?}",
                session.warnings()
            );
        }
        session.assert_warns("/Dot", "k.wgsl:1: a ");
    }
}

#[test]
fn a_kernel_that_does_not_compile_gives_its_file_and_line_and_deforms_nothing() {
    let faults = [
        ("// é\n/* a\n */ fn deform(i: u32) -> vec3f {\n return 1 +; }", "k.wgsl:4: "),
        ("fn deform(i: u32) -> vec3f {\r\n return in_missing(i);\r\n}", "k.wgsl:2: "),
        ("\nfn deform(i: u32) -> f32 { return 1.0; }", "k.wgsl:2: the kernel needs `fn deform"),
        ("", "k.wgsl:1: the kernel needs `fn deform"),
        ("fn deform(i: u32) -> vec3f {\n store_u32(0u, 1u); return vec3f(); }", "k.wgsl:2: "),
        (
            "\n@group(0) @binding(0) var<storage> all: array<u32>;",
            "k.wgsl:2: a kernel can declare only",
        ),
        ("#include \"runtime/jobs.wgsl\"", "k.wgsl:1: a kernel has no directives"),
        ("fn min(a: u32, b: u32) -> u32 { return a; }", "k.wgsl:1: `min` is built in"),
        ("var<private> large: array<f32, 100000>;", "larger than 4096 bytes"),
        ("@compute @workgroup_size(64) fn main() {}", "no entry point of its own"),
    ];
    let mut session = allowing();
    for (wgsl, cause) in faults {
        session.add("/Dot", running(cloud(&[Vec3::X]), wgsl));
        assert_eq!(session.points("/Dot"), [DVec3::X]);
        session.assert_warns("/Dot", cause);
    }

    let named = running(cloud(&[Vec3::X]), LIFT).set("primrow:kernel:k:params:a}b", 1.0);
    session.add("/Dot", named);
    session.frame();
    session.assert_warns("/Dot", "is not a name");
}
