//! The queues that a frame can be spread over.

/// A queue, by what it is for. Each can do all that those before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QueueKind {
    /// Runs the copies that open a frame.
    Transfer,
    /// Runs the kernels that follow them.
    Compute,
    /// Runs the rest. It is the only queue that a frame needs.
    Main,
}

impl QueueKind {
    pub(crate) const ALL: [Self; 3] = [Self::Transfer, Self::Compute, Self::Main];
}
