//! What a link knows that the scene no longer says.

use std::any::Any;

use parking_lot::Mutex;

/// A value on the host that outlasts its link: through a lost heap, a failed build and a rename.
#[derive(Default)]
pub(crate) struct Memo(Mutex<Option<Box<dyn Any + Send>>>);

impl Memo {
    pub fn get<T: Any + Clone>(&self) -> Option<T> {
        self.0.lock().as_ref()?.downcast_ref().cloned()
    }

    pub fn set<T: Any + Send>(&self, value: T) {
        *self.0.lock() = Some(Box::new(value));
    }
}
