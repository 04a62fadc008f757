//! Passes over one entry of metadata.

use super::names;
use super::value::{self, Result};
use crate::layer::{Kind, Scanner};
use crate::names::is_identifier;

/// What the metadata is of.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Layer,
    Prim,
    Property,
}

/// The types of the plain keys that USD and its own schemas register.
const TYPED: [(&str, &str); 9] = [
    ("bool", "active hasOwnedSubLayers hidden instanceable"),
    ("int", "elementSize framePrecision unauthoredValuesIndex"),
    ("int64", "arraySizeConstraint"),
    (
        "double",
        "endFrame endTimeCode kilogramsPerUnit metersPerUnit startFrame startTimeCode \
         timeCodesPerSecond weight",
    ),
    (
        "string",
        "colorManagementSystem colorSpace connectability constraintTargetIdentifier defaultPrim \
         displayGroup displayName doc documentation interpolation owner prefix \
         renderSettingsPrimPath renderType sessionOwner suffix symmetricPeer typeName upAxis",
    ),
    ("string[]", "allowedTokens displayGroupOrder"),
    ("asset", "colorConfiguration"),
    ("asset[]", "payloadAssetDependencies"),
    (
        "dictionary",
        "assetInfo clips customData customLayerData expressionVariables fallbackPrimTypes limits \
         sdrMetadata symmetryArguments uiHints",
    ),
];

/// The fields that have statements of their own, and are no metadata.
const FIELDS: &str = "comment connectionPaths inheritPaths primChildren primOrder propertyOrder \
    specifier subLayerOffsets targetPaths variability variantSelection variantSetNames";

/// The keywords that are keys too, and whose values are left to the caller's care.
const SPECIAL: &str = "displayUnit permission prefixSubstitutions relocates suffixSubstitutions \
    symmetryFunction";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// `depth` is that of the prim at hand.
pub fn entry(scanner: &mut Scanner<'_>, owner: Owner, depth: usize) -> Result {
    let mut key = scanner.expect(Kind::Word, "a key")?;
    let is_edit = is_among("add append delete prepend reorder", key.text);
    if is_edit {
        key = scanner.expect(Kind::Word, "a key")?;
    }
    scanner.mark(b'=')?;

    let items = match (key.text, owner) {
        ("references" | "payload", Owner::Prim) => value::list(scanner, reference)?,
        ("inherits" | "specializes", Owner::Prim) => value::list(scanner, |scanner| {
            value::path(scanner, "the path of a prim", |it| names::is_prim_path(it, depth))
        })?,
        ("variantSets", Owner::Prim) => value::list(scanner, variant)?,
        ("apiSchemas" | "clipSets", _) => listed(scanner, "token[]")?,
        ("inactiveIds", _) => listed(scanner, "int64[]")?,
        (name, _) => {
            let typed = TYPED.iter().find(|(_, keys)| is_among(keys, name)).map(|it| it.0);
            let is_reserved = names::is_keyword(name) || is_among(FIELDS, name);
            return match (name, owner, typed) {
                _ if is_edit && (is_reserved || typed.is_some()) => {
                    Err(key.is_not("the key of a list"))
                }
                ("kind", Owner::Prim, _) => value::text(scanner).map(drop),
                ("variants", Owner::Prim, _) => selections(scanner),
                ("subLayers", Owner::Layer, _) => sublayers(scanner),
                ("framesPerSecond", ..) => rate(scanner),
                (.., Some("dictionary")) => value::dictionary(scanner, 0),
                (.., Some(type_name)) => value::typed(scanner, type_name),
                _ if is_among(SPECIAL, name) || (is_identifier(name) && !is_reserved) => {
                    scanner.skip_value()
                }
                _ => Err(key.is_not("a key that metadata can have there")),
            };
        }
    };
    match is_edit && items == 0 {
        true => Err(key.mistake("a list that is edited needs an item")),
        false => Ok(()),
    }
}

/// A list that must have its brackets. Returns 1 if it has any item.
fn listed(scanner: &mut Scanner<'_>, type_name: &str) -> Result<usize> {
    let is_empty = ["[]", "None"].contains(&scanner.text[scanner.place..].trim());
    value::typed(scanner, type_name).map(|()| usize::from(!is_empty))
}

fn rate(scanner: &mut Scanner<'_>) -> Result {
    let rate = scanner.next()?;
    match rate.text.parse::<f64>() {
        Ok(number) if number > 0.0 => Ok(()),
        _ => Err(rate.is_not("a number above 0")),
    }
}

fn variant(scanner: &mut Scanner<'_>) -> Result {
    let name = value::text(scanner)?;
    if names::is_variant(name.content()) { Ok(()) } else { Err(name.is_not("a variant's name")) }
}

fn selections(scanner: &mut Scanner<'_>) -> Result {
    scanner.mark(b'{')?;
    while scanner.has_entry(b'}') {
        scanner.dictionary_key()?;
        variant(scanner)?;
    }
    Ok(())
}

fn sublayers(scanner: &mut Scanner<'_>) -> Result {
    scanner.mark(b'[')?;
    while scanner.has_item(b']') {
        scanner.expect(Kind::Asset, "an asset")?;
        layer_offset(scanner)?;
    }
    Ok(())
}

fn reference(scanner: &mut Scanner<'_>) -> Result {
    if !scanner.sees(b'<') {
        let asset = scanner.expect(Kind::Asset, "an asset or a path")?;
        if asset.content().is_empty() {
            return Err(asset.is_not("the name of a file"));
        }
    }
    if scanner.sees(b'<') {
        let is_valid =
            |it: &str| it.is_empty() || (it.starts_with('/') && names::is_prim_path(it, 0));
        value::path(scanner, "the absolute path of a prim", is_valid)?;
    }
    layer_offset(scanner)
}

fn layer_offset(scanner: &mut Scanner<'_>) -> Result {
    if scanner.sees(b'(') { scanner.skip_value() } else { Ok(()) }
}
