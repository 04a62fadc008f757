//! Installs packages from conda-forge.

use std::path::{self, PathBuf};
use std::{fs, io};

use crate::shell::run;
use crate::system;

/// Makes sure that `folder` is an environment with these packages, and returns its whole path.
pub fn install(folder: &str, packages: &[&str]) -> io::Result<PathBuf> {
    let prefix = path::absolute(folder)?;
    let names = packages.join(", ");
    let receipt = prefix.join("installed");
    if fs::read_to_string(&receipt).is_ok_and(|installed| installed == names) {
        return Ok(prefix);
    }

    let tool = ["micromamba", "mamba", "conda"].into_iter().find(|tool| system::has_program(tool));
    let tool = tool.ok_or_else(|| io::Error::other("there is no micromamba, mamba or conda"))?;
    eprintln!("Installing from conda-forge into {folder}: {names}.");
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    let create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    let target = ["--prefix", &prefix.to_string_lossy()];
    run(tool, create.into_iter().chain(target).chain(packages.iter().copied()))?;
    fs::write(receipt, names)?;
    Ok(prefix)
}
