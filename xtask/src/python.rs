//! Lints and type-checks the project's Python, with tools in an environment under `target/`.

use std::path::Path;
use std::{fs, io};

use crate::shell::run;
use crate::system;

/// The checkers, whose verdicts change between versions, and the types that the scripts use.
const PACKAGES: &[&str] = &["ruff~=0.17.8", "mypy~=2.5.0", "numpy"];

pub fn check() -> io::Result<()> {
    let mut files = Vec::new();
    find_scripts(Path::new("."), &mut files)?;
    if files.is_empty() {
        return Ok(());
    }

    let python = provide("target/python", PACKAGES)?;
    let all = || files.iter().map(String::as_str);
    run(&python, ["-m", "ruff", "check", "--no-cache"].into_iter().chain(all()))?;
    run(&python, ["-m", "ruff", "format", "--check", "--no-cache"].into_iter().chain(all()))?;

    let mypy = ["-m", "mypy", "--cache-dir=target/mypy", "--disallow-untyped-defs"];
    run(&python, mypy.into_iter().chain(["--ignore-missing-imports"]).chain(all()))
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
        } else if name.ends_with(".py") {
            files.push(entry.path().to_string_lossy().into_owned());
        }
    }
    Ok(())
}
