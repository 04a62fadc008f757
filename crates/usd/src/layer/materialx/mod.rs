//! A MaterialX document as a layer, with the paths that USD's own plugin gives it.
//!
//! The document becomes the text of a layer, which is then read as any other. Each material lies at
//! `/MaterialX/Materials/NAME`, and holds all the nodes that it uses.

mod ball;
mod literal;
mod writer;

use primrow_scene::decode_text;
use roxmltree::{Document, ParsingOptions};

use self::writer::Writer;
use super::{Input, Layer, text};
use crate::error::printable;
use crate::{Error, limits};

pub fn is_document(name: &str) -> bool {
    name.trim_end_matches(']').to_lowercase().ends_with(".mtlx")
}

/// The file that was opened also gets a ball for each material, since it has nothing else to show.
pub fn parse(bytes: &[u8], input: &Input) -> Result<Layer, Error> {
    let file = || input.name.clone();
    let mistake = |line: u32, column: u32, message: &str| Error::Syntax {
        file: file(),
        line: line as usize,
        column: column as usize,
        message: printable(message),
    };
    let xml = decode_text(bytes);
    if nesting(&xml) > limits::NESTING {
        let reason = format!("its elements are nested more than {} deep", limits::NESTING);
        return Err(Error::Limit { file: file(), reason });
    }
    let document = Document::parse_with_options(&xml, ParsingOptions::default())
        .map_err(|error| mistake(error.pos().row, error.pos().col, &error.to_string()))?;
    let root = document.root_element();
    if !root.has_tag_name("materialx") {
        return Err(mistake(1, 1, "a MaterialX document starts with <materialx>"));
    }

    let mut writer = Writer::new(root);
    let materials =
        writer.document().map_err(|it| Error::Limit { file: file(), reason: it.to_string() })?;
    let mut layer = writer.text;
    if input.is_root {
        layer += &ball::row_of(&materials);
    }
    text::parse(layer.as_bytes(), &input.name)
}

/// How deep elements lie, or more. The parser takes a frame of the stack for each level.
fn nesting(xml: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    let mut rest = xml;
    while let Some((_, tag)) = rest.split_once('<') {
        let markup = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((_, end)) = markup.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        // A tag ends at the first `>` outside quotes.
        let mut quote = None;
        let end = tag.find(|letter| {
            quote = match (quote, letter) {
                (None, '"' | '\'') => Some(letter),
                (Some(open), _) if open == letter => None,
                _ => quote,
            };
            quote.is_none() && letter == '>'
        });
        let (tag, after) = tag.split_at(end.unwrap_or(tag.len()));
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') {
            depth += 1;
        }
        deepest = deepest.max(depth);
        rest = after;
    }
    deepest
}
