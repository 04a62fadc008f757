//! `cargo xtask fuzz`: libFuzzer on one parser, starting from the sample scenes.

use std::{fs, io};

use crate::shell::{output, run};

/// What tells libFuzzer which branches an input takes. Stable Rust has it, but no sanitizer, and
/// the parsers have no unsafe code for one to check.
const COVERAGE: &str = "build.rustflags = ['-Cpasses=sancov-module', \
    '-Cllvm-args=-sanitizer-coverage-level=3', \
    '-Cllvm-args=-sanitizer-coverage-inline-8bit-counters', \
    '-Cllvm-args=-sanitizer-coverage-pc-table', \
    '-Cllvm-args=-sanitizer-coverage-trace-compares']";

pub fn fuzz(target: &str, seconds: &str) -> io::Result<()> {
    let corpus = format!("target/fuzz/corpus/{target}");
    fs::create_dir_all(&corpus)?;
    for folder in [
        "tests/cases",
        "tests/cases/binary",
        "tests/cases/faults",
        "tests/cases/parts",
        "crates/usd/tests/files/formats",
    ] {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == target) {
                fs::copy(entry.path(), std::path::Path::new(&corpus).join(entry.file_name()))?;
            }
        }
    }

    // With a target named, build scripts are built without the flags.
    let host = output("rustc", &["--print", "host-tuple"]).unwrap_or_default();
    let build = ["run", "--release", "--manifest-path=fuzz/Cargo.toml", "--target-dir=target/fuzz"];
    let choice = ["--config", COVERAGE, "--target", host.trim(), "--bin", target];
    let time = format!("-max_total_time={seconds}");
    let limits = ["--", &corpus, &time, "-timeout=10", "-artifact_prefix=target/fuzz/"];
    run("cargo", build.into_iter().chain(choice).chain(limits))
}
