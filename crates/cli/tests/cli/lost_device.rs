//! The program on a device that is lost, as `lost_device.c` makes it.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::groom::folder_with;
use crate::{Outcome, command};

const MANIFEST: &str = r#"{"file_format_version": "1.1.0", "layer": {
    "name": "VK_LAYER_PRIMROW_lose", "type": "GLOBAL", "library_path": "./lose.so",
    "api_version": "1.3.0", "implementation_version": "1", "description": "Loses the device",
    "functions": {
        "vkGetInstanceProcAddr": "lose_instance_lookup", "vkGetDeviceProcAddr": "lose_device_lookup"
    }}}"#;

const SCENE: &str = r#"#usda 1.0
def BasisCurves "Whisker" {
    uniform token type = "linear"
    int[] curveVertexCounts = [2]
    point3f[] points = [(0, 0, 0), (1, 0, 0)]
    bool hairProc:sim:enabled = true
}"#;

/// Builds the layer in `folder`.
pub fn build_layer(folder: &Path) {
    fs::write(folder.join("lose.json"), MANIFEST).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/lost_device.c");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Werror", source, "-o"]).arg(folder.join("lose.so"));
    assert!(cc.status().expect("this test needs a C compiler").success());
}

/// Has `command` lose its device, through the layer in `folder`.
pub fn lose_after<'a>(
    command: &'a mut Command,
    folder: &Path,
    submissions: u32,
) -> &'a mut Command {
    command
        .env("VK_LAYER_PATH", folder)
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_PRIMROW_lose")
        .env("LOSE_AFTER", submissions.to_string())
}

#[test]
fn each_command_ends_with_a_message_and_writes_nothing_partial() {
    let layer = folder_with(&[]);
    build_layer(layer.path());
    for (line, submissions) in [
        ("inspect scene.usda --json --geometry", 0),
        ("inspect scene.usda --time 400", 2),
        ("bake scene.usda --frames 0:9 -o baked.usdc", 5),
        ("render scene.usda --frames 0:9 --size 16x16 -o hair.gif", 4),
    ] {
        let folder = folder_with(&[("scene.usda", SCENE)]);
        let mut program = command(folder.path(), &Vec::from_iter(line.split(' ')));
        let outcome = Outcome::of(lose_after(&mut program, layer.path(), submissions));
        outcome.assert_fails_with(&["the Vulkan device was lost", "restart"]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{line}");
    }
}
