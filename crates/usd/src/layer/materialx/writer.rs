//! Writes a document's materials, node graphs and nodes as prims.

use foldhash::{HashMap, HashSet};
use primrow_scene::read::network::NodeKind;
use roxmltree::Node;

use super::element::{attribute, children, distinct, inputs, name_of, type_of};
use super::literal::{self, identifier, string};
use super::looks::Looks;
use crate::limits;

/// The elements that are neither nodes nor node graphs.
const NOT_NODES: [&str; 6] = ["input", "output", "parameter", "token", "backdrop", "nodedef"];

/// The most bytes of text. Definitions that use each other can multiply a small document.
const MAX_TEXT: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("its node graphs expand to more than {} MB", MAX_TEXT >> 20)]
pub struct TooLarge;

/// The prims beneath which an element's connections lead.
#[derive(Clone, Copy)]
struct Scope<'p> {
    /// That of the document's own nodes and graphs.
    top: &'p str,
    /// That of its siblings, which has the interface's inputs.
    graph: &'p str,
    /// How many definitions it lies in.
    depth: usize,
}

pub struct Writer<'a> {
    pub text: String,
    /// What is left out, of no one material.
    pub warnings: Vec<String>,
    /// That of each document, with the way to its folder.
    roots: Vec<(Node<'a, 'a>, &'a str)>,
    /// Their children. Of two with one name, the first counts.
    top: Vec<Node<'a, 'a>>,
    by_name: HashMap<&'a str, Node<'a, 'a>>,
    /// The document's own definitions by category, each with the graph that implements it.
    definitions: HashMap<&'a str, Vec<[Node<'a, 'a>; 2]>>,
    /// Of the material at hand.
    problems: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(roots: Vec<(Node<'a, 'a>, &'a str)>) -> Self {
        let top =
            distinct(roots.iter().flat_map(|(root, _)| root.children()).filter(Node::is_element));
        let by_name: HashMap<_, _> = top.iter().map(|&it| (name_of(it), it)).collect();
        let mut definitions = HashMap::<_, Vec<_>>::default();
        for &element in &top {
            let graph = match element.tag_name().name() {
                "nodegraph" => Some(&element),
                "implementation" => element.attribute("nodegraph").and_then(|it| by_name.get(it)),
                _ => None,
            };
            let definition = element.attribute("nodedef").and_then(|name| by_name.get(name));
            if let Some((&definition, &graph)) = definition.zip(graph) {
                let category = definition.attribute("node").unwrap_or_default();
                // An included library may define those as graphs of BSDFs, which would look worse.
                if !NodeKind::named(category.into()).is_surface() {
                    definitions.entry(category).or_default().push([definition, graph]);
                }
            }
        }
        let namespaces = roots.iter().skip(1).filter_map(|&(root, _)| attribute(root, "namespace"));
        let warning = |name| format!("what it includes is known without its namespace {name}");
        let warnings = namespaces.map(warning).collect();
        Self {
            text: String::new(),
            warnings,
            roots,
            top,
            by_name,
            definitions,
            problems: Vec::new(),
        }
    }

    /// Writes all, and returns the names of the materials' prims.
    pub fn document(&mut self) -> Result<Vec<String>, TooLarge> {
        self.text += "#usda 1.0\n(defaultPrim = \"MaterialX\")\ndef \"MaterialX\" {\n";
        let top = self.top.clone();
        let is = |tag| top.iter().copied().filter(move |it| it.has_tag_name(tag));
        let mut materials: Vec<_> = is("surfacematerial").collect();
        // A document with no material often holds just a surface.
        if materials.is_empty() {
            let nodes = top.iter().filter(|it| !NOT_NODES.contains(&it.tag_name().name()));
            materials.extend(nodes.filter(|&&element| type_of(element) == "surfaceshader"));
        }

        self.text += "def \"Materials\" {\n";
        for &material in &materials {
            self.problems.clear();
            self.material(material)?;
        }
        self.text += "}\ndef \"NodeGraphs\" {\n";
        for graph in is("nodegraph").filter(|graph| !graph.has_attribute("nodedef")) {
            let top = "/MaterialX/NodeGraphs";
            self.element(graph, Scope { top, graph: top, depth: 0 }, None)?;
        }
        self.text += "}\n";

        let mut looks = Looks::new(&self.by_name);
        for look in is("look") {
            looks.add(look, MAX_TEXT).ok_or(TooLarge)?;
        }
        self.text += &looks.scope();
        self.text += "}\n";
        self.text += &looks.model_root();
        self.warnings.extend(looks.warnings);
        Ok(materials.into_iter().map(|material| identifier(name_of(material))).collect())
    }

    fn material(&mut self, material: Node<'a, 'a>) -> Result<(), TooLarge> {
        let name = identifier(name_of(material));
        let path = format!("/MaterialX/Materials/{name}");
        let scope = Scope { top: &path, graph: &path, depth: 0 };
        self.text += &format!("def Material \"{name}\" {{\n");

        let mut surface = Some(material).filter(|&it| type_of(it) == "surfaceshader");
        if surface.is_some() {
            self.text +=
                &format!("token outputs:mtlx:surface.connect = <{path}/{name}.outputs:out>\n");
        }
        for input in inputs(material).into_iter().filter(|_| type_of(material) != "surfaceshader") {
            let Some(target) = self.target(input, scope) else { continue };
            let terminal = match name_of(input) {
                "surfaceshader" => "surface",
                "displacementshader" => "displacement",
                other => {
                    self.problems.push(format!("its {other} is left out"));
                    continue;
                }
            };
            self.text += &format!("token outputs:mtlx:{terminal}.connect = <{target}>\n");
            if terminal == "surface" {
                surface = input.attribute("nodename").and_then(|it| self.by_name.get(it)).copied();
            }
        }

        // The surface's values and the document's own inputs make the material's interface.
        let published = surface.into_iter().flat_map(inputs).filter(|it| it.has_attribute("value"));
        let mut names = HashSet::default();
        let used = self.used_by(material);
        let shared = used.iter().copied().filter(|element| element.has_tag_name("input"));
        for input in shared.chain(published).filter(|&it| names.insert(identifier(name_of(it)))) {
            self.value(input);
        }
        for &element in used.iter().filter(|it| !NOT_NODES.contains(&it.tag_name().name())) {
            if element != material || surface == Some(material) {
                self.element(element, scope, surface)?;
            }
        }
        if !self.problems.is_empty() {
            let problems = string(&self.problems.join("; "));
            self.text += &format!("uniform string info:mtlx:problem = {problems}\n");
        }
        self.text += "}\n";
        Ok(())
    }

    /// A material, and the document's own elements that its connections lead to.
    fn used_by(&self, material: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let mut used = vec![material];
        let mut known = HashSet::from_iter([material]);
        let mut next = 0;
        while let Some(&element) = used.get(next) {
            next += 1;
            for input in inputs(element) {
                let names =
                    ["nodename", "nodegraph", "interfacename"].map(|it| input.attribute(it));
                let found = names.into_iter().filter_map(|name| self.by_name.get(name?));
                used.extend(found.filter(|element| known.insert(**element)));
            }
        }
        used
    }

    /// Writes a node or a node graph. The values of `surface` are its material's.
    fn element(
        &mut self,
        element: Node<'a, 'a>,
        scope: Scope,
        surface: Option<Node>,
    ) -> Result<(), TooLarge> {
        if self.text.len() > MAX_TEXT {
            return Err(TooLarge);
        }
        let name = identifier(name_of(element));
        let category = element.tag_name().name();
        let defined = self.definition_of(element).filter(|_| scope.depth < limits::NESTING);
        let graph =
            defined.map(|[_, graph]| graph).or((category == "nodegraph").then_some(element));
        let kind = if graph.is_some() { "NodeGraph" } else { "Shader" };
        self.text += &format!("def {kind} \"{name}\" {{\n");

        let own = inputs(element);
        let is_published = surface == Some(element);
        for &input in &own {
            self.input(input, scope, is_published);
        }
        let names: HashSet<_> = own.iter().map(|&input| identifier(name_of(input))).collect();
        for default in defined.into_iter().flat_map(|[definition, _]| inputs(definition)) {
            if !names.contains(&identifier(name_of(default))) {
                self.value(default);
            }
        }

        if let Some(graph) = graph {
            let path = format!("{}/{name}", scope.graph);
            self.graph(graph, Scope { graph: &path, depth: scope.depth + 1, ..scope })?;
        } else {
            // These are named for the matrix that they take, and not for what they give.
            let matrix = own.iter().map(|&it| type_of(it)).find(|it| it.starts_with("matrix"));
            let matrix = matrix.filter(|_| ["determinant", "extract"].contains(&category));
            let id = match matrix.unwrap_or(type_of(element)) {
                "BSDF" | "EDF" | "" if category.ends_with("df") => format!("ND_{category}"),
                type_name => format!("ND_{category}_{type_name}"),
            };
            self.text += &format!("uniform token info:id = {}\n", string(&id));
            if is_published {
                self.text += "uniform bool info:mtlx:published = 1\n";
            }
        }
        self.text += "}\n";
        Ok(())
    }

    fn definition_of(&self, node: Node<'a, 'a>) -> Option<[Node<'a, 'a>; 2]> {
        let all = self.definitions.get(node.tag_name().name())?;
        let fits = |&&[definition, _]: &&[Node<'a, 'a>; 2]| match node.attribute("nodedef") {
            Some(name) => name_of(definition) == name,
            None => definition
                .children()
                .any(|it| it.has_tag_name("output") && type_of(it) == type_of(node)),
        };
        all.iter().find(fits).or(all.first().filter(|_| type_of(node) == "multioutput")).copied()
    }

    fn graph(&mut self, graph: Node<'a, 'a>, scope: Scope) -> Result<(), TooLarge> {
        let outputs = children(graph, |tag| tag == "output");
        let has_out = outputs.iter().any(|&output| identifier(name_of(output)) == "out");
        // A connection that names no output reads `out`, so the first is that too.
        let first = outputs.first().filter(|_| !has_out).map(|&output| (output, "out"));
        for (output, name) in outputs.iter().map(|&it| (it, name_of(it))).chain(first) {
            if let Some(target) = self.target(output, scope) {
                let (type_name, _) = literal::usd_type(type_of(output));
                let name = identifier(name);
                self.text += &format!("{type_name} outputs:{name}.connect = <{target}>\n");
            }
        }
        let nodes = children(graph, |tag| !NOT_NODES.contains(&tag));
        nodes.into_iter().try_for_each(|node| self.element(node, scope, None))
    }

    fn input(&mut self, input: Node<'a, 'a>, scope: Scope, is_published: bool) {
        let name = identifier(name_of(input));
        let published = is_published.then(|| format!("{}.inputs:{name}", scope.top));
        let Some(target) = self.target(input, scope).or(published) else {
            return self.value(input);
        };
        let (type_name, _) = literal::usd_type(type_of(input));
        self.text += &format!("{type_name} inputs:{name}.connect = <{target}>\n");
    }

    fn value(&mut self, input: Node<'a, 'a>) {
        let (type_name, _) = literal::usd_type(type_of(input));
        let name = identifier(name_of(input));
        let own =
            self.roots.iter().find(|(root, _)| std::ptr::eq(root.document(), input.document()));
        match literal::assignment(input, type_of(input), own.map_or("", |&(_, folder)| folder)) {
            Ok(Some(value)) => self.text += &format!("{type_name} inputs:{name}{value}\n"),
            Ok(None) => {}
            Err(_) => self.problems.push(format!(
                "the value of {name} is no {}, so it has its default",
                type_of(input)
            )),
        }
    }

    /// The property that an input or an output is connected to.
    fn target(&self, port: Node<'a, 'a>, scope: Scope) -> Option<String> {
        if let Some(name) = attribute(port, "interfacename") {
            return Some(format!("{}.inputs:{}", scope.graph, identifier(name)));
        }
        let name = attribute(port, "nodename").or_else(|| attribute(port, "nodegraph"))?;
        let output = identifier(attribute(port, "output").unwrap_or("out"));
        Some(format!("{}/{}.outputs:{output}", scope.graph, identifier(name)))
    }
}
