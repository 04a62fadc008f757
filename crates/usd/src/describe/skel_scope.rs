//! What a prim inherits of a skeleton's binding.

use primrow_scene::schema::types;
use primrow_scene::{Array, Path, Token};

use crate::compose::PrimView;
use crate::names::NAMES;

/// The parts of `SkelBindingAPI` that are inherited and aren't primvars.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SkelScope {
    /// Nothing is skinned outside a `SkelRoot`.
    pub in_root: bool,
    pub skeleton: Option<Path>,
    pub animation: Option<Path>,
    /// The joints that indices refer to, if not the skeleton's.
    pub joints: Option<Array<Token>>,
}

impl SkelScope {
    /// This with a prim's own say, if it has any.
    #[inline]
    pub fn with(&self, view: &PrimView<'_>) -> Option<Self> {
        let is_root = view.prim.kind == types::SKEL_ROOT;
        let mut scope = Self { in_root: self.in_root || is_root, ..self.clone() };
        if !view.api_schemas().contains(&NAMES.skel_binding_api) {
            return is_root.then_some(scope);
        }
        let relationships = [
            ("skel:skeleton", &mut scope.skeleton),
            ("skel:animationSource", &mut scope.animation),
        ];
        for (name, path) in relationships {
            // An empty list unbinds.
            if view.has_targets(name.into()) {
                *path = view.targets(name.into()).first().map(|target| target.prim);
            }
        }
        scope.joints = view.uniform("skel:joints").or(scope.joints);
        Some(scope)
    }

    pub fn moved(&self, moved: impl Fn(Path) -> Path) -> Self {
        Self {
            skeleton: self.skeleton.map(&moved),
            animation: self.animation.map(&moved),
            ..self.clone()
        }
    }
}
