//! A limit on what scenes refine by themselves, since a few bytes can ask for gigabytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use primrow_subdiv::MAX_FACES;

use super::error::Error;

/// The refined faces that are spoken for.
#[derive(Default)]
pub(super) struct Budget(Arc<AtomicUsize>);

/// Some of them, until it is dropped.
pub(super) struct Share(Arc<AtomicUsize>, usize);

impl Budget {
    /// Exchanges the share that a mesh had for one of `faces`, if there is room.
    pub fn take(&self, old: Option<Share>, faces: usize) -> Result<Share, Error> {
        if let Some(same) = old.filter(|old| old.1 == faces) {
            return Ok(same);
        }
        let add = |taken: usize| Some(taken + faces).filter(|&all| all <= MAX_FACES);
        match self.0.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Share(self.0.clone(), faces)),
            Err(_) => Err(Error::PastBudget),
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_to_the_limit_and_come_back() {
        let budget = Budget::default();
        let most = budget.take(None, MAX_FACES - 1).unwrap();
        assert!(budget.take(None, 2).is_err());
        let all = budget.take(Some(most), MAX_FACES).unwrap();
        assert!(budget.take(None, 1).is_err());
        drop(all);
        assert!(budget.take(None, MAX_FACES).is_ok());
    }
}
