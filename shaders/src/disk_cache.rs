//! Compiled shaders, kept in files. The cache only saves time, so none of its faults is an error.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::compile::Source;
use crate::{Binding, CompileError, Entry, Shader, Stage};

/// All that decides the code, apart from the source and naga's own version.
const COMPILER: [&str; 7] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("compile/prelude.rs"),
    include_str!("compile/prelude.wgsl"),
    include_str!("compile/record.rs"),
    include_str!("compile/sample_mask.rs"),
    include_str!("compile/spirv.rs"),
    include_str!("disk_cache.rs"),
];

/// Past this many bytes, the oldest files are removed. A shader takes a few megabytes.
const CAPACITY: u64 = 512 << 20;

const EXTENSION: &str = "primrow-shader";
const STAGES: [Stage; 3] = [Stage::Compute, Stage::Vertex, Stage::Fragment];
const BINDINGS: [Binding; 2] = [Binding::Texture, Binding::Sampler];

pub(crate) fn get_or_compile(folder: &Path, source: &Source) -> Result<Shader, CompileError> {
    let mut key = Xxh3::new();
    for text in COMPILER.into_iter().chain([source.entry_prefix, &source.text]) {
        key.update(text.as_bytes());
    }
    let file = folder.join(format!("{:032x}.{EXTENSION}", key.digest128()));
    if let Some(shader) = fs::read(&file).ok().and_then(|bytes| decode(&bytes, source)) {
        return Ok(shader);
    }
    let shader = source.compile()?;
    _ = write(folder, &file, &encode(&shader)).and_then(|()| trim(folder, CAPACITY));
    Ok(shader)
}

/// Another process may be reading it, so the file appears whole.
fn write(folder: &Path, file: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(bytes)?;
    temporary.persist(file)?;
    Ok(())
}

fn trim(folder: &Path, capacity: u64) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            let metadata = path.metadata()?;
            files.push((metadata.modified()?, metadata.len(), path));
        }
    }
    files.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in files.into_iter().rev() {
        kept += size;
        if kept > capacity {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Fields, each after its length, and then a checksum: a driver may crash on damaged code.
fn encode(shader: &Shader) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut field = |content: &[u8]| {
        bytes.extend((content.len() as u32).to_le_bytes());
        bytes.extend_from_slice(content);
    };
    field(&shader.bindings.iter().map(|&binding| binding as u8).collect::<Vec<_>>());
    for entry in shader.entries.iter() {
        field(entry.name.as_bytes());
        field(&[entry.stage as u8]);
        field(&entry.workgroup_size.to_le_bytes());
        entry.variants.iter().for_each(|code| field(code));
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn decode(bytes: &[u8], source: &Source) -> Option<Shader> {
    let (mut rest, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(rest) != u64::from_le_bytes(*checksum) {
        return None;
    }
    let mut field = || {
        let (length, content) = rest.split_first_chunk()?;
        let (field, after) = content.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after;
        Some(field)
    };
    let bindings = field()?.iter().map(|&index| BINDINGS.get(usize::from(index)).copied());
    let bindings = bindings.collect::<Option<_>>()?;

    let mut entries = Vec::new();
    while let Some(name) = field() {
        let mut entry = Entry {
            name: str::from_utf8(name).ok()?.to_owned().into(),
            stage: *STAGES.get(usize::from(*field()?.first()?))?,
            workgroup_size: u32::from_le_bytes(field()?.try_into().ok()?),
            variants: Default::default(),
        };
        for code in &mut entry.variants {
            *code = Cow::Owned(field()?.to_vec());
        }
        entries.push(entry);
    }
    let name = source.name().to_owned().into();
    Some(Shader { name, hash: source.hash(), bindings, entries: entries.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "@group(1) @binding(0) var wrap: sampler;
        @compute @workgroup_size(64) fn main() { store_u32(4u, 1u); }";

    fn compile(folder: &Path, text: &str) -> String {
        format!("{:?}", crate::compile_cached("a.wgsl", text, "", Some(folder)).unwrap())
    }

    #[test]
    fn a_shader_is_read_back_unless_its_file_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let compiled = compile(folder.path(), KERNEL);
        let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        assert_eq!(compile(folder.path(), KERNEL), compiled);

        // What the file says comes back, so nothing was compiled.
        let other = crate::compile("a.wgsl", &KERNEL.replace("main", "other")).unwrap();
        let mut bytes = encode(&other);
        fs::write(&file, &bytes).unwrap();
        assert!(compile(folder.path(), KERNEL).contains("other"));

        bytes[100] ^= 1;
        fs::write(&file, &bytes).unwrap();
        assert_eq!(compile(folder.path(), KERNEL), compiled);
    }

    #[test]
    fn trimming_removes_shaders_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        compile(folder.path(), KERNEL);
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        trim(folder.path(), 0).unwrap();
        let left = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(left.collect::<Vec<_>>(), ["notes.txt"]);
    }
}
