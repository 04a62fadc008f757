//! Finds the expected picture, and keeps the evidence when a picture differs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use image::RgbaImage;

use crate::compare::{Tolerance, compare, difference};

/// Where expected pictures are kept, and where failures go.
pub struct Baselines {
    /// Holds `NAME.png` for any device, and `DEVICE/NAME.png`, which comes first. `DEVICE` is the
    /// first word of the device's name in lower case, such as `llvmpipe` or `nvidia`.
    pub folder: PathBuf,
    /// Gets `NAME.actual.png`, `NAME.expected.png` and `NAME.difference.png`.
    pub failures: PathBuf,
}

/// Asserts that a picture from the device named `device` matches `tests/baselines`.
///
/// With `PRIMROW_ACCEPT=all` in the environment, a picture that doesn't match becomes the
/// baseline; with `PRIMROW_ACCEPT=device`, this device's own. Look at it before committing it.
#[track_caller]
pub fn assert_matches_baseline(name: &str, actual: &RgbaImage, device: &str, tolerance: Tolerance) {
    let baselines = Baselines::of_project();
    let Err(problem) = baselines.check(name, actual, device, tolerance) else { return };
    match env::var("PRIMROW_ACCEPT").as_deref() {
        Ok("all") => save(actual, &baselines.path(name, device)),
        Ok("device") => save(actual, &baselines.own_path(name, device)),
        _ => panic!("{problem}\nIf the picture is right, run again with PRIMROW_ACCEPT=all."),
    }
}

/// Asserts that two pictures match, and keeps them under `name` if they don't.
#[track_caller]
pub fn assert_alike(name: &str, actual: &RgbaImage, expected: &RgbaImage, tolerance: Tolerance) {
    if let Err(problem) = Baselines::of_project().check_pair(name, actual, expected, tolerance) {
        panic!("{problem}");
    }
}

impl Baselines {
    /// Compares a picture with its baseline. Having none is a failure.
    pub fn check(
        &self,
        name: &str,
        actual: &RgbaImage,
        device: &str,
        tolerance: Tolerance,
    ) -> Result<(), String> {
        let path = self.path(name, device);
        match image::open(&path) {
            Ok(expected) => self.check_pair(name, actual, &expected.into_rgba8(), tolerance),
            Err(error) => {
                let kept = self.keep(name, "actual", actual);
                Err(format!("{}: {error}. The picture is {}", path.display(), kept.display()))
            }
        }
    }

    fn of_project() -> Self {
        // Read at run time, so that a test binary also works in another checkout.
        let tests = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or("tests".into()));
        Self { folder: tests.join("baselines"), failures: tests.join("../out/failures") }
    }

    fn check_pair(
        &self,
        name: &str,
        actual: &RgbaImage,
        expected: &RgbaImage,
        tolerance: Tolerance,
    ) -> Result<(), String> {
        compare(actual, expected, tolerance).map_err(|problem| {
            self.keep(name, "actual", actual);
            self.keep(name, "expected", expected);
            let kept = self.keep(name, "difference", &difference(actual, expected, tolerance));
            format!("{name}: {problem}. See {} and the pair beside it.", kept.display())
        })
    }

    fn path(&self, name: &str, device: &str) -> PathBuf {
        let own = self.own_path(name, device);
        if own.exists() { own } else { self.folder.join(format!("{name}.png")) }
    }

    fn own_path(&self, name: &str, device: &str) -> PathBuf {
        let word: String = device.chars().take_while(char::is_ascii_alphanumeric).collect();
        self.folder.join(word.to_lowercase()).join(format!("{name}.png"))
    }

    fn keep(&self, name: &str, role: &str, picture: &RgbaImage) -> PathBuf {
        let path = self.failures.join(format!("{name}.{role}.png"));
        save(picture, &path);
        path
    }
}

fn save(picture: &RgbaImage, path: &Path) {
    fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the folder is made");
    picture.save(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}
