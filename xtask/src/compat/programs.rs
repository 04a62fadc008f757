//! Builds the release's own programs against today's libraries.

use std::env::consts::EXE_SUFFIX;
use std::{env, fs, io};

use super::FOLDER;
use crate::shell::{output, run};
use crate::system;

/// What the release's C example prints for its `assets/tubes.usda`.
const C_OUTPUT: &str = include_str!("readback.txt");

/// Compiles the C example with the release's header, and runs it with today's library.
pub fn check_c(release: &str) -> io::Result<()> {
    system::provide(system::FOR_RENDERING)?;
    // Naming a test gives the features of `cargo xtask test`, and so shares what that has built.
    run("cargo", ["build", "--workspace", "--lib", "--test", "capi"])?;
    let built = env::current_exe()?.with_file_name("");
    let program = format!("{FOLDER}/readback{EXE_SUFFIX}");
    let arguments = [
        &format!("{release}/crates/capi/examples/readback.c"),
        &format!("-I{release}/crates/capi/include"),
        &format!("-L{}", built.display()),
        &format!("-Wl,-rpath,{}", built.display()),
        "-lprimrow_c",
        "-o",
        &program,
    ];
    run("cc", arguments)?;

    let printed = output(&program, &[&format!("{release}/assets/tubes.usda")]);
    match printed {
        Some(printed) if printed == C_OUTPUT => Ok(()),
        Some(printed) => {
            Err(io::Error::other(format!("{program} printed\n{printed}not\n{C_OUTPUT}")))
        }
        None => Err(io::Error::other(format!("{program} failed on {release}/assets/tubes.usda"))),
    }
}

/// Builds the Rust examples and runs their tests, from a package outside the workspace.
///
/// The release's test suites are compiled too. They call most of the API, and so notice a changed
/// type of a parameter, a field or a result, which `cargo-semver-checks` doesn't.
pub fn check_rust(release: &str) -> io::Result<()> {
    system::provide(system::FOR_TESTS)?;
    // The examples find the assets two levels above their package.
    let package = format!("{release}/outside/package");
    fs::create_dir_all(&package)?;
    fs::write(format!("{package}/Cargo.toml"), include_str!("outside.toml"))?;
    fs::copy("Cargo.lock", format!("{package}/Cargo.lock"))?;

    let manifest = format!("--manifest-path={package}/Cargo.toml");
    let target = format!("--target-dir={FOLDER}/build");
    run("cargo", ["build", &manifest, &target, "--examples", "--tests", "--keep-going"])?;
    run("cargo", ["test", &manifest, &target, "--examples"])
}
