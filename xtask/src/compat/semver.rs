//! Compares the API of each library with the release's, by `cargo-semver-checks`.
//!
//! Left to itself, that tool compiles a library's dependencies anew for each library and each side.
//! So it is given rustdoc's JSON, of which one run makes all of a side.

use std::path::{self, Path};
use std::{fs, io};

use super::FOLDER;
use crate::shell::{output, run};

const TOOL: &str = "cargo-semver-checks";
const VERSION: &str = "0.51.0";

/// The release's libraries: package, crate and features. The tool follows no re-export into
/// another crate, so each is checked by itself.
const LIBRARIES: [(&str, &str, &str); 15] = [
    ("primrow", "primrow", "usd,tracy,window"),
    ("primrow-benches", "primrow_benches", ""),
    ("primrow-bridge", "primrow_bridge", ""),
    ("primrow-capi", "primrow_c", ""),
    ("primrow-deform", "primrow_deform", ""),
    ("primrow-formats", "primrow_formats", ""),
    ("primrow-gpu", "primrow_gpu", "window"),
    ("primrow-groom", "primrow_groom", ""),
    ("primrow-render", "primrow_render", ""),
    ("primrow-runtime", "primrow_runtime", "tracy"),
    ("primrow-scene", "primrow_scene", ""),
    ("primrow-shaders", "primrow_shaders", "compile"),
    ("primrow-subdiv", "primrow_subdiv", ""),
    ("primrow-usd", "primrow_usd", ""),
    ("primrow-viewer", "primrow_viewer", ""),
];

/// Checks these packages, or all.
pub fn check(release: &str, packages: &[&str]) -> io::Result<()> {
    if let Some(unknown) = packages.iter().find(|&&name| LIBRARIES.iter().all(|it| it.0 != name)) {
        return Err(io::Error::other(format!("{unknown} is no library of the release")));
    }
    let tool = provide_tool()?;
    let baseline = format!("{release}/api");
    if !Path::new(&baseline).exists() {
        describe(release, &baseline)?;
    }
    let current = format!("{FOLDER}/api");
    describe(".", &current)?;

    let mut broken = Vec::new();
    for (package, name, features) in LIBRARIES {
        if !packages.is_empty() && !packages.contains(&package) {
            continue;
        }
        // The JSON doesn't list features, but Cargo refuses one that is gone.
        let tree = ["tree", "--depth=0", "--package", package, "--features", features];
        // A version of 0.x may break anything from one minor to the next, so the kind of release
        // is stated, and not taken from the versions.
        let arguments = [
            "semver-checks",
            "--release-type=minor",
            &format!("--baseline-rustdoc={baseline}/{name}.json"),
            &format!("--current-rustdoc={current}/{name}.json"),
        ];
        if run("cargo", tree).and_then(|()| run(&tool, arguments)).is_err() {
            broken.push(package);
        }
    }
    match broken.is_empty() {
        true => Ok(()),
        false => Err(io::Error::other(format!("the API broke in {}", broken.join(", ")))),
    }
}

/// Puts the JSON of a workspace's libraries into `folder`.
fn describe(workspace: &str, folder: &str) -> io::Result<()> {
    let rustdoc = path::absolute("xtask/rustdoc-json")?;
    let manifest = format!("--manifest-path={workspace}/Cargo.toml");
    let config = format!("--config=build.rustdoc='{}'", rustdoc.display());
    let doc = ["doc", "--workspace", "--lib", "--no-deps", "--target-dir=target"];
    run("cargo", doc.into_iter().chain([&*manifest, &config]))?;

    // They are moved, so that a side that fails to write one can't pass with the other's.
    let draft = format!("{FOLDER}/draft-api");
    fs::create_dir_all(&draft)?;
    for (_, name, _) in LIBRARIES {
        fs::rename(format!("target/doc/{name}.json"), format!("{draft}/{name}.json"))
            .map_err(|cause| io::Error::other(format!("{workspace} lacks {name}: {cause}")))?;
    }
    if Path::new(folder).exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::rename(draft, folder)
}

/// The tool on the path, or else one that is built under `target/`.
fn provide_tool() -> io::Result<String> {
    let own = format!("target/tools/bin/{TOOL}");
    let is_usable = |tool: &&str| {
        output(tool, &["--version"]).is_some_and(|line| line.trim_end().ends_with(VERSION))
    };
    if let Some(tool) = [TOOL, &own].into_iter().find(is_usable) {
        return Ok(tool.into());
    }
    eprintln!("Installing into target/tools: {TOOL} {VERSION}.");
    // Optimizing it would take longer than all of its runs.
    let install = ["install", "--locked", "--debug", "--config=profile.dev.debug=false"];
    run("cargo", install.into_iter().chain(["--root=target/tools", &format!("{TOOL}@{VERSION}")]))?;
    Ok(own)
}
