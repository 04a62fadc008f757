//! The USD plugin in `assets/schema` declares what the Rust schemas read.

use std::collections::BTreeSet;

const PLUGIN: &str = include_str!("../../assets/schema/plugInfo.json");
const CLASSES: &str = include_str!("../../assets/schema/generatedSchema.usda");
const SCHEMAS: [&str; 4] = [
    include_str!("../../crates/scene/src/schema/hair.rs"),
    include_str!("../../crates/scene/src/schema/sim.rs"),
    include_str!("../../crates/scene/src/schema/rig.rs"),
    include_str!("../../crates/scene/src/schema/weights.rs"),
];

/// A property's name and its type in Rust. Those of a map or a deformer lose their prefix.
type Property = (String, String);

fn quoted(line: &str) -> impl Iterator<Item = &str> {
    line.split('"').skip(1).step_by(2)
}

fn rust_lines() -> impl Iterator<Item = &'static str> {
    let lines = SCHEMAS.iter().flat_map(|schema| schema.lines()).map(str::trim);
    lines.filter(|line| line.starts_with(char::is_uppercase))
}

/// Reads `NAME: Type = "a" / "b";`.
fn rust_property(line: &str) -> Option<Property> {
    let kind = line.split_once(": ")?.1.split_once(" = ")?.0;
    let name = Vec::from_iter(quoted(line)).join(":");
    // Both widths of float read either, and a relationship may be read for one target.
    let kind = if kind == "Path" { "Array<Path>" } else { kind };
    (kind != "Container" && !name.starts_with("primvars:"))
        .then(|| (name, if kind == "f64" { "f32" } else { kind }.to_owned()))
}

/// Reads `uniform type a:b ...`.
fn usd_property(line: &str) -> Option<Property> {
    let mut words = line.split_whitespace().skip_while(|&word| word == "uniform");
    let kind = words.next()?;
    let name = words.next().filter(|name| name.contains(':'))?;
    let element = match kind.trim_end_matches("[]") {
        "rel" => "Array<Path>",
        "asset" => "Arc<dyn Asset>",
        "bool" => "bool",
        "token" => "Token",
        "int" if kind == "int" => "i64",
        "int" => "i32",
        "double" if kind == "double[]" => "f64",
        "float" | "double" => "f32",
        "float2" => "Vec2",
        "float3" | "vector3f" | "color3f" => "Vec3",
        "matrix4d" => "DMat4",
        _ => panic!("{name} has the type {kind}, which this test doesn't know"),
    };
    let kind = if kind.ends_with("[]") { format!("Array<{element}>") } else { element.to_owned() };
    Some((name.rsplit("__INSTANCE_NAME__:").next()?.to_owned(), kind))
}

#[track_caller]
fn assert_same<T: Ord + std::fmt::Debug>(rust: BTreeSet<T>, usd: BTreeSet<T>) {
    assert!(!rust.is_empty());
    let undeclared = Vec::from_iter(rust.difference(&usd));
    let unread = Vec::from_iter(usd.difference(&rust));
    assert!(rust == usd, "the plugin lacks {undeclared:?}, and has {unread:?} too many");
}

#[test]
fn properties_have_the_same_names_and_types() {
    let rust = rust_lines().filter_map(rust_property);
    assert_same(rust.collect(), CLASSES.lines().filter_map(usd_property).collect());
}

#[test]
fn the_same_tokens_are_allowed() {
    let rust = rust_lines().filter(|line| !line.contains(':')).flat_map(quoted);
    let usd = CLASSES.lines().filter(|line| line.contains("allowedTokens")).flat_map(quoted);
    assert_same(rust.collect(), usd.collect());
}

#[test]
fn every_class_is_registered() {
    let names = |text: &'static str, start, place| {
        let lines = text.lines().filter(|line| line.trim().starts_with(start));
        lines.filter_map(|line| quoted(line).nth(place)).collect()
    };
    assert_same::<&str>(names(CLASSES, "class ", 0), names(PLUGIN, "\"schemaIdentifier\"", 1));
}
