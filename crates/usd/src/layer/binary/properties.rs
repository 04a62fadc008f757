//! A binary layer's properties, and the arrays that they leave in the file.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use parking_lot::Mutex;
use primrow_scene::{Array, Value};

use super::cursor::{Corrupt, File, Result};
use super::numbers::Numbers;
use super::packed::{DAMAGED, Packed, kind};
use super::tables::Element;
use super::values::Values;
use crate::Error;
use crate::cache::Cache;
use crate::datum::{Datum, Numeric, Scalar};
use crate::hash::fingerprint;
use crate::layer::metadata::is_setting;
use crate::layer::property::Deferred;
use crate::layer::{Form, Input, Property};
use crate::time::{Sample, Signal, Source, TimeMap, bracket, changes};

/// Enough that sixteen threads seldom meet.
const SHARDS: usize = 64;

/// Writers store equal arrays once, so sharing by offset shares them all.
struct Shared<T>(Vec<Mutex<HashMap<Packed, T>>>);

impl<T: Clone> Shared<T> {
    fn new(shards: usize) -> Self {
        Self((0..shards).map(|_| Mutex::default()).collect())
    }

    fn get(&self, packed: Packed, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let shard = FixedState::default().hash_one(packed) as usize % self.0.len();
        let mut known = self.0[shard].lock();
        match known.get(&packed) {
            Some(known) => Ok(known.clone()),
            None => Ok(known.entry(packed).or_insert(read()?).clone()),
        }
    }
}

pub struct PropertyReader<'a> {
    values: &'a Values<'a>,
    /// Present if arrays may stay in the file.
    file: Option<Arc<OpenFile>>,
    defers_defaults: bool,
    arrays: Shared<Datum>,
    deferred: Shared<Arc<StoredDefault>>,
}

impl<'a> PropertyReader<'a> {
    pub fn new(values: &'a Values<'a>, streamed: Option<&Input>) -> Self {
        let version = values.tables.version;
        let file = streamed.map(|input| Arc::new(OpenFile { input: input.clone(), version }));
        let cache = streamed.and_then(|input| input.cache.upgrade());
        let defers_defaults = cache.is_some_and(|cache| cache.defers_defaults);
        let shards = if file.is_some() { SHARDS } else { 1 };
        Self {
            values,
            file,
            defers_defaults,
            arrays: Shared::new(shards),
            deferred: Shared::new(shards),
        }
    }

    pub fn read(&self, element: Element, set: usize, property: &mut Property) -> Result<()> {
        if element == Element::Relationship {
            property.rare_mut().is_relationship = true;
        }
        for (key, packed) in self.values.tables.fields(set) {
            match key {
                "custom" | "variability" => {}
                "typeName" => {
                    let name = self.values.tables.words.text(packed.payload() as u32);
                    if name.is_ok_and(|name| name.starts_with("asset")) {
                        property.rare_mut().is_asset = true;
                    }
                }
                "default" if packed.unread().is_some() => {
                    property.rare_mut().unread = packed.unread()
                }
                "default" => self.default(packed, property)?,
                "timeSamples" => self.samples(packed, property)?,
                "spline" if packed.kind() == kind::SPLINE => {
                    property.set(Form::Spline, self.values.numbers.spline(packed)?);
                }
                "interpolation" => property.interpolation = self.values.token(packed)?,
                "targetPaths" | "connectionPaths" => {
                    property.rare_mut().targets = self.values.targets(packed)?;
                }
                _ if is_setting(key) => {
                    property.add_setting(key.into(), self.values.entry(packed, 0)?)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn datum(&self, packed: Packed) -> Result<Datum> {
        match packed.is_array() || packed.kind() == kind::DOUBLE_VECTOR {
            true => self.arrays.get(packed, || self.values.datum(packed)),
            false => self.values.datum(packed),
        }
    }

    fn default(&self, packed: Packed, property: &mut Property) -> Result<()> {
        match &self.file {
            Some(file) if self.defers_defaults && packed.numeric_array().is_some() => {
                let stored =
                    || StoredDefault { file: file.clone(), packed, value: OnceLock::new() };
                property.defer_default(self.deferred.get(packed, || Ok(Arc::new(stored())))?);
            }
            _ if self.is_tiny(packed) => property.set_default(self.values.datum(packed)?),
            _ => property.set_default(self.datum(packed)?),
        }
        Ok(())
    }

    /// Whether it is an array such as a colour or an extent, which is smaller than its entry in
    /// `arrays` would be.
    fn is_tiny(&self, packed: Packed) -> bool {
        let is_short = |(count, _)| count <= 2;
        packed.numeric_array().is_some()
            && self.values.numbers.open_array(packed).is_ok_and(is_short)
    }

    fn samples(&self, packed: Packed, property: &mut Property) -> Result<()> {
        if packed.kind() != kind::TIME_SAMPLES {
            return Err(DAMAGED);
        }
        let mut at = self.values.cursor(packed);
        at.jump()?;
        let times = self.datum(at.read()?)?;
        at.jump()?;
        let values: Array<Packed> = at.list()?;
        self.values.numbers.spend(values.len(), size_of::<Datum>())?;
        let times = match times {
            Datum::Value(Value::Doubles(times)) if times.len() == values.len() => times,
            _ => return Err(Corrupt("a list of time samples is damaged")),
        };
        if let Some(what) = values.iter().find_map(|value| value.unread()) {
            property.rare_mut().unread = Some(what);
            return Ok(());
        }

        let is_in_order = times.is_sorted_by(|a, b| a < b) && times.iter().all(|t| t.is_finite());
        let has_arrays = values.iter().any(|value| value.numeric_array().is_some());
        let signal = match &self.file {
            Some(file) if is_in_order && has_arrays => {
                let id = fingerprint((file.input.version, packed));
                Some(Signal::sourced(id, StoredSamples { file: file.clone(), times, values }))
            }
            _ => {
                let values = values.iter().map(|&value| self.datum(value));
                Signal::sampled(times, values.collect::<Result<_>>()?)
            }
        };
        property.set(Form::Samples, signal);
        Ok(())
    }
}

struct OpenFile {
    input: Input,
    /// The format's minor version.
    version: u8,
}

impl OpenFile {
    /// Anything but an array of numbers is a block.
    fn array(&self, packed: Packed) -> std::result::Result<(Datum, usize), Error> {
        let Some(numeric) = packed.numeric_array() else { return Ok((Datum::Block, 0)) };
        let numbers = Numbers::new(File::Paged(&self.input.blob, &[]), self.version);
        numbers.array(packed, numeric).map_err(|fault| fault.in_file(&self.input.name))
    }
}

struct StoredSamples {
    file: Arc<OpenFile>,
    times: Array<f64>,
    values: Array<Packed>,
}

impl Source for StoredSamples {
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2] {
        bracket(&self.times, time, map)
    }

    fn read(&self, sample: Sample) -> Option<Datum> {
        let packed = self.values[sample.index];
        let Input { cache, version, .. } = &self.file.input;
        Cache::get(cache, [*version, packed.0], || self.file.array(packed))
    }

    fn changes(&self) -> Vec<(f64, f64)> {
        let glides = |packed: &Packed| {
            let is_real = |scalar| matches!(scalar, Scalar::Half | Scalar::Float | Scalar::Double);
            packed.numeric_array().is_some_and(|Numeric(scalar, _)| is_real(scalar))
        };
        changes(&self.times, &self.values, Packed::eq, glides)
    }

    fn varies(&self) -> bool {
        self.times.len() > 1
    }
}

struct StoredDefault {
    file: Arc<OpenFile>,
    packed: Packed,
    value: OnceLock<std::result::Result<Signal, Error>>,
}

impl Deferred for StoredDefault {
    fn get(&self) -> &Signal {
        static ABSENT: Signal = Signal::ABSENT;
        let read = || self.file.array(self.packed).map(|(array, _)| Signal::Constant(array));
        self.value.get_or_init(read).as_ref().unwrap_or_else(|error| {
            self.file.input.cache.upgrade().inspect(|cache| cache.report(error));
            &ABSENT
        })
    }
}

impl fmt::Debug for StoredDefault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in {}", self.packed, self.file.input.name)
    }
}
