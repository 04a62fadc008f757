//! The names whose tokens are constants.

/// Each name that a schema uses, once. Its position is its token, and a schema that uses a name
/// which is missing here does not compile.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "",
    // prim
    "xform", "resetXformStack", "visibility", "purpose", "materialBinding", "doubleSided",
    "apiSchemas", "warnings", "default", "render", "proxy", "guide",
    // types
    "Xform", "Scope", "Mesh", "BasisCurves", "Points", "Cube", "Sphere", "Cylinder", "Cone",
    "Capsule", "Plane", "PointInstancer", "Material", "Camera", "DistantLight", "SphereLight",
    "RectLight", "DomeLight", "SkelRoot", "Skeleton", "Cylinder_1", "Capsule_1",
    // primvars
    "primvars", "points", "value", "normals", "widths", "displayColor", "displayOpacity",
    "interpolation", "indices", "elementSize", "constant", "uniform", "varying", "vertex",
    "faceVarying",
    // mesh
    "mesh", "faceVertexCounts", "faceVertexIndices", "holeIndices", "orientation",
    "subdivisionScheme", "interpolateBoundary", "faceVaryingLinearInterpolation",
    "triangleSubdivisionRule", "creaseIndices", "creaseLengths", "creaseSharpnesses",
    "cornerIndices", "cornerSharpnesses", "subsets", "rightHanded", "leftHanded", "catmullClark",
    "loop", "bilinear", "none",
    // curves
    "basisCurves", "curveVertexCounts", "type", "basis", "wrap", "linear", "cubic", "bezier",
    "bspline", "catmullRom", "nonperiodic", "periodic", "pinned",
    "tangents", "HermiteCurves",
    // shape
    "shape", "size", "radius", "height", "width", "length", "axis", "X", "Y", "Z", "radiusTop",
    "radiusBottom",
    // instancer
    "instanceOf", "prototype", "instancer", "prototypes", "protoIndices", "ids", "positions",
    "orientations", "scales", "transforms", "mask",
    // material
    "material", "diffuseColor", "emissiveColor", "useSpecularWorkflow", "specularColor", "metallic",
    "roughness", "clearcoat", "clearcoatRoughness", "opacity", "opacityThreshold", "ior", "normal",
    "occlusion", "file", "primvar", "fallback", "channel", "wrapS", "wrapT", "scale", "bias",
    "sourceColorSpace", "uvScale", "uvRotation", "uvTranslation", "rgb", "r", "g", "b", "a",
    "black", "clamp", "repeat", "mirror", "auto", "raw", "sRGB", "st",
    "opacityMode", "transparent", "presence", "network", "nodes", "displacement",
    "colorSpaces", "node",
    // camera
    "camera", "projection", "focalLength", "horizontalAperture", "verticalAperture",
    "horizontalApertureOffset", "verticalApertureOffset", "clippingRange", "perspective",
    "orthographic", "clippingPlanes", "fStop", "focusDistance", "shutter:open", "shutter:close",
    "exposure:time", "exposure:iso", "exposure:fStop", "exposure:responsivity",
    // light
    "light", "color", "intensity", "exposure", "diffuse", "specular", "normalize",
    "enableColorTemperature", "colorTemperature", "angle", "texture", "shadow", "enable",
    "DiskLight", "CylinderLight", "unitScale", "hasTexture", "shaping", "cone", "softness", "focus",
    "focusTint", "lightLink", "shadowLink", "includes", "excludes", "includesAlone",
    // skel
    "skeleton", "skinningTransforms", "blendShapeWeights", "skinning", "geomBindTransform",
    "jointIndices", "jointWeights", "influences", "blendShapes", "pointIndices", "offsets",
    "inbetweens", "weight",
    // hair
    "hairProc", "target", "prim", "paramuv", "rest", "targetIndex", "subface", "frameMode",
    "bindTransform", "smooth", "face", "bindTime", "rests", "followTriangles",
    // globals
    "globals", "time", "startTimeCode", "endTimeCode", "timeCodesPerSecond", "framesPerSecond",
    "upAxis", "metersPerUnit", "defaultPrim", "resolution", "disableDepthOfField",
    "disableMotionBlur",
    // dependency
    "dependencies", "sourcePath", "sourceLocator", "affectedLocator",
    // sim
    "sim", "enabled", "strength", "style", "bend", "stretch", "damping", "gravity", "wind", "gust",
    "drag", "colliders", "collideWithTarget", "margin", "startTime", "preroll", "stepsPerSecond",
    "teleportSpeed", "live", "guides", "count", "groom_guide", "fill", "perTriangle", "strands",
    "seed", "teleportAngle", "cuts", "holdStyle", "twist", "friction", "volume", "selfFriction",
    // nurbs
    "nurbs", "pointWeights", "order", "knots", "ranges", "uVertexCount", "vVertexCount", "uOrder",
    "vOrder", "uKnots", "vKnots", "uRange", "vRange", "NurbsCurves", "NurbsPatch",
    // weights
    "primrow", "weights", "mapping", "driver", "uvs", "up", "rotate", "translate", "source",
    "values", "colors", "frame", "gain", "uv", "curve", "curveSpace", "surface", "ramp",
    "colorRamp", "u", "v", "step", "spline", "luminance",
    // rig
    "deformers", "blend", "displace", "kernel", "envelope", "mode", "amount", "id", "inputs",
    "params", "output", "shownWeights", "refineLevel", "lengthScale", "widthScale", "lengthWeights",
    "widthWeights", "simWeights", "followRefined", "vector",
];
