//! Work as plain data, which can be encoded any number of times until it is committed.

use std::ops::Range;
use std::sync::Arc;

use crate::future::Promise;
use crate::heap::PageGrowth;
use crate::pipeline::Dispatch;
use crate::staging::Span;
use crate::timer::Timer;
use crate::upload::{Wave, Write};
use crate::{Address, Device, HeapView, HostBuffer, Image, Kernel, QueueKind};

pub(crate) enum Op {
    GrowPage(PageGrowth),
    /// In order of address, and disjoint.
    Upload(Vec<Write>),
    Scatter(Dispatch),
    Dispatch(Dispatch),
    Copy {
        from: Address,
        to: Address,
        words: u32,
    },
    /// To a new block, so that no two conflict.
    Import {
        from: HostBuffer,
        to: Address,
        words: u32,
    },
    Fill {
        address: Address,
        words: u32,
        value: u32,
    },
    Read {
        address: Address,
        to: Arc<Span>,
    },
    PrepareImage(Image),
    WriteImage {
        image: Image,
        level: u32,
        layer: u32,
        from: Span,
    },
    GenerateMips(Image),
    ReadImage {
        image: Image,
        to: Arc<Span>,
        /// Its own, since it fails if the passes that it reads are dropped.
        promise: Promise,
    },
    StartTimer(Arc<Timer>),
    StopTimer(Arc<Timer>),
}

/// The work queued since the last flush. It runs in the order of the fields.
pub(crate) struct Queue {
    /// What makes the pages ready.
    pub growth: Vec<Op>,
    /// Uploads that later ones had to be ordered after.
    pub uploads: Vec<Op>,
    pub wave: Wave,
    pub ops: Vec<Op>,
    pub rows: u64,
    pub promise: Promise,
}

/// A queue, closed and tied to the pages that it runs on.
pub(crate) struct Batch {
    pub heap: HeapView,
    pub ops: Vec<Op>,
    pub rows: u64,
    /// The blocks that no later work uses.
    pub dropped: Vec<Range<Address>>,
    pub promise: Promise,
}

impl Queue {
    pub fn new(device: &Device) -> Self {
        Self {
            growth: Vec::new(),
            uploads: Vec::new(),
            wave: Wave::default(),
            ops: Vec::new(),
            rows: 0,
            promise: Promise::new(device),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.uploads.is_empty() && self.wave.is_empty() && self.ops.is_empty()
    }
}

impl Op {
    pub fn kernel(&self) -> Option<&Kernel> {
        match self {
            Self::Scatter(dispatch) | Self::Dispatch(dispatch) => Some(&dispatch.kernel),
            _ => None,
        }
    }

    /// The least capable queue that can run it. Images, timestamps and a host's buffers belong to
    /// the main one.
    pub fn queue(&self) -> QueueKind {
        match self {
            Self::GrowPage(_) | Self::Upload(_) => QueueKind::Transfer,
            Self::Copy { .. } | Self::Fill { .. } | Self::Read { .. } => QueueKind::Transfer,
            Self::Scatter(_) | Self::Dispatch(_) => QueueKind::Compute,
            _ => QueueKind::Main,
        }
    }

    pub fn is_timer(&self) -> bool {
        matches!(self, Self::StartTimer(_) | Self::StopTimer(_))
    }

    /// Whether it may overlap `other`: readbacks can't disturb each other, and nor can imports.
    pub fn may_overlap(&self, other: &Self) -> bool {
        (self.is_readback() && other.is_readback())
            || matches!((self, other), (Self::Import { .. }, Self::Import { .. }))
    }

    pub fn is_readback(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::ReadImage { .. })
    }
}
