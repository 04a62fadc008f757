//! Builds that the tests don't make: for Windows, and without the default features.

use std::io;
use std::path::{Path, PathBuf};

use crate::conda;
use crate::shell::{output, run};

const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// What `primrow` does without when it has no features: packages, and features of packages.
const OPTIONAL: [&str; 8] = [
    "primrow-usd ",
    "primrow-viewer ",
    "openusd ",
    "primrow-render feature \"materials\"",
    "primrow-gpu feature \"window\"",
    "ash-window ",
    "winit ",
    "egui ",
];

/// Type-checks every library and program for Windows, which needs no linker for it.
pub fn check_windows() -> io::Result<()> {
    let mut check = vec![
        "check".to_owned(),
        "--workspace".to_owned(),
        format!("--target={WINDOWS}"),
        // This stands in for the build script of the allocator, whose C needs Microsoft's tools.
        format!("--config=target.{WINDOWS}.mimalloc.rustc-link-lib=[]"),
    ];
    let folder = output("rustc", &["--print", "target-libdir", "--target", WINDOWS]);
    if !folder.is_some_and(|folder| Path::new(folder.trim()).is_dir()) {
        match sysroot_from_conda() {
            Ok(root) => {
                check.push(format!("--config=target.{WINDOWS}.rustflags=['--sysroot', {root:?}]"))
            }
            Err(cause) => {
                eprintln!("conda-forge's standard library for {WINDOWS} can't be had: {cause}.");
                eprintln!("Installing it with rustup.");
                run("rustup", ["target", "add", WINDOWS])?;
            }
        }
    }
    run("cargo", check.iter().map(String::as_str))
}

/// It leaves the toolchain as it is, and works where rustup's servers can't be reached.
fn sysroot_from_conda() -> io::Result<PathBuf> {
    let about = output("rustc", &["--version"]).unwrap_or_default();
    let version = about
        .split_whitespace()
        .nth(1)
        .ok_or_else(|| io::Error::other("rustc names no version"))?;
    conda::install("target/windows-std", &[&format!("rust-std-{WINDOWS}={version}")])
}

/// Checks what `primrow` leaves out with no features, and that it then compiles.
pub fn check_minimal() -> io::Result<()> {
    let [whole, least] =
        [tree(&["--package=primrow-cli"])?, tree(&["--package=primrow", "--no-default-features"])?];
    let has = |tree: &str, name: &str| tree.lines().any(|line| line.starts_with(name));
    for name in OPTIONAL {
        // A name that nothing has any more would pass unseen.
        if !has(&whole, name) || has(&least, name) {
            let rule = "should be in the program, and not in primrow without its features";
            return Err(io::Error::other(format!("{} {rule}", name.trim())));
        }
    }
    run("cargo", ["clippy", "--package=primrow", "--no-default-features", "--", "-D", "warnings"])
}

fn tree(arguments: &[&str]) -> io::Result<String> {
    let all = [&["tree", "--edges=normal,build,features", "--prefix=none"], arguments].concat();
    output("cargo", &all)
        .ok_or_else(|| io::Error::other(format!("`cargo {}` failed", all.join(" "))))
}
