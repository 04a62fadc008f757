//! Binds a groom to a moving mesh, bakes the simulated hair, and writes both layers.
//!
//! `cargo run --example author` leaves its files in `out/author`. Any USD program plays
//! `baked.usda`, with no plugin.

use std::error::Error;
use std::fs;
use std::path::Path;

use primrow::author::{Bake, Bind, Meshes, Monitor};
use primrow::gpu::Device;
use primrow::{OpenOptions, scene};

/// A square that slides along X.
const SCALP: &str = r#"#usda 1.0
(
    metersPerUnit = 1
    startTimeCode = 0
    endTimeCode = 12
)
def Mesh "Scalp" {
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    point3f[] points.timeSamples = {
        0: [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)],
        12: [(1, 0, 0), (1, 0, 1), (2, 0, 1), (2, 0, 0)],
    }
}
"#;

/// Two upright strands, as the polylines of an OBJ file.
const GROOM: &str = "o Hair
v 0.25 0 0.5\nv 0.25 0.2 0.5\nv 0.25 0.4 0.5\nl 1 2 3
v 0.75 0 0.5\nv 0.75 0.2 0.5\nv 0.75 0.4 0.5\nl 4 5 6
";

/// The library prints nothing itself.
struct PrintWarnings;

impl Monitor for PrintWarnings {
    fn warn(&mut self, prim: scene::Path, message: &str) {
        eprintln!("warning: {prim}: {message}");
    }
}

fn bind_and_bake(folder: &Path, device: &Device) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("scalp.usda"), SCALP)?;
    fs::write(folder.join("hair.obj"), GROOM)?;

    let mut bind = Bind::new(folder.join("hair.obj"), Meshes::of(folder.join("scalp.usda")));
    bind.simulate = true;
    let bound = bind.write(folder.join("bound.usda"), &mut PrintWarnings)?;
    for curves in &bound.prims {
        println!("{} is bound by {}", curves.path, curves.binding.method);
    }

    let bake = Bake::open(folder.join("bound.usda"), &OpenOptions::default())?;
    let baked = bake.write(folder.join("baked.usda"), device, &mut PrintWarnings)?;
    println!("{} frames are baked in {}", baked.frames.count(), folder.display());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    bind_and_bake(Path::new("out/author"), &Device::open(None)?)
}

#[test]
fn the_baked_roots_follow_the_scalp() {
    use primrow::glam::vec3;
    use primrow::scene::schema::{hair, primvars};

    let folder = tempfile::tempdir().unwrap();
    bind_and_bake(folder.path(), &primrow::gpu::testing::TestDevice::new()).unwrap();

    let baked = folder.path().join("baked.usda");
    let file = primrow::SceneFile::open(baked, &OpenOptions::default()).unwrap();
    file.set_time(12.0);
    let data = file.index().view().prim("/Hair".into()).unwrap().data.clone();
    let points = data.get(primvars::POINTS).unwrap();
    assert!(points[0].abs_diff_eq(vec3(1.25, 0.0, 0.5), 1e-5), "{points:?}");
    assert!(points[3].abs_diff_eq(vec3(1.75, 0.0, 0.5), 1e-5), "{points:?}");
    assert!(data.get(hair::TARGET).unwrap_or_default().is_empty());
}
