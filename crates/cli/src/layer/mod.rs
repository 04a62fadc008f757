//! The USD layers that commands write.

mod attribute;

use std::collections::HashMap;
use std::path::{Component, Path as FilePath, PathBuf};

use anyhow::{Context, Result};
use primrow::scene::schema::globals;
use primrow::scene::{Container, Path};
use primrow::usd::write::{LayerWriter, Metadata, Reference};

use crate::output::{self, Draft, Outputs};
pub use attribute::{Attribute, changed, write_gprim};

/// Parses the name of a layer to write.
pub fn text_layer(name: &str) -> Result<PathBuf, String> {
    let extension = FilePath::new(name).extension();
    let is_text = extension.is_some_and(|it| it == "usda" || it == "usd");
    is_text.then(|| name.into()).ok_or_else(|| "primrow writes text: end it in .usda".into())
}

/// A layer whose prims are written by path, [in order](in_order).
pub struct Layer<'a> {
    draft: Draft<'a>,
    writer: LayerWriter,
    folder: PathBuf,
    open: Path,
    /// What prims say that are opened only on the way to others.
    pub on_the_way: HashMap<Path, Metadata>,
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
        let draft = outputs.draft(file)?;
        let folder = output::resolve(output::folder_of(file))?;

        let mut metadata = Metadata::new();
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
            metadata = metadata.sublayers(&[&asset_path(&folder, base)?]);
        }
        let writer = LayerWriter::from_file(draft.file().try_clone()?, file, &metadata);
        Ok(Self { draft, writer, folder, open: Path::ROOT, on_the_way: HashMap::new() })
    }

    /// `metadata` with a reference to a prim of another `file`.
    pub fn referring(&self, metadata: Metadata, file: &FilePath, prim: Path) -> Result<Metadata> {
        let file = asset_path(&self.folder, file)?;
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
        let way: Vec<_> = path.ancestors().take_while(|&step| step != self.open).collect();
        for step in way.iter().rev() {
            let metadata = self.on_the_way.get(step).unwrap_or(Metadata::NONE);
            self.writer.over(step.name().as_str(), metadata);
        }
        self.open = path;
        &mut self.writer
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()?;
        self.draft.commit()
    }
}

/// A key by which parents come first, and a prim's descendants together.
pub fn in_order(path: Path) -> Vec<&'static str> {
    let mut names: Vec<_> = path.ancestors().map(|step| step.name().as_str()).collect();
    names.reverse();
    names
}

/// How a layer in `folder` names `file`: relatively, so that the two can move together, unless
/// they share only the root.
fn asset_path(folder: &FilePath, file: &FilePath) -> Result<String> {
    // A link keeps its own name, which tells its format and anchors the files that it names.
    let parent = output::resolve(output::folder_of(file))?;
    let target = parent.join(file.file_name().unwrap_or_default());

    let shared = || folder.components().zip(parent.components()).take_while(|(a, b)| a == b);
    let path = if folder == parent || shared().any(|(it, _)| matches!(it, Component::Normal(_))) {
        let shared = shared().count();
        let up: PathBuf = folder.components().skip(shared).map(|_| Component::ParentDir).collect();
        let start = if up.as_os_str().is_empty() { ".".into() } else { up };
        start.components().chain(target.components().skip(shared)).collect()
    } else {
        target
    };
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.with_context(|| format!("USD can't name {}: rename it", file.display()))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}
