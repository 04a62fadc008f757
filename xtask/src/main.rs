//! `cargo xtask`: the commands that work on a fresh machine.

mod builds;
mod compare;
mod compat;
mod conda;
mod cycles;
mod fuzz;
mod hydra;
mod pixar;
mod python;
mod shell;
mod system;

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use shell::run;

const USAGE: &str = "usage: cargo xtask COMMAND

  test     Runs every check: formatting, lints, tests and doc tests
  python   Runs those of Python alone: lints, types and the module's tests
  compat   Checks that programs written against the release keep working.
           One step alone: declarations, semver [PACKAGE...], c or rust
  cycles   Checks that no modules import each other in a circle
  minimal  Checks primrow without its default features
  windows  Type-checks the workspace for Windows
  wgpu     Lints the feature `wgpu`, and runs its example under the validation layers
  hydra    Builds the adapters for Pixar's Hydra, and checks them against it
  compare  Checks geometry and composition against Pixar's USD, on the scenes
           in ../shared and on random ones
  fuzz     Fuzzes a parser, given usda, usdc, usdz, abc, glb, gltf or formats, and SECONDS
  storm    Measures primrow beside Pixar's Storm
  frames   Measures whole frames of hair beside Storm's, given STRANDS and WxH
  demo     Renders the demo into out/demo
  assets   Writes the generated scenes in assets/ again

Each installs what it lacks on Debian and Ubuntu, and names it elsewhere.";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let task: &dyn Fn() -> io::Result<()> = match arguments[..] {
        ["test"] => &test,
        ["python"] => &test_python,
        ["compat", ..] => &|| compat::check(&arguments[1..]),
        ["cycles"] => &cycles::check,
        ["minimal"] => &builds::check_minimal,
        ["windows"] => &builds::check_windows,
        ["wgpu"] => &wgpu,
        ["hydra"] => &hydra::check,
        ["compare"] => &compare::check,
        ["fuzz", target, seconds] => &move || fuzz::fuzz(target, seconds),
        ["storm"] => &compare::speed,
        ["frames", strands, size] => &move || compare::frames(strands, size),
        ["demo"] => &demo,
        ["assets"] => &assets,
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    match env::set_current_dir(root).and_then(|()| task()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn test() -> io::Result<()> {
    system::provide(system::FOR_TESTS)?;
    system::provide_cargo_tool("fmt", "rustfmt")?;
    system::provide_cargo_tool("clippy", "clippy")?;

    // The quickest checks come first.
    run("cargo", ["fmt", "--all", "--check"])?;
    cycles::check()?;
    python::check()?;
    check_glsl()?;
    run("cargo", ["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])?;
    run("cargo", ["test", "--workspace", "--no-fail-fast"])?;
    python::test_module()
}

fn test_python() -> io::Result<()> {
    system::provide(system::FOR_RENDERING)?;
    python::check()?;
    python::test_module()
}

/// Apart from `test`, because the feature builds `naga` and `bevy_ecs` a second time.
fn wgpu() -> io::Result<()> {
    system::provide(system::FOR_TESTS)?;
    let example = ["--workspace", "--features=primrow/wgpu", "--example=wgpu_host"];
    run("cargo", [&["clippy"], &example[..], &["--", "-D", "warnings"]].concat())?;
    run("cargo", [&["test"], &example[..]].concat())
}

/// Compiles a host's shader, with the GLSL declarations that primrow ships.
fn check_glsl() -> io::Result<()> {
    run(
        "glslangValidator",
        [
            "--target-env",
            "vulkan1.3",
            "-Ishaders/include",
            "-o",
            "target/host.spv",
            "shaders/tests/host.vert",
        ],
    )
}

fn demo() -> io::Result<()> {
    system::provide(system::FOR_RENDERING)?;
    run("cargo", ["run", "--release", "--package", "primrow-cli", "--", "demo"])
}

fn assets() -> io::Result<()> {
    run("cargo", ["run", "--package", "primrow-tests", "--example", "assets"])
}
