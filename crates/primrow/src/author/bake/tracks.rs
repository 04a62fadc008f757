//! Attributes over time. Frames come for all prims at once, and a layer lists them prim by prim, so
//! they wait in a temporary file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use primrow_usd::write::{LayerWriter, Literal};

use crate::author::layer::Attribute;

/// One frame of a bake.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Its position in the range, from 0.
    pub index: u32,
    pub time: f64,
}

/// A temporary file that holds values as the text that the layer will have.
pub struct Spool(File);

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
    /// Its bytes in the spool. A sample that repeats the one before it shares them.
    text: Range<u64>,
}

struct Text(String);

impl Literal for Text {
    fn spell(&self, text: &mut String) {
        text.push_str(&self.0);
    }
}

impl Spool {
    /// The output's own disk has room for it, if any has.
    pub fn beside(output: &Path) -> io::Result<Self> {
        let folder = output.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder).map(Self)
    }

    fn push(&mut self, value: &impl Literal) -> io::Result<Range<u64>> {
        let mut text = String::new();
        let start = self.0.seek(SeekFrom::End(0))?;
        value.spell(&mut text);
        self.0.write_all(text.as_bytes())?;
        Ok(start..start + text.len() as u64)
    }

    fn read(&self, range: &Range<u64>) -> io::Result<Text> {
        (&self.0).seek(SeekFrom::Start(range.start))?;
        io::read_to_string((&self.0).take(range.end - range.start)).map(Text)
    }
}

impl Tracks {
    pub fn add(&mut self, new: Attribute, frame: Frame, spool: &mut Spool) -> io::Result<()> {
        let mut samples = BTreeMap::new();
        let mut repeated = None;
        if let Some(track) = self.0.remove(&new.name) {
            samples = track.samples;
            if track.latest == new {
                repeated = samples.values().next_back().map(|sample| sample.text.clone());
            }
        }
        let text = repeated.map_or_else(|| spool.push(&new), Ok)?;
        samples.insert(frame.index, Sample { time: frame.time, text });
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
            track.samples.insert(frame.index, Sample { time: frame.time, text: spool.push(&new)? });
        }
        Ok(())
    }

    /// Writes an attribute that never changes as one value.
    pub fn write(&self, writer: &mut LayerWriter, spool: &Spool) -> io::Result<()> {
        for Track { latest, samples } in self.0.values() {
            let mut samples: Vec<_> = samples.values().collect();
            // A range may run backward.
            samples.sort_by(|a, b| a.time.total_cmp(&b.time));
            if samples.iter().all(|sample| sample.text == samples[0].text) {
                latest.write(writer);
                continue;
            }

            // The writer pulls one sample at a time, so that only one is ever in memory.
            let mut outcome = Ok(());
            let read = |sample: &Sample| {
                let text = spool.read(&sample.text).map_err(|error| outcome = Err(error));
                Some((sample.time, text.ok()?))
            };
            let Attribute { kind, name, .. } = latest;
            writer.declare(kind, name, &latest.metadata());
            writer.time_samples(kind, name, samples.into_iter().map_while(read));
            outcome?;
        }
        Ok(())
    }
}
