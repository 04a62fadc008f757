//! An archive's objects and properties, without their values.

use std::sync::Arc;

use primrow_scene::decode_text;

use super::ogawa::{Cursor, Fault, Link, Ogawa, Result};
use super::values::DataType;
use crate::layer::import::budget::{DEPTH, ITEM_BYTES};

/// The index of metadata that follows in the header itself.
const INLINE: usize = 0xff;

/// The two hashes that end a list of objects.
const HASH_BYTES: usize = 32;

/// Properties in one compound. Real ones have a few dozen.
const MOST_PROPERTIES: usize = 1000;

/// Pairs of the form `key=value`, with `;` between.
#[derive(Clone, Default)]
pub struct Tags(Arc<str>);

impl Tags {
    fn new(bytes: &[u8]) -> Self {
        Self(decode_text(bytes).into())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

/// When samples were taken, in seconds: some times that repeat after a period. Uniform sampling has
/// one time, and acyclic sampling lists them all.
pub struct Sampling {
    period: f64,
    times: Vec<f64>,
}

impl Sampling {
    pub fn time(&self, index: usize) -> f64 {
        let count = self.times.len();
        self.times[index % count] + self.period * (index / count) as f64
    }
}

#[derive(Default)]
pub struct Object {
    pub name: String,
    pub tags: Tags,
    pub properties: Compound,
    pub children: Vec<Object>,
}

#[derive(Default)]
pub struct Compound(pub Vec<Property>);

pub struct Property {
    pub name: String,
    pub tags: Tags,
    pub content: Content,
}

pub enum Content {
    Compound(Compound),
    Samples(Samples),
}

pub struct Samples {
    pub data_type: DataType,
    pub sampling: Arc<Sampling>,
    /// Whether it was given a sampling. If not, it counts its samples as seconds.
    pub is_timed: bool,
    pub count: usize,
    /// Repeats at either end are not stored. This is the index of the first of `stored`.
    pub first: usize,
    pub stored: Vec<Link>,
}

impl Compound {
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.0.iter().find(|property| property.name == name)
    }

    pub fn compound(&self, name: &str) -> Option<&Self> {
        self.get(name)?.compound()
    }

    pub fn samples(&self, name: &str) -> Option<&Samples> {
        self.get(name)?.samples()
    }
}

impl Property {
    pub fn compound(&self) -> Option<&Compound> {
        match &self.content {
            Content::Compound(compound) => Some(compound),
            Content::Samples(_) => None,
        }
    }

    /// None unless there is at least one.
    pub fn samples(&self) -> Option<&Samples> {
        match &self.content {
            Content::Samples(samples) if !samples.stored.is_empty() => Some(samples),
            _ => None,
        }
    }
}

/// The top object, with the archive's own tags.
pub fn read(file: Ogawa<'_>) -> Result<Object> {
    let [_, _, top, tags, samplings, indexed_tags, ..] = file.root()?[..] else {
        return Err(Fault::At(8, "the root lacks some of its six parts"));
    };
    let reader = Reader {
        file,
        samplings: read_samplings(file, samplings)?,
        tags: read_tags(file, indexed_tags)?,
    };
    reader.object(top, String::new(), Tags::new(&file.data(tags)?), 0)
}

fn read_samplings(file: Ogawa<'_>, link: Link) -> Result<Vec<Arc<Sampling>>> {
    let bytes = file.data(link)?;
    let mut cursor = Cursor { bytes: &bytes, link };
    let mut all = Vec::new();
    while !cursor.bytes.is_empty() {
        let _most_samples = cursor.number(4)?;
        let period = cursor.real()?;
        let times: Vec<_> = (0..cursor.number(4)?).map(|_| cursor.real()).collect::<Result<_>>()?;
        if times.is_empty() {
            return Err(link.fault("a time sampling has no times"));
        }
        all.push(Arc::new(Sampling { period, times }));
    }
    Ok(all)
}

fn read_tags(file: Ogawa<'_>, link: Link) -> Result<Vec<Tags>> {
    let bytes = file.data(link)?;
    let mut cursor = Cursor { bytes: &bytes, link };
    let mut all = vec![Tags::default()];
    while !cursor.bytes.is_empty() && all.len() < INLINE {
        let size = cursor.number(1)?;
        all.push(Tags::new(cursor.take(size)?));
    }
    Ok(all)
}

struct Reader<'a> {
    file: Ogawa<'a>,
    samplings: Vec<Arc<Sampling>>,
    tags: Vec<Tags>,
}

impl Reader<'_> {
    /// An object's group holds its properties, then its children, then the children's headers.
    fn object(&self, link: Link, name: String, tags: Tags, depth: usize) -> Result<Object> {
        let mut object = Object { name, tags, ..Object::default() };
        let links = self.group(link, depth)?;
        let [properties, children @ .., headers] = &links[..] else { return Ok(object) };
        object.properties = self.compound(*properties, depth + 1)?;

        let bytes = self.file.data(*headers)?;
        let mut cursor =
            Cursor { bytes: &bytes[..bytes.len().saturating_sub(HASH_BYTES)], link: *headers };
        for &child in children {
            let name = self.name(&mut cursor, 4)?;
            let index = cursor.number(1)?;
            let tags = self.tags(&mut cursor, index, 4)?;
            object.children.push(self.object(child, name, tags, depth + 1)?);
        }
        Ok(object)
    }

    /// A compound's group holds its properties, then their headers.
    fn compound(&self, link: Link, depth: usize) -> Result<Compound> {
        let links = self.group(link, depth)?;
        let [children @ .., headers] = &links[..] else { return Ok(Compound::default()) };
        if children.len() > MOST_PROPERTIES {
            return Err(link.fault("there are over 1000 properties"));
        }
        let bytes = self.file.data(*headers)?;
        let mut cursor = Cursor { bytes: &bytes, link: *headers };
        let property = |&child: &Link| self.property(child, &mut cursor, depth);
        Ok(Compound(children.iter().map(property).collect::<Result<_>>()?))
    }

    /// A header starts with a word of bit fields, from the lowest: the kind (2 bits), the size of
    /// its numbers (2), the type of its values (4), four flags, their extent (8), and its tags (8).
    fn property(&self, link: Link, cursor: &mut Cursor<'_>, depth: usize) -> Result<Property> {
        let info = cursor.number(4)?;
        let size = 1 << (info >> 2 & 3);
        let content = match info & 3 {
            0 => Content::Compound(self.compound(link, depth + 1)?),
            _ => Content::Samples(self.samples(link, info, size, cursor)?),
        };
        let name = self.name(cursor, size)?;
        Ok(Property { name, tags: self.tags(cursor, info >> 20 & 0xff, size)?, content })
    }

    fn samples(
        &self,
        link: Link,
        info: usize,
        size: usize,
        cursor: &mut Cursor<'_>,
    ) -> Result<Samples> {
        let has_sampling = info & 0x100 != 0;
        let has_changed_range = info & 0x200 != 0;
        let is_constant = info & 0x800 != 0;
        let count = cursor.number(size)?;
        let [first_changed, last_changed] = match has_changed_range {
            true => [cursor.number(size)?, cursor.number(size)?],
            false if is_constant => [0, 0],
            false => [1, count.saturating_sub(1)],
        };
        let sampling = if has_sampling { cursor.number(size)? } else { 0 };
        let is_timed = sampling != 0;
        let sampling =
            self.samplings.get(sampling).ok_or(cursor.link.fault("a time sampling is missing"))?;
        let data_type = DataType::new(info >> 4 & 15, info >> 12 & 0xff);
        let data_type = data_type.ok_or(cursor.link.fault("a property has an unknown type"))?;

        // Each sample of an array is followed by its dimensions, which its size tells as well.
        let stride = if info & 3 == 1 { 1 } else { 2 };
        let first = first_changed.saturating_sub(1);
        let wanted = last_changed.saturating_sub(first).saturating_add(1).min(count);
        let stored =
            Vec::from_iter(self.file.group(link)?.into_iter().step_by(stride).take(wanted));
        if stored.len() < wanted || last_changed > count {
            return Err(link.fault("samples are missing"));
        }
        Ok(Samples { data_type, sampling: sampling.clone(), is_timed, count, first, stored })
    }

    fn group(&self, link: Link, depth: usize) -> Result<Vec<Link>> {
        if depth > DEPTH {
            return Err(link.fault("objects are nested over 256 deep"));
        }
        self.file.group(link)
    }

    fn name(&self, cursor: &mut Cursor<'_>, size: usize) -> Result<String> {
        self.file.budget.spend(1, ITEM_BYTES)?;
        let length = cursor.number(size)?;
        Ok(decode_text(cursor.take(length)?).into())
    }

    fn tags(&self, cursor: &mut Cursor<'_>, index: usize, size: usize) -> Result<Tags> {
        if index == INLINE {
            let length = cursor.number(size)?;
            return Ok(Tags::new(cursor.take(length)?));
        }
        self.tags.get(index).cloned().ok_or(cursor.link.fault("some metadata is missing"))
    }
}
