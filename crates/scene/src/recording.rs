//! An observer for tests.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Notice, Observer, SceneIndex};

/// An observer that keeps what it hears, for tests.
#[derive(Default)]
pub struct RecordingObserver(Mutex<Vec<Notice>>);

impl RecordingObserver {
    /// Starts recording `scene`.
    pub fn new(scene: &dyn SceneIndex) -> Arc<Self> {
        let observer = Arc::default();
        scene.observers().add(&observer);
        observer
    }

    /// The notices since the last call.
    pub fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Observer for RecordingObserver {
    fn notify(&self, notices: &[Notice]) {
        self.0.lock().extend_from_slice(notices);
    }
}
