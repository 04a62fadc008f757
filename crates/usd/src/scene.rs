//! A USD stage as a scene index.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use primrow_scene::schema::globals;
use primrow_scene::{DataSource, Field, Locator, Observers, Path, Prim, SceneIndex, SceneView};

use crate::cache::Cache;
use crate::compose::{Changes, Choices, Composed, Composer, Composition};
use crate::describe::Patch;
use crate::file::Location;
use crate::library::{File, Library};
use crate::prims::Prims;
use crate::stage::{Sources, Stage, check_variant};
use crate::threads::Pool;
use crate::write::Metadata;
use crate::{AuthoredPrim, Error, Options, PrimArc, VariantSet, root_metadata};

/// Some seconds of a heavy cache, and little beside what a scene that has one takes anyway.
const CACHE_BUDGET: usize = 256_000_000;

/// A composed USD stage at one time, which any thread can read and change.
///
/// Every change sends notices for just what differs, and one that fails changes nothing. A thread
/// that holds a [view](SceneIndex::view) must not make one, and nor must an observer.
pub struct UsdScene {
    sources: Sources,
    cache: Arc<Cache>,
    current: RwLock<Current>,
    /// Held from a change until its notices are out, so that they arrive in the changes' order.
    stage: Mutex<Stage>,
    observers: Observers,
}

/// What can be asked of the scene while a change is under way.
struct Current {
    prims: Prims,
    composition: Arc<Composition>,
    choices: Choices,
    /// How many of the cache's faults the root tells of.
    faults: usize,
}

impl UsdScene {
    /// Reads a `.usda`, `.usdc`, `.usd` or `.usdz` file, at its start time.
    ///
    /// Only a fault of this file itself is an error. One in a file that it refers to becomes a
    /// [warning](primrow_scene::schema::prim::WARNINGS) on the prim that refers to it.
    pub fn open(file: impl AsRef<std::path::Path>) -> Result<Arc<Self>, Error> {
        Self::open_with(file, Options::default())
    }

    /// As [`open`](Self::open), with a time, variants, payloads or a mask of your choice.
    pub fn open_with(
        file: impl AsRef<std::path::Path>,
        options: Options,
    ) -> Result<Arc<Self>, Error> {
        let Options { time, mut choices, mut mask, cache_budget } = options;
        // A later rule replaces those beneath it, so the outer ones come last.
        mask.sort_unstable_by_key(|prim| std::cmp::Reverse(prim.depth()));
        mask.first().inspect(|_| choices.mask.set(Path::ROOT, false));
        mask.iter().for_each(|&prim| choices.mask.set(prim, true));
        let cache = Cache::new(cache_budget.unwrap_or(CACHE_BUDGET), !mask.is_empty());
        let sources = Sources {
            root: Location::on_disk(file.as_ref()),
            library: Library::new(Arc::downgrade(&cache), Location::on_disk(file.as_ref())),
            stacks: Default::default(),
            clock: Arc::default(),
        };

        let composition = Arc::new(sources.compose(&choices, &Changes::default(), None)?);
        Pool::Layer.retire();
        for (&(prim, set), &choice) in &choices.variants {
            check_variant(&composition, prim, set, choice)?;
        }
        mask.into_iter()
            .try_for_each(|prim| composition.find(prim).map(drop).ok_or(Error::NoPrim(prim)))?;
        let stage = Mutex::new(Stage::new(composition.clone()));
        let current =
            Current { prims: Prims::new(), composition: composition.clone(), choices, faults: 0 };
        let scene = Self {
            sources,
            cache,
            current: current.into(),
            stage,
            observers: Observers::default(),
        };

        let mut stage = scene.stage.lock();
        scene.update(&mut stage, composition, &Changes::default(), None)?;
        let time = time.filter(|time| time.is_finite()).unwrap_or(*scene.time_range().start());
        scene.sources.clock.set(time);
        stage.playback().preload(&scene.cache, None, time);
        scene.tell_of_faults(&stage);
        drop(stage);
        Pool::Scene.retire();
        Ok(Arc::new(scene))
    }

    /// The current time code.
    pub fn time(&self) -> f64 {
        self.sources.clock.now()
    }

    /// The stage's first and last time codes. Both are 0 if it names none.
    pub fn time_range(&self) -> RangeInclusive<f64> {
        let current = self.current.read_recursive();
        let get = |field| current.prims.tree.get(Path::ROOT)?.data.get(field);
        get(globals::START_TIME).unwrap_or(0.0)..=get(globals::END_TIME).unwrap_or(0.0)
    }

    /// The time codes between which its samples change, whatever range it names; none if it is still.
    pub fn animated_range(&self) -> Option<RangeInclusive<f64>> {
        self.stage.lock().playback().schedule.range()
    }

    /// Moves to a time code, and dirties what differs between the two times. A time that is not
    /// finite is ignored.
    pub fn set_time(&self, time: f64) {
        let mut stage = self.stage.lock();
        let before = self.time();
        if time == before || !time.is_finite() {
            return;
        }
        stage.playback().preload(&self.cache, Some(before), time);
        let current = self.current.write();
        self.sources.clock.set(time);
        drop(current);
        self.observers.notify(&stage.playback().schedule.notices(before, time));
        self.tell_of_faults(&stage);

        // A step of more than a second is a jump, and says nothing of the next.
        let step = time - before;
        if step.abs() <= self.sources.context(&stage.composition).time_codes_per_second() {
            stage.playback().read_ahead(&self.cache, time, time + step);
        }
    }

    /// The files to watch: those whose change, creation or removal would change the scene. Of an
    /// image sequence or a set of UDIM tiles, they are all that exist now.
    pub fn files(&self) -> Vec<PathBuf> {
        self.sources.library.paths()
    }

    /// Reads again the layers that changed on disk, and says whether the scene did. If a layer that
    /// was readable no longer is, the scene stays as it was.
    pub fn reload(&self) -> Result<bool, Error> {
        self.reload_where(|_| true)
    }

    /// As [`reload`](Self::reload), for a caller that knows which of the [`files`](Self::files) were
    /// saved. No other is looked at, which in a large set is most of a reload's time.
    ///
    /// After an error, all of `saved` are still to be reloaded.
    pub fn reload_files(&self, saved: &[PathBuf]) -> Result<bool, Error> {
        let saved = Vec::from_iter(saved.iter().map(|file| Location::on_disk(file).disk));
        let saved = saved.iter().map(|file| file.as_os_str()).collect();
        self.reload_where(|file| file.is_among(&saved))
    }

    fn reload_where(&self, may_differ: impl Fn(&File) -> bool + Send) -> Result<bool, Error> {
        let mut stage = self.stage.lock();
        let Sources { library, stacks, .. } = &self.sources;
        let files = Pool::Scene.run(|| library.refresh(may_differ));
        library.opener.close();
        if files.is_empty() {
            return Ok(false);
        }
        let choices = self.current.read_recursive().choices.clone();
        let result = stacks.attempt(|| {
            let changes = Changes::of_files(&files, stacks);
            let composition = self.sources.compose(&choices, &changes, Some(&stage.composition))?;
            self.cache.clear_faults();
            self.update(&mut stage, Arc::new(composition), &changes, None)
        });
        result.inspect_err(|_| library.revert(&files))
    }

    /// Every variant set, parents first. Those inside native instances, which can't be switched,
    /// are left out.
    pub fn variant_sets(&self) -> Vec<VariantSet> {
        let current = self.current.read_recursive();
        current.choosable().flat_map(|prim| prim.variant_sets()).collect()
    }

    /// Selects a variant, whatever the files say now or later.
    pub fn select_variant(
        &self,
        prim: impl Into<Path>,
        set: &str,
        choice: &str,
    ) -> Result<(), Error> {
        let prim = prim.into();
        let [set, choice] = [set, choice].map(primrow_scene::Token::new);
        let mut stage = self.stage.lock();
        let mut choices = self.current.read_recursive().choices.clone();
        choices.variants.insert((prim, set), choice);
        let changes = Changes::of_variant(prim, &stage.composition);
        let composition = self.sources.compose(&choices, &changes, Some(&stage.composition))?;
        check_variant(&composition, prim, set, choice)?;
        self.update(&mut stage, Arc::new(composition), &changes, Some(choices)).map(drop)
    }

    /// The prims that have payloads, each with whether they are loaded.
    pub fn payloads(&self) -> Vec<(Path, bool)> {
        let current = self.current.read_recursive();
        let prims = current.choosable().filter(|prim| prim.has_payload());
        prims.map(|prim| (prim.path, current.choices.loaded.contains(prim.path))).collect()
    }

    /// Loads or unloads the payloads at and beneath a prim.
    pub fn set_loaded(&self, prim: impl Into<Path>, is_loaded: bool) -> Result<(), Error> {
        let prim = prim.into();
        let mut stage = self.stage.lock();
        let mut choices = self.current.read_recursive().choices.clone();
        choices.loaded.set(prim, is_loaded);
        let changes = Changes::of_payloads(prim);
        let composition = self.sources.compose(&choices, &changes, Some(&stage.composition))?;
        stage.composition.find(prim).or(composition.find(prim)).ok_or(Error::NoPrim(prim))?;
        self.update(&mut stage, Arc::new(composition), &changes, Some(choices)).map(drop)
    }

    /// What the files say of a prim at the current time, without overrides. The prim may lie inside
    /// a native instance.
    pub fn authored(&self, prim: impl Into<Path>) -> Option<AuthoredPrim> {
        let composition = self.current.read_recursive().composition.clone();
        composition.authored(prim.into(), self.time())
    }

    /// The arcs that a prim's opinions come through, strongest first. It has none if it is missing.
    pub fn arcs(&self, prim: impl Into<Path>) -> Vec<PrimArc> {
        let prim = prim.into();
        let stage = self.stage.lock();
        let Sources { library, stacks, root, .. } = &self.sources;
        let choices = self.current.read_recursive().choices.clone();
        let changes = Changes::default();
        let composer = Composer::new(library, stacks, &choices, &changes);
        let composition = &*stage.composition;
        let arcs =
            Pool::Scene.run(|| composer.arcs(&library.file(root.clone()), composition, prim));
        library.opener.close();
        arcs.unwrap_or_default()
    }

    /// What a layer over this scene has to repeat, beside the root prim's globals.
    #[doc(hidden)]
    pub fn root_metadata(&self) -> Metadata {
        root_metadata::of(&self.current.read_recursive().composition.root_layer.layer)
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
        let prim = prim.into();
        let mut stage = self.stage.lock();
        if !stage.description.has(prim) {
            let patch = stage
                .reach(&self.sources, prim, || self.current.read_recursive().prims.overridden())?;
            self.apply(patch, |_| {});
        }
        let notice =
            self.current.write().prims.set_override(prim, locator.into(), Some(source.into()));
        self.observers.notify(notice.as_slice());
        Ok(())
    }

    /// Takes back the overrides at and inside `locator`; [`Locator::ALL`] takes back all of a prim's.
    pub fn clear_override(&self, prim: impl Into<Path>, locator: impl Into<Locator>) {
        let _editing = self.stage.lock();
        let notice = self.current.write().prims.set_override(prim.into(), locator.into(), None);
        self.observers.notify(notice.as_slice());
    }

    /// Moves on to a composition, made with `choices` if they are new. Returns whether it differs.
    fn update(
        &self,
        stage: &mut Stage,
        composition: Arc<Composition>,
        changes: &Changes,
        choices: Option<Choices>,
    ) -> Result<bool, Error> {
        let needed = self.current.read_recursive().prims.overridden();
        let patch = stage.update(&self.sources, composition.clone(), changes, &needed)?;
        Ok(self.apply(patch, |current| {
            current.composition = composition;
            choices.into_iter().for_each(|choices| current.choices = choices);
        }))
    }

    /// Changes the prims, and with them what `also` does. Returns whether any differ.
    fn apply(&self, patch: Patch, also: impl FnOnce(&mut Current)) -> bool {
        let mut current = self.current.write();
        also(&mut current);
        current.faults = patch.faults;
        let notices = current.prims.apply(patch);
        drop(current);
        self.observers.notify(&notices);
        !notices.is_empty()
    }

    /// Adds to the root's warnings the samples and clips that could not be read.
    fn tell_of_faults(&self, stage: &Stage) {
        if self.current.read_recursive().faults != self.cache.faults().len() {
            let mut patch = Patch::default();
            stage.description.add_root(&self.sources.context(&stage.composition), &mut patch);
            self.apply(patch, |_| {});
        }
    }
}

impl Current {
    /// The prims outside instances that may have variants or payloads, parents first.
    fn choosable(&self) -> impl Iterator<Item = &Arc<Composed>> {
        self.composition.root.with_arcs(|prim| self.prims.tree.get(prim.path).is_some())
    }
}

impl std::fmt::Debug for UsdScene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "UsdScene({} at {})", self.sources.root.name(), self.time())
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

struct View<'a>(RwLockReadGuard<'a, Current>);

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        self.0.prims.tree.get(path).map(Cow::Borrowed)
    }

    fn children(&self, path: Path) -> Vec<Path> {
        self.0.prims.tree.children(path).collect()
    }

    fn subtree(&self, root: Path) -> Vec<Path> {
        self.0.prims.tree.subtree(root).collect()
    }
}
