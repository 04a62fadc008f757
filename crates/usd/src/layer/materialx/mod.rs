//! A MaterialX document as a layer, with the paths that USD's own plugin gives it.
//!
//! The document becomes the text of a layer, which is then read as any other. Each material lies at
//! `/MaterialX/Materials/NAME`, and holds all the nodes that it uses.

mod ball;
mod element;
mod literal;
mod looks;
mod source;
mod writer;

use self::source::Sources;
use self::writer::Writer;
use super::{Input, Layer, text};
use crate::Error;
use crate::hash::fingerprint;

pub fn is_document(name: &str) -> bool {
    name.trim_end_matches(']').to_lowercase().ends_with(".mtlx")
}

/// Also gives a checksum. The file that was opened gets a ball for each material, since it has nothing
/// else to show.
pub fn parse(bytes: &[u8], input: &Input) -> Result<(Layer, u64), Error> {
    let sources = Sources::read(bytes, input)?;
    let documents =
        sources.all.iter().map(|source| source.parse()).collect::<Result<Vec<_>, _>>()?;
    let roots =
        documents.iter().zip(&sources.all).map(|(it, source)| (it.root_element(), &*source.folder));

    let mut writer = Writer::new(roots.collect());
    let materials = writer.document();
    let materials = materials
        .map_err(|it| Error::Limit { file: input.name.clone(), reason: it.to_string() })?;
    let Writer { mut text, warnings, .. } = writer;
    if input.is_root {
        text += &ball::row_of(&materials);
    }

    let mut layer = text::parse(text.as_bytes(), &input.name)?;
    let warnings = sources.warnings.iter().chain(&warnings);
    layer.warnings.extend(warnings.map(|warning| format!("{}: {warning}", input.name)));
    layer.includes = sources.includes;
    let checksum = fingerprint((&text, &layer.warnings));
    Ok((layer, checksum))
}
