//! Writes text and binary layers, which every USD program reads.
//!
//! ```
//! use primrow_usd::write::{LayerWriter, Metadata};
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("ball.usda");
//! let mut layer = LayerWriter::create(&file, &Metadata::new().set("upAxis", "Y"))?;
//! layer.def("Sphere", "Ball", Metadata::NONE);
//! layer.time_samples("double", "radius", [(0.0, 1.0), (24.0, 2.5)]);
//! layer.primvar("color3f[]", "displayColor", "constant", vec![[1.0, 0.5, 0.0]]);
//! layer.end();
//! layer.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binary;
mod check;
mod encoder;
mod text;
mod value;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use binary::BinaryEncoder;
use check::{Checker, Fault};
use encoder::{Declaration, Encoder, refusal};
use text::TextEncoder;
pub use value::{AssetPath, Literal, Metadata, Reference, Target};

/// Why a layer was not written. Whatever was at its path is untouched.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", file.display())]
pub struct WriteError {
    file: PathBuf,
    #[source]
    cause: io::Error,
}

/// Streams a layer to a file, which appears whole at [`finish`](Self::finish) or not at all.
///
/// What USD would not parse is refused and not written: a name that it forbids, a value that doesn't
/// fit its type, a prim that comes twice. The first failure, be it that or a full disk, is kept and
/// returned by `finish`. A type is given as USD declares it: `point3f[]`, `uniform token`, `custom float`.
#[derive(Debug)]
pub struct LayerWriter {
    file: PathBuf,
    encoder: Box<dyn Encoder>,
    /// The name of the file that is written, if this writer is to move it into place.
    draft: Option<TempPath>,
    checker: Checker,
    failure: Option<io::Error>,
}

impl LayerWriter {
    /// Starts a text layer that will replace `file`.
    pub fn create(file: impl AsRef<Path>, metadata: &Metadata) -> Result<Self, WriteError> {
        let file = file.as_ref().to_owned();
        let draft =
            draft_beside(&file).map_err(|cause| WriteError { file: file.clone(), cause })?;
        let (out, draft) = draft.into_parts();
        Ok(Self { draft: Some(draft), ..Self::from_file(out, file, metadata) })
    }

    /// Starts a layer in a file that is open already, for a caller that moves it into place itself
    /// after [`finish`](Self::finish). Errors call it `name`.
    pub fn from_file(out: File, name: impl AsRef<Path>, metadata: &Metadata) -> Self {
        Self::start(Box::new(TextEncoder::new(out)), name.as_ref(), metadata)
    }

    /// The same for a binary layer, `.usdc`, in an empty file.
    ///
    /// It takes what grooms and bakes need: the common types of `bool`, `int`, `float` and `double`,
    /// tokens, strings and assets, sublayers, value clips, and prepended schemas, inherits and references to a
    /// prim of a file. Anything else, such as a variant set, fails at [`finish`](Self::finish).
    pub fn binary_from_file(out: File, name: impl AsRef<Path>, metadata: &Metadata) -> Self {
        Self::start(Box::new(BinaryEncoder::new(out)), name.as_ref(), metadata)
    }

    fn start(encoder: Box<dyn Encoder>, file: &Path, metadata: &Metadata) -> Self {
        let checker = Checker::default();
        let mut writer = Self { file: file.into(), encoder, draft: None, checker, failure: None };
        writer.check(|checker| checker.layer(metadata));
        writer.encode(|encoder| encoder.layer_metadata(metadata));
        writer
    }

    /// Opens a prim, which lasts until [`end`](Self::end). Its type may be empty.
    pub fn def(&mut self, type_name: &str, name: &str, metadata: &Metadata) {
        self.open_prim("def", type_name, name, metadata);
    }

    /// Opens opinions about a prim that another layer defines.
    pub fn over(&mut self, name: &str, metadata: &Metadata) {
        self.open_prim("over", "", name, metadata);
    }

    /// Opens an abstract prim, which is drawn only where it is inherited or referenced.
    pub fn class(&mut self, type_name: &str, name: &str, metadata: &Metadata) {
        self.open_prim("class", type_name, name, metadata);
    }

    /// Opens a variant set of the open prim, which holds [`variant`](Self::variant)s. It counts
    /// only if the prim's metadata lists it in `variantSets`.
    pub fn variant_set(&mut self, name: &str) {
        self.check(|checker| checker.open_variant_set(name));
        self.encode(|encoder| encoder.open_variant_set(name));
    }

    /// Opens a variant of the open variant set.
    pub fn variant(&mut self, name: &str, metadata: &Metadata) {
        self.check(|checker| checker.open_variant(name, metadata));
        self.encode(|encoder| encoder.open_variant(name, metadata));
    }

    /// Closes what was opened last.
    pub fn end(&mut self) {
        self.check(Checker::close);
        self.encode(|encoder| encoder.close());
    }

    /// Writes an attribute's default value.
    pub fn attribute(&mut self, type_name: &str, name: &str, value: impl Literal) {
        self.attribute_with(type_name, name, value, Metadata::NONE);
    }

    /// Writes an attribute's default value and its metadata.
    pub fn attribute_with(
        &mut self,
        type_name: &str,
        name: &str,
        value: impl Literal,
        metadata: &Metadata,
    ) {
        let declaration = self.declaration(type_name, name, metadata);
        self.encode_value(declaration, &value, |encoder, value| {
            encoder.attribute(declaration, Some(value), metadata)
        });
    }

    /// Declares an attribute with no default value, such as a shader's output.
    pub fn declare(&mut self, type_name: &str, name: &str, metadata: &Metadata) {
        let declaration = self.declaration(type_name, name, metadata);
        self.encode(|encoder| encoder.attribute(declaration, None, metadata));
    }

    /// Writes `primvars:NAME` with its interpolation.
    pub fn primvar(
        &mut self,
        type_name: &str,
        name: &str,
        interpolation: &str,
        value: impl Literal,
    ) {
        let metadata = Metadata::new().set("interpolation", interpolation);
        self.attribute_with(type_name, &format!("primvars:{name}"), value, &metadata);
    }

    /// Writes an attribute's time samples, taking one at a time from the iterator.
    pub fn time_samples<T: Literal>(
        &mut self,
        type_name: &str,
        name: &str,
        samples: impl IntoIterator<Item = (f64, T)>,
    ) {
        let declaration = self.declaration(type_name, name, Metadata::NONE);
        self.check(|_| Checker::expect_attribute(declaration));
        self.encode(|encoder| encoder.open_samples(declaration));
        for (time, value) in samples {
            self.encode_value(declaration, &value, |encoder, it| {
                encoder.sample(declaration, time, it)
            });
        }
        self.encode(|encoder| encoder.close_samples(declaration));
    }

    /// Connects an attribute to another, such as `/Material/Texture.outputs:rgb`.
    pub fn connect(&mut self, type_name: &str, name: &str, source: &str) {
        let declaration = self.declaration(type_name, name, Metadata::NONE);
        self.check(|_| Checker::expect_attribute(declaration));
        self.check(|checker| checker.targets(name, &[source]));
        self.encode(|encoder| encoder.connect(declaration, source));
    }

    /// Writes a relationship. With no targets, it hides those of weaker layers.
    pub fn relationship(&mut self, name: &str, targets: &[&str]) {
        self.declaration("rel", name, Metadata::NONE);
        self.check(|checker| checker.targets(name, targets));
        self.encode(|encoder| encoder.relationship(name, targets));
    }

    /// Closes whatever is open, and moves the layer into place.
    pub fn finish(mut self) -> Result<(), WriteError> {
        while self.failure.is_none() && self.checker.has_open_block() {
            self.end();
        }
        let written = self.failure.map_or_else(|| self.encoder.finish(), Err);
        let placed = written.and_then(|()| match self.draft {
            Some(draft) => draft.persist(&self.file).map_err(|failure| failure.error),
            None => Ok(()),
        });
        placed.map_err(|cause| WriteError { file: self.file, cause })
    }

    fn open_prim(&mut self, specifier: &str, type_name: &str, name: &str, metadata: &Metadata) {
        self.check(|checker| checker.open_prim(type_name, name, metadata));
        self.encode(|encoder| encoder.open_prim(specifier, type_name, name, metadata));
    }

    fn declaration<'a>(
        &mut self,
        type_name: &'a str,
        name: &'a str,
        metadata: &Metadata,
    ) -> Declaration<'a> {
        let declaration = Declaration { type_name, name };
        self.check(|checker| checker.declare(declaration, metadata));
        declaration
    }

    /// Spells a value once, to check it and to `write` it.
    fn encode_value(
        &mut self,
        declaration: Declaration<'_>,
        value: &dyn Literal,
        write: impl FnOnce(&mut dyn Encoder, &dyn Literal) -> io::Result<()>,
    ) {
        if self.failure.is_some() || (self.encoder.takes_packed() && value.packed().is_some()) {
            return self.encode(|encoder| write(encoder, value));
        }
        let mut text = String::new();
        value.spell(&mut text);
        self.check(|checker| checker.value(declaration, &text));
        self.encode(|encoder| write(encoder, &Spelled(&text)));
    }

    fn check(&mut self, check: impl FnOnce(&mut Checker) -> Result<(), Fault>) {
        if self.failure.is_none() {
            self.failure = check(&mut self.checker).err().map(refusal);
        }
    }

    /// Nothing more is written after a failure.
    fn encode(&mut self, write: impl FnOnce(&mut dyn Encoder) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut *self.encoder).err();
        }
    }
}

struct Spelled<'a>(&'a str);

impl Literal for Spelled<'_> {
    fn spell(&self, text: &mut String) {
        text.push_str(self.0);
    }
}

/// Makes a temporary file in the same folder, since only a rename within one file system is atomic.
fn draft_beside(file: &Path) -> io::Result<NamedTempFile> {
    let folder =
        file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::new(
            io::ErrorKind::NotFound,
            "its folder does not exist; create it first",
        ));
    }

    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    // The usual permissions of a new file, where a temporary one is private.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder)
}
