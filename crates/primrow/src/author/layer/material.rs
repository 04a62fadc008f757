//! Materials and their bindings, from their scene data to USD's prims.

use primrow_scene::schema::{material, mesh, prim};
use primrow_scene::{Container, Path, Value};
use primrow_usd::write::{AssetPath, LayerWriter, Metadata};

use super::Layer;
use crate::author::error::Result;

/// Defines a mesh with its material and its subsets. `written` leads to the paths of the layer.
pub fn write_mesh(
    layer: &mut Layer<'_>,
    path: Path,
    data: &Container,
    written: impl Fn(Path) -> Path,
) {
    let schemas = Metadata::new().prepend("apiSchemas", &["MaterialBindingAPI"]);
    let bind = |writer: &mut LayerWriter, material: Path| {
        writer.relationship("material:binding", &[&written(material).to_string()]);
    };
    let own = data.get(prim::MATERIAL_BINDING);
    let writer = layer.def("Mesh", path, own.map_or(Metadata::NONE, |_| &schemas));
    super::write_gprim(writer, data);
    own.inspect(|&material| bind(writer, material));

    for subset in data.get(mesh::SUBSETS).unwrap_or_default() {
        let Some(material) = subset.get(mesh::SUBSET_MATERIAL) else { continue };
        let writer = layer.def("GeomSubset", path.child(material.name()), &schemas);
        writer.attribute("uniform token", "familyName", "materialBind");
        writer.attribute(
            "int[]",
            "indices",
            &*subset.get(mesh::SUBSET_INDICES).unwrap_or_default(),
        );
        bind(writer, material);
    }
}

/// Defines a material as a `UsdPreviewSurface`, whose inputs are values or textures.
pub fn write_material(layer: &mut Layer<'_>, path: Path, data: &Container) -> Result<()> {
    let inputs = data.get(material::SURFACE).unwrap_or_default();
    let writer = layer.def("Material", path, Metadata::NONE);
    writer.connect("token", "outputs:surface", &format!("{path}/Surface.outputs:surface"));

    let writer = shader(layer, path.child("Surface"), "UsdPreviewSurface");
    writer.declare("token", "outputs:surface", Metadata::NONE);
    for (name, input) in inputs.iter() {
        let attribute = format!("inputs:{name}");
        let kind = match name.as_str() {
            "normal" => "normal3f",
            name if name.ends_with("Color") => "color3f",
            _ => "float",
        };
        match (input.as_container().and_then(|it| it.get(material::CHANNEL)), input.get_at(0.0)) {
            (Some(channel), _) => {
                writer.connect(kind, &attribute, &format!("{path}/{name}.outputs:{channel}"))
            }
            (_, Some(Value::Vec3(color))) => writer.attribute(kind, &attribute, color),
            (_, Some(Value::Float(number))) => writer.attribute(kind, &attribute, number as f32),
            _ => {}
        }
    }
    let mut textures = inputs.iter().filter_map(|(name, it)| Some((name, it.as_container()?)));
    textures.try_for_each(|(name, texture)| write_texture(layer, path.child(name), texture))
}

fn write_texture(layer: &mut Layer<'_>, path: Path, texture: &Container) -> Result<()> {
    let Some(file) = texture.get(material::FILE) else { return Ok(()) };
    let file = layer.anchor.asset_path(file.name().as_ref())?;
    let beside = |suffix| {
        path.parent().unwrap_or_default().child(format!("{}_{suffix}", path.name()).as_str())
    };
    let [reader, transform] = ["uvs", "transform"].map(beside);

    let writer = shader(layer, path, "UsdUVTexture");
    writer.attribute("asset", "inputs:file", AssetPath(&file));
    writer.connect("float2", "inputs:st", &format!("{transform}.outputs:result"));
    for field in [material::WRAP_S, material::WRAP_T, material::SOURCE_COLOR_SPACE] {
        texture.get(field).inspect(|it| {
            writer.attribute("token", &format!("inputs:{}", field.name()), it.as_str())
        });
    }
    for field in [material::SCALE, material::BIAS] {
        texture
            .get(field)
            .inspect(|it| writer.attribute("float4", &format!("inputs:{}", field.name()), it));
    }
    let channel = texture.get(material::CHANNEL).unwrap_or(material::RGB);
    let kind = if channel == material::RGB { "float3" } else { "float" };
    writer.declare(kind, &format!("outputs:{channel}"), Metadata::NONE);

    let writer = shader(layer, transform, "UsdTransform2d");
    writer.connect("float2", "inputs:in", &format!("{reader}.outputs:result"));
    for (name, field) in
        [("inputs:scale", material::UV_SCALE), ("inputs:translation", material::UV_TRANSLATION)]
    {
        texture.get(field).inspect(|it| writer.attribute("float2", name, it));
    }
    writer.declare("float2", "outputs:result", Metadata::NONE);

    let writer = shader(layer, reader, "UsdPrimvarReader_float2");
    writer.attribute("string", "inputs:varname", material::ST.as_str());
    writer.declare("float2", "outputs:result", Metadata::NONE);
    Ok(())
}

fn shader<'a>(layer: &'a mut Layer<'_>, path: Path, id: &str) -> &'a mut LayerWriter {
    let writer = layer.def("Shader", path, Metadata::NONE);
    writer.attribute("uniform token", "info:id", id);
    writer
}
