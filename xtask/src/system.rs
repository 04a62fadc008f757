//! Finds out what the system lacks, and installs it where it knows how.

use std::path::Path;
use std::{env, fs, io};

use crate::shell::{output, run};

/// Something that must be installed.
pub struct Need {
    what: &'static str,
    /// Its package on Debian and Ubuntu.
    package: &'static str,
    is_met: fn() -> bool,
}

const LOADER: Need = Need {
    what: "the Vulkan loader",
    package: "libvulkan1",
    is_met: || has_library("libvulkan.so.1"),
};
const DRIVER: Need = Need {
    what: "a Vulkan driver, such as Mesa's lavapipe",
    package: "mesa-vulkan-drivers",
    is_met: || has_manifest("icd.d", ""),
};
const LAYERS: Need = Need {
    what: "the Vulkan validation layers",
    package: "vulkan-validationlayers",
    is_met: || has_manifest("explicit_layer.d", "khronos_validation"),
};
const GLSLANG: Need =
    Need { what: "glslang", package: "glslang-tools", is_met: || has_program("glslangValidator") };
const XVFB: Need = Need { what: "Xvfb", package: "xvfb", is_met: || has_program("xvfb-run") };
const XAUTH: Need = Need { what: "xauth", package: "xauth", is_met: || has_program("xauth") };

pub const FOR_RENDERING: &[Need] = &[LOADER, DRIVER];
pub const FOR_TESTS: &[Need] = &[
    LOADER,
    DRIVER,
    LAYERS,
    GLSLANG,
    XVFB,
    Need { what: "ffmpeg", package: "ffmpeg", is_met: || has_program("ffmpeg") },
    Need { what: "xdotool", package: "xdotool", is_met: || has_program("xdotool") },
    Need {
        what: "libxkbcommon-x11",
        package: "libxkbcommon-x11-0",
        is_met: || has_library("libxkbcommon-x11.so.0"),
    },
    Need { what: "libXcursor", package: "libxcursor1", is_met: || has_library("libXcursor.so.1") },
    Need { what: "libXi", package: "libxi6", is_met: || has_library("libXi.so.6") },
];
/// Storm draws with OpenGL, in a window that nobody sees.
pub const FOR_STORM: &[Need] = &[
    XVFB,
    XAUTH,
    Need {
        what: "Mesa's OpenGL",
        package: "libglx-mesa0",
        is_met: || has_library("libGLX_mesa.so.0"),
    },
];
pub const FOR_EGL: &[Need] =
    &[Need { what: "EGL", package: "libegl1", is_met: || has_library("libEGL.so.1") }];
pub const FOR_CPP: &[Need] = &[
    Need { what: "a C++ compiler", package: "g++", is_met: || has_program("c++") },
    Need { what: "CMake", package: "cmake", is_met: || has_program("cmake") },
    Need { what: "Make", package: "make", is_met: || has_program("make") },
];
pub const FOR_PYTHON: &[Need] = &[Need {
    what: "Python 3 with venv",
    package: "python3-venv",
    is_met: || output("python3", &["-c", "import ensurepip, venv"]).is_some(),
}];

/// Installs what is missing on Debian and Ubuntu. Elsewhere it can't be sure, so it only advises.
pub fn provide(needs: &[Need]) -> io::Result<()> {
    let missing: Vec<_> = needs.iter().filter(|need| !(need.is_met)()).collect();
    if missing.is_empty() {
        return Ok(());
    }

    let names = missing.iter().map(|need| need.what).collect::<Vec<_>>().join("; ");
    if !Path::new("/etc/debian_version").exists() {
        eprintln!("If what follows fails, install: {names}.");
        return Ok(());
    }

    eprintln!("Installing with apt: {names}.");
    let packages = missing.iter().map(|need| need.package);
    apt(["update"])?;
    apt(["install", "--yes", "--no-install-recommends"].into_iter().chain(packages))
}

/// Makes sure that `cargo COMMAND` exists.
pub fn provide_cargo_tool(command: &str, component: &str) -> io::Result<()> {
    if output("cargo", &[command, "--version"]).is_some() {
        return Ok(());
    }
    eprintln!("Installing with rustup: {component}.");
    run("rustup", ["component", "add", component])
}

fn apt<'a>(arguments: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    let is_root = output("id", &["-u"]).is_some_and(|id| id.trim() == "0");
    let command = ["DEBIAN_FRONTEND=noninteractive", "apt-get"].into_iter().chain(arguments);
    run(if is_root { "env" } else { "sudo" }, command)
}

/// Whether a program is on the path.
pub fn has_program(name: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let file = [name, env::consts::EXE_SUFFIX].concat();
    env::split_paths(&path).any(|folder| folder.join(&file).is_file())
}

fn has_library(name: &str) -> bool {
    output("/sbin/ldconfig", &["-p"]).is_some_and(|list| list.contains(name))
}

/// Whether the Vulkan loader would find a manifest in `folder` whose name contains `name`.
fn has_manifest(folder: &str, name: &str) -> bool {
    ["/usr/share", "/usr/local/share", "/etc"]
        .iter()
        .flat_map(|root| fs::read_dir(Path::new(root).join("vulkan").join(folder)))
        .flat_map(Iterator::flatten)
        .any(|entry| entry.file_name().to_string_lossy().contains(name))
}
