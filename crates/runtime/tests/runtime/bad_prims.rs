//! A bad prim gives one warning, and the rest is drawn.

use glam::{DMat4, Vec3};
use primrow_gpu::testing::TestDevice;
use primrow_scene::Prim;
use primrow_scene::schema::{curves, instancer, mesh, prim, primvars, shape, types};

use crate::Rig;
use crate::prims::{cube, scatter, strands, strip};

#[test]
fn each_fault_gives_one_warning_that_goes_when_it_is_mended() {
    let quad = || strip(1, 0.0);
    let crowd = || scatter(&["/Good".into()], 2);
    let short = primvars::primvar(vec![Vec3::ONE; 2], primvars::VERTEX);
    let stray = short.with(primvars::INDICES, vec![0, 1, 2, 0]);
    // The prim, a word of its warning, and whether it is still drawn.
    let faults = [
        (quad().with(mesh::FACE_VERTEX_INDICES, vec![0, 1, 2, 9]), "9", false),
        (quad().with(mesh::FACE_VERTEX_INDICES, vec![0, 1, 2, -1]), "negative", false),
        (quad().with(mesh::FACE_VERTEX_COUNTS, vec![5]), "adds up to 5", false),
        (quad().with(mesh::FACE_VERTEX_COUNTS, vec![i32::MAX; 3]), "adds up to", false),
        (quad().with(primvars::POINTS, vec![Vec3::NAN; 4]), "finite", false),
        (quad().with(mesh::HOLE_INDICES, vec![7]), "face", true),
        (quad().with(primvars::DISPLAY_COLOR, short), "2 values", true),
        (quad().with(primvars::NORMALS, stray), "index 2", true),
        (strands(2).with(curves::CURVE_VERTEX_COUNTS, vec![2, 4]), "6", false),
        (cube(0.0).with(shape::SIZE, f64::INFINITY), "finite", false),
        (cube(0.0).with(prim::XFORM, DMat4::NAN), "finite", true),
        (crowd().with(instancer::PROTO_INDICES, vec![3, 3]), "3", false),
        (crowd().with(instancer::POSITIONS, vec![Vec3::ONE]), "positions", false),
        (scatter(&["/Bad".into()], 2), "itself", false),
        (Prim::new("Volume"), "Volume", false),
    ];

    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let drawn = [types::MESH, types::CUBE, types::BASIS_CURVES, types::POINT_INSTANCER];
    rig.runtime.bridge_mut().support(&drawn);
    rig.edit(|edit| edit.add("/Good", cube(0.0)));
    for (bad, cause, is_drawn) in faults {
        rig.edit(|edit| edit.add("/Bad", bad));
        let warnings = rig.warnings();
        let names_it = |line: &String| line.starts_with("/Bad: ") && line.contains(cause);
        assert!(warnings.len() == 1 && names_it(&warnings[0]), "{cause}: {warnings:?}");
        assert_eq!(rig.paths(), ["/Bad", "/Good"][usize::from(!is_drawn)..], "{cause}");

        rig.edit(|edit| edit.add("/Bad", quad()));
        assert_eq!(rig.warnings(), [""; 0], "{cause}");
    }
}
