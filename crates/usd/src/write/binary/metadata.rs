//! The entries of a [`Metadata`](crate::write::Metadata), as fields.

use std::io;

use super::atoms::{Atom, atoms};
use super::tables::{Packed, count};
use super::values::{Values, code};
use crate::layer::Scanner;
use crate::write::encoder::refusal;

/// The first byte of a list op says which lists follow.
pub const EXPLICIT: u8 = 1;
pub const HAS_EXPLICIT_ITEMS: u8 = 2;
const HAS_PREPENDED_ITEMS: u8 = 32;

/// The keys of plain values, each with its type.
const PLAIN: [(&str, &str); 12] = [
    ("active", "bool"),
    ("defaultPrim", "token"),
    ("elementSize", "int"),
    ("endTimeCode", "double"),
    ("framesPerSecond", "double"),
    ("instanceable", "bool"),
    ("interpolation", "token"),
    ("kind", "token"),
    ("metersPerUnit", "double"),
    ("startTimeCode", "double"),
    ("timeCodesPerSecond", "double"),
    ("upAxis", "token"),
];

/// A layer offset that changes nothing.
const NO_OFFSET: [f64; 2] = [0.0, 1.0];

impl Values {
    /// The fields of one entry, such as `prepend apiSchemas = ["SkelBindingAPI"]`.
    pub fn metadata(&mut self, entry: &str) -> io::Result<Vec<(&'static str, Packed)>> {
        let unknown =
            || refusal(format_args!("`{entry}` can't be written in binary; write text instead"));
        let (key, text) = entry.split_once(" = ").ok_or_else(unknown)?;
        if let Some(&(key, type_name)) = PLAIN.iter().find(|plain| plain.0 == key) {
            return Ok(vec![(key, self.spelled(type_name, text)?)]);
        }

        if key == "clips" {
            return Ok(vec![("clips", self.dictionary(&mut Scanner::over(text))?)]);
        }

        let atoms = Vec::from_iter(atoms(text));
        let tables = &mut self.tables;
        let index = |atom: &Atom<'_>| match atom {
            Atom::Text(name) if key == "prepend apiSchemas" => Some(tables.token(name)),
            Atom::Text(text) | Atom::Asset(text) => Some(tables.string(text)),
            Atom::Path(path) => tables.path(path),
            Atom::Word(_) => None,
        };
        let listed = atoms.iter().filter(|atom| **atom != Atom::Word("string"));
        let indices: Vec<u32> = listed.map(index).collect::<Option<_>>().ok_or_else(unknown)?;
        let prepended = &[HAS_PREPENDED_ITEMS];
        let is_reference = |pair: &[Atom<'_>]| matches!(pair, [Atom::Asset(_), Atom::Path(_)]);

        Ok(match key {
            "prepend apiSchemas" => {
                vec![("apiSchemas", self.indices(code::TOKEN_LIST_OP, prepended, &indices)?)]
            }
            "prepend inherits" => {
                vec![("inheritPaths", self.indices(code::PATH_LIST_OP, prepended, &indices)?)]
            }
            "prepend references" if atoms.chunks(2).all(is_reference) => {
                // Each ends with its offset and an empty dictionary.
                let reference = |pair| {
                    [bytemuck::cast_slice(pair), bytemuck::cast_slice(&NO_OFFSET), &count(0)[..]]
                        .concat()
                };
                let all = Vec::from_iter(indices.chunks(2).flat_map(reference));
                let parts = [&prepended[..], &count(indices.len() / 2), &all];
                vec![("references", self.store(code::REFERENCE_LIST_OP, &parts)?)]
            }
            "variants" => {
                let parts = [&count(indices.len() / 2)[..], bytemuck::cast_slice(&indices)];
                vec![("variantSelection", self.store(code::VARIANT_SELECTIONS, &parts)?)]
            }
            "subLayers" => {
                let offsets = vec![NO_OFFSET; indices.len()];
                let parts = [&count(offsets.len())[..], bytemuck::cast_slice(&offsets)];
                vec![
                    ("subLayers", self.indices(code::STRING_VECTOR, &[], &indices)?),
                    ("subLayerOffsets", self.store(code::LAYER_OFFSET_VECTOR, &parts)?),
                ]
            }
            _ => return Err(unknown()),
        })
    }
}
