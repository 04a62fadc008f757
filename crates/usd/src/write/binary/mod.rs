//! The binary format, `.usdc`, in version 0.8.0.
//!
//! Values come first in the file and the tables that point at them last, so only the tables wait in
//! memory.

mod atoms;
mod dictionary;
mod metadata;
mod tables;
mod values;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use self::metadata::{EXPLICIT, HAS_EXPLICIT_ITEMS};
use self::tables::{Packed, PathId, SpecKind, Tables, count};
use self::values::{Values, code, inline};
use super::encoder::{Declaration, Encoder, refusal};
use super::value::{Literal, Metadata};

/// The magic word and the version. The position of the table of contents follows.
const MAGIC: &[u8; 16] = b"PXR-USDC\0\x08\0\0\0\0\0\0";
const HEADER_BYTES: usize = 88;

#[derive(Debug)]
pub struct BinaryEncoder {
    values: Values,
    /// The prims that are open, outermost first.
    open: Vec<PathId>,
    /// Those of the attribute whose samples are coming.
    samples: Vec<(f64, Packed)>,
}

impl BinaryEncoder {
    pub fn new(out: File) -> Self {
        let values = Values { out: BufWriter::new(out), position: 0, tables: Tables::new() };
        Self { values, open: Vec::new(), samples: Vec::new() }
    }

    /// The spec of a child of the open prim. It is made if it is new.
    fn spec(&mut self, name: &str, kind: SpecKind) -> PathId {
        let tables = &mut self.values.tables;
        let parent = self.open.last().copied().unwrap_or(0);
        let is_property = !matches!(kind, SpecKind::Prim);
        let path = tables.child(parent, name, is_property);
        if tables.nodes[path as usize].kind.replace(kind).is_none() {
            let name = tables.token(name);
            tables.nodes[parent as usize].names[usize::from(is_property)].push(name);
        }
        path
    }

    fn set(&mut self, path: PathId, key: &'static str, value: Packed) {
        let fields = &mut self.values.tables.nodes[path as usize].fields;
        fields.retain(|field| field.0 != key);
        fields.push((key, value));
    }

    fn set_token(&mut self, path: PathId, key: &'static str, text: &str) {
        let token = self.values.tables.token(text);
        self.set(path, key, inline(code::TOKEN, token));
    }

    fn set_metadata(&mut self, path: PathId, metadata: &Metadata) -> io::Result<()> {
        for entry in &metadata.entries {
            for (key, value) in self.values.metadata(entry)? {
                self.set(path, key, value);
            }
        }
        Ok(())
    }

    fn set_targets(&mut self, path: PathId, key: &'static str, targets: &[&str]) -> io::Result<()> {
        let paths: Option<Vec<_>> = targets.iter().map(|it| self.values.tables.path(it)).collect();
        let paths = paths.ok_or_else(|| refusal("a binary layer takes absolute paths only"))?;
        let list = match targets {
            [] => self.values.store(code::PATH_LIST_OP, &[&[EXPLICIT]])?,
            _ => {
                self.values.indices(code::PATH_LIST_OP, &[EXPLICIT | HAS_EXPLICIT_ITEMS], &paths)?
            }
        };
        self.set(path, key, list);
        Ok(())
    }

    fn declare(&mut self, declaration: Declaration<'_>) -> PathId {
        let path = self.spec(declaration.name, SpecKind::Attribute);
        let has = |qualifier| declaration.type_name.split(' ').any(|word| word == qualifier).into();
        self.set(path, "custom", inline(code::BOOL, has("custom")));
        self.set(path, "variability", inline(code::VARIABILITY, has("uniform")));
        self.set_token(path, "typeName", bare_type(declaration));
        path
    }

    fn list_children(&mut self) -> io::Result<()> {
        for path in 0..self.values.tables.nodes.len() {
            let names = std::mem::take(&mut self.values.tables.nodes[path].names);
            for (key, names) in ["primChildren", "properties"].into_iter().zip(names) {
                if !names.is_empty() {
                    let list = self.values.indices(code::TOKEN_VECTOR, &[], &names)?;
                    self.set(path as PathId, key, list);
                }
            }
        }
        Ok(())
    }
}

/// The type without `uniform` or `custom`.
fn bare_type(declaration: Declaration<'_>) -> &str {
    declaration.type_name.rsplit(' ').next().unwrap_or_default()
}

fn no_variants() -> io::Error {
    refusal("variant sets can't be written in binary; write text instead")
}

impl Encoder for BinaryEncoder {
    fn takes_packed(&self) -> bool {
        true
    }

    fn layer_metadata(&mut self, metadata: &Metadata) -> io::Result<()> {
        self.values.write(&[0; HEADER_BYTES])?;
        self.set_metadata(0, metadata)
    }

    fn open_prim(
        &mut self,
        specifier: &str,
        type_name: &str,
        name: &str,
        metadata: &Metadata,
    ) -> io::Result<()> {
        let path = self.spec(name, SpecKind::Prim);
        self.open.push(path);
        let specifier = ["def", "over", "class"].iter().position(|&it| it == specifier);
        self.set(path, "specifier", inline(code::SPECIFIER, specifier.unwrap_or(1) as u32));
        if !type_name.is_empty() {
            self.set_token(path, "typeName", type_name);
        }
        self.set_metadata(path, metadata)
    }

    fn open_variant_set(&mut self, _: &str) -> io::Result<()> {
        Err(no_variants())
    }

    fn open_variant(&mut self, _: &str, _: &Metadata) -> io::Result<()> {
        Err(no_variants())
    }

    fn close(&mut self) -> io::Result<()> {
        self.open.pop();
        Ok(())
    }

    fn attribute(
        &mut self,
        declaration: Declaration<'_>,
        default: Option<&dyn Literal>,
        metadata: &Metadata,
    ) -> io::Result<()> {
        let path = self.declare(declaration);
        if let Some(value) = default {
            let value = self.values.literal(bare_type(declaration), value)?;
            self.set(path, "default", value);
        }
        self.set_metadata(path, metadata)
    }

    fn open_samples(&mut self, _: Declaration<'_>) -> io::Result<()> {
        self.samples.clear();
        Ok(())
    }

    fn sample(
        &mut self,
        declaration: Declaration<'_>,
        time: f64,
        value: &dyn Literal,
    ) -> io::Result<()> {
        self.samples.push((time, self.values.literal(bare_type(declaration), value)?));
        Ok(())
    }

    fn close_samples(&mut self, declaration: Declaration<'_>) -> io::Result<()> {
        self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let times = Vec::from_iter(self.samples.iter().map(|sample| sample.0));
        let values = Vec::from_iter(self.samples.iter().map(|(_, Packed(value))| *value));
        let length = count(times.len());
        let Packed(times) =
            self.values.store(code::DOUBLE_VECTOR, &[&length, bytemuck::cast_slice(&times)])?;

        // The times and the values each follow a jump over their content, which here lies earlier.
        let jump = count(8);
        let parts =
            [&jump[..], &times.to_le_bytes(), &jump, &length, bytemuck::cast_slice(&values)];
        let samples = self.values.store(code::TIME_SAMPLES, &parts)?;
        let path = self.declare(declaration);
        self.set(path, "timeSamples", samples);
        Ok(())
    }

    fn connect(&mut self, declaration: Declaration<'_>, source: &str) -> io::Result<()> {
        let path = self.declare(declaration);
        self.set_targets(path, "connectionPaths", &[source])
    }

    fn relationship(&mut self, name: &str, targets: &[&str]) -> io::Result<()> {
        let path = self.spec(name, SpecKind::Relationship);
        self.set(path, "variability", inline(code::VARIABILITY, 1));
        self.set_targets(path, "targetPaths", targets)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.list_children()?;
        let values = &mut self.values;
        let sections = values.tables.sections();
        let mut contents = count(sections.len());
        for (name, bytes) in sections {
            contents.extend(name.bytes().chain(std::iter::repeat(0)).take(16));
            contents.extend(values.position.to_le_bytes());
            contents.extend(count(bytes.len()));
            values.write(&bytes)?;
        }

        let out = &mut values.out;
        out.write_all(&contents)?;
        out.rewind()?;
        out.write_all(MAGIC)?;
        out.write_all(&values.position.to_le_bytes())?;
        out.flush()?;
        out.get_ref().sync_all()
    }
}
