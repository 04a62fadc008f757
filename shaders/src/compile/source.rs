//! Expands the `#include` and `#record` directives, and remembers where each line came from.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::CompileError;
use super::record::Record;

/// Finds the text of an included file.
type Library<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// A WGSL file with its includes in place.
#[derive(Default)]
pub(crate) struct Source {
    pub text: String,
    pub records: Vec<Record>,
    /// Only the entry points whose names start with it are compiled.
    pub entry_prefix: &'static str,
    /// The file itself, then those it includes.
    files: Vec<String>,
    /// For each line of `text`, an index into `files` and a line number.
    origins: Vec<(usize, usize)>,
}

impl Source {
    pub fn assemble(name: &str, text: &str, library: Library) -> Result<Self, CompileError> {
        let mut source = Self::default();
        source.append(name, text, library)?;
        Ok(source)
    }

    pub fn name(&self) -> &str {
        &self.files[0]
    }

    /// Identifies everything that the compiled shader depends on, apart from the compiler.
    pub fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.text.hash(&mut hasher);
        hasher.finish()
    }

    /// An error at the first of `lines` that is in `text`. Later lines are generated.
    pub(super) fn error(&self, lines: &[usize], message: String) -> CompileError {
        let origin = lines.iter().find_map(|line| self.origins.get(line.checked_sub(1)?));
        let &(file, line) = origin.unwrap_or(&(0, 1));
        CompileError { file: self.files[file].clone(), line, message }
    }

    fn append(&mut self, name: &str, text: &str, library: Library) -> Result<(), CompileError> {
        let file = self.files.len();
        self.files.push(name.to_owned());

        let mut rest = text;
        for (line, content) in (1..).zip(text.split_inclusive('\n')) {
            rest = &rest[content.len()..];
            let error = |message| CompileError { file: name.to_owned(), line, message };
            let directive = content.trim().strip_prefix('#');

            // A directive stays as a comment, so that it counts in the hash.
            self.text += if directive.is_some() { "//" } else { "" };
            self.text += content.trim_end();
            self.text.push('\n');
            self.origins.push((file, line));

            let Some(directive) = directive else { continue };
            match directive.split_whitespace().collect::<Vec<_>>()[..] {
                ["include", path] => {
                    let path = path.trim_matches('"');
                    let included = library(path)
                        .ok_or_else(|| error(format!("there is no file {path} to include")))?;
                    if !self.files.iter().any(|seen| seen == path) {
                        self.append(path, included, library)?;
                    }
                }
                ["record"] | ["record", "aligned"] => {
                    let aligned = directive.ends_with("aligned");
                    let record = Record::parse((name, line), rest, aligned, &self.records);
                    self.records.push(record.map_err(|cause| error(cause.to_string()))?);
                }
                _ => return Err(error(format!("#{directive} is not #include or #record"))),
            }
        }
        Ok(())
    }
}
