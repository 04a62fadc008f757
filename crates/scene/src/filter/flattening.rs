//! Inherited data, written out on every prim.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::DMat4;
use parking_lot::RwLock;

use crate::read::transform::resets_stack;
use crate::schema::prim::{MATERIAL_BINDING, PURPOSE, RESET_XFORM_STACK, VISIBILITY, XFORM};
use crate::schema::primvars::{CONSTANT, INTERPOLATION, PRIMVARS};
use crate::{
    Container, DataSource, Locator, LocatorSet, Notice, Observer, Observers, Path, Prim, Sampled,
    SceneIndex, SceneView, Value,
};

/// A scene in which every prim holds what it inherits: visibility, purpose, material binding,
/// primvars that are declared constant and, on request, its world transform.
pub struct Flattening {
    input: Arc<dyn SceneIndex>,
    inherited: LocatorSet,
    observers: Observers,
}

impl Flattening {
    /// Flattens all but transforms.
    pub fn new(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        Self::with(input, &[])
    }

    /// Flattens transforms too: each prim gets its world transform, and resets the stack.
    pub fn with_transforms(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        Self::with(input, &[XFORM.into(), RESET_XFORM_STACK.into()])
    }

    fn with(input: Arc<dyn SceneIndex>, more: &[Locator]) -> Arc<Self> {
        let always = [VISIBILITY.into(), PURPOSE.into(), MATERIAL_BINDING.into(), PRIMVARS.into()];
        let inherited = always.iter().chain(more).copied().collect();
        let flattening = Arc::new(Self { input, inherited, observers: Observers::default() });
        flattening.input.observers().add(&flattening);
        flattening
    }

    /// What changes in a subtree when `dirtied` changes at its top.
    fn affected(&self, dirtied: &LocatorSet) -> LocatorSet {
        let mut affected: LocatorSet =
            self.inherited.iter().filter(|&l| dirtied.intersects(l)).collect();
        if affected.covers(RESET_XFORM_STACK) {
            affected.insert(XFORM);
        }
        affected
    }
}

impl SceneIndex for Flattening {
    fn view(&self) -> Box<dyn SceneView + '_> {
        let transforms = self.inherited.covers(XFORM);
        Box::new(View { input: self.input.view(), transforms, parents: RwLock::default() })
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for Flattening {
    fn notify(&self, notices: &[Notice]) {
        let view = self.input.view();
        let mut all = notices.to_vec();
        for notice in notices {
            let (tops, locators) = match notice {
                Notice::Added(prims) => {
                    (prims.iter().map(|e| e.0).collect(), self.inherited.clone())
                }
                Notice::Dirtied { paths, locators } => (paths.to_vec(), self.affected(locators)),
                Notice::Removed(_) | Notice::Renamed(_) => continue,
            };
            if locators.is_empty() {
                continue;
            }
            let mut paths = descendants(&*view, &tops);
            // A top needs no second notice unless more of it changed than the first one said.
            if let Notice::Dirtied { locators: own, .. } = notice
                && !locators.iter().all(|locator| own.covers(locator))
            {
                paths.extend(tops);
            }
            if !paths.is_empty() {
                all.push(Notice::Dirtied { paths: paths.into(), locators });
            }
        }
        drop(view);
        self.observers.notify(&all);
    }
}

/// The prims beneath `tops` that are not tops themselves, each once.
fn descendants(view: &dyn SceneView, tops: &[Path]) -> Vec<Path> {
    let mut seen: HashSet<Path> = tops.iter().copied().collect();
    let mut found = Vec::new();
    let mut pending = tops.to_vec();
    while let Some(path) = pending.pop() {
        for child in view.children(path).into_iter().filter(|&child| seen.insert(child)) {
            found.push(child);
            pending.push(child);
        }
    }
    found
}

struct View<'a> {
    input: Box<dyn SceneView + 'a>,
    transforms: bool,
    /// The flattened data of the parents met so far.
    parents: RwLock<HashMap<Path, Container>>,
}

impl View<'_> {
    fn flattened_parent(&self, path: Path) -> Container {
        let mut unknown = Vec::new();
        let known = path.ancestors().skip(1).find_map(|ancestor| {
            let data = self.parents.read().get(&ancestor).cloned();
            unknown.extend(data.is_none().then_some(ancestor));
            data
        });
        unknown.into_iter().rev().fold(known.unwrap_or_default(), |parent, ancestor| {
            let data = self.flatten(&self.input.prim(ancestor).unwrap_or_default().data, &parent);
            self.parents.write().insert(ancestor, data.clone());
            data
        })
    }

    fn flatten(&self, own: &Container, parent: &Container) -> Container {
        let mut data = own.clone();
        if parent.get(VISIBILITY) == Some(false) {
            data = data.with(VISIBILITY, false);
        }
        for locator in [PURPOSE.locator(), MATERIAL_BINDING.locator()] {
            if let (None, Some(source)) = (own.source(locator), parent.source(locator)) {
                data = data.with_source(locator, source.clone());
            }
        }
        for (name, primvar) in parent.container(PRIMVARS).into_iter().flat_map(Container::iter) {
            let locator = PRIMVARS.locator().child(name);
            let interpolation =
                primvar.as_container().and_then(|primvar| primvar.get(INTERPOLATION));
            if interpolation == Some(CONSTANT) && own.source(locator).is_none() {
                data = data.with_source(locator, primvar.clone());
            }
        }
        if self.transforms {
            let above = parent.source(XFORM).filter(|_| !resets_stack(own));
            data = data.with_source(XFORM, product(above, own.source(XFORM)));
            data = data.with(RESET_XFORM_STACK, true);
        }
        data
    }
}

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        let prim = self.input.prim(path)?;
        let data = self.flatten(&prim.data, &self.flattened_parent(path));
        Some(Cow::Owned(Prim { kind: prim.kind, data }))
    }

    fn children(&self, path: Path) -> Vec<Path> {
        self.input.children(path)
    }

    fn subtree(&self, root: Path) -> Vec<Path> {
        self.input.subtree(root)
    }
}

/// Stays a function of time if a factor is one, so that shutter offsets keep working.
fn product(outer: Option<&DataSource>, inner: Option<&DataSource>) -> DataSource {
    let product = Product(outer.into_iter().chain(inner).cloned().collect());
    if product.0.iter().any(|factor| matches!(factor, DataSource::Sampled(_))) {
        DataSource::Sampled(Arc::new(product))
    } else {
        product.at(0.0).into()
    }
}

struct Product(Vec<DataSource>);

impl Product {
    fn at(&self, offset: f64) -> DMat4 {
        self.0.iter().filter_map(|factor| factor.get_at::<DMat4>(offset)).product()
    }
}

impl Sampled for Product {
    fn value(&self, offset: f64) -> Option<Value> {
        Some(self.at(offset).into())
    }

    fn matrix(&self, offset: f64) -> Option<DMat4> {
        Some(self.at(offset))
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        let mut offsets: Vec<f64> =
            self.0.iter().flat_map(|factor| factor.sample_offsets(interval.clone())).collect();
        offsets.sort_by(f64::total_cmp);
        offsets.dedup();
        offsets
    }

    fn equals(&self, other: &dyn Sampled) -> bool {
        (other as &dyn std::any::Any).downcast_ref::<Self>().is_some_and(|other| self.0 == other.0)
    }
}
