//! Lights, with their links.

use primrow_scene::schema::{light, types};
use primrow_scene::{Array, Container, Field, Path, Token};

use super::{Describer, locator};
use crate::compose::PrimView;
use crate::datum::Datum;
use crate::describe::collection::{Collection, Membership};
use crate::describe::sharing::Entries;
use crate::kinds::Class;
use crate::layer::Target;

impl<'a> Describer<'a> {
    /// Early files have the inputs without their namespace, which USD no longer reads.
    pub(super) fn light(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        let mut inputs = Container::default();
        for name in view.names() {
            let Some(at) = name.as_str().strip_prefix("inputs:").and_then(locator) else {
                continue;
            };
            if view.has_targets(name) {
                self.warn(format_args!("the connection of {name} is ignored; give it a value"));
            }
            if let Some(source) = self.source(view, name) {
                inputs = inputs.with_source(at, source);
            }
        }
        let mut data = Container::default().with_source(light::LIGHT, inputs);
        self.check_color_space(view, "inputs:color".into());

        let is_shaped = view.api_schemas().iter().any(|schema| schema.as_str() == "ShapingAPI");
        if is_shaped && data.source(light::CONE_ANGLE).is_none() {
            data = data.with(light::CONE_ANGLE, 90.0_f32);
        }
        if names_a_file(view, "inputs:texture:file") {
            data = data.with(light::HAS_TEXTURE, true);
        }
        if let Some(scale) = unit_scale(view) {
            data = data.with(light::UNIT_SCALE, scale);
        }
        // In Cycles a flat light fades with the cosine, which is what a focus of 1 does.
        let is_flat = [types::RECT_LIGHT, types::DISK_LIGHT].contains(&view.prim.kind);
        if is_flat && is_blenders(view) && data.source(light::FOCUS).is_none() {
            data = data.with(light::FOCUS, 1.0_f32);
        }
        for field in [light::LIGHT_LINK, light::SHADOW_LINK] {
            if let Some(link) = self.link(view, field) {
                data = data.with_source(field, link);
            }
        }
        self.check_collections(view);
        entries.extend(data.iter().map(|(name, source)| (name, source.clone())));
    }

    /// A collection of the light, unless it holds everything.
    fn link(&mut self, view: &PrimView<'a>, field: Field<Container>) -> Option<Container> {
        let name = format!("collection:{}", field.name());
        view.names().find(|property| property.as_str().starts_with(&name))?;

        let mut collection = Collection::default();
        // Unlike other collections, a link includes the root unless it says otherwise.
        if view.uniform::<bool>(Token::new(&format!("{name}:includeRoot"))).is_none() {
            collection.members.insert(Path::ROOT, Membership::WithDescendants);
        }
        collection.add(
            self.cx,
            view,
            Target { prim: view.path, property: Some(Token::new(&name)) },
        );
        let holders = collection.parts.iter().map(|part| part.prim);
        self.findings.reads.extend(holders.filter(|&holder| holder != view.path));

        let listed = |wanted| {
            let members = collection.members.iter().filter(|(_, it)| **it == wanted);
            let mut paths: Vec<Path> = members.map(|(path, _)| *path).collect();
            paths.sort_by_cached_key(Path::to_string);
            Array::from(paths)
        };
        let includes = listed(Membership::WithDescendants);
        let excludes = listed(Membership::Excluded);
        if includes.contains(&Path::ROOT) && excludes.is_empty() {
            return None;
        }
        let link = Container::default()
            .with(light::INCLUDES, includes)
            .with(light::EXCLUDES, excludes)
            .with(light::INCLUDES_ALONE, listed(Membership::Alone));
        Some(link)
    }

    pub(super) fn check_emission(&mut self, class: Class, schemas: &[Token]) {
        let emits =
            |it: &&Token| matches!(it.as_str(), "LightAPI" | "MeshLightAPI" | "VolumeLightAPI");
        if let Some(schema) = schemas.iter().find(emits).filter(|_| class != Class::Light) {
            self.warn(format_args!(
                "it has {schema}, but lights nothing; use a light prim instead"
            ));
        }
    }
}

fn names_a_file(view: &PrimView<'_>, name: &str) -> bool {
    let first = view.attribute(Token::new(name)).map(|attribute| attribute.first());
    matches!(first.as_deref(), Some(Datum::Asset(file)) if !file.is_empty())
}

/// Whether it is a light as Blender exports one.
fn is_blenders(view: &PrimView<'_>) -> bool {
    view.names().any(|name| name.as_str().starts_with("userProperties:blender:"))
        && view.uniform("inputs:normalize") == Some(true)
}

/// The scene's lights are in Storm's units. Blender writes a quarter of a sun's irradiance, and
/// normalizes a sphere by its whole surface, which is four times the outline that Storm takes.
fn unit_scale(view: &PrimView<'_>) -> Option<f32> {
    match view.prim.kind {
        _ if !is_blenders(view) => None,
        types::DISTANT_LIGHT => Some(4.0),
        types::SPHERE_LIGHT => Some(0.25),
        _ => None,
    }
}
