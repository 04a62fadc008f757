//! Checks the project's Python, with tools in an environment under `target/`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{self, Path};
use std::{env, fs, io};

use crate::shell::{run, run_with};
use crate::system;

const TOOLS: &str = "target/python";

/// The checkers, whose verdicts change between versions, and what the scripts and the tests import.
const PACKAGES: &[&str] = &["ruff~=0.17.8", "mypy~=2.5.0", "numpy", "pytest", "usd-core"];

/// The module's sources, and where it is put together for its tests.
const MODULE: &str = "crates/python/python/primrow";
const STAGED: &str = "target/python-module";

/// Lints all Python, and checks the types of all but the tests that pytest runs.
pub fn check() -> io::Result<()> {
    let mut files = Vec::new();
    find_scripts(Path::new("."), &mut files)?;

    let python = provide(TOOLS, PACKAGES)?;
    let all = || files.iter().map(String::as_str);
    run(&python, ["-m", "ruff", "check", "--no-cache"].into_iter().chain(all()))?;
    run(&python, ["-m", "ruff", "format", "--check", "--no-cache"].into_iter().chain(all()))?;

    let mypy = ["-m", "mypy", "--cache-dir=target/mypy", "--disallow-untyped-defs"];
    let sources = all().filter(|file| !is_test(Path::new(file)));
    run(&python, mypy.into_iter().chain(["--ignore-missing-imports"]).chain(sources))
}

fn is_test(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("test_") || name == "conftest.py"
}

/// Checks the module's stubs against it, and runs its tests.
pub fn test_module() -> io::Result<()> {
    let python = provide(TOOLS, PACKAGES)?;
    // With any one test, dependencies have the features that `cargo test` has built them with.
    run("cargo", ["build", "--workspace", "--lib", "--test", "author"])?;
    stage_module()?;

    let staged = path::absolute(STAGED)?;
    let variables = ["PYTHONPATH", "MYPYPATH"].map(|name| (name, staged.as_os_str()));
    let stubtest = ["-m", "mypy.stubtest", "--mypy-config-file=crates/python/pyproject.toml"];
    run_with(&variables, &python, stubtest.into_iter().chain(["primrow._native"]))?;
    run_with(&variables, &python, ["-m", "pytest", "-p", "no:cacheprovider", "crates/python"])
}

/// Lays out the package as its wheel would, around the library that lies beside this program.
fn stage_module() -> io::Result<()> {
    let package = Path::new(STAGED).join("primrow");
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    fs::create_dir_all(&package)?;
    for entry in fs::read_dir(MODULE)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), package.join(entry.file_name()))?;
        }
    }
    let library =
        env::current_exe()?.with_file_name(format!("{DLL_PREFIX}primrow_python{DLL_SUFFIX}"));
    let name = if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" };
    fs::copy(library, package.join(name)).map(drop)
}

/// Makes an environment with these packages, and returns its interpreter.
pub fn provide(environment: &str, packages: &[&str]) -> io::Result<String> {
    let scripts = if cfg!(windows) { "Scripts" } else { "bin" };
    let python = format!("{environment}/{scripts}/python");
    let receipt = Path::new(environment).join("installed");
    let list = packages.join(", ");

    if fs::read_to_string(&receipt).ok().as_ref() != Some(&list) {
        system::provide(system::FOR_PYTHON)?;
        eprintln!("Installing into {environment}: {list}.");
        run("python3", ["-m", "venv", environment])?;
        run(&python, ["-m", "pip", "install", "--quiet"].iter().chain(packages).copied())?;
        fs::write(receipt, list)?;
    }
    Ok(python)
}

fn find_scripts(folder: &Path, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name == "target" || name == "out" {
            continue;
        }

        if entry.file_type()?.is_dir() {
            find_scripts(&entry.path(), files)?;
        } else if name.ends_with(".py") || name.ends_with(".pyi") {
            files.push(entry.path().to_string_lossy().into_owned());
        }
    }
    Ok(())
}
