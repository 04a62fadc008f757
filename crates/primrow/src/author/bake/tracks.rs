//! Attributes over time. Frames come for all prims at once, and a layer lists them prim by prim, so
//! they wait in a temporary file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use primrow_usd::write::{LayerWriter, Literal, Metadata};

use crate::author::layer::Attribute;
use crate::author::output::is_binary_layer;

/// One frame of a bake.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Its position in the range, from 0.
    pub index: u32,
    pub time: f64,
}

/// What one file says of a bake's attributes.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// That of a layer with no clips.
    All,
    /// That of a layer with clips.
    AllButSamples,
    /// That of a clip.
    Samples,
    /// That of a manifest.
    Names,
}

/// A temporary file that holds values as the layer will have them.
pub struct Spool {
    file: File,
    is_binary: bool,
}

/// Where a value lies in the spool.
#[derive(Clone, PartialEq)]
struct Entry {
    bytes: Range<u64>,
    is_packed: bool,
}

/// The attributes of one prim, by name.
#[derive(Default)]
pub struct Tracks(BTreeMap<String, Track>);

struct Track {
    latest: Attribute,
    /// By the index of their frames.
    samples: BTreeMap<u32, Sample>,
}

struct Sample {
    time: f64,
    /// A sample that repeats the one before it shares its entry.
    entry: Entry,
}

/// A value that was read back. Only a binary layer is given packed ones, and it never spells them.
enum Spooled {
    Text(String),
    Packed(Vec<u8>),
}

impl Literal for Spooled {
    fn spell(&self, text: &mut String) {
        if let Self::Text(own) = self {
            text.push_str(own);
        }
    }

    fn packed(&self) -> Option<&[u8]> {
        match self {
            Self::Text(_) => None,
            Self::Packed(bytes) => Some(bytes),
        }
    }
}

impl Spool {
    /// The output's own disk has room for it, if any has.
    pub fn beside(output: &Path) -> io::Result<Self> {
        let folder = output.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(Path::new("."));
        Ok(Self { file: tempfile::tempfile_in(folder)?, is_binary: is_binary_layer(output) })
    }

    fn push(&mut self, value: &impl Literal) -> io::Result<Entry> {
        let mut text = String::new();
        let packed = value.packed().filter(|_| self.is_binary);
        let bytes = packed.unwrap_or_else(|| {
            value.spell(&mut text);
            text.as_bytes()
        });
        let start = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(bytes)?;
        Ok(Entry { bytes: start..start + bytes.len() as u64, is_packed: packed.is_some() })
    }

    fn read(&self, entry: &Entry) -> io::Result<Spooled> {
        let Range { start, end } = entry.bytes;
        let mut bytes = vec![0; (end - start) as usize];
        (&self.file).seek(SeekFrom::Start(start))?;
        (&self.file).read_exact(&mut bytes)?;
        match entry.is_packed {
            true => Ok(Spooled::Packed(bytes)),
            false => String::from_utf8(bytes).map(Spooled::Text).map_err(io::Error::other),
        }
    }
}

impl Tracks {
    pub fn add(&mut self, new: Attribute, frame: Frame, spool: &mut Spool) -> io::Result<()> {
        let mut samples = BTreeMap::new();
        let mut repeated = None;
        if let Some(track) = self.0.remove(&new.name) {
            samples = track.samples;
            if track.latest == new {
                repeated = samples.values().next_back().map(|sample| sample.entry.clone());
            }
        }
        let entry = repeated.map_or_else(|| spool.push(&new), Ok)?;
        samples.insert(frame.index, Sample { time: frame.time, entry });
        self.0.insert(new.name.clone(), Track { latest: new, samples });
        Ok(())
    }

    /// Whether any attribute has no sample at this frame.
    pub fn lacks(&self, frame: Frame) -> bool {
        self.0.values().any(|track| !track.samples.contains_key(&frame.index))
    }

    /// Gives an attribute a sample, if it has others and none at this frame.
    pub fn add_missing(
        &mut self,
        new: Attribute,
        frame: Frame,
        spool: &mut Spool,
    ) -> io::Result<()> {
        if let Some(track) = self.0.get_mut(&new.name)
            && !track.samples.contains_key(&frame.index)
        {
            track
                .samples
                .insert(frame.index, Sample { time: frame.time, entry: spool.push(&new)? });
        }
        Ok(())
    }

    /// Whether these have every attribute that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        other.0.keys().all(|name| self.0.contains_key(name))
    }

    /// Writes an attribute that never changes as one value, or in a clip as one sample.
    pub fn write(
        &self,
        writer: &mut LayerWriter,
        content: Content,
        spool: &Spool,
    ) -> io::Result<()> {
        for Track { latest, samples } in self.0.values() {
            let mut samples: Vec<_> = samples.values().collect();
            // A range may run backward.
            samples.sort_by(|a, b| a.time.total_cmp(&b.time));
            let is_constant = samples.iter().all(|sample| sample.entry == samples[0].entry);
            let Attribute { kind, name, .. } = latest;
            let is_default =
                if content == Content::All { is_constant } else { kind.starts_with("uniform") };
            match content {
                Content::All | Content::AllButSamples if is_default => latest.write(writer),
                Content::All | Content::AllButSamples => {
                    writer.declare(kind, name, &latest.metadata())
                }
                Content::Names if !is_default => writer.declare(kind, name, Metadata::NONE),
                Content::Names | Content::Samples => {}
            }
            if is_default || matches!(content, Content::AllButSamples | Content::Names) {
                continue;
            }
            if is_constant {
                samples.truncate(1);
            }

            // The writer pulls one sample at a time, so that only one is ever in memory.
            let mut outcome = Ok(());
            let read = |sample: &Sample| {
                let value = spool.read(&sample.entry).map_err(|error| outcome = Err(error));
                Some((sample.time, value.ok()?))
            };
            writer.time_samples(kind, name, samples.into_iter().map_while(read));
            outcome?;
        }
        Ok(())
    }
}
