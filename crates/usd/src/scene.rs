//! A USD stage as a scene index.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use openusd::pcp::LoadRules;
use openusd::sdf;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use primrow_scene::schema::globals;
use primrow_scene::{
    Container, DataSource, Field, Locator, Notice, Observers, Path, PathMap, PathTree, Prim,
    SceneIndex, SceneView,
};

use crate::compose::Choices;
use crate::describe::Description;
use crate::file::Location;
use crate::library::{Freshness, Layers};
use crate::reading::{Request, check_variant, differences};
use crate::time::Clock;
use crate::{Error, Options, VariantSet};

/// A composed USD stage at one time, which any thread can read and change.
///
/// Every change sends notices for just what differs, and one that fails changes nothing. A thread
/// that holds a [view](SceneIndex::view) must not make one, and nor must an observer.
pub struct UsdScene {
    root: Location,
    clock: Arc<Clock>,
    current: RwLock<Description>,
    files: RwLock<Vec<PathBuf>>,
    /// Held from a change until its notices are out, so that they arrive in the changes' order.
    inputs: Mutex<Inputs>,
    observers: Observers,
}

/// What the scene is made from.
struct Inputs {
    layers: Layers,
    choices: Choices,
    /// In the order in which they were set.
    overrides: Vec<(Path, Locator, DataSource)>,
    /// The data that overridden prims have in the files.
    authored: PathMap<Container>,
}

impl UsdScene {
    /// Reads a `.usda`, `.usdc`, `.usd` or `.usdz` file, at its start time.
    ///
    /// Only a fault of this file itself is an error. One in a file that it refers to becomes a
    /// [warning](primrow_scene::schema::prim::WARNINGS) on the prim that refers to it.
    pub fn open(file: impl AsRef<std::path::Path>) -> Result<Arc<Self>, Error> {
        Self::open_with(file, Options::default())
    }

    /// As [`open`](Self::open), with a time, variants or payloads of your choice.
    pub fn open_with(
        file: impl AsRef<std::path::Path>,
        options: Options,
    ) -> Result<Arc<Self>, Error> {
        let (root, clock) = (Location::on_disk(file.as_ref()), Arc::default());
        let payloads = if options.unloads_payloads { LoadRules::none() } else { LoadRules::all() };
        let mut choices =
            Choices { payloads, skip_nothing: options.composes_every_prim, ..Choices::default() };
        options.variants.into_iter().for_each(|variant| choices.select(variant));

        let (earlier, freshness) = (&Layers::default(), Freshness::Recheck);
        let reading = Request {
            root: &root,
            clock: &clock,
            choices: &choices,
            needed: &[],
            earlier,
            freshness,
        }
        .read();
        let (description, layers) = reading.result?;
        choices.variants.iter().try_for_each(|&variant| check_variant(&description, variant))?;

        let inputs = Mutex::new(Inputs {
            layers,
            choices,
            overrides: Vec::new(),
            authored: PathMap::default(),
        });
        let (current, files) = (RwLock::new(description), RwLock::new(reading.files));
        let scene = Self { root, clock, current, files, inputs, observers: Observers::default() };
        let time = options.time.filter(|time| time.is_finite());
        scene.clock.set(time.unwrap_or(*scene.time_range().start()));
        Ok(Arc::new(scene))
    }

    /// The current time code.
    pub fn time(&self) -> f64 {
        self.clock.now()
    }

    /// The stage's first and last time codes. Both are 0 if it names none.
    pub fn time_range(&self) -> RangeInclusive<f64> {
        let current = self.current.read_recursive();
        let get = |field| current.prims.get(Path::ROOT)?.data.get(field);
        get(globals::START_TIME).unwrap_or(0.0)..=get(globals::END_TIME).unwrap_or(0.0)
    }

    /// Moves to a time code, and dirties what differs between the two times. A time that is not
    /// finite is ignored.
    pub fn set_time(&self, time: f64) {
        let _turn = self.inputs.lock();
        let before = self.clock.now();
        if time == before || !time.is_finite() {
            return;
        }
        let current = self.current.write();
        self.clock.set(time);
        let notices = current.schedule.notices(before, time);
        drop(current);
        self.observers.notify(&notices);
    }

    /// The files to watch: those whose change, creation or removal would change the scene. Of an
    /// image sequence or a set of UDIM tiles, they are all that existed when the scene was read.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.read().clone()
    }

    /// Reads again the layers that changed on disk, and says whether the scene did. If a layer that
    /// was readable no longer is, the scene stays as it was.
    pub fn reload(&self) -> Result<bool, Error> {
        let mut inputs = self.inputs.lock();
        let choices = inputs.choices.clone();
        self.read_again(&mut inputs, choices, Freshness::Recheck, |_| Ok(()))
    }

    /// Every variant set, parents first. Those inside native instances, which can't be switched,
    /// are left out.
    pub fn variant_sets(&self) -> Vec<VariantSet> {
        self.current.read_recursive().variant_sets.clone()
    }

    /// Selects a variant, whatever the files say now or later.
    pub fn select_variant(
        &self,
        prim: impl Into<Path>,
        set: &str,
        choice: &str,
    ) -> Result<(), Error> {
        let (mut inputs, variant) = (self.inputs.lock(), (prim.into(), set.into(), choice.into()));
        let mut choices = inputs.choices.clone();
        choices.select(variant);
        self.read_again(&mut inputs, choices, Freshness::Reuse, |found| {
            check_variant(found, variant)
        })
        .map(drop)
    }

    /// The prims that have payloads, each with whether they are loaded.
    pub fn payloads(&self) -> Vec<(Path, bool)> {
        let inputs = self.inputs.lock();
        let is_loaded = |path: Path| inputs.choices.payloads.is_loaded(&stage_path(path));
        self.current.read_recursive().payloads.iter().map(|&path| (path, is_loaded(path))).collect()
    }

    /// Loads or unloads the payloads at and beneath a prim.
    pub fn set_loaded(&self, prim: impl Into<Path>, is_loaded: bool) -> Result<(), Error> {
        let (mut inputs, prim) = (self.inputs.lock(), prim.into());
        let mut choices = inputs.choices.clone();
        match is_loaded {
            true => choices.payloads.load_with_descendants(stage_path(prim)),
            false => choices.payloads.unload(stage_path(prim)),
        }
        let was_there = self.current.read_recursive().prims.get(prim).is_some();
        let check = |found: &Description| match was_there || found.prims.get(prim).is_some() {
            true => Ok(()),
            false => Err(Error::NoPrim(prim)),
        };
        self.read_again(&mut inputs, choices, Freshness::Reuse, check).map(drop)
    }

    /// Gives one field of a prim a value that no file can change, until it is
    /// [cleared](Self::clear_override). The prim may lie inside a native instance.
    pub fn set_override<T: Into<DataSource>>(
        &self,
        prim: impl Into<Path>,
        field: Field<T>,
        value: impl Into<T>,
    ) -> Result<(), Error> {
        self.override_source(prim, field, value.into())
    }

    /// As [`set_override`](Self::set_override), for any data source at any locator.
    pub fn override_source(
        &self,
        prim: impl Into<Path>,
        locator: impl Into<Locator>,
        source: impl Into<DataSource>,
    ) -> Result<(), Error> {
        let (mut inputs, prim, locator) = (self.inputs.lock(), prim.into(), locator.into());
        let covered = inputs.overrides.extract_if(.., |old| old.0 == prim && locator.covers(old.1));
        let replaced: Vec<_> = covered.collect();
        inputs.overrides.push((prim, locator, source.into()));
        if self.refresh(&mut inputs, prim) {
            return Ok(());
        }
        let choices = inputs.choices.clone();
        let check =
            |found: &Description| found.prims.get(prim).map(drop).ok_or(Error::NoPrim(prim));
        let result = self.read_again(&mut inputs, choices, Freshness::Reuse, check);
        result.map(drop).inspect_err(|_| {
            inputs.overrides.pop();
            inputs.overrides.extend(replaced);
        })
    }

    /// Takes back the overrides at and inside `locator`; [`Locator::ALL`] takes back all of a prim's.
    pub fn clear_override(&self, prim: impl Into<Path>, locator: impl Into<Locator>) {
        let (mut inputs, prim, locator) = (self.inputs.lock(), prim.into(), locator.into());
        inputs.overrides.retain(|known| known.0 != prim || !locator.covers(known.1));
        self.refresh(&mut inputs, prim);
    }

    /// Applies one prim's overrides anew. Returns whether there is such a prim.
    fn refresh(&self, inputs: &mut Inputs, path: Path) -> bool {
        let mut current = self.current.write();
        let Some(prim) = current.prims.get_mut(path) else { return false };
        let before = prim.data.clone();
        prim.data = inputs.authored.remove(path).unwrap_or_else(|| before.clone());
        let own = inputs.overrides.iter().filter(|known| known.0 == path);
        apply(own, &mut current.prims, &mut inputs.authored);

        let after = current.prims.get(path).map(|prim| before.differences(&prim.data));
        drop(current);
        if let Some(locators) = after.filter(|locators| !locators.is_empty()) {
            self.observers.notify(&[Notice::Dirtied { paths: [path].into(), locators }]);
        }
        true
    }

    /// Replaces the scene, if `check` accepts the new one. Returns whether they differ.
    fn read_again(
        &self,
        inputs: &mut Inputs,
        choices: Choices,
        freshness: Freshness,
        check: impl FnOnce(&Description) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let needed: Vec<Path> = inputs.overrides.iter().map(|known| known.0).collect();
        let (root, clock, earlier) = (&self.root, &self.clock, &inputs.layers);
        let reading =
            Request { root, clock, choices: &choices, needed: &needed, earlier, freshness }.read();
        let (mut next, layers) =
            match reading.result.and_then(|found| check(&found.0).map(|()| found)) {
                Ok(found) => found,
                Err(error) => {
                    // Mending any of them may be what lets the next reading succeed.
                    let mut files = self.files.write();
                    files.extend(reading.files);
                    files.sort();
                    files.dedup();
                    return Err(error);
                }
            };
        (inputs.layers, inputs.choices, inputs.authored) = (layers, choices, PathMap::default());
        *self.files.write() = reading.files;

        apply(inputs.overrides.iter(), &mut next.prims, &mut inputs.authored);
        let notices = differences(&self.current.read_recursive().prims, &mut next.prims);
        let _replaced = std::mem::replace(&mut *self.current.write(), next);
        self.observers.notify(&notices);
        Ok(!notices.is_empty())
    }
}

fn apply<'a>(
    overrides: impl Iterator<Item = &'a (Path, Locator, DataSource)>,
    prims: &mut PathTree<Prim>,
    authored: &mut PathMap<Container>,
) {
    for (path, locator, source) in overrides {
        let Some(prim) = prims.get_mut(*path) else { continue };
        if authored.get(*path).is_none() {
            authored.insert(*path, prim.data.clone());
        }
        prim.data = prim.data.with_source(*locator, source.clone());
    }
}

fn stage_path(path: Path) -> sdf::Path {
    path.to_string().as_str().into()
}

impl std::fmt::Debug for UsdScene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "UsdScene({} at {})", self.root.name(), self.time())
    }
}

impl SceneIndex for UsdScene {
    fn view(&self) -> Box<dyn SceneView + '_> {
        // Filters may view one input twice, which must not queue behind a waiting change.
        Box::new(View(self.current.read_recursive()))
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

struct View<'a>(RwLockReadGuard<'a, Description>);

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        self.0.prims.get(path).map(Cow::Borrowed)
    }

    fn children(&self, path: Path) -> Vec<Path> {
        self.0.prims.children(path).collect()
    }

    fn subtree(&self, root: Path) -> Vec<Path> {
        self.0.prims.subtree(root).collect()
    }
}
