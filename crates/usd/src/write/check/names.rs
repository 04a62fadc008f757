//! The names and paths that Pixar's USD takes.

use crate::names::is_identifier;

/// The words of the text format that can name no type.
const KEYWORDS: &str = "add append class config connect custom customData def default delete \
    dictionary displayUnit doc inherits kind nameChildren None offset over payload permission \
    prefixSubstitutions prepend properties references relocates rel reorder rootPrims scale \
    specializes spline subLayers suffixSubstitutions symmetryArguments symmetryFunction \
    timeSamples uniform variants variantSet variantSets varying";

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// Whether it can name the type of a prim or of a value, known or not.
pub fn is_type(name: &str) -> bool {
    is_identifier(name) && !is_keyword(name)
}

/// Whether it can name a variant or a set of them. An empty name selects none.
pub fn is_variant(name: &str) -> bool {
    let is_allowed = |it: char| unicode_ident::is_xid_continue(it) || it == '-' || it == '|';
    name.strip_prefix('.').unwrap_or(name).chars().all(is_allowed)
}

/// Whether it is the path of a prim other than the root, as seen from one that lies at `depth`.
pub fn is_prim_path(path: &str, depth: usize) -> bool {
    if let Some(names) = path.strip_prefix('/') {
        return names.split('/').all(is_identifier);
    }
    let ups = path.split('/').take_while(|&name| name == "..").count();
    let mut names = path.split('/').skip(ups).peekable();
    let stays_inside = if names.peek().is_some() { ups <= depth } else { ups < depth };
    stays_inside && names.all(is_identifier)
}

/// The same for the path of a prim or of a property.
pub fn is_path(path: &str, depth: usize) -> bool {
    let is_property = |name: &str| name.split(':').all(is_identifier);
    // An attribute of a relationship's target, as early USD had them.
    if let Some((relationship, rest)) = path.split_once('[') {
        let is_attribute = |(target, name)| is_prim_path(target, depth) && is_property(name);
        return is_path(relationship, depth) && rest.split_once("].").is_some_and(is_attribute);
    }
    match path.rsplit_once('.').filter(|(_, name)| is_property(name)) {
        Some(("", _)) => true,
        Some((prim, _)) if prim.ends_with("../") => is_prim_path(&prim[..prim.len() - 1], depth),
        Some((prim, _)) => is_prim_path(prim, depth),
        None => is_prim_path(path, depth),
    }
}
