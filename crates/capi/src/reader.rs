//! Reads what a scene holds: its prims, their values and its variants.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::scene::{DataSource, Path, Value, traverse};

use crate::arguments::{create, free, given, lend, prim_path, text};
use crate::error::{Result, bad_file, misuse};
use crate::lists::Pointers;
use crate::{PrimrowScene, PrimrowStatus, PrimrowValue};

/// Reads one scene, and owns the lists that it gives. It is used by one thread at a time.
pub struct PrimrowReader {
    scene: PrimrowScene,
    prims: Pointers<PrimrowPrim>,
    fields: Pointers<PrimrowField>,
    variant_sets: Pointers<PrimrowVariantSet>,
    file: Vec<u8>,
}

/// One prim of a scene.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowPrim {
    /// The size of this struct.
    pub size: usize,
    /// Its path.
    pub path: *const c_char,
    /// Its USD type, or "".
    pub kind: *const c_char,
}

/// One value of a prim.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowField {
    /// The size of this struct.
    pub size: usize,
    /// Where it lies, such as "material/diffuseColor". The entries of a list are named from "0".
    pub locator: *const c_char,
    /// It, at the current time. A single real number is a double, and text comes as tokens.
    pub value: PrimrowValue,
}

/// A variant set of a USD file.
#[derive(Debug)]
#[repr(C)]
pub struct PrimrowVariantSet {
    /// The size of this struct.
    pub size: usize,
    /// The prim that has it.
    pub path: *const c_char,
    /// Its name.
    pub name: *const c_char,
    /// The variant in use, or "".
    pub selection: *const c_char,
    /// Its variants, in alphabetical order.
    pub choices: *const *const c_char,
    /// Their number.
    pub choice_count: usize,
}

/// Makes a reader, which sees the scene as it stands at each call.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_reader_new(
    scene: Option<&PrimrowScene>,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowReader>>>>,
) -> PrimrowStatus {
    create(out, || {
        Ok(PrimrowReader {
            scene: given(scene, "scene")?.clone(),
            prims: Pointers::default(),
            fields: Pointers::default(),
            variant_sets: Pointers::default(),
            file: Vec::new(),
        })
    })
}

/// Frees a reader, and the lists that it has given.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_reader_free(reader: Option<Box<PrimrowReader>>) {
    free(reader);
}

/// Lists the prim at `path` and all beneath it, parents first, until this is called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_reader_prims(
    reader: Option<&mut PrimrowReader>,
    path: *const c_char,
    out: Option<&mut MaybeUninit<*const *const PrimrowPrim>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(reader, "reader")?;
        // SAFETY: the caller's promise.
        let root = unsafe { prim_path(path) }?;
        let scene = this.scene.index();
        let prims = traverse(&*scene.view(), root).map(|(path, prim)| (path, prim.kind)).collect();
        Ok(this.prims.replace(prims, |&(path, kind), kept| PrimrowPrim {
            size: size_of::<PrimrowPrim>(),
            path: kept.text(path),
            kind: kept.text(kind),
        }))
    })
}

/// Lists a prim's values at and inside `locator`, until this is called again. "material" gives all
/// of a material, and "" all that there is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_reader_fields(
    reader: Option<&mut PrimrowReader>,
    path: *const c_char,
    locator: *const c_char,
    out: Option<&mut MaybeUninit<*const *const PrimrowField>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(reader, "reader")?;
        // SAFETY: the caller's promise.
        let leaves = unsafe { this.leaves(prim_path(path)?, text(locator, "locator")?) }?;
        Ok(this.fields.replace(leaves, |(locator, value), kept| PrimrowField {
            size: size_of::<PrimrowField>(),
            locator: kept.text(locator),
            value: PrimrowValue::lending(value, kept),
        }))
    })
}

/// Reads the file that a prim names at `locator`, even from inside a package. The bytes last until
/// this is called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_reader_file(
    reader: Option<&mut PrimrowReader>,
    path: *const c_char,
    locator: *const c_char,
    out: Option<&mut MaybeUninit<*const u8>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(reader, "reader")?;
        // SAFETY: the caller's promise.
        let (path, locator) = unsafe { (prim_path(path)?, text(locator, "locator")?) };
        let [(_, Value::Asset(file))] = &this.leaves(path, locator)?[..] else {
            return Err(misuse(format_args!("{path} names no file at {locator:?}")));
        };
        let unreadable = |cause| bad_file(format_args!("cannot read {}: {cause}", file.name()));
        this.file = file.read().map_err(unreadable)?;
        Ok(&this.file)
    })
}

/// Lists the variant sets, parents first, until this is called again. Only USD files have any.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_reader_variant_sets(
    reader: Option<&mut PrimrowReader>,
    out: Option<&mut MaybeUninit<*const *const PrimrowVariantSet>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(reader, "reader")?;
        let sets = this.scene.usd().map(|stage| stage.variant_sets()).unwrap_or_default();
        Ok(this.variant_sets.replace(sets, |set, kept| {
            let (choices, choice_count) = kept.texts(&set.choices);
            PrimrowVariantSet {
                size: size_of::<PrimrowVariantSet>(),
                path: kept.text(set.prim),
                name: kept.text(set.name),
                selection: kept.text(set.selection.unwrap_or_default()),
                choices,
                choice_count,
            }
        }))
    })
}

impl PrimrowReader {
    /// The values at and inside `locator`, each with its own.
    fn leaves(&self, path: Path, locator: &str) -> Result<Vec<(String, Value)>> {
        let scene = self.scene.index();
        let view = scene.view();
        let prim =
            view.prim(path).ok_or_else(|| misuse(format_args!("there is no prim {path}")))?;
        let wanted = locator.trim_matches('/');

        // The walk goes by text, since a name may itself hold a slash.
        let mut leaves = Vec::new();
        let mut pending = vec![(String::new(), DataSource::Container(prim.data.clone()))];
        while let Some((at, source)) = pending.pop() {
            let join =
                |name: &str| if at.is_empty() { name.to_owned() } else { format!("{at}/{name}") };
            let children: Vec<_> = match &source {
                DataSource::Container(all) => {
                    all.iter().map(|(name, it)| (join(name.as_str()), it)).collect()
                }
                DataSource::Vector(all) => (0..)
                    .zip(all.iter())
                    .map(|(index, it)| (join(&u32::to_string(&index)), it))
                    .collect(),
                leaf => {
                    let value = leaf.value(0.0).filter(|_| lies_in(&at, wanted));
                    leaves.extend(value.map(|value| (at.clone(), value.into_owned())));
                    continue;
                }
            };
            let near =
                children.into_iter().filter(|(at, _)| lies_in(at, wanted) || lies_in(wanted, at));
            pending.extend(near.map(|(at, source)| (at, source.clone())));
        }
        leaves.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(leaves)
    }
}

fn lies_in(inner: &str, outer: &str) -> bool {
    let rest = inner.strip_prefix(outer);
    outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
