//! A scene: read from a file, or filled by the caller.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use primrow::scene::schema::globals;
use primrow::scene::{Path, RetainedScene, SceneIndex};
use primrow::usd::UsdScene;
use primrow::{OpenOptions, SceneFile, Timeline};

use crate::arguments::{create, free, given, prim_path, text};
use crate::error::{guard, misuse};
use crate::{PrimrowBatch, PrimrowStatus};

/// A tree of prims.
#[derive(Clone)]
pub struct PrimrowScene(Source);

#[derive(Clone)]
enum Source {
    File(SceneFile),
    Pushed(Arc<RetainedScene>),
}

/// A scene's range of time, in time codes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowTimeline {
    /// The current time.
    pub time: f64,
    /// The first.
    pub start: f64,
    /// The last.
    pub end: f64,
    /// Time codes in a second.
    pub rate: f64,
}

/// Makes an empty scene, for batches to fill.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_scene_new(
    out: Option<&mut MaybeUninit<Option<Box<PrimrowScene>>>>,
) -> PrimrowStatus {
    create(out, || Ok(PrimrowScene(Source::Pushed(RetainedScene::new()))))
}

/// Opens a USD, .hair, .tfx or OBJ file at its start time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_scene_open(
    file: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowScene>>>>,
) -> PrimrowStatus {
    create(out, || {
        // SAFETY: the caller's promise.
        let file = unsafe { text(file, "file") }?;
        Ok(PrimrowScene(Source::File(SceneFile::open(file, &OpenOptions::default())?)))
    })
}

/// Frees a scene. Its runtimes keep what they need of it.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_scene_free(scene: Option<Box<PrimrowScene>>) {
    free(scene);
}

/// Makes a batch's changes, which a frame sees all or none of, and empties the batch.
///
/// A change to a prim that isn't there is an error, and the others are still made.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_scene_apply(
    scene: Option<&PrimrowScene>,
    batch: Option<&mut PrimrowBatch>,
) -> PrimrowStatus {
    guard(|| {
        let batch = given(batch, "batch")?;
        let Source::Pushed(scene) = &given(scene, "scene")?.0 else {
            return Err(misuse("a file's scene takes no batch: make one with primrow_scene_new"));
        };
        scene.edit(|edit| batch.drain_into(edit)).map(misuse).map_or(Ok(()), Err)
    })
}

/// Moves to a time code. In a scene of batches, the caller then sets what is animated again.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_scene_set_time(scene: Option<&PrimrowScene>, time: f64) -> PrimrowStatus {
    guard(|| match &given(scene, "scene")?.0 {
        _ if !time.is_finite() => Err(misuse(format_args!("the time {time} is not finite"))),
        Source::File(file) => {
            file.set_time(time);
            Ok(())
        }
        Source::Pushed(scene) => {
            scene.edit(|edit| edit.set(Path::ROOT, globals::TIME, time)).map_err(misuse)
        }
    })
}

/// Gives the scene's range of time, and where it stands.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_scene_timeline(
    scene: Option<&PrimrowScene>,
    out: Option<&mut MaybeUninit<PrimrowTimeline>>,
) -> PrimrowStatus {
    guard(|| {
        let Timeline { time, start, end, rate, .. } =
            Timeline::of(&*given(scene, "scene")?.index());
        given(out, "out")?.write(PrimrowTimeline { time, start, end, rate });
        Ok(())
    })
}

/// Selects a variant of a USD file's prim. If that fails, the scene stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_scene_select_variant(
    scene: Option<&PrimrowScene>,
    path: *const c_char,
    set: *const c_char,
    choice: *const c_char,
) -> PrimrowStatus {
    guard(|| {
        let stage =
            given(scene, "scene")?.usd().ok_or_else(|| misuse("only USD files have variants"))?;
        // SAFETY: the caller's promise.
        unsafe {
            stage.select_variant(prim_path(path)?, text(set, "set")?, text(choice, "choice")?)
        }
        .map_err(misuse)
    })
}

impl PrimrowScene {
    pub(crate) fn usd(&self) -> Option<&Arc<UsdScene>> {
        match &self.0 {
            Source::File(file) => file.usd(),
            Source::Pushed(_) => None,
        }
    }

    pub(crate) fn index(&self) -> Arc<dyn SceneIndex> {
        match &self.0 {
            Source::File(file) => file.index(),
            Source::Pushed(scene) => scene.clone(),
        }
    }
}
