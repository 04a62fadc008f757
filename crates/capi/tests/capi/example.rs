//! `examples/readback.c`, built against each library and run under the validation layers.

use std::env;
use std::process::Command;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// The scalp rotates a quarter round the Z axis by the middle of the range, and takes the tip along.
const SCENE: &str = r#"#usda 1.0
(
    startTimeCode = 0
    endTimeCode = 2
)
def Mesh "Scalp" {
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points.timeSamples = {0: [(0, 0, 0), (0, 0, 1), (1, 0, 0)], 1: [(0, 0, 0), (0, 0, 1), (0, 1, 0)]}
}
def BasisCurves "Hair" {
    uniform token type = "linear"
    int[] curveVertexCounts = [2]
    point3f[] points = [(0, 0, 0), (1, 2, 3)]
    rel hairProc:target = </Scalp>
}"#;

fn check_example(link: &[&str]) {
    // Cargo leaves the libraries beside this test.
    let libraries = env::current_exe().unwrap().with_file_name("");
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("readback");
    let scene = folder.path().join("scene.usda");
    std::fs::write(&scene, SCENE).unwrap();

    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wl,--strip-debug"]);
    cc.args([format!("{FOLDER}/examples/readback.c"), format!("-I{FOLDER}/include")]);
    assert!(
        cc.arg("-L").arg(&libraries).args(link).arg("-o").arg(&program).status().unwrap().success()
    );

    // The layers print their findings on standard output, and the loader names them on the other.
    let output = Command::new(program)
        .arg(scene)
        .env("LD_LIBRARY_PATH", libraries)
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
        .env("VK_LOADER_DEBUG", "layer")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    assert!(log.lines().any(|line| line.contains("Insert") && line.contains("KHRONOS_validation")));
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "/Hair ends at -2.000 1.000 3.000\n/Square has 6 indices in a buffer\n"
    );
}

#[test]
fn it_runs_with_the_shared_library() {
    check_example(&["-lprimrow_c"]);
}

#[test]
fn it_runs_with_the_static_library() {
    check_example(&["-l:libprimrow_c.a", "-lm", "-ldl", "-lpthread"]);
}
