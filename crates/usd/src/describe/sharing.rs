//! Lets prims that hold the same arrays hold the same containers too.
//!
//! That saves a third of the memory of a scene of small meshes, and the bridge does the work for a
//! shared container once.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use primrow_scene::{Container, DataSource, Token, Value};
use smallvec::SmallVec;

use crate::compose::Composed;
use crate::layer::SpecId;

pub type Entries = SmallVec<[(Token, DataSource); 8]>;

/// A source, or a layer's value that may become one. Most are in a shared container already, and
/// threads that all count references to one array wait for each other.
pub enum Lent<'a> {
    Value(&'a Value),
    Source(DataSource),
}

pub type LentEntries<'a> = SmallVec<[(Token, Lent<'a>); 4]>;

/// What a container can be made of.
pub trait Entry: From<DataSource> {
    fn identity(&self) -> Option<Identity>;

    fn into_source(self) -> DataSource;
}

/// Moves the sources out of `entries`. An iterator of known length is collected in one allocation.
#[inline]
pub fn container<E: Entry>(entries: &mut [(Token, E)]) -> Container {
    let take = |entry: &mut E| std::mem::replace(entry, DataSource::from(false).into());
    entries.iter_mut().map(|(name, entry)| (*name, take(entry).into_source())).collect()
}

/// The containers of a few dozen assets that take turns fit, and the table stays in the cache.
const SLOTS: usize = 512;

/// Those of some hundred assets, in a table of less than a megabyte.
const GPRIMS: usize = 7000;

type Specs = SmallVec<[(usize, SpecId); 2]>;

pub struct Sharing {
    /// Those made lately, by a hash of what they hold.
    containers: Vec<Option<Container>>,
    /// For the gprims described lately, the primvars that each inherited, and its data.
    gprims: HashMap<Specs, (Container, Container)>,
}

impl Default for Sharing {
    fn default() -> Self {
        Self { containers: vec![None; SLOTS], gprims: HashMap::default() }
    }
}

impl Sharing {
    pub fn container<E: Entry>(&mut self, entries: &mut [(Token, E)]) -> Container {
        let mut hasher = FixedState::default().build_hasher();
        entries.iter().for_each(|(name, source)| (name, source.identity()).hash(&mut hasher));
        let slot = &mut self.containers[hasher.finish() as usize % SLOTS];

        let is_same = |((name, source), entry): ((Token, &DataSource), &(Token, E))| {
            name == entry.0 && source.identity().is_some_and(|own| Some(own) == entry.1.identity())
        };
        match slot {
            Some(known)
                if known.iter().len() == entries.len()
                    && known.iter().zip(&*entries).all(is_same) =>
            {
                known.clone()
            }
            _ => slot.insert(container(entries)).clone(),
        }
    }

    /// What was [kept](Self::keep_gprim) for the same specs and the same inherited primvars.
    pub fn gprim(&self, prim: &Composed, inherited: &Container) -> Option<Container> {
        let (known, data) = self.gprims.get(&Specs::from_iter(prim.spec_ids()))?;
        (known.is(inherited) || (known.is_empty() && inherited.is_empty())).then(|| data.clone())
    }

    pub fn keep_gprim(&mut self, prim: &Composed, inherited: &Container, data: &Container) {
        if self.gprims.len() == GPRIMS {
            self.gprims.clear();
        }
        self.gprims.insert(prim.spec_ids().collect(), (inherited.clone(), data.clone()));
    }
}

/// Something that only equal sources have in common, for those that make up geometry.
#[derive(PartialEq, Hash)]
pub enum Identity {
    Address(usize),
    Token(Token),
    Number(u64),
}

impl Identity {
    #[inline]
    fn of(value: &Value) -> Option<Self> {
        fn address<T>(array: &Arc<[T]>) -> Option<Identity> {
            // Empty arrays of different types may be one allocation.
            (!array.is_empty()).then(|| Identity::Address(array.as_ptr().addr()))
        }
        match value {
            Value::Token(token) => Some(Self::Token(*token)),
            Value::Float(number) => Some(Self::Number(number.to_bits())),
            Value::Ints(array) => address(array),
            Value::Floats(array) => address(array),
            Value::Vec2s(array) => address(array),
            Value::Vec3s(array) => address(array),
            _ => None,
        }
    }
}

impl Entry for DataSource {
    #[inline]
    fn identity(&self) -> Option<Identity> {
        match self {
            Self::Value(value) => Identity::of(value),
            Self::Container(inner) => {
                Some(Identity::Address(std::ptr::from_ref(inner.iter().next()?.1).addr()))
            }
            _ => None,
        }
    }

    fn into_source(self) -> DataSource {
        self
    }
}

impl Entry for Lent<'_> {
    #[inline]
    fn identity(&self) -> Option<Identity> {
        match self {
            Self::Value(value) => Identity::of(value),
            Self::Source(source) => source.identity(),
        }
    }

    #[inline]
    fn into_source(self) -> DataSource {
        match self {
            Self::Value(value) => DataSource::Value(value.clone()),
            Self::Source(source) => source,
        }
    }
}

impl<T: Into<DataSource>> From<T> for Lent<'_> {
    fn from(source: T) -> Self {
        Self::Source(source.into())
    }
}
