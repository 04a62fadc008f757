//! The tables at the end of a binary layer, which name every spec and field.

use std::sync::OnceLock;

use primrow_scene::{Array, Token, decode_text};

use super::cursor::{Corrupt, Cursor, File, Result};
use super::packed::Packed;
use crate::layer::{Target, is_name, is_variant};
use crate::limits;

const BAD_INDEX: Corrupt = Corrupt("an index points outside its table");
const TANGLED: Corrupt = Corrupt("the table of paths is not a tree");
const ABSENT: u32 = u32::MAX;

/// A name of 16 bytes, an offset and a size.
type Section = [u64; 4];

/// What a path is the path of.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    /// Something that nothing here reads, such as a variant set or a relationship's target.
    None,
    Prim,
    Variant,
    Attribute,
    Relationship,
}

/// One path, and its spec if it has one.
pub struct Row {
    pub element: Element,
    pub depth: u16,
    /// The word of the last element.
    pub name: u32,
    parent: u32,
    field_set: u32,
}

impl Row {
    pub fn is_prim_or_variant(&self) -> bool {
        matches!(self.element, Element::Prim | Element::Variant)
    }

    pub fn field_set(&self) -> Option<usize> {
        (self.field_set != ABSENT).then_some(self.field_set as usize)
    }
}

/// The text of a layer: every name and string, once each.
pub struct Words {
    text: String,
    ends: Vec<u32>,
    /// Only names are interned, when first used: documentation and the like would never be freed.
    interned: Vec<OnceLock<Token>>,
    strings: Array<u32>,
}

impl Words {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn text(&self, index: u32) -> Result<&str> {
        let end = *self.ends.get(index as usize).ok_or(BAD_INDEX)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize] + 1);
        Ok(&self.text[start as usize..end as usize])
    }

    #[inline]
    pub fn token(&self, index: u32) -> Result<Token> {
        let interned = self.interned.get(index as usize).ok_or(BAD_INDEX)?;
        Ok(*interned.get_or_init(|| Token::new(self.text(index).unwrap_or_default())))
    }

    /// The word that a string is.
    pub fn of_string(&self, index: u32) -> Result<u32> {
        self.strings.get(index as usize).copied().ok_or(BAD_INDEX)
    }
}

pub struct Tables {
    /// The minor version; the major one is zero.
    pub version: u8,
    pub words: Words,
    field_names: Vec<i32>,
    field_values: Array<u64>,
    /// Runs of indices of fields, each ended by -1.
    field_sets: Vec<i32>,
    /// In depth-first order.
    rows: Vec<Row>,
    /// The row of each index that values and specs use for a path.
    row_of_path: Vec<u32>,
}

impl Tables {
    pub fn read(file: File<'_>) -> Result<Self> {
        let mut header = file.at(8);
        let [major, version, ..] = header.read::<[u8; 8]>()?;
        if major != 0 || version < 4 {
            return Err(Corrupt("its version is not supported (0.4 and later are)"));
        }
        let sections = file.at(header.read()?).list::<Section>()?;
        let section = |name| {
            let found = sections.iter().find(|section| is_named(section, name));
            Ok(file.at(found.ok_or(Corrupt("a section is missing"))?[2]))
        };
        let paths = || {
            let words = read_words(section("TOKENS")?, section("STRINGS")?, file.len())?;
            Ok((read_paths(section("PATHS")?, &words, file.len())?, words))
        };
        let specs = || {
            let mut cursor = section("SPECS")?;
            let count = table_size(&mut cursor, file.len())?;
            Ok([cursor.coded_i32(count)?, cursor.coded_i32(count)?, cursor.coded_i32(count)?])
        };
        let fields = || read_fields(section("FIELDS")?, section("FIELDSETS")?, file.len());
        let (paths, (specs, fields)) = match file {
            File::Paged(..) => rayon::join(paths, || rayon::join(specs, fields)),
            File::Whole(_) => (paths(), (specs(), fields())),
        };

        let ((rows, row_of_path), words) = paths?;
        let (field_names, field_values, field_sets) = fields?;
        let mut tables =
            Self { version, words, field_names, field_values, field_sets, rows, row_of_path };
        tables.check_fields()?;
        tables.add_specs(specs?)?;
        Ok(tables)
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn field_set_span(&self) -> usize {
        self.field_sets.len()
    }

    /// The names and packed values of a spec's fields.
    #[inline]
    pub fn fields(&self, set: usize) -> impl Iterator<Item = (&str, Packed)> {
        self.field_sets[set..].iter().take_while(|&&field| field != -1).map(|&field| {
            let name = self.words.text(self.field_names[field as usize].cast_unsigned());
            (name.unwrap_or_default(), Packed(self.field_values[field as usize]))
        })
    }

    /// The path with this index, and the number of its names. An empty one is the root.
    pub fn target(&self, index: u32) -> Result<(Target, usize)> {
        let row = |row: u32| self.rows.get(row as usize);
        let last = row(*self.row_of_path.get(index as usize).ok_or(BAD_INDEX)?);
        let last = last.filter(|last| last.element != Element::None);
        let way: Vec<&Row> = std::iter::successors(last, |step| row(step.parent)).collect();
        let mut target = Target::default();
        for step in way.iter().rev().skip(1) {
            let name = self.words.token(step.name)?;
            match step.element {
                Element::Attribute | Element::Relationship => target.property = Some(name),
                Element::Prim => target.prim = target.prim.child(name),
                _ => {}
            }
        }
        Ok((target, way.len()))
    }

    fn check_fields(&self) -> Result<()> {
        let names = self.field_names.iter().all(|&name| (name as usize) < self.words.len());
        let is_field = |&field: &i32| (field as usize) < self.field_names.len();
        let is_set = |set: &[i32]| set.len() <= limits::FIELDS && set.iter().all(is_field);
        let sets = self.field_sets.split(|&field| field == -1).all(is_set);
        if names && sets { Ok(()) } else { Err(BAD_INDEX) }
    }

    fn add_specs(&mut self, [paths, sets, kinds]: [impl Iterator<Item = i32>; 3]) -> Result<()> {
        const RELATIONSHIP: i32 = 8;

        for ((path, set), kind) in paths.zip(sets).zip(kinds) {
            let row = self.row_of_path.get(path as usize);
            let row = row.and_then(|&row| self.rows.get_mut(row as usize)).ok_or(BAD_INDEX)?;
            self.field_sets.get(set as usize).ok_or(BAD_INDEX)?;
            row.field_set = set.cast_unsigned();
            if kind == RELATIONSHIP && row.element == Element::Attribute {
                row.element = Element::Relationship;
            }
        }
        Ok(())
    }
}

fn is_named(section: &Section, name: &str) -> bool {
    bytemuck::bytes_of(section).split(|&byte| byte == 0).next() == Some(name.as_bytes())
}

fn table_size(cursor: &mut Cursor<'_>, file_size: usize) -> Result<usize> {
    let count = cursor.count()?;
    match count <= limits::TABLE_ROWS.min(limits::expansion(file_size) / size_of::<Row>()) {
        true => Ok(count),
        false => Err(Corrupt("a table is impossibly long")),
    }
}

/// The fields' names and values, and the sets of them.
fn read_fields(
    mut fields: Cursor<'_>,
    mut sets: Cursor<'_>,
    file_size: usize,
) -> Result<(Vec<i32>, Array<u64>, Vec<i32>)> {
    let count = table_size(&mut fields, file_size)?;
    let names = fields.coded_i32(count)?.collect();
    let values = File::Whole(&fields.decompress(count * 8)?).at(0).array(count)?;
    let count = table_size(&mut sets, file_size)?;
    Ok((names, values, sets.coded_i32(count)?.collect()))
}

fn read_words(mut tokens: Cursor<'_>, mut strings: Cursor<'_>, file_size: usize) -> Result<Words> {
    const DAMAGED: Corrupt = Corrupt("the table of names is damaged");

    let count = table_size(&mut tokens, file_size)?;
    let length = tokens.count()?;
    let bytes = tokens.decompress(length.min(u32::MAX as usize / 2))?;
    if bytes.len() != length {
        return Err(DAMAGED);
    }
    let text = String::from_utf8(bytes).unwrap_or_else(|other| {
        // The blanks keep the start of a word from passing for a byte-order mark.
        let word = |word: &[u8]| decode_text(&[b"  ", word].concat())[2..].to_owned();
        other.as_bytes().split(|&byte| byte == 0).map(word).collect::<Vec<_>>().join("\0")
    });
    let ends = text.bytes().zip(0..).filter(|&(byte, _)| byte == 0).map(|(_, end)| end);
    let ends: Vec<u32> = ends.take(count).collect();
    let strings = strings.list()?;
    if ends.len() != count {
        return Err(DAMAGED);
    }
    Ok(Words { text, ends, interned: vec![OnceLock::new(); count], strings })
}

/// Paths are stored as a tree in depth-first order. Each row has a jump: -2 for a last leaf, -1 for
/// a last parent, 0 for a leaf with a sibling, and otherwise the distance to a parent's sibling.
fn read_paths(mut cursor: Cursor<'_>, words: &Words, size: usize) -> Result<(Vec<Row>, Vec<u32>)> {
    let path_count = table_size(&mut cursor, size)?;
    let count = table_size(&mut cursor, size)?;
    let [paths, names, jumps] = [(); 3].map(|()| cursor.coded_i32(count));
    let paths = paths?;
    let names = names?;
    let jumps = jumps?;
    // The empty path alone has an index and no row.
    if path_count > count + 1 {
        return Err(TANGLED);
    }

    let mut rows = Vec::<Row>::with_capacity(count);
    let mut row_of_path = vec![ABSENT; path_count];
    // The open parents, each with whether a sibling follows its subtree.
    let mut open: Vec<(u32, bool)> = Vec::new();
    for (((path, name), jump), row) in paths.zip(names).zip(jumps).zip(0..) {
        *row_of_path.get_mut(path as usize).ok_or(BAD_INDEX)? = row;
        let (parent, element) = match open.last() {
            Some(&(parent, _)) => (parent, element(&rows[parent as usize], name, words)?),
            None if row == 0 => (ABSENT, Element::Prim),
            None => return Err(TANGLED),
        };
        let depth = open.len() as u16;
        let name = name.unsigned_abs();
        rows.push(Row { element, depth, name, parent, field_set: ABSENT });

        if jump > 0 || jump == -1 {
            open.push((row, jump > 0));
        } else if jump < 0 {
            while open.pop().is_some_and(|(_, has_sibling)| !has_sibling) {}
        }
        if open.len() > limits::DEPTH + 1 {
            return Err(Corrupt(limits::TOO_DEEP));
        }
    }
    Ok((rows, row_of_path))
}

fn element(parent: &Row, name: i32, words: &Words) -> Result<Element> {
    if !parent.is_prim_or_variant() {
        return Ok(Element::None);
    }
    if name < 0 {
        return Ok(Element::Attribute);
    }
    let text = words.text(name.unsigned_abs())?;
    let variant = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')?.split_once('='));
    Ok(match variant {
        Some((set, choice)) if parent.depth > 0 && is_variant(set, choice) => Element::Variant,
        _ if is_name(text) => Element::Prim,
        _ => Element::None,
    })
}
