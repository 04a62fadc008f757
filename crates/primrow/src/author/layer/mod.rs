//! A USD layer that is being written, prim by prim.

mod attribute;
mod material;

use std::collections::HashMap;
use std::path::{Component, Path as FilePath, PathBuf};

use primrow_scene::schema::globals;
use primrow_scene::{Container, Path};
use primrow_usd::write::{LayerWriter, Metadata, Reference};

use super::Monitor;
use super::error::{Error, Result};
use super::output::{self, Draft, Outputs, cannot_write};
pub use attribute::{Attribute, changed, replaced, write_gprim};
pub use material::{write_material, write_mesh};

/// Refuses a name whose extension, in any case, is not that of a layer that can be written.
///
/// Every `write` of this module checks that too. This is for checking a user's input early.
pub fn check_layer_name(file: &FilePath) -> Result<()> {
    let extension = file.extension().unwrap_or_default();
    let is_layer =
        ["usda", "usdc", "usd"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    if is_layer { Ok(()) } else { Err(Error::NotLayerName(file.into())) }
}

/// The guard for a job that makes the layer `file` from `inputs`, if it may write there.
pub fn guard(file: &FilePath, inputs: Vec<PathBuf>) -> Result<Outputs> {
    check_layer_name(file)?;
    let outputs = Outputs::protecting(inputs);
    outputs.check([file.into()])?;
    Ok(outputs)
}

/// A layer whose prims are written by path, [in order](in_order).
pub struct Layer<'a> {
    draft: Draft<'a>,
    writer: LayerWriter,
    anchor: Anchor,
    /// The innermost prim that is open.
    open: Path,
    /// The metadata of the `over`s that [`enter`](Self::enter) opens.
    pub over_metadata: HashMap<Path, Metadata>,
}

impl<'a> Layer<'a> {
    /// Starts a layer with the units and times of the root prim's `settings`, over `base` if there
    /// is one. USD reads those from the top layer alone.
    pub fn create(
        outputs: &'a Outputs,
        file: &FilePath,
        settings: &Container,
        base: Option<&FilePath>,
    ) -> Result<Self> {
        Self::create_with(outputs, file, settings, base, Metadata::new())
    }

    /// The same, with more `metadata` for the layer.
    pub fn create_with(
        outputs: &'a Outputs,
        file: &FilePath,
        settings: &Container,
        base: Option<&FilePath>,
        mut metadata: Metadata,
    ) -> Result<Self> {
        let draft = outputs.draft(file)?;
        let anchor = Anchor::of(file)?;

        for (key, field) in [("defaultPrim", globals::DEFAULT_PRIM), ("upAxis", globals::UP_AXIS)] {
            metadata = settings.get(field).iter().fold(metadata, |it, v| it.set(key, v.as_str()));
        }
        for (key, field) in [
            ("metersPerUnit", globals::METERS_PER_UNIT),
            ("startTimeCode", globals::START_TIME),
            ("endTimeCode", globals::END_TIME),
            ("timeCodesPerSecond", globals::TIME_CODES_PER_SECOND),
            ("framesPerSecond", globals::FRAMES_PER_SECOND),
        ] {
            metadata = settings.get(field).iter().fold(metadata, |it, value| it.set(key, value));
        }
        if let Some(base) = base {
            metadata = metadata.sublayers(&[&anchor.asset_path(base)?]);
        }
        let writer = draft.layer(&metadata)?;
        Ok(Self { draft, writer, anchor, open: Path::ROOT, over_metadata: HashMap::new() })
    }

    /// `metadata` with a reference to a prim of another `file`.
    pub fn referring(&self, metadata: Metadata, file: &FilePath, prim: Path) -> Result<Metadata> {
        let file = self.anchor.asset_path(file)?;
        let prim = prim.to_string();
        Ok(metadata.prepend("references", &[Reference { file: Some(&file), prim: Some(&prim) }]))
    }

    /// Defines a prim, and returns the writer for its properties.
    pub fn def(&mut self, kind: &str, path: Path, metadata: &Metadata) -> &mut LayerWriter {
        self.enter(path.parent().unwrap_or_default());
        self.writer.def(kind, path.name().as_str(), metadata);
        self.open = path;
        &mut self.writer
    }

    /// Opens opinions about a prim of the layer beneath.
    pub fn enter(&mut self, path: Path) -> &mut LayerWriter {
        while !path.starts_with(self.open) {
            self.writer.end();
            self.open = self.open.parent().unwrap_or_default();
        }
        let unopened: Vec<_> = path.ancestors().take_while(|&step| step != self.open).collect();
        for step in unopened.iter().rev() {
            let metadata = self.over_metadata.get(step).unwrap_or(Metadata::NONE);
            self.writer.over(step.name().as_str(), metadata);
        }
        self.open = path;
        &mut self.writer
    }

    pub fn finish(self, monitor: &mut dyn Monitor) -> Result<()> {
        self.writer.finish()?;
        if monitor.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(self.draft.commit()?)
    }
}

/// A key by which parents come first, and a prim's descendants together.
pub fn in_order(path: Path) -> Vec<&'static str> {
    let mut names: Vec<_> = path.ancestors().map(|step| step.name().as_str()).collect();
    names.reverse();
    names
}

/// The real folder of a layer, from which its relative asset paths start.
pub struct Anchor(PathBuf);

impl Anchor {
    pub fn of(layer: &FilePath) -> Result<Self> {
        Ok(Self(output::resolve(output::folder_of(layer)).map_err(cannot_write(layer))?))
    }

    /// How the layer names `file`: relatively, so that the two can move together, unless they
    /// share only the root.
    pub fn asset_path(&self, file: &FilePath) -> Result<String> {
        let Self(folder) = self;
        let unnameable = || Error::Unnameable(file.into());
        // A link keeps its own name, which tells its format and anchors the files that it names.
        let parent = output::resolve(output::folder_of(file)).map_err(|_| unnameable())?;
        let target = parent.join(file.file_name().unwrap_or_default());

        let pairs = folder.components().zip(parent.components());
        let shared: Vec<_> = pairs.take_while(|(a, b)| a == b).map(|(part, _)| part).collect();
        let shares_folder = shared.iter().any(|part| matches!(part, Component::Normal(_)));
        let path = if shares_folder || *folder == parent {
            let unshared = folder.components().skip(shared.len());
            let up: PathBuf = unshared.map(|_| Component::ParentDir).collect();
            let start = if up.as_os_str().is_empty() { ".".into() } else { up };
            start.components().chain(target.components().skip(shared.len())).collect()
        } else {
            target
        };
        let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
        text.filter(|text| is_plain_asset_path(text)).ok_or_else(unnameable)
    }
}

/// Whether USD reads `text` as the name of a file, and as nothing more.
fn is_plain_asset_path(text: &str) -> bool {
    let has_separator = text.contains('\\');
    let names_package_entry = text.ends_with(']');
    let has_format_arguments = text.contains(":SDF_FORMAT_ARGS:");
    !(has_separator
        || names_package_entry
        || has_format_arguments
        || text.contains(char::is_control))
}
