//! What a host's own renderer is given of a USD scene.

use std::f32::consts::PI;

use primrow::glam::{DVec3, Vec2, Vec3};
use primrow::gpu::testing::TestDevice;
use primrow::render::Inventory;
use primrow::scene::schema::{material, types};
use primrow::{OpenOptions, Path, Runtime, SceneFile, Setup, Submitter};

const SCENE: &str = r#"#usda 1.0
def Material "Paint" {
    token outputs:surface.connect = </Paint/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness.timeSamples = {1: 0.25, 2: 0.75}
        token outputs:surface
    }
}
def SphereLight "Bulb" {
    float inputs:radius = 2
    float inputs:intensity = 3
    double3 xformOp:translate.timeSamples = {0: (0, 1, 0), 1: (0, 5, 0)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def DistantLight "Moon" {
    token visibility.timeSamples = {0: "inherited", 3: "invisible"}
}
def Camera "Eye" {
    float focalLength = 10
    float horizontalAperture = 20
}
def PointInstancer "Sparks" {
    int64[] ids.timeSamples = {0: [4, 8], 1: [8]}
    int[] protoIndices.timeSamples = {0: [0, 0], 1: [0]}
    point3f[] positions.timeSamples = {0: [(4, 0, 0), (8, 0, 0)], 1: [(8, 1, 0)]}
    rel prototypes = </Sparks/Spark>
    def Xform "Spark" {
        def Cube "Box" {}
        def DiskLight "Glow" {}
    }
}
def Mesh "Cage" {
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    texCoord2f[] primvars:lightmap = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
    int primrow:refineLevel = 1
}
"#;

fn open(device: &TestDevice) -> (SceneFile, Runtime) {
    let folder = tempfile::tempdir().unwrap();
    let name = folder.path().join("scene.usda");
    std::fs::write(&name, SCENE).unwrap();
    let file = SceneFile::open(name, &OpenOptions::default()).unwrap();
    let mut setup = Setup::default();
    setup.options.instance_history = true;
    let runtime = setup.runtime(file.index(), device).unwrap();
    (file, runtime)
}

#[test]
fn materials_lights_and_cameras_are_listed_with_what_changed() {
    let device = TestDevice::new();
    let mut submitter = Submitter::new(&device).unwrap();
    let (file, mut runtime) = open(&device);
    runtime.add_stage(Inventory::default()).unwrap();
    let mut changed_at = |time, runtime: &mut Runtime| {
        file.set_time(time);
        runtime.run(&mut submitter).unwrap();
        let paths = runtime.stage::<Inventory>().unwrap().changed().iter();
        let mut names: Vec<_> = paths.map(|path| path.name().as_str()).collect();
        names.sort_unstable();
        names
    };

    assert_eq!(changed_at(0.0, &mut runtime), ["Bulb", "Eye", "Glow", "Moon", "Paint"]);
    let inventory = runtime.stage::<Inventory>().unwrap();
    let [bulb, moon, first, second] = inventory.lights() else { panic!("there are four lights") };
    assert_eq!(
        (bulb.kind, bulb.radius, moon.kind),
        (types::SPHERE_LIGHT, 2.0, types::DISTANT_LIGHT)
    );
    assert!(bulb.color.abs_diff_eq(Vec3::splat(3.0 * PI * 4.0), 1e-4));
    assert_eq!([first, second].map(|it| it.transform.translation.x), [4.0, 8.0]);
    let (path, camera) = inventory.cameras()[0];
    assert_eq!((path, camera.window.x), (Path::new("/Eye"), 2.0));

    assert_eq!(changed_at(1.0, &mut runtime), ["Bulb", "Glow"]);
    let lights = runtime.stage::<Inventory>().unwrap().lights();
    assert_eq!(lights[0].transform.translation, DVec3::Y * 5.0);
    assert_eq!(changed_at(2.0, &mut runtime), ["Paint"]);
    let paint = runtime.stage::<Inventory>().unwrap().material("/Paint".into()).unwrap();
    assert_eq!(paint.get(material::ROUGHNESS), Some(0.75));
    assert_eq!(changed_at(3.0, &mut runtime), ["Moon"]);
    assert_eq!(changed_at(4.0, &mut runtime), [""; 0]);
}

#[test]
fn an_instancers_ids_and_a_refined_meshs_primvars_reach_the_host() {
    let device = TestDevice::new();
    let mut submitter = Submitter::new(&device).unwrap();
    let (file, mut runtime) = open(&device);
    runtime.bridge_mut().keep_primvars(&["lightmap".into()]);
    runtime.run(&mut submitter).unwrap();
    let survivor = runtime.bridge().instancers().ids()[1];
    file.set_time(1.0);
    runtime.run(&mut submitter).unwrap();
    assert_eq!(runtime.bridge().instancers().ids()[0], survivor);

    let outputs = runtime.outputs().unwrap();
    let cage = outputs.shape_of("/Cage".into()).unwrap();
    let points = cage.points().unwrap();
    let lightmap = cage.primvar("lightmap".into()).unwrap();
    let points = runtime.gpu().read::<Vec3>(points.address, points.len as usize).unwrap();
    let lightmap = runtime.gpu().read::<Vec2>(lightmap.address, lightmap.len as usize).unwrap();
    submitter.run(runtime.gpu()).unwrap();
    let flattened: Vec<_> = points.get().unwrap().iter().map(|point| point.truncate()).collect();
    assert_eq!((flattened.len(), lightmap.get().unwrap()), (9, &flattened[..]));
}
