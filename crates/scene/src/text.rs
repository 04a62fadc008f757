//! Text as editors and exporters save it.

use std::borrow::Cow;

/// The text of a file, with no byte-order mark and with every line ending in `\n`.
///
/// The file is UTF-8, or UTF-16 with a byte-order mark. Bytes that are not valid become U+FFFD. It
/// is for the crates that read files.
pub fn decode_text(file: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}
