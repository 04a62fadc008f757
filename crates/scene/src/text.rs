//! Text as editors and exporters save it.

use std::borrow::Cow;

/// The text of a file in UTF-8, UTF-16 or Latin-1, with no byte-order mark and with every line
/// ending in `\n`. It is for the crates that read files.
pub fn decode_text(file: &[u8]) -> Cow<'_, str> {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    let text = match file {
        [0xff, 0xfe, rest @ ..] | rest @ [1..=255, 0, ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=255, ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest)
            .map_or_else(|_| rest.utf8_chunks().flat_map(with_latin).collect(), Cow::Borrowed),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// Bytes that aren't UTF-8 count as Latin-1, since a file that two programs edited has both.
fn with_latin(chunk: std::str::Utf8Chunk<'_>) -> impl Iterator<Item = char> {
    chunk.valid().chars().chain(chunk.invalid().iter().copied().map(char::from))
}
