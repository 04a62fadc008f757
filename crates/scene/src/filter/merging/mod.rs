//! Several scenes as one.

mod relay;
mod view;

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use self::view::View;
use crate::{Notice, Observer, Observers, SceneIndex, SceneView};

/// Several scenes as one. Where they share a path, the prim has the first type that isn't empty,
/// and the data of all, with earlier scenes winning.
///
/// A subtree that is renamed in the scene which gives it its types is renamed here too.
pub struct Merging {
    inputs: Vec<Arc<dyn SceneIndex>>,
    _listeners: Vec<Arc<Listener>>,
    /// Inputs change on their own threads; their notices pass one edit at a time.
    editing: Mutex<()>,
    observers: Observers,
}

/// Hears one input, since a notice doesn't name its sender.
struct Listener {
    merging: Weak<Merging>,
    input: usize,
}

impl Merging {
    /// Merges `inputs`, strongest first.
    pub fn new(inputs: Vec<Arc<dyn SceneIndex>>) -> Arc<Self> {
        Arc::new_cyclic(|merging| {
            let listen = |(input, scene): (usize, &Arc<dyn SceneIndex>)| {
                let listener = Arc::new(Listener { merging: merging.clone(), input });
                scene.observers().add(&listener);
                listener
            };
            Self {
                _listeners: inputs.iter().enumerate().map(listen).collect(),
                inputs,
                editing: Mutex::new(()),
                observers: Observers::default(),
            }
        })
    }

    fn pass_on(&self, sender: Option<usize>, notices: &[Notice]) {
        let _editing = self.editing.lock();
        let views = Vec::from_iter(self.inputs.iter().map(|input| input.view()));
        let merged = relay::translate(&views, sender, notices);
        drop(views);
        self.observers.notify(&merged);
    }
}

impl SceneIndex for Merging {
    fn view(&self) -> Box<dyn SceneView + '_> {
        Box::new(View(self.inputs.iter().map(|input| input.view()).collect()))
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for Listener {
    fn notify(&self, notices: &[Notice]) {
        if let Some(merging) = self.merging.upgrade() {
            merging.pass_on(Some(self.input), notices);
        }
    }
}

/// For notices that any of the inputs may have sent.
impl Observer for Merging {
    fn notify(&self, notices: &[Notice]) {
        self.pass_on(None, notices);
    }
}
