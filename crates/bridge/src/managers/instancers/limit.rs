//! Which instancers fit within the limit on rows. The answer depends on their sizes alone, not on
//! the order in which they came.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;

use super::MAX_INSTANCES;

/// When instancers pass the limit together, those that stay come to at most this part of it. A
/// tenth expands in a third of a second on two cores, and keeps a set's props without its grass.
const KEPT_PART: u64 = 10;

/// Why an instancer has no rows.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Refusal {
    #[error(
        "its {0} instances would take the scene past the limit of {MAX_INSTANCES}, and are left out"
    )]
    Limit(u64),
    #[error(
        "its {0} instances would take the scene past the {1} that the device has room for, and are left out"
    )]
    Room(u64, u64),
}

pub(super) struct Limit {
    rows: u64,
    /// The rows of each instancer that has any.
    asked: HashMap<Entity, u64>,
    /// Their sum, without those that pass the limit alone.
    total: u64,
    /// The most rows that one instancer gets, as last decided.
    cutoff: u64,
    is_decided: bool,
}

impl Default for Limit {
    fn default() -> Self {
        Self::new(MAX_INSTANCES)
    }
}

impl Limit {
    pub(super) fn new(rows: u64) -> Self {
        let rows = rows.min(MAX_INSTANCES);
        Self { rows, asked: HashMap::default(), total: 0, cutoff: rows, is_decided: true }
    }

    /// Says how many rows an instancer comes to.
    pub(super) fn ask(&mut self, entity: Entity, rows: u64) {
        let old = match rows {
            0 => self.asked.remove(&entity),
            _ => self.asked.insert(entity, rows),
        };
        let old = old.unwrap_or(0);
        let counted = |rows: u64| if rows <= self.rows { rows } else { 0 };
        self.total = self.total - counted(old) + counted(rows);
        self.is_decided &= old == rows;
    }

    /// Leaves out the largest instancers if need be, and returns those whose answer that changes.
    pub(super) fn decide(&mut self) -> Vec<Entity> {
        if std::mem::replace(&mut self.is_decided, true) {
            return Vec::new();
        }
        let old = self.cutoff;
        self.cutoff = if self.total <= self.rows { self.rows } else { self.largest_kept() };
        if self.cutoff == old {
            return Vec::new();
        }
        let changed = self.asked.iter().filter(|&(_, &rows)| (rows > old) != (rows > self.cutoff));
        changed.map(|(&entity, _)| entity).collect()
    }

    /// The rows that an instancer gets.
    pub(super) fn granted(&self, entity: Entity) -> Result<u32, Refusal> {
        match self.asked.get(&entity).copied().unwrap_or(0) {
            rows if rows <= self.cutoff => Ok(rows as u32),
            rows if rows > MAX_INSTANCES || self.rows == MAX_INSTANCES => Err(Refusal::Limit(rows)),
            rows => Err(Refusal::Room(rows, self.rows)),
        }
    }

    /// Instancers of one size stay or go together.
    fn largest_kept(&self) -> u64 {
        let mut sizes: Vec<u64> = self.asked.values().copied().collect();
        sizes.sort_unstable();
        let mut sum: u64 = 0;
        let first_refused = sizes.into_iter().find(|&rows| {
            sum = sum.saturating_add(rows);
            sum > self.rows / KEPT_PART
        });
        first_refused.map_or(self.rows, |rows| rows - 1)
    }
}
