//! Describes one prim after another.

mod camera;
mod gprim;
mod instancer;
mod light;
mod material;
mod preview_surface;
mod primvars;
mod skel;
mod transform;
mod unread;

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use foldhash::HashMap;
use primrow_scene::schema::instancer::PROTOTYPE;
use primrow_scene::schema::{prim, types};
use primrow_scene::{Array, Container, DataSource, Locator, Path, Prim, Token, Value};

use self::transform::Orders;
use super::place::{Placed, Placement, Role};
use super::primvars::PrimvarNames;
use super::rigs::Rigs;
use super::sharing::{Entries, Entry, Lent, LentEntries, Sharing, container};
use super::{Context, Findings, render_settings};
use crate::compose::{Attribute, PrimView, Site};
use crate::datum::Datum;
use crate::error::printable;
use crate::kinds::{Class, class, scene_kind};
use crate::layer::Target;
use crate::limits;
use crate::names::NAMES;
use crate::time::{Formula, Leaf, Signal, varying_leaves};
use crate::udim::{self, TileSet};

/// The namespaces whose properties pass through under their own names.
const PASSED: [&str; 2] = ["hairProc:", "primrow:"];

/// One thread's state. Each kind of prim adds its methods in a module of its own.
pub struct Describer<'a> {
    pub cx: &'a Context<'a>,
    placement: &'a Placement,
    pub sharing: Sharing,
    pub orders: Orders,
    rigs: Rigs,
    pub primvar_names: PrimvarNames,
    /// Where each property that was seen lies in a prim, if it passes through.
    passed: HashMap<Token, Option<Locator>>,
    /// Of the prim at hand.
    pub(super) findings: Findings,
    warnings: Vec<Arc<str>>,
    varies: bool,
    /// Whether what was read lately may differ for another reference to the same specs, or has to be
    /// told of again: samples, asset paths, targets and warnings.
    is_particular: bool,
    /// Whether it can use every tile of a UDIM set.
    reads_tiles: bool,
}

impl<'a> Describer<'a> {
    pub fn new(cx: &'a Context<'a>, placement: &'a Placement) -> Self {
        Self {
            cx,
            placement,
            findings: Findings::default(),
            sharing: Sharing::default(),
            orders: Orders::default(),
            rigs: Rigs::default(),
            primvar_names: PrimvarNames::default(),
            passed: HashMap::default(),
            warnings: Vec::new(),
            varies: false,
            is_particular: false,
            reads_tiles: false,
        }
    }

    pub fn describe(&mut self, placed: &'a Placed) -> (Prim, Option<Box<Findings>>) {
        let view = self.view(placed);
        self.reads_tiles = placed.prim.kind == types::MATERIAL;
        self.varies = !placed.scope.primvars.is_empty();
        self.placement.problems(placed).into_iter().for_each(|problem| self.warn(problem));
        self.findings.reads.extend(placed.collected());
        let mut data = match class(placed.prim.kind) {
            Class::Gprim => self.gprim(placed, &view),
            _ => self.data(placed, &view, |this, entries| this.by_kind(placed, &view, entries)),
        };
        self.report_stand_in(placed);
        if !self.warnings.is_empty() {
            data = data.with(prim::WARNINGS, self.warnings.drain(..).collect::<Array<_>>());
        }
        if self.varies {
            self.findings.varying = varying_leaves(&data);
        }
        let findings =
            (!self.findings.is_empty()).then(|| std::mem::take(&mut self.findings).into());
        (Prim { kind: scene_kind(placed.prim.kind), data }, findings)
    }

    /// What any prim may have, with what `own` adds for its kind.
    #[inline]
    fn data(
        &mut self,
        placed: &Placed,
        view: &PrimView<'a>,
        own: impl FnOnce(&mut Self, &mut Entries),
    ) -> Container {
        let mut entries = Entries::new();
        self.common(view, &mut entries);
        match placed.role {
            Role::Undefined | Role::Prototype => entries.push((PROTOTYPE.name(), true.into())),
            Role::InstanceOf(prototype) => {
                self.native_instance(placed, view, prototype, &mut entries);
            }
            Role::Plain => {}
        }
        own(self, &mut entries);
        self.pass_through(view, container(&mut entries))
    }

    /// Tells of what a model's stand-in leaves out, and of the files that it is made from.
    fn report_stand_in(&mut self, placed: &Placed) {
        let Some(report) = &placed.stand_in else { return };
        self.findings.files.extend(&report.files);
        report.problems.iter().for_each(|problem| self.warn(problem));
    }

    fn common(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        let class = class(view.prim.kind);
        if class >= Class::Xformable {
            self.transform(view, entries);
        }
        if class >= Class::Imageable {
            if let Some(visibility) = view.attribute(prim::VISIBILITY.name()) {
                let source = self.computed(Formula::Visibility(visibility.signal()));
                entries.extend(source.map(|source| (prim::VISIBILITY.name(), source)));
            }
            self.copy(view, prim::PURPOSE.name(), entries);
        }
        let schemas = view.api_schemas();
        if !schemas.is_empty() {
            self.check_emission(class, &schemas);
            self.check_schemas(view, &schemas);
            self.check_collections(view);
            entries.push((prim::API_SCHEMAS.name(), schemas.into()));
        }
        for (name, what) in view.unread() {
            self.warn(format_args!(
                "the {what} of {name} is not read; export a plain value or time samples instead"
            ));
        }
    }

    fn check_collections(&mut self, view: &PrimView<'a>) {
        if view.names().any(|name| name.as_str().ends_with(":membershipExpression")) {
            self.warn("a collection's path expression is not read; list its members instead");
        }
    }

    fn by_kind(&mut self, placed: &Placed, view: &PrimView<'a>, entries: &mut Entries) {
        match (view.prim.kind, class(view.prim.kind)) {
            (types::POINT_INSTANCER, _) => self.point_instancer(placed, view, entries),
            (types::MATERIAL, _) => self.material(view, entries),
            (types::SKELETON, _) => self.skeleton(placed, view, entries),
            (types::CAMERA, _) => self.camera(view, entries),
            (_, Class::Light) => self.light(view, entries),
            (kind, _) if kind == NAMES.geom_subset => self.check_subset(view),
            (kind, Class::Folded)
                if matches!(kind.as_str(), "RenderSettings" | "RenderProduct") =>
            {
                render_settings::warning(self.cx, view).into_iter().for_each(|it| self.warn(it));
            }
            _ => {}
        }
    }

    fn pass_through(&mut self, view: &PrimView<'a>, mut data: Container) -> Container {
        for name in view.names() {
            let text =
                || Some(name.as_str()).filter(|text| PASSED.iter().any(|p| text.starts_with(p)));
            let Some(at) = *self.passed.entry(name).or_insert_with(|| locator(text()?)) else {
                continue;
            };
            let source = match view.is_relationship(name) {
                true => Some(self.prim_targets(view, name).into()),
                false => self.source(view, name),
            };
            data = source.into_iter().fold(data, |data, source| data.with_source(at, source));
        }
        data
    }

    pub fn warn(&mut self, message: impl Display) {
        let message: Arc<str> = printable(&message.to_string()).into();
        self.is_particular = true;
        if !self.warnings.contains(&message) {
            self.warnings.push(message);
        }
    }

    pub fn view(&self, placed: &'a Placed) -> PrimView<'a> {
        placed.prim.view(placed.path, &placed.scope.origins)
    }

    /// The prim at a path that the one at hand points at.
    pub fn find(&mut self, path: Path) -> Option<&'a Placed> {
        self.findings.reads.push(path);
        self.placement.find(path)
    }

    /// The prims that a relationship leads to, also through other relationships.
    pub fn prim_targets(&mut self, view: &PrimView<'a>, name: Token) -> Vec<Path> {
        self.is_particular = true;
        let mut paths = Vec::new();
        let mut forwarded = Vec::new();
        let mut pending: Vec<Target> = view.targets(name).into_iter().rev().collect();
        while let Some(target) = pending.pop() {
            match (self.find(target.prim), target.property) {
                (_, None) => paths.push(target.prim),
                (Some(placed), Some(name)) if !forwarded.contains(&target) => {
                    forwarded.push(target);
                    pending.extend(self.view(placed).targets(name).into_iter().rev());
                }
                _ => {}
            }
        }
        paths
    }

    /// Adds the attributes named as the ends of `fields`, in the container that those start with.
    #[inline]
    pub fn group(&mut self, view: &PrimView<'a>, fields: &[Locator], entries: &mut Entries) {
        let mut inner = LentEntries::new();
        self.lend_fields(view, fields, &mut inner);
        entries.push((fields[0].names()[0], self.sharing.container(&mut inner).into()));
    }

    #[inline]
    fn lend_fields(&mut self, view: &PrimView<'a>, fields: &[Locator], to: &mut LentEntries<'a>) {
        for name in fields.iter().map(|field| field.names()[1]) {
            if let Some(source) = self.lend(view, name) {
                to.push((name, source));
            }
        }
    }

    /// Adds an attribute under its own name, if it has a value.
    #[inline]
    pub fn copy(&mut self, view: &PrimView<'a>, name: Token, entries: &mut Entries) {
        if let Some(source) = self.source(view, name) {
            entries.push((name, source));
        }
    }

    #[inline]
    pub fn source(&mut self, view: &PrimView<'a>, name: Token) -> Option<DataSource> {
        self.lend(view, name).map(Lent::into_source)
    }

    #[inline]
    fn lend(&mut self, view: &PrimView<'a>, name: Token) -> Option<Lent<'a>> {
        let attribute = view.attribute(name)?;
        match attribute.constant() {
            Some(Cow::Borrowed(Datum::Value(value))) => Some(Lent::Value(value)),
            Some(Cow::Owned(Datum::Value(value))) => Some(DataSource::Value(value).into()),
            _ => {
                let signal = self.with_assets_found(attribute);
                self.computed(Formula::Attribute(signal)).map(Lent::Source)
            }
        }
    }

    /// A leaf if the formula depends on time, and otherwise its value.
    pub fn computed(&mut self, formula: Formula) -> Option<DataSource> {
        self.varies |= formula.varies();
        self.is_particular |= formula.varies();
        let streamed = formula.signals().filter(|signal| signal.is_streamed() && signal.varies());
        self.findings.streamed.extend(streamed.cloned());
        Leaf::source(formula, self.cx.clock)
    }

    fn with_assets_found(&mut self, attribute: Attribute<'a>) -> Signal {
        let signal = attribute.signal();
        if !attribute.is_asset {
            return signal;
        }
        self.is_particular = true;
        let mut find = |name: &Arc<str>| self.asset(attribute.site, name);
        signal.map(|value| match value {
            Datum::Asset(name) => {
                find(name).map_or(Datum::Block, |asset| Datum::Value(asset.into()))
            }
            Datum::Assets(names) => {
                Datum::Value(Value::Assets(names.iter().filter_map(&mut find).collect()))
            }
            other => other.clone(),
        })
    }

    fn asset(&mut self, site: &Site, name: &Arc<str>) -> Option<Arc<dyn primrow_scene::Asset>> {
        let name = site.variables.evaluate(name).map_err(|why| self.warn(why)).ok()?.to_string();
        if name.is_empty() {
            return None;
        }
        let library = self.cx.library;
        let mut find = |name: &str| {
            let file = library.find(&site.file.location, name, &mut self.findings.files);
            file.map(|file| file.asset())
        };
        let found = if name.contains(udim::MARK) {
            // Tiles of any number are files of the scene, which looking for the pattern records.
            find(&name.replace(udim::MARK, "####"));
            let tile =
                |number: u32| Some((number, find(&name.replace(udim::MARK, &number.to_string()))?));
            TileSet::of(udim::NUMBERS.filter_map(tile).collect())
        } else {
            find(&name)
        };
        if name.contains(udim::MARK) && !self.reads_tiles {
            self.warn(format_args!(
                "only the first tile of {name} is used; bake the tiles into one image"
            ));
        }
        if found.is_none() {
            let layer = site.file.location.name();
            self.warn(format_args!(
                "the file {name}, named in {layer}, is missing; check the path"
            ));
        }
        found
    }
}

/// Where a namespaced property lies.
fn locator(name: &str) -> Option<Locator> {
    let at = Locator::new(&name.replace(':', "/"));
    (1..=limits::NESTING).contains(&at.names().len()).then_some(at)
}
