//! Takes apart what a [`Literal`](crate::write::Literal) has spelled. Its type tells the structure, so
//! brackets and commas are skipped.

/// One scalar of a value.
#[derive(Debug, PartialEq)]
pub enum Atom<'a> {
    /// A number or a keyword.
    Word(&'a str),
    Text(String),
    Asset(String),
    Path(&'a str),
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "[](){},;=".contains(character)
}

pub fn atoms(mut text: &str) -> impl Iterator<Item = Atom<'_>> {
    std::iter::from_fn(move || {
        let (atom, rest) = first(text.trim_start_matches(is_separator))?;
        text = rest;
        Some(atom)
    })
}

fn first(text: &str) -> Option<(Atom<'_>, &str)> {
    if let Some(text) = text.strip_prefix("@@@") {
        let mut ends = text.match_indices("@@@").map(|(end, _)| end);
        let end = ends.find(|&end| !text[..end].ends_with('\\'))?;
        // A name that ends in `@` runs into its delimiter.
        let end = end + text[end + 3..].bytes().take_while(|&byte| byte == b'@').count();
        return Some((Atom::Asset(text[..end].replace("\\@@@", "@@@")), &text[end + 3..]));
    }
    match text.chars().next()? {
        '@' => text[1..].split_once('@').map(|(name, rest)| (Atom::Asset(name.into()), rest)),
        '<' => text[1..].split_once('>').map(|(path, rest)| (Atom::Path(path), rest)),
        '"' => quoted(&text[1..]),
        _ => {
            let (word, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
            Some((Atom::Word(word), rest))
        }
    }
}

fn quoted(text: &str) -> Option<(Atom<'_>, &str)> {
    let mut characters = text.chars();
    let mut content = String::new();
    loop {
        content.push(match characters.next()? {
            '"' => return Some((Atom::Text(content), characters.as_str())),
            '\\' => match characters.next()? {
                'n' => '\n',
                high @ '0'..='7' => {
                    let octal = String::from_iter([high, characters.next()?, characters.next()?]);
                    u8::from_str_radix(&octal, 8).ok()?.into()
                }
                other => other,
            },
            other => other,
        });
    }
}
