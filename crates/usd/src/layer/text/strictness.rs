//! Separators and line breaks. The parser needs few of them, but Pixar's USD refuses a layer that
//! lacks one, so the first such place is kept for a warning.

use super::scanner::Scanner;

impl Scanner<'_> {
    /// Passes the comma in a list, and says whether an item comes before `close`.
    #[inline]
    pub fn has_item(&mut self, close: u8) -> bool {
        let is_first = self.follows_opening();
        let has_comma = self.takes(b',');
        if self.skip_separators() || (is_first && has_comma) {
            self.object("items have one comma between them");
        }
        let has_item = !self.takes(close);
        if has_item && !is_first && !has_comma {
            self.object("a comma is missing");
        }
        has_item
    }

    /// The same for metadata and dictionaries, whose entries end at `;` or at the end of a line.
    pub fn has_entry(&mut self, close: u8) -> bool {
        let is_apart = self.follows_opening() || self.is_at_line_end() || self.takes(b';');
        let has_others = self.skip_separators();
        let has_entry = !self.takes(close);
        if has_others || (has_entry && !is_apart) {
            self.object("entries end at `;` or at the end of a line");
        }
        has_entry
    }

    pub fn end_property(&mut self) {
        if !self.is_at_line_end() && !self.takes(b';') {
            self.object("a property ends at `;` or at the end of a line");
        }
    }

    /// Comes after the closing brace of a prim or a variant set.
    pub fn end_block(&mut self) {
        if !self.is_at_line_end() {
            self.object("a line break must follow `}`");
        }
    }

    /// Comes where a statement must go on in the same line.
    pub fn stay_in_line(&mut self) {
        if self.is_at_line_end() {
            self.object("a statement goes on after a line break");
        }
    }

    /// Passes any separators, and says whether there were some.
    #[inline]
    fn skip_separators(&mut self) -> bool {
        let mut has_any = false;
        while self.takes(b',') || self.takes(b';') {
            has_any = true;
        }
        has_any
    }

    #[inline]
    fn follows_opening(&self) -> bool {
        matches!(self.text.as_bytes()[..self.last_end].last(), Some(b'(' | b'[' | b'{'))
    }

    /// Whether a line or the file ends before the next lexeme.
    fn is_at_line_end(&mut self) -> bool {
        self.skip_blanks();
        self.place == self.text.len() || self.text[self.last_end..self.place].contains('\n')
    }
}

/// What Pixar's USD refuses about the way that a file is saved, if anything.
pub fn objection_to_encoding(bytes: &[u8]) -> Option<&'static str> {
    let first_line_end = bytes.iter().position(|byte| b"\r\n".contains(byte));
    match (bytes.starts_with(b"#usda 1."), first_line_end.map(|end| &bytes[end..])) {
        (false, _) => Some("a layer starts with `#usda 1.0`, in UTF-8 with no byte-order mark"),
        (_, Some([b'\r', next, ..])) if *next != b'\n' => Some("lines end with a line feed"),
        _ => None,
    }
}
