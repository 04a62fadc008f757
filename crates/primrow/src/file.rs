//! A scene file of any format.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use primrow_formats::Format;
use primrow_scene::schema::globals;
use primrow_scene::{Path, RetainedScene, SceneIndex};
#[cfg(feature = "usd")]
use primrow_usd::UsdScene;

/// How to open a [`SceneFile`]. Start from the default, and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Selections that win over the file's own: a prim, one of its variant sets, and the choice.
    pub variants: Vec<(Path, String, String)>,
    /// Sets and choices, preferred first, for the variant sets in which nothing selects one.
    pub variant_fallbacks: Vec<(String, String)>,
    /// If there are any, only these prims of a USD file are read, with those above and beneath.
    pub mask: Vec<Path>,
    /// The bytes for time samples and clips that were read from their files, if not 256 MB.
    pub cache_budget: Option<usize>,
    /// The time to open at, if not the scene's start.
    pub time: Option<f64>,
}

/// Why a file was not opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// A groom or an OBJ file is missing or wrong.
    #[error(transparent)]
    Format(#[from] primrow_formats::Error),
    /// A USD file is missing or wrong, or lacks a variant that was asked for.
    #[cfg(feature = "usd")]
    #[error(transparent)]
    Usd(#[from] primrow_usd::Error),
    /// A variant was asked of a format that has none.
    #[error("cannot select a variant in {}: only USD files have them", .0.display())]
    NoVariants(PathBuf),
    /// The file would be read as USD, which this build can't.
    #[error("cannot open {}: build primrow with its `usd` feature", .0.display())]
    NoUsd(PathBuf),
    /// A mask was given for a format that is read whole.
    #[error("cannot open a part of {}: only USD files take a mask", .0.display())]
    NoMask(PathBuf),
}

/// A USD, Alembic, glTF, `.hair`, `.tfx` or OBJ file, as a scene.
#[derive(Clone)]
pub struct SceneFile(Source);

#[derive(Clone)]
enum Source {
    Still(Arc<RetainedScene>, Option<PathBuf>),
    #[cfg(feature = "usd")]
    Usd(Arc<UsdScene>),
}

impl SceneFile {
    /// Opens `file` as the format that its extension names, and any other as a USD stage.
    /// Alembic and glTF files are layers of such a stage.
    pub fn open(file: impl AsRef<FilePath>, options: &OpenOptions) -> Result<Self, OpenError> {
        let file = file.as_ref();
        match Format::of(file) {
            Some(_) if !options.variants.is_empty() => Err(OpenError::NoVariants(file.into())),
            Some(_) if !options.mask.is_empty() => Err(OpenError::NoMask(file.into())),
            Some(format) => Ok(Self(Source::Still(format.open(file)?, Some(file.into())))),
            None => Self::open_usd(file, options),
        }
    }

    #[cfg(feature = "usd")]
    fn open_usd(file: &FilePath, options: &OpenOptions) -> Result<Self, OpenError> {
        let mut chosen = primrow_usd::Options::default();
        if let Some(time) = options.time {
            chosen = chosen.time(time);
        }
        for (prim, set, choice) in &options.variants {
            chosen = chosen.variant(*prim, set, choice);
        }
        for (set, choice) in &options.variant_fallbacks {
            chosen = chosen.variant_fallback(set, choice);
        }
        if let Some(bytes) = options.cache_budget {
            chosen = chosen.cache_budget(bytes);
        }
        chosen = options.mask.iter().fold(chosen, |chosen, &prim| chosen.mask(prim));
        Ok(Self(Source::Usd(UsdScene::open_with(file, chosen)?)))
    }

    #[cfg(not(feature = "usd"))]
    fn open_usd(file: &FilePath, _: &OpenOptions) -> Result<Self, OpenError> {
        Err(OpenError::NoUsd(file.into()))
    }

    /// The scene, for a runtime or a filter to observe.
    pub fn index(&self) -> Arc<dyn SceneIndex> {
        match &self.0 {
            Source::Still(scene, _) => scene.clone(),
            #[cfg(feature = "usd")]
            Source::Usd(scene) => scene.clone(),
        }
    }

    /// The stage, if the file is USD: it reloads, switches variants and takes overrides.
    #[cfg(feature = "usd")]
    pub fn usd(&self) -> Option<&Arc<UsdScene>> {
        match &self.0 {
            Source::Still(..) => None,
            Source::Usd(scene) => Some(scene),
        }
    }

    /// The scene to edit, if the file is not USD.
    pub fn retained(&self) -> Option<&Arc<RetainedScene>> {
        match &self.0 {
            Source::Still(scene, _) => Some(scene),
            #[cfg(feature = "usd")]
            Source::Usd(_) => None,
        }
    }

    /// The files that the scene is read from: those to watch, and never to write over.
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.0 {
            Source::Still(_, file) => Vec::from_iter(file.clone()),
            #[cfg(feature = "usd")]
            Source::Usd(scene) => scene.files(),
        }
    }

    /// Moves to a time code, which dirties what varies. Only USD files vary.
    #[cfg_attr(not(feature = "usd"), expect(unused_variables))]
    pub fn set_time(&self, time: f64) {
        #[cfg(feature = "usd")]
        if let Some(scene) = self.usd() {
            scene.set_time(time);
        }
    }

    /// The scene's range of time, and where it stands.
    pub fn timeline(&self) -> Timeline {
        Timeline::of(&*self.index())
    }
}

/// A scene in memory, for whatever takes a file.
impl From<Arc<RetainedScene>> for SceneFile {
    fn from(scene: Arc<RetainedScene>) -> Self {
        Self(Source::Still(scene, None))
    }
}

/// A scene's range of time, in time codes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timeline {
    /// The current time.
    pub time: f64,
    /// The first.
    pub start: f64,
    /// The last.
    pub end: f64,
    /// Time codes in a second.
    pub rate: f64,
}

impl Timeline {
    /// What the root prim of `scene` says.
    pub fn of(scene: &dyn SceneIndex) -> Self {
        let view = scene.view();
        let root = &view.prim(Path::ROOT).unwrap_or_default().data;
        Self {
            time: root.get(globals::TIME).unwrap_or(0.0),
            start: root.get(globals::START_TIME).unwrap_or(0.0),
            end: root.get(globals::END_TIME).unwrap_or(0.0),
            rate: root.get(globals::TIME_CODES_PER_SECOND).unwrap_or(24.0),
        }
    }
}
