//! A property's samples over time. Arrays that vary stay in the file until they are needed.

use foldhash::HashMap;
use primrow_scene::{Array, Value};

use super::archive::Samples;
use super::ogawa::{Fault, Link, Ogawa, Result};
use super::values::DataType;
use crate::Error;
use crate::cache::Cache;
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::layer::Input;
use crate::layer::import::budget::Budget;
use crate::layer::import::draft::time_code;
use crate::time::{Sample, Signal, Source, TimeMap, bracket, changes};

pub struct Signals<'a> {
    pub file: Ogawa<'a>,
    input: &'a Input,
    /// Time codes in a second.
    rate: f64,
    /// The first and the last time code of all that has several samples.
    pub range: Option<[f64; 2]>,
    /// An archive stores equal samples once, and so does the layer.
    constants: HashMap<(Link, DataType), Datum>,
}

impl<'a> Signals<'a> {
    pub fn new(file: Ogawa<'a>, input: &'a Input, rate: f64) -> Self {
        Self { file, input, rate, range: None, constants: HashMap::default() }
    }

    pub fn arrays(&mut self, samples: &Samples) -> Result<Signal> {
        let times = self.times(samples)?;
        let Samples { data_type, stored, .. } = samples;
        if stored.len() == 1 {
            return self.first(samples).map(Signal::Constant);
        }
        let id =
            fingerprint((self.input.version, stored, data_type, samples.first, times[0].to_bits()));
        let input = self.input.clone();
        Ok(Signal::sourced(
            id,
            Stored { input, data_type: *data_type, times, samples: stored.clone() },
        ))
    }

    /// The first sample, as an array.
    pub fn first(&mut self, samples: &Samples) -> Result<Datum> {
        let key = (samples.stored[0], samples.data_type);
        if let Some(known) = self.constants.get(&key) {
            return Ok(known.clone());
        }
        let array = samples.data_type.array(self.file, key.0)?;
        Ok(self.constants.entry(key).or_insert(array).clone())
    }

    /// The first text of the first sample.
    pub fn text(&mut self, samples: Option<&Samples>) -> Result<String> {
        Ok(match samples.map(|samples| self.first(samples)).transpose()? {
            Some(Datum::Value(Value::Strings(all))) => all.first().map_or("", |it| it).into(),
            _ => String::new(),
        })
    }

    /// The numbers of the first sample; none if there is no such property.
    pub fn numbers(&self, samples: Option<&Samples>) -> Result<Vec<f64>> {
        samples.map_or(Ok(Vec::new()), |it| it.data_type.numbers(self.file, it.stored[0]))
    }

    /// Reads all samples of a small property, each of which must have `least` numbers.
    pub fn table(&mut self, samples: &Samples, least: usize) -> Result<Table> {
        let row = |&link: &Link| {
            self.file.budget.spend(least, size_of::<Datum>())?;
            let numbers = samples.data_type.numbers(self.file, link)?;
            if numbers.len() < least {
                Err(link.fault("a sample has too few numbers"))
            } else {
                Ok(numbers)
            }
        };
        let rows = samples.stored.iter().map(row).collect::<Result<_>>()?;
        Ok(Table { times: self.times(samples)?, rows })
    }

    /// The time codes of the stored samples.
    fn times(&mut self, samples: &Samples) -> Result<Array<f64>> {
        let time = |index| time_code(samples.sampling.time(index), self.rate);
        let times: Array<_> =
            (0..samples.stored.len()).map(|it| time(samples.first + it)).collect();
        let [start, end] = [0, samples.count - 1].map(time);
        let is_sane = times.iter().chain([&start, &end]).all(|time| time.abs() < 1e15);
        if !is_sane || !times.is_sorted_by(|a, b| a < b) {
            return Err(samples.stored[0].fault("times are out of order, from the sample"));
        }
        // Exporters repeat a constant once a frame, without saying when.
        if start < end && (samples.is_timed || times.len() > 1) {
            let [first, last] = self.range.unwrap_or([start, end]);
            self.range = Some([first.min(start), last.max(end)]);
        }
        Ok(times)
    }
}

/// The numbers of a small property at each of its times.
pub struct Table {
    times: Array<f64>,
    rows: Vec<Vec<f64>>,
}

impl Table {
    /// One value that is made from each row.
    pub fn signal(&self, value: impl Fn(&[f64]) -> Datum) -> Signal {
        let values = Vec::from_iter(self.rows.iter().map(|row| value(row)));
        if values.iter().all(|value| *value == values[0]) {
            return Signal::Constant(values[0].clone());
        }
        Signal::sampled(self.times.clone(), values).unwrap_or(Signal::ABSENT)
    }
}

struct Stored {
    input: Input,
    data_type: DataType,
    times: Array<f64>,
    samples: Vec<Link>,
}

impl Source for Stored {
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2] {
        bracket(&self.times, time, map)
    }

    fn read(&self, sample: Sample) -> Option<Datum> {
        let link = self.samples[sample.index];
        let Input { blob, cache, version, .. } = &self.input;
        let read = || {
            let budget = Budget::new();
            budget.earn(blob.len() as usize);
            let file = Ogawa { blob, budget: &budget };
            Ok((self.data_type.array(file, link)?, file.size(link)? as usize))
        };
        let key = [*version, fingerprint((link, self.data_type))];
        Cache::get(cache, key, || read().map_err(|fault| error(fault, &self.input)))
    }

    fn changes(&self) -> Vec<(f64, f64)> {
        changes(&self.times, &self.samples, Link::eq, |_| self.data_type.is_real())
    }
}

pub fn error(fault: Fault, input: &Input) -> Error {
    match fault {
        Fault::Io(cause) => Error::unreadable(input.name.clone(), cause),
        fault => Error::damaged(&input.name, "Alembic", fault),
    }
}
