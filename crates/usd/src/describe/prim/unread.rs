//! What USD's schemas can say about a picture, and no field of the scene holds.

use primrow_scene::Token;
use primrow_scene::read::color_space::ColorSpace;
use primrow_scene::schema::types;

use super::Describer;
use crate::compose::PrimView;
use crate::names::NAMES;

const BINDING: &str = "material:binding";

impl<'a> Describer<'a> {
    /// Warns of what a prim's applied schemas ask for in vain.
    pub(super) fn check_schemas(&mut self, view: &PrimView<'a>, schemas: &[Token]) {
        for schema in schemas.iter().map(|schema| schema.as_str()) {
            match schema {
                "MaterialBindingAPI" => self.check_binding_purposes(view),
                "VisibilityAPI" => self.check_purpose_visibility(view),
                "MotionAPI"
                    if view.uniform("motion:blurScale").is_some_and(|it: f32| it != 1.0) =>
                {
                    self.warn("its motion:blurScale is ignored");
                }
                // A shader's own is read.
                "ColorSpaceAPI" if view.prim.kind != NAMES.shader => {
                    self.check_named_space(view.uniform("colorSpace:name"), "what lies beneath it");
                }
                _ if schema.starts_with("BackPlateAPI") => self.warn("its back plate is not drawn"),
                _ => {}
            }
        }
    }

    fn check_binding_purposes(&mut self, view: &PrimView<'a>) {
        let is_full = |name: &Token| {
            let rest = name.as_str().strip_prefix(BINDING);
            rest.is_some_and(|rest| rest == ":full" || rest.starts_with(":collection:full:"))
        };
        let bindings = || view.names().filter(|name| name.as_str().starts_with(BINDING));
        if bindings().any(|name| is_full(&name)) && bindings().all(|name| is_full(&name)) {
            self.warn(
                "its material is bound for the purpose full alone, which is not drawn; bind one for \
                 preview, or for all purposes",
            );
        }
    }

    fn check_purpose_visibility(&mut self, view: &PrimView<'a>) {
        for name in ["renderVisibility", "proxyVisibility", "guideVisibility"] {
            if view.uniform(name) == Some(NAMES.invisible) {
                self.warn(format_args!("its {name} is ignored; set visibility instead"));
            }
        }
    }

    /// For a colour that is taken as it is.
    #[inline]
    pub(super) fn check_color_space(&mut self, view: &PrimView<'a>, attribute: Token) {
        if let Some(space) = view.setting(attribute, "colorSpace") {
            self.check_named_space(space.token(), attribute.as_str());
        }
    }

    fn check_named_space(&mut self, space: Option<Token>, subject: &str) {
        let is_foreign = |&name: &Token| {
            name != Token::EMPTY && ColorSpace::named(name) != Some(ColorSpace::LINEAR)
        };
        if let Some(space) = space.filter(is_foreign) {
            self.warn(format_args!(
                "the colour space {space} of {subject} is ignored; convert to linear Rec. 709"
            ));
        }
    }

    /// Only the faces of a mesh can have a material of their own.
    pub(super) fn check_subset(&mut self, view: &PrimView<'a>) {
        if !view.names().any(|name| name.as_str().starts_with(BINDING)) {
            return;
        }
        let parent = view.path.parent().and_then(|parent| self.find(parent));
        let is_of_mesh = parent.is_some_and(|parent| parent.prim.kind == types::MESH);
        let elements = view.uniform::<Token>("elementType");
        if !is_of_mesh || elements.is_some_and(|kind| kind.as_str() != "face") {
            self.warn("its material is ignored, since it is not a subset of a mesh's faces");
        }
    }
}
