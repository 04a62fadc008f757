//! The geometry of curves and meshes, from their scene data to USD's attributes.

use std::collections::HashSet;

use primrow_bridge::geometry::Bounds;
use primrow_scene::schema::{curves, mesh, prim, primvars};
use primrow_scene::{Container, Locator, Token, Value};
use primrow_usd::write::{LayerWriter, Literal, Metadata};

/// The parts of a topology, each with its type.
const TOPOLOGY: [(Locator, &str); 14] = [
    (curves::TYPE.locator(), "uniform token"),
    (curves::BASIS.locator(), "uniform token"),
    (curves::WRAP.locator(), "uniform token"),
    (curves::CURVE_VERTEX_COUNTS.locator(), "int[]"),
    (mesh::FACE_VERTEX_COUNTS.locator(), "int[]"),
    (mesh::FACE_VERTEX_INDICES.locator(), "int[]"),
    (mesh::SUBDIVISION_SCHEME.locator(), "uniform token"),
    (mesh::HOLE_INDICES.locator(), "int[]"),
    (mesh::CREASE_INDICES.locator(), "int[]"),
    (mesh::CREASE_LENGTHS.locator(), "int[]"),
    (mesh::CREASE_SHARPNESSES.locator(), "float[]"),
    (mesh::CORNER_INDICES.locator(), "int[]"),
    (mesh::CORNER_SHARPNESSES.locator(), "float[]"),
    (prim::DOUBLE_SIDED.locator(), "uniform bool"),
];

/// An attribute at one time.
#[derive(Clone, PartialEq)]
pub struct Attribute {
    pub kind: &'static str,
    pub name: String,
    /// With none, it hides the value in the layer beneath.
    value: Option<Value>,
    layout: Layout,
}

/// How a primvar's values are spread over its prim. Other attributes have the default.
#[derive(Clone, Copy, Default, PartialEq)]
struct Layout {
    interpolation: Option<Token>,
    element_size: Option<i64>,
}

/// Writes the topology, the points and the primvars of curves or a mesh.
pub fn write_gprim(writer: &mut LayerWriter, data: &Container) {
    Attribute::all(data).iter().for_each(|attribute| attribute.write(writer));
}

/// The attributes that turn a gprim as `authored` into the `deformed` one.
pub fn changed(deformed: &Container, authored: &Container, is_reshaped: bool) -> Vec<Attribute> {
    // A primvar that no deformer has touched is still the same allocation.
    differences(deformed, authored, is_reshaped, Container::is)
}

/// The same with all of the geometry, changed or not.
pub fn replaced(deformed: &Container, authored: &Container) -> Vec<Attribute> {
    differences(deformed, authored, true, |_, _| false)
}

fn differences(
    deformed: &Container,
    authored: &Container,
    is_reshaped: bool,
    is_same: fn(&Container, &Container) -> bool,
) -> Vec<Attribute> {
    let mut changed = Attribute::points(deformed);
    if is_reshaped {
        changed.extend(Attribute::topology(deformed));
        changed.extend(Attribute::topology(authored).into_iter().flat_map(Attribute::blocks));
    }
    let [new, old] = [deformed, authored].map(|it| it.get(primvars::PRIMVARS).unwrap_or_default());
    let own = |all: &Container, name| all.child(name).and_then(|it| it.as_container()).cloned();

    let gone = old.iter().filter(|(name, _)| new.child(*name).is_none());
    for (name, _) in new.iter().chain(gone) {
        let new = own(&new, name);
        let old = own(&old, name);
        let is_untouched =
            new.as_ref().zip(old.as_ref()).is_some_and(|(new, old)| is_same(new, old));
        if !is_untouched {
            changed.extend(new.iter().flat_map(|primvar| Attribute::primvar(name, primvar)));
            let hidden = old.iter().flat_map(|primvar| Attribute::primvar(name, primvar));
            changed.extend(hidden.flat_map(Attribute::blocks));
        }
    }

    // An attribute that is both set and blocked is set.
    let mut seen = HashSet::new();
    changed.retain(|attribute| seen.insert(attribute.name.clone()));
    changed
}

impl Attribute {
    fn new(kind: &'static str, name: impl ToString, value: impl Into<Value>) -> Self {
        Self { kind, name: name.to_string(), value: Some(value.into()), layout: Layout::default() }
    }

    /// All of a gprim's geometry.
    pub fn all(data: &Container) -> Vec<Self> {
        let primvars = data.container(primvars::PRIMVARS).into_iter().flat_map(Container::iter);
        let primvars = primvars.filter_map(|(name, it)| Some((name, it.as_container()?)));
        let primvars = primvars.flat_map(|(name, primvar)| Self::primvar(name, primvar));
        Self::topology(data).into_iter().chain(Self::points(data)).chain(primvars).collect()
    }

    fn topology(data: &Container) -> Vec<Self> {
        let read = |(at, kind): (Locator, _)| {
            Some(Self::new(kind, at.names().last()?, data.source(at)?.get_at::<Value>(0.0)?))
        };
        TOPOLOGY.into_iter().filter_map(read).collect()
    }

    /// The points, and the box around them and their widths.
    fn points(data: &Container) -> Vec<Self> {
        let points = data.get(primvars::POINTS).unwrap_or_default();
        let radius = match data.container(primvars::WIDTHS).and_then(|it| it.get(primvars::VALUE)) {
            Some(Value::Floats(widths)) => widths.iter().copied().fold(0.0, f32::max) / 2.0,
            _ => 0.0,
        };
        let extent =
            Bounds::of(&points).map_or(vec![], |it| vec![it.min - radius, it.max + radius]);
        vec![Self::new("point3f[]", "points", points), Self::new("float3[]", "extent", extent)]
    }

    /// The values and the indices of a primvar that holds an array of numbers or vectors. Others
    /// bear on no picture.
    fn primvar(name: Token, primvar: &Container) -> Vec<Self> {
        let Some(values) = primvar.get(primvars::VALUE) else { return Vec::new() };
        let kind = match (&values, name.as_str()) {
            (_, "points") => return Vec::new(),
            (Value::Bools(_), _) => "bool[]",
            (Value::Ints(_), _) => "int[]",
            (Value::Floats(_), _) => "float[]",
            (Value::Vec2s(_), _) => "texCoord2f[]",
            (Value::Vec3s(_), name) if name.to_lowercase().ends_with("color") => "color3f[]",
            (Value::Vec3s(_), "normals") => "normal3f[]",
            (Value::Vec3s(_), _) => "float3[]",
            (Value::Vec4s(_), _) => "float4[]",
            (Value::Doubles(_), _) => "double[]",
            _ => return Vec::new(),
        };
        let indices = primvar.get(primvars::INDICES).filter(|indices| !indices.is_empty());
        let name = match name.as_str() {
            "widths" | "normals" if indices.is_none() => name.to_string(),
            _ => format!("primvars:{name}"),
        };
        let indices = indices.map(|it| Self::new("int[]", format!("{name}:indices"), it));
        let interpolation = primvar.get(primvars::INTERPOLATION).unwrap_or(primvars::CONSTANT);
        let element_size = primvar.get(primvars::ELEMENT_SIZE);
        let layout = Layout { interpolation: Some(interpolation), element_size };
        [Self { layout, ..Self::new(kind, name, values) }].into_iter().chain(indices).collect()
    }

    /// What hides this attribute. Widths and normals may each go by two names.
    fn blocks(self) -> Vec<Self> {
        let names = match self.name.trim_start_matches("primvars:") {
            name @ ("widths" | "normals") => vec![name.into(), format!("primvars:{name}")],
            _ => vec![self.name.clone()],
        };
        let block = |name| Self { kind: self.kind, name, value: None, layout: Layout::default() };
        names.into_iter().map(block).collect()
    }

    pub fn metadata(&self) -> Metadata {
        let Layout { interpolation, element_size } = self.layout;
        let metadata =
            element_size.iter().fold(Metadata::new(), |it, size| it.set("elementSize", size));
        interpolation.iter().fold(metadata, |it, name| it.set("interpolation", name.as_str()))
    }

    pub fn write(&self, writer: &mut LayerWriter) {
        writer.attribute_with(self.kind, &self.name, self, &self.metadata());
    }
}

impl Literal for Attribute {
    fn spell(&self, text: &mut String) {
        match &self.value {
            Some(Value::Bool(value)) => value.spell(text),
            Some(Value::Token(token)) => token.as_str().spell(text),
            Some(Value::Bools(values)) => values.spell(text),
            Some(Value::Ints(values)) => values.spell(text),
            Some(Value::Floats(values)) => values.spell(text),
            Some(Value::Vec2s(values)) => values.spell(text),
            Some(Value::Vec3s(values)) => values.spell(text),
            Some(Value::Vec4s(values)) => values.spell(text),
            Some(Value::Doubles(values)) => values.spell(text),
            _ => None::<bool>.spell(text),
        }
    }

    fn packed(&self) -> Option<&[u8]> {
        Some(match self.value.as_ref()? {
            Value::Ints(values) if self.kind == "int[]" => bytemuck::cast_slice(values),
            Value::Floats(values) if self.kind == "float[]" => bytemuck::cast_slice(values),
            Value::Vec3s(values) => bytemuck::cast_slice(values),
            _ => return None,
        })
    }
}
