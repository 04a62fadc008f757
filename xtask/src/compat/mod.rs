//! `cargo xtask compat`: programs that were written against the release keep working.
//!
//! Its commands, flags, JSON keys and layers are ordinary tests: `crates/cli/tests/cli/release.rs`.

mod declarations;
mod programs;
mod semver;

use std::path::Path;
use std::{fs, io};

use crate::shell::{output, run};

/// The commit that was released last.
const RELEASE: &str = "fc00f97c45dba44a322f63075831af269a91b956";

const FOLDER: &str = "target/compat";

/// Runs the steps that `arguments` name, or all.
pub fn check(arguments: &[&str]) -> io::Result<()> {
    let release = &check_out()?;
    match arguments {
        [] => {
            declarations::check(release)?;
            semver::check(release, &[])?;
            programs::check_c(release)?;
            programs::check_rust(release)
        }
        ["declarations"] => declarations::check(release),
        ["semver", packages @ ..] => semver::check(release, packages),
        ["c"] => programs::check_c(release),
        ["rust"] => programs::check_rust(release),
        _ => Err(io::Error::other("the steps are declarations, semver [PACKAGE...], c and rust")),
    }
}

/// Unpacks the release once, and returns its folder.
fn check_out() -> io::Result<String> {
    if output("git", &["rev-parse", "--is-shallow-repository"])
        .is_some_and(|it| it.trim() == "true")
    {
        run("git", ["fetch", "--unshallow"])?;
    }
    if output("git", &["cat-file", "-e", &format!("{RELEASE}^{{commit}}")]).is_none() {
        return Err(io::Error::other(format!(
            "the release, commit {RELEASE}, is not in this clone: fetch the project's history"
        )));
    }
    let release = format!("{FOLDER}/{}", &RELEASE[..7]);
    if !Path::new(&release).exists() {
        // An interrupted run must not leave half a release under the final name.
        let draft = format!("{FOLDER}/draft");
        let archive = format!("{FOLDER}/release.tar");
        fs::create_dir_all(&draft)?;
        run("git", ["archive", "--output", &archive, RELEASE])?;
        run("tar", ["-xf", &archive, "-C", &draft])?;
        mark_version(&format!("{draft}/Cargo.toml"))?;
        fs::rename(draft, &release)?;
    }
    Ok(release)
}

/// Cargo tells two workspaces' packages apart by version alone. With equal versions, the release
/// and today's code would take each other's files in the target folder that they share.
fn mark_version(manifest: &str) -> io::Result<()> {
    let text = fs::read_to_string(manifest)?;
    let line = text.lines().find(|line| line.starts_with("version = "));
    let line = line.ok_or_else(|| io::Error::other(format!("{manifest} states no version")))?;
    let marked = format!("{}+release\"", line.trim_end_matches('"'));
    fs::write(manifest, text.replacen(line, &marked, 1))
}
