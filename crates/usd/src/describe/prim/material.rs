//! A material's network of shaders, with its node graphs and interface inputs resolved.

use foldhash::HashSet;
use primrow_scene::read::network::{self, MAX_NODES, NodeKind};
use primrow_scene::schema::material as fields;
use primrow_scene::{Container, DataSource, Token};

use super::{Describer, preview_surface};
use crate::compose::PrimView;
use crate::describe::place::Placed;
use crate::describe::sharing::Entries;
use crate::limits;
use crate::names::NAMES;
use crate::time::Formula;

/// The render contexts whose outputs may hold a surface, in the order in which Storm tries them.
const CONTEXTS: [&str; 3] = ["glslfx:", "mtlx:", ""];

/// What feeds an input.
enum Feed<'a> {
    /// With its colour space, if it names one.
    Value(DataSource, Option<Token>),
    /// A shader's output.
    Shader(&'a Placed, &'static str),
}

/// Why a material has no network.
#[derive(Debug, thiserror::Error)]
enum NetworkError {
    #[error("the connections of {0} form a cycle")]
    Cycle(primrow_scene::Path),
    #[error("the network has more than {MAX_NODES} nodes")]
    TooLarge,
}

/// The shaders that a network has met, and those of them that are yet to be read.
#[derive(Default)]
struct Shaders<'a> {
    met: HashSet<Token>,
    unread: Vec<(Token, &'a Placed)>,
}

impl<'a> Shaders<'a> {
    fn connect(&mut self, shader: &'a Placed, output: &str) -> Container {
        let name = Token::new(&shader.path.to_string());
        if self.met.insert(name) {
            self.unread.push((name, shader));
        }
        Container::default().with(fields::NODE, name).with(fields::OUTPUT, Token::new(output))
    }
}

impl<'a> Describer<'a> {
    pub fn material(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        if let Some(problem) = view.uniform::<Token>("info:mtlx:problem") {
            self.warn(problem);
        }
        let is_volume = |context| view.has_targets(Token::new(&format!("outputs:{context}volume")));
        if CONTEXTS.into_iter().any(is_volume) {
            self.warn("its volume is left out");
        }
        match self.surface(view) {
            Ok(surface) => entries.extend(surface.map(|it| (fields::SURFACE.name(), it.into()))),
            Err(cause) => {
                self.warn(format_args!("{cause}, so its gprims show their display colour"));
            }
        }
    }

    /// The inputs of the material's `UsdPreviewSurface`, and its network if they don't say it all.
    fn surface(&mut self, view: &PrimView<'a>) -> Result<Option<Container>, NetworkError> {
        let mut surfaces = Vec::new();
        let mut unknown = None;
        for context in CONTEXTS {
            let output = Token::new(&format!("outputs:{context}surface"));
            let Some(Feed::Shader(shader, _)) = self.feed(view, output, 0)? else { continue };
            let id = self.view(shader).uniform::<Token>("info:id").unwrap_or_default();
            match NodeKind::named(id) {
                kind if kind.is_surface() => surfaces.push((context, shader, kind)),
                _ if surfaces.is_empty() && id != Token::EMPTY => unknown = unknown.or(Some(id)),
                _ => {}
            }
        }
        let Some(&(context, shader, kind)) = surfaces.first() else {
            self.explain_no_surface(view, unknown);
            return Ok(None);
        };
        if let Some(id) = unknown {
            let drawn = kind.category;
            self.warn(format_args!("the surface {id} is not known, so its {drawn} is drawn"));
        }

        let network = self.network(view, context, shader)?;
        self.findings.read_primvars.extend(network::primvars(&network));
        let mut preview = preview_surface::flatten(&network);
        // A program that knows no networks gets the preview that stands beside MaterialX.
        let is_preview = |kind: NodeKind| kind.category == "UsdPreviewSurface";
        if let Some(&(context, shader, _)) = surfaces.iter().find(|it| is_preview(it.2))
            && !is_preview(kind)
            && let Ok(other) = self.network(view, context, shader)
        {
            preview.inputs = preview_surface::flatten(&other).inputs;
        }
        Ok(Some(match preview.is_exact {
            true => preview.inputs,
            false => preview.inputs.with_source(fields::NETWORK.name().as_str(), network),
        }))
    }

    /// A material with nothing connected has nothing to leave out.
    fn explain_no_surface(&mut self, view: &PrimView<'a>, unknown: Option<Token>) {
        let is_connected =
            |name: Token| name.as_str().starts_with("outputs:") && view.has_targets(name);
        if view.names().any(is_connected) {
            let found = unknown.map_or("no known surface", Token::as_str);
            self.warn(format_args!(
                "the material has {found} and no UsdPreviewSurface or MaterialX surface, so its \
                 gprims show their display colour"
            ));
        }
    }

    fn network(
        &mut self,
        material: &PrimView<'a>,
        context: &str,
        surface: &'a Placed,
    ) -> Result<Container, NetworkError> {
        let mut shaders = Shaders::default();
        let mut network = Container::default()
            .with(fields::SURFACE_TERMINAL, shaders.connect(surface, "surface"));
        // As in USD, the output for all renderers stands in for one that a context lacks.
        let own = Token::new(&format!("outputs:{context}displacement"));
        let output = if material.has_targets(own) { own } else { "outputs:displacement".into() };
        if let Some(Feed::Shader(shader, _)) = self.feed(material, output, 0)?
            && self.displaces(shader)?
        {
            let terminal = shaders.connect(shader, "displacement");
            network = network.with(fields::DISPLACEMENT_TERMINAL, terminal);
        }

        let mut nodes = Vec::new();
        while let Some((name, shader)) = shaders.unread.pop() {
            if shaders.met.len() > MAX_NODES {
                return Err(NetworkError::TooLarge);
            }
            nodes.push((name, self.node(material, shader, &mut shaders)?.into()));
        }
        Ok(network.with(fields::NODES, nodes.into_iter().collect::<Container>()))
    }

    /// Exporters connect the terminal whether or not anything is displaced.
    fn displaces(&mut self, shader: &'a Placed) -> Result<bool, NetworkError> {
        Ok(match self.feed(&self.view(shader), "inputs:displacement".into(), 0)? {
            Some(Feed::Value(amount, _)) => amount != DataSource::from(0.0),
            feed => feed.is_some(),
        })
    }

    fn node(
        &mut self,
        material: &PrimView<'a>,
        shader: &'a Placed,
        shaders: &mut Shaders<'a>,
    ) -> Result<Container, NetworkError> {
        let view = self.view(shader);
        let mut attributes: Vec<_> = view.names().map(|name| (&view, name)).collect();
        // Every input of a surface from a `.mtlx` file can be set on its material.
        if view.uniform("info:mtlx:published") == Some(true) {
            let others = material.names().filter(|&name| view.names().all(|own| own != name));
            attributes.extend(others.map(|name| (material, name)));
        }

        let mut inputs = Vec::new();
        let mut spaces = Vec::new();
        for (owner, attribute) in attributes {
            let Some(name) = attribute.as_str().strip_prefix("inputs:") else { continue };
            let name = Token::new(name);
            match self.feed(owner, attribute, 0)? {
                Some(Feed::Value(source, space)) => {
                    inputs.push((name, source));
                    let space = space.or_else(|| color_space(owner, attribute));
                    spaces.extend(space.map(|space| (name, space.into())));
                }
                Some(Feed::Shader(upstream, output)) => {
                    let mut connection = shaders.connect(upstream, output);
                    if let Some(own) = self.source(owner, attribute) {
                        connection = connection.with_source(fields::UNCONNECTED_VALUE, own);
                    }
                    inputs.push((name, connection.into()));
                }
                None => {}
            }
        }
        let id = view.uniform::<Token>("info:id").unwrap_or_default();
        if matches!(NodeKind::named(id).category, "frame" | "time") {
            inputs.extend(self.computed(Formula::Time).map(|now| ("timeCode".into(), now)));
            inputs.push(("timeCodesPerSecond".into(), self.cx.time_codes_per_second().into()));
        }
        let node = [
            (fields::ID.name(), id.into()),
            (fields::INPUTS.name(), inputs.into_iter().collect::<Container>().into()),
            (fields::COLOR_SPACES.name(), spaces.into_iter().collect::<Container>().into()),
        ];
        Ok(node.into_iter().collect())
    }

    /// Follows connections through node graphs and interface inputs.
    fn feed(
        &mut self,
        view: &PrimView<'a>,
        name: Token,
        depth: usize,
    ) -> Result<Option<Feed<'a>>, NetworkError> {
        let target = view.targets(name).first().copied();
        let upstream = target.and_then(|target| Some((self.find(target.prim)?, target.property?)));
        if let Some((placed, property)) = upstream {
            let connected = match property.as_str().strip_prefix("outputs:") {
                Some(output) if placed.prim.kind == NAMES.shader => {
                    Some(Feed::Shader(placed, output))
                }
                _ if depth == limits::NESTING => return Err(NetworkError::Cycle(placed.path)),
                _ => self.feed(&self.view(placed), property, depth + 1)?,
            };
            if connected.is_some() {
                return Ok(connected);
            }
        }
        Ok(self.source(view, name).map(|source| Feed::Value(source, color_space(view, name))))
    }
}

/// The colour space that an attribute names, or else its prim.
fn color_space(view: &PrimView<'_>, attribute: Token) -> Option<Token> {
    let own = view.setting(attribute, "colorSpace").and_then(|space| space.token());
    own.or_else(|| view.uniform("colorSpace:name")).filter(|&space| space != Token::EMPTY)
}
