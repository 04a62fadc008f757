//! Compiles every shader under `wgsl/`, and writes the Rust that declares them.
//!
//! `deprecated/` holds released files that primrow no longer uses. They keep their names, as if they
//! lay in `wgsl/`.

#[path = "src/compile/mod.rs"]
mod compile;
#[path = "src/shader.rs"]
mod shader;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use compile::Source;
use compile::record::Record;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    println!("cargo::rerun-if-changed=wgsl");
    println!("cargo::rerun-if-changed=deprecated");
    if let Err(error) = build() {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

fn build() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("wgsl");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = BTreeMap::new();
    let deprecated = root.with_file_name("deprecated");
    read_files(&root, "", &mut files)?;
    read_files(&deprecated, "", &mut files)?;

    let mut sources = String::new();
    let mut layouts = String::new();
    let mut records = String::new();
    let mut constants = String::new();
    let mut modules = BTreeMap::<&str, String>::new();
    for (name, text) in &files {
        let source = Source::assemble(name, text, &|path| files.get(path).map(String::as_str))?;
        let (path, attribute) = match deprecated.join(name) {
            path if path.exists() => (path, "#[deprecated = \"primrow no longer uses it\"]"),
            _ => (root.join(name), ""),
        };
        sources += &format!("({name:?}, include_str!({path:?})),\n");
        layouts += &declare_layouts(&source);
        records += &record_rules(&source);
        constants += &constant_rules(name, text);

        // The files of `material/` lack the part that is generated for each network.
        let has_entry = ["@compute", "@vertex", "@fragment"].iter().any(|it| text.contains(it));
        if has_entry && !name.starts_with("material/") {
            let (folder, file) = name.split_once('/').ok_or(format!("{name} needs a folder"))?;
            let item = file.trim_end_matches(".wgsl").replace(['/', '-'], "_").to_uppercase();
            let value = compile_cached(&source, &out.join(name))?;
            *modules.entry(folder).or_default() +=
                &format!("/// `{name}`\n{attribute} pub static {item}: crate::Shader = {value};\n");
        }
    }

    let mut code = format!(
        "static SOURCES: &[(&str, &str)] = &[{sources}];
        /// The layout of every `#record`.
        pub static LAYOUTS: &[Layout] = &[{layouts}];

        /// Declares the Rust struct of a `#record`: `record!(pub struct Scene, \"render/globals.wgsl\")`.
        /// The caller depends on `bytemuck`, and on `glam` if the record has vectors.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! record {{ {records} }}

        /// The value of a WGSL `const` that is a `u32` literal: `constant!(SHADOWS, \"render/globals.wgsl\")`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! constant {{ {constants} }}\n"
    );
    for (folder, items) in modules {
        code += &format!(
            "/// The shaders of `wgsl/{folder}`.
            pub mod {folder} {{ use std::borrow::Cow::Borrowed;\n{items} }}\n"
        );
    }
    Ok(fs::write(out.join("shaders.rs"), code)?)
}

fn read_files(folder: &Path, prefix: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            read_files(&entry.path(), &format!("{name}/"), files)?;
        } else if name.ends_with(".wgsl") {
            files.insert(name, fs::read_to_string(entry.path())?);
        }
    }
    Ok(())
}

fn declare_layouts(source: &Source) -> String {
    let mut code = String::new();
    for record in source.records.iter().filter(|record| record.file == source.name()) {
        let fields: Vec<_> = record.fields().map(|(name, word)| (name, word * 4)).collect();
        let file = &record.file;
        let name = &record.name;
        let size = record.words() * 4;
        code += &format!(
            "Layout {{ file: {file:?}, name: {name:?}, size: {size}, fields: &{fields:?} }},\n"
        );
    }
    code
}

/// A rule of `record!` for each record that the file itself declares.
fn record_rules(source: &Source) -> String {
    let rule = |record: &Record| {
        let Record { file, name, .. } = record;
        let fields = record.rust_fields("$visibility");
        format!(
            "($(#[$attribute:meta])* $visibility:vis struct {name}, {file:?}) => {{
                $(#[$attribute])*
                #[repr(C)]
                #[derive(Clone, Copy, Debug, PartialEq, ::bytemuck::Pod, ::bytemuck::Zeroable)]
                $visibility struct {name} {{ {fields} }}

                impl Default for {name} {{
                    fn default() -> Self {{ ::bytemuck::Zeroable::zeroed() }}
                }}
            }};\n"
        )
    };
    source.records.iter().filter(|record| record.file == source.name()).map(rule).collect()
}

/// A rule of `constant!` for each line such as `const STEPS = 4u;`.
fn constant_rules(file: &str, text: &str) -> String {
    let rule = |line: &str| {
        let (name, value) = line.strip_prefix("const ")?.strip_suffix("u;")?.split_once(" = ")?;
        let value: u32 = value.parse().ok()?;
        Some(format!("({name}, {file:?}) => {{ {value}_u32 }};\n"))
    };
    text.lines().filter_map(rule).collect()
}

/// The Rust expression for a shader, compiled only if it or this script has changed.
fn compile_cached(source: &Source, folder: &Path) -> Result<String> {
    let script_built = env::current_exe()?.metadata()?.modified()?;
    let stamp = format!("/* {} {script_built:?} */", source.hash());
    let cache = folder.join("shader.rs");
    if let Some(code) = fs::read_to_string(&cache).ok().filter(|code| code.starts_with(&stamp)) {
        return Ok(code);
    }

    let shader = source.compile()?;
    fs::create_dir_all(folder)?;

    let mut entries = String::new();
    for entry in shader.entries.iter() {
        let shader::Entry { name, stage, workgroup_size, .. } = entry;
        let mut variants = String::new();
        for (pages, code) in shader::PAGE_VARIANTS.iter().zip(&entry.variants) {
            let path = folder.join(format!("{name}.{pages}.spv"));
            fs::write(&path, code)?;
            variants += &format!("Borrowed(include_bytes!({path:?})),");
        }
        entries += &format!(
            "crate::Entry {{ name: Borrowed({name:?}), stage: crate::Stage::{stage:?},
                workgroup_size: {workgroup_size}, variants: [{variants}] }},"
        );
    }

    let bindings: String =
        shader.bindings.iter().map(|binding| format!("crate::Binding::{binding:?},")).collect();
    let code = format!(
        "{stamp} crate::Shader {{ name: Borrowed({:?}), hash: {},
            bindings: Borrowed(&[{bindings}]), entries: Borrowed(&[{entries}]) }}",
        shader.name, shader.hash
    );
    fs::write(cache, &code)?;
    Ok(code)
}
