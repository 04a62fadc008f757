//! A file's JSON and its buffers. No index in it is trusted.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json::root::Get;
use gltf::json::{Index, Root, buffer};
use percent_encoding::percent_decode_str;
use primrow_scene::{Asset, decode_text};

use crate::file::FileAsset;
use crate::layer::Input;
use crate::layer::import::budget::{Budget, Exhausted};

/// The extensions that are read.
const EXTENSIONS: [&str; 7] = [
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Syntax(#[from] gltf::Error),
    #[error("its length at byte 8 is less than that of its header")]
    Length,
    #[error("it requires the extension {0:.80}, which primrow lacks; export it without")]
    Extension(String),
    /// A kind of part, its index, and what is wrong with it.
    #[error("{0} {1} {2}")]
    Part(&'static str, usize, &'static str),
    #[error("its buffer {0:.200} can't be read: {1}")]
    Buffer(String, io::Error),
    #[error(transparent)]
    Exhausted(#[from] Exhausted),
}

pub type Result<T> = std::result::Result<T, Fault>;

/// Where a URI leads.
pub enum Resource {
    Embedded(Vec<u8>),
    /// A path from the file's own folder.
    File(String),
}

impl Resource {
    /// None if its Base64 is damaged.
    pub fn at(uri: &str) -> Option<Self> {
        let Some(data) = uri.strip_prefix("data:") else {
            let path = decode_text(&Vec::from_iter(percent_decode_str(uri))).into_owned();
            return Some(Self::File(if path.starts_with('/') {
                path
            } else {
                format!("./{path}")
            }));
        };
        let (_, text) = data.split_once(";base64,")?;
        STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok().map(Self::Embedded)
    }
}

pub struct Document<'a> {
    pub input: &'a Input,
    pub root: Root,
    pub budget: Budget,
    buffers: Vec<Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn read(bytes: &[u8], input: &'a Input) -> Result<Self> {
        let gltf = match bytes.strip_prefix(b"glTF") {
            // The crate subtracts the header's size from this length without looking.
            Some([_, _, _, _, 0..12, 0, 0, 0, ..]) => return Err(Fault::Length),
            Some(_) => gltf::Gltf::from_slice_without_validation(bytes)?,
            None => {
                let root = Root::from_str(&decode_text(bytes)).map_err(gltf::Error::from)?;
                gltf::Gltf {
                    document: gltf::Document::from_json_without_validation(root),
                    blob: None,
                }
            }
        };
        let root = gltf.document.into_json();
        if let Some(name) =
            root.extensions_required.iter().find(|it| !EXTENSIONS.contains(&it.as_str()))
        {
            return Err(Fault::Extension(name.clone()));
        }

        let budget = Budget::new();
        budget.earn(bytes.len());
        let mut chunk = gltf.blob;
        let mut files = foldhash::HashSet::default();
        let mut buffers = Vec::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            let bytes = match buffer.uri.as_deref().map(Resource::at) {
                None => chunk.take().unwrap_or_default(),
                Some(None) => return Err(Fault::Part("buffer", index, "is not valid Base64")),
                Some(Some(Resource::Embedded(bytes))) => bytes,
                Some(Some(Resource::File(path))) => {
                    let location = input.location.candidates(&path).swap_remove(0);
                    let is_new = files.insert(location.clone());
                    let bytes =
                        FileAsset::new(location).read().map_err(|it| Fault::Buffer(path, it))?;
                    budget.earn(if is_new { bytes.len() } else { 0 });
                    // A file that is named again costs all that it earned.
                    budget.spend(bytes.len(), if is_new { 1 } else { 256 })?;
                    bytes
                }
            };
            buffers.push(bytes);
        }
        Ok(Self { input, root, budget, buffers })
    }

    /// The extensions that the file uses, and that are not read.
    pub fn unread_extensions(&self) -> impl Iterator<Item = &String> {
        self.root.extensions_used.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()))
    }

    /// `kind` is what a message calls it.
    pub fn get<T>(&self, kind: &'static str, index: Index<T>) -> Result<&T>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or(Fault::Part(kind, index.value(), "is used, but does not exist"))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub fn view(&self, index: Index<buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = self.get("buffer view", index)?;
        let bytes = || {
            let start = usize::try_from(view.byte_offset.unwrap_or_default().0).ok()?;
            let buffer = self.buffers.get(view.buffer.value())?;
            buffer.get(start..)?.get(..usize::try_from(view.byte_length.0).ok()?)
        };
        let bytes =
            bytes().ok_or(Fault::Part("buffer view", index.value(), "ends past its buffer"))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0)))
    }
}
