//! Lets prims that hold the same arrays hold the same containers too.
//!
//! That saves a third of the memory of a scene of small meshes, and the bridge does the work for a
//! shared container once.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::FixedState;
use primrow_scene::{Container, DataSource, Token, Value};
use smallvec::SmallVec;

pub type Entries = SmallVec<[(Token, DataSource); 8]>;

/// The containers of a few dozen assets that take turns fit, and the table stays in the cache.
const SLOTS: usize = 512;

/// Containers made lately, by a hash of what they hold.
pub struct Sharing(Vec<Option<Container>>);

impl Default for Sharing {
    fn default() -> Self {
        Self(vec![None; SLOTS])
    }
}

impl Sharing {
    pub fn container(&mut self, entries: Entries) -> Container {
        let mut hasher = FixedState::default().build_hasher();
        entries.iter().for_each(|(name, source)| (name, identity(source)).hash(&mut hasher));
        let slot = &mut self.0[hasher.finish() as usize % SLOTS];

        let is_same = |((name, source), entry): ((Token, &DataSource), &(Token, DataSource))| {
            name == entry.0 && identity(source).is_some_and(|own| Some(own) == identity(&entry.1))
        };
        match slot {
            Some(known)
                if known.iter().len() == entries.len()
                    && known.iter().zip(&entries).all(is_same) =>
            {
                known.clone()
            }
            _ => slot.insert(entries.into_iter().collect()).clone(),
        }
    }
}

#[derive(PartialEq, Hash)]
enum Identity {
    Address(usize),
    Token(Token),
    Number(u64),
}

/// Something that only equal sources have in common, for those that make up geometry.
#[inline]
fn identity(source: &DataSource) -> Option<Identity> {
    fn address<T>(array: &Arc<[T]>) -> Option<Identity> {
        // Empty arrays of different types may be one allocation.
        (!array.is_empty()).then(|| Identity::Address(array.as_ptr().addr()))
    }
    match source {
        DataSource::Value(Value::Token(token)) => Some(Identity::Token(*token)),
        DataSource::Value(Value::Float(number)) => Some(Identity::Number(number.to_bits())),
        DataSource::Value(Value::Ints(array)) => address(array),
        DataSource::Value(Value::Floats(array)) => address(array),
        DataSource::Value(Value::Vec2s(array)) => address(array),
        DataSource::Value(Value::Vec3s(array)) => address(array),
        DataSource::Container(inner) => inner
            .iter()
            .next()
            .map(|(_, first)| Identity::Address(std::ptr::from_ref(first).addr())),
        _ => None,
    }
}
