//! A `Material`: the inputs of a `UsdPreviewSurface`, or a network of nodes.
//!
//! Each input lies at `material/<name>`, under USD's name. It is a value, or a container that
//! reads a texture (it has [`FILE`]) or a primvar (it has only [`PRIMVAR`] and [`FALLBACK`]).
//! A material with no [`SURFACE`] leaves its gprims their display colour.
//!
//! What those inputs can't say is said by a [`NETWORK`], which is then drawn in their place. Its
//! nodes are USD's preview shaders and MaterialX's; `docs/materials.md` lists them.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use crate::{Asset, Container, Token, Value};

schema! {
    fields {
        /// All of the inputs.
        SURFACE: Container = "material";
        /// Default: 0.18.
        DIFFUSE_COLOR: Vec3 = "material" / "diffuseColor";
        /// Default: 0.
        EMISSIVE_COLOR: Vec3 = "material" / "emissiveColor";
        /// Default: false.
        USE_SPECULAR_WORKFLOW: bool = "material" / "useSpecularWorkflow";
        /// Default: 0.
        SPECULAR_COLOR: Vec3 = "material" / "specularColor";
        /// Default: 0.
        METALLIC: f32 = "material" / "metallic";
        /// Default: 0.5.
        ROUGHNESS: f32 = "material" / "roughness";
        /// Default: 0.
        CLEARCOAT: f32 = "material" / "clearcoat";
        /// Default: 0.01.
        CLEARCOAT_ROUGHNESS: f32 = "material" / "clearcoatRoughness";
        /// Default: 1.
        OPACITY: f32 = "material" / "opacity";
        /// Above 0, opacity cuts out instead of blending. Default: 0.
        OPACITY_THRESHOLD: f32 = "material" / "opacityThreshold";
        /// Default: 1.5.
        IOR: f32 = "material" / "ior";
        /// In tangent space. Default: (0, 0, 1).
        NORMAL: Vec3 = "material" / "normal";
        /// Default: 1.
        OCCLUSION: f32 = "material" / "occlusion";
        /// `transparent`: opacity dims only the diffuse light, so clear glass keeps its highlights.
        /// `presence`: it dims all. Default: the first, but nothing shows where opacity is 0.
        OPACITY_MODE: Token = "material" / "opacityMode";

        /// The nodes, and which of them give the surface and its displacement.
        NETWORK: Container = "material" / "network";
        /// In a network: the nodes, by name.
        NODES: Container = "nodes";
        /// In a network: a connection to the surface shader.
        SURFACE_TERMINAL: Container = "surface";
        /// In a network: a connection to the displacement shader, if it has one.
        DISPLACEMENT_TERMINAL: Container = "displacement";
        /// In a node: what it is, such as `UsdUVTexture` or `ND_add_color3`.
        ID: Token = "id";
        /// In a node: its inputs by name, each a value or a connection.
        INPUTS: Container = "inputs";
        /// In a node: a token for each input that names its colour space.
        COLOR_SPACES: Container = "colorSpaces";
        /// In a connection: the name of the node that it reads.
        NODE: Token = "node";
        /// In a connection: the output of that node. Default: its only one.
        OUTPUT: Token = "output";
        /// In a connection: what the input is if that node isn't known.
        UNCONNECTED_VALUE: Value = "value";

        /// In an input: the image.
        FILE: Arc<dyn Asset> = "file";
        /// In an input: the primvar that it reads, or that holds its texture's coordinates.
        PRIMVAR: Token = "primvar";
        /// In an input: the value where the image or the primvar is missing.
        FALLBACK: Vec4 = "fallback";
        /// In a texture: `rgb` (the default), `r`, `g`, `b` or `a`.
        CHANNEL: Token = "channel";
        /// In a texture: `black` (the default), `clamp`, `repeat` or `mirror`.
        WRAP_S: Token = "wrapS";
        /// In a texture: as [`WRAP_S`].
        WRAP_T: Token = "wrapT";
        /// In a texture: multiplies what is read. Default: 1.
        SCALE: Vec4 = "scale";
        /// In a texture: is added after that. Default: 0.
        BIAS: Vec4 = "bias";
        /// In a texture: `auto` (the default), `raw` or `sRGB`.
        SOURCE_COLOR_SPACE: Token = "sourceColorSpace";
        /// In a texture: first, scales the coordinates. Default: 1.
        UV_SCALE: Vec2 = "uvScale";
        /// In a texture: second, rotates them counter-clockwise, in degrees.
        UV_ROTATION: f32 = "uvRotation";
        /// In a texture: third, moves them.
        UV_TRANSLATION: Vec2 = "uvTranslation";
    }
    tokens {
        RGB = "rgb";
        R = "r";
        G = "g";
        B = "b";
        A = "a";
        BLACK = "black";
        CLAMP = "clamp";
        REPEAT = "repeat";
        MIRROR = "mirror";
        AUTO = "auto";
        RAW = "raw";
        SRGB = "sRGB";
        TRANSPARENT = "transparent";
        PRESENCE = "presence";
        /// The primvar of texture coordinates where a material names none.
        ST = "st";
    }
}
