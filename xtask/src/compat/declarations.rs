//! The files that hosts include still declare what the release's did.

use std::collections::BTreeSet;
use std::{fs, io};

const FOLDERS: [&str; 2] = ["shaders/include", "crates/capi/include"];

pub fn check(release: &str) -> io::Result<()> {
    let mut faults = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(format!("{release}/{folder}"))? {
            let entry = entry?;
            let file = format!("{folder}/{}", entry.file_name().to_string_lossy());
            // A file that is gone declares nothing.
            let current = fs::read_to_string(&file).unwrap_or_default();
            let lost = lost(&fs::read_to_string(entry.path())?, &current);
            faults.extend(lost.iter().map(|it| format!("{file} no longer has `{it}`")));
        }
    }
    faults.extend(lost_from_library(release)?);
    if !faults.is_empty() {
        return Err(io::Error::other(faults.join("\n")));
    }
    eprintln!("{} and the shaders still declare what they did.", FOLDERS.join(", "));
    Ok(())
}

/// A user's WGSL may `#include` any of primrow's own, and gets what those include too.
fn lost_from_library(release: &str) -> io::Result<Vec<String>> {
    let mut faults = Vec::new();
    for folder in fs::read_dir(format!("{release}/shaders/wgsl"))? {
        let folder = folder?;
        for file in fs::read_dir(folder.path())? {
            let name = format!("{}/{}", folder.file_name().display(), file?.file_name().display());
            let [before, after] =
                [release, "."].map(|root| expanded(root, &name, &mut BTreeSet::new()));
            // Only the attributes of an entry point's result may change, which no caller sees.
            let lost = lost(&before.replace("@invariant", ""), &after.replace("@invariant", ""));
            faults.extend(lost.iter().map(|it| format!("{name} no longer has `{it}`")));
        }
    }
    Ok(faults)
}

/// A file, and after it those that it includes and that aren't `seen`.
fn expanded(root: &str, name: &str, seen: &mut BTreeSet<String>) -> String {
    if !seen.insert(name.to_owned()) {
        return String::new();
    }
    let read = |folder| fs::read_to_string(format!("{root}/shaders/{folder}/{name}"));
    let text = read("wgsl").or_else(|_| read("deprecated")).unwrap_or_default();
    let includes = text.lines().filter_map(|line| line.strip_prefix("#include "));
    let included: String = includes.map(|it| expanded(root, it.trim_matches('"'), seen)).collect();
    text + &included
}

fn lost(before: &str, after: &str) -> Vec<String> {
    declarations(before).difference(&declarations(after)).cloned().collect()
}

/// What a text in C, GLSL or WGSL declares, with no regard to comments, spacing or order.
fn declarations(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut code = String::new();
    for line in text.lines().map(|line| line.split("//").next().unwrap_or_default()) {
        if line.starts_with("#define") {
            found.insert(words(line));
        } else if !line.starts_with('#') && !line.starts_with("extern \"C\"") {
            code.extend([line, "\n"]);
        }
    }

    let mut rest = code.as_str();
    while let Some(end) = rest.find([';', '{']) {
        let head = words(&rest[..end]);
        let length = if rest[end..].starts_with('{') { block_length(&rest[end..]) } else { 1 };
        found.extend(parts(&head, &rest[end..end + length]));
        found.insert(head);
        rest = &rest[end + length..];
    }
    found
}

/// What programs rely on in the block that follows `head`.
fn parts(head: &str, block: &str) -> Vec<String> {
    let inside = block.trim_matches(['{', '}']);
    let members = inside.split([';', ',']).map(words).filter(|member| !member.is_empty());
    let within = |member: String| format!("{head} {{ {member} }}");
    if head.starts_with("typedef struct") || head.starts_with("layout") {
        // Programs allocate C's structs and bind GLSL's blocks, so not even a new member is safe.
        vec![within(words(inside))]
    } else if head.starts_with("typedef enum") || head.starts_with("struct") {
        members.map(within).collect()
    } else {
        // A body may change, but for where it loads a field: compiled shaders hold that offset.
        members.filter(|statement| statement.starts_with("row .")).map(within).collect()
    }
}

/// The length of the block that starts `code`, with both of its braces.
fn block_length(code: &str) -> usize {
    let mut depth = 0;
    let end = code.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    end.map_or(code.len(), |end| end + 1)
}

/// The names, numbers and signs of `code`, with one space between each two.
fn words(code: &str) -> String {
    let spaced = |c: char| match c.is_alphanumeric() || c == '_' {
        true => c.to_string(),
        false => format!(" {c} "),
    };
    code.chars().map(spaced).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::lost;

    const WGSL: &str = include_str!("../../../shaders/include/primrow.wgsl");
    const GLSL: &str = include_str!("../../../shaders/include/primrow.glsl");
    const C: &str = include_str!("../../../crates/capi/include/primrow.h");

    fn breaks(text: &str, from: &str, to: &str) -> bool {
        assert!(text.contains(from), "{from}");
        !lost(text, &text.replacen(from, to, 1)).is_empty()
    }

    #[test]
    fn a_changed_name_type_value_or_offset_is_found() {
        for (text, from, to) in [
            (WGSL, "fn primrow_shape_wrap", "fn primrow_wrap"),
            (WGSL, "(flags: u32) -> bool", "(flags: u32) -> u32"),
            (WGSL, "opacity: f32", "opacity: u32"),
            (WGSL, "PRIMROW_PINNED = 2u", "PRIMROW_PINNED = 3u"),
            (WGSL, "@binding(3)", "@binding(30)"),
            (GLSL, "address + 17u", "address + 18u"),
            (GLSL, "primrow_page_3[]", "page_3[]"),
            (GLSL, "#define PRIMROW_SET 0", "#define PRIMROW_SET 1"),
            (C, "PRIMROW_STATUS_PANIC = 7", "PRIMROW_STATUS_PANIC = 8"),
            (C, "} PrimrowValue;", "int more; } PrimrowValue;"),
            (C, "*scene, double time", "*scene, float time"),
        ] {
            assert!(breaks(text, from, to), "{to}");
        }
    }

    #[test]
    fn additions_comments_and_bodies_are_free() {
        for (text, from, to) in [
            (WGSL, "opacity: f32,", "opacity :f32, // From 0 to 1.\n more: u32,"),
            (WGSL, "const PRIMROW_MESH", "fn more() {}\nconst PRIMROW_MESH"),
            (GLSL, "return flags & 3u;", "return 3u & flags;"),
            (C, "} PrimrowStatus;", "PRIMROW_STATUS_MORE = 99, } PrimrowStatus;"),
        ] {
            assert!(!breaks(text, from, to), "{to}");
        }
    }
}
