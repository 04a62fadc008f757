//! What the files say of one prim, and where they say it.

use std::sync::Arc;

use foldhash::HashMap;
use primrow_scene::{Path, Token, Value};

use super::index::{Id, Index, ROOT, is_variant};
use super::{Composed, Composer, Composition};
use crate::layer::{Form, Target};
use crate::library::File;

/// A prim as its files have it, from [`UsdScene::authored`](crate::UsdScene::authored).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AuthoredPrim {
    /// Its type, which may be empty.
    pub type_name: Token,
    /// Whether it is a native instance.
    pub is_instance: bool,
    /// The applied API schemas, strongest first.
    pub api_schemas: Vec<Token>,
    /// In alphabetical order.
    pub properties: Vec<AuthoredProperty>,
}

/// An attribute or a relationship that some layer has an opinion of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AuthoredProperty {
    /// With its namespaces, such as `primvars:st`.
    pub name: Token,
    /// Whether it is a relationship.
    pub is_relationship: bool,
    /// An attribute's value, unless it has none or is blocked. An asset path is a string, as it
    /// is written, and vectors have single precision.
    pub value: Option<Value>,
    /// Whether the value changes over time.
    pub varies: bool,
    /// A relationship's targets or an attribute's connections: prims, or properties of them.
    pub targets: Vec<(Path, Option<Token>)>,
    /// The layers that give it a value or targets, strongest first.
    pub layers: Vec<Arc<str>>,
}

/// One arc of a prim's composition, from [`UsdScene::arcs`](crate::UsdScene::arcs).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrimArc {
    /// `root`, `inherit`, `variant`, `relocate`, `reference`, `payload` or `specialize`.
    pub kind: &'static str,
    /// The arcs on the way to it. It follows the one that it comes from.
    pub depth: usize,
    /// The root layer of the stack that it leads to.
    pub stack: String,
    /// The prim's path there, such as `/Car{paint=red}Door`.
    pub path: String,
    /// The layers of that stack with an opinion of the prim, strongest first. With none, the arc
    /// only leads to others.
    pub layers: Vec<String>,
}

impl Composition {
    pub fn authored(&self, path: Path, time: f64) -> Option<AuthoredPrim> {
        let path = self.on_stage(path);
        let (prim, origins) = self.find(path)?;
        let view = prim.view(path, &origins);
        let mut layers = prim.layers_by_property();

        let property = |name| {
            let signal = view.attribute(name).map(|attribute| attribute.signal());
            let target = |Target { prim, property }| (prim, property);
            AuthoredProperty {
                name,
                is_relationship: view.is_relationship(name),
                value: signal.as_ref().and_then(|it| it.at(time).into_owned().into_value()),
                varies: signal.is_some_and(|signal| signal.varies()),
                targets: view.targets(name).into_iter().map(target).collect(),
                layers: layers.remove(&name).unwrap_or_default(),
            }
        };
        let mut properties: Vec<_> = view.names().map(property).collect();
        properties.sort_unstable_by_key(|property| property.name.as_str());
        Some(AuthoredPrim {
            type_name: prim.kind,
            is_instance: prim.prototype().is_some(),
            api_schemas: view.api_schemas(),
            properties,
        })
    }

    /// A prototype has no opinions of its own, so its first instance stands in.
    fn on_stage(&self, path: Path) -> Path {
        let in_instance = |root| path.rebased(root, self.prototypes.get(&root)?.root.path);
        path.ancestors().find_map(in_instance).unwrap_or(path)
    }
}

impl Composed {
    fn layers_by_property(&self) -> HashMap<Token, Vec<Arc<str>>> {
        let mut layers = HashMap::<_, Vec<_>>::default();
        for opinion in &self.opinions {
            let layer: Arc<str> = opinion.site.file.location.name().into();
            for (name, property) in opinion.layer().properties(opinion.spec) {
                let has_targets = property.rare().is_some_and(|rare| !rare.targets.is_empty());
                if property.form != Form::None || has_targets {
                    layers.entry(name).or_default().push(layer.clone());
                }
            }
        }
        layers
    }
}

impl Composer<'_> {
    /// A composition keeps no indices, so this makes that of one prim again.
    pub fn arcs(self, file: &File, composition: &Composition, path: Path) -> Option<Vec<PrimArc>> {
        let path = composition.on_stage(path);
        composition.find(path)?;
        let composer = Self { cuts_every_cycle: composition.cuts_every_cycle, ..self };
        let root = Index::of_stage(composer.stacks.open(composer.library, file, None).ok()?);
        let index = composer.index_at(&root, path).ok()?;

        let has_say = |&id: &Id| index.subtree(id).any(|id| index[id].has_specs());
        Some(index.subtree(ROOT).filter(has_say).map(|id| describe(&index, id)).collect())
    }
}

fn describe(index: &Index, id: Id) -> PrimArc {
    let node = &index[id];
    let specs = node.opinions.iter().filter(|opinion| !opinion.site.is_clips);
    PrimArc {
        kind: index.kind(id).name(),
        depth: index.chain(id).count() - 1,
        stack: node.edge.stack.root().location.name(),
        path: spell(node.site),
        layers: specs.map(|opinion| opinion.site.file.location.name()).collect(),
    }
}

/// A site as USD writes it, with no slash on either side of a variant.
fn spell(site: Path) -> String {
    let Some(parent) = site.parent() else { return "/".into() };
    let is_joined = parent == Path::ROOT || is_variant(site) || is_variant(parent);
    format!("{}{}{}", spell(parent), if is_joined { "" } else { "/" }, site.name())
}
