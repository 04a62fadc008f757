//! Writes overrides and variant choices as a layer over their scene.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::Path as FilePath;

use primrow_scene::schema::prim::VISIBILITY;
use primrow_scene::schema::{hair, instancer, rig};
use primrow_scene::{Locator, Path, SceneIndex, SceneView, Token, Value};
use primrow_usd::UsdScene;
use primrow_usd::write::{LayerWriter, Metadata, Target};

use super::bake::instances::Instances;
use super::error::{Error, Result};
use super::layer::{self, Layer};

/// The layer's `doc`, by which a later save knows a file that it may replace.
const MARK: &str = "Edits that primrow saved over a scene";

/// Changes to a USD scene, to write as a text layer that has the scene as its sublayer.
///
/// The layer replaces only earlier edits that the scene doesn't read, and no other file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Edits {
    /// The choice in each variant set of a prim.
    pub variants: HashMap<(Path, Token), Token>,
    /// [Overrides](UsdScene::override_source) of visibility, and of the flags, tokens, floats,
    /// vectors and ramps under `hairProc` and `primrow`.
    pub values: HashMap<(Path, Locator), Value>,
}

/// The attributes of one prim, by name.
type Attributes = BTreeMap<String, Value>;

impl Edits {
    /// Writes the layer `output` over `scene`, which was opened from the file `name`.
    pub fn write(&self, scene: &UsdScene, name: &FilePath, output: &FilePath) -> Result<()> {
        let outputs = layer::guard(output, scene.files())?;
        // A variant that is not selected may name files too, which the guard doesn't know.
        if output.exists() && !holds_edits(output) {
            return Err(Error::NotEdits(output.into()));
        }

        let view = &*scene.view();
        let instances = Instances::new(view);
        let attributes = self.attributes(view)?;
        let settings = view.prim(Path::ROOT).unwrap_or_default();
        let metadata = scene.root_metadata().set("doc", MARK);
        let mut layer = Layer::create_with(&outputs, output, &settings.data, Some(name), metadata)?;
        layer.over_metadata = self.over_metadata(scene, &instances, &attributes);

        let with_metadata = layer.over_metadata.keys().map(|&path| (path, None));
        let edited = attributes.iter().map(|prim| (instances.written(*prim.0), Some(prim)));
        let mut overs: Vec<_> = with_metadata.chain(edited).collect();
        overs.sort_by_cached_key(|(path, _)| layer::in_order(*path));
        for (written, prim) in overs {
            let writer = layer.enter(written);
            let Some((&path, attributes)) = prim else { continue };
            for (name, value) in attributes {
                write_attribute(writer, name, value)
                    .ok_or_else(|| Error::UnsavableEdit(path, name.clone()))?;
            }
        }
        layer.finish(&mut ())
    }

    fn attributes(&self, scene: &dyn SceneView) -> Result<HashMap<Path, Attributes>> {
        let mut all = HashMap::<_, Attributes>::new();
        let mut hidden = Vec::new();
        for (&(path, at), value) in &self.values {
            let names: Vec<_> = at.names().iter().map(|name| name.as_str()).collect();
            let name = names.join(":");
            let is_own = [hair::HAIR, rig::RIG].iter().any(|own| own.locator().covers(at));
            match (at == VISIBILITY.locator(), value) {
                (true, Value::Bool(false)) => hidden.push(path),
                (true, Value::Bool(true)) => {
                    all.entry(path).or_default().insert(name, Token::new("inherited").into());
                }
                _ if is_own => _ = all.entry(path).or_default().insert(name, value.clone()),
                _ => return Err(Error::UnsavableEdit(path, name)),
            }
        }
        while let Some(path) = hidden.pop() {
            // USD ignores the visibility of a prim with no type, so its children take that over.
            if scene.prim(path).is_some_and(|prim| prim.kind == Token::EMPTY) {
                hidden.extend(children(scene, path));
            }
            let name = VISIBILITY.name().to_string();
            all.entry(path).or_default().insert(name, Token::new("invisible").into());
        }
        Ok(all)
    }

    /// The variant selections, and what lets opinions reach prims inside native instances.
    fn over_metadata(
        &self,
        scene: &UsdScene,
        instances: &Instances,
        attributes: &HashMap<Path, Attributes>,
    ) -> HashMap<Path, Metadata> {
        let mut all = HashMap::<_, Metadata>::new();
        let mut amend = |path, change: &dyn Fn(Metadata) -> Metadata| {
            let metadata = all.entry(path).or_default();
            *metadata = change(std::mem::take(metadata));
        };

        let mut selections = HashMap::<_, BTreeMap<_, _>>::new();
        for (&(path, set), choice) in &self.variants {
            selections.entry(path).or_default().insert(set.as_str(), choice.as_str());
        }
        for (path, chosen) in selections {
            amend(path, &|it| it.variants(&Vec::from_iter(chosen.clone())));
        }
        // An edit of a prototype goes to all its instances, and an edit inside one sets that apart.
        for (instance, source) in instances.inherits(attributes.keys().copied()) {
            amend(instance, &|it| it.prepend("inherits", &[Target(&source.to_string())]));
        }
        let above: HashSet<_> = attributes.keys().flat_map(|it| it.ancestors().skip(1)).collect();
        for path in above {
            let written = instances.written(path);
            let is_prototype = written != path && path.depth() == 1;
            if !is_prototype && scene.authored(path).is_some_and(|prim| prim.is_instance) {
                amend(written, &|it| it.set("instanceable", false));
            }
        }
        all
    }
}

/// Those of a native instance are its prototype's, as they lie in the instance.
fn children(scene: &dyn SceneView, path: Path) -> Vec<Path> {
    let prototype = scene.prim(path).and_then(|prim| prim.data.get(instancer::INSTANCE_OF));
    let children = scene.children(prototype.unwrap_or(path));
    children.into_iter().map(|child| path.child(child.name())).collect()
}

/// The types are those that the schemas give to what a control can set.
fn write_attribute(writer: &mut LayerWriter, name: &str, value: &Value) -> Option<()> {
    match value {
        Value::Bool(flag) => writer.attribute("bool", name, flag),
        Value::Float(number) => writer.attribute("float", name, *number as f32),
        Value::Vec3(vector) => writer.attribute("vector3f", name, vector),
        Value::Floats(numbers) => writer.attribute("float[]", name, &**numbers),
        Value::Vec3s(colors) => writer.attribute("color3f[]", name, &**colors),
        Value::Token(token) if name == VISIBILITY.name().as_str() => {
            writer.attribute("token", name, token.as_str());
        }
        Value::Token(token) => writer.attribute("uniform token", name, token.as_str()),
        _ => return None,
    }
    Some(())
}

fn holds_edits(file: &FilePath) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(file).and_then(|it| it.take(1 << 16).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(&format!("doc = \"{MARK}\""))
}
