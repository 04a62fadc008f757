//! What USD's schemas say about each type of prim.

use std::sync::LazyLock;

use foldhash::HashMap;
use primrow_scene::Token;
use primrow_scene::schema::types;

use crate::names::NAMES;

/// Each class has all that the ones before it have.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Class {
    /// A prim whose data other prims take in. It is left with no type.
    Folded,
    /// A prim with no type, or with one that isn't imaged.
    Other,
    /// It has visibility and a purpose.
    Imageable,
    Xformable,
    Light,
    /// It has primvars and a material.
    Gprim,
}

const CLASSES: [(Class, &str); 5] = [
    (
        Class::Folded,
        "Shader NodeGraph GeomSubset BlendShape SkelAnimation Backdrop RenderSettings \
         RenderProduct RenderVar",
    ),
    (
        Class::Imageable,
        "Scope PhysicsJoint PhysicsDistanceJoint PhysicsFixedJoint PhysicsPrismaticJoint \
         PhysicsRevoluteJoint PhysicsSphericalJoint",
    ),
    (
        Class::Xformable,
        "Xform Camera PointInstancer SkelRoot Skeleton LightFilter PluginLightFilter SpatialAudio \
         GenerativeProcedural OpenVDBAsset Field3DAsset",
    ),
    (
        Class::Light,
        "DistantLight SphereLight RectLight DomeLight DomeLight_1 DiskLight CylinderLight \
         PortalLight GeometryLight PluginLight",
    ),
    (
        Class::Gprim,
        "Mesh BasisCurves Points Cube Sphere Cylinder Cone Capsule Plane Cylinder_1 Capsule_1 \
         NurbsCurves NurbsPatch HermiteCurves TetMesh Volume ParticleField \
         ParticleField3DGaussianSplat",
    ),
];

#[inline]
pub fn class(kind: Token) -> Class {
    static BY_KIND: LazyLock<HashMap<Token, Class>> = LazyLock::new(|| {
        let each = |(class, kinds): (Class, &'static str)| {
            kinds.split(' ').map(move |kind| (Token::new(kind), class))
        };
        CLASSES.into_iter().flat_map(each).collect()
    });
    match kind {
        types::MESH => Class::Gprim,
        types::XFORM => Class::Xformable,
        _ => BY_KIND.get(&kind).copied().unwrap_or(Class::Other),
    }
}

/// Whether native instances of this type stay instances. Others need their children beside them.
pub fn can_be_instance(kind: Token) -> bool {
    [Token::EMPTY, types::XFORM, types::SCOPE, types::SKEL_ROOT].contains(&kind)
}

pub fn is_light(kind: Token) -> bool {
    class(kind) == Class::Light
}

/// The type that the scene knows a prim by.
pub fn scene_kind(kind: Token) -> Token {
    match class(kind) {
        Class::Folded => Token::EMPTY,
        Class::Light if kind == NAMES.dome_light_1 => types::DOME_LIGHT,
        _ => kind,
    }
}
