//! A material's `UsdPreviewSurface` network.

use glam::{Vec3, Vec4};
use primrow_scene::schema::material::{self as fields, SURFACE};
use primrow_scene::{Container, DataSource, Token, Value};

use super::Describer;
use crate::compose::PrimView;
use crate::describe::sharing::Entries;
use crate::limits;
use crate::names::NAMES;

/// The outputs that may hold a surface that can be drawn, in the order in which Storm tries them.
const TERMINALS: [&str; 3] = ["outputs:glslfx:surface", "outputs:surface", "outputs:mtlx:surface"];

/// What feeds an input.
enum Feed<'a> {
    Value(DataSource),
    /// A shader's output.
    Node(Node<'a>, &'static str),
}

struct Node<'a> {
    view: Box<PrimView<'a>>,
    /// Without the decoration of its MaterialX counterpart.
    id: &'static str,
}

impl<'a> Describer<'a> {
    pub fn material(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        let mut others = Vec::new();
        for terminal in TERMINALS {
            match self.feed(view, terminal.into(), 0) {
                Some(Feed::Node(node, _)) if node.id.starts_with("UsdPreviewSurface") => {
                    return entries.push((SURFACE.name(), self.surface(&node.view).into()));
                }
                Some(Feed::Node(node, _)) => others.push(node.id),
                _ => {}
            }
        }
        let found = others.into_iter().find(|id| !id.is_empty()).unwrap_or("no known surface");
        self.warn(format_args!(
            "the material has {found} and no UsdPreviewSurface, so its gprims show their display colour"
        ));
    }

    fn surface(&mut self, shader: &PrimView<'a>) -> Container {
        let inputs =
            shader.names().filter_map(|name| Some((name, name.as_str().strip_prefix("inputs:")?)));
        let input = |(attribute, name): (Token, &str)| {
            let source = match self.feed(shader, attribute, 0)? {
                Feed::Value(source) => source,
                Feed::Node(node, output) if node.id.starts_with("UsdUVTexture") => {
                    self.texture(&node.view, output)?
                }
                Feed::Node(node, _) if node.id.starts_with("UsdPrimvarReader") => {
                    self.primvar_reader(&node.view)?
                }
                Feed::Node(node, _) => {
                    self.unsupported(&node);
                    self.source(shader, attribute)?
                }
            };
            Some((name.into(), source))
        };
        inputs.filter_map(input).collect()
    }

    /// Follows connections through node graphs and interface inputs.
    fn feed(&mut self, view: &PrimView<'a>, name: Token, depth: usize) -> Option<Feed<'a>> {
        let connected = view.targets(name).first().and_then(|target| {
            let placed = self.find(target.prim)?;
            let property = target.property?;
            let view = self.view(placed);
            match property.as_str().strip_prefix("outputs:") {
                Some(output) if placed.prim.kind == NAMES.shader => {
                    let id = view.uniform::<Token>("info:id").unwrap_or_default().as_str();
                    let id = if id.starts_with("ND_Usd") { &id["ND_".len()..] } else { id };
                    Some(Feed::Node(Node { view: Box::new(view), id }, output))
                }
                _ if depth == limits::NESTING => {
                    self.warn(format_args!(
                        "the connections of {} form a cycle, which is cut",
                        view.path
                    ));
                    None
                }
                _ => self.feed(&view, property, depth + 1),
            }
        });
        connected.or_else(|| self.source(view, name).map(Feed::Value))
    }

    /// An input that is not computed.
    fn input(&mut self, shader: &PrimView<'a>, name: &str) -> Option<DataSource> {
        let attribute = Token::new(&format!("inputs:{name}"));
        match self.feed(shader, attribute, 0)? {
            Feed::Value(source) => Some(source),
            Feed::Node(node, _) => {
                self.unsupported(&node);
                self.source(shader, attribute)
            }
        }
    }

    fn unsupported(&mut self, node: &Node<'a>) {
        let id = node.id;
        let path = node.view.path;
        self.warn(format_args!("the {id} shader {path} is not supported there, and is ignored"));
    }

    fn texture(&mut self, shader: &PrimView<'a>, output: &str) -> Option<DataSource> {
        let Some(file) = self.input(shader, "file").and_then(as_asset) else {
            let fallback = self.input(shader, "fallback")?.get_at::<Vec4>(0.0)?;
            let channel = ["r", "g", "b", "a"].iter().position(|&name| name == output);
            return Some(
                channel.map_or(fallback.truncate().into(), |channel| fallback[channel].into()),
            );
        };
        let channel = if output == "rgba" { fields::RGB } else { output.into() };
        let mut entries =
            vec![(fields::FILE.name(), file), (fields::CHANNEL.name(), channel.into())];
        for name in [fields::FALLBACK.name(), fields::SCALE.name(), fields::BIAS.name()] {
            entries.extend(self.input(shader, name.as_str()).map(|source| (name, source)));
        }
        for name in [fields::WRAP_S.name(), fields::WRAP_T.name()] {
            let mode = self
                .token_input(shader, name.as_str())
                .filter(|mode| mode.as_str() != "useMetadata");
            let mode =
                mode.map(|mode| if mode.as_str() == "periodic" { fields::REPEAT } else { mode });
            entries.extend(mode.map(|mode| (name, mode.into())));
        }
        let space =
            self.token_input(shader, "sourceColorSpace").filter(|&space| space != fields::AUTO);
        let space = space
            .or_else(|| color_space(shader.setting("inputs:file".into(), "colorSpace")?.token()?));
        entries.extend(space.map(|space| (fields::SOURCE_COLOR_SPACE.name(), space.into())));
        self.coordinates(shader, &mut entries);
        Some(entries.into_iter().collect::<Container>().into())
    }

    fn coordinates(&mut self, texture: &PrimView<'a>, entries: &mut Vec<(Token, DataSource)>) {
        let mut feed = self.feed(texture, "inputs:st".into(), 0);
        if let Some(Feed::Node(Node { view, id: "UsdTransform2d" }, _)) = &feed {
            let parts = [
                (fields::UV_SCALE.name(), "scale"),
                (fields::UV_ROTATION.name(), "rotation"),
                (fields::UV_TRANSLATION.name(), "translation"),
            ];
            entries.extend(
                parts
                    .into_iter()
                    .filter_map(|(name, input)| Some((name, self.input(view, input)?))),
            );
            feed = self.feed(view, "inputs:in".into(), 0);
        }
        match feed {
            Some(Feed::Node(node, _)) if node.id.starts_with("UsdPrimvarReader") => {
                let name = self.token_input(&node.view, "varname");
                self.findings.read_primvars.extend(name);
                entries.extend(name.map(|name| (fields::PRIMVAR.name(), name.into())));
            }
            Some(Feed::Node(node, _)) => self.unsupported(&node),
            _ => {}
        }
    }

    fn primvar_reader(&mut self, shader: &PrimView<'a>) -> Option<DataSource> {
        let fallback = self.input(shader, "fallback");
        let Some(name) = self.token_input(shader, "varname") else { return fallback };
        self.findings.read_primvars.push(name);
        let reader = Container::default().with(fields::PRIMVAR, name);
        let fallback = fallback.and_then(|fallback| {
            let color = || Some(fallback.get_at::<Vec3>(0.0)?.extend(1.0));
            fallback.get_at(0.0).or_else(color).or_else(|| fallback.get_at(0.0).map(Vec4::splat))
        });
        Some(fallback.map_or(reader.clone(), |value| reader.with(fields::FALLBACK, value)).into())
    }

    fn token_input(&mut self, shader: &PrimView<'a>, name: &str) -> Option<Token> {
        self.input(shader, name)?.get_at(0.0).filter(|&token| token != Token::EMPTY)
    }
}

fn as_asset(source: DataSource) -> Option<DataSource> {
    matches!(source, DataSource::Value(Value::Asset(_)) | DataSource::Sampled(_)).then_some(source)
}

/// The `sourceColorSpace` that an attribute's `colorSpace` amounts to.
fn color_space(name: Token) -> Option<Token> {
    match name.as_str().to_lowercase() {
        name if name.starts_with("srgb") => Some(fields::SRGB),
        name if name.starts_with("lin") || name == "raw" || name == "data" => Some(fields::RAW),
        _ => None,
    }
}
