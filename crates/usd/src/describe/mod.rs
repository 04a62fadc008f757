//! From composed prims to the scene's.
//!
//! One walk [places](place) every prim and works out what it inherits; then all are described in
//! parallel. Describing can show that something has to be placed otherwise, such as a prim inside
//! an instance that a relationship points at, and both are then done again.

mod binding;
mod gprim;
mod instancer;
mod kinds;
mod material;
mod place;
mod prim;
mod primvars;
mod scope;
mod sharing;
mod skel;
mod transform;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::schema::{globals, prim::WARNINGS};
use primrow_scene::{Array, Container, Path, PathTree, Prim, Token};
use rayon::prelude::*;

pub use kinds::is_light;

use self::place::{Exceptions, Placement};
use self::prim::Describer;
use crate::compose::Composition;
use crate::library::{LayerFile, Library};
use crate::time::{Changes, Clock, Formula, Leaf, Schedule};
use crate::{Error, VariantSet, limits};

/// Each pass can only uncover needs one level further in; real scenes take one or two.
const MAX_PASSES: usize = 8;

/// Enough prims that a thread's caches warm up, and few enough to share out evenly.
const CHUNK: usize = 2048;

/// A scene, and what is known about it.
pub struct Description {
    pub prims: PathTree<Prim>,
    pub schedule: Schedule,
    pub variant_sets: Vec<VariantSet>,
    /// The prims that have payloads.
    pub payloads: Vec<Path>,
}

/// What every prim's description draws on.
pub struct Context<'a> {
    pub composition: &'a Composition,
    pub library: &'a Library,
    pub root: &'a LayerFile,
    pub clock: &'a Arc<Clock>,
}

/// What describing prims turns up beside their data.
#[derive(Default)]
struct Findings {
    varying: Vec<(Path, Vec<(primrow_scene::Locator, Changes)>)>,
    variant_sets: Vec<VariantSet>,
    payloads: Vec<Path>,
    /// Paths that are pointed at, but not placed.
    missing: Vec<Path>,
    /// The primvars that materials take values from.
    read_primvars: HashSet<Token>,
}

/// `needed` are prims to place at their own paths, even if they lie in an instance.
pub fn describe(cx: &Context<'_>, needed: &[Path]) -> Result<Description, Error> {
    let mut exceptions = Exceptions::default();
    let mut pass = 0;
    loop {
        let placement = Placement::new(cx, &exceptions).ok_or_else(|| Error::Limit {
            file: cx.root.location.name(),
            reason: limits::TOO_MANY_PRIMS.into(),
        })?;
        let (prims, mut findings) = describe_all(cx, &placement);
        findings.missing.extend(needed.iter().chain(&placement.collected));
        pass += 1;
        if pass == MAX_PASSES || !exceptions.learn(&placement, &findings) {
            return Ok(assemble(cx, &placement, prims, findings));
        }
    }
}

fn describe_all(cx: &Context<'_>, placement: &Placement<'_>) -> (Vec<Vec<Prim>>, Findings) {
    let chunks = placement.prims.par_chunks(CHUNK).map(|chunk| {
        let mut describer = Describer::new(cx, placement);
        let prims = chunk.iter().map(|placed| describer.describe(placed)).collect();
        (prims, describer.findings)
    });
    let (prims, parts): (Vec<Vec<Prim>>, Vec<Findings>) = chunks.unzip();

    let mut all = Findings::default();
    for part in parts {
        all.varying.extend(part.varying);
        all.variant_sets.extend(part.variant_sets);
        all.payloads.extend(part.payloads);
        all.missing.extend(part.missing);
        all.read_primvars.extend(part.read_primvars);
    }
    (prims, all)
}

fn assemble(
    cx: &Context<'_>,
    placement: &Placement<'_>,
    prims: Vec<Vec<Prim>>,
    findings: Findings,
) -> Description {
    let Findings { mut varying, variant_sets, payloads, .. } = findings;
    let root = Prim { kind: Token::EMPTY, data: globals(cx) };
    varying.push((Path::ROOT, Changes::of_prim(&root.data)));

    let mut tree = PathTree::new(root);
    for (placed, prim) in placement.prims.iter().zip(prims.into_iter().flatten()) {
        tree.insert(placed.path, prim, |_| Prim::default());
    }
    add_warnings(&mut tree, &cx.composition.problems);
    Description { prims: tree, schedule: Schedule::new(varying), variant_sets, payloads }
}

/// A problem at a prim that the scene lacks goes to the nearest above it.
fn add_warnings(tree: &mut PathTree<Prim>, problems: &[(Path, String)]) {
    let mut by_prim = HashMap::<Path, Vec<Arc<str>>>::default();
    for (path, message) in problems {
        let nearest = path.ancestors().find(|&path| tree.get(path).is_some()).unwrap_or_default();
        let message = if nearest == *path { message.clone() } else { format!("{path}: {message}") };
        by_prim.entry(nearest).or_default().push(message.into());
    }
    for (path, mut messages) in by_prim {
        let Some(prim) = tree.get_mut(path) else { continue };
        messages.extend(prim.data.get(WARNINGS).unwrap_or_default().iter().cloned());
        messages.sort();
        messages.dedup();
        prim.data = prim.data.with(WARNINGS, Array::from(messages));
    }
}

fn globals(cx: &Context<'_>) -> Container {
    let metadata = cx.root.layer.metadata();
    let either = |key, old_key| metadata.number(key).or(metadata.number(old_key));
    let positive = |key| metadata.number(key).filter(|&number| number > 0.0);
    let numbers = [
        (globals::START_TIME, either("startTimeCode", "startFrame")),
        (globals::END_TIME, either("endTimeCode", "endFrame")),
        (globals::TIME_CODES_PER_SECOND, Some(cx.time_codes_per_second())),
        (globals::FRAMES_PER_SECOND, positive("framesPerSecond")),
        (globals::METERS_PER_UNIT, positive("metersPerUnit")),
    ];
    let numbers = numbers.map(|(field, number)| (field.locator(), number.map(Into::into)));
    let others = [
        (globals::UP_AXIS.locator(), metadata.token("upAxis").map(Into::into)),
        (globals::DEFAULT_PRIM.locator(), metadata.token("defaultPrim").map(Into::into)),
        (globals::TIME.locator(), Leaf::source(Formula::Time, cx.clock)),
    ];
    let present = numbers.into_iter().chain(others).filter_map(|(at, source)| Some((at, source?)));
    present.fold(Container::default(), |data, (at, source)| data.with_source(at, source))
}

impl Context<'_> {
    fn time_codes_per_second(&self) -> f64 {
        self.root.layer.metadata().time_codes_per_second()
    }
}
