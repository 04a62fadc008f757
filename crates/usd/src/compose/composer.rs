//! The walk that composes a stage.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use openusd::sdf::{self, Specifier};
use primrow_scene::schema::types;
use primrow_scene::{Path, Token};
use smallvec::smallvec;

use super::stage::Stage;
use super::{Body, Choices, Composed, Composition, Opinion, Opinions, Origin, Site, Sites, clips};
use crate::error::printable;
use crate::gaps::skeleton::Detail;
use crate::layer::{Metadata, SpecId, push_element};
use crate::library::{LayerFile, Library};
use crate::time::TimeMap;
use crate::{Error, limits};

/// How often a stage is composed again, which is rare. Variants to correct may lie one in another.
const RETRIES: usize = 8;

pub fn compose(
    root: &Arc<LayerFile>,
    library: &Arc<Library>,
    choices: &Choices,
) -> Result<Composition, Error> {
    // Where anything else has a say in the root layer's prims, twins may differ.
    let is_plain = choices.variants.is_empty()
        && choices.payloads.is_empty()
        && !choices.skip_nothing
        && root.layer.metadata().get("subLayers").is_none();
    let mut detail = if is_plain { Detail::Distinct } else { Detail::Prims };
    let mut choices = choices.clone();
    for _ in 0..RETRIES {
        match attempt(root, library, &choices, detail)? {
            (_, Some(stage)) if stage.needs_twins() => {}
            (_, Some(stage)) if !stage.corrections.is_empty() => {
                choices.corrected.extend(stage.corrections);
            }
            (composition, _) => return Ok(composition),
        }
        detail = Detail::Prims;
    }
    Ok(attempt(root, library, &choices, detail)?.0)
}

/// Also gives the stage, if one was needed, which knows whether the result is right.
fn attempt(
    root: &Arc<LayerFile>,
    library: &Arc<Library>,
    choices: &Choices,
    detail: Detail,
) -> Result<(Composition, Option<Stage>), Error> {
    let ruled = choices.payloads.rules().into_iter().map(|(path, _)| Path::new(path.as_str()));
    let chosen = ruled.chain(choices.variants.iter().map(|variant| variant.0));
    let mut composer = Composer {
        root,
        library,
        choices,
        chosen: chosen.flat_map(Path::ancestors).collect(),
        stage: None,
        detail,
        sites: Sites::default(),
        path: "/".into(),
        depth: 0,
        count: 0,
        prototypes: HashMap::default(),
        under_way: HashSet::default(),
        clips: clips::Clips::default(),
        problems: Vec::new(),
    };
    let opinions = composer.root_opinions()?;
    let body = composer.body(&opinions, None)?;
    let Composer { sites, mut problems, stage, .. } = composer;
    problems.extend(stage.iter().flat_map(Stage::problems));

    let (name, kind) = Default::default();
    let root = Composed { name, kind, is_defined: true, opinions, origin: None, body };
    Ok((Composition { root, sites, problems }, stage))
}

/// Siblings that were composed, by the site and the metadata of their only spec.
type Templates = HashMap<(u32, *const Metadata), Template>;

/// Each with the address of its layer, in order and once.
type Specs = Vec<(usize, SpecId)>;

struct Template {
    opinions: Opinions,
    /// The place among them of the spec that each copy has one of its own for.
    own: usize,
    origin: Origin,
    body: Option<Arc<Body>>,
}

struct Composer<'a> {
    root: &'a Arc<LayerFile>,
    library: &'a Arc<Library>,
    choices: &'a Choices,
    /// The prims at and above a chosen variant or payload.
    chosen: HashSet<Path>,
    /// Opened for the first prim that needs it.
    stage: Option<Stage>,
    detail: Detail,
    sites: Sites,
    /// Of the prim at hand, as the stage knows it.
    path: String,
    depth: usize,
    count: usize,
    prototypes: HashMap<String, Option<Arc<Body>>>,
    /// The specs that each prim with arcs above the one at hand started from. A prim that starts
    /// from the same would hold itself without end, which a stage doesn't always notice.
    under_way: HashSet<Specs>,
    clips: clips::Clips,
    problems: Vec<(Path, String)>,
}

impl Composer<'_> {
    fn root_opinions(&mut self) -> Result<Opinions, Error> {
        let layer = &self.root.layer;
        if self.choices.skip_nothing || layer.metadata().get("layerRelocates").is_some() {
            return self.ask(|stage, _, sites| stage.root_opinions(sites));
        }
        if layer.metadata().get("subLayers").is_some() {
            let headers = Stage::open(self.root, self.library, self.choices, Detail::Header)?;
            if headers.has_relocates() {
                self.ask(|_, _, _| Ok(()))?;
            }
            self.problems = headers.problems();
            return headers.root_opinions(&mut self.sites);
        }
        let (file, paths) = (self.root.clone(), vec![(Path::ROOT, Some(Path::ROOT))]);
        let site = self.sites.add(Site { file, time: TimeMap::IDENTITY, paths, is_clips: false });
        Ok(smallvec![Opinion { site, spec: layer.root() }])
    }

    fn ask<T>(
        &mut self,
        question: impl FnOnce(&mut Stage, &str, &mut Sites) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let stage = match &mut self.stage {
            Some(stage) => stage,
            none => none.insert(Stage::open(self.root, self.library, self.choices, self.detail)?),
        };
        let answer = stage.budget().allow(|| question(stage, &self.path, &mut self.sites));
        answer.unwrap_or_else(|| {
            let (path, most) = (printable(&self.path), limits::ARC_STEPS);
            Err(self.refusal(format!(
                "the arcs of {path} form many cycles, or lead through more than {most} others"
            )))
        })
    }

    fn skips_nothing(&self) -> bool {
        self.choices.skip_nothing || self.stage.as_ref().is_some_and(Stage::has_relocates)
    }

    fn refusal(&self, reason: impl Into<String>) -> Error {
        Error::Limit { file: self.root.location.name(), reason: reason.into() }
    }

    fn body(
        &mut self,
        parent: &[Opinion],
        prototype: Option<Origin>,
    ) -> Result<Option<Arc<Body>>, Error> {
        let inherited = self.inherited_opinions(parent)?;
        if inherited.is_empty() {
            return Ok(None);
        }
        if self.depth == limits::DEPTH {
            return Err(self.refusal(limits::TOO_DEEP));
        }
        self.depth += 1;
        let children = Vec::with_capacity(inherited.len());
        let mut body = Body { children, prototype, size: 0, has_rig: false };
        let mut templates = Templates::default();
        for (name, opinions) in inherited {
            let length = push_element(&mut self.path, name);
            let child = self.prim(name, opinions, &mut templates)?;
            self.path.truncate(length);
            child.into_iter().for_each(|child| body.add(child));
            if self.count > limits::PRIMS {
                return Err(self.refusal(limits::TOO_MANY_PRIMS));
            }
        }
        self.depth -= 1;
        Ok((!body.children.is_empty()).then(|| Arc::new(body)))
    }

    /// The children's names in order, each with the children of the parent's specs.
    fn inherited_opinions(&mut self, parent: &[Opinion]) -> Result<Vec<(Token, Opinions)>, Error> {
        let names = match parent {
            _ if self.skips_nothing() && !self.has_cycle()? => {
                self.ask(|stage, path, _| stage.child_names(path))?
            }
            &[only] if self.sites.spec(only).fields.metadata().get("primOrder").is_none() => {
                let layer = self.sites.layer(only);
                let child = |&spec| (layer.spec(spec).name, smallvec![Opinion { spec, ..only }]);
                return Ok(layer.children(only.spec).iter().map(child).collect());
            }
            _ => self.child_names(parent),
        };
        let step = |name, &opinion: &Opinion| {
            Some(Opinion { spec: self.sites.layer(opinion).child(opinion.spec, name)?, ..opinion })
        };
        let opinions = |name| parent.iter().filter_map(|opinion| step(name, opinion)).collect();
        Ok(names.into_iter().map(|name| (name, opinions(name))).collect())
    }

    fn child_names(&self, parent: &[Opinion]) -> Vec<Token> {
        let (mut names, mut seen) = (Vec::new(), HashSet::default());
        for &opinion in parent.iter().rev().filter(|&&opinion| !self.sites.site(opinion).is_clips) {
            let layer = self.sites.layer(opinion);
            let own = layer.children(opinion.spec).iter().map(|&child| layer.spec(child).name);
            names.extend(own.filter(|&name| seen.insert(name)));
            if let Some(sdf::Value::TokenVec(order)) = self.metadata(opinion).get("primOrder") {
                let order: Vec<Token> = order.iter().map(|name| Token::new(name)).collect();
                sdf::apply_ordering(&mut names, &order);
            }
        }
        names
    }

    fn metadata(&self, opinion: Opinion) -> &Metadata {
        self.sites.spec(opinion).fields.metadata()
    }

    fn prim(
        &mut self,
        name: Token,
        inherited: Opinions,
        templates: &mut Templates,
    ) -> Result<Option<Composed>, Error> {
        self.count += 1;
        let is_chosen = !self.chosen.is_empty() && self.chosen.contains(&Path::new(&self.path));
        let has_arcs = inherited.iter().any(|&opinion| self.metadata(opinion).has_arcs);
        let is_switched = is_chosen && self.has_chosen_variant();
        if !has_arcs && !is_switched && !self.skips_nothing() {
            return self.finish(name, inherited, false);
        }

        let key = self.template_key(&inherited).filter(|_| !is_chosen && !self.skips_nothing());
        if let Some(template) = key.and_then(|key| templates.get(&key)) {
            let mut opinions = template.opinions.clone();
            opinions[template.own] = inherited[0];
            let (origin, body) = (Some(template.origin), template.body.clone());
            self.count += body.as_ref().map_or(0, |body| body.own_size());
            return Ok(Some(Composed { origin, body, ..self.summary(name, opinions) }));
        }

        let specs = has_arcs.then(|| self.specs(&inherited));
        if self.has_cycle()? || specs.clone().is_some_and(|specs| !self.under_way.insert(specs)) {
            let problem = "its arcs form a cycle, so they are left out; remove one";
            self.problems.push((Path::new(&self.path), problem.into()));
            return self.finish(name, inherited, false);
        }
        let first_site = self.sites.0.len() as u32;
        let mut opinions = self.ask(Stage::opinions)?;
        clips::carry_over(&self.sites, &inherited, &mut opinions);
        let prim = self.finish(name, opinions, true)?;
        if let Some(specs) = specs {
            self.under_way.remove(&specs);
        }
        if let (Some(key), Some(Composed { opinions, body, .. })) = (key, prim.clone())
            && let Some(own) = opinions.iter().position(|&o| self.sites.is_same(o, inherited[0]))
        {
            let origin = Origin { path: Path::new(&self.path), first_site };
            templates.insert(key, Template { opinions, own, origin, body });
        }
        Ok(prim)
    }

    fn specs(&self, opinions: &[Opinion]) -> Specs {
        let spec = |&o: &Opinion| (std::ptr::from_ref(self.sites.layer(o)).addr(), o.spec);
        let mut specs: Specs = opinions.iter().map(spec).collect();
        specs.sort_unstable();
        specs.dedup();
        specs
    }

    fn has_cycle(&mut self) -> Result<bool, Error> {
        self.ask(|stage, path, _| Ok(stage.has_cycle(path)))
    }

    fn has_chosen_variant(&self) -> bool {
        let path = Path::new(&self.path);
        self.choices.variants.iter().any(|variant| variant.0 == path)
    }

    /// All that a prim's subtree depends on beside its parent, if that is just some metadata.
    fn template_key(&self, inherited: &[Opinion]) -> Option<(u32, *const Metadata)> {
        let &[only] = inherited else { return None };
        let is_leaf = self.sites.layer(only).is_leaf(only.spec);
        is_leaf.then(|| (only.site, std::ptr::from_ref(self.metadata(only))))
    }

    /// Gives a prim its clips and its children, if it is active.
    fn finish(
        &mut self,
        name: Token,
        mut opinions: Opinions,
        is_composed: bool,
    ) -> Result<Option<Composed>, Error> {
        let flag = |key| opinions.iter().find_map(|&opinion| self.metadata(opinion).number(key));
        if opinions.is_empty() || flag("active") == Some(0.0) {
            return Ok(None);
        }
        let is_instanceable = is_composed && flag("instanceable") == Some(1.0);
        let mut prototype = None;
        if is_instanceable {
            let choices = self.choices;
            prototype = self.ask(|stage, path, _| stage.prototype(path, choices))?;
        }
        let problems = self.clips.add(&mut self.sites, self.library, &mut opinions);
        self.problems.extend(problems.into_iter().map(|problem| (Path::new(&self.path), problem)));
        let body = match prototype {
            Some(prototype) => self.prototype(prototype)?,
            None => self.body(&opinions, None)?,
        };
        Ok(Some(Composed { body, ..self.summary(name, opinions) }))
    }

    /// Walks a prototype once, however many instances it has and however they nest.
    fn prototype(&mut self, root: String) -> Result<Option<Arc<Body>>, Error> {
        if let Some(known) = self.prototypes.get(&root) {
            return Ok(known.clone());
        }
        self.prototypes.insert(root.clone(), None);
        let origin = Origin { path: Path::new(&root), first_site: self.sites.0.len() as u32 };
        let instance = std::mem::replace(&mut self.path, root);
        // As in USD, clips at or above an instance don't reach into it.
        let opinions = self.ask(Stage::opinions)?;
        let body = self.body(&opinions, Some(origin))?;
        self.prototypes.insert(std::mem::replace(&mut self.path, instance), body.clone());
        Ok(body)
    }

    fn summary(&self, name: Token, opinions: Opinions) -> Composed {
        let fields = || opinions.iter().map(|&opinion| &self.sites.spec(opinion).fields);
        let kind = fields().map(|spec| spec.type_name).find(|&kind| kind != Token::EMPTY);
        // A class that is the strongest to say anything makes a class only if it isn't inherited,
        // and an inherited one lies in a spec of another name.
        let says = |&opinion: &Opinion| match self.sites.spec(opinion) {
            spec if spec.fields.specifier == Specifier::Def => Some(true),
            spec if spec.fields.specifier == Specifier::Class && spec.name == name => Some(false),
            _ => None,
        };
        let is_defined = opinions.iter().find_map(says) == Some(true);
        Composed {
            name,
            kind: kind.unwrap_or_default(),
            is_defined,
            opinions,
            origin: None,
            body: None,
        }
    }
}

impl Body {
    /// What it adds to the prims that have it.
    fn own_size(&self) -> usize {
        if self.prototype.is_some() { 0 } else { self.size }
    }

    fn add(&mut self, child: Composed) {
        self.size += 1 + child.body.as_ref().map_or(0, |body| body.own_size());
        self.has_rig |= child.body.as_ref().is_some_and(|body| body.has_rig)
            || child.kind == types::CAMERA
            || crate::describe::is_light(child.kind);
        self.children.push(child);
    }
}
