//! Finds the guides of a groom, for a viewer to show.

use std::ops::Range;

use primrow_gpu::Address;

use super::Chain;
use crate::contract::Order;

impl Chain {
    /// As [`Deform::guides`](crate::Deform::guides).
    pub fn guides(&self) -> Option<(Address, Vec<Range<u32>>)> {
        let working = || self.slots.iter().filter(|slot| slot.writes());
        let before_fill = working().rfind(|slot| slot.request.order < Order::GUIDES)?;
        let simulated = working().find_map(|slot| slot.link.as_ref()?.exports()?.guides());
        let filled_from = || {
            working().find(|slot| slot.request.order == Order::GUIDES)?;
            Some(self.shape.as_ref()?.curves()?.ranges().collect())
        };
        let address = Some(before_fill.written.address).filter(|&address| address != 0)?;
        Some((address, simulated.or_else(filled_from)?))
    }
}
