//! primrow beside Pixar's USD: `cargo xtask compare`, `storm` and `frames`.

use std::env::consts::EXE_SUFFIX;
use std::{env, fs, io};

use crate::shell::run;
use crate::{pixar, python, system};

/// Other people's scenes and a checker, which are kept beside the repository and not in it.
const SHARED: &str = "../shared";

pub fn check() -> io::Result<()> {
    let entries = fs::read_to_string(format!("{SHARED}/data/entries.txt"))
        .map_err(|cause| io::Error::other(format!("there are no scenes in {SHARED}: {cause}")))?;
    let mut files: Vec<_> = entries.lines().map(|name| format!("{SHARED}/data/{name}")).collect();
    for folder in [&format!("{SHARED}/cases"), "tests/cases", "tests/cases/binary"] {
        for entry in fs::read_dir(folder)? {
            let file = entry?.path().to_string_lossy().into_owned();
            files.extend(file.contains(".usd").then_some(file));
        }
    }

    system::provide(system::FOR_RENDERING)?;
    let python = usd_core()?;
    // Naming a test gives the features of `cargo xtask test`, and so shares what that has built.
    run("cargo", ["build", "--workspace", "--bins", "--test", "cli", "--example", "list_prims"])?;
    let program = env::current_exe()?.with_file_name(format!("primrow{EXE_SUFFIX}"));
    let check = |checker, inputs: &[String]| {
        let checker = format!("{SHARED}/tools/{checker}");
        let command = [&*checker, "--primrow", &program.to_string_lossy()].map(String::from);
        run(&python, command.iter().chain(inputs).map(String::as_str))
    };
    check("compare_usd.py", &files)?;

    let folders = fs::read_dir(format!("{SHARED}/data/composition"))?;
    let folders = folders.map(|entry| Ok(entry?.path().to_string_lossy().into_owned()));
    check("compare_composition.py", &folders.collect::<io::Result<Vec<_>>>()?)?;

    let looks = fs::read_dir(format!("{SHARED}/cases/looks"))?;
    let looks = looks.map(|entry| Ok(entry?.path().to_string_lossy().into_owned()));
    let mut looks = looks.collect::<io::Result<Vec<_>>>()?;
    looks.retain(|file| file.ends_with(".usda"));
    check("check_looks.py", &looks)?;

    let lister = program.with_file_name(format!("examples/list_prims{EXE_SUFFIX}"));
    run(&python, ["tests/composition/random_scenes.py", &lister.to_string_lossy(), "1000"])
}

/// Whole frames of one head of hair: Storm's, and then primrow's.
pub fn frames(strands: &str, size: &str) -> io::Result<()> {
    system::provide(system::FOR_RENDERING)?;
    system::provide(system::FOR_EGL)?;
    let python = pixar::provide()?.join("bin/python");
    let python = python.to_string_lossy();
    let tool = |name| format!("{SHARED}/tools/{name}");
    run("cargo", ["build", "--release", "--package", "primrow-cli"])?;
    run(&python, [&*tool("make_hair.py"), strands, "target/hair"])?;
    run(&python, [&*tool("storm_frames.py"), "target/hair.cache.usdc", "1.0", size])?;

    let program = format!("target/release/primrow{EXE_SUFFIX}");
    let bench = ["bench", "frame", "target/hair.usdc", "--size", size];
    run(&program, bench)?;
    run(&program, bench.into_iter().chain(["--no-shadows", "--all-strands"]))
}

pub fn speed() -> io::Result<()> {
    system::provide(system::FOR_RENDERING)?;
    system::provide(system::FOR_EGL)?;
    let python = pixar::provide()?.join("bin/python");
    run("cargo", ["build", "--release", "--package", "primrow-cli"])?;
    run(&python.to_string_lossy(), ["benches/compare.py"])?;
    run(&usd_core()?, ["benches/opening.py", &format!("{SHARED}/tools/make_scenes.py")])
}

/// A Python with the latest USD, which has no Storm, and what the checkers and generators import.
fn usd_core() -> io::Result<String> {
    python::provide("target/pixar", &["usd-core", "numpy", "scipy", "pillow"])
}
