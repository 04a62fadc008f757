//! Finds Pixar's USD, or installs conda-forge's build of it.

use std::path::{self, PathBuf};
use std::{env, io};

use crate::{conda, system};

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
    conda::install(PREFIX, &PACKAGES).map_err(|cause| {
        let remedy = format!("install micromamba, or set {VARIABLE} to the prefix of USD 25.11");
        io::Error::other(format!("Pixar's USD is missing ({cause}): {remedy}"))
    })
}
