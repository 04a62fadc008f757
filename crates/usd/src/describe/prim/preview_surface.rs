//! A `UsdPreviewSurface` network as plain inputs, each a value, a texture or a primvar.

use glam::{Vec2, Vec3, Vec4};
use primrow_scene::read::color_space::ColorSpace;
use primrow_scene::read::network::{self, NodeKind};
use primrow_scene::schema::material as fields;
use primrow_scene::{Container, DataSource, Token, Value};

pub struct Flattened {
    pub inputs: Container,
    /// Whether the inputs say all that the network does.
    pub is_exact: bool,
}

/// No inputs, unless the network's surface is a `UsdPreviewSurface`.
pub fn flatten(network: &Container) -> Flattened {
    let is_exact = network.source(fields::DISPLACEMENT_TERMINAL).is_none();
    let mut flattener = Flattener { network, is_exact };
    let terminal = network.container(fields::SURFACE_TERMINAL);
    match terminal.and_then(|terminal| flattener.upstream(terminal)) {
        Some((surface, "UsdPreviewSurface")) => {
            let inputs = flattener.surface(surface);
            Flattened { inputs, is_exact: flattener.is_exact }
        }
        _ => Flattened { inputs: Container::default(), is_exact: false },
    }
}

struct Flattener<'a> {
    network: &'a Container,
    is_exact: bool,
}

impl<'a> Flattener<'a> {
    /// The node that a connection leads to, and its category.
    fn upstream(&self, connection: &Container) -> Option<(&'a Container, &'static str)> {
        let nodes = self.network.container(fields::NODES)?;
        let node = nodes.child(connection.get(fields::NODE)?)?.as_container()?;
        Some((node, NodeKind::of(node).category))
    }

    fn surface(&mut self, surface: &Container) -> Container {
        let mut inputs = Vec::new();
        for (name, source) in surface.container(fields::INPUTS).iter().flat_map(|it| it.iter()) {
            let connection = source.as_container();
            let output = connection.and_then(|it| it.get(fields::OUTPUT)).unwrap_or_default();
            let source = match connection.and_then(|connection| self.upstream(connection)) {
                Some((node, "UsdUVTexture")) => self.texture(node, output.as_str()),
                Some((node, "UsdPrimvarReader")) => self.primvar_reader(node),
                _ => self.value(surface, name.as_str()),
            };
            inputs.extend(source.map(|source| (name, source)));
        }
        let spaces = surface.container(fields::COLOR_SPACES).into_iter().flat_map(Container::iter);
        let mut spaces = spaces.filter_map(|(_, space)| space.get_at(0.0));
        self.is_exact &= spaces.all(|name| ColorSpace::named(name) == Some(ColorSpace::LINEAR));

        let inputs: Container = inputs.into_iter().collect();
        if inputs.child(fields::OPACITY.name()).is_none() {
            return inputs;
        }
        // MaterialX numbers the modes.
        let is_presence = network::value(surface, "opacityMode") == Some(fields::PRESENCE)
            || network::value(surface, "opacityMode") == Some(1_i64);
        let mode = if is_presence { fields::PRESENCE } else { fields::TRANSPARENT };
        inputs.with_source(fields::OPACITY_MODE.name().as_str(), mode)
    }

    /// An input that plain inputs can't compute.
    fn value(&mut self, node: &Container, name: &str) -> Option<DataSource> {
        match network::input(node, name)? {
            DataSource::Container(connection) => {
                self.is_exact = false;
                connection.source(fields::UNCONNECTED_VALUE).cloned()
            }
            source => Some(source.clone()),
        }
    }

    fn token(&mut self, node: &Container, name: &str) -> Option<Token> {
        self.value(node, name)?.get_at(0.0).filter(|&token| token != Token::EMPTY)
    }

    fn texture(&mut self, node: &'a Container, output: &str) -> Option<DataSource> {
        let Some(file) = self.value(node, "file").filter(is_asset) else {
            let fallback = self.value(node, "fallback")?.get_at::<Vec4>(0.0)?;
            let channel = ["r", "g", "b", "a"].iter().position(|&name| name == output);
            return Some(
                channel.map_or(fallback.truncate().into(), |channel| fallback[channel].into()),
            );
        };
        let channel = if output == "rgba" { fields::RGB } else { output.into() };
        let mut entries =
            vec![(fields::FILE.name(), file), (fields::CHANNEL.name(), channel.into())];
        for name in [fields::FALLBACK.name(), fields::SCALE.name(), fields::BIAS.name()] {
            entries.extend(self.value(node, name.as_str()).map(|source| (name, source)));
        }
        let is_materialx = node.get(fields::ID).is_some_and(|id| id.as_str().starts_with("ND_"));
        for name in [fields::WRAP_S.name(), fields::WRAP_T.name()] {
            let mode = match self.token(node, name.as_str()) {
                Some(mode) if mode.as_str() == "periodic" => Some(fields::REPEAT),
                Some(mode) if mode.as_str() != "useMetadata" => Some(mode),
                _ => is_materialx.then_some(fields::REPEAT),
            };
            entries.extend(mode.map(|mode| (name, mode.into())));
        }
        let space = self.token(node, "sourceColorSpace").filter(|&space| space != fields::AUTO);
        let space = space.or_else(|| self.source_color_space(node));
        entries.extend(space.map(|space| (fields::SOURCE_COLOR_SPACE.name(), space.into())));
        self.coordinates(node, &mut entries);
        Some(entries.into_iter().collect::<Container>().into())
    }

    /// The `sourceColorSpace` that the file's `colorSpace` amounts to.
    fn source_color_space(&mut self, node: &Container) -> Option<Token> {
        let name = node.container(fields::COLOR_SPACES)?.child(fields::FILE.name())?.get_at(0.0)?;
        let space = ColorSpace::named(name);
        self.is_exact &= space == Some(ColorSpace::SRGB) || space == Some(ColorSpace::LINEAR);
        space.map(|space| if space.is_srgb { fields::SRGB } else { fields::RAW })
    }

    fn coordinates(&mut self, texture: &'a Container, entries: &mut Vec<(Token, DataSource)>) {
        let mut connection = network::input(texture, "st").and_then(DataSource::as_container);
        if let Some((node, "UsdTransform2d")) = connection.and_then(|it| self.upstream(it)) {
            for (name, input) in [
                (fields::UV_SCALE.name(), "scale"),
                (fields::UV_ROTATION.name(), "rotation"),
                (fields::UV_TRANSLATION.name(), "translation"),
            ] {
                entries.extend(self.value(node, input).map(|source| (name, source)));
            }
            connection = network::input(node, "in").and_then(DataSource::as_container);
        }
        match connection.and_then(|it| self.upstream(it)) {
            Some((node, "UsdPrimvarReader")) => {
                let name = self.token(node, "varname");
                entries.extend(name.map(|name| (fields::PRIMVAR.name(), name.into())));
                let fallback = self.value(node, "fallback");
                self.is_exact &= fallback.is_none_or(|fallback| fallback == Vec2::ZERO.into());
            }
            Some(_) => self.is_exact = false,
            None => {}
        }
    }

    fn primvar_reader(&mut self, node: &Container) -> Option<DataSource> {
        let fallback = self.value(node, "fallback");
        let Some(name) = self.token(node, "varname") else { return fallback };
        let reader = Container::default().with(fields::PRIMVAR, name);
        self.is_exact &= !matches!(fallback, Some(DataSource::Sampled(_)));
        let fallback = fallback.and_then(|fallback| {
            let color = || Some(fallback.get_at::<Vec3>(0.0)?.extend(1.0));
            fallback.get_at(0.0).or_else(color).or_else(|| fallback.get_at(0.0).map(Vec4::splat))
        });
        Some(fallback.map_or(reader.clone(), |value| reader.with(fields::FALLBACK, value)).into())
    }
}

fn is_asset(source: &DataSource) -> bool {
    matches!(source, DataSource::Value(Value::Asset(_)) | DataSource::Sampled(_))
}
