//! Attributes over time. Frames come for all prims at once, and a layer lists them prim by prim, so
//! they wait in a temporary file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use primrow::usd::write::{LayerWriter, Literal};

use crate::layer::Attribute;

/// Values as they are spelled.
pub struct Spool(File);

/// The attributes of one prim, by name.
#[derive(Default)]
pub struct Tracks(BTreeMap<String, Track>);

struct Track {
    latest: Attribute,
    /// The time and the text of each frame. One that repeats the last shares its text.
    samples: BTreeMap<u32, (f64, Range<u64>)>,
}

struct Text(String);

impl Literal for Text {
    fn spell(&self, text: &mut String) {
        text.push_str(&self.0);
    }
}

impl Spool {
    /// The output's own disk has room for it, if any has.
    pub fn beside(output: &Path) -> Result<Self> {
        let folder = output.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(Path::new("."));
        let file = tempfile::tempfile_in(folder);
        Ok(Self(file.with_context(|| format!("cannot write {}", output.display()))?))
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
    pub fn add(
        &mut self,
        new: Attribute,
        (frame, time): (u32, f64),
        spool: &mut Spool,
    ) -> Result<()> {
        let mut samples = BTreeMap::new();
        let mut text = None;
        if let Some(Track { latest, samples: earlier }) = self.0.remove(&new.name) {
            text = earlier.values().last().filter(|_| latest == new).map(|(_, text)| text.clone());
            samples = earlier;
        }
        let text = text.map_or_else(|| spool.push(&new), Ok).context("cannot keep the frames")?;
        samples.insert(frame, (time, text));
        self.0.insert(new.name.clone(), Track { latest: new, samples });
        Ok(())
    }

    /// Whether any attribute has no sample at this frame.
    pub fn lacks(&self, frame: u32) -> bool {
        self.0.values().any(|track| !track.samples.contains_key(&frame))
    }

    /// Gives an attribute a sample, if it has others and none at this frame.
    pub fn fill_gap(
        &mut self,
        new: Attribute,
        (frame, time): (u32, f64),
        spool: &mut Spool,
    ) -> Result<()> {
        if let Some(track) = self.0.get_mut(&new.name).filter(|it| !it.samples.contains_key(&frame))
        {
            track.samples.insert(frame, (time, spool.push(&new)?));
        }
        Ok(())
    }

    /// Writes an attribute that never changes as one value.
    pub fn write(&self, writer: &mut LayerWriter, spool: &Spool) -> Result<()> {
        for Track { latest, samples } in self.0.values() {
            let mut samples: Vec<_> = samples.values().collect();
            samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            if samples.iter().all(|sample| sample.1 == samples[0].1) {
                latest.write(writer);
                continue;
            }

            let mut failure = Ok(());
            let Attribute { kind, name, .. } = latest;
            let read = |(time, text): &(f64, _)| {
                Some((*time, spool.read(text).map_err(|error| failure = Err(error)).ok()?))
            };
            writer.declare(kind, name, &latest.metadata());
            writer.time_samples(kind, name, samples.into_iter().map_while(read));
            failure.context("cannot read the frames back")?;
        }
        Ok(())
    }
}
