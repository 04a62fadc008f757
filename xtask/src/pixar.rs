//! Finds Pixar's USD, or installs conda-forge's build of it.

use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use crate::shell::run;
use crate::system;

const VARIABLE: &str = "PRIMROW_USD";
const PREFIX: &str = "target/usd";
const PACKAGES: [&str; 2] = ["openusd=25.11", "python=3.11"];

/// Makes sure that USD is there and that Storm can run, and returns USD's prefix.
pub fn provide() -> io::Result<PathBuf> {
    system::provide(system::FOR_STORM)?;
    let Some(prefix) = env::var_os(VARIABLE) else { return install() };
    let prefix = path::absolute(prefix)?;
    if !prefix.join("pxrConfig.cmake").is_file() {
        let problem = format!("{VARIABLE} is {}, which has no pxrConfig.cmake", prefix.display());
        return Err(io::Error::other(problem));
    }
    Ok(prefix)
}

fn install() -> io::Result<PathBuf> {
    let prefix = path::absolute(PREFIX)?;
    let packages = PACKAGES.join(", ");
    let receipt = Path::new(PREFIX).join("installed");
    if fs::read_to_string(&receipt).is_ok_and(|installed| installed == packages) {
        return Ok(prefix);
    }

    let Some(tool) = ["micromamba", "mamba", "conda"].into_iter().find(|t| system::has_program(t))
    else {
        let problem = format!("install micromamba, or set {VARIABLE} to the prefix of USD 25.11");
        return Err(io::Error::other(format!("Pixar's USD is missing: {problem}")));
    };
    eprintln!("Installing from conda-forge into {PREFIX}: {packages}.");
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    let create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    run(tool, create.into_iter().chain(["--prefix", &prefix.to_string_lossy()]).chain(PACKAGES))?;
    fs::write(receipt, packages)?;
    Ok(prefix)
}
