//! Files that are written whole or not at all, and never over an input or each other.

mod folders;
mod identity;
mod temporary;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use primrow_usd::write::{LayerWriter, Metadata};

use self::folders::NewFolders;
use self::identity::FileId;
pub(super) use self::identity::{folder_of, resolve};
use self::temporary::Temporary;

type Result<T, E = OutputError> = std::result::Result<T, E>;

/// Any error of the code that fills a file.
type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Why a file was not written. Whatever was at its path is untouched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The name leads to one of the inputs.
    #[error("{} is an input: choose another name for the output", .0.display())]
    IsInput(PathBuf),
    /// The name leads to something that is not a regular file.
    #[error("{} is a folder or a device: choose another name for the output", .0.display())]
    NotFile(PathBuf),
    /// Two names lead to the same file.
    #[error("two outputs, {} and {}, are one file: rename one", earlier.display(), file.display())]
    #[non_exhaustive]
    SameFile {
        /// The output that was refused.
        file: PathBuf,
        /// The output that came first.
        earlier: PathBuf,
    },
    /// One output would have to be the folder of another.
    #[error("{} would lie inside {}: rename one", file.display(), outer.display())]
    #[non_exhaustive]
    Nested {
        /// The output that would lie inside.
        file: PathBuf,
        /// The output that would be a folder.
        outer: PathBuf,
    },
    /// The system refused, as when the disk is full, or the content could not be made.
    #[error("cannot write {}: {cause}", file.display())]
    #[non_exhaustive]
    Write {
        /// The output.
        file: PathBuf,
        /// What went wrong.
        #[source]
        cause: io::Error,
    },
}

/// Turns a failure on the way to `file` into an error that names it.
pub(super) fn cannot_write(file: &Path) -> impl FnOnce(io::Error) -> OutputError {
    move |cause| OutputError::Write { file: file.into(), cause }
}

/// Guards all the files that one job writes.
///
/// Each appears whole or not at all. None replaces an input or another output, by whatever name:
/// links, hard links and `..` are seen through. The default is for a job that reads no file.
///
/// ```
/// use std::io::Write;
///
/// use primrow::author::{OutputError, Outputs};
///
/// # let folder = tempfile::tempdir()?;
/// # let [scene, notes] = ["scene.usda", "notes.txt"].map(|name| folder.path().join(name));
/// # std::fs::write(&scene, "#usda 1.0")?;
/// let outputs = Outputs::protecting(vec![scene.clone()]);
/// outputs.write(&notes, |out| out.write_all(b"Approved"))?;
///
/// let refused = outputs.write(&scene, |out| out.write_all(b"Approved"));
/// assert!(matches!(refused, Err(OutputError::IsInput(_))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    /// Whether every file that exists counts as an input.
    replaces_nothing: bool,
    written: RefCell<HashMap<FileId, PathBuf>>,
}

/// A temporary file, which becomes an output on [`commit`](Self::commit) or else is deleted.
#[derive(Debug)]
pub struct Draft<'a> {
    outputs: &'a Outputs,
    name: PathBuf,
    temporary: Temporary,
}

impl Outputs {
    /// The outputs of a job that reads `inputs`, such as [`SceneFile::files`](crate::SceneFile::files).
    pub fn protecting(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// Outputs that must be new files, for a caller that doesn't know its inputs.
    pub fn replacing_nothing() -> Self {
        Self { replaces_nothing: true, ..Self::default() }
    }

    /// Foresees the refusals of [`Draft::commit`], so that long work isn't done in vain. `names`
    /// are all of the job's outputs, each once. It changes nothing on disk.
    pub fn check(&self, names: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let inputs = self.input_ids();
        let mut existing = HashMap::new();
        let mut planned = HashMap::new();
        for name in names {
            let resolved = resolve(&name).map_err(cannot_write(&name))?;
            if resolved.exists() {
                let id = replaceable(&name, FileId::of(&resolved), &inputs)?;
                ensure_distinct(existing.insert(id, name.clone()).as_ref(), &name)?;
            }
            ensure_distinct(planned.insert(resolved, name.clone()).as_ref(), &name)?;
        }
        for (resolved, name) in &planned {
            if let Some(outer) = resolved.ancestors().skip(1).find_map(|it| planned.get(it)) {
                return Err(OutputError::Nested { file: name.clone(), outer: outer.clone() });
            }
        }
        Ok(())
    }

    /// Has `fill` write a draft of `name`, and commits it.
    pub fn write<E: Into<AnyError>>(
        &self,
        name: &Path,
        fill: impl FnOnce(&mut BufWriter<&File>) -> Result<(), E>,
    ) -> Result<()> {
        let as_io = |error: E| error.into().downcast().map_or_else(io::Error::other, |it| *it);
        let draft = self.draft(name)?;
        let mut writer = BufWriter::new(draft.file());
        let filled = fill(&mut writer).map_err(as_io);
        filled.and_then(|()| writer.flush()).map_err(cannot_write(name))?;
        drop(writer);
        draft.commit()
    }

    /// Starts the file `name`, whose folder need not exist.
    pub fn draft(&self, name: &Path) -> Result<Draft<'_>> {
        // A rename is atomic only within one file system. Folders that are still to be made will
        // lie on that of the nearest one that exists.
        let folder = resolve(folder_of(name)).map_err(cannot_write(name))?;
        let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(&folder);
        let temporary = Temporary::create(nearest).map_err(cannot_write(name))?;
        Ok(Draft { outputs: self, name: name.into(), temporary })
    }

    /// Never kept: an editor that saves an input gives it another identity.
    fn input_ids(&self) -> HashSet<FileId> {
        self.inputs.iter().filter_map(|input| FileId::of(input)).collect()
    }
}

impl Draft<'_> {
    /// The file to write to.
    pub fn file(&self) -> &File {
        self.temporary.file()
    }

    /// Starts a text layer in the file. Finish that before you [`commit`](Self::commit).
    pub fn layer(&self, metadata: &Metadata) -> Result<LayerWriter> {
        let out = self.file().try_clone().map_err(cannot_write(&self.name))?;
        Ok(match is_binary_layer(&self.name) {
            true => LayerWriter::binary_from_file(out, &self.name, metadata),
            false => LayerWriter::from_file(out, &self.name, metadata),
        })
    }

    /// Makes the folders and moves the file into place, unless that would replace an input or an
    /// earlier output. A failure leaves nothing behind.
    pub fn commit(self) -> Result<()> {
        let Self { outputs, name, temporary } = self;
        // Only once its folders exist does a name such as `new/../a.usda` lead to a file.
        let folders = NewFolders::make(folder_of(&name)).map_err(cannot_write(&name))?;

        let mut written = outputs.written.borrow_mut();
        if name.exists() {
            let id = replaceable(&name, FileId::of(&name), &outputs.input_ids())?;
            // A file that was deleted since may have left its identity to another.
            let earlier = written.get(&id).filter(|earlier| FileId::of(earlier) == Some(id));
            ensure_distinct(earlier, &name)?;
        }
        let temporary = temporary.into_path().map_err(cannot_write(&name))?;
        let moved = match outputs.replaces_nothing {
            true => temporary.persist_noclobber(&name),
            false => temporary.persist(&name),
        };
        moved.map_err(|failure| failure.error).map_err(cannot_write(&name))?;

        folders.keep();
        written.extend(FileId::of(&name).map(|id| (id, name)));
        Ok(())
    }
}

/// The identity of what `existing` is, if the output `name` may replace that.
fn replaceable(name: &Path, existing: Option<FileId>, inputs: &HashSet<FileId>) -> Result<FileId> {
    match existing {
        None => Err(OutputError::NotFile(name.into())),
        Some(id) if inputs.contains(&id) => Err(OutputError::IsInput(name.into())),
        Some(id) => Ok(id),
    }
}

fn ensure_distinct(earlier: Option<&PathBuf>, name: &Path) -> Result<()> {
    let Some(earlier) = earlier else { return Ok(()) };
    Err(OutputError::SameFile { file: name.into(), earlier: earlier.clone() })
}

/// These leave out the early check, as if the disk had changed since.
/// Whether a layer of this name is written in USD's binary format.
pub fn is_binary_layer(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("usdc"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    fn write(outputs: &Outputs, name: PathBuf, text: &str) -> Result<()> {
        outputs.write(&name, |out| out.write_all(text.as_bytes()))
    }

    /// Asserts a refusal, and that the folder holds only `a`, as it was.
    #[track_caller]
    fn assert_refused(outcome: Result<()>, words: &str, folder: &TempDir) {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path().join("a")).unwrap(), "first");
    }

    #[test]
    fn an_input_that_is_saved_during_the_work_is_not_replaced() {
        let folder = TempDir::new().unwrap();
        let input = folder.path().join("a");
        fs::write(&input, "before").unwrap();
        let outputs = Outputs::protecting(vec![input.clone()]);

        let draft = outputs.draft(&folder.path().join("new/deep/../../a")).unwrap();
        fs::write(folder.path().join("saved"), "first").unwrap();
        fs::rename(folder.path().join("saved"), &input).unwrap();
        assert_refused(draft.commit(), "is an input", &folder);
    }

    #[test]
    fn an_earlier_output_is_not_replaced() {
        let folder = TempDir::new().unwrap();
        let outputs = Outputs::default();
        write(&outputs, folder.path().join("a"), "first").unwrap();
        let outcome = write(&outputs, folder.path().join("new/../a"), "second");
        assert_refused(outcome, "two outputs", &folder);
    }

    #[test]
    fn nothing_is_replaced_where_the_inputs_are_unknown() {
        let folder = TempDir::new().unwrap();
        write(&Outputs::replacing_nothing(), folder.path().join("a"), "first").unwrap();
        let outcome = write(&Outputs::replacing_nothing(), folder.path().join("a"), "second");
        assert_refused(outcome, "cannot write", &folder);
    }

    #[test]
    fn failed_work_leaves_no_folder() {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("a"), "first").unwrap();
        let outcome = Outputs::default().write(&folder.path().join("new/b"), |_| Err("no room"));
        assert_refused(outcome, "no room", &folder);
    }
}
