//! Values, which go to the file as they come.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::atoms::{Atom, atoms};
use super::tables::{Packed, Tables, count};
use crate::write::encoder::refusal;
use crate::write::value::Literal;

const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;

/// USD's numbers for the types of value that have no name in a declaration.
pub mod code {
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 3;
    pub const DOUBLE: u8 = 9;
    pub const STRING: u8 = 10;
    pub const TOKEN: u8 = 11;
    pub const ASSET: u8 = 12;
    pub const DICTIONARY: u8 = 31;
    pub const TOKEN_LIST_OP: u8 = 32;
    pub const PATH_LIST_OP: u8 = 34;
    pub const REFERENCE_LIST_OP: u8 = 35;
    pub const TOKEN_VECTOR: u8 = 41;
    pub const SPECIFIER: u8 = 42;
    pub const VARIABILITY: u8 = 44;
    pub const VARIANT_SELECTIONS: u8 = 45;
    pub const TIME_SAMPLES: u8 = 46;
    pub const DOUBLE_VECTOR: u8 = 48;
    pub const LAYER_OFFSET_VECTOR: u8 = 49;
    pub const STRING_VECTOR: u8 = 50;
    pub const BLOCK: u8 = 51;
}

#[derive(Clone, Copy)]
enum Scalar {
    Bool,
    Int,
    Float,
    Double,
    String,
    Token,
    Asset,
}

impl Scalar {
    fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Double => 8,
            _ => 4,
        }
    }
}

/// A type's code, its scalar, and how many of those one value has.
fn describe(type_name: &str) -> Option<(u8, Scalar, usize)> {
    Some(match type_name {
        "bool" => (code::BOOL, Scalar::Bool, 1),
        "int" => (code::INT, Scalar::Int, 1),
        "float" => (8, Scalar::Float, 1),
        "double" => (code::DOUBLE, Scalar::Double, 1),
        "string" => (code::STRING, Scalar::String, 1),
        "token" => (code::TOKEN, Scalar::Token, 1),
        "asset" => (code::ASSET, Scalar::Asset, 1),
        "matrix4d" => (15, Scalar::Double, 16),
        "double2" => (19, Scalar::Double, 2),
        "float2" | "texCoord2f" => (20, Scalar::Float, 2),
        "double3" => (23, Scalar::Double, 3),
        "float3" | "point3f" | "normal3f" | "vector3f" | "color3f" => (24, Scalar::Float, 3),
        "float4" | "color4f" => (28, Scalar::Float, 4),
        _ => return None,
    })
}

pub fn inline(code: u8, payload: u32) -> Packed {
    Packed(IS_INLINE | u64::from(code) << 48 | u64::from(payload))
}

#[derive(Debug)]
pub struct Values {
    pub out: BufWriter<File>,
    /// The bytes that have been written.
    pub position: u64,
    pub tables: Tables,
}

impl Values {
    /// Writes the parts of one value.
    pub fn store(&mut self, code: u8, parts: &[&[u8]]) -> io::Result<Packed> {
        // Pixar's reader uses an array where it lies only if it is aligned.
        let padding = self.position.next_multiple_of(8) - self.position;
        self.write(&[0; 8][..padding as usize])?;
        let packed = Packed(u64::from(code) << 48 | self.position);
        parts.iter().try_for_each(|part| self.write(part)).map(|()| packed)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position += bytes.len() as u64;
        self.out.write_all(bytes)
    }

    /// Stores indices of tokens, strings or paths, after `header` and their number.
    pub fn indices(&mut self, code: u8, header: &[u8], indices: &[u32]) -> io::Result<Packed> {
        self.store(code, &[header, &count(indices.len()), bytemuck::cast_slice(indices)])
    }

    /// `type_name` has no qualifiers.
    pub fn literal(&mut self, type_name: &str, value: &dyn Literal) -> io::Result<Packed> {
        if let Some(bytes) = value.packed() {
            return self.typed(type_name, bytes);
        }
        let mut text = String::new();
        value.spell(&mut text);
        self.spelled(type_name, &text)
    }

    pub fn spelled(&mut self, type_name: &str, text: &str) -> io::Result<Packed> {
        if text == "None" {
            return Ok(inline(code::BLOCK, 0));
        }
        let (_, scalar, _) =
            describe(type_name.trim_end_matches("[]")).ok_or_else(|| misfit(type_name))?;
        // A single asset is stored as a token, and those of an array as strings.
        let scalar = if type_name == "asset[]" { Scalar::String } else { scalar };
        let mut bytes = Vec::new();
        for atom in atoms(text) {
            self.scalar(scalar, atom, &mut bytes).ok_or_else(|| misfit(type_name))?;
        }
        self.typed(type_name, &bytes)
    }

    fn typed(&mut self, type_name: &str, bytes: &[u8]) -> io::Result<Packed> {
        let element = type_name.strip_suffix("[]");
        let (code, scalar, width) =
            describe(element.unwrap_or(type_name)).ok_or_else(|| misfit(type_name))?;
        let size = scalar.size() * width;
        match element {
            Some(_) if bytes.is_empty() => Ok(Packed(IS_ARRAY | u64::from(code) << 48)),
            Some(_) if bytes.len().is_multiple_of(size) => {
                let Packed(stored) = self.store(code, &[&count(bytes.len() / size), bytes])?;
                Ok(Packed(IS_ARRAY | stored))
            }
            // What fits in four bytes must be inline.
            None if bytes.len() == size && size <= 4 => Ok(inline(
                code,
                bytes.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte)),
            )),
            None if bytes.len() == size => self.store(code, &[bytes]),
            _ => Err(misfit(type_name)),
        }
    }

    fn scalar(&mut self, scalar: Scalar, atom: Atom<'_>, bytes: &mut Vec<u8>) -> Option<()> {
        match (scalar, atom) {
            (Scalar::Bool, Atom::Word(word)) => bytes.push(matches!(word, "true" | "1").into()),
            (Scalar::Int, Atom::Word(word)) => {
                bytes.extend(word.parse::<i32>().ok()?.to_le_bytes())
            }
            (Scalar::Float, Atom::Word(word)) => {
                bytes.extend(word.parse::<f32>().ok()?.to_le_bytes())
            }
            (Scalar::Double, Atom::Word(word)) => {
                bytes.extend(word.parse::<f64>().ok()?.to_le_bytes())
            }
            (Scalar::String, Atom::Text(text) | Atom::Asset(text)) => {
                bytes.extend(self.tables.string(&text).to_le_bytes())
            }
            (Scalar::Token, Atom::Text(text)) | (Scalar::Asset, Atom::Asset(text)) => {
                bytes.extend(self.tables.token(&text).to_le_bytes());
            }
            _ => return None,
        }
        Some(())
    }
}

fn misfit(type_name: &str) -> io::Error {
    refusal(format_args!("a value can't be written as a binary {type_name}; write text instead"))
}
