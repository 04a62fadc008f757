//! What the fuzz targets share. Any bytes are read or refused: none panic, hang or exhaust memory.

use std::path::PathBuf;
use std::sync::LazyLock;

use primrow_scene::{Path, SceneIndex, traverse};
use primrow_usd::{Options, UsdScene};
use tempfile::TempDir;

pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    let file = FOLDER.path().join(name);
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Printing evaluates every leaf.
pub fn read_all(scene: &dyn SceneIndex) {
    for (_, prim) in traverse(&*scene.view(), Path::ROOT) {
        std::hint::black_box(format!("{prim:?}"));
    }
}

pub fn open_usd(name: &str, bytes: &[u8], options: Options) {
    if let Ok(scene) = UsdScene::open_with(write(name, bytes), options) {
        scene.set_time(4.5);
        read_all(&*scene);
    }
}
