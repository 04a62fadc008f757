//! The network that the plain inputs of a `UsdPreviewSurface` stand for.

use glam::Vec4;
use primrow_scene::schema::material as fields;
use primrow_scene::{Container, DataSource, Token};

use crate::look::surface::INPUTS;

/// The `opacityMode` of `material/preview.wgsl` for inputs that name none.
const ABSENT_WHEN_CLEAR: i64 = 2;

#[derive(Default)]
struct Nodes(Vec<(Token, DataSource)>);

pub(in crate::look) fn network_of_inputs(material: &Container) -> Container {
    let mut nodes = Nodes::default();
    let mode = material.source(fields::OPACITY_MODE).cloned();
    let mut inputs = vec![
        ("opacityMode", mode.or(Some(ABSENT_WHEN_CLEAR.into()))),
        ("useSpecularWorkflow", material.source(fields::USE_SPECULAR_WORKFLOW).cloned()),
    ];
    for (locator, default) in INPUTS {
        let name = locator.names()[1].as_str();
        let default = Vec4::from_array([0, 1, 2, 3].map(|at| default[at % default.len()]));
        let source = material.source(locator).map(|source| match source {
            DataSource::Container(input) => nodes.reader(name, input, default),
            value => value.clone(),
        });
        inputs.push((name, source));
    }
    let surface = nodes.add("surface", "UsdPreviewSurface", inputs);
    Container::default()
        .with(fields::SURFACE_TERMINAL, surface)
        .with(fields::NODES, nodes.0.into_iter().collect::<Container>())
}

impl Nodes {
    /// Returns a connection to the new node, which is named for the input that it serves.
    fn add(&mut self, input: &str, id: &str, inputs: Vec<(&str, Option<DataSource>)>) -> Container {
        let inputs = inputs.into_iter().filter_map(|(name, source)| Some((name.into(), source?)));
        let node = Container::default()
            .with(fields::ID, Token::new(id))
            .with(fields::INPUTS, inputs.collect::<Container>());
        let name = Token::new(&format!("of {input} ({id})"));
        self.0.push((name, node.into()));
        Container::default().with(fields::NODE, name)
    }

    fn reader(&mut self, name: &str, input: &Container, default: Vec4) -> DataSource {
        let field = |name: Token| input.child(name).cloned();
        let fallback = field(fields::FALLBACK.name());
        let primvar = field(fields::PRIMVAR.name());
        if input.source(fields::FILE).is_none() {
            let inputs =
                vec![("varname", primvar), ("fallback", fallback.or(Some(default.into())))];
            return self.add(name, "UsdPrimvarReader", inputs).into();
        }

        let primvar = vec![("varname", primvar.or(Some(fields::ST.into())))];
        let placement = vec![
            ("in", Some(self.add(name, "UsdPrimvarReader", primvar).into())),
            ("scale", field(fields::UV_SCALE.name())),
            ("rotation", field(fields::UV_ROTATION.name())),
            ("translation", field(fields::UV_TRANSLATION.name())),
        ];
        let mut inputs = vec![
            ("st", Some(self.add(name, "UsdTransform2d", placement).into())),
            ("fallback", fallback.or(Some(default.into()))),
        ];
        let same = ["file", "scale", "bias", "wrapS", "wrapT", "sourceColorSpace"];
        inputs.extend(same.map(|name| (name, field(name.into()))));
        let output = input.get(fields::CHANNEL).unwrap_or(fields::RGB);
        self.add(name, "UsdUVTexture", inputs).with(fields::OUTPUT, output).into()
    }
}
