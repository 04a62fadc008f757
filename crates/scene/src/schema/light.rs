//! A light: UsdLux's inputs without their `inputs:`. One that has a direction shines down -Z.

use std::sync::Arc;

use glam::Vec3;

use crate::{Array, Asset, Container, Path};

schema! {
    fields {
        /// All of the inputs.
        LIGHT: Container = "light";
        /// Default: white.
        COLOR: Vec3 = "light" / "color";
        /// Default: 50,000 for a distant light, else 1.
        INTENSITY: f32 = "light" / "intensity";
        /// In stops. Default: 0.
        EXPOSURE: f32 = "light" / "exposure";
        /// Default: 1.
        DIFFUSE: f32 = "light" / "diffuse";
        /// Default: 1.
        SPECULAR: f32 = "light" / "specular";
        /// Whether the power is independent of the size.
        NORMALIZE: bool = "light" / "normalize";
        /// Whether [`COLOR_TEMPERATURE`] tints the colour.
        ENABLE_COLOR_TEMPERATURE: bool = "light" / "enableColorTemperature";
        /// In kelvin. Default: 6,500.
        COLOR_TEMPERATURE: f32 = "light" / "colorTemperature";
        /// A distant light's diameter, in degrees. Default: 0.53.
        ANGLE: f32 = "light" / "angle";
        /// Of a sphere, disk or cylinder light. Default: 0.5.
        RADIUS: f32 = "light" / "radius";
        /// Of a rect light. Default: 1.
        WIDTH: f32 = "light" / "width";
        /// Of a rect light. Default: 1.
        HEIGHT: f32 = "light" / "height";
        /// Of a cylinder light, along X. Default: 1.
        LENGTH: f32 = "light" / "length";
        /// Multiplies the intensity of a light that was written in other units. Default: 1.
        UNIT_SCALE: f32 = "light" / "unitScale";
        /// Whether the light names an image, even one that is missing.
        HAS_TEXTURE: bool = "light" / "hasTexture";
        /// A dome light's latitude-longitude image.
        TEXTURE_FILE: Arc<dyn Asset> = "light" / "texture" / "file";
        /// Default: true.
        SHADOW_ENABLE: bool = "light" / "shadow" / "enable";
        /// The angle from -Z past which nothing is emitted, in degrees. Default: 180.
        CONE_ANGLE: f32 = "light" / "shaping" / "cone" / "angle";
        /// The share of that angle over which the light fades. Default: 0.
        CONE_SOFTNESS: f32 = "light" / "shaping" / "cone" / "softness";
        /// The power of the cosine from the axis by which the light fades. Default: 0.
        FOCUS: f32 = "light" / "shaping" / "focus";
        /// The colour that [`FOCUS`] fades to. Default: black.
        FOCUS_TINT: Vec3 = "light" / "shaping" / "focusTint";
        /// The collection of prims that the light shines on. Default: all.
        LIGHT_LINK: Container = "light" / "lightLink";
        /// The collection of prims that cast its shadow. Default: all.
        SHADOW_LINK: Container = "light" / "shadowLink";
        /// In a collection: subtrees that belong to it. The entry nearest above a prim decides.
        INCLUDES: Array<Path> = "includes";
        /// In a collection: subtrees that don't.
        EXCLUDES: Array<Path> = "excludes";
        /// In a collection: prims that belong to it without their descendants.
        INCLUDES_ALONE: Array<Path> = "includesAlone";
    }
}
