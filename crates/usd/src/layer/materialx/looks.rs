//! A document's looks, as prims that bind its materials.
//!
//! As with USD's plugin, a model references `/MaterialX/Looks/NAME`, or `/ModelRoot` with a choice of
//! its `LookVariant`. The names of geometry then start at that model.

use foldhash::{HashMap, HashSet};
use roxmltree::Node;

use super::element::{attribute, children, name_of};
use super::literal::identifier;

pub struct Looks<'a, 'm> {
    by_name: &'m HashMap<&'a str, Node<'a, 'a>>,
    text: String,
    names: Vec<String>,
    pub warnings: Vec<String>,
}

/// The geometry that a material is assigned to, as paths from the model.
#[derive(Default)]
struct Members {
    includes: Vec<String>,
    excludes: Vec<String>,
}

impl<'a, 'm> Looks<'a, 'm> {
    pub fn new(by_name: &'m HashMap<&'a str, Node<'a, 'a>>) -> Self {
        Self { by_name, text: String::new(), names: Vec::new(), warnings: Vec::new() }
    }

    /// None once the text is past `limit` bytes, since looks that inherit each other multiply it.
    pub fn add(&mut self, look: Node<'a, 'a>, limit: usize) -> Option<()> {
        let name = identifier(name_of(look));
        let path = format!("/MaterialX/Looks/{name}");
        let mut schemas = "\"MaterialBindingAPI\"".to_owned();
        let mut properties = String::new();
        let mut materials = String::new();
        let mut known = HashSet::default();
        // Of two bindings that hold a prim, the first by name wins.
        for (rank, assignment) in self.assignments(look).into_iter().enumerate() {
            let Some(material) = self.material_of(assignment) else { continue };
            let collection = format!("collection:assignment{rank:06}");
            let Members { includes, excludes } = self.members(assignment);
            let [includes, excludes] = [includes, excludes].map(|paths| {
                Vec::from_iter(paths.iter().map(|tail| format!("<{path}{tail}>"))).join(", ")
            });
            schemas += &format!(", \"CollectionAPI:assignment{rank:06}\"");
            properties += &format!(
                "rel {collection}:includes = [{includes}]
                rel {collection}:excludes = [{excludes}]
                rel material:binding:{collection} = [<{path}.{collection}>, <{path}/Materials/{material}>]\n"
            );
            if known.insert(material.clone()) {
                materials += &format!(
                    "def \"{material}\" (references = </MaterialX/Materials/{material}>) {{}}\n"
                );
            }
            (self.text.len() + properties.len() <= limit).then_some(())?;
        }
        self.text += &format!(
            "def \"{name}\" (prepend apiSchemas = [{schemas}]) {{\n{properties}def \"Materials\" {{\n{materials}}}\n}}\n"
        );
        self.names.push(name);
        Some(())
    }

    /// The prim that holds the looks, if there are any.
    pub fn scope(&self) -> String {
        if self.names.is_empty() {
            String::new()
        } else {
            format!("def \"Looks\" {{\n{}}}\n", self.text)
        }
    }

    /// The prim that has a variant for each look, if there are any.
    pub fn model_root(&self) -> String {
        if self.names.is_empty() {
            return String::new();
        }
        let variant = |name| format!("\"{name}\" (references = </MaterialX/Looks/{name}>) {{}}\n");
        let variants: String = self.names.iter().map(variant).collect();
        format!(
            "def \"ModelRoot\" (variantSets = \"LookVariant\") {{
                variantSet \"LookVariant\" = {{\n{variants}}}
            }}\n"
        )
    }

    fn warn(&mut self, warning: String) {
        /// A few name the cause, and a document may have it thousands of times.
        const MOST: usize = 16;
        if self.warnings.len() < MOST && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn find(&mut self, name: &str, tag: &str) -> Option<Node<'a, 'a>> {
        let found = self.by_name.get(name).copied().filter(|it| it.has_tag_name(tag));
        if found.is_none() {
            self.warn(format!("a look names the {tag} {name}, which is missing"));
        }
        found
    }

    /// Those of a look, and then of the ones that it inherits.
    fn assignments(&mut self, look: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let mut assignments = Vec::new();
        let mut seen = HashSet::default();
        let mut next = Some(look);
        while let Some(look) = next.filter(|&look| seen.insert(look)) {
            for child in children(look, |_| true) {
                match child.tag_name().name() {
                    "materialassign" => assignments.push(child),
                    tag => self.warn(format!("the {tag} of the look {} is ignored", name_of(look))),
                }
            }
            next = attribute(look, "inherit").and_then(|name| self.find(name, "look"));
        }
        assignments
    }

    fn material_of(&mut self, assignment: Node<'a, 'a>) -> Option<String> {
        let name = assignment.attribute("material").unwrap_or_default();
        self.find(name, "surfacematerial").map(|_| identifier(name))
    }

    fn members(&mut self, assignment: Node<'a, 'a>) -> Members {
        let mut members =
            Members { includes: self.paths(assignment, "geom"), ..Members::default() };
        let mut seen = HashSet::default();
        let mut pending = Vec::from_iter(attribute(assignment, "collection"));
        while let Some(name) = pending.pop() {
            let collection = self.find(name, "collection").filter(|&it| seen.insert(it));
            let Some(collection) = collection else { continue };
            members.includes.extend(self.paths(collection, "includegeom"));
            members.excludes.extend(self.paths(collection, "excludegeom"));
            pending.extend(list(collection, "includecollection"));
        }
        members
    }

    /// The names of geometry in an attribute, each as what follows the model's path.
    fn paths(&mut self, element: Node<'a, 'a>, name: &str) -> Vec<String> {
        let prefix =
            element.ancestors().find_map(|it| it.attribute("geomprefix")).unwrap_or_default();
        let mut paths = Vec::new();
        for geometry in list(element, name).map(|own| [prefix, own].concat()) {
            if geometry.contains(['*', '?', '[', '{']) {
                self.warn(format!(
                    "the pattern {geometry} in a look is ignored; list the names instead"
                ));
                continue;
            }
            let steps = geometry.split('/').filter(|step| !step.is_empty());
            paths.push(steps.map(|step| format!("/{}", identifier(step))).collect());
        }
        paths
    }
}

fn list<'a>(element: Node<'a, 'a>, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let items = element.attribute(name).unwrap_or_default().split(',');
    items.map(str::trim).filter(|item| !item.is_empty())
}
