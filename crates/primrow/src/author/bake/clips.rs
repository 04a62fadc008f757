//! A range of frames that is cut into value clips.

use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};

use primrow_scene::schema::{rig, sim};
use primrow_scene::{Container, DataSource, Locator, Path, SceneView, traverse};
use primrow_usd::write::{AssetPath, Literal, Metadata};

use crate::author::error::{Error, Result};
use crate::author::frames::Frames;
use crate::author::layer::Anchor;

/// The settings that switch a deformer on or off, or change what it writes.
const SWITCHES: [Locator; 7] = [
    sim::ENABLED.locator(),
    sim::FILL_PER_TRIANGLE.locator(),
    sim::FILL_STRANDS.locator(),
    rig::HAIR_LENGTH_SCALE.locator(),
    rig::HAIR_WIDTH_SCALE.locator(),
    rig::REFINE_LEVEL.locator(),
    rig::DEFORMERS.locator(),
];

/// The prims that may be deformed otherwise in one clip than in another. All clips must have the
/// same attributes, and none sees the frames of the others, so each holds all of theirs.
pub fn switched_prims(scene: &dyn SceneView) -> Vec<Path> {
    let is_switched = |data: &Container| {
        SWITCHES.iter().any(|&at| matches!(data.source(at), Some(DataSource::Sampled(_))))
    };
    traverse(scene, Path::ROOT).filter(|(_, prim)| is_switched(&prim.data)).map(|it| it.0).collect()
}

/// The clips of one layer, counted from 0.
pub struct Clips<'a> {
    layer: &'a FilePath,
    /// They rise.
    pub frames: Frames,
    length: u32,
}

impl<'a> Clips<'a> {
    pub fn new(layer: &'a FilePath, frames: Frames, length: u32) -> Result<Self> {
        if length == 0 {
            return Err(Error::Setting { name: "clip_frames", expected: "at least 1" });
        }
        Ok(Self { layer, frames: frames.rising(), length })
    }

    pub fn count(&self) -> u32 {
        self.frames.count().div_ceil(self.length)
    }

    /// A clip's frames, and the first of the next clip, toward which it is interpolated.
    pub fn frames_of(&self, clip: u32) -> Range<u32> {
        let first = clip * self.length;
        first..first.saturating_add(self.length).saturating_add(1).min(self.frames.count())
    }

    pub fn file(&self, clip: u32) -> PathBuf {
        self.layer.with_extension(format!("clip-{:04}.usdc", clip + 1))
    }

    /// The layer that lists the attributes which the clips have.
    pub fn manifest(&self) -> PathBuf {
        self.layer.with_extension("manifest.usdc")
    }

    /// `metadata` with the clips, in which its prim is `prim`.
    pub fn describe(&self, metadata: Metadata, prim: Path) -> Result<Metadata> {
        let anchor = Anchor::of(self.layer)?;
        let clips = 0..self.count();
        let start = |clip| [self.frames.time(self.frames_of(clip).start), f64::from(clip)];
        let set = ClipSet {
            files: clips
                .clone()
                .map(|it| anchor.asset_path(&self.file(it)))
                .collect::<Result<_>>()?,
            active: clips.map(start).collect(),
            manifest: anchor.asset_path(&self.manifest())?,
            prim,
        };
        Ok(metadata.set("clips", set))
    }
}

/// With no `times`, a clip's time codes are those of the stage.
struct ClipSet {
    files: Vec<String>,
    active: Vec<[f64; 2]>,
    manifest: String,
    prim: Path,
}

impl Literal for ClipSet {
    fn spell(&self, text: &mut String) {
        let files = Vec::from_iter(self.files.iter().map(|file| AssetPath(file)));
        let entries: [(&str, &dyn Literal); 4] = [
            ("double2[] active", &self.active),
            ("asset[] assetPaths", &files),
            ("asset manifestAssetPath", &AssetPath(&self.manifest)),
            ("string primPath", &self.prim.to_string()),
        ];
        // The set has a name of its own, so that it doesn't mix with one in the scene beneath.
        text.push_str("{\n        dictionary primrowBake = {");
        for (declaration, value) in entries {
            text.extend(["\n            ", declaration, " = "]);
            value.spell(text);
        }
        text.push_str("\n        }\n    }");
    }
}
