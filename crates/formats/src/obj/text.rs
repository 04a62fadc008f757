//! OBJ text as editors and exporters save it.

use std::borrow::Cow;

use super::fault::{Fault, Quoted};

/// Each statement with its line's number, without comments. A backslash continues a line.
pub fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    // Byte-order marks recur where files were joined, and old tools end a file with NUL or Ctrl-Z.
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0' | '\x1a');
    let uncommented = text.lines().map(|line| line.split_once('#').map_or(line, |parts| parts.0));
    let mut lines = (1..).zip(uncommented.map(move |line| line.trim_matches(is_padding)));

    std::iter::from_fn(move || {
        let (number, first) = lines.next()?;
        let mut statement = Cow::Borrowed(first);
        while statement.ends_with('\\') {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().map_or("", |(_, next)| next)]);
        }
        Some((number, statement))
    })
}

/// The first `N` numbers, padded with zeros, and how many there are: at least `least`.
pub fn numbers<'a, const N: usize>(
    words: impl Iterator<Item = &'a str>,
    least: usize,
) -> Result<([f32; N], usize), Fault> {
    let mut numbers = [0.0; N];
    let mut count = 0;
    for (number, word) in numbers.iter_mut().zip(words) {
        // Exporters that follow the user's locale write a decimal comma, and none groups digits.
        let with_comma = |_| word.trim_end_matches(',').replacen(',', ".", 1).parse();
        *number =
            word.parse().or_else(with_comma).map_err(|_| Fault::NotNumber(Quoted::new(word)))?;
        count += 1;
    }
    if count < least {
        return Err(Fault::TooFewNumbers { count, least });
    }
    Ok((numbers, count))
}

/// An object's name as a name that USD allows.
pub fn identifier(name: &str) -> String {
    let name = name.replace(|c| !unicode_ident::is_xid_continue(c), "_");
    let starts_well = name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c));
    if starts_well { name } else { format!("_{name}") }
}
