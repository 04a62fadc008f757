//! Drivers with ways of their own. The loader hides some unless it is asked for them, as MoltenVK.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Device, ash, vk};

use crate::passes::{PICTURE, picture};
use crate::rig::Rig;

const IS_CHILD: &str = "PRIMROW_TEST_PORTABLE";

fn lavapipes_manifest() -> String {
    let folders = ["/usr/share", "/usr/local/share", "/etc"].map(Path::new);
    let files = folders.iter().flat_map(|root| fs::read_dir(root.join("vulkan/icd.d"))).flatten();
    let is_own = |name: &str| {
        name == "lvp_icd.json" || name == format!("lvp_icd.{}.json", env::consts::ARCH)
    };
    let file = files.flatten().find(|file| is_own(&file.file_name().to_string_lossy()));
    fs::read_to_string(file.expect("lavapipe is installed").path()).unwrap()
}

/// The loader reads the environment, so the test runs itself again with another.
#[test]
fn a_portability_driver_is_found_and_draws() {
    if env::var_os(IS_CHILD).is_some() {
        // SAFETY: the system's loader is trusted, and the description is complete.
        let plain =
            unsafe { ash::Entry::load().unwrap().create_instance(&Default::default(), None) };
        assert_eq!(plain.err(), Some(vk::Result::ERROR_INCOMPATIBLE_DRIVER));
        let device = TestDevice::with_required_features_only();
        assert_eq!(picture(&mut Rig::new(&device)).unwrap(), PICTURE.as_flattened());
        return;
    }

    let manifest = lavapipes_manifest()
        .replace("\"library_path\"", "\"is_portability_driver\": true, \"library_path\"")
        .replace("\"1.0.0\"", "\"1.0.1\"");
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("portable_icd.json");
    fs::write(&file, manifest).unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "portability::a_portability_driver_is_found_and_draws"])
        .env(IS_CHILD, "1")
        .env("VK_DRIVER_FILES", &file)
        .env("VK_ICD_FILENAMES", &file)
        .env_remove("PRIMROW_DEVICE")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && log.contains("1 passed"), "{log}");
}

/// NVIDIA's driver fails at about the thirtieth time that it is loaded.
#[test]
fn a_process_can_open_one_device_after_another() {
    for round in 0..40 {
        assert!(Device::open(None).is_ok(), "round {round}");
    }
}
