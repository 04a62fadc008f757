//! Materials as `UsdPreviewSurface` networks.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use gltf::json::texture::WrappingMode;
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, serialize};
use primrow_scene::{Asset, Path, Value};

use super::document::{Document, Fault, Resource, Result};
use super::primitive::uv_name;
use crate::datum::Datum;
use crate::layer::Target;
use crate::layer::import::budget::ITEM_BYTES;
use crate::layer::import::draft::Draft;
use crate::layer::list::Edit;
use crate::time::Signal;

/// The JSON of a part, through which its own fields and its extensions' are read alike.
pub struct Fields(pub json::Value);

impl Fields {
    pub fn material(document: &Document<'_>, index: Index<json::Material>) -> Result<Self> {
        let value = serialize::to_value(document.get("material", index)?);
        Ok(Self(value.map_err(|_| Fault::Part("material", index.value(), "has an unknown value"))?))
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.0.pointer(pointer).is_some()
    }

    pub fn number(&self, pointer: &str, default: f32) -> f32 {
        self.0.pointer(pointer).and_then(json::Value::as_f64).map_or(default, |it| it as f32)
    }

    pub fn vector(&self, pointer: &str, default: f32) -> Vec4 {
        Vec4::from([0, 1, 2, 3].map(|index| self.number(&format!("{pointer}/{index}"), default)))
    }

    pub fn base_color(&self) -> Vec4 {
        self.vector("/pbrMetallicRoughness/baseColorFactor", 1.0)
    }
}

/// An image inside the file.
struct Embedded {
    name: String,
    version: u64,
    bytes: Vec<u8>,
}

impl Asset for Embedded {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        Ok(self.bytes.clone())
    }
}

/// An input of the surface: a channel of the texture at `pointer`, if there is one, times `scale`.
struct Term {
    input: &'static str,
    pointer: &'static str,
    channel: &'static str,
    scale: Vec4,
    bias: Vec4,
}

impl Term {
    fn new(input: &'static str, pointer: &'static str, channel: &'static str, scale: Vec4) -> Self {
        Self { input, pointer, channel, scale, bias: Vec4::ZERO }
    }

    /// Its value where the texture is white, as a missing one is.
    fn plain(&self) -> Value {
        let value = self.scale + self.bias;
        match self.channel {
            _ if self.input == "normal" => Vec3::Z.into(),
            "rgb" => value.truncate().into(),
            _ => value.w.into(),
        }
    }
}

fn terms(fields: &Fields) -> Vec<Term> {
    const BASE: &str = "/pbrMetallicRoughness/baseColorTexture";
    const PACKED: &str = "/pbrMetallicRoughness/metallicRoughnessTexture";
    let factor = |pointer, default| Vec4::splat(fields.number(pointer, default));
    let mut terms = Vec::new();
    if matches!(fields.0["alphaMode"].as_str(), Some("BLEND" | "MASK")) {
        terms.push(Term::new("opacity", BASE, "a", fields.base_color()));
    }
    if fields.has("/extensions/KHR_materials_unlit") {
        terms.push(Term::new("emissiveColor", BASE, "rgb", fields.base_color()));
        // A black metal reflects nothing.
        terms.push(Term::new("diffuseColor", "/none", "rgb", Vec4::ZERO));
        terms.push(Term::new("metallic", "/none", "r", Vec4::ONE));
        return terms;
    }

    let strength = factor("/extensions/KHR_materials_emissive_strength/emissiveStrength", 1.0);
    let occlusion = factor("/occlusionTexture/strength", 1.0);
    let bump = fields.number("/normalTexture/scale", 1.0);
    let bump = Vec4::new(bump, bump, 1.0, 0.0);
    terms.extend([
        Term::new("diffuseColor", BASE, "rgb", fields.base_color()),
        Term::new("metallic", PACKED, "b", factor("/pbrMetallicRoughness/metallicFactor", 1.0)),
        Term::new("roughness", PACKED, "g", factor("/pbrMetallicRoughness/roughnessFactor", 1.0)),
        Term::new(
            "emissiveColor",
            "/emissiveTexture",
            "rgb",
            fields.vector("/emissiveFactor", 0.0) * strength,
        ),
        Term { bias: -bump, ..Term::new("normal", "/normalTexture", "rgb", 2.0 * bump) },
        Term {
            bias: 1.0 - occlusion,
            ..Term::new("occlusion", "/occlusionTexture", "r", occlusion)
        },
        Term::new("ior", "/none", "r", factor("/extensions/KHR_materials_ior/ior", 1.5)),
        Term::new(
            "clearcoat",
            "/extensions/KHR_materials_clearcoat/clearcoatTexture",
            "r",
            factor("/extensions/KHR_materials_clearcoat/clearcoatFactor", 0.0),
        ),
        Term::new(
            "clearcoatRoughness",
            "/extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture",
            "g",
            factor("/extensions/KHR_materials_clearcoat/clearcoatRoughnessFactor", 0.0),
        ),
    ]);
    terms
}

/// The materials that are in use, each written when it is first asked for.
pub struct Materials<'a> {
    document: &'a Document<'a>,
    /// The prim that holds them.
    scope: Path,
    /// By index, and by whether the colour comes from the vertices.
    known: HashMap<(usize, bool), Path>,
    images: HashMap<usize, Datum>,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Document<'a>, scope: Path) -> Self {
        Self { document, scope, known: HashMap::default(), images: HashMap::default() }
    }

    pub fn get(
        &mut self,
        index: Index<json::Material>,
        has_colors: bool,
        draft: &mut Draft,
    ) -> Result<Path> {
        if let Some(&known) = self.known.get(&(index.value(), has_colors)) {
            return Ok(known);
        }
        self.document.budget.spend(8, ITEM_BYTES)?;
        let fields = Fields::material(self.document, index)?;
        let path =
            draft.define(self.scope, fields.0["name"].as_str().unwrap_or("Material"), "Material");
        let surface = shader(draft, path, "Surface", "UsdPreviewSurface");
        connect(draft, (path, "outputs:surface"), (surface, "surface"));
        if fields.0["alphaMode"] == "MASK" {
            draft.spec(surface).set("inputs:opacityThreshold", fields.number("/alphaCutoff", 0.5));
        }

        for term in terms(&fields) {
            let input = format!("inputs:{}", term.input);
            let is_colored =
                has_colors && term.pointer.ends_with("baseColorTexture") && term.channel == "rgb";
            if let Some(info) = fields.0.pointer(term.pointer) {
                let texture = self.texture(&term, &Fields(info.clone()), path, draft)?;
                connect(draft, (surface, &input), (texture, term.channel));
                if is_colored {
                    draft.warn("vertex colours are left out where a texture gives the colour");
                }
            } else if is_colored {
                let colors = shader(draft, path, "Colors", "UsdPrimvarReader_float3");
                draft.spec(colors).token("inputs:varname", "displayColor");
                connect(draft, (surface, &input), (colors, "result"));
            } else {
                draft.spec(surface).set(&input, term.plain());
            }
        }
        self.known.insert((index.value(), has_colors), path);
        Ok(path)
    }

    fn texture(
        &mut self,
        term: &Term,
        info: &Fields,
        material: Path,
        draft: &mut Draft,
    ) -> Result<Path> {
        let index =
            Index::<json::Texture>::new(info.0["index"].as_u64().map_or(u32::MAX, |it| it as u32));
        let texture = self.document.get("texture", index)?;
        let path = shader(draft, material, term.input, "UsdUVTexture");
        let spec = draft.spec(path);
        let image = self.image(texture.source)?;
        let is_path = matches!(image, Datum::Asset(_));
        spec.signal("inputs:file", Signal::Constant(image)).rare_mut().is_asset = is_path;
        spec.set("inputs:scale", term.scale);
        spec.set("inputs:bias", term.bias);
        spec.token(
            "inputs:sourceColorSpace",
            if term.input.ends_with("Color") { "sRGB" } else { "raw" },
        );

        let sampler = texture.sampler.map(|it| self.document.get("sampler", it)).transpose()?;
        for (name, mode) in [
            ("inputs:wrapS", sampler.map(|it| it.wrap_s)),
            ("inputs:wrapT", sampler.map(|it| it.wrap_t)),
        ] {
            let mode = match mode {
                Some(Valid(WrappingMode::ClampToEdge)) => "clamp",
                Some(Valid(WrappingMode::MirroredRepeat)) => "mirror",
                _ => "repeat",
            };
            spec.token(name, mode);
        }
        let coordinates = coordinates(info, material, draft);
        connect(draft, (path, "inputs:st"), (coordinates, "result"));
        Ok(path)
    }

    fn image(&mut self, index: Index<json::Image>) -> Result<Datum> {
        if let Some(known) = self.images.get(&index.value()) {
            return Ok(known.clone());
        }
        let document = self.document;
        let image = document.get("image", index)?;
        let resource = match (image.buffer_view, &image.uri) {
            (Some(view), _) => Some(Resource::Embedded(document.view(view)?.0.into())),
            (None, uri) => uri.as_deref().and_then(Resource::at),
        };
        let datum =
            match resource.ok_or(Fault::Part("image", index.value(), "has no valid data"))? {
                Resource::File(path) => Datum::Asset(path.into()),
                Resource::Embedded(bytes) => {
                    document.budget.spend(bytes.len(), 1)?;
                    let extension = if bytes.starts_with(b"\xff\xd8") { "jpg" } else { "png" };
                    let name = format!("{}[image{index}.{extension}]", document.input.name);
                    let version = document.input.version;
                    Datum::Value(Value::Asset(Arc::new(Embedded { name, version, bytes })))
                }
            };
        Ok(self.images.entry(index.value()).or_insert(datum).clone())
    }
}

/// The shader that gives a texture its coordinates.
fn coordinates(info: &Fields, material: Path, draft: &mut Draft) -> Path {
    let transform = &Fields(info.0["extensions"]["KHR_texture_transform"].clone());
    let set = transform.0["texCoord"].as_u64().or(info.0["texCoord"].as_u64()).unwrap_or(0);
    let reader = shader(draft, material, "Coordinates", "UsdPrimvarReader_float2");
    draft.spec(reader).token("inputs:varname", &uv_name(set));
    if transform.0.is_null() {
        return reader;
    }

    // With V inverted on both sides, the rotation and the scale stay, and their pivot moves to (0, 1).
    let scale = transform.vector("/scale", 1.0);
    let offset = transform.vector("/offset", 0.0);
    let angle = transform.number("/rotation", 0.0);
    let translation =
        Vec2::new(offset.x + scale.y * angle.sin(), 1.0 - offset.y - scale.y * angle.cos());
    let path = shader(draft, material, "Transform", "UsdTransform2d");
    let spec = draft.spec(path);
    spec.set("inputs:scale", Vec2::new(scale.x, scale.y));
    spec.set("inputs:rotation", angle.to_degrees());
    spec.set("inputs:translation", translation);
    connect(draft, (path, "inputs:in"), (reader, "result"));
    path
}

fn shader(draft: &mut Draft, material: Path, name: &str, id: &str) -> Path {
    let path = draft.define(material, name, "Shader");
    draft.spec(path).token("info:id", id);
    path
}

fn connect(draft: &mut Draft, (prim, attribute): (Path, &str), (source, output): (Path, &str)) {
    let output = format!("outputs:{output}");
    draft.spec(source).property(&output);
    let target = Target { prim: source, property: Some(output.as_str().into()) };
    draft.spec(prim).property(attribute).rare_mut().targets.push(Edit::Set, vec![target]);
}
