//! What `author` promises to a caller that is not the `primrow` program, whose tests cover the rest.
#![cfg(feature = "usd")]

use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;

use primrow::OpenOptions;
use primrow::author::{Bake, Bind, Error, Grow, Meshes, Monitor, OutputError};
use primrow::gpu::testing::TestDevice;
use primrow::scene::Path;
use tempfile::TempDir;

/// A triangle, and one with no area.
const MESHES: &str = "o Good\nv 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\no Flat\nf 1 1 1\n";

fn project() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let meshes = folder.path().join("meshes.obj");
    fs::write(&meshes, MESHES).unwrap();
    (folder, meshes)
}

/// Keeps what it hears, and cancels at a given frame.
#[derive(Default)]
struct Listener {
    warned: Vec<Path>,
    progress: Vec<(u32, u32)>,
    cancels_at: Option<u32>,
}

impl Monitor for Listener {
    fn warn(&mut self, prim: Path, _: &str) {
        self.warned.push(prim);
    }

    fn progress(&mut self, done: u32, total: u32) -> ControlFlow<()> {
        self.progress.push((done, total));
        if self.cancels_at == Some(done) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn is_cancelled(&mut self) -> bool {
        self.cancels_at.is_some()
    }
}

#[test]
fn a_warning_names_its_prim_and_the_report_names_the_new_ones() {
    let (folder, meshes) = project();
    let mut listener = Listener::default();
    let grow = Grow::new(Meshes::of(meshes), 7);
    let report = grow.write(folder.path().join("fur.usda"), &mut listener).unwrap();

    assert_eq!(listener.warned, [Path::new("/Flat")]);
    let [fur] = &report.prims[..] else { panic!("{report:?}") };
    assert_eq!((fur.path, fur.target, fur.strands), ("/World/Fur".into(), "/World/Good".into(), 7));
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let (folder, meshes) = project();
    let output = folder.path().join("fur.usda");
    let refused = |change: fn(&mut Grow)| {
        let mut grow = Grow::new(Meshes::of(&meshes), 7);
        change(&mut grow);
        match grow.write(&output, &mut ()) {
            Err(Error::Setting { name, .. }) => name,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(refused(|grow| grow.strands = 0), "strands");
    assert_eq!(refused(|grow| grow.points = 1), "points");
    assert_eq!(refused(|grow| grow.length = Some(-1.0)), "length");
    assert_eq!(refused(|grow| grow.droop = f32::NAN), "droop");

    let mut bind = Bind::new(&meshes, Meshes::of(&meshes));
    bind.scale = 0.0;
    assert!(matches!(bind.write(&output, &mut ()), Err(Error::Setting { name: "scale", .. })));
    let as_image = Grow::new(Meshes::of(&meshes), 7).write(folder.path().join("fur.png"), &mut ());
    assert!(matches!(as_image, Err(Error::NotLayerName(_))));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn fur_that_is_cancelled_is_not_written() {
    let (folder, meshes) = project();
    let mut listener = Listener { cancels_at: Some(0), ..Listener::default() };
    let output = folder.path().join("new/fur.usda");
    let cancelled = Grow::new(Meshes::of(meshes), 7).write(output, &mut listener);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_bake_that_is_cancelled_or_refused_writes_nothing() {
    let device = TestDevice::new();
    let (folder, meshes) = project();
    let fur = folder.path().join("fur.usda");
    Grow::new(Meshes::of(meshes), 7).write(&fur, &mut ()).unwrap();
    let mut bake = Bake::open(&fur, &OpenOptions::default()).unwrap();
    bake.frames = "1:5".parse().ok();

    let mut listener = Listener { cancels_at: Some(2), ..Listener::default() };
    let cancelled = bake.write(folder.path().join("new/baked.usda"), &device, &mut listener);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!(listener.progress, [(0, 5), (1, 5), (2, 5)]);

    let over_input = bake.write(&fur, &device, &mut ());
    assert!(matches!(over_input, Err(Error::Output(OutputError::IsInput(_)))));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn saved_edits_reach_all_instances_of_a_prototype_and_what_an_untyped_prim_holds() {
    use primrow::scene::schema::{globals, instancer, prim, rig};

    let folder = TempDir::new().unwrap();
    let [name, output] = ["scene.usda", "edits.usda"].map(|name| folder.path().join(name));
    let text = r#"#usda 1.0
        (renderSettingsPrimPath = "/Settings")
        def RenderSettings "Settings" { uniform int2 resolution = (30, 20) }
        class Xform "Pet" { def BasisCurves "Fur" {} }
        def "A" (references = </Pet>; instanceable = true) {}
        def "B" (references = </Pet>; instanceable = true) {}
        def "Group" { def Cube "Box" {} }"#;
    fs::write(&name, text).unwrap();
    let data = |file: &primrow::SceneFile, path: Path| {
        file.index().view().prim(path).unwrap().data.clone()
    };
    let prototype = |file: &_, path: &str| data(file, path.into()).get(instancer::INSTANCE_OF);

    let scene = primrow::SceneFile::open(&name, &OpenOptions::default()).unwrap();
    let fur = prototype(&scene, "/A").unwrap().child("Fur");
    let mut edits = primrow::author::Edits::default();
    edits.values.insert((fur, rig::HAIR_LENGTH_SCALE.locator()), 2.0.into());
    edits.values.insert(("/Group".into(), prim::VISIBILITY.locator()), false.into());
    edits.write(scene.usd().unwrap(), &name, &output).unwrap();

    let saved = primrow::SceneFile::open(&output, &OpenOptions::default()).unwrap();
    assert_eq!(prototype(&saved, "/A"), prototype(&saved, "/B"));
    let fur = prototype(&saved, "/B").unwrap().child("Fur");
    assert_eq!(data(&saved, fur).get(rig::HAIR_LENGTH_SCALE), Some(2.0));
    assert_eq!(data(&saved, "/Group/Box".into()).get(prim::VISIBILITY), Some(false));
    assert_eq!(data(&saved, Path::ROOT).get(globals::RESOLUTION), Some([30.0, 20.0].into()));

    edits.values.insert(("/Group".into(), prim::XFORM.locator()), 1.0.into());
    let refused = edits.write(scene.usd().unwrap(), &name, &output);
    assert!(matches!(refused, Err(Error::UnsavableEdit(..))), "{refused:?}");
}
