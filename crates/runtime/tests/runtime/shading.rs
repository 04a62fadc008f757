//! What a host shades with: normals, tangents, primvars, widths and subsets.

use std::collections::HashSet;

use glam::{Quat, Vec2, Vec3, Vec4, vec2};
use primrow_bridge::Gprim;
use primrow_bridge::geometry::Interpolation;
use primrow_gpu::testing::TestDevice;
use primrow_runtime::{Options, Output, ShapeOutputs};
use primrow_scene::schema::{material, mesh, prim, primvars, types};
use primrow_scene::{Array, Container, DataSource, Field, Path, Prim, RetainedScene, Token};

use crate::Rig;
use crate::deformers::{posable, pose};
use crate::prims::{strands, strip, strip_points};

fn with_primvar(prim: Prim, name: &str, values: impl Into<DataSource>, rate: Token) -> Prim {
    let field = Field::<Container>::new(format!("primvars/{name}").as_str());
    prim.with(field, primvars::primvar(values.into(), rate))
}

fn with_tangents() -> Options {
    let mut options = Options::default();
    options.tangents = true;
    options.changes = true;
    options
}

impl Rig {
    fn array(
        &self,
        path: &str,
        pick: impl FnOnce(&ShapeOutputs) -> Option<Output>,
    ) -> Option<Output> {
        pick(&self.outputs().shape_of(path.into()).unwrap())
    }

    #[track_caller]
    fn assert_tangents(&mut self, path: &str, expected: &[Vec4]) {
        let found = self.fetch::<Vec4>(self.array(path, |it| it.tangents()).unwrap());
        let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(*b, 1e-4));
        assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
    }
}

#[test]
fn any_primvar_is_there_on_request_and_not_before() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let uvs: Array<Vec2> = (0..8).map(|corner| Vec2::splat(corner as f32)).collect();
    let quads = with_primvar(strip(2, 0.0), "st", uvs.clone(), primvars::FACE_VARYING);
    let quads = with_primvar(quads, "part", Array::from([7, 9]), primvars::UNIFORM);
    rig.edit(|edit| edit.add("/Quads", quads));
    assert!(rig.array("/Quads", |it| it.primvar("st".into()).or(it.corner_points())).is_none());

    rig.runtime.bridge_mut().keep_primvars(&["st".into(), "part".into(), "absent".into()]);
    rig.frame();
    let st = rig.array("/Quads", |it| it.primvar("st".into())).unwrap();
    assert_eq!(st.interpolation, Some(Interpolation::FaceVarying));
    assert_eq!(rig.fetch::<Vec2>(st), *uvs);
    let parts = rig.array("/Quads", |it| it.primvar("part".into())).unwrap();
    assert_eq!(rig.fetch::<f32>(parts), [7.0, 9.0]);
    let faces = rig.array("/Quads", |it| it.corner_faces()).unwrap();
    assert_eq!(rig.fetch::<u32>(faces), [0, 0, 0, 0, 1, 1, 1, 1]);
    assert!(rig.array("/Quads", |it| it.primvar("absent".into()).or(it.tangents())).is_none());

    let field = Field::<Array<i32>>::new("primvars/part/value");
    rig.edit(|edit| edit.set("/Quads", field, [1, 2]).unwrap());
    let parts = rig.array("/Quads", |it| it.primvar("part".into())).unwrap();
    assert_eq!(rig.fetch::<f32>(parts), [1.0, 2.0]);
}

#[test]
fn meshes_with_one_array_of_points_share_their_triangles_and_keep_their_own_materials() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let colors = Array::from_iter((0..40).map(|face| Vec3::splat(face as f32)));
    let mesh = with_primvar(strip(40, 0.0), "paint", colors, primvars::UNIFORM);
    let input = Container::default().with(material::PRIMVAR, "paint");
    let painted = Container::default().with_source(material::DIFFUSE_COLOR, input);
    let path = |name: &str, index: usize| Path::new(&format!("/Prop{index}/{name}"));
    // The last few have no material, or one that reads the primvar.
    let count = 1200;
    let binding = |index: usize| (index != count - 2).then(|| path("Look", index));
    let is_painted = |index: usize| index == count - 1;
    rig.scene.edit(|edit| {
        for index in 0..count {
            let data = if is_painted(index) { painted.clone() } else { Container::default() };
            edit.add(path("Look", index), Prim { kind: types::MATERIAL, data });
            let bound = binding(index).map(|it| mesh.clone().with(prim::MATERIAL_BINDING, it));
            edit.add(path("Mesh", index), bound.unwrap_or(mesh.clone()));
        }
    });

    // Several threads that start at once would each read the mesh.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| rig.frame());

    let mut triangulations = HashSet::new();
    for index in 0..count {
        let entity = rig.runtime.bridge().prims().entity(path("Mesh", index)).unwrap();
        let shape = rig.runtime.world().get::<Gprim>(entity).unwrap().shape().unwrap();
        assert_eq!(shape.material(), binding(index));
        assert_eq!(shape.colors().is_some(), is_painted(index));
        triangulations.insert(shape.mesh().unwrap().submeshes[0].triangles.as_ptr());
    }
    assert_eq!(triangulations.len(), 3);
}

#[test]
fn subsets_come_with_their_materials_and_curves_with_their_widths() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let [red, blue] = ["/Red", "/Blue"].map(Path::new);
    let subset =
        Container::default().with(mesh::SUBSET_INDICES, [1]).with(mesh::SUBSET_MATERIAL, blue);
    rig.edit(|edit| {
        edit.add(
            "/Quads",
            strip(3, 0.0).with(prim::MATERIAL_BINDING, red).with(mesh::SUBSETS, vec![subset]),
        );
        edit.add(
            "/Hair",
            with_primvar(strands(2), "widths", Array::from([0.5_f32, 0.25]), primvars::UNIFORM),
        );
    });
    let subsets: Vec<_> = rig.outputs().shape_of("/Quads".into()).unwrap().subsets().collect();
    let sizes = subsets.iter().map(|(indices, material)| (indices.len, *material));
    assert_eq!(Vec::from_iter(sizes), [(12, Some(red)), (6, Some(blue))]);
    assert_eq!(rig.fetch::<u32>(subsets[1].0.clone()), [2, 4, 5, 2, 5, 3]);

    let widths = rig.array("/Hair", |it| it.widths()).unwrap();
    assert_eq!(widths.interpolation, Some(Interpolation::Uniform));
    assert_eq!(rig.fetch::<f32>(widths), [0.5, 0.25]);
}

#[test]
fn normals_and_tangents_follow_a_deformer() {
    let device = TestDevice::new();
    // u runs along Y, and v along X, which mirrors the texture.
    let uvs: Array<Vec2> = strip_points(3, 0.0).iter().map(|it| vec2(it.y, it.x) * 0.1).collect();
    let quads = with_primvar(strip(3, 0.0), "st", uvs, primvars::VERTEX);
    let mut rig = posable(&device, with_tangents(), &[quads]);
    rig.assert_tangents("/Mesh0", &[Vec4::new(0.0, 1.0, 0.0, -1.0); 8]);

    let rotation = Quat::from_scaled_axis(Vec3::new(0.3, -1.1, 0.6));
    pose(&mut rig, strip_points(3, 0.0).iter().map(|&point| rotation * point * 2.0).collect());
    let id = rig.outputs().shape_of("/Mesh0".into()).unwrap().id();
    let changes = rig.outputs().changes().unwrap();
    assert_eq!((changes.shapes, changes.deformed), (Vec::new(), vec![id]));
    rig.assert_tangents("/Mesh0", &[(rotation * Vec3::Y).extend(-1.0); 8]);
    let normals = rig.fetch::<Vec3>(rig.array("/Mesh0", |it| it.normals()).unwrap());
    assert!(
        normals.len() == 8 && normals.iter().all(|it| it.abs_diff_eq(rotation * Vec3::Z, 1e-4))
    );
    assert_eq!(rig.frame().device, Default::default());
}

#[test]
fn tangents_part_at_a_mirror_and_are_smooth_across_a_fold() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, RetainedScene::new(), with_tangents());
    let by_corner = |prim: Prim, u: [f32; 3]| {
        let quad = |at: usize| {
            [vec2(u[at], 0.0), vec2(u[at + 1], 0.0), vec2(u[at + 1], 1.0), vec2(u[at], 1.0)]
        };
        with_primvar(prim, "st", Array::from([quad(0), quad(1)].concat()), primvars::FACE_VARYING)
    };
    // A roof, whose ridge runs along Y.
    let lift = |point: &Vec3| point.with_z(1.0 - (point.x - 1.0).abs());
    let roof = strip(2, 0.0)
        .with(primvars::POINTS, Array::from_iter(strip_points(2, 0.0).iter().map(lift)));
    rig.edit(|edit| {
        edit.add("/Mirror", by_corner(strip(2, 0.0), [0.0, 1.0, 0.0]));
        edit.add("/Roof", by_corner(roof.clone(), [0.0, 1.0, 2.0]));
        edit.add(
            "/Flat",
            by_corner(roof.with(mesh::SUBDIVISION_SCHEME, mesh::NONE), [0.0, 1.0, 2.0]),
        );
        edit.add("/Smeared", by_corner(strip(2, 0.0), [0.0; 3]));
    });

    let along = |x: f32, z: f32| Vec3::new(x, 0.0, z).normalize().extend(1.0);
    let [up, level, down] = [1.0, 0.0, -1.0].map(|z| along(1.0, z));
    rig.assert_tangents("/Mirror", &[[level; 4], [-level; 4]].concat());
    rig.assert_tangents("/Roof", &[up, level, level, up, level, down, down, level]);
    rig.assert_tangents("/Flat", &[[up; 4], [down; 4]].concat());
    rig.assert_tangents("/Smeared", &[level; 8]);
    assert_eq!(rig.array("/Roof", |it| it.uvs()).unwrap().len, 8);
}
