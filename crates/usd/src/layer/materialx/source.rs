//! The text of a document, and of those that it includes.

use foldhash::HashSet;
use primrow_scene::{Asset, decode_text};
use roxmltree::{Document, ParsingOptions};

use crate::error::printable;
use crate::file::{FileAsset, Location};
use crate::layer::{Include, Input};
use crate::{Error, limits};

/// MaterialX's own libraries have about fifty.
const MAX_INCLUDES: usize = 256;

pub struct Source {
    xml: String,
    location: Location,
    /// What leads from the first document's folder to this one's: nothing, or a path and a slash.
    pub folder: String,
}

/// The document comes first, and each file counts once.
pub struct Sources {
    pub all: Vec<Source>,
    pub includes: Vec<Include>,
    pub warnings: Vec<String>,
}

impl Sources {
    pub fn read(bytes: &[u8], input: &Input) -> Result<Self, Error> {
        let first = Source::new(bytes, input.location.clone(), String::new());
        let mut sources = Self { all: vec![first], includes: Vec::new(), warnings: Vec::new() };
        let mut seen = HashSet::from_iter([input.location.clone()]);
        let mut next = 0;
        while let Some(source) = sources.all.get(next) {
            next += 1;
            let from = source.location.clone();
            let outer = source.folder.clone();
            for name in source.included_names()? {
                let location = from.candidates(&name).swap_remove(0);
                if !seen.insert(location.clone()) {
                    continue;
                }
                if sources.includes.len() == MAX_INCLUDES {
                    let reason = format!("it includes more than {MAX_INCLUDES} files");
                    return Err(Error::Limit { file: input.name.clone(), reason });
                }
                sources.include(location, &name, &outer);
            }
        }
        Ok(sources)
    }

    /// `outer` is the folder of the document that calls it `name`.
    fn include(&mut self, location: Location, name: &str, outer: &str) {
        self.includes.push(Include::look(location.clone()));
        match FileAsset::new(location.clone()).read() {
            Ok(bytes) => {
                let folder = name.rfind('/').map_or("", |slash| &name[..=slash]);
                self.all.push(Source::new(&bytes, location, joined(outer, folder)));
            }
            Err(cause) => {
                let name = printable(name);
                self.warnings.push(format!("the included file {name} is left out: {cause}"));
            }
        }
    }
}

/// A path from a folder that is empty or ends in a slash.
pub fn joined(folder: &str, path: &str) -> String {
    let is_absolute = path.starts_with('/') || path.as_bytes().get(1) == Some(&b':');
    [if is_absolute { "" } else { folder }, path].concat()
}

impl Source {
    fn new(bytes: &[u8], location: Location, folder: String) -> Self {
        let mut xml = decode_text(bytes).into_owned();
        // MaterialX's own parser knows no namespaces, so its files may leave this one undeclared.
        if xml.contains("<xi:") && !xml.contains("xmlns:xi") {
            xml =
                xml.replace("<materialx", "<materialx xmlns:xi='http://www.w3.org/2001/XInclude'");
        }
        Self { xml, location, folder }
    }

    pub fn parse(&self) -> Result<Document<'_>, Error> {
        let mistake = |line: u32, column: u32, message: &str| Error::Syntax {
            file: self.location.name(),
            line: line as usize,
            column: column as usize,
            message: printable(message),
        };
        if nesting(&self.xml) > limits::NESTING {
            let reason = format!("its elements are nested more than {} deep", limits::NESTING);
            return Err(Error::Limit { file: self.location.name(), reason });
        }
        let document = Document::parse_with_options(&self.xml, ParsingOptions::default())
            .map_err(|error| mistake(error.pos().row, error.pos().col, &error.to_string()))?;
        if !document.root_element().has_tag_name("materialx") {
            return Err(mistake(1, 1, "a MaterialX document starts with <materialx>"));
        }
        Ok(document)
    }

    fn included_names(&self) -> Result<Vec<String>, Error> {
        if !self.xml.contains("include") {
            return Ok(Vec::new());
        }
        let document = self.parse()?;
        let includes =
            document.root_element().children().filter(|it| it.tag_name().name() == "include");
        Ok(includes.filter_map(|it| Some(it.attribute("href")?.replace('\\', "/"))).collect())
    }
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
