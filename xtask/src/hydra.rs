//! `cargo xtask hydra`: builds the C++ adapters, and runs the checks in `tests/hydra`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::{env, io, thread};

use crate::shell::run;
use crate::{pixar, system};

const BUILD: &str = "target/hydra";

pub fn check() -> io::Result<()> {
    system::provide(system::FOR_TESTS)?;
    system::provide(system::FOR_CPP)?;
    let usd = pixar::provide()?;

    // Naming a test gives the features of `cargo xtask test`, and so shares what that has built.
    run("cargo", ["build", "--workspace", "--lib", "--bins", "--test", "capi"])?;
    let built = env::current_exe()?.with_file_name("");
    let library = built.join(format!("{DLL_PREFIX}primrow_c{DLL_SUFFIX}"));
    let program = built.join(format!("primrow{EXE_SUFFIX}"));

    let settings = [
        ("CMAKE_PREFIX_PATH", &usd),
        ("Python3_ROOT_DIR", &usd),
        ("PRIMROW_LIBRARY", &library),
        ("PRIMROW_PROGRAM", &program),
    ]
    .map(|(name, path)| format!("-D{name}={}", path.display()));
    let configure = ["-S", "crates/capi/hydra", "-B", BUILD, "-DPRIMROW_BUILD_TESTS=ON"];
    run("cmake", configure.into_iter().chain(settings.iter().map(String::as_str)))?;

    // A compiler takes about a gigabyte over USD's headers.
    let jobs = thread::available_parallelism().map_or(1, usize::from).min(4).to_string();
    run("cmake", ["--build", BUILD, "--parallel", &jobs])?;
    run("ctest", ["--test-dir", BUILD, "--output-on-failure", "--no-tests=error"])
}
