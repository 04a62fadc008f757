//! The chain and the deformers know each other only through the contract.

use std::fs;
use std::path::{Path, PathBuf};

fn source(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Asserts that each path from `crate::` in the code under `path` goes on as one of `allowed`.
fn assert_imports(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        return entries(path).for_each(|entry| assert_imports(&entry, allowed));
    }
    let text = fs::read_to_string(path).unwrap();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        let is_allowed = |rest: &str| allowed.iter().any(|module| rest.starts_with(module));
        assert!(line.split("crate::").skip(1).all(is_allowed), "{}: {line}", path.display());
    }
}

#[test]
fn a_deformer_imports_only_the_contract_and_the_helpers() {
    for folder in entries(&source("deformers")).filter(|path| path.is_dir()) {
        let own = format!("deformers::{}::", folder.file_name().unwrap().display());
        assert_imports(&folder, &["contract", "shared", "compare", "transforms", &own]);
    }
}

#[test]
fn the_chain_and_the_helpers_know_no_deformer() {
    for folder in ["chain", "contract", "shared"] {
        assert_imports(&source(folder), &["contract", "compare", "transforms"]);
    }
}
