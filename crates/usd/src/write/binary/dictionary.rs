//! Dictionaries, as value clips are described by.

use std::io;

use super::tables::{Packed, count};
use super::values::{Values, code};
use crate::layer::{Mistake, Scanner};
use crate::write::encoder::refusal;

fn refuse(mistake: Mistake) -> io::Error {
    refusal(mistake.into_message())
}

impl Values {
    /// Stores the dictionary that comes next.
    pub fn dictionary(&mut self, scanner: &mut Scanner<'_>) -> io::Result<Packed> {
        let mut entries = Vec::new();
        scanner.mark(b'{').map_err(refuse)?;
        while scanner.has_entry(b'}') {
            let (type_name, key) = scanner.dictionary_key().map_err(refuse)?;
            let Packed(value) = if type_name == "dictionary" {
                self.dictionary(scanner)?
            } else {
                let start = scanner.place;
                scanner.skip_value().map_err(refuse)?;
                self.spelled(&type_name, scanner.text[start..scanner.place].trim())?
            };
            // A value follows a jump over its content, which here lies earlier.
            let key = self.tables.string(&key);
            entries.push([&key.to_le_bytes()[..], &count(8), &value.to_le_bytes()].concat());
        }
        self.store(code::DICTIONARY, &[&count(entries.len()), &entries.concat()])
    }
}
