//! Files that the program writes: whole or not at all, and never over an input.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Fails if `output` is one of `inputs`, by whatever name.
pub fn ensure_not_an_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real));
    ensure!(!is_input, "{} is an input: choose another name for the output", output.display());
    Ok(())
}

/// Has `fill` write a temporary file, which then takes the place of `file`. Folders are made.
pub fn write(
    file: &Path,
    fill: impl FnOnce(&mut BufWriter<&fs::File>) -> Result<()>,
) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder =
            file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Unlike a temporary file's, this one's permissions are those of any new file.
        let temporary =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        let mut writer = BufWriter::new(temporary.as_file());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        temporary.persist(file).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", file.display()))
}
