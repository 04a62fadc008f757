//! Scene indices that read other scene indices. They chain in any order.

mod dependency_forwarding;
mod flattening;
mod merging;
mod prefixing;
mod pruning;

pub use dependency_forwarding::DependencyForwarding;
pub use flattening::Flattening;
pub use merging::Merging;
pub use prefixing::Prefixing;
pub use pruning::Pruning;
