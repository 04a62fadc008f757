//! Changes that reach a scene together.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use primrow::scene::{DataSource, Edit, EditError, Locator, Path, Prim};

use crate::arguments::{create, free, given, prim_path, text};
use crate::error::{Result, guard, misuse};
use crate::sampler::Leaf;
use crate::{PrimrowSampler, PrimrowStatus, PrimrowValue};

/// Deeper than any schema, and shallow enough for any thread's stack.
const MAX_NESTING: usize = 32;

/// A list of changes, which `primrow_scene_apply` makes in order.
pub struct PrimrowBatch(Vec<Change>);

enum Change {
    Add(Path, Prim),
    Remove(Path),
    Rename(Path, Path),
    Set(Path, Locator, Option<DataSource>),
}

/// Makes an empty batch.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_batch_new(
    out: Option<&mut MaybeUninit<Option<Box<PrimrowBatch>>>>,
) -> PrimrowStatus {
    create(out, || Ok(PrimrowBatch(Vec::new())))
}

/// Frees a batch, with any changes that were not applied.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_batch_free(batch: Option<Box<PrimrowBatch>>) {
    free(batch);
}

/// Adds a prim of a USD type such as "Mesh", or "" for none, with any ancestors that are missing.
/// A prim that is there already loses its data and keeps its children.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_batch_add(
    batch: Option<&mut PrimrowBatch>,
    path: *const c_char,
    kind: *const c_char,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    push(batch, || unsafe { Ok(Change::Add(prim_path(path)?, Prim::new(text(kind, "kind")?))) })
}

/// Removes a prim and all beneath it, if it is there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_batch_remove(
    batch: Option<&mut PrimrowBatch>,
    path: *const c_char,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    push(batch, || unsafe { Ok(Change::Remove(prim_path(path)?)) })
}

/// Moves a prim and all beneath it, with the relationships among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_batch_rename(
    batch: Option<&mut PrimrowBatch>,
    from: *const c_char,
    to: *const c_char,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    push(batch, || unsafe { Ok(Change::Rename(prim_path(from)?, prim_path(to)?)) })
}

/// Sets the value at a locator such as "primvars/points/value". A null `value` clears all there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_batch_set(
    batch: Option<&mut PrimrowBatch>,
    path: *const c_char,
    locator: *const c_char,
    value: Option<&PrimrowValue>,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    push(batch, || unsafe {
        let value = value.map(|value| value.copy()).transpose()?;
        set(path, locator, value.map(DataSource::Value))
    })
}

/// Sets an animated value. The sampler is released in the end even if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_batch_set_sampler(
    batch: Option<&mut PrimrowBatch>,
    path: *const c_char,
    locator: *const c_char,
    sampler: PrimrowSampler,
) -> PrimrowStatus {
    let leaf = Leaf(sampler);
    push(batch, || {
        given(sampler.sample, "sample")?;
        // SAFETY: the caller's promise.
        unsafe { set(path, locator, Some(DataSource::Sampled(Arc::new(leaf)))) }
    })
}

unsafe fn set(
    path: *const c_char,
    locator: *const c_char,
    source: Option<DataSource>,
) -> Result<Change> {
    // SAFETY: both callers pass on their own promise.
    let (path, locator) = unsafe { (prim_path(path)?, Locator::new(text(locator, "locator")?)) };
    if !(1..=MAX_NESTING).contains(&locator.names().len()) {
        return Err(misuse(format_args!("a locator has from 1 to {MAX_NESTING} names")));
    }
    Ok(Change::Set(path, locator, source))
}

fn push(batch: Option<&mut PrimrowBatch>, make: impl FnOnce() -> Result<Change>) -> PrimrowStatus {
    guard(|| {
        let changes = &mut given(batch, "batch")?.0;
        match (changes.last_mut(), make()?) {
            // A new prim arrives with its data, in one notice.
            (Some(Change::Add(added, prim)), Change::Set(path, locator, Some(source)))
                if *added == path =>
            {
                prim.data = prim.data.with_source(locator, source);
            }
            (_, change) => changes.push(change),
        }
        Ok(())
    })
}

impl PrimrowBatch {
    /// Makes every change that can be made, and returns the first refusal.
    pub(crate) fn drain_into(&mut self, edit: &mut Edit<'_>) -> Option<EditError> {
        let mut refusal = None;
        for change in self.0.drain(..) {
            let mut outcome = Ok(());
            match change {
                Change::Add(path, prim) => edit.add(path, prim),
                Change::Remove(path) => edit.remove(path),
                Change::Rename(from, to) => outcome = edit.rename(from, to),
                Change::Set(path, at, Some(source)) => outcome = edit.set_source(path, at, source),
                Change::Set(path, at, None) => outcome = edit.clear(path, at),
            }
            refusal = refusal.or(outcome.err());
        }
        refusal
    }
}
