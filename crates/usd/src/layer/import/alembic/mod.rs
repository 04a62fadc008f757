//! Alembic archives in the Ogawa container. Each object becomes a prim at the same path.

mod archive;
mod geometry;
mod ogawa;
mod signals;
mod transform;
mod values;

use foldhash::HashMap;
use primrow_scene::{Path, Token};

use self::archive::{Compound, Object, Tags};
use self::geometry::Geometry;
use self::ogawa::{Fault, Ogawa, Result};
use self::signals::Signals;
use super::budget::Budget;
use super::draft::Draft;
use crate::Error;
use crate::layer::list::Edit;
use crate::layer::{Input, Layer, Reference, Specifier};
use crate::time::TimeMap;

pub fn read(input: &Input) -> std::result::Result<Layer, Error> {
    let budget = Budget::new();
    budget.earn(input.blob.len() as usize);
    let draft = convert(Ogawa { blob: &input.blob, budget: &budget }, input);
    Ok(draft.map_err(|fault| signals::error(fault, input))?.finish(&input.name))
}

fn convert(file: Ogawa<'_>, input: &Input) -> Result<Draft> {
    let top = archive::read(file)?;
    let rate = frame_rate(&top.tags);
    let mut converter = Converter {
        signals: Signals::new(file, input, rate),
        draft: Draft::default(),
        prims: HashMap::default(),
        instances: Vec::new(),
    };
    let roots: Vec<_> =
        top.children.iter().map(|it| converter.object(it, Path::ROOT)).collect::<Result<_>>()?;
    converter.link_instances();

    let Converter { signals, mut draft, .. } = converter;
    draft.setting("timeCodesPerSecond", rate);
    draft.setting("framesPerSecond", rate);
    if let Some([start, end]) = signals.range {
        draft.setting("startTimeCode", start);
        draft.setting("endTimeCode", end);
    }
    // An archive states neither its units nor its axes. Maya alone works in centimetres.
    let is_from_maya = top.tags.get("_ai_Application").is_some_and(|name| name.contains("Maya"));
    draft.setting("metersPerUnit", if is_from_maya { 0.01 } else { 1.0 });
    draft.setting("upAxis", Token::new("Y"));
    let default_prim = default_prim(&roots, &mut draft);
    draft.setting("defaultPrim", default_prim.name());
    Ok(draft)
}

/// Blender's tag, Maya's and that of USD's plugin.
fn frame_rate(tags: &Tags) -> f64 {
    let rate = |key| tags.get(key)?.parse().ok().filter(|rate| (0.01..=1e6).contains(rate));
    ["FramesPerTimeUnit", "_ai_DCC_FPS", "Usd:timeCodesPerSecond"]
        .into_iter()
        .find_map(rate)
        .unwrap_or(24.0)
}

/// What a reference with no path brings. With several objects at the top, that is an abstract prim
/// that refers to them all.
fn default_prim(roots: &[Path], draft: &mut Draft) -> Path {
    if let [only] = roots {
        return *only;
    }
    let all = draft.define(Path::ROOT, "_Archive", "Xform");
    draft.spec(all).specifier = Specifier::Class;
    for &root in roots {
        let child = draft.define(all, root.name().as_str(), "");
        refer(child, root, draft);
    }
    all
}

fn refer(from: Path, to: Path, draft: &mut Draft) {
    let reference = Reference { asset: "".into(), prim: Some(to), time: TimeMap::IDENTITY };
    draft.spec(from).metadata.references.push(Edit::Set, vec![reference]);
}

struct Converter<'a> {
    signals: Signals<'a>,
    draft: Draft,
    /// Each prim, by its parent and its name in the archive.
    prims: HashMap<(Path, &'a str), Path>,
    /// Each instance, and the path in the archive of what it shows.
    instances: Vec<(Path, String)>,
}

impl<'a> Converter<'a> {
    fn object(&mut self, object: &'a Object, parent: Path) -> Result<Path> {
        let path = self.draft.define(parent, &object.name, "");
        self.prims.insert((parent, &object.name), path);
        self.schema(object, path).map_err(|fault| Fault::In(path.to_string(), fault.into()))?;
        for child in &object.children {
            self.object(child, path)?;
        }
        Ok(path)
    }

    fn schema(&mut self, object: &Object, path: Path) -> Result<()> {
        let Self { signals, draft, .. } = self;
        let properties = &object.properties;
        if let Some(source) = properties.samples(".instanceSource") {
            self.instances.push((path, signals.text(Some(source))?));
            return Ok(());
        }
        transform::visibility(properties, signals, draft.spec(path))?;

        let none = Compound::default();
        let schema = [".geom", ".xform", ".faceset"].iter().find_map(|it| properties.compound(it));
        let schema = schema.unwrap_or(&none);
        // A name such as `AbcGeom_PolyMesh_v1` ends in its version.
        let name = object.tags.get("schema").or(object.tags.get("Usd:typeName")).unwrap_or("");
        let name = name.rsplit_once("_v").map_or(name, |(name, _)| name);
        let mut geometry = Geometry { schema, path, signals, draft };
        let kind = match name {
            "" => "Xform",
            "AbcGeom_Xform" => {
                transform::transform(
                    schema,
                    path.depth() == 1,
                    geometry.signals,
                    geometry.draft.spec(path),
                )?;
                "Xform"
            }
            "AbcGeom_Camera" => {
                transform::camera(schema, geometry.signals, geometry.draft.spec(path))?;
                "Camera"
            }
            "AbcGeom_PolyMesh" => {
                geometry.polygons();
                "Mesh"
            }
            "AbcGeom_SubD" => geometry.subdivision_surface().map(|()| "Mesh")?,
            "AbcGeom_Curve" => geometry.curves().map(|()| "BasisCurves")?,
            "AbcGeom_Points" => "Points",
            "AbcGeom_FaceSet" => "GeomSubset",
            _ => {
                draft.warn(format_args!("objects of the kind {name:.40} are left out"));
                draft.spec(path).kind = "Xform".into();
                return Ok(());
            }
        };
        geometry.copy()?;
        draft.spec(path).kind = kind.into();
        Ok(())
    }

    /// An instance is a reference. The scene shares the arrays, and the device the shapes.
    fn link_instances(&mut self) {
        for (instance, source) in &self.instances {
            let mut names = source.split('/').filter(|name| !name.is_empty());
            let found = names.try_fold(Path::ROOT, |at, name| self.prims.get(&(at, name)).copied());
            match found.filter(|&found| found != Path::ROOT) {
                Some(source) => refer(*instance, source, &mut self.draft),
                None => self.draft.warn(format_args!(
                    "{instance} is an instance of {source:.200}, which is missing"
                )),
            }
        }
    }
}
