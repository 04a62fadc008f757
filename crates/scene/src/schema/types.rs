//! Prim types. They are USD's type names; any other type passes through under its own name.

schema! {
    tokens {
        XFORM = "Xform";
        SCOPE = "Scope";
        MESH = "Mesh";
        BASIS_CURVES = "BasisCurves";
        POINTS = "Points";
        CUBE = "Cube";
        SPHERE = "Sphere";
        CYLINDER = "Cylinder";
        CONE = "Cone";
        CAPSULE = "Capsule";
        CYLINDER_1 = "Cylinder_1";
        CAPSULE_1 = "Capsule_1";
        PLANE = "Plane";
        POINT_INSTANCER = "PointInstancer";
        MATERIAL = "Material";
        CAMERA = "Camera";
        DISTANT_LIGHT = "DistantLight";
        SPHERE_LIGHT = "SphereLight";
        RECT_LIGHT = "RectLight";
        DISK_LIGHT = "DiskLight";
        CYLINDER_LIGHT = "CylinderLight";
        DOME_LIGHT = "DomeLight";
        SKEL_ROOT = "SkelRoot";
        SKELETON = "Skeleton";
    }
}

/// The types of light.
pub const LIGHTS: &[crate::Token] =
    &[DISTANT_LIGHT, SPHERE_LIGHT, RECT_LIGHT, DISK_LIGHT, CYLINDER_LIGHT, DOME_LIGHT];

/// Types that have nothing to show, so that nobody misses them in a picture.
///
/// A prim of any other type that no stage supports is reported. A source leaves out, or sends
/// with no type, the prims whose data it folds into others: shaders, subsets, blend shapes.
pub const STRUCTURAL: &[crate::Token] = &[crate::Token::EMPTY, XFORM, SCOPE, SKEL_ROOT, SKELETON];
