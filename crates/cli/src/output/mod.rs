//! Files that the program writes: whole or not at all, and never over an input or each other.

mod folders;
mod identity;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use self::folders::NewFolders;
use self::identity::FileId;
pub use self::identity::{folder_of, resolve};

/// All that one command writes. The default is for a command that reads no file.
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    /// Whether every file that exists counts as an input.
    replaces_nothing: bool,
    written: RefCell<HashMap<FileId, PathBuf>>,
}

/// A temporary file, which becomes an output on [`commit`](Self::commit) or else is deleted.
pub struct Draft<'a> {
    outputs: &'a Outputs,
    name: PathBuf,
    temporary: NamedTempFile,
}

impl Outputs {
    /// The outputs of a command that reads `inputs`.
    pub fn sparing(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// Outputs that must be new files, for a caller that doesn't know its inputs.
    #[cfg(any(test, feature = "viewer"))]
    pub fn replacing_nothing() -> Self {
        Self { replaces_nothing: true, ..Self::default() }
    }

    /// Foresees the refusals of [`Draft::commit`], so that long work isn't done in vain. `names`
    /// are all of the command's outputs, each once. It changes nothing on disk.
    pub fn check(&self, names: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let inputs = self.input_ids();
        let mut existing = HashMap::new();
        let mut planned = HashMap::new();
        for name in names {
            let resolved = resolve(&name).with_context(|| cannot_write(&name))?;
            if resolved.exists() {
                let id = replaceable(&name, &resolved, &inputs)?;
                ensure_distinct(existing.insert(id, name.clone()).as_ref(), &name)?;
            }
            ensure_distinct(planned.insert(resolved, name.clone()).as_ref(), &name)?;
        }
        for (resolved, name) in &planned {
            if let Some(folder) = resolved.ancestors().skip(1).find_map(|it| planned.get(it)) {
                bail!("{} would lie inside {}: rename one", name.display(), folder.display());
            }
        }
        Ok(())
    }

    /// Has `fill` write a draft of `name`, and commits it.
    pub fn write(
        &self,
        name: &Path,
        fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<()> {
        let draft = self.draft(name)?;
        let mut writer = BufWriter::new(draft.file());
        fill(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(|| cannot_write(name))?;
        drop(writer);
        draft.commit()
    }

    /// Starts the file `name`, whose folder need not exist.
    pub fn draft(&self, name: &Path) -> Result<Draft<'_>> {
        // A rename is atomic only within one file system. Folders that are still to be made will
        // lie on that of the nearest one that exists.
        let temporary = resolve(folder_of(name)).and_then(|folder| {
            let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(&folder);
            // Unlike a temporary file's, this one's permissions are those of any new file.
            tempfile::Builder::new().make_in(nearest, |path| File::create_new(path))
        });
        let temporary = temporary.with_context(|| cannot_write(name))?;
        Ok(Draft { outputs: self, name: name.into(), temporary })
    }

    /// Never kept: an editor that saves an input gives it another identity.
    fn input_ids(&self) -> HashSet<FileId> {
        self.inputs.iter().filter_map(|input| FileId::of(input)).collect()
    }
}

impl Draft<'_> {
    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// Makes the folders and moves the file into place, unless that would replace an input or an
    /// earlier output. A failure leaves nothing behind.
    pub fn commit(self) -> Result<()> {
        let Self { outputs, name, temporary } = self;
        // Only once its folders exist does a name such as `new/../a.usda` lead to a file.
        let folders = NewFolders::make(folder_of(&name)).with_context(|| cannot_write(&name))?;

        let mut written = outputs.written.borrow_mut();
        if name.exists() {
            let id = replaceable(&name, &name, &outputs.input_ids())?;
            // A file that was deleted since may have left its identity to another.
            let earlier = written.get(&id).filter(|earlier| FileId::of(earlier) == Some(id));
            ensure_distinct(earlier, &name)?;
        }
        let moved = match outputs.replaces_nothing {
            true => temporary.persist_noclobber(&name),
            false => temporary.persist(&name),
        };
        moved.map_err(|failure| failure.error).with_context(|| cannot_write(&name))?;

        folders.keep();
        written.extend(FileId::of(&name).map(|id| (id, name)));
        Ok(())
    }
}

/// The identity of what is at `path`, if the output `name` may replace that.
fn replaceable(name: &Path, path: &Path, inputs: &HashSet<FileId>) -> Result<FileId> {
    let name = name.display();
    let id = FileId::of(path).with_context(|| {
        format!("{name} is a folder or a device: choose another name for the output")
    })?;
    ensure!(!inputs.contains(&id), "{name} is an input: choose another name for the output");
    Ok(id)
}

fn ensure_distinct(earlier: Option<&PathBuf>, name: &Path) -> Result<()> {
    let Some(earlier) = earlier else { return Ok(()) };
    bail!("two outputs, {} and {}, are one file: rename one", earlier.display(), name.display())
}

fn cannot_write(name: &Path) -> String {
    format!("cannot write {}", name.display())
}

/// These leave out the early check, as if the disk had changed since.
#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    fn write(outputs: &Outputs, name: PathBuf, text: &str) -> Result<()> {
        outputs.write(&name, |out| Ok(out.write_all(text.as_bytes())?))
    }

    /// Asserts a refusal, and that the folder holds only `a`, as it was.
    #[track_caller]
    fn assert_refused(outcome: Result<()>, words: &str, folder: &TempDir) {
        let message = format!("{:#}", outcome.unwrap_err());
        assert!(message.contains(words), "{message}");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path().join("a")).unwrap(), "first");
    }

    #[test]
    fn an_input_that_is_saved_during_the_work_is_not_replaced() {
        let folder = TempDir::new().unwrap();
        let input = folder.path().join("a");
        fs::write(&input, "before").unwrap();
        let outputs = Outputs::sparing(vec![input.clone()]);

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
        let outcome = Outputs::default().write(&folder.path().join("new/b"), |_| bail!("no room"));
        assert_refused(outcome, "no room", &folder);
    }
}
