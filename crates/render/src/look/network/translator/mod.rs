//! Walks a network from its terminals, and writes a statement for each node.

mod reads;

use std::fmt::Display;

use foldhash::HashMap;
use glam::{Mat4, Vec4};
use primrow_scene::read::color_space::ColorSpace;
use primrow_scene::read::network::{self, MAX_NODES, NodeKind};
use primrow_scene::schema::material as fields;
use primrow_scene::{Container, DataSource, Token};
use primrow_shaders::render::MESH;

use super::definition::{Definition, Output};
use super::matrices::MATRICES;
use super::patterns::PATTERNS;
use super::surfaces::{PREVIEW_DISPLACEMENT, SURFACES, see_through_inputs};
use super::term::{Term, channel, matrix_of, numbers_of, parse_default};
use super::unread::unread_inputs;
use super::{MAX_DEPTH, Network, NetworkError, Opacity};

type Result<T> = std::result::Result<T, NetworkError>;

/// A node is translated once more for each blur that it feeds. This bounds the text of a function.
const MAX_TRANSLATIONS: usize = 4 * MAX_NODES;

/// The marks of a [`Definition`]'s expression that come between `$` and a name.
const MARKS: [char; 4] = ['#', '+', '~', '?'];

/// Translates a network that may bind `max_images` files.
pub(in crate::look) fn translate(network: &Container, max_images: usize) -> Result<Network> {
    let nodes = network.container(fields::NODES).ok_or(NetworkError::NoSurface)?;
    if nodes.iter().len() > MAX_NODES {
        return Err(NetworkError::TooLarge);
    }
    let nodes = nodes.iter().filter_map(|(name, node)| Some((name, node.as_container()?)));
    let mut translator = Translator { nodes: nodes.collect(), max_images, ..Default::default() };

    let terminal = network.container(fields::SURFACE_TERMINAL).ok_or(NetworkError::NoSurface)?;
    let surface = translator.connection(terminal)?.ok_or(NetworkError::NoSurface)?;
    let (model, file) = match surface.kind {
        Output::Preview => ("Preview", "preview"),
        Output::Closure => ("Pbr", "pbr"),
        _ => return Err(NetworkError::NoSurface),
    };
    let mut source = format!("#include \"material/{file}.wgsl\"\n");
    source += &translator.function(&format!("surface_here() -> {model}"), &surface.code);

    translator.is_per_vertex = true;
    let height = match network.container(fields::DISPLACEMENT_TERMINAL) {
        Some(terminal) => translator.displacement(terminal)?,
        None => None,
    };
    translator.network.displaces = height.is_some();
    let height = height.map_or("0.0".to_owned(), |height| height.code + ".x");
    source += &translator.function("displacement_here() -> f32", &height);

    let mut network = translator.network;
    network.source = (source + &declarations(&network)).into();
    Ok(network)
}

/// The network's own bindings follow those that all materials have.
fn declarations(network: &Network) -> String {
    let images = (0..network.images.len()).map(|index| format!("image_{index}: texture_2d<f32>"));
    let samplers = (0..network.samplers.len()).map(|index| format!("sampler_{index}: sampler"));
    let mut text = format!("const PRIMVAR_COUNT = {}u;\n", network.primvars.len());
    text += &format!("const DISPLACES = {};\n", network.displaces);
    text += &format!("const IS_HAIR = {};\n", network.is_hair);
    for (binding, variable) in (MESH.bindings.len()..).zip(images.chain(samplers)) {
        text += &format!("@group(1) @binding({binding}) var {variable};\n");
    }
    text
}

#[derive(Default)]
struct Translator<'a> {
    nodes: HashMap<Token, &'a Container>,
    max_images: usize,
    network: Network,
    /// The statements of the function at hand.
    body: String,
    variables: usize,
    /// What that function has of each node, by the name of its definition, `is_differentiated` and `blur`.
    done: HashMap<(Token, &'static str, bool, Option<String>), Term>,
    /// The nodes that are being translated, outermost first.
    open: Vec<Token>,
    /// Whether the function runs where there are no derivatives.
    is_per_vertex: bool,
    /// Whether it is within the normal of a `UsdPreviewSurface`.
    is_in_normal: bool,
    /// Whether derivatives are taken of what is being translated.
    is_differentiated: bool,
    /// The variable that says how widely images are blurred, within a `blur`.
    blur: Option<String>,
    has_surface: bool,
}

/// A node that is being translated.
struct Node<'a> {
    name: Token,
    data: &'a Container,
    kind: NodeKind,
    definition: &'static Definition,
    inputs: Vec<(&'static str, Term)>,
}

impl Node<'_> {
    fn translated(&self, input: &str) -> Option<&Term> {
        self.inputs.iter().find(|(name, _)| *name == input).map(|(_, term)| term)
    }
}

fn find_definition(kind: NodeKind, output: &str) -> Option<&'static Definition> {
    let is_emitter = kind.type_name.eq_ignore_ascii_case("edf");
    let table = match kind.size {
        _ if is_emitter && kind.category == "generalized_schlick" => return None,
        0 if kind.type_name != "displacementshader" => [SURFACES, &[]],
        0..=4 => [PATTERNS, SURFACES],
        _ => [MATRICES, &[]],
    };
    let category = kind.category.strip_prefix("logical_").unwrap_or(kind.category);
    let named = |name: &str| table.into_iter().flatten().find(|it| it.name == name);
    named(&format!("{category}.{output}")).or_else(|| named(category))
}

impl<'a> Translator<'a> {
    fn function(&mut self, signature: &str, result: &str) -> String {
        self.done.clear();
        format!("fn {signature} {{\n{}    return {result};\n}}\n", std::mem::take(&mut self.body))
    }

    fn warn(&mut self, problem: impl Display) {
        let problem = problem.to_string();
        if !self.network.problems.contains(&problem) {
            self.network.problems.push(problem);
        }
    }

    /// A name for an expression.
    fn variable(&mut self, keyword: &str, expression: &str) -> String {
        self.variables += 1;
        let name = format!("v{}", self.variables);
        self.body += &format!("    {keyword} {name} = {expression};\n");
        name
    }

    fn value(&mut self, (numbers, size): (Vec4, usize)) -> Term {
        let code = self.load(self.network.values.len());
        self.network.values.push(numbers);
        Term { constant: Some(numbers), ..Term::numbers(code, size) }
    }

    fn matrix(&mut self, matrix: Mat4) -> Term {
        let columns = [0, 1, 2, 3].map(|index| self.value((matrix.col(index), 4)).code);
        Term::new(format!("mat4x4f({})", columns.join(", ")), Output::Matrix)
    }

    fn load(&self, index: usize) -> String {
        let is_shared = self.is_differentiated && !self.is_per_vertex;
        format!("{}({index}u)", if is_shared { "value_in_quad" } else { "value" })
    }

    /// Translates something of which derivatives are taken.
    fn differentiated<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_differentiated, true);
        let translated = translate(self);
        self.is_differentiated = before;
        translated
    }

    fn steps(&self, code: &str) -> String {
        if self.is_per_vertex { "mat2x4f()".to_owned() } else { format!("steps_of({code})") }
    }

    fn displacement(&mut self, terminal: &Container) -> Result<Option<Term>> {
        let name = terminal.get(fields::NODE).unwrap_or_default();
        let Some(&data) = self.nodes.get(&name) else { return Ok(None) };
        let kind = NodeKind::of(data);
        if kind.category == "displacement" && kind.size > 1 {
            self.warn(format_args!("{name} displaces by a vector, which is left out"));
            return Ok(None);
        }
        let height = match kind.category {
            "UsdPreviewSurface" => Some(self.node(name, data, &PREVIEW_DISPLACEMENT)?),
            _ => self.connection(terminal)?,
        };
        Ok(height.filter(|height| height.size() > 0))
    }

    /// What a connection gives, unless its node isn't known and has no default.
    fn connection(&mut self, connection: &Container) -> Result<Option<Term>> {
        let name = connection.get(fields::NODE).unwrap_or_default();
        let output = connection.get(fields::OUTPUT).unwrap_or_default().as_str();
        let Some(&data) = self.nodes.get(&name) else {
            self.warn(format_args!("the node {name} is missing, so what reads it has its default"));
            return Ok(None);
        };
        let kind = NodeKind::of(data);
        let known = reads::primvar_definition(kind).or_else(|| find_definition(kind, output));
        let Some(definition) = known else {
            let id = data.get(fields::ID).unwrap_or_default();
            self.warn(format_args!("the {id} node {name} is not known, so it gives its default"));
            let default = network::input(data, "default").and_then(numbers_of);
            return Ok(default.map(|default| self.value(default)));
        };
        Ok(Some(self.node(name, data, definition)?.output(output)))
    }

    fn node(
        &mut self,
        name: Token,
        data: &'a Container,
        definition: &'static Definition,
    ) -> Result<Term> {
        let key = (name, definition.name, self.is_differentiated, self.blur.clone());
        if let Some(term) = self.done.get(&key) {
            return Ok(term.clone());
        }
        if self.open.contains(&name) {
            return Err(NetworkError::Cycle(name));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(NetworkError::TooDeep);
        }
        if self.done.len() > MAX_TRANSLATIONS {
            return Err(NetworkError::TooLarge);
        }
        self.open.push(name);
        let mut node =
            Node { name, data, kind: NodeKind::of(data), definition, inputs: Vec::new() };
        let term = self.evaluate(&mut node)?;
        self.open.pop();
        self.note_opacity(&node);
        self.network.is_hair |= definition.name == "chiang_hair";
        for input in unread_inputs(data) {
            self.warn(format_args!("the {input} of {name} is ignored"));
        }
        self.done.insert(key, term.clone());
        Ok(term)
    }

    fn evaluate(&mut self, node: &mut Node<'a>) -> Result<Term> {
        let kind = match node.definition.output {
            Output::Typed => Output::Numbers(node.kind.size.max(1)),
            output => output,
        };
        let code = match node.definition.name {
            "constant" => return self.input(node, "value"),
            "dot" => return self.input(node, "in"),
            "blur" => return self.blurred(node),
            reads::PRIMVAR => return self.primvar_node(node),
            "convert" => self.input(node, "in")?.widened(),
            "swizzle" => swizzled(&self.input(node, "in")?, node.data),
            "combine2" => {
                let first = self.input(node, "in1")?;
                let second = self.input(node, "in2")?.code;
                match first.size() {
                    3 => format!("vec4f({}.xyz, {second}.x)", first.code),
                    2 => format!("vec4f({}.xy, {second}.xy)", first.code),
                    _ => format!("pair(vec2f({}.x, {second}.x))", first.code),
                }
            }
            _ => self.expand(node, node.definition.code)?,
        };
        let code = match kind {
            Output::Numbers(1) => format!("vec4f(({code}).x)"),
            Output::Matrix if node.kind.size == 9 => format!("as_3x3({code})"),
            _ => code,
        };
        let coordinates = node.inputs.iter().find_map(|(_, term)| term.coordinates.clone());
        Ok(Term { coordinates, ..Term::new(self.variable("let", &code), kind) })
    }

    /// Fills in the marks of a [`Definition`]'s expression.
    fn expand(&mut self, node: &mut Node<'a>, template: &'static str) -> Result<String> {
        let mut parts = template.split('$');
        let mut code = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (mark, part) = part.split_at(usize::from(part.starts_with(MARKS)));
            let end = part.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let (name, rest) = part.split_at(end.unwrap_or(part.len()));
            if name == "SIZE" {
                code += &format!("{}u{rest}", node.kind.size);
                continue;
            }
            let input = match mark {
                "~" => self.differentiated(|it| it.input(node, name))?,
                _ => self.input(node, name)?,
            };
            code += &match mark {
                "#" => input.masked(),
                "+" => input.widened(),
                "~" => self.steps(&input.code),
                "?" => input.code + "_found",
                _ => input.code,
            };
            code += rest;
        }
        Ok(code)
    }

    fn input(&mut self, node: &mut Node<'a>, name: &'static str) -> Result<Term> {
        if let Some(term) = node.translated(name) {
            return Ok(term.clone());
        }
        let default = node.definition.defaults().find(|it| it.0 == name).map_or("0", |it| it.1);
        let term = match (node.definition.output, name, default) {
            (_, _, "@file") => self.image(node, name)?,
            (Output::Preview, "normal", _) => self.preview_normal(node)?,
            _ => match self.authored(node, name, default)? {
                Some(term) => term,
                None => self.default_of(default),
            },
        };
        node.inputs.push((name, term.clone()));
        Ok(term)
    }

    /// An input, if it is there and of a type that fits.
    fn authored(&mut self, node: &Node<'a>, name: &str, default: &str) -> Result<Option<Term>> {
        // MaterialX 1.38 numbers the inputs of `atan2`.
        let former = [("iny", "in1"), ("inx", "in2")].into_iter().find(|it| it.0 == name);
        let former = || network::input(node.data, former?.1);
        let mut source = network::input(node.data, name).or_else(former);
        let wants_closure = default == "@closure";
        let wants_matrix = ["@I", "@0"].contains(&default);
        if let Some(DataSource::Container(connection)) = source {
            match self.connection(connection)? {
                Some(term) if term.size() == 1 && wants_matrix => return Ok(Some(filled(&term))),
                Some(term) if term.kind == Output::Matrix && wants_matrix => return Ok(Some(term)),
                Some(term) if term.size() > 0 && !wants_closure && !wants_matrix => {
                    return Ok(Some(term));
                }
                Some(term) if term.kind == Output::Closure && wants_closure => {
                    return Ok(Some(term));
                }
                Some(_) => self.warn(format_args!(
                    "{name} of {} is connected to another type, so it has its default",
                    node.name
                )),
                None => {}
            }
            source = connection.source(fields::UNCONNECTED_VALUE);
        }
        let Some(source) = source.filter(|_| !wants_closure) else { return Ok(None) };
        if wants_matrix {
            let of_number = numbers_of(source).map(|number| filled(&self.value(number)));
            return Ok(of_number.or_else(|| Some(self.matrix(matrix_of(source)?))));
        }
        let Some((mut numbers, size)) = numbers_of(source).or_else(|| choice(default, source))
        else {
            if let Some(word) = source.get_at::<Token>(0.0).filter(|&word| word != Token::EMPTY) {
                let node = node.name;
                self.warn(format_args!("{name} of {node} can't be {word}, so it has its default"));
            }
            return Ok(None);
        };
        // Exporters write zero for a direction that is not connected.
        if ["@N", "@T", "@B", "@O", "@V"].contains(&default) && numbers.truncate().length() == 0.0 {
            return Ok(None);
        }
        if let Some(space) = self.color_space(node, name).filter(|_| size >= 3) {
            numbers = space.to_linear(numbers.truncate()).extend(numbers.w);
        }
        Ok(Some(self.value((numbers, size))))
    }

    fn color_space(&mut self, node: &Node<'a>, input: &str) -> Option<ColorSpace> {
        let mut spaces = node.data.container(fields::COLOR_SPACES)?.iter();
        let name: Token = spaces.find(|(own, _)| own.as_str() == input)?.1.get_at(0.0)?;
        let space = ColorSpace::named(name);
        if space.is_none() {
            self.warn(format_args!("the colour space {name} is not known, and is ignored"));
        }
        space
    }

    fn default_of(&mut self, default: &'static str) -> Term {
        let code = match default {
            "@closure" => return Term::new("black()".to_owned(), Output::Closure),
            "@I" => return self.matrix(Mat4::IDENTITY),
            "@0" => return self.matrix(Mat4::ZERO),
            "@uv" => return Term::numbers(self.first_coordinates(), 2),
            "@N" => "vector(here.normal)".to_owned(),
            "@V" => "vector(-eye_here())".to_owned(),
            "@P" => "vector(here.object_position)".to_owned(),
            "@O" => "vector(transformed_normal(here.normal, true, false))".to_owned(),
            "@T" | "@B" => {
                let coordinates = self.first_coordinates();
                format!("vector({}[{}])", self.tangents(&coordinates), u8::from(default == "@B"))
            }
            _ => {
                let name = default.split_once(':').map(|(name, _)| Token::new(name));
                let chosen = name.and_then(|name| choice(default, &name.into()));
                return self.value(chosen.unwrap_or_else(|| parse_default(default)));
            }
        };
        Term::numbers(code, 3)
    }

    fn tangents(&mut self, coordinates: &str) -> String {
        self.variable("let", &format!("tangents_along({})", self.steps(coordinates)))
    }

    /// From tangent space to the world. As in Storm, a constant counts for nothing.
    fn preview_normal(&mut self, node: &Node<'a>) -> Result<Term> {
        self.is_in_normal = true;
        let local = self.authored(node, "normal", "0,0,1");
        self.is_in_normal = false;
        let Some(local) = local?.filter(|local| local.constant.is_none()) else {
            return Ok(self.default_of("@N"));
        };
        let coordinates = local.coordinates.unwrap_or_else(|| self.first_coordinates());
        let frame = self.tangents(&coordinates);
        let axes = format!("mat3x3f({frame}[0], {frame}[1], here.normal)");
        Ok(Term::numbers(format!("vector(unit({axes} * {}.xyz))", local.code), 3))
    }

    /// Records what a surface lets through, which decides the passes that draw it.
    fn note_opacity(&mut self, node: &Node<'a>) {
        let Some([opacity, transmission]) = see_through_inputs(node.definition.name) else {
            return;
        };
        let constant = |name| Some(node.translated(name)?.constant?.x);
        self.network.transmits |=
            node.translated(transmission).is_some() && constant(transmission) != Some(0.0);

        let Some(term) = node.translated(opacity) else { return };
        let opacity = match (constant("alpha_mode"), term.constant, term.primvar) {
            (Some(0.0), ..) => Opacity::Constant(1.0),
            (_, Some(numbers), _) => Opacity::Constant(numbers.truncate().element_sum() / 3.0),
            (_, _, Some(name)) => Opacity::Primvar(name),
            _ => Opacity::Computed,
        };
        let cutoff = constant("alpha_cutoff").filter(|_| constant("alpha_mode") == Some(1.0));
        let threshold = constant("opacityThreshold").or(cutoff);
        self.network.threshold = threshold.unwrap_or(0.0);

        let is_mixed = self.has_surface && self.network.opacity != opacity;
        let has_computed_cut = node.translated("opacityThreshold").is_some() && threshold.is_none();
        self.network.opacity =
            if is_mixed || has_computed_cut { Opacity::Computed } else { opacity };
        self.has_surface = true;
    }
}

/// A matrix with one number all over, which MaterialX adds to and takes from others.
fn filled(number: &Term) -> Term {
    Term::new(format!("filled_matrix({})", number.code), Output::Matrix)
}

/// The position of a name among the choices of a default such as `b:a|b|c`.
fn choice(default: &str, source: &DataSource) -> Option<(Vec4, usize)> {
    let name: Token = source.get_at(0.0)?;
    let position = default.split_once(':')?.1.split('|').position(|it| it == name.as_str())?;
    Some((Vec4::splat(position as f32), 1))
}

fn swizzled(input: &Term, node: &Container) -> String {
    let letters = network::value::<Token>(node, "channels").unwrap_or_default().as_str();
    let component = |letter| match channel(letter) {
        Some(axis) => format!("{}.{axis}", input.code),
        None => format!("{:.1}", f32::from(letter == '1')),
    };
    let components: Vec<_> = letters.chars().chain(['0'; 4]).take(4).map(component).collect();
    format!("vec4f({})", components.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A surface with one node of each definition upstream, summed into its emission.
    fn network_of(definitions: &[Definition], type_name: &str) -> Container {
        let connection = |name: &str| Container::default().with(fields::NODE, Token::new(name));
        let node = |id: &str, inputs: &[(&str, &str)]| -> DataSource {
            let inputs = inputs.iter().map(|&(name, to)| (name.into(), connection(to).into()));
            let node = Container::default().with(fields::ID, Token::new(id));
            node.with(fields::INPUTS, inputs.collect::<Container>()).into()
        };
        let mut nodes = vec![("sum0".into(), node("ND_constant_color3", &[]))];
        for (index, definition) in definitions.iter().enumerate() {
            let name = definition.name;
            let category = name.split('.').next().unwrap();
            nodes.push((name.into(), node(&format!("ND_{category}_{type_name}"), &[])));
            let sum = node("ND_add_color3", &[("in1", &format!("sum{index}")), ("in2", name)]);
            nodes.push((Token::new(&format!("sum{}", index + 1)), sum));
        }
        let last = format!("sum{}", definitions.len());
        nodes.push(("top".into(), node("ND_surface_unlit", &[("emission_color", &last)])));
        Container::default()
            .with(fields::SURFACE_TERMINAL, connection("top"))
            .with(fields::NODES, nodes.into_iter().collect::<Container>())
    }

    #[test]
    fn every_pattern_compiles() {
        for definitions in PATTERNS.chunks(MAX_DEPTH - 8) {
            let network = translate(&network_of(definitions, "color3"), 16).unwrap();
            assert_eq!(network.problems, [""; 0]);
            let text = format!("{}#include \"material/mesh.wgsl\"", network.source);
            primrow_shaders::compile_cached("a", &text, "network_opaque", None).unwrap();
        }
    }

    #[test]
    fn every_node_of_matrices_compiles() {
        let mut network = network_of(MATRICES, "matrix33");
        // Each sum reads a matrix through a node that takes one.
        for (index, definition) in MATRICES.iter().enumerate() {
            let sum = format!("nodes/sum{}", index + 1);
            if definition.output == Output::Matrix {
                let connection =
                    Container::default().with(fields::NODE, Token::new(definition.name));
                let earlier =
                    Container::default().with(fields::NODE, Token::new(&format!("sum{index}")));
                network = network
                    .with_source(&*format!("{sum}/id"), Token::new("ND_transformmatrix_vector3"))
                    .with_source(&*format!("{sum}/inputs/mat"), connection)
                    .with_source(&*format!("{sum}/inputs/in"), earlier);
            }
        }
        let network = translate(&network, 16).unwrap();
        assert_eq!(network.problems, [""; 0]);
        let text = format!("{}#include \"material/mesh.wgsl\"", network.source);
        primrow_shaders::compile_cached("a", &text, "network_opaque", None).unwrap();
    }

    #[test]
    fn every_closure_compiles() {
        for definition in SURFACES.iter().filter(|it| it.output == Output::Closure) {
            let id = Token::new(&format!("ND_{}_BSDF", definition.name));
            let terminal = Container::default().with(fields::NODE, Token::new("only"));
            let network = Container::default()
                .with(fields::SURFACE_TERMINAL, terminal)
                .with_source("nodes/only/id", id);
            let source = translate(&network, 16).unwrap().source;
            let text = format!("{source}#include \"material/strands.wgsl\"");
            primrow_shaders::compile_cached("a", &text, "network_", None).unwrap();
        }
    }

    #[test]
    fn every_mark_names_an_input() {
        for definition in PATTERNS.iter().chain(SURFACES).chain(MATRICES) {
            let code = [definition.code, &definition.coordinates.concat()].concat();
            for part in code.split('$').skip(1) {
                let part = part.trim_start_matches(MARKS);
                let name =
                    part.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
                let is_known = name == "SIZE" || definition.defaults().any(|it| it.0 == name);
                assert!(is_known, "{name} in {}", definition.name);
            }
        }
    }
}
