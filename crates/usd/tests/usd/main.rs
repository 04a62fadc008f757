//! Tests of the USD reader and writer, through their public interface.

mod draw_modes;
mod faults;
#[cfg(all(feature = "alembic", feature = "gltf"))]
mod formats;
mod incremental;
mod inspection;
mod live;
mod looks;
mod materialx;
mod mutations;
mod shortcuts;
mod streaming;
mod text;
mod write;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use primrow_scene::schema::prim::WARNINGS;
use primrow_scene::{Container, Path, Prim, SceneIndex, traverse};
use primrow_usd::{Error, UsdScene};
use tempfile::TempDir;

/// The project's sample scenes.
fn cases() -> PathBuf {
    FilePath::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases")
}

/// The scenes in a folder, in order of name.
fn scenes_in(folder: &FilePath) -> Vec<PathBuf> {
    let is_scene =
        |file: &PathBuf| file.extension().is_some_and(|e| e.to_string_lossy().starts_with("usd"));
    let mut files: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_scene).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// A folder of layers.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let file = self.0.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, bytes).unwrap();
        file
    }

    /// Writes a text layer, with its first line.
    fn layer(&self, name: &str, body: &str) -> PathBuf {
        self.write(name, format!("#usda 1.0\n{body}\n"))
    }

    fn open(&self, body: &str) -> Result<Arc<UsdScene>, Error> {
        UsdScene::open(self.layer("scene.usda", body))
    }
}

fn prims(scene: &UsdScene) -> BTreeMap<String, Prim> {
    let view = scene.view();
    traverse(&*view, Path::ROOT).map(|(path, prim)| (path.to_string(), prim.into_owned())).collect()
}

#[track_caller]
fn data(scene: &UsdScene, path: &str) -> Container {
    scene.view().prim(path.into()).expect("there is no such prim").data.clone()
}

fn warnings(scene: &UsdScene) -> Vec<String> {
    let own = |(path, prim): (String, Prim)| {
        let messages = prim.data.get(WARNINGS).unwrap_or_default();
        messages.iter().map(|message| format!("{path}: {message}")).collect::<Vec<_>>()
    };
    prims(scene).into_iter().flat_map(own).collect()
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
    assert!(!message.contains(char::is_control), "{message:?}");
}
