//! Stops a stage that is lost in the arcs of one prim.
//!
//! The work grows exponentially where arcs fan out or form many cycles, and a stage has no limit.
//! It does ask its resolver about every reference that it passes, even a deleted one. So each spec
//! with arcs deletes a reference to [`MARK`], and the resolver counts those.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use openusd::sdf::{ListOp, Reference, Value};

use crate::limits;

/// An asset path that names no file.
const MARK: &str = "<a step>";

/// A spec's references, with the mark.
pub fn marked(references: Option<&Value>) -> Value {
    let mut edit = match references {
        Some(Value::ReferenceListOp(edit)) => edit.clone(),
        _ => ListOp::default(),
    };
    edit.deleted_items.push(Reference { asset_path: MARK.into(), ..Reference::default() });
    Value::ReferenceListOp(edit)
}

/// The steps that the question at hand has taken.
#[derive(Default)]
pub struct Budget(Cell<usize>);

struct Spent;

impl Budget {
    /// Gives nothing if `question` takes too many steps. Its stage is of no use after that.
    pub fn allow<T>(&self, question: impl FnOnce() -> T) -> Option<T> {
        self.renew();
        match catch_unwind(AssertUnwindSafe(question)) {
            Ok(answer) => Some(answer),
            Err(cause) if cause.is::<Spent>() => None,
            Err(cause) => resume_unwind(cause),
        }
    }

    /// A stage starts a prim over whenever it has read more layers.
    pub fn renew(&self) {
        self.0.set(0);
    }

    /// Whether `asset` is the mark. At one too many it unwinds, since a resolver can't fail.
    pub fn counts(&self, asset: &str) -> bool {
        if asset == MARK && self.0.replace(self.0.get() + 1) >= limits::ARC_STEPS {
            resume_unwind(Box::new(Spent));
        }
        asset == MARK
    }
}
